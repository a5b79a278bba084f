"""How what a kind restates is merged into what it inherits. Every value keeps the place where it was written."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema


def merged(inherited: Doc | None, own: Doc) -> Doc:
    """Mappings merge at every depth, null removes a key, and anything else replaces."""
    if not isinstance(own.value, dict):
        return own
    items = dict(_entries(inherited))
    for key, item in own.value.items():
        if item.value is None:
            items.pop(key, None)
        else:
            items[key] = merged(items.get(key), item)
    return replace(own, value=items)


def merged_fields(inherited: Doc | None, own: Doc) -> Doc:
    """A bare default keeps a type that was spelt out, and another type starts the declaration afresh."""
    if not isinstance(own.value, dict):
        return own
    items = dict(_entries(inherited))
    for name, item in own.value.items():
        old = _entries(items.get(name))
        if item.value is None:
            items.pop(name, None)
        elif not old or _is_retyped(old, _entries(item)):
            items[name] = item
        elif isinstance(item.value, dict):
            items[name] = merged(items[name], item)
        else:
            items[name] = replace(item, value=old | {"default": item})
    return replace(own, value=items)


def in_part(schema: JsonSchema) -> JsonSchema:
    """The same schema, but at any depth a key may be left out or null."""
    loose: dict[str, Any] = {key: item for key, item in schema.items() if key != "required"}
    if "properties" in loose:
        loose["properties"] = {key: in_part(item) for key, item in loose["properties"].items()}
    if isinstance(loose.get("additionalProperties"), dict):
        loose["additionalProperties"] = in_part(loose["additionalProperties"])
    if "anyOf" in loose:
        loose["anyOf"] = [in_part(item) for item in loose["anyOf"]]
    if "enum" in loose and None not in loose["enum"]:
        loose["enum"] = [*loose["enum"], None]
    if "type" in loose:
        types = loose["type"] if isinstance(loose["type"], list) else [loose["type"]]
        loose["type"] = list(dict.fromkeys([*types, "null"]))
    return {"if": {"type": "null"}, "else": loose} if "$ref" in loose else loose


def _entries(doc: Doc | None) -> dict[str, Doc]:
    return doc.value if doc is not None and isinstance(doc.value, dict) else {}


def _is_retyped(old: dict[str, Doc], new: dict[str, Doc]) -> bool:
    return "type" in new and ("type" not in old or old["type"].value != new["type"].value)
