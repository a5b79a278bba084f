"""Expressions and durations as they are written in a definition."""

from __future__ import annotations

import ast
import re
import unicodedata
import warnings
from dataclasses import dataclass
from typing import Any

from gumption.core.clock import ticks_in
from gumption.core.errors import Location
from gumption.core.hosting import IN_BROWSER
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc
from gumption.documents.lookalikes import ODD_SPACES, remedy
from gumption.documents.schemas import BAD, JsonSchema, Number, ReadContext, Schema

MAX_LENGTH = 8192
MAX_DEPTH = 120
_BROWSER_STACK, _BRACKET_COST = 400, 10

_DURATION = re.compile(r"\s*(\d++\.?\d*+|\.\d++)\s*+([^\W\d_]++)\s*")
_MISWRITTEN_DURATION = re.compile(r"\s*+\d++(?:,\d++\s*+[a-z]*+|[a-z]++(?:\s*+\d++[a-z]++)++)\s*")
_TEXT_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)|#.*""")
_TEXT_OR_ODD_SPACE = re.compile(rf"""("(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)|[{ODD_SPACES}]""")
_NESTING_TOKEN = re.compile(r"[-+*/%@&|^~<>.,:()\[\]{}]|\b(?:if|not|await)\b")
_SECONDS_IN = {"s": 1.0, "ms": 0.001, "min": 60.0}
_LONGEST = 1e200
_SLIPS = {
    r"&&": "Write `and` for &&.",
    r"\|\|": "Write `or` for ||.",
    r"!(?!=)": "Write `not` for !.",
    r"(?<![=!<>])=(?!=)": "Write == to compare.",
    r"\?": "Write `a if condition else b`.",
    r"^[\w ]+$": "To give text, write {text: ...} or put it in inner quotes.",
}


@dataclass(frozen=True, eq=False)
class Expr:
    """Parsed and not yet checked. `text` is what the author wrote; `tree` is None if it made no sense."""

    tree: ast.expr | None
    text: str
    at: Location

    def place(self, node: ast.AST) -> Location:
        if (place := getattr(node, "place", None)) is not None:
            return place  # type: ignore[no-any-return]
        source: Expr = getattr(node, "source", self)
        encoded = source.text.encode(errors="replace")
        start = len(encoded[: getattr(node, "col_offset", 0)].decode(errors="ignore"))
        end = len(encoded[: getattr(node, "end_col_offset", None)].decode(errors="ignore"))
        return source.at.within(source.text, start, end - start)

    def spelling(self, node: ast.Name) -> str:
        """The name as it was written. Python's parser folds some letters, such as Thai's sara am, into others."""
        source: Expr = getattr(node, "source", self)
        span = slice(getattr(node, "col_offset", 0), getattr(node, "end_col_offset", 0))
        written = source.text.encode(errors="replace")[span].decode(errors="ignore")
        return written if unicodedata.normalize("NFKC", written) == node.id else node.id

    @property
    def constant(self) -> Any:
        return self.tree.value if isinstance(self.tree, ast.Constant) else None


def parse(text: str, at: Location, context: ReadContext) -> Expr:
    # Comments go first, or joining the lines would make one swallow all that follows it.
    lines = (_TEXT_OR_COMMENT.sub(lambda found: found[1] or "", line) for line in text.split("\n"))
    text = " ".join(filter(None, map(str.strip, lines)))
    if len(text) > MAX_LENGTH:
        context.report(
            at, f"the expression is longer than {MAX_LENGTH:,} characters", "Split it over fields."
        )
        return Expr(None, text[:40], at)
    text = _TEXT_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text)
    if IN_BROWSER and _parsing_cost(text) > _BROWSER_STACK:
        context.report(at, "the expression nests too deep for a browser", "Split it over fields.")
        return Expr(None, text, at)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, mode="eval").body
        if _depth(tree) > MAX_DEPTH:
            raise RecursionError
    except SyntaxError as error:
        offset = min(max((error.offset or 1) - 1, 0), max(len(text) - 1, 0))
        slips = (hint for slip, hint in _SLIPS.items() if re.search(slip, text))
        place, hint = at.within(text, offset, 1), remedy(text[offset : offset + 1]) or next(slips, "")
        context.report(place, f"this is not an expression: {error.msg.split('. ')[0]}", hint)
    except ValueError:
        context.report(at, "the expression has a character that text cannot hold")
    except (RecursionError, MemoryError):
        context.report(at, f"the expression nests deeper than {MAX_DEPTH} levels", "Split it over fields.")
    else:
        return Expr(tree, text, at)
    return Expr(None, text, at)


