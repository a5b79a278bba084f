"""The variables of a stand-alone planning file, and the kind whose fields they become."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import BAD, Number, ReadContext, Schema, describe
from gumption.expressions.fields import RESERVED

_TAKEN = (*RESERVED, "pos", "lod", "pawn")
_TYPE_NAMES = {bool: "true or false", int: "a number", float: "a number", str: "text"}


class Amount(Schema):
    """A finite number, as a Doc. A whole one stays whole, so that it is printed as it was written."""

    def __init__(self, least: float = float("-inf")) -> None:
        self._number = Number(least)

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if (value := self._number.read(doc, context)) is BAD:
            return BAD
        return doc if abs(doc.value) <= LARGEST_INT else Doc(value, doc.at, doc.key_at)


class Variables:
    """A file's variables. Call `add_use` for every use first, since the field names depend on all of them."""

    def __init__(self, state: Mapping[str, Doc], context: ReadContext) -> None:
        self._state, self._context = state, context
        self._first: dict[str, Doc] = dict(state)

    def add_use(self, name: str, value: Doc) -> None:
        first = self._first.setdefault(name, value)
        if (type_name := _TYPE_NAMES[type(first.value)]) != _TYPE_NAMES[type(value.value)]:
            message = f'"{name}" holds {type_name}, not {describe(value)}'
            self._context.report(value.at, message, f"A variable has one type, which was set by {first.at}.")

    def field_names(self) -> dict[str, str]:
        names = {name: name for name in self._first if _can_be_field(name)}
        used = set(names)
        for name in self._first:
            if name not in names:
                stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
                field = stem if stem[:1].isalpha() else f"v{stem}"
                while field in used or not _can_be_field(field):
                    field += "_"
                names[name] = field
                used.add(field)
        return names

    def kind(self, doc: Doc, origin: str, planner: Mapping[str, Any]) -> Doc:
        names = self.field_names()
        fields = {
            names[name]: self._state.get(name) or Doc(type(first.value)(), first.at)
            for name, first in self._first.items()
        }
        renamed = {field: name for name, field in names.items() if field != name}
        about = {"imported_from": origin, **({"renamed": renamed} if renamed else {})}
        structure = {"kind": _name(doc), "about": about, "fields": fields, "brain": {"goap": planner}}
        return wrap(structure, doc.at)


def empty_kind(doc: Doc) -> Doc:
    """A placeholder for a file whose mistakes have been reported, so that none is reported twice."""
    return wrap({"kind": _name(doc)}, doc.at)


def original_names(kind: Doc) -> dict[str, str] | None:
    """By field, the variables that had to be renamed. None for a kind that was not imported."""
    about = kind.value["about"].plain() if "about" in kind.value else None
    if not isinstance(about, dict) or "imported_from" not in about:
        return None
    renamed = about.get("renamed")
    return {field: str(name) for field, name in renamed.items()} if isinstance(renamed, dict) else {}


def _name(doc: Doc) -> str:
    path = doc.at.source.path
    return (path and path.name.split(".")[0].strip()) or "agent"


def _can_be_field(name: str) -> bool:
    spelt = name.isidentifier() and not name.startswith("_") and unicodedata.normalize("NFKC", name) == name
    return spelt and name not in _TAKEN and not keyword.iskeyword(name)
