"""Translate the SCXML `cond` expressions that need no data model."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gumption.core.errors import suggest
from gumption.documents.doc import Doc
from gumption.documents.schemas import ReadContext
from gumption.documents.xml_reader import Element

_TOKEN = re.compile(r"""In\s*\(\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*\)|&&|\|\||\w+|\S""")
_BEFORE_OPERAND = {"!": "not ", "(": "("}
_AFTER_OPERAND = {"&&": " and ", "||": " or ", ")": ")"}


def condition(cond: Doc, states: Mapping[str, Element], context: ReadContext) -> Doc:
    """Without comparisons, ECMAScript's precedence is Python's, so the words are swapped one by one."""
    parts, after_operand, depth = [], False, 0
    for token in _TOKEN.finditer(cond.value):
        word, state = token[0], token[1] or token[2]
        if word in (marks := _AFTER_OPERAND if after_operand else _BEFORE_OPERAND):
            parts.append(marks[word])
            depth += (word == "(") - (word == ")")
            after_operand = word == ")"
        elif after_operand or not (state or word in ("true", "false")):
            break
        else:
            parts.append(_in_state(state, cond, states, context) if state else word)
            after_operand = True
        if depth < 0:
            break
    else:
        if after_operand and not depth:
            return Doc("".join(parts), cond.at)
    hint = "Without a data model, a cond is made of In('id'), true, false, !, &&, || and parentheses."
    context.report(cond.at, f'the cond "{cond.value[:60]}" is not supported', hint)
    return Doc(False, cond.at)


def _in_state(name: str, cond: Doc, states: Mapping[str, Element], context: ReadContext) -> str:
    if name not in states:
        context.report(cond.at, f'there is no state "{name}"', suggest(name, states, "The states are"))
    return f"in_state({name!r})" if name in states and states[name].tag != "history" else "false"
