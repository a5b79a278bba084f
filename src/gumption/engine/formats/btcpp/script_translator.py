"""Writes the parts of a script as native expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gumption.documents.doc import Doc
from gumption.engine.formats.btcpp.script_parser import ASSIGNMENTS, Part, Token, refusal
from gumption.engine.formats.btcpp.script_types import LITERALS, NUMBERS
from gumption.expressions.syntax import MAX_LENGTH

_TOLERANCE = 2.0**-23
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _PREFIX, _ATOM = range(9)
_BITWISE = {"&": "bit_and", "|": "bit_or", "^": "bit_xor"}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Code(NamedTuple):
    """A native expression with its native type. `known` is its value, if that is certain at load."""

    text: str
    type: str
    binding: int = _ATOM
    known: Any = None

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def _literal(value: bool | int | float | str) -> Code:
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return Code(text, LITERALS[type(value)], known=value)


def _infix(a: Code, sign: str, b: Code, type_: str, binding: int) -> Code:
    left = a.within(binding + (binding == _COMPARISON))
    return Code(f"{left} {sign} {b.within(binding + 1)}", type_, binding)


def _not(a: Code) -> Code:
    return Code(f"not {a.within(_NOT)}", "bool", _NOT)


def _converted(a: Code, type_: str) -> Code:
    """A number as a type that is at least as wide."""
    if a.type != "bool" or type_ == "bool":
        return a
    return Code(f"int({a.text})", "int") if a.known is None else _literal(int(a.known))


def _whole(a: Code) -> Code:
    """Unlike `int`, a bit function gives no value for a fraction."""
    return Code(f"bit_or({a.text}, 0)", "int") if a.type == "float" else _converted(a, "int")


class Translator:
    """For one run through a script. `writes` gathers its assignments in order, as entry, field and value."""

    def __init__(self, doc: Doc, field_of: Callable[[str], str], types: Mapping[str, str]) -> None:
        self.doc, self.field_of, self.types = doc, field_of, types
        self.writes: list[tuple[Token, str, Code]] = []
        self._known: dict[str, Any] = {}

    def statement(self, part: Part) -> Code:
        if part.sign not in ASSIGNMENTS:
            return self._value(part)
        entry, source = part.operands
        value = self.statement(source)
        old = self._value(entry)
        if part.sign not in (":=", "="):
            value = self._binary(part.token, part.sign[0], old, value)
        value = self._stored(entry.token, old.type, value)
        self.writes.append((entry.token, old.text, value))
        self._known[old.text] = None if old.type == "float" else value.known
        return self._value(entry)

    def truth(self, token: Token, a: Code, strict: bool = True) -> Code:
        """Only `!` and `?` are not `strict`, and take any integer."""
        if self._number(token, a, "a condition").type == "bool":
            return a
        if strict and type(a.known) is int and a.known > 1:
            message = f"the integer {a.known} is neither true nor false"
            raise refusal(self.doc, token, message, "Compare it with something.")
        return _infix(a, "!=", _literal(0), "bool", _COMPARISON)

    def _number(self, token: Token, a: Code, user: str = "") -> Code:
        if a.type not in NUMBERS:
            raise refusal(self.doc, token, f"{user or token.text} needs a number, not {a.type}")
        return a

    def _stored(self, entry: Token, type_: str, a: Code) -> Code:
        if a.type == type_ or (type_ == "float" and a.type in NUMBERS):
            return _converted(a, type_)
        if type_ == "bool" and a.known in (0, 1):
            return _literal(bool(a.known))
        if type_ == "int" and a.type in NUMBERS and (a.known is None or a.known % 1 == 0):
            return _whole(a)
        message = f'the entry "{entry.text}" is given {a.type} here, but its type is {type_}'
        hint = "Start it with a real, such as 0.0, if it holds fractions." if type_ == "int" else ""
        raise refusal(self.doc, entry, message, f"An entry keeps one type. {hint}".strip())

    def _value(self, part: Part) -> Code:
        if part.entry:
            field = self.field_of(part.entry)
            return Code(field, self.types.get(part.entry, "float"), known=self._known.get(field))
        if part.literal is not None:
            return _literal(part.literal)
        token = part.token
        if part.sign in ASSIGNMENTS:
            message = f"an assignment ({part.sign}) inside an expression is not supported"
            raise refusal(self.doc, token, message, "Make it a statement of its own, ended by a semicolon.")
        operands = [self._value(operand) for operand in part.operands]
        if part.links:
            code, *links = map(self._comparison, part.links, operands, operands[1:])
            for link in links:
                code = _infix(code, "and", link, "bool", _AND)
        elif part.sign == "?":
            code = self._choice(token, *operands)
        elif len(operands) == 1:
            code = self._prefix(token, *operands)
        else:
            code = self._binary(token, part.sign, *operands)
        return self._bounded(token, code)

    def _bounded(self, token: Token, code: Code) -> Code:
        """Chains and joins repeat their operands, so a short script could grow without end."""
        if len(code.text) > MAX_LENGTH:
            message = f"this is longer than {MAX_LENGTH:,} characters once translated"
            raise refusal(self.doc, token, message, "Split it over entries.")
        return code

    def _prefix(self, token: Token, a: Code) -> Code:
        if token.text == "!":
            return _not(self.truth(token, a, strict=False))
        if token.text == "~":
            return _infix(Code("-1", "int"), "-", self._bits(token, a, _whole), "int", _SUM)
        a = _converted(self._number(token, a), "int")
        # Arithmetic gives a real there, even where an int can hold it here.
        return Code(f"-{a.within(_ATOM)}", a.type, _PREFIX, None if a.known is None else -float(a.known))

    def _bits(self, token: Token, a: Code, convert: Callable[[Code], Code] = lambda a: a) -> Code:
        if self._number(token, a).known is not None and a.known % 1:
            raise refusal(self.doc, token, f"{token.text} needs a whole number, not {a.known}")
        return convert(a)

    def _binary(self, token: Token, sign: str, a: Code, b: Code) -> Code:
        if sign == ".." or (sign == "+" and a.type == b.type == "text"):
            return self._joined(token, a, b)
        if sign in ("&&", "||"):
            word, binding = ("and", _AND) if sign == "&&" else ("or", _OR)
            return _infix(self.truth(token, a), word, self.truth(token, b), "bool", binding)
        if sign in _BITWISE:
            return Code(f"{_BITWISE[sign]}({self._bits(token, a).text}, {self._bits(token, b).text})", "int")
        real = "float" in (self._number(token, a).type, self._number(token, b).type) or sign == "/"
        return _infix(a, sign, b, "float" if real else "int", _SUM if sign in "+-" else _PRODUCT)

    def _joined(self, token: Token, a: Code, b: Code) -> Code:
        if "text" not in (a.type, b.type):
            raise refusal(self.doc, token, f"{token.text} needs a string on one side")
        if not all(isinstance(side.known, str | int) for side in (a, b)):
            message = f"joining with {token.text} is supported only for fixed strings and integers"
            raise refusal(self.doc, token, message, "Build the text in one of the game's actions.")
        text = "".join(side.known if side.type == "text" else str(int(side.known)) for side in (a, b))
        return self._bounded(token, _literal(text))

    def _comparison(self, link: Token, a: Code, b: Code) -> Code:
        sign = link.text
        if a.type == b.type == "text":
            if sign in _ORDER:
                if a.known is None or b.known is None:
                    message = f"ordering strings with {sign} is supported only for fixed strings"
                    raise refusal(self.doc, link, message, "Compare with == or !=.")
                return _literal(_ORDER[sign](a.known, b.known))
        elif a.type not in NUMBERS or b.type not in NUMBERS:
            raise refusal(self.doc, link, f"{sign} cannot compare {a.type} with {b.type}")
        elif sign not in _ORDER and "float" in (a.type, b.type):
            gap = _infix(a, "-", b, "float", _SUM)
            near = Code(f"abs({gap.text}) <= {_TOLERANCE}", "bool", _COMPARISON)
            return near if sign == "==" else _not(near)
        elif a.type != b.type:
            a, b = _converted(a, "int"), _converted(b, "int")
        return _infix(a, sign, b, "bool", _COMPARISON)

    def _choice(self, token: Token, condition: Code, a: Code, b: Code) -> Code:
        type_ = a.type
        if a.type != b.type:
            if a.type not in NUMBERS or b.type not in NUMBERS:
                raise refusal(self.doc, token, f"? cannot choose between {a.type} and {b.type}")
            type_ = max(a.type, b.type, key=NUMBERS.index)
        test = self.truth(token, condition, strict=False).within(_OR)
        text = f"{_converted(a, type_).within(_OR)} if {test} else {_converted(b, type_).text}"
        return Code(text, type_, _CHOICE)
