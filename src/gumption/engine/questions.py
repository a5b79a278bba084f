"""Expressions that are asked of a running world from outside, and must leave it as it is."""

from __future__ import annotations

import copy
from collections.abc import Callable

from gumption.brains.linker import BrainLinker
from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.engine.definitions import requirements
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.reading import new_reading
from gumption.engine.simulation import Simulation
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, parse


def question(
    simulation: Simulation, kind: Kind, text: str, what: str, outputs: Callable[[Scope, Expr], list[t.Term]]
) -> Program:
    """`what` is the noun by which errors call the expression."""
    reading = new_reading()
    at = Location(Source(f"<{what}>", text), 1, 1, len(text))
    # Some functions add columns as they are compiled, and the table's own layout must never change.
    layout = copy.copy(kind.layout)
    vars(layout).update({key: copy.copy(value) for key, value in vars(layout).items()})
    linker = BrainLinker(simulation, simulation.definitions.catalog, kind.table, layout)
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
