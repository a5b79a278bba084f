"""Measures: arithmetic over a world's globals, aggregates of its kinds, and counts of its events."""

from __future__ import annotations

import ast
import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from gumption.core.errors import DefinitionError, Location, Source, UsageError, mistake, suggest
from gumption.core.events import EVENT_TYPES
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats
from gumption.world.view import view_of
from gumption.world.world import World

Reader: TypeAlias = Callable[[], float]  # NaN stands for no value.

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else math.nan,
    ast.USub: operator.neg,
    ast.Not: lambda a: not _holds(a),
    ast.And: lambda *parts: all(map(_holds, parts)),
    ast.Or: lambda *parts: any(map(_holds, parts)),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: lambda a, b: a < b or a > b,
}
# NumPy's own sums depend on the processor's vector width.
_AGGREGATES: dict[str, Callable[[Floats], Any]] = {
    "sum": math.fsum,
    "mean": lambda values: math.fsum(values) / len(values),
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
_OVER_TIME = ("average", "peak", "when")
_FUNCTIONS = ("count", "events", *_AGGREGATES, *_OVER_TIME)
_EXAMPLES = "For example: globals.score, count(guard), mean(guard.hp) or events(spotted)."


class Measures:
    """Measures one run. `event_names` are the events that the measures count."""

    def __init__(self, world: World, written: Mapping[str, str]) -> None:
        self._world = world
        self._events: Counter[tuple[str, str]] = Counter()
        self._samplers: list[Callable[[], None]] = []
        self.event_names: set[str] = set()
        self._readers = {name: self._compile(text.strip()) for name, text in written.items()}

    def run(self, ticks: int) -> dict[str, float | None]:
        for _ in range(ticks):
            events = self._world.step()
            if self.event_names:
                self._events.update(events.counts())
            for sample in self._samplers:
                sample()
        values = {name: read() for name, read in self._readers.items()}
        return {name: value if math.isfinite(value) else None for name, value in values.items()}

    def _compile(self, text: str) -> Reader:
        at = Location(Source("<measure>", text), 1, 1, len(text))
        try:
            return self._reader(ast.parse(text, mode="eval").body)
        except UsageError as error:
            raise mistake(at, str(error)) from None
        except (SyntaxError, ValueError, OverflowError, RecursionError):
            raise mistake(at, "this is not an expression", _EXAMPLES) from None

    def _reader(self, node: ast.expr) -> Reader:
        match node:
            case ast.Constant(int() | float() as number):
                constant = float(number)
                return lambda: constant
            case ast.Name("tick"):
                return lambda: self._world.tick
            case ast.Name("dt"):
                return lambda: 1 / self._world.tick_rate
            case ast.Attribute(ast.Name("globals"), name):
                if not isinstance(self._world.globals[name], int | float):
                    raise UsageError(f"globals.{name} is not a number")
                return lambda: self._world.globals[name]
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return self._applied(op, [left, right])
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._applied(op, [operand])
            case ast.BoolOp(op, values):
                return self._applied(op, values)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
        raise UsageError(f"{ast.unparse(node)} cannot be measured. {_EXAMPLES}")

    def _applied(self, op: ast.AST, operands: list[ast.expr]) -> Reader:
        apply, readers = _OPERATORS[type(op)], [self._reader(one) for one in operands]
        return lambda: apply(*(read() for read in readers))

    def _call(self, name: str, arguments: list[ast.expr]) -> Reader:
        if name not in _FUNCTIONS:
            raise UsageError(f'a measure has no function "{name}". {suggest(name, _FUNCTIONS)}')
        if name in _OVER_TIME:
            if len(arguments) != 1:
                raise UsageError(f"{name} takes one measure, as in {name}(count(guard) > 0)")
            return self._over_time(name, self._reader(arguments[0]))
        if not 1 <= len(arguments) <= 2:
            raise UsageError(f"{name} takes one argument or two. {_EXAMPLES}")
        if name == "events":
            words = [_word(one) for one in arguments]
            type_, event = words if len(words) == 2 else ("emitted", *words)
            if type_ not in ("perceived", "forgot"):  # These are named by the engine, after a sense.
                self.event_names.add(event)
            if type_ not in EVENT_TYPES:
                raise UsageError(f'there is no type of event "{type_}". {suggest(type_, EVENT_TYPES)}')
            return lambda: self._events[type_, event]
        if name == "count":
            test = ast.unparse(arguments[1]) if arguments[1:] else "true"
            holds = self._column(_word(arguments[0]), test, _truth)
            return lambda: int(np.count_nonzero(holds()))
        if len(arguments) == 2:
            kind, text = _word(arguments[0]), ast.unparse(arguments[1])
        else:
            kind, _, text = ast.unparse(arguments[0]).partition(".")
            if not kind.isidentifier() or not text:
                raise UsageError(f"write {name}(KIND.FIELD) or {name}(KIND, EXPRESSION)")
        column = self._column(kind, text, _number)
        return lambda: float(_AGGREGATES[name](got)) if len(got := column()) or name == "sum" else math.nan

    def _column(
        self, name: str, text: str, outputs: Callable[[Scope, Expr], list[Term]]
    ) -> Callable[[], Floats]:
        """The finite values of an expression, for those of a kind that have one."""
        view = view_of(self._world)
        kind = view.kind(name)
        try:
            program = view.compile(kind, text, "measure", outputs)
        except DefinitionError as error:
            raise UsageError("; ".join(f"{p.message}. {p.hint}".rstrip() for p in error.problems)) from None

        def read() -> Floats:
            nonlocal kind, program
            if (newest := view.kinds[name]) is not kind:
                kind, program = newest, view.compile(newest, text, "measure", outputs)
            if not len(rows := kind.table.live):
                return np.empty(0)
            ok, values = view.query(lambda: program.run(rows))
            return np.asarray(values[(ok != 0) & np.isfinite(values)])

        return read

    def _over_time(self, name: str, read: Reader) -> Reader:
        so_far, samples = math.nan, 0

        def sample() -> None:
            nonlocal so_far, samples
            if (name == "when" and samples) or math.isnan(value := read()):
                return
            if name != "when":
                combine: Callable[[float, float], float] = max if name == "peak" else operator.add
                so_far, samples = combine(so_far, value) if samples else value, samples + 1
            elif value:
                so_far, samples = self._world.tick, 1

        self._samplers.append(sample)
        return lambda: so_far / samples if name == "average" and samples else so_far


def default_measures(world: World) -> dict[str, str]:
    """Every global that is a number, and every kind's count."""
    texts = [f"globals.{name}" for name in world.globals if isinstance(world.globals[name], int | float)]
    texts += [f"count({kind if kind.isidentifier() else repr(kind)})" for kind in world.kinds]
    return {text: text for text in texts}


def _holds(value: float) -> bool:
    return bool(value) and not math.isnan(value)


def _word(node: ast.expr) -> str:
    match node:
        case ast.Name(word) | ast.Constant(str() as word):
            return word
    raise UsageError(f"expected a name, not {ast.unparse(node)}. Put quotes around an unusual one.")


def _truth(scope: Scope, expr: Expr) -> list[Term]:
    return [condition(scope, expr)] * 2


def _number(scope: Scope, expr: Expr) -> list[Term]:
    return quantity(scope, expr, "a measure").terms
