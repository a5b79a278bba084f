"""How tools reach the inside of a world: `view_of` to read it, and `control_of` to change it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from gumption.brains.linker import BrainLinker
from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.core.events import Events
from gumption.core.explanation import Explanation
from gumption.core.state import Settings
from gumption.core.table import Table
from gumption.engine.definitions import requirements
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.reading import new_reading
from gumption.engine.simulation import Simulation
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, parse
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats
from gumption.navigation.base import Map
from gumption.timeline.history import HistoryTick
from gumption.world.debugging.kind_view import KindView, drawn_axes
from gumption.world.entity import Entity, Group
from gumption.world.stepping import StepCalls

Answer = TypeVar("Answer")
# Given how many ticks a `step` asks for, it yields those that may run, and may wait before each.
StepGate = Callable[[int], AbstractContextManager[Iterable[int]]]


class HistoryView(Protocol):
    @property
    def length(self) -> int: ...

    @property
    def ticks(self) -> range: ...

    def at(self, tick: int) -> HistoryTick: ...


class WorldView:
    """Reads a world as it is at each call. What it gives is not copied, and must not be written to."""

    def __init__(self, simulation: Simulation, history: HistoryView) -> None:
        self._simulation, self._state, self.history = simulation, simulation.state, history

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def catalog(self) -> Catalog:
        return self._simulation.definitions.catalog

    @property
    def kinds(self) -> Mapping[str, Kind]:
        """In order of name, which is the order of thinking."""
        return self._simulation.definitions.kinds

    @property
    def empty_parent_kinds(self) -> set[str]:
        """The kinds that others extend and that have no entities of their own. Lists for people leave them out."""
        tables = self.tables
        inherited = {tag for name, table in tables.items() for tag in table.tags if tag != name}
        return {name for name in inherited & tables.keys() if not len(tables[name].live)}

    def kind(self, name: str) -> Kind:
        """Raises `UsageError`, with a suggestion, if there is none."""
        return self._simulation.definitions.kind(name)

    @property
    def tables(self) -> Mapping[str, Table]:
        return self._state.tables

    @property
    def map(self) -> Map | None:
        return self._simulation.world_map.map

    @property
    def map_edits(self) -> Floats | None:
        return None if (map_ := self._simulation.state.map) is None else map_.edits()

    @property
    def axes(self) -> tuple[int, ...]:
        """Which of the world's axes are the map's."""
        return tuple(self._simulation.world_map.axes)

    @property
    def drawn_axes(self) -> tuple[int, ...]:
        return drawn_axes(self._simulation)

    @property
    def busy(self) -> bool:
        """Whether a tick or a query is under way."""
        return self._simulation.busy

    def entity(self, entity_id: float) -> Entity | None:
        """None if it is gone."""
        found: Entity | None = self._state.entity(float(entity_id))
        return found

    def group(self, ids: Floats) -> Group:
        group: Group = self._state.group(ids)
        return group

    def kind_view(self, name: str) -> KindView:
        return KindView(self._simulation, name)

    @property
    def pending_event_count(self) -> int:
        return len(self._state.events)

    def pending_events(self, start: int = 0) -> Events:
        """The events that `step` has not yet returned, from the batch numbered `start`."""
        return Events(self._state, self._state.events[start:])

    def explain(self, entity_id: float, tick: int) -> Explanation:
        """Why an entity did what it did on a tick of the history."""
        assert self._simulation.explain_past is not None
        return self._simulation.explain_past(float(entity_id), tick)

    def compile(
        self, kind: Kind, text: str, what: str, outputs: Callable[[Scope, Expr], list[Term]]
    ) -> Program:
        """An expression over a kind, to run inside `query`. Errors call it `what`."""
        return _compile(self._simulation, kind, text, what, outputs)

    def query(self, run: Callable[[], Answer]) -> Answer:
        """Call a function that runs programs, with other entities' fields as they are now."""
        answer: Answer = self._simulation.query(run)
        return answer


class WorldControl:
    """For the few callers that change a world in ways that its public methods do not."""

    def __init__(self, world: StepCalls) -> None:
        self._world = world
        self.simulation, self.history = world._simulation, world._history  # noqa: SLF001
        self.state = self.simulation.state

    @property
    def gate(self) -> StepGate | None:
        return self._world._gate  # noqa: SLF001

    @gate.setter
    def gate(self, gate: StepGate | None) -> None:
        self._world._gate = gate  # noqa: SLF001


def control_of(world: StepCalls) -> WorldControl:
    return WorldControl(world)


def view_of(world: StepCalls) -> WorldView:
    control = control_of(world)
    return WorldView(control.simulation, control.history)


def _compile(
    simulation: Simulation, kind: Kind, text: str, what: str, outputs: Callable[[Scope, Expr], list[t.Term]]
) -> Program:
    """`what` is the noun by which errors call the expression."""
    reading = new_reading()
    at = Location(Source(f"<{what}>", text), 1, 1, len(text))
    # Some functions add columns as they are compiled, and the table's own layout must never change.
    layout = copy.copy(kind.layout)
    vars(layout).update({key: copy.copy(value) for key, value in vars(layout).items()})
    linker = BrainLinker(simulation, simulation.definitions.catalog, kind.table, layout)
    linker.body, linker.world_map = kind.body, kind.linker.world_map
    linker.perception = kind.perception
    if kind.charts is not None:
        linker.charts.members += kind.charts.members
    terms = outputs(Scope(linker, f"{kind.name}.{what}", once=True), parse(text, at, reading))
    for check in linker.last_checks:
        check()
    unmet = requirements.unmet(linker.requirements, simulation.registry)
    missing = [
        requirements.as_problem(item, simulation.registry, simulation.definitions.catalog) for item in unmet
    ]
    if problems := [*reading.problems, *linker.problems, *missing]:
        raise DefinitionError(problems)
    if t.calls_game(terms):
        raise mistake(at, f"a {what} cannot call the game's functions", "Test a field instead.")
    if len(layout.columns) != len(kind.layout.columns):
        raise mistake(at, f"a {what} cannot use what must be remembered between ticks", "Test a field.")
    return Program(simulation.view, kind.table, terms)
