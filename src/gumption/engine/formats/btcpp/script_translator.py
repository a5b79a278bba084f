"""Translates the syntax tree of a script into native expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from gumption.documents.doc import Doc
from gumption.engine.formats.btcpp.script_parser import ASSIGNMENTS, ScriptNode, Token, script_error
from gumption.engine.formats.btcpp.script_types import LITERALS, NUMBERS
from gumption.expressions.syntax import MAX_LENGTH
from gumption.expressions.text_functions import number_in

_TOLERANCE = 2.0**-23
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _PREFIX, _ATOM = range(9)
_BITWISE = {"&": "bit_and", "|": "bit_or", "^": "bit_xor"}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class TypedExpr(NamedTuple):
    """A native expression with its native type. `known` is its value, if that is certain at load."""

    text: str
    type: str
    precedence: int = _ATOM
    known: Any = None

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def _literal(value: bool | int | float | str) -> TypedExpr:
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return TypedExpr(text, LITERALS[type(value)], known=value)


def _infix(a: TypedExpr, op: str, b: TypedExpr, type_: str, precedence: int) -> TypedExpr:
    left = a.within(precedence + (precedence == _COMPARISON))
    return TypedExpr(f"{left} {op} {b.within(precedence + 1)}", type_, precedence)


def _not(a: TypedExpr) -> TypedExpr:
    return TypedExpr(f"not {a.within(_NOT)}", "bool", _NOT)


def _converted(a: TypedExpr, type_: str) -> TypedExpr:
    """A number as a type that is at least as wide."""
    if a.type != "bool" or type_ == "bool":
        return a
    return TypedExpr(f"int({a.text})", "int") if a.known is None else _literal(int(a.known))


def _whole(a: TypedExpr) -> TypedExpr:
    """Unlike `int`, a bit function gives no value for a fraction."""
    return TypedExpr(f"bit_or({a.text}, 0)", "int") if a.type == "float" else _converted(a, "int")


def _joined(a: TypedExpr) -> str:
    """Every operator of BehaviorTree.CPP gives a real, which it writes with six decimals."""
    is_result = a.precedence not in (_ATOM, _CHOICE) or a.text.startswith("bit_")
    return f"float({a.text})" if a.type in NUMBERS and is_result else _converted(a, "int").text


def may_fail(a: TypedExpr) -> bool:
    """Whether it can be without a value, which is where BehaviorTree.CPP throws."""
    return any(f"{name}(" in a.text for name in (*_BITWISE.values(), "join_text", "text_to_number"))


class ScriptTranslator:
    """Translates one script. `writes` collects its assignments in order, as entry, field and value."""

    def __init__(self, doc: Doc, field_of: Callable[[str], str], types: Mapping[str, str]) -> None:
        self.doc, self.field_of, self.types = doc, field_of, types
        self.writes: list[tuple[Token, str, TypedExpr]] = []
        self._known: dict[str, Any] = {}
        self._error = partial(script_error, doc)

    def statement(self, node: ScriptNode) -> TypedExpr:
        if node.op not in ASSIGNMENTS:
            return self._value(node)
        entry, source = node.operands
        value = self.statement(source)
        old = self._value(entry)
        if node.op not in (":=", "="):
            value = self._binary(node.token, node.op[0], old, value)
        value = self._stored(entry.token, old.type, value)
        self.writes.append((entry.token, old.text, value))
        self._known[old.text] = None if old.type == "float" else value.known
        return self._value(entry)

    def truth(self, token: Token, a: TypedExpr, strict: bool = True) -> TypedExpr:
        """Only `!` and `?` are not `strict`, and take any integer."""
        if self._number(token, a, "a condition").type == "bool":
            return a
        if strict and type(a.known) is int and a.known > 1:
            message = f"the integer {a.known} is neither true nor false"
            raise self._error(token, message, "Compare it with something.")
        return _infix(a, "!=", _literal(0), "bool", _COMPARISON)

    def _number(self, token: Token, a: TypedExpr, user: str = "") -> TypedExpr:
        if a.type not in NUMBERS:
            raise self._error(token, f"{user or token.text} needs a number, not {a.type}")
        return a

    def _stored(self, entry: Token, type_: str, a: TypedExpr) -> TypedExpr:
        if a.type == type_ or (type_ == "float" and a.type in NUMBERS):
            return _converted(a, type_)
        if type_ == "bool" and a.known in (0, 1):
            return _literal(bool(a.known))
        if type_ == "int" and a.type in NUMBERS and (a.known is None or a.known % 1 == 0):
            return _whole(a)
        message = f'the entry "{entry.text}" is given {a.type} here, but its type is {type_}'
        hint = "Start it with a real, such as 0.0, if it holds fractions." if type_ == "int" else ""
        raise self._error(entry, message, f"An entry keeps one type. {hint}".strip())

    def _value(self, node: ScriptNode) -> TypedExpr:
        if node.entry:
            field = self.field_of(node.entry)
            return TypedExpr(field, self.types.get(node.entry, "float"), known=self._known.get(field))
        if node.literal is not None:
            return _literal(node.literal)
        token = node.token
        if node.op in ASSIGNMENTS:
            message = f"an assignment ({node.op}) inside an expression is not supported"
            hint = "Make it a statement of its own, ended by a semicolon."
            raise script_error(self.doc, token, message, hint)
        operands = [self._value(operand) for operand in node.operands]
        if node.links:
            code, *links = map(self._comparison, node.links, operands, operands[1:])
            for link in links:
                code = _infix(code, "and", link, "bool", _AND)
        elif node.op == "?":
            code = self._choice(token, *operands)
        elif len(operands) == 1:
            code = self._prefix(token, *operands)
        else:
            code = self._binary(token, node.op, *operands)
        return self._bounded(token, code)

    def _bounded(self, token: Token, code: TypedExpr) -> TypedExpr:
        """Chains and joins repeat their operands, so a short script could grow without end."""
        if len(code.text) > MAX_LENGTH:
            message = f"this is longer than {MAX_LENGTH:,} characters once translated"
            raise self._error(token, message, "Split it over entries.")
        return code

    def _prefix(self, token: Token, a: TypedExpr) -> TypedExpr:
        if token.text == "!":
            return _not(self.truth(token, a, strict=False))
        if token.text == "~":
            return _infix(TypedExpr("-1", "int"), "-", self._bits(token, a, _whole), "int", _SUM)
        a = _converted(self._number(token, a), "int")
        # BehaviorTree.CPP's arithmetic gives a real, even where the native type is int.
        return TypedExpr(f"-{a.within(_ATOM)}", a.type, _PREFIX, None if a.known is None else -float(a.known))

    def _bits(
        self,
        token: Token,
        a: TypedExpr,
        convert: Callable[[TypedExpr], TypedExpr] = lambda a: a,
    ) -> TypedExpr:
        if self._number(token, a).known is not None and a.known % 1:
            raise self._error(token, f"{token.text} needs a whole number, not {a.known}")
        return convert(a)

    def _binary(self, token: Token, op: str, a: TypedExpr, b: TypedExpr) -> TypedExpr:
        if op == ".." or (op == "+" and a.type == b.type == "text"):
            return self._concatenate(token, a, b)
        if op in ("&&", "||"):
            word, precedence = ("and", _AND) if op == "&&" else ("or", _OR)
            return _infix(self.truth(token, a), word, self.truth(token, b), "bool", precedence)
        if op in _BITWISE:
            return TypedExpr(
                f"{_BITWISE[op]}({self._bits(token, a).text}, {self._bits(token, b).text})", "int"
            )
        real = "float" in (self._number(token, a).type, self._number(token, b).type) or op == "/"
        return _infix(a, op, b, "float" if real else "int", _SUM if op in "+-" else _PRODUCT)

    def _concatenate(self, token: Token, a: TypedExpr, b: TypedExpr) -> TypedExpr:
        if "text" not in (a.type, b.type):
            raise self._error(token, f"{token.text} needs a string on one side")
        if not all(isinstance(side.known, str | int) for side in (a, b)):
            return self._bounded(token, TypedExpr(f"join_text({_joined(a)}, {_joined(b)})", "text"))
        text = "".join(side.known if side.type == "text" else str(int(side.known)) for side in (a, b))
        return self._bounded(token, _literal(text))

    def _as_number(self, link: Token, a: TypedExpr) -> TypedExpr:
        if a.type != "text":
            return a
        if a.known is None:
            return TypedExpr(f"text_to_number({a.text})", "float")
        if (number := number_in(a.known)) is None:
            raise self._error(link, f"{link.text} cannot compare {a.known[:60]!r} with a number")
        return _literal(number)

    def _comparison(self, link: Token, a: TypedExpr, b: TypedExpr) -> TypedExpr:
        op = link.text
        if "text" in (a.type, b.type) and (a.type in NUMBERS or b.type in NUMBERS):
            a, b = self._as_number(link, a), self._as_number(link, b)
        if a.type == b.type == "text":
            if op in _ORDER:
                if a.known is None or b.known is None:
                    message = f"ordering strings with {op} is supported only for fixed strings"
                    raise self._error(link, message, "Compare with == or !=.")
                return _literal(_ORDER[op](a.known, b.known))
        elif a.type not in NUMBERS or b.type not in NUMBERS:
            raise self._error(link, f"{op} cannot compare {a.type} with {b.type}")
        elif op not in _ORDER and "float" in (a.type, b.type):
            gap = _infix(a, "-", b, "float", _SUM)
            near = TypedExpr(f"abs({gap.text}) <= {_TOLERANCE}", "bool", _COMPARISON)
            return near if op == "==" else _not(near)
        elif a.type != b.type:
            a, b = _converted(a, "int"), _converted(b, "int")
        return _infix(a, op, b, "bool", _COMPARISON)

    def _choice(self, token: Token, condition: TypedExpr, a: TypedExpr, b: TypedExpr) -> TypedExpr:
        type_ = a.type
        if a.type != b.type:
            if a.type not in NUMBERS or b.type not in NUMBERS:
                raise self._error(token, f"? cannot choose between {a.type} and {b.type}")
            type_ = max(a.type, b.type, key=NUMBERS.index)
        test = self.truth(token, condition, strict=False).within(_OR)
        text = f"{_converted(a, type_).within(_OR)} if {test} else {_converted(b, type_).text}"
        return TypedExpr(text, type_, _CHOICE)
