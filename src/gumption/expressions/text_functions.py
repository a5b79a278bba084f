"""Functions that make or read a text. Only Python knows a text's characters, so these leave machine code."""

from __future__ import annotations

import ast
import math
import re

import numpy as np

from gumption.core.codec import encode
from gumption.core.types import FLOAT, TEXT, UNKNOWN
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.values import POISON, ExpressionError, Value, assignable
from gumption.native.arrays import Floats, Rows

LONGEST_JOIN = 4096
_NUMBER = re.compile(r"\s*[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")


def number_in(text: str) -> float | None:
    if _NUMBER.fullmatch(text):
        return value if math.isfinite(value := float(text)) else None
    return {"true": 1.0, "false": 0.0}.get(text)


@function(
    "join_text",
    "a, b",
    f"Two texts or numbers as one text of up to {LONGEST_JOIN:,} characters. A float has six decimals.",
)
def _join_text(compiler: Compiler, *nodes: ast.expr) -> Value:
    state, parts = compiler.linker.caller.state, [compiler.value(node) for node in nodes]
    if any(part.type == UNKNOWN for part in parts):
        return POISON
    for part in parts:
        if not (part.type.is_text or part.type.is_number):
            raise ExpressionError(f"join_text takes texts and numbers, not {part.type}")
    forms = [None if part.type.is_text else "f" if part.type == FLOAT else "z.0f" for part in parts]

    def run(rows: Rows, cells: Floats) -> Floats:
        out, texts = np.zeros((2, len(rows))), state.symbols.texts
        for index, pair in enumerate(cells[:2, : len(rows)].T.tolist()):
            text = "".join(
                format(cell, form) if form else texts[cell] for cell, form in zip(pair, forms, strict=True)
            )
            if len(text) <= LONGEST_JOIN:
                out[:, index] = 1.0, *encode(state, TEXT, text, "a joined text")
        return out

    reached = compiler.reached & t.all_of(part.ok for part in parts)
    ok, joined = t.call(t.Callee(run, 2), reached, [part.term for part in parts])
    return Value(TEXT, (joined,), ok)


@function("text_to_number", "text", "The number that a text spells, if any. `true` is 1 and `false` is 0.")
def _text_to_number(compiler: Compiler, node: ast.expr) -> Value:
    symbols = compiler.linker.caller.state.symbols
    given = assignable(compiler.value(node, TEXT), TEXT, "text_to_number")

    def run(rows: Rows, cells: Floats) -> Floats:
        keys, places = np.unique(cells[0, : len(rows)], return_inverse=True)
        found = [number_in(symbols.texts[key]) for key in keys.tolist()]
        return np.array([[one is not None for one in found], [one or 0.0 for one in found]], float)[:, places]

    ok, number = t.call(t.Callee(run, 2), compiler.reached & given.ok, [given.term])
    return Value(FLOAT, (number,), ok)
