"""server-reference.md, from the table of methods."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from generators import NOTICE
from gumption.server.errors import MEANINGS
from gumption.server.limits import Limits
from gumption.server.methods import METHODS, SECTIONS
from gumption.server.openrpc import describe

_OPENING = """\
Every method of [the AI server](server.md). `rpc.discover` gives the same as an OpenRPC document.

- Parameters go by name. A method that takes `world` uses the world called `default` unless it is told.
- An **id** is the host's own: a string, or a whole number from 0 up to 2^53. An entity that a scenario or a
  plugin made has a negative one. Entity fields, events and targets use the same ids, with null for none.
- A **column** is an array with a value for each entity, or one value for all. In MessagePack it may be raw:
  `{dtype, shape, data}`, where `dtype` is `f8`, `f4`, `i8`, `i4` or `u1`, `shape` is `[n]`, `[n, 2]` or `[n, 3]`,
  and `data` is little-endian bin.
- In JSON, floats that are not finite are `"inf"`, `"-inf"` and `"nan"`.
- In parameters and field values, `3.0` will do for `3`, and `[]` and `{}` for each other. A definition is
  read as strictly as a file, so from Lua send one as text.
- The `format` of a definition's text is a file's extension: `yaml` (the default), `json`, `toml`, `ron`, `scxml`
  or `xml`. Its `name` stands in for the file's. A map's is `txt` (the default), `map`, `mesh`, `tmx`, `tmj` or `ldtk`.
- A call that is refused changes nothing.
"""


def page() -> Iterator[str]:
    yield f"# Server reference\n\n{NOTICE}\n\n{_OPENING}"
    document = describe(list(METHODS.values()))
    described = {one["name"]: one for one in document["methods"]}
    for title, methods in SECTIONS.items():
        yield f"## {title}\n"
        for one in (described[method.name] for method in methods):
            yield f"### `{one['name']}`\n\n{one['summary']}\n"
            params = {param["name"]: param["schema"] for param in one["params"]}
            yield from _table("Parameter", params, [p["name"] for p in one["params"] if p["required"]])
            yield f"Result: {_type(one['result']['schema'])}.\n"
    yield "## Objects\n"
    for name, schema in sorted(document["components"]["schemas"].items()):
        yield f"### {name}\n"
        if "description" in schema:
            yield f"{schema['description']}\n"
        yield from _table("Key", schema["properties"], schema.get("required", []))
    yield "## Errors\n\n| Code | `data.type` | Meaning |\n| --- | --- | --- |"
    yield from (f"| {code} | `{name}` | {meaning} |" for code, (name, meaning) in MEANINGS.items())
    yield "\n## Limits\n\n| `data.limit` | Default |\n| --- | --- |"
    yield from (f"| `{name}` | {most:,} |" for name, most in asdict(Limits()).items())
    yield ""


def _table(heading: str, schemas: dict[str, Any], required: list[str]) -> Iterator[str]:
    if not schemas:
        return
    yield f"| {heading} | Type | Notes |\n| --- | --- | --- |"
    for name, schema in schemas.items():
        notes = [schema.get("description", "")]
        if schema.get("default") not in (None, [], {}):
            notes.append(f"Default: `{json.dumps(schema['default'])}`.")
        optional = "" if name in required else ", optional"
        yield f"| `{name}` | {_type(schema)}{optional} | {' '.join(notes).strip()} |"
    yield ""


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f"`{json.dumps(value)}`" for value in schema["enum"])
    if schema.get("items"):
        item = _type(schema["items"])
        return f"array of ({item})" if " or " in item else f"array of {item}"
    named = schema.get("type", "any")
    return named if isinstance(named, str) else " or ".join(named)
