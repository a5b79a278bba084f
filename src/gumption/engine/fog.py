"""The fog of war: the cells that a faction sees, and those that it has seen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.core.layout import all_whole
from gumption.core.state import UNHASHED, State
from gumption.core.symbols import symbol
from gumption.engine.definitions.kind import Kind
from gumption.native.arrays import Floats, Ints
from gumption.navigation.grid.cell_map import CellMap, rows_of, store_of
from gumption.navigation.grid.cells import locate
from gumption.navigation.grid.field_of_view import Marks, mark_seen
from gumption.senses.world_map import WorldMap

UNEXPLORED, EXPLORED, VISIBLE = range(3)
_PREFIX = f"{UNHASHED}fog:"


class Fog:
    """What has been explored is in snapshots and saves. No agent can read it, so it is not in checksums."""

    def __init__(self, state: State, world_map: WorldMap) -> None:
        self._state, self._world_map = state, world_map
        self.explored: dict[str, Marks] = {}  # For the factions that are followed.
        self._packed: dict[str, Floats] = {}
        self._latest: dict[str, tuple[object, Marks]] = {}
        state.extra_stores.append(self)

    def visible(self, faction: str, kinds: Mapping[str, Kind]) -> Marks:
        if not isinstance(grid := self._world_map.map, CellMap):
            raise UsageError("the fog of war needs a world whose map is a Grid or a HexGrid")
        if faction not in self.explored:
            known = {kind.definition.record["faction"] for kind in kinds.values()} - {None}
            if not isinstance(faction, str) or (
                faction not in known and not any(self._lookers(faction, kinds))
            ):
                raise UsageError(
                    f"no kind or entity has the faction {faction!r}. {suggest(faction, known)}".strip()
                )
        seen = self._seen(faction, kinds)
        if faction not in self.explored:
            self.explored[faction] = seen.copy()
        return rows_of(grid, seen + (seen | self.explored[faction]))  # type: ignore[no-any-return]

    def update(self, kinds: Mapping[str, Kind]) -> None:
        """After a tick."""
        for faction, explored in self.explored.items():
            if ((seen := self._seen(faction, kinds)) > explored).any():
                explored |= seen
                self._packed.pop(faction, None)

    def _seen(self, faction: str, kinds: Mapping[str, Kind]) -> Marks:
        """It is worked out again only if somebody has come to another cell, or the map has changed."""
        grid, lookers = self._world_map.map, self._lookers(faction, kinds)
        assert isinstance(grid, CellMap)
        key = self._world_map.revision.number, [(sight, cells.tobytes()) for sight, cells in lookers.items()]
        if faction not in self._latest or self._latest[faction][0] != key:
            seen = np.zeros(store_of(grid).ground.size, np.uint8)
            for sight, cells in lookers.items():
                mark_seen(store_of(grid).sight, cells, sight / grid.cell_size, seen)
            self._latest[faction] = key, seen
        return self._latest[faction][1]

    def save(self) -> dict[str, Floats]:
        for faction in self.explored.keys() - self._packed.keys():
            bits = np.packbits(self.explored[faction])
            self._packed[faction] = np.pad(bits, (0, -len(bits) % 4)).view("<u4").astype(np.float64)[None]
        return {_PREFIX + faction: words for faction, words in self._packed.items()}

    def load(self, extras: dict[str, Floats]) -> None:
        if not isinstance(grid := self._world_map.map, CellMap):
            return
        size, self._packed = store_of(grid).ground.size, {}
        self.explored = {faction: np.zeros(size, np.uint8) for faction in self.explored}
        for name in [name for name in extras if name.startswith(_PREFIX)]:
            if (words := extras.pop(name)).shape == (1, -(-size // 32)) and all_whole(words, 0, 2**32 - 1):
                self.explored[name.removeprefix(_PREFIX)] = np.unpackbits(
                    words.astype("<u4").view(np.uint8), count=size
                )

    def _lookers(self, faction: str, kinds: Mapping[str, Kind]) -> dict[float, Ints]:
        """By their range of sight, the cells that the faction's entities stand in."""
        grid, found = self._world_map.map, defaultdict(list)
        assert isinstance(grid, CellMap)
        store, axes = store_of(grid), np.array(self._world_map.axes)[:, None]
        for kind in kinds.values():
            senses, data, rows = kind.linker.perception, kind.table.data, kind.table.live
            if senses is None or senses.tuning.sight < 0 or senses.tuning.faction < 0:
                continue
            if len(rows := rows[data[senses.tuning.faction, rows] == symbol(faction)]):
                points = np.ascontiguousarray(data[senses.tuning.pos + axes, rows].T)
                found[senses.tuning.sight].append(
                    locate(store.frame, len(store.ground), store.ground.shape[1], points)
                )
        return {sight: np.unique(np.concatenate(cells)) for sight, cells in found.items()}


def is_fog(name: str) -> bool:
    return name.startswith(_PREFIX)
