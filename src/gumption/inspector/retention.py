"""How much of the past the inspector has a world keep, and in what form."""

from __future__ import annotations

import math

from gumption.core.event_log import LoggedEvents
from gumption.inspector import activity
from gumption.navigation.grid.cell_map import CellMap
from gumption.timeline.keyframes import Keyframes, size_of
from gumption.world.view import control_of
from gumption.world.world import World, blank_copy

_SECONDS = 120
_BYTES = 256 << 20
_LEAST_TICKS = 10
# A jump plays up to this many ticks.
_MOST_SPACING = 120
# The size of a tick that is no keyframe is a running mean over about this many.
_MEAN_TICKS = 256


class Retention:
    """Without a number for `wanted`, it keeps what fits a memory budget. It keeps no less than the game asks for."""

    def __init__(self, world: World, wanted: int | None) -> None:
        self._world, self._wanted, self._control = world, wanted, control_of(world)
        self._own = self._kept = self._control.history.length
        self._keyframes: Keyframes | None = None
        self._tick_bytes = 0.0

    def fit(self) -> None:
        """Called once for each tick."""
        world, history, size = self._world, self._control.history, self._snapshot_bytes()
        if history.length != self._kept:  # The game has called `keep_history`.
            self._own = history.length
        length = int(_SECONDS * world.tick_rate) if self._wanted is None else self._wanted
        if self._keyframes is None and length * size > _BYTES:
            blank = control_of(blank_copy(world, World)).simulation
            self._keyframes = Keyframes(history, self._control.simulation, blank, activity.label_columns)
            history.thinner = self._keyframes
        if (keyframes := self._keyframes) is not None:
            keyframes.whole = max(self._own, 2)
            keyframes.spacing = min(max(math.ceil(length * size / (_BYTES / 2)), 1), _MOST_SPACING)
            self._tick_bytes += (self._latest_bytes(size, keyframes.spacing) - self._tick_bytes) / _MEAN_TICKS
            fitting = max(int(_BYTES / (size / keyframes.spacing + self._tick_bytes + 1)), _LEAST_TICKS)
            if self._wanted is None and fitting < length:
                length = history.length if 0.9 * fitting <= history.length <= fitting else fitting * 19 // 20
        self._keep(length)

    def release(self) -> None:
        if self._control.history.length != self._kept:
            self._own = self._control.history.length
        self._control.history.stop_thinning()
        self._keep(0)

    def _keep(self, length: int) -> None:
        self._kept = max(length, self._own)
        if self._kept != self._control.history.length:
            self._world.keep_history(self._kept)

    def _snapshot_bytes(self) -> int:
        size = sum(8 * len(table.data) * table.size for table in self._control.state.tables.values())
        if isinstance(grid := self._world.map, CellMap):
            # A snapshot has a float for each 32 cells of a faction's fog.
            size += len(self._control.simulation.fog.explored) * grid.width * grid.height // 4
        return size

    def _latest_bytes(self, snapshot: int, spacing: int) -> int:
        """What a recent tick holds besides a keyframe that was due."""
        history = self._control.history
        if len(ticks := history.ticks) < 2:
            return 0
        kept = history.stored(tick := ticks[-2])
        events = [record.words for record in history.events_of(tick) if isinstance(record, LoggedEvents)]
        snapshots = (kept.rebased is not None) + (kept.changes is None and tick % spacing != 0)
        return snapshots * snapshot + size_of([kept.record, kept.changes, events])
