"""Expressions that the user types to find agents: in a breakpoint or in the filter."""

from __future__ import annotations

from collections.abc import Iterable

from gumption.core.errors import DefinitionError, UsageError
from gumption.engine.definitions.kind import Kind
from gumption.expressions.compiler import condition
from gumption.expressions.program import Program
from gumption.native.arrays import Bools
from gumption.world.view import view_of
from gumption.world.world import World


def compiled(world: World, kind: Kind, text: str, what: str) -> Program:
    return view_of(world).compile(kind, text, what, lambda *given: [condition(*given)])


def compiled_for_any(world: World, kinds: Iterable[Kind], text: str, what: str) -> dict[str, Program]:
    """For those of the kinds that it fits. If it fits none, the error is that of the kind that it fits best."""
    programs, errors = {}, []
    for kind in sorted(kinds, key=lambda kind: kind.root is None):
        try:
            programs[kind.name] = compiled(world, kind, text, what)
        except DefinitionError as error:
            errors.append(error)
    if not programs:
        raise min(errors, key=_misfit) if errors else UsageError("the world has no kinds")
    return programs


def holds(world: World, kind: Kind, program: Program) -> Bools:
    """For each of the kind's living entities."""
    found: Bools = view_of(world).query(lambda: program.run(kind.table.live)[0] != 0)
    return found


def _misfit(error: DefinitionError) -> tuple[int, int, bool]:
    """Compiling may stop at the first mistake, so the kind that gets furthest knows the most of the names."""
    first = error.problems[0]
    return len(error.problems), -first.at.column, "Did you mean" not in first.hint
