"""The grammar of BehaviorTree.CPP's scripts."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gumption.core.errors import DefinitionError, Location, mistake
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc
from gumption.expressions.syntax import MAX_LENGTH

MAX_DEPTH = 100

ASSIGNMENTS = (":=", "=", "+=", "-=", "*=", "/=")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BITWISE = ("|", "^", "&")

_LEVELS = (ASSIGNMENTS, ("?",), ("||",), ("&&",), COMPARISONS, ("|", "^"), ("&",), ("+", "-", ".."), "*/")
_PRECEDENCE = {op: level for level, signs in enumerate(_LEVELS) for op in signs}
_TOKEN = re.compile(
    r"""(?P<space>\s+)
    |(?P<number>0[xX]\w*|[0-9]+(?:\.[0-9]+)?(?:[eE][+-][0-9])?\w*)
    |(?P<name>@?[^\W\d]\w*)
    |(?P<text>'[^']*'|"[^"]*")
    |(?P<sign>[-+*/:=!<>]=|&&|\|\||\.\.|[-+*/=<>!~&|^?:;()])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"(?P<hex>0[xX][0-9a-fA-F]+)|(?P<int>[0-9]+)|[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_WRITTEN = re.compile(r"&#?\w+;|.", re.DOTALL)
_HINTS = {
    "'": "Close the string.",
    '"': "Close the string.",
    "%": "Scripts have no remainder operator.",
    "[": "Scripts have no indexing.",
    "(": "Scripts have no calls.",
    "{": "Name an entry without braces.",
    ".": "A number has digits on both sides of its point, and an entry has no parts.",
}


class Token(NamedTuple):
    """`kind` is number, name, text, sign or end."""

    kind: str
    text: str
    offset: int


@dataclass(frozen=True, slots=True)
class ScriptNode:
    """A literal, an entry, or the operator `token` with its operands. A chain of comparisons has `links`."""

    token: Token
    operands: tuple[ScriptNode, ...] = ()
    literal: bool | int | float | str | None = None
    links: tuple[Token, ...] = ()
    depth: int = 1

    @property
    def op(self) -> str:
        return self.token.text if self.operands else ""

    @property
    def entry(self) -> str:
        return "" if self.operands or self.literal is not None else self.token.text

    def walk(self) -> Iterator[ScriptNode]:
        """Operands come before their operator."""
        for operand in self.operands:
            yield from operand.walk()
        yield self


def token_location(doc: Doc, token: Token) -> Location:
    """Where a token stands in the file, in which XML may have escaped characters and broken lines."""
    line, column, length = doc.at.line, doc.at.column, max(len(token.text), 1)
    if not line:
        return doc.at
    lines = doc.at.source.lines[line - 1 : line + token.offset]
    written = _WRITTEN.finditer("\n".join(lines), max(column - 1, 0))
    if doc.at.text[column - 1 : column] in ("'", '"') and doc.value[:1] != doc.at.text[column - 1]:
        next(written)
        column += 1
    for wanted, found in zip(doc.value[: token.offset], written, strict=False):
        if html.unescape(found[0]) != wanted and not (wanted == " " and found[0].isspace()):
            return doc.at.within(doc.value, token.offset, length)
        line, column = (line + 1, 1) if found[0] == "\n" else (line, column + len(found[0]))
    return replace(doc.at, line=line, column=column, length=length)


def script_error(doc: Doc, token: Token, message: str, hint: str = "") -> DefinitionError:
    return mistake(token_location(doc, token), message, hint)


def parse_statements(doc: Doc) -> list[ScriptNode]:
    if not isinstance(doc.value, str):
        raise mistake(doc.at, "expected a script")
    if len(doc.value) > MAX_LENGTH:
        raise mistake(doc.at, f"the script is longer than {MAX_LENGTH:,} characters", "Split it over nodes.")
    return _Parser(doc).statements()


