"""Error messages for common mistakes in YAML."""

from __future__ import annotations

import json
import re
from typing import Any

from gumption.core.errors import Location, Problem
from gumption.documents.lookalikes import CURLY_QUOTES, INVISIBLE, ODD_SPACES, named, remedy, to_ascii_forms
from gumption.documents.reader import Reader
from gumption.documents.yaml_scalars import scalar_type

_LONGEST_EXPRESSION = 1000
_DELIMITER = re.compile(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*')(?!\w)|[ \t]#|[][(){},\n]""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NEXT_MARK = re.compile(r"\s*([,\[])")
_TIGHT_COLON = re.compile(r"[ -]*([^\W\d]\w*):([^\s/\\].*)")
_ODD = f"[{ODD_SPACES}{INVISIBLE}]"
_ODD_SPACE = re.compile(rf"(?:^ *+-?|:){_ODD}|{_ODD}(?=#|$)", re.MULTILINE)
_IN_CURLY_QUOTES = re.compile(f"[{CURLY_QUOTES}].*[{CURLY_QUOTES}]", re.DOTALL)
_WIDE_COMMA = "\uff0c"
_ENTRY = re.compile(r"[ -]*[\w.]+: +(?P<value>[^\s\[{#].*)")


def quoted(text: str) -> str:
    text = re.sub(r"\s*\n\s*", " ", text.strip())
    return f"'{text}'" if '"' in text and "'" not in text else json.dumps(text, ensure_ascii=False)


def split_expression(reader: Reader, start: int, end: int) -> int:
    """Report an unquoted scalar inside [] or {} that YAML cut short. Give the offset where it should end."""
    text = reader.text
    mark = _NEXT_MARK.match(text, end)
    if not mark or (mark[1] == "[" and "\n" in mark[0]):
        return end
    stop = _expression_end(text, start)
    left_open = mark[1] == "[" or text.count("(", start, end) > text.count(")", start, end)
    if not (left_open if stop is None else stop > end):
        return end
    cause = "at the comma" if mark[1] == "," else 'at the "["'
    message = f"YAML splits this expression {cause}, because it stands unquoted inside brackets"
    if stop is None:
        hint = "Put the whole expression in quotes, and close its brackets."
        reader.problems.append(Problem(reader.at(start, end), message, hint))
        return end
    hint = f"Put it in quotes: {quoted(text[start:stop])}"
    reader.problems.append(Problem(reader.at(start, stop), message, hint))
    return stop


def check_lookalikes(reader: Reader, start: int, end: int, in_list: bool) -> None:
    """Refuse an unquoted scalar with a character that looks like syntax but that YAML reads as text."""
    text = reader.text[start:end]
    if odd := _ODD_SPACE.search(text):
        message = f"this is the special space U+{ord(odd[0][-1]):04X}, which YAML reads as text"
        raise reader.error(reader.at(start + odd.end() - 1), message, "Type an ordinary space.")
    if (index := lookalike_in(text, in_list)) is not None:
        hint = f"{remedy(text[index])} If it is part of the text, write {quoted(text[:60])}."
        message = f"YAML reads {named(text[index])} as text"
        reader.problems.append(Problem(reader.at(start + index), message, hint))


def lookalike_in(text: str, in_list: bool) -> int | None:
    """The index of a character that looks like a quote, a part of a number or a list's comma, or None."""
    if text.isascii():
        return None
    if _IN_CURLY_QUOTES.fullmatch(text):
        return 0
    if scalar_type(to_ascii_forms(text)) in ("int", "float"):
        return next(index for index, character in enumerate(text) if not character.isascii())
    return text.index(_WIDE_COMMA) if in_list and _WIDE_COMMA in text else None


def _expression_end(text: str, start: int) -> int | None:
    """Where an expression ends if its own brackets are respected, or None if they do not balance."""
    expected: list[str] = []
    limit = start + _LONGEST_EXPRESSION
    stop = len(text) if len(text) <= limit else None
    for piece in _DELIMITER.finditer(text, start, limit):
        mark = piece[0]
        if mark in _CLOSERS:
            expected.append(_CLOSERS[mark])
        elif not expected and mark[0] not in "\"')":
            stop = piece.start()
            break
        elif mark in ")]}" and (not expected or expected.pop() != mark):
            return None
    return None if expected or stop is None else start + len(text[start:stop].rstrip())


def explain(reader: Reader, error: Any) -> Problem:
    """Reword one of ruamel.yaml's errors, which have a `problem` and often a `context`, each with a mark."""
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark or error.context_mark
    offset = mark.index if mark else 0
    at = reader.at(min(offset, len(reader.text.rstrip())))
    began = reader.at(error.context_mark.index) if error.context_mark else at
    found = reader.text[offset : offset + 1]

    if found == "\t":
        return Problem(reader.at(offset), "YAML does not allow a tab here", "Indent with spaces.")
    if "quoted scalar" in context and "escape" not in problem:
        return Problem(began, "this quote is never closed", "Add the closing quote.")
    if "escape" in problem:
        hint = r"Write a backslash as \\, or use single quotes."
        return Problem(at, "the text holds a bad escape", hint)
    if "flow" in context:
        if not found:
            where = began if began.text else at
            return Problem(where, "a bracket is never closed", 'Add the missing "]" or "}".')
        hint = (
            f"Put a comma between items, close the bracket opened on or before line {began.line}, "
            "and quote text that holds brackets, commas, colons or quotes."
        )
        return Problem(at, f'"{found}" is not expected inside these brackets', hint)

    suspects = [began] if "simple key" in context else [at]
    if "mapping values" in problem and at.line > 1:
        suspects.append(reader.at(max(offset - at.column, 0)))
    for suspect in suspects:
        if tight := _TIGHT_COLON.fullmatch(suspect.text):
            place = Location(at.source, suspect.line, tight.end(1) + 1)
            return Problem(place, "a colon needs a space after it", f"Write {tight[1]}: {tight[2]}")
    if "simple key" in context:
        hint = 'Write "key: value" or "- item", or indent the line if it continues the one above.'
        return Problem(began, "this line has no colon after its key", hint)
    entry = _ENTRY.fullmatch(at.text)
    if entry and at.column > entry.start("value"):
        cause = 'holds ": "' if "mapping values" in problem else "starts with a mark that is special in YAML"
        hint = f"If it is all one text, put it in quotes: {quoted(entry['value'])}"
        return Problem(at, f"the value {cause}", hint)
    if "mapping values" in problem or "block" in context or "document start" in problem:
        hint = "Line it up with the other keys or items of its level, and check the colon on the line above."
        return Problem(at, "this line does not fit the indentation or structure above it", hint)
    return Problem(at, f"invalid YAML: {problem or context}", "If this is text, put it in quotes.")
