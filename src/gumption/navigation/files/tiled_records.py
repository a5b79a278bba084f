"""Checked access to what level editors write. TMX is given the shape of Tiled's JSON, so both share a reader."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.documents import files, json_reader
from gumption.documents.doc import MAX_DEPTH
from gumption.documents.reader import MAX_VALUES
from gumption.documents.text import read_source
from gumption.documents.xml_reader import Element, read_xml

SAVE_AGAIN = "Open the map in its editor and save it again."
MAX_JSON_BYTES = 64 * 2**20
_MAX_NUMBER = 2**32
_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group", "imagelayer": "imagelayer"}
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "chunk": "chunks"}
_LOCATION = "@"  # No XML attribute can have this name.


@dataclass(frozen=True)
class EditorObject:
    """A JSON object or XML element. `trail` leads to it from the top of the file."""

    data: Mapping[str, Any]
    source: Source
    trail: tuple[str | int, ...] = ()

    def has(self, key: str) -> bool:
        return self.data.get(key) is not None

    def error(self, message: str, hint: str = SAVE_AGAIN, key: str = "", code: str = "") -> DefinitionError:
        at = self.data.get(_LOCATION)
        if not isinstance(at, Location):
            at = self._location_in_json(key)
        return mistake(at, message, hint, code)

    def _location_in_json(self, key: str) -> Location:
        """Keeping the position of every tile is slow, so JSON is read again only to report a mistake."""
        try:
            doc = json_reader.parse(self.source)
        except DefinitionError:  # It is stricter, and has lower limits, than the reader that gave `data`.
            return Location(self.source, trail=".".join(map(str, (*self.trail, key))).strip("."))
        for step in self.trail:
            doc = doc.value[step]
        at: Location = doc.value.get(key, doc).at
        return at

    def wrong(self, key: str, wanted: str) -> DefinitionError:
        if not self.has(key):
            return self.error(f'"{key}" is missing')
        return self.error(f'"{key}" must be {wanted}, not {repr(self.data[key])[:40]}', key=key)

    def number(self, key: str, default: float | None = None) -> float:
        if default is not None and not self.has(key):
            return default
        try:
            if abs(value := float(self.data[key])) < _MAX_NUMBER:
                return value
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise self.wrong(key, f"a number below {_MAX_NUMBER:,}")

    def whole(self, key: str, default: int | None = None, least: int = 0) -> int:
        value = self.number(key, default)
        if value != int(value) or value < least:
            raise self.wrong(key, f"a whole number of {least} or more")
        return int(value)

    def text(self, key: str) -> str:
        if not isinstance(value := self.data.get(key), str | None):
            raise self.wrong(key, "text")
        return value or ""

    def values(self, key: str) -> list[Any]:
        if not isinstance(value := self.data.get(key), list | None):
            raise self.wrong(key, "a list")
        return value or []

    def record(self, key: str) -> EditorObject:
        if not isinstance(value := self.data.get(key), dict | None):
            raise self.wrong(key, "an object")
        if value is None:
            return _Absent({}, self.source, self.trail, self)
        return EditorObject(value, self.source, (*self.trail, key))

    def records(self, key: str) -> list[EditorObject]:
        items = self.values(key)
        if not all(isinstance(item, dict) for item in items):
            raise self.wrong(key, "a list of objects")
        if len(self.trail) > MAX_DEPTH:
            raise self.error("the map nests too deeply")
        return [EditorObject(item, self.source, (*self.trail, key, i)) for i, item in enumerate(items)]

    def path(self, key: str) -> Path:
        """The file that `key` names, relative to this one."""
        path = Path(self.source.name).parent / self.text(key).replace("\\", "/")
        if not files.is_file(path):
            hint = (
                f"Keep the map with the files that it names, or embed them in it. {files.why_missing(path)}"
            )
            raise self.error(f'there is no file "{path}"', hint.strip(), key)
        return path


@dataclass(frozen=True)
class _Absent(EditorObject):
    parent: EditorObject | None = None

    def error(self, message: str, hint: str = SAVE_AGAIN, key: str = "", code: str = "") -> DefinitionError:
        assert self.parent
        return self.parent.error(message, hint, code=code)


def read_record(path: str | os.PathLike[str]) -> EditorObject:
    """The top of a file. An XML file's root tag becomes its "type"."""
    if Path(path).suffix.lower() in (".tmx", ".tsx", ".tx", ".xml"):
        root = read_xml(path)
        return EditorObject(_as_json(root) | {"type": root.tag}, root.at.source)
    source = read_source(path, MAX_JSON_BYTES)
    try:
        data = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and source.text.count(",", 0, error.pos) > MAX_VALUES // 2:
            at = Location(source, error.lineno, error.colno)
            raise mistake(at, f"invalid JSON: {error.msg.lower()}", SAVE_AGAIN) from None
        data = json_reader.parse(source).plain()
    if not isinstance(data, dict):
        raise mistake(Location(source, 1, 1), "this is not a level editor's file", "One starts with {.")
    return EditorObject(data, source)


def _as_json(element: Element) -> dict[str, Any]:
    data: dict[str, Any] = {key: doc.value for key, doc in element.attributes.items()}
    inner: dict[str, Any] = {_LOCATION: element.at}
    for child in element.children:
        if child.tag == "properties":
            inner["properties"] = [{"value": item.text} | _as_json(item) for item in child.children]
        elif child.tag == "item":
            inner.setdefault("items", []).append({"value": child.text} | _as_json(child))
        elif child.tag == "data":
            inner |= _as_json(child)
        elif child.tag in _LAYERS and element.tag != "tile":
            inner.setdefault("layers", []).append(_as_json(child) | {"type": _LAYERS[child.tag]})
        elif child.tag in _LISTS:
            inner.setdefault(_LISTS[child.tag], []).append(_as_json(child))
        elif child.tag in ("polygon", "polyline"):
            pairs = [pair.partition(",") for pair in str(_as_json(child).get("points", "")).split()]
            inner[child.tag] = [{"x": x, "y": y, _LOCATION: child.at} for x, _, y in pairs]
        elif child.tag == "image":
            inner |= {f"image{key}": doc.value for key, doc in child.attributes.items()}
        elif child.tag in ("objectgroup", "tileoffset", "grid", "ellipse", "capsule", "point"):
            inner[child.tag] = _as_json(child)
    if element.tag in ("data", "chunk"):
        tiles = inner.pop("tiles", None)
        inner["data"] = element.text if tiles is None else [tile.get("gid", "0") for tile in tiles]
    if element.tag == "template":
        inner |= {key: inner[_LISTS[key]][0] for key in ("object", "tileset") if _LISTS[key] in inner}
    return data | inner
