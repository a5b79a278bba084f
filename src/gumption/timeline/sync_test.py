"""The sync test: after every tick, go back, run the latest ticks again with the game, and compare."""

from __future__ import annotations

import sys
from collections import deque
from typing import Any, NamedTuple

from gumption.core.attached import read_attached, write_attached
from gumption.core.differences import Difference, attached_difference, first_difference
from gumption.core.errors import DesyncError, printable
from gumption.core.journal import TickRecord
from gumption.core.snapshot import StateCopy, restore_snapshot, take_snapshot
from gumption.engine.playback import play
from gumption.engine.simulation import Simulation

_HINT = (
    "Does one of the game's functions use `random`, the clock, or a variable outside the world? "
    "Use me.random(), fields, action locals or world.attach_state."
)


class _Tick(NamedTuple):
    """`attached` is the game's state as the tick began: no tick record tells what the game does to it between ticks."""

    start: StateCopy
    attached: dict[str, Any]
    record: TickRecord
    end: StateCopy


class SyncTest:
    """Whatever it finds, it leaves the world as the first run of the tick left it."""

    def __init__(self, simulation: Simulation, ticks: int) -> None:
        self._simulation = simulation
        self._ticks: deque[_Tick] = deque(maxlen=min(ticks, sys.maxsize))
        self._start: StateCopy | None = None
        self._attached: dict[str, Any] = {}
        self._catalog, self._version = simulation.definitions.catalog, simulation.registry.version

    def before_tick(self, rebased: bool) -> None:
        simulation = self._simulation
        if rebased or (self._start is not None and self._start.tick != simulation.state.tick):
            self._ticks.clear()
            self._start = self._snapshot() if rebased else None
        self._attached = read_attached(simulation.state.attached)
        self._catalog, self._version = simulation.definitions.catalog, simulation.registry.version

    def after_tick(self, record: TickRecord) -> None:
        simulation, start, end = self._simulation, self._start, self._snapshot()
        self._start = end
        # A tick that brought in definitions or functions cannot be run again under the ones that it had.
        if (
            start is None
            or simulation.definitions.catalog is not self._catalog
            or simulation.registry.version != self._version
        ):
            self._ticks.clear()
            return
        self._ticks.append(_Tick(start, self._attached, record, end))
        state = simulation.state
        events = state.events
        simulation.testing_sync = True
        try:
            with simulation.caller.discarding_failures(), simulation.chart_log.muted():
                self._run_again()
        except BaseException:
            self._ticks.clear()
            raise
        finally:
            simulation.testing_sync = False
            restore_snapshot(state, end)
            state.events = events

    def _run_again(self) -> None:
        simulation, state = self._simulation, self._simulation.state
        restore_snapshot(state, self._ticks[0].start)
        for _, attached, (tick, entries), end in self._ticks:
            last = max(index for index, entry in enumerate(entries) if not entry.depth)
            # The inputs' hooks saw attached state that was not copied, so their recorded results are used.
            play(simulation, TickRecord(tick, entries[:last]), live=not attached)
            write_attached(state.attached, attached)
            play(simulation, TickRecord(tick, entries[last:]), live=True)
            again = self._snapshot()
            if found := first_difference(end, again) or attached_difference(end.attached, again.attached):
                raise _desync(tick, found)

    def _snapshot(self) -> StateCopy:
        return take_snapshot(self._simulation.state, self._simulation.definitions.catalog.granted)


def _desync(tick: int, difference: Difference) -> DesyncError:
    first, second = difference.shown
    error = DesyncError(
        f"tick {tick} went differently when it was run again: "
        f"{printable(difference.place)} was {printable(first)}, and then {printable(second)}\n  {_HINT}"
    )
    error.tick, error.kind, error.column, error.entity = (
        tick,
        difference.kind,
        difference.column,
        difference.entity,
    )
    error.first, error.second = difference.first, difference.second
    return error
