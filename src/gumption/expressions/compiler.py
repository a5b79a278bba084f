"""Checks an expression's types and turns it into terms. Nothing is ever passed to `eval`."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from functools import reduce
from typing import Generic, TypeVar

from gumption.core.arguments import is_whole
from gumption.core.clock import TICK_SLACK
from gumption.core.edits import SET
from gumption.core.errors import DefinitionError, mistake, suggest
from gumption.core.layout import ID
from gumption.core.registry import Requirement
from gumption.core.types import BOOL, ENTITY, FLOAT, INT, LARGEST_INT, TEXT, UNKNOWN, Type, list_of, one_of
from gumption.expressions import access, maps, operators, values
from gumption.expressions import terms as t
from gumption.expressions.comparisons import comparison
from gumption.expressions.edits import edited
from gumption.expressions.game_calls import game_call
from gumption.expressions.scope import AnyLinker, Function, Scope
from gumption.expressions.syntax import Duration, Expr
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Items, Value, number

Made = TypeVar("Made")

BUILT_IN_NAMES = ("true", "false", "none", "dt", "tick", "me", "pi", "inf", "globals")


def checked(
    scope: Scope[AnyLinker],
    expr: Expr,
    make: Callable[[Compiler[AnyLinker], ast.expr], Value],
    otherwise: Type,
) -> Value:
    """A mistake is recorded and gives a stand-in, so that the rest of the file is still checked."""
    try:
        if expr.tree is not None:
            return make(Compiler(scope, expr), expr.tree)
    except ExpressionError as error:
        scope.linker.problems += mistake(expr.at, error.message, error.hint).problems
    except DefinitionError as error:
        scope.linker.problems += error.problems
    except RecursionError:
        scope.linker.problems += mistake(
            expr.at, "the expression nests too deeply", "Split it over fields."
        ).problems
    return values.POISON if otherwise == UNKNOWN else values.blank(otherwise)


def any_value(scope: Scope, expr: Expr, expect: Type | None = None) -> Value:
    return checked(
        scope, expr, lambda compiler, tree: values.exportable(compiler.value(tree, expect)), UNKNOWN
    )


def typed_value(scope: Scope, expr: Expr, type_: Type, what: str) -> Value:
    return checked(scope, expr, lambda c, tree: values.assignable(c.value(tree, type_), type_, what), type_)


def condition(scope: Scope, expr: Expr) -> Term:
    return checked(scope, expr, Compiler.truth, BOOL).holds


def quantity(scope: Scope, expr: Expr, what: str) -> Value:
    return checked(scope, expr, lambda compiler, tree: compiler.number(tree, what), FLOAT)


def given_quantity(scope: Scope, given: Expr | float, what: str) -> Term:
    """For a `Quantity`. It is 0 where the expression has no value, and it may be read any number of times."""
    if not isinstance(given, Expr):
        return t.const(given)
    value = quantity(scope, given, what)
    if t.calls_game(value.terms):
        hint = "Have the game write it to a field, and name that."
        scope.linker.problems += mistake(
            given.at, f"{what} cannot call one of the game's functions", hint
        ).problems
    return t.select(value.ok & t.between(value.term, -math.inf, math.inf), value.term, 0.0)


def point(scope: Scope, expr: Expr, what: str) -> Value:
    """A position, or an entity's."""
    return checked(scope, expr, lambda c, tree: c.point(tree, what), scope.linker.view.state.settings.point)


def ticks(scope: Scope, duration: Duration) -> Value:
    """Whole ticks, rounded up. A negative duration is 0, and NaN has no value."""
    amount = quantity(scope, duration.amount, "a duration")
    rate = 1 if duration.in_ticks else scope.linker.view.state.settings.tick_rate
    count = t.clamp(t.ceil(amount.term * rate - TICK_SLACK), 0.0, LARGEST_INT / 2)
    return Value(INT, (count,), amount.ok & t.finite(count))


