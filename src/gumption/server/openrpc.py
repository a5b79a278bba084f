"""Methods as an OpenRPC document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

import gumption
from gumption.server.errors import MEANINGS
from gumption.server.method import Method


def describe(methods: Sequence[Method]) -> dict[str, Any]:
    types = [type_ for one in methods for type_ in (one.params, one.result)]
    schemas, named = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    owners = [schema["$ref"].rpartition("/")[2] for schema in schemas[::2]]
    described = [
        {
            "name": one.name,
            "summary": one.summary,
            "paramStructure": "by-name",
            "params": _params(named[owner]),
            "result": {"name": "result", "schema": result},
        }
        for one, owner, result in zip(methods, owners, schemas[1::2], strict=True)
    ]
    return {
        "openrpc": "1.3.2",
        "info": {"title": "Gumption", "version": gumption.__version__},
        "methods": described,
        "components": {
            "schemas": {name: schema for name, schema in named.items() if name not in owners},
            "errors": {name: {"code": code, "message": text} for code, (name, text) in MEANINGS.items()},
        },
    }


def _params(owner: dict[str, Any]) -> list[dict[str, Any]]:
    """OpenRPC wants the required ones first."""
    required = owner.get("required", ())
    return [
        {
            "name": name,
            "description": schema.get("description", ""),
            "required": name in required,
            "schema": schema,
        }
        for name, schema in sorted(owner["properties"].items(), key=lambda item: item[0] not in required)
    ]
