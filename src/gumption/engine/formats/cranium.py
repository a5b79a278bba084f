"""Cranium's action sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gumption.core.errors import suggest
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext, key_location


def translate(doc: Doc, context: ReadContext) -> Doc:
    fields = _record(doc, context, "an action set", ("name", "actions"))
    actions = [_action(item, context) for item in _items(fields.get("actions"), context)]
    name = fields.get("name", "unnamed")  # Its absence is reported, and the actions are still checked.
    return wrap({"action_set": name, "actions": [a for a in actions if a is not None]}, doc.at)


def _action(doc: Doc, context: ReadContext) -> Doc | None:
    required = ("name", "action_key", "context_fetcher", "priority", "considerations")
    fields = _record(doc, context, "an action", required, ("lod_min", "lod_max"))
    considerations = [_consideration(item, context) for item in _items(fields.get("considerations"), context)]
    if not all(name in fields for name in required):
        return None
    if isinstance(fields["priority"].value, str):  # Ours would take it for an expression.
        context.expected(fields["priority"], "a number")
        return None
    action: dict[str, Any] = {
        "name": fields["name"],
        "priority": fields["priority"],
        **{key: fields[key] for key in ("lod_min", "lod_max") if key in fields},
        "targets": {"fetcher": fields["context_fetcher"]},
        "considerations": [item for item in considerations if item is not None],
        "run": {"do": fields["action_key"]},
    }
    return wrap(action, doc.at)


def _consideration(doc: Doc, context: ReadContext) -> Doc | None:
    required = ("consideration", "min", "max", "curve")
    fields = _record(doc, context, "a consideration", required)
    if not all(name in fields for name in required):
        return None
    return wrap({"function": fields["consideration"], **{key: fields[key] for key in required[1:]}}, doc.at)


def _record(
    doc: Doc, context: ReadContext, what: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Doc]:
    """Cranium ignores a field that it does not know, so here that is a warning and no error."""
    if not isinstance(doc.value, dict):
        context.expected(doc, f"a mapping for {what}")
        return {}
    known = [*required, *optional]
    for key, item in doc.value.items():
        if key not in known:
            meant = "_".join(reversed(key.split("_")))
            hint = suggest(meant if meant in known else key, known)
            context.warn(key_location(item), f'{what} has no field "{key}"; it is ignored', hint)
    for key in required:
        if key not in doc.value or (doc.value[key].value is None and key != "name"):
            context.report(doc.at, f'{what} needs "{key}"', f"Cranium requires: {', '.join(required)}.")
    return {key: item for key, item in doc.value.items() if item.value is not None or key == "name"}


def _items(doc: Doc | None, context: ReadContext) -> list[Doc]:
    if doc is not None and not isinstance(doc.value, list):
        context.expected(doc, "a list")
    return doc.value if doc is not None and isinstance(doc.value, list) else []