class Compiler(Generic[AnyLinker]):
    """`expect` is the type that the context would like. It settles bare names and a game function's result.

    `reached` says which agents get as far as the present part, given `and`, `or` and `if`. Only calls
    use it; everything else is computed for all and thrown away.
    """

    def __init__(self, scope: Scope[AnyLinker], expr: Expr, reached: Term = t.TRUE) -> None:
        self.scope = scope
        self.linker = scope.linker
        self.expr = expr
        self.reached = reached
        self.settings = scope.linker.view.state.settings

    def where(self, condition: Term) -> Compiler:
        return Compiler(self.scope, self.expr, self.reached & condition)

    def value(self, node: ast.expr, expect: Type | None = None) -> Value:
        found = self.any(node, expect)
        if isinstance(found, Items):
            hint = "Use sum(), mean(), min(), max(), any() or all(), or pick one with [0]."
            raise mistake(self.expr.place(node), "this has a value for each member of the list", hint)
        return found

    def any(self, node: ast.expr, expect: Type | None = None) -> Value | Items:
        try:
            if (method := getattr(self, f"_{type(node).__name__.lower()}", None)) is None:
                raise ExpressionError(
                    "expressions do not have this part of Python", "Register a function for it."
                )
            found: Value | Items = method(node, expect)
        except ExpressionError as error:
            raise mistake(self.expr.place(node), error.message, error.hint) from None
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Call) and isinstance(found, Value):
            self.linker.readings[self.scope.node, node] = found, self.reached
        return found

    def truth(self, node: ast.expr) -> Value:
        return self._at(node, lambda: operators.truth(self.linker, self.value(node, BOOL)))

    def number(self, node: ast.expr, what: str) -> Value:
        found = self.value(node, FLOAT)
        self._at(node, lambda: values.scalar(FLOAT, number(found, what)))
        return found

    def point(self, node: ast.expr, what: str) -> Value:
        found = self.value(node, self.settings.point)
        if found.type == ENTITY:
            return access.field_through(self.linker, found, "pos", self.expr.place(node))
        return self._at(node, lambda: values.assignable(found, self.settings.point, what))

    def items(self, node: ast.expr) -> Items:
        return self.as_items(self.listed(node), node)

    def listed(self, node: ast.expr) -> Value | Items:
        """Where only a list makes sense, so that [1, 2] is not taken for a vector."""
        if isinstance(node, ast.List | ast.Tuple):
            return self._at(node, lambda: _list_of([self.value(item) for item in node.elts], None))
        return self.any(node)

    def as_items(self, whole: Value | Items, node: ast.expr) -> Items:
        if whole.type == UNKNOWN:
            return Items(UNKNOWN, [values.POISON])
        return self._at(node, lambda: access.items_of(self.linker, whole))

    def word(self, node: ast.expr, what: str) -> str:
        """A name that is given bare or in quotes, such as a tag."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value
        if not isinstance(node, ast.Name):
            raise mistake(self.expr.place(node), f"expected the name of {what}")
        return self.expr.spelling(node)

    def lookup(self, name: str) -> Value | None:
        if name in self.scope.names:
            return self.scope.names[name]
        if (cells := self.linker.layout.fields.get(name)) is None:
            if not self.scope.any_field or name in BUILT_IN_NAMES:
                return None
            self.linker.requirements.append(Requirement("agent field", name, self.expr.at))
            return values.POISON
        access.readable(name, cells.type)
        return values.POISON if cells.type == UNKNOWN else values.stored(cells)

    def _at(self, node: ast.expr, make: Callable[[], Made]) -> Made:
        try:
            return make()
        except ExpressionError as error:
            raise mistake(self.expr.place(node), error.message, error.hint) from None

    def _text(self, text: str, type_: Type) -> Value:
        return values.scalar(type_, t.const(self.linker.view.state.symbols.add(text)))

    def _constant(self, node: ast.Constant, expect: Type | None) -> Value:
        value = node.value
        if isinstance(value, str):
            if expect and expect.names and value not in expect.names:
                raise ExpressionError(f'"{value}" is not {expect}', suggest(value, expect.names))
            return self._text(value, one_of(value) if expect and expect.names else TEXT)
        if value is None:
            return values.blank(ENTITY)
        if not isinstance(value, int | float):
            raise ExpressionError(
                "expressions have numbers, text, true, false and none, and no other constants"
            )
        if isinstance(value, int) and abs(value) > LARGEST_INT:
            raise ExpressionError(
                "a whole number may be at most 2**53", "Write it with a decimal point or an exponent."
            )
        if expect == INT and is_whole(value):
            value = int(value)
        return values.scalar({bool: BOOL, int: INT, float: FLOAT}[type(value)], t.const(value))

    def _name(self, node: ast.Name, expect: Type | None) -> Value:
        name, found = self.expr.spelling(node), self.lookup(node.id)
        if expect and name in expect.names and not (found and found.type.is_text):
            return self._text(name, one_of(name))
        if found := found or self._built_in(node.id):
            return found
        choices = [n for cells in self.linker.layout.fields.values() for n in cells.type.all_names]
        if name in choices and not (expect and expect.names):
            return self._text(name, one_of(name))
        if expect == UNKNOWN:
            return values.POISON
        if name == "globals":
            raise ExpressionError("`globals` needs a name after it, as in globals.alarm")
        known = [*(n for n in self.linker.layout.fields if n.isidentifier()), *self.scope.names]
        hint = suggest(name, expect.names if expect and expect.names else known, "The names here are")
        if name == "target":
            hint = "Only an action with `targets`, or one that an object offers, has a target."
        elif name == "it":
            hint = "Only a query's `where` and the score of `best` have a candidate."
        elif expect == TEXT:
            hint = f"For the text itself, write {{text: {name}}}. {hint}"
        raise ExpressionError(f'unknown name "{name}"', hint)

    def _built_in(self, name: str) -> Value | None:
        constants = {
            "true": (BOOL, t.TRUE),
            "false": (BOOL, t.FALSE),
            "none": (ENTITY, t.ZERO),
            "dt": (FLOAT, t.const(self.settings.dt)),
            "tick": (INT, t.TICK),
            "me": (ENTITY, t.load(ID)),
            "pi": (FLOAT, t.const(3.141592653589793)),
            "inf": (FLOAT, t.const(float("inf"))),
        }
        return values.scalar(*constants[name]) if name in constants else None

    def is_given(self, node: ast.expr, name: str) -> bool:
        """Whether `node` is the built-in `name`, which a field of the same name would hide."""
        return isinstance(node, ast.Name) and node.id == name and self.lookup(name) is None

    def _attribute(self, node: ast.Attribute, expect: Type | None) -> Value | Items:
        if self._reads_signal(node):
            return self.linker.signal_value(self, node, expect)
        if self.is_given(node.value, "globals"):
            return access.global_value(self.linker, node.attr, self.expr.place(node))
        if self.is_given(node.value, "me") and node.attr in self.linker.layout.fields:
            access.readable(node.attr, self.linker.layout.fields[node.attr].type)
            return values.stored(self.linker.layout.fields[node.attr])
        if self._source_of(node):
            hint = "Use sum(), mean(), min(), max(), any(), all() or count(), or pick one with best()."
            raise ExpressionError("this has a value for each entity that is found", hint)
        base = self.any(node.value, self.settings.point if node.attr in ("x", "y", "z") else ENTITY)
        return access.attribute(self.linker, base, node.attr, self.expr.place(node))

    def _subscript(self, node: ast.Subscript, expect: Type | None) -> Value:
        whole = self.listed(node.value)
        if isinstance(whole, Value) and whole.type.key is not None:
            return maps.value_at(whole, maps.key_for(self, whole.type, node.slice))
        may_be_key = whole.type == UNKNOWN and isinstance(node.slice, ast.Name)
        index = self.value(node.slice, UNKNOWN if may_be_key else INT)
        if UNKNOWN in (whole.type, index.type):
            return values.POISON
        return access.item_at(self.linker, whole, values.assignable(index, INT, "an index"))

    def _list(self, node: ast.List | ast.Tuple, expect: Type | None) -> Value:
        wanted = expect if expect == UNKNOWN else expect and expect.item
        items = [self.value(item, wanted) for item in node.elts]
        if wanted is None and len(items) in (2, 3) and all(item.type.is_number for item in items):
            return values.vector_of((item.term for item in items), *items)
        return _list_of(items, wanted)

    _tuple = _list

    def _dict(self, node: ast.Dict, expect: Type | None) -> Value:
        if expect == UNKNOWN:
            return values.POISON
        if expect is None or expect.key is None or None in node.keys:
            hint = 'Only a map takes one. For literal text, write {text: "..."}.'
            raise ExpressionError("expected an expression, not a mapping", hint)
        if len(node.keys) > expect.limit:
            raise ExpressionError(f"{len(node.keys)} entries do not fit a {expect}", "Raise its `max`.")
        whole = values.blank(expect)
        for key_node, value_node in zip(filter(None, node.keys), node.values, strict=True):
            key = maps.key_for(self, expect, key_node)
            value = values.assignable(
                self.value(value_node, expect.element), expect.element, "this map's value"
            )
            made = edited(self.linker, whole, SET, key, value.cells)
            whole = Value(expect, made.cells, t.all_of([whole.ok, key.ok, value.ok, *made.needs.values()]))
        return whole

    def _unaryop(self, node: ast.UnaryOp, expect: Type | None) -> Value:
        if isinstance(node.op, ast.Not):
            inner = self.truth(node.operand)
            return values.scalar(BOOL, ~inner.term, inner)
        if isinstance(node.op, ast.Invert):
            raise ExpressionError("there are no bitwise operators", "Write `not`.")
        operand, negative = self.value(node.operand, expect), isinstance(node.op, ast.USub)
        if not operand.type.is_vector:
            number(operand, "-" if negative else "+")
        return operators.arithmetic(ast.Mult, operand, values.scalar(INT, t.const(-1 if negative else 1)))

    def _binop(self, node: ast.BinOp, expect: Type | None) -> Value:
        additive = isinstance(node.op, ast.Add | ast.Sub)
        wanted = expect if expect and (expect in (INT, UNKNOWN) or (expect.is_vector and additive)) else None
        if additive and wanted is None and self._reads_signal(node.left):
            right = self.value(node.right)
            left = self.value(node.left, right.type if right.type.is_vector else None)
            return operators.arithmetic(type(node.op), left, right)
        left = self.value(node.left, wanted)
        right = self.value(node.right, left.type if left.type.is_vector and additive else wanted)
        return operators.arithmetic(type(node.op), left, right)

    def _boolop(self, node: ast.BoolOp, expect: Type | None) -> Value:
        """A later part matters only to the agents that reach it, so `foe == none or foe.hp < 5` has a value."""
        conjunction = isinstance(node.op, ast.And)
        result = self.truth(node.values[0])
        for part in node.values[1:]:
            undecided = result.term if conjunction else ~result.term
            later = self.where(result.ok & undecided).truth(part)
            combined = result.term & later.term if conjunction else result.term | later.term
            result = Value(BOOL, (combined,), result.ok & (~undecided | later.ok))
        return result

    def _ifexp(self, node: ast.IfExp, expect: Type | None) -> Value:
        test = self.truth(node.test)
        yes = self.where(test.holds).value(node.body, expect)
        like_yes = FLOAT if yes.type.is_number else None if yes.type.is_text else yes.type
        if yes.type.is_text and self.is_untyped(node.orelse):
            like_yes = TEXT
        no = self.where(test.ok & ~test.term).value(node.orelse, expect or like_yes)
        if UNKNOWN in (yes.type, no.type):
            return values.POISON
        type_ = _widest(yes.type, no.type)
        both = values.choose(test.term, values.widened(yes, type_), values.widened(no, type_))
        return Value(type_, both.cells, test.ok & both.ok)

    def _compare(self, node: ast.Compare, expect: Type | None) -> Value:
        return comparison(self, node)

    def _call(self, node: ast.Call, expect: Type | None) -> Value | Items:
        if not isinstance(node.func, ast.Name):
            raise ExpressionError("only a function's plain name can be called")
        if not self.is_game_call(node):
            return self._built_in_call(self.linker.functions[node.func.id], node)
        if node.keywords:
            raise ExpressionError("functions take their arguments by position")
        arguments = [values.exportable(self.value(argument)) for argument in node.args]
        at = self.expr.place(node.func)
        return game_call(self.scope, node.func.id, at, arguments, expect or FLOAT, self.reached)

    def _built_in_call(self, function: Function, node: ast.Call) -> Value | Items:
        keywords, found = function.checked_keywords(node), None
        if len(node.args) == 1 and (source := self._source_of(node.args[0])):
            found = source[0](self, function.name, source[1], node.args[0])
        return found or function.build(self, *node.args, **keywords)

    def _source_of(self, node: ast.expr) -> tuple[Callable[..., Value | None], ast.Call] | None:
        """For a call that finds any number of entities, or a field of those: its `total`, and the call."""
        while isinstance(node, ast.Attribute):
            node = node.value
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)) or self.is_game_call(node):
            return None
        total = self.linker.functions[node.func.id].total
        return None if total is None else (total, node)

    def is_untyped(self, node: ast.expr) -> bool:
        """Whether it takes its type from the place in which it stands."""
        return self.is_game_call(node) or self._reads_signal(node)

    def _reads_signal(self, node: ast.expr) -> bool:
        """A field or a game's function that is called `signal` comes first."""
        match node:
            case ast.Attribute(value=ast.Name(id="signal")):
                return "signal" not in self.scope.names and "signal" not in self.linker.layout.fields
            case ast.Attribute(value=ast.Call(func=ast.Name(id="signal")) as call):
                return not self.is_game_call(call)
        return False

    def is_game_call(self, node: ast.expr) -> bool:
        """A game's function beats a built-in one, so that a later release's new names break nothing."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            return False
        name, registry = node.func.id, self.linker.registry
        if name not in self.linker.functions:
            return True
        return self.linker.ask(("function", name), lambda _: name in registry.functions)


def _list_of(items: list[Value], item_type: Type | None) -> Value:
    if UNKNOWN in (item_type, *(item.type for item in items)):
        return values.POISON
    item_type = item_type or reduce(_widest, [item.type for item in items] or [FLOAT])
    if item_type.is_collection:
        raise ExpressionError("a list of lists is not possible")
    items = [values.assignable(item, item_type, "an item of this list") for item in items]
    cells = (t.const(len(items)), *(cell for item in items for cell in item.cells))
    return Value(list_of(item_type, len(items)), cells, t.all_of(item.ok for item in items))


def _widest(a: Type, b: Type) -> Type:
    if (both := values.common_type(a, b)) is None:
        raise ExpressionError(f"these must have one type, not {values.article(a)} and {values.article(b)}")
    return both