def _parsing_cost(text: str) -> int:
    """About how deep Python's parser will recurse. In a browser, running out of stack ends Python with no exception."""
    items, most = [0], 0
    for token in _NESTING_TOKEN.findall(_TEXT_OR_COMMENT.sub("", text)):
        if token in "([{":
            items.append(_BRACKET_COST)
        elif token in ")]}" and len(items) > 1:
            items.pop()
            items[-1] += 1
        elif token == ",":
            items[-1] = _BRACKET_COST
        else:
            items[-1] += 1
        most = max(most, sum(items))
    return most


def _depth(tree: ast.AST) -> int:
    level, depth = [tree], 0
    while level:
        level, depth = [child for node in level for child in ast.iter_child_nodes(node)], depth + 1
    return depth


class Expression(Schema):
    """Text is parsed. A number, a boolean, nothing, a list and `{text: ...}` stand for themselves."""

    def read(self, doc: Doc, context: ReadContext) -> Expr:
        value = doc.value
        if isinstance(value, str):
            return parse(value, doc.at, context)
        tree: ast.expr
        if isinstance(value, list):
            items = [self.read(item, context) for item in value]
            text = f"[{', '.join(item.text for item in items)}]"
            if any(item.tree is None for item in items):
                return Expr(None, text, doc.at)
            for item in items:
                for node in ast.walk(item.tree):  # type: ignore[arg-type]
                    vars(node).setdefault("source", item)
            tree = ast.List([item.tree for item in items if item.tree is not None], ast.Load())
        elif isinstance(value, int) and abs(value) > LARGEST_INT:
            # The compiler refuses it, and Python may refuse to print so many digits.
            tree, text = ast.Constant(value), "a huge number"
        elif not isinstance(value, dict):
            tree, text = ast.Constant(value), str(value).lower()
        elif list(value) == ["text"] and isinstance(value["text"].value, str):
            tree, text = ast.Constant(value["text"].value), repr(value["text"].value)
        else:
            context.expected(doc, "an expression", 'For literal text, write {text: "..."}.')
            return Expr(None, "", doc.at)
        vars(tree)["place"] = doc.at
        return Expr(tree, text, doc.at)

    def json_schema(self) -> JsonSchema:
        literal = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
        return {"anyOf": [{"type": ["string", "number", "boolean", "null", "array"]}, literal]}


class Quantity(Expression):
    """A number, which is checked and given as `number` does, or else an Expr."""

    def __init__(self, number: Number) -> None:
        self.number = number

    def read(self, doc: Doc, context: ReadContext) -> Any:
        return super().read(doc, context) if isinstance(doc.value, str) else self.number.read(doc, context)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [self.number.json_schema(), {"type": "string"}]}


@dataclass(frozen=True, eq=False)
class Duration:
    """So many seconds, or ticks if `in_ticks`."""

    amount: Expr
    in_ticks: bool = False

    def fixed_ticks(self, tick_rate: float) -> int:
        """Whole ticks, for a duration that was read as `fixed`."""
        return ticks_in(self.amount.constant, 1 if self.in_ticks else tick_rate)


@dataclass(frozen=True)
class Time(Schema):
    """`2s`, `250ms`, `30 ticks`, or seconds. Unless it is `fixed`, the seconds may be an expression."""

    fixed: bool = False

    def read(self, doc: Doc, context: ReadContext) -> Any:
        hint = "Write it like 2s, 250ms, 1.5min or 30 ticks."
        if isinstance(doc.value, str) and (match := _DURATION.fullmatch(doc.value)):
            amount, unit = float(match[1]), match[2]
            if unit not in (*_SECONDS_IN, "tick", "ticks"):
                return context.report(doc.at, f'"{unit}" is not a unit of time', hint)
            if amount >= _LONGEST:
                return context.expected(doc, "a finite duration of 0 or more")
            tree = ast.Constant(amount * _SECONDS_IN.get(unit, 1.0))
            return Duration(Expr(tree, doc.value, doc.at), in_ticks=unit not in _SECONDS_IN)
        if type(doc.value) in (int, float):
            if not 0 <= doc.value < _LONGEST:
                return context.expected(doc, "a finite duration of 0 or more")
        elif self.fixed or not isinstance(doc.value, str):
            return context.expected(doc, "a duration", hint)
        elif _MISWRITTEN_DURATION.fullmatch(doc.value):
            return context.expected(doc, "a duration", f"{hint} It has one unit, and a point for decimals.")
        elif (match := _DURATION.fullmatch(doc.value.replace("-", "", 1))) and doc.value.strip()[0] == "-":
            return context.expected(doc, "a duration of 0 or more")
        expr = Expression().read(doc, context)
        return BAD if expr.tree is None else Duration(expr)

    def json_schema(self) -> JsonSchema:
        return {"type": ["string", "number"]}
