"""Parse the ECMAScript expressions that work on numbers, booleans and texts."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

MAX_LENGTH = 8192
_MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[\w$]+"""
    r"""|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[=!]==?|[<>]=|&&|\|\||\+\+|--|\*\*|<<|>>|\S"""
)
_NUMBER = re.compile(r"(?!0[0-9])(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
NAME = re.compile(r"(?!\d)[\w$]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_LEVELS = (("||",), ("&&",), ("==", "!=", "===", "!=="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {mark: level for level, marks in enumerate(_LEVELS) for mark in marks}
_CONSTANTS = {"true": True, "false": False, "Infinity": math.inf}
_REFUSED = (
    *("typeof", "new", "function", "return", "void", "delete", "this", "null", "undefined", "NaN"),
    *("_sessionid", "_name", "_ioprocessors", "_x"),
)
# The count of arguments. The last two take more as well.
_MATH = {"random": 0, "abs": 1, "floor": 1, "ceil": 1, "round": 1, "sqrt": 1, "pow": 2, "min": 2, "max": 2}


class Unsupported(Exception):
    """Its arguments are a reason, and perhaps a hint."""


@dataclass(eq=False, slots=True)
class Syntax:
    """`form` is an operator, `literal`, `variable`, `In`, `Math`, `event name` or `event data`."""

    form: str
    value: Any = None
    parts: tuple[Syntax, ...] = ()
    depth: int = 0

    def __post_init__(self) -> None:
        self.depth = 1 + max((part.depth for part in self.parts), default=0)
        if self.depth > _MAX_DEPTH:
            raise Unsupported("it is nested too deeply")

    def walk(self) -> Iterator[Syntax]:
        yield self
        for part in self.parts:
            yield from part.walk()


def parse(text: str) -> Syntax:
    if len(text) > MAX_LENGTH:
        raise Unsupported("it is too long")
    parser = _Parser(text.strip().removesuffix(";"))
    found = parser.expression()
    parser.expect("")
    return found


def _unexpected(token: str) -> Unsupported:
    named = {"[": "an array or an index", "{": "an object", "=": "an assignment"}.get(
        token, f'"{token[:40]}"'
    )
    return Unsupported(f"it has {named}" if token else "it ends too soon")


def _unescaped(found: re.Match[str]) -> str:
    if found[1] not in _ESCAPES:
        raise Unsupported(f"it has the escape {found[0]}", "Write the character itself.")
    return _ESCAPES[found[1]]


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens, self._depth = ["", *reversed(_TOKEN.findall(text))], 0

    def _next(self) -> str:
        return str(self._tokens.pop()) if len(self._tokens) > 1 else ""

    def _take(self, mark: str) -> bool:
        if found := self._tokens[-1] == mark:
            self._next()
        return bool(found)

    def expect(self, mark: str) -> None:
        if not self._take(mark):
            raise _unexpected(self._tokens[-1])

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > 2 * _MAX_DEPTH:
            raise Unsupported("it is nested too deeply")

    def expression(self) -> Syntax:
        self._descend()
        found = self._binary(0)
        if self._take("?"):
            chosen = self.expression()
            self.expect(":")
            found = Syntax("?", parts=(found, chosen, self.expression()))
        self._depth -= 1
        return found

    def _binary(self, least: int) -> Syntax:
        self._descend()
        left = self._operand()
        while (level := _PRECEDENCE.get(self._tokens[-1], -1)) >= least:
            mark = self._next()
            left = Syntax(mark, parts=(left, self._binary(level + 1)))
        self._depth -= 1
        return left

    def _operand(self) -> Syntax:
        token = self._next()
        if token in ("!", "-", "+"):
            inner = self._binary(len(_LEVELS))
            if token == "-" and type(inner.value) is float:
                return Syntax("literal", -inner.value)
            return Syntax(token, parts=(inner,))
        if token == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if len(token) > 1 and token[0] in "'\"":
            return Syntax("literal", re.sub(r"\\(.)", _unescaped, token[1:-1]))
        if re.fullmatch(r"0[xX][0-9a-fA-F]{1,13}", token):
            return Syntax("literal", float(int(token, 16)))
        if _NUMBER.fullmatch(token):
            return Syntax("literal", float(token))
        if token in _CONSTANTS:
            return Syntax("literal", _CONSTANTS[token])
        if token in _REFUSED or not NAME.fullmatch(token):
            raise _unexpected(token)
        return self._named(token)

    def _named(self, first: str) -> Syntax:
        path = [first]
        while self._take("."):
            if not NAME.fullmatch(word := self._next()):
                raise _unexpected(word)
            path.append(word)
        if self._take("("):
            return self._call(path)
        match path:
            case ["_event", "name"]:
                return Syntax("event name")
            case ["_event", "data"]:
                return Syntax("event data", "data")
            case ["_event", "data", key]:
                return Syntax("event data", key)
            case ["Math", "PI"]:
                return Syntax("literal", math.pi)
            case [name] if name != "_event":
                return Syntax("variable", name)
        raise Unsupported(f"it reads {'.'.join(path)[:60]}")

    def _call(self, path: list[str]) -> Syntax:
        if path != ["In"] and not (len(path) == 2 and path[0] == "Math" and path[1] in _MATH):
            raise Unsupported(f"it calls {'.'.join(path)[:60]}")
        arguments: list[Syntax] = []
        while not self._take(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.expression())
        if path == ["In"]:
            if [(one.form, type(one.value)) for one in arguments] != [("literal", str)]:
                raise Unsupported("In takes one id in quotes")
            return Syntax("In", arguments[0].value)
        if (min(len(arguments), 2) if path[1] in ("min", "max") else len(arguments)) != _MATH[path[1]]:
            raise Unsupported(f"Math.{path[1]} has the wrong count of arguments")
        return Syntax("Math", path[1], tuple(arguments))
