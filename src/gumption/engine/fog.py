"""The fog of war: the cells that a faction sees, and those that it has seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.core.layout import all_whole
from gumption.core.state import UNHASHED, State
from gumption.core.symbols import symbol
from gumption.engine.definitions.kind import Kind
from gumption.engine.fog_kernels import Lookers, SightedKind, explore, update_seen
from gumption.native.arrays import Floats
from gumption.navigation.grid.cell_map import CellMap, rows_of, store_of
from gumption.navigation.grid.field_of_view import Marks
from gumption.senses.acuity import Acuity
from gumption.senses.buffer import Buffer
from gumption.senses.world_map import WorldMap

UNEXPLORED, EXPLORED, VISIBLE = range(3)
_PREFIX = f"{UNHASHED}fog:"


@dataclass
class _Sight:
    """What a faction saw from its latest standpoints, on this revision of the map."""

    symbol: float
    seen: Marks
    standpoints: Buffer = field(default_factory=lambda: Buffer(2))
    revision: int | None = None


class Fog:
    """What has been explored is in snapshots and saves. No agent can read it, so it is not in checksums."""

    def __init__(self, state: State, world_map: WorldMap) -> None:
        self._world_map = world_map
        self.explored: dict[str, Marks] = {}  # For the factions that are followed.
        self._packed: dict[str, Floats] = {}
        self._latest: dict[str, _Sight] = {}
        self._kinds: Mapping[str, Kind] | None = None  # Those that the next two were made for.
        self._lookers = Lookers()
        self._varying: list[Acuity] = []
        state.extra_stores.append(self)

    def visible(self, faction: str, kinds: Mapping[str, Kind]) -> Marks:
        if not isinstance(grid := self._world_map.map, CellMap):
            raise UsageError("the fog of war needs a world whose map is a Grid or a HexGrid")
        if faction not in self.explored:
            known = {name for kind in kinds.values() for name in kind.factions()}
            if not isinstance(faction, str) or faction not in known:
                raise UsageError(
                    f"no kind or entity has the faction {faction!r}. {suggest(faction, known)}".strip()
                )
        self._prepare(kinds)
        seen = self._seen(faction)
        if faction not in self.explored:
            self.explored[faction] = seen.copy()
        return rows_of(grid, seen + (seen | self.explored[faction]))  # type: ignore[no-any-return]

    def update(self, kinds: Mapping[str, Kind]) -> None:
        """After a tick."""
        self._prepare(kinds)
        for faction, explored in self.explored.items():
            if explore(self._seen(faction), explored):
                self._packed.pop(faction, None)

    def _seen(self, faction: str) -> Marks:
        """It is worked out again only if somebody's cell or range has changed, or the map has."""
        store, revision = store_of(self._grid), self._world_map.revision.number
        if (sight := self._latest.get(faction)) is None:
            sight = self._latest[faction] = _Sight(symbol(faction), np.zeros(store.ground.size, np.uint8))
        stale, sight.revision = sight.revision != revision, revision
        update_seen(self._lookers, store.sight, sight.symbol, sight.standpoints, stale, sight.seen)
        return sight.seen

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

    @property
    def _grid(self) -> CellMap:
        return cast(CellMap, self._world_map.map)

    def _prepare(self, kinds: Mapping[str, Kind]) -> None:
        if kinds is not self._kinds:
            sighted, self._varying, (across, down) = [], [], self._world_map.axes[:2]
            for kind in kinds.values():
                if (senses := kind.perception) is None or (my := senses.tuning).sight < 0 or my.faction < 0:
                    continue
                one = SightedKind(table=kind.table, faction=my.faction, sight=my.sight)
                one.across, one.down = my.pos + across, my.pos + down
                if senses.acuity.terms[0].constant is None:
                    one.ranges = senses.acuity.reading
                    self._varying.append(senses.acuity)
                sighted.append(one)
            self._kinds, self._lookers = kinds, Lookers(kinds=sighted, cell_size=self._grid.cell_size)
        for acuity in self._varying:
            acuity.look()


def is_fog(name: str) -> bool:
    return name.startswith(_PREFIX)
