"""Parse port literals, and map C++ types to native ones. A list's type is written `list of int`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

from gumption.core.errors import mistake
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc

LIST_OF = "list of "
NUMBERS = ("int", "float")
SCALARS = (*NUMBERS, "bool", "text")

_WHOLE = re.compile(r"([+-]?[0-9]{1,20})(\.0*)?")
_REAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_BOOLEANS = dict.fromkeys(("true", "True", "TRUE", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "False", "FALSE", "0"), False)
_STATUSES = ("SUCCESS", "FAILURE", "RUNNING", "SKIPPED")
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "status": "SUCCESS, FAILURE, RUNNING or SKIPPED",
}
_CPP_TYPES = {
    r"bool": "bool",
    r"float|(long )?double": "float",
    r"string|(__cxx11::)?basic_string<.*": "text",
    r"u?int\d+(_t)?|size_t|((unsigned|signed|short|long|int) ?)+|chrono::\w*seconds": "int",
}


def type_from_cpp(written: str) -> str | None:
    if (name := written.replace("std::", "").removeprefix("BT::")) in ("", "Any", "AnyTypeAllowed", "void"):
        return None
    return next((ours for pattern, ours in _CPP_TYPES.items() if re.fullmatch(pattern, name)), "object")


def parse(text: str, type_: str) -> Any:
    """None if the text is no value of the type."""
    word = text.strip()
    if type_ == "int":
        found = _WHOLE.fullmatch(word)
        return int(found[1]) if found and abs(int(found[1])) <= LARGEST_INT else None
    if type_ == "float":
        return float(word) if _REAL.fullmatch(word) and math.isfinite(float(word)) else None
    if type_ == "bool":
        return _BOOLEANS.get(word)
    if type_ == "status":
        return word.lower() if word in _STATUSES else None
    return text


def type_like(texts: Iterable[str]) -> str:
    """The narrowest type that holds them all. Digits that a number would lose, as in 007, make text."""
    texts = list(texts)
    if any(re.fullmatch(r"0[0-9]+|[0-9]{17,}", text) for text in texts):
        return "text"
    types = SCALARS[1:] if any("." in text for text in texts) else SCALARS
    return next(type_ for type_ in types if all(parse(text, type_) is not None for text in texts))


def literal(doc: Doc, type_: str) -> Any:
    """A plain value. Text stays text for a type that only the game knows."""
    if type_.startswith(LIST_OF):
        items = doc.value.removesuffix(";").split(";") if doc.value else []
        return [literal(Doc(item, doc.at), type_.removeprefix(LIST_OF)) for item in items]
    if type_ in ("vec2", "vec3"):
        return literal(doc, LIST_OF + "float")
    if (value := parse(doc.value, type_)) is None:
        hint = "To name an entry, put it in braces." if doc.value.isidentifier() else ""
        raise mistake(doc.at, f'expected {_WANTED[type_]}, not "{doc.value[:60]}"', hint)
    return value


def as_expression(value: Any) -> Any:
    if isinstance(value, list):
        return [as_expression(item) for item in value]
    return {"text": value} if isinstance(value, str) else value