def _tokens(doc: Doc) -> Iterator[Token]:
    offset = 0
    while offset < len(doc.value):
        if not (found := _TOKEN.match(doc.value, offset)):
            stray = Token("sign", doc.value[offset], offset)
            raise script_error(
                doc, stray, f"a script cannot have {stray.text!r} here", _HINTS.get(stray.text, "")
            )
        if found.lastgroup != "space":
            yield Token(str(found.lastgroup), found[0], offset)
        offset = found.end()
    yield Token("end", "", offset)


class _Parser:
    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        self.tokens = _tokens(doc)
        self.next = next(self.tokens)

    def take(self) -> Token:
        token, self.next = self.next, next(self.tokens, self.next)
        return token

    def expected(self, what: str) -> DefinitionError:
        found = f'"{self.next.text}"' if self.next.text else "the end of the script"
        return script_error(
            self.doc, self.next, f"expected {what}, not {found}", _HINTS.get(self.next.text, "")
        )

    def skip(self, op: str) -> None:
        if self.next.text != op:
            raise self.expected(f'an operator or "{op}"')
        self.take()

    def statements(self) -> list[ScriptNode]:
        nodes = [self.expression(0, 0)]
        while self.next.kind != "end":
            self.skip(";")
            if self.next.text not in ("", ";"):
                nodes.append(self.expression(0, 0))
        return nodes

    def limit(self, token: Token, depth: int) -> int:
        if depth > MAX_DEPTH:
            message = f"the script nests deeper than {MAX_DEPTH} levels"
            raise script_error(self.doc, token, message, "Split it over entries.")
        return depth

    def apply(self, token: Token, *operands: ScriptNode, links: tuple[Token, ...] = ()) -> ScriptNode:
        depth = self.limit(token, 1 + max(operand.depth for operand in operands))
        return ScriptNode(token, operands, links=links, depth=depth)

    def expression(self, min_precedence: int, depth: int) -> ScriptNode:
        depth = self.limit(self.next, depth + 1)
        left = self.operand(depth)
        while (level := _PRECEDENCE.get(self.next.text, -1)) >= min_precedence:
            token = self.take()
            if token.text in ASSIGNMENTS:
                if not left.entry:
                    hint = "Write == to compare." if token.text == "=" else ""
                    raise script_error(self.doc, token, f"{token.text} needs an entry on its left", hint)
                left = self.apply(token, left, self.expression(level, depth))
            elif token.text == "?":
                chosen = self.expression(0, depth)
                self.skip(":")
                left = self.apply(token, left, chosen, self.expression(level, depth))
            elif token.text in COMPARISONS:
                links, operands = [token], [left, self.expression(level + 1, depth)]
                while self.next.text in COMPARISONS:
                    links.append(self.take())
                    operands.append(self.expression(level + 1, depth))
                left = self.apply(token, *operands, links=tuple(links))
            else:
                left = self.apply(token, left, self.expression(level + 1, depth))
        return left

    def operand(self, depth: int) -> ScriptNode:
        if self.next.kind in ("sign", "end") and self.next.text not in ("(", "-", "!", "~"):
            raise self.expected("a value")
        token = self.take()
        if token.text == "(":
            inner = self.expression(0, depth)
            self.skip(")")
            return inner
        if token.kind == "sign":
            return self.apply(token, self.expression(len(_LEVELS), depth))
        if token.kind == "number":
            return ScriptNode(token, literal=self.number(token))
        if token.kind == "text":
            return ScriptNode(token, literal=token.text[1:-1])
        if not token.text.removeprefix("@").isidentifier():
            raise script_error(self.doc, token, f'"{token.text}" is not a name')
        return ScriptNode(token, literal={"true": True, "false": False}.get(token.text))

    def number(self, token: Token) -> int | float:
        if not (found := _NUMBER.fullmatch(token.text)):
            raise script_error(self.doc, token, f'"{token.text}" is not a number')
        value = int(token.text, 16) if found["hex"] else float(token.text)
        if value == math.inf:
            raise script_error(self.doc, token, "this number is too large")
        if not (found["hex"] or found["int"]):
            return value
        if value >= LARGEST_INT:
            raise script_error(self.doc, token, "a whole number must be less than 2**53")
        return int(value)
