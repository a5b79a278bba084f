"""What the names in a kind's expressions can refer to."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar

from gumption.core.caller import Caller, Origin
from gumption.core.errors import Location, Problem, suggest
from gumption.core.layout import ID, Column, Layout
from gumption.core.random import key_of
from gumption.core.registry import Registry, Requirement
from gumption.core.table import Table
from gumption.core.types import Type
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Items, Value
from gumption.expressions.view import View
from gumption.expressions.visits import Visits, count_visits

Answer = TypeVar("Answer")
if TYPE_CHECKING:  # `typing.TypeVar` takes no default before Python 3.13.
    import typing_extensions

    AnyLinker = typing_extensions.TypeVar("AnyLinker", bound="Linker", covariant=True, default="Linker")
else:
    AnyLinker = TypeVar("AnyLinker", covariant=True)

_VISITS_A_PLACE = 2.0**24

Build: TypeAlias = Callable[..., Value | Items]  # Takes the compiler, and then the arguments' nodes.


@dataclass(frozen=True)
class Function:
    """A built-in function. `parameters` is for display and gives the arity: `[x]` is optional, and `...` repeats.

    `[x=]` is given by name. A function that finds any number of entities has a `total`. That takes the compiler,
    the name of a function around it, its own call and that function's argument, and gives None if it is no total.
    """

    name: str
    parameters: str
    about: str
    build: Build
    total: Callable[..., Value | None] | None = None

    def checked_keywords(self, call: ast.Call) -> dict[str, ast.expr]:
        """The arguments that are given by name, once all of the call's are found to fit."""
        known = [name[1:-2] for name in self.parameters.split(", ") if name.endswith("=]")]
        given: dict[str, ast.expr] = {}
        for keyword in call.keywords:
            if not known or keyword.arg is None:
                raise ExpressionError("functions take their arguments by position")
            if keyword.arg in given:
                raise ExpressionError(f"{self.name} is given `{keyword.arg}` twice")
            if keyword.arg not in known:
                hint = suggest(keyword.arg, known, "By name, it takes")
                raise ExpressionError(f'{self.name} takes no "{keyword.arg}" by name', hint)
            given[keyword.arg] = keyword.value
        self.check_arity(len(call.args))
        return given

    def check_arity(self, count: int) -> None:
        names = [name for name in self.parameters.split(", ") if name and not name.endswith("=]")]
        least = sum(name != "..." and not name.startswith("[") for name in names)
        if count < least or ("..." not in names and count > len(names)):
            given = f"{count} argument{'s' * (count != 1)}"
            raise ExpressionError(
                f"{self.name} cannot take {given}", f"Write {self.name}({self.parameters})."
            )


class Definitions(Protocol):
    """The parts of a world's other definitions that an expression can mention."""

    @property
    def globals(self) -> Layout: ...
    def types_of(self, field: str) -> tuple[tuple[str, Type], ...]: ...
    def field_names(self) -> set[str]: ...
    def tags(self) -> set[str]: ...


@dataclass
class Linker:
    """The services, problems and requirements of one kind while it is being built.

    Every read of another definition goes through `ask`, which records the answer. When a later load would
    change an answer, the kind is built again; that is why files may be loaded in any order.
    """

    view: View
    registry: Registry
    caller: Caller
    definitions: Definitions
    functions: Mapping[str, Function]
    table: Table
    layout: Layout
    alone: bool = False  # A file is being checked by itself, so names from other files are needs, not errors.
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    answers: dict[Hashable, tuple[Callable[[Any], Any], Any]] = field(default_factory=dict)
    draws: dict[str, int] = field(default_factory=dict)
    # The parts of expressions that an explanation shows, by node and part, each with who gets as far as it.
    readings: dict[tuple[str, ast.AST], tuple[Value, Term]] = field(default_factory=dict)
    last_checks: list[Callable[[], None]] = field(default_factory=list)  # For when the whole kind is built.
    engine_written: set[int] = field(
        default_factory=set
    )  # The columns that the engine writes outside the brain.

    def ask(self, topic: Hashable, question: Callable[[Any], Answer]) -> Answer:
        if topic not in self.answers:
            self.answers[topic] = question, question(self.definitions)
        return self.answers[topic][1]  # type: ignore[no-any-return]

    def is_outdated(self, definitions: Definitions) -> bool:
        return any(question(definitions) != answer for question, answer in self.answers.values())

    def allow_unresolved(self, role: str, name: str, known: Iterable[str], at: Location) -> bool:
        """Whether an unknown name may come from a file that is not here. A near miss is taken for a typo."""
        if not self.alone or "Did you mean" in suggest(name, known):
            return False
        self.requirements.append(Requirement(role, name, at))
        return True

    def signal_value(self, compiler: Any, node: ast.Attribute, expect: Type | None) -> Value:
        raise ExpressionError("only a kind's own expressions can read a signal")

    def need_tag(self, tag: str, at: Location) -> None:
        if not self.ask(("tag", tag), lambda known: tag in known.tags()):
            self.requirements.append(Requirement("tag", tag, at))


@dataclass(frozen=True)
class Scope(Generic[AnyLinker]):
    """`names` are those that a node adds for its descendants, such as `target`. They hide fields.

    A scope that is `once` belongs to no node and is evaluated at most once for each entity.
    """

    linker: AnyLinker
    node: str
    names: Mapping[str, Value] = field(default_factory=dict)
    once: bool = False
    any_field: bool = False  # The kind is a stand-in, for checking a part that any kind may use.

    def with_names(self, **names: Value) -> Scope[AnyLinker]:
        return replace(self, names={**self.names, **names})

    def origin(self, at: Location) -> Origin:
        return Origin(self.node, key_of(self.node), at, self.linker.table)

    def draw(self, reached: Term = t.TRUE) -> Term:
        """A new call site that draws a number from 0 up to 1. Reaching it again in a tick draws another."""
        linker = self.linker
        place = linker.draws[self.node] = linker.draws.get(self.node, 0) + 1
        # Python's draws at the same node count from 0, so these start above them.
        ordinal = t.const(place * _VISITS_A_PLACE)
        if not self.once:
            column = linker.layout.add(Column(f"@{self.node}.visits{place}", scratch=True))

            visits = partial(count_visits, Visits(view=linker.view, table=linker.table, column=column))
            ordinal += t.call(t.Callee(visits, 1, counted=True), reached, ())[0]
        return Term(op.DRAW, t.load(ID), ordinal, j=key_of(self.node))
