"""Expressions that are asked of a running world from outside, and must leave it as it is."""

from __future__ import annotations

import copy
from collections.abc import Callable

from gumption.brains.chart.inside import Charts
from gumption.brains.vocabulary import FUNCTIONS
from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.engine.definitions import requirements as needs
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.reading import new_reading
from gumption.engine.simulation import Simulation
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.scope import Linker, Scope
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
    shared = simulation.view, simulation.registry, simulation.caller, simulation.catalog
    linker = Linker(*shared, FUNCTIONS, kind.table, layout)
    if "senses" in kind.linker.parts:
        linker.parts["senses"] = kind.linker.parts["senses"]
    if Charts in kind.linker.parts:
        linker.part(Charts).memories += kind.linker.parts[Charts].memories
    terms = outputs(Scope(linker, f"{kind.name}.{what}", once=True), parse(text, at, reading))
    for check in linker.last_checks:
        check()
    unmet = needs.unmet(linker.needs, simulation.registry)
    missing = [needs.as_problem(need, simulation.registry, simulation.catalog) for need in unmet]
    if problems := [*reading.problems, *linker.problems, *missing]:
        raise DefinitionError(problems)
    if t.calls_game(terms):
        raise mistake(at, f"a {what} cannot call the game's functions", "Test a field instead.")
    if len(layout.columns) != len(kind.layout.columns):
        raise mistake(at, f"a {what} cannot use what must be remembered between ticks", "Test a field.")
    return Program(simulation.view, kind.table, terms)
