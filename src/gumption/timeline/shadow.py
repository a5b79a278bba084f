"""Second worlds: forks, and the shadow in which the past is shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gumption.core.errors import UsageError
from gumption.core.events import EventRecord, Events
from gumption.core.explanation import Explanation
from gumption.core.journal import SealedJournal
from gumption.core.snapshot import take_snapshot
from gumption.core.symbols import KeptPeriod
from gumption.core.table import TableCopy
from gumption.engine.explaining import explain_tick
from gumption.engine.looking_back import Past
from gumption.engine.playback import play
from gumption.engine.simulation import Simulation
from gumption.timeline.history import History, HistoryEntry


def copy_into(blank: Simulation, source: Simulation) -> None:
    snapshot = take_snapshot(source.state, source.definitions.catalog.granted)
    show(blank, HistoryEntry(snapshot, source.definitions.catalog, source.registry))


class Shadow:
    """Shows a history in a simulation of its own. Whatever else is done there lasts until the next move."""

    def __init__(self, history: History, simulation: Simulation) -> None:
        self._history, self._simulation = history, simulation
        simulation.state.journal, simulation.definitions.shows_past = SealedJournal(), True

    def seek(self, tick: int) -> None:
        self._simulation.require_idle("at")
        show(self._simulation, self._history.at(tick).start)

    def play(self, count: int) -> Events:
        state = self._simulation.state
        span = [self._history.at(tick) for tick in range(state.tick, state.tick + count + 1)]
        recorded: list[EventRecord] = []
        for kept in span[:-1]:
            assert kept.record is not None
            show(self._simulation, kept.rebased or kept.start)
            play(self._simulation, kept.record)
            recorded += (*state.events, KeptPeriod(state.tick - 1, state.symbols.period))
            state.events = []
        return Events(state, recorded)

    def replay(self, tick: int, prepare: Callable[[], None]) -> None:
        """Play one tick, from a start that `prepare` has changed."""
        kept = self._history.at(tick)
        assert kept.record is not None
        show(self._simulation, kept.rebased or kept.start)
        prepare()
        play(self._simulation, kept.record)

    def explain(self, entity: float, tick: int) -> Explanation:
        if (ticks := self._history.ticks) and tick == ticks[-1]:
            raise UsageError(f"tick {tick} has not run yet. Ask about an earlier one, or leave the tick out.")
        return Past(ticks, self._state_at, self._replay).explain(entity, tick)

    def _state_at(self, tick: int) -> Simulation:
        self.seek(tick)
        return self._simulation

    def _replay(self, entity: float, tick: int) -> Explanation:
        kept = self._history.at(tick)
        assert kept.record is not None
        show(self._simulation, kept.rebased or kept.start)
        return explain_tick(self._simulation, entity, partial(play, self._simulation, kept.record))


def show(simulation: Simulation, entry: HistoryEntry) -> None:
    """The rows go first, or else a change of definitions would halt them and call the game's hooks.

    Only the kinds whose definitions or functions differ are built again.
    """
    for table in simulation.state.tables.values():
        nothing = {name: values[:0] for name, values in table.objects.items()}
        table.load(TableCopy(table.layout, table.data[:, :0], nothing))
    simulation.state.directory.forget()
    simulation.state.free_texts()
    simulation.state.symbols.adopt(entry.snapshot.period)
    simulation.registry.replace_with(entry.registry)
    simulation.definitions.kinds = {
        name: kind for name, kind in simulation.definitions.kinds.items() if name in entry.catalog.kinds
    }
    simulation.definitions.catalog = replace(simulation.definitions.catalog, granted={})
    simulation.definitions.adopt(entry.catalog)
    simulation.restore(entry.snapshot)
