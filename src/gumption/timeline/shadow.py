"""Second worlds: forks, and the shadow in which the past is shown."""

from __future__ import annotations

from dataclasses import replace

from gumption.core.events import Events, Recorded
from gumption.core.snapshot import take_snapshot
from gumption.core.table import TableCopy
from gumption.engine.playback import play
from gumption.engine.simulation import Simulation
from gumption.timeline.history import History, Moment


def copy_into(blank: Simulation, source: Simulation) -> None:
    _take_rules(blank, moment := _present(source))
    blank.restore(moment.snapshot)


class Shadow:
    """Shows a history in a simulation of its own. Whatever else is done there lasts until the next move."""

    def __init__(self, history: History, simulation: Simulation) -> None:
        self._history, self._simulation = history, simulation
        self._rules: tuple[object, ...] = ()

    def seek(self, tick: int) -> None:
        self._simulation.require_idle("at")
        self._show(self._history.frame(tick).left)

    def play(self, count: int) -> Events:
        state = self._simulation.state
        frames = [self._history.frame(tick) for tick in range(state.tick, state.tick + count + 1)]
        recorded: list[Recorded] = []
        for frame in frames[:-1]:
            assert frame.page is not None
            self._show(frame.rebased or frame.left)
            play(self._simulation, frame.page)
            recorded += state.events
            state.events = []
        return Events(state, recorded)

    def _show(self, moment: Moment) -> None:
        simulation = self._simulation
        if not self._holds(moment):
            _take_rules(simulation, moment)
        simulation.restore(moment.snapshot)
        self._rules = (moment.catalog, moment.registry, simulation.catalog, simulation.registry.version)

    def _holds(self, moment: Moment) -> bool:
        if not self._rules:
            return False
        catalog, registry, own, version = self._rules
        simulation = self._simulation
        unchanged = own is simulation.catalog and version == simulation.registry.version
        return unchanged and catalog is moment.catalog and registry is moment.registry


def _present(simulation: Simulation) -> Moment:
    snapshot = take_snapshot(simulation.state, simulation.catalog.granted)
    return Moment(snapshot, simulation.catalog, simulation.registry)


def _take_rules(simulation: Simulation, moment: Moment) -> None:
    """The rows go first, or else a change of definitions would halt them and call the game's hooks."""
    for table in simulation.state.tables.values():
        nothing = {name: values[:0] for name, values in table.objects.items()}
        table.load(TableCopy(table.layout, table.data[:, :0], nothing))
    simulation.state.directory.forget()
    simulation.state.symbols.texts.update(moment.snapshot._symbols.texts)
    simulation.registry.become(moment.registry)
    simulation.kinds = {name: kind for name, kind in simulation.kinds.items() if name in moment.catalog.kinds}
    simulation.catalog = replace(simulation.catalog, granted={})
    simulation.adopt(moment.catalog)
