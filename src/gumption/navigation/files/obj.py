"""Wavefront `.obj` files. Only vertices and faces are read, so no other file is opened."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gumption.core.errors import DefinitionError, Location, Source, mistake
from gumption.core.limits import require_room
from gumption.documents import files
from gumption.documents.text import normalise
from gumption.navigation.files import faces
from gumption.navigation.files.levels import MAX_BYTES, Level, reader, require_triangles, whole_file

_MOST_CONCAVE_CORNERS = 2_000
_SKIPPED = frozenset(
    "vt vn vp vc p l g s o mg usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj trace_obj "  # noqa: SIM905
    "ctech stech cstype deg bmat step curv curv2 parm trim hole scrv sp end con".split()
)
_CORNER = re.compile(r"([+-]?[0-9]{1,18})(?:/[+-]?[0-9]*){0,2}")


def read_level(path: Path, up: str) -> Level:
    source = _source(path)
    vertices: list[list[float]] = []
    rings: list[tuple[int, list[int]]] = []
    for line, (keyword, *words) in _statements(source.text):
        if keyword == "v":
            vertices.append(_vertex(source, line, words))
        elif keyword in ("f", "fo"):
            rings.append((line, _ring(source, line, words, len(vertices))))
        elif keyword == "surf":
            raise _error(source, line, "curved surfaces are not read", "Export the level as polygons.")
        elif keyword not in _SKIPPED:
            hint = 'A vertex is written as "v 0 1.5 2", and a face as "f 1 2 3".'
            raise _error(source, line, f'"{keyword[:40]}" does not begin any line of an OBJ file', hint)
    require_triangles(max(sum(len(ring) - 2 for _, ring in rings), len(vertices) // 3), path)
    triangles = list(_triangles(source, vertices, rings))
    return Level(np.array(vertices, np.float64).reshape(-1, 3), np.array(triangles, np.int64).reshape(-1, 3))


read = reader(read_level)


def _source(path: Path) -> Source:
    """Exporters write names and comments in any encoding, and neither is used."""
    data = files.read_bytes(path, whole_file(path), MAX_BYTES)
    text = normalise(data.decode(json.detect_encoding(data), errors="replace"))
    if "\0" in text:
        raise mistake(whole_file(path), "the file is binary, not text", "Export the level as Wavefront OBJ.")
    return Source(str(path), text, path)


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """The line on which each begins, and its words. A backslash continues a line."""
    words: list[str] = []
    first = 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = line.partition("#")[0].rstrip()
        first = first if words else number
        words += line.removesuffix("\\").split()
        if words and not line.endswith("\\"):
            yield first, words
            words = []


def _vertex(source: Source, line: int, words: list[str]) -> list[float]:
    """A weight or a colour may follow the position."""
    try:
        point = [float(word) for word in words[:3]]
    except ValueError:
        point = []
    if len(point) < 3 or not all(map(math.isfinite, point)):
        written = " ".join(words)[:80]
        hint = "Write numbers with a decimal point, and spaces between them." if "," in written else ""
        raise _error(source, line, f'a vertex must be three finite numbers, not "{written}"', hint)
    return point


def _ring(source: Source, line: int, words: list[str], count: int) -> list[int]:
    if len(words) < 3:
        raise _error(source, line, f"a face needs at least 3 corners, and this has {len(words)}")
    ring = []
    for word in words:
        if (match := _CORNER.fullmatch(word)) is None or not (number := int(match[1])):
            message = f'a corner must be the number of a vertex, counting from 1, not "{word[:40]}"'
            raise _error(source, line, message, "It may be written as 7, 7/2, 7//3 or 7/2/3.")
        if number < -count:
            raise _error(source, line, f"there is no vertex {number}, since only {count:,} come before this")
        ring.append(number - 1 if number > 0 else count + number)
    return ring


def _triangles(
    source: Source, vertices: list[list[float]], rings: list[tuple[int, list[int]]]
) -> Iterator[faces.Triangle]:
    work = 0
    for line, ring in rings:
        if max(ring) >= len(vertices):
            raise _error(source, line, f"there is no vertex {max(ring) + 1}: the file has {len(vertices):,}")
        if len(ring) == 3 or faces.is_convex(points := faces.flattened([vertices[i] for i in ring])):
            yield from faces.fan(ring)
        elif len(ring) > _MOST_CONCAVE_CORNERS:
            message = (
                f"a concave face has at most {_MOST_CONCAVE_CORNERS:,} corners, and this has {len(ring):,}"
            )
            raise _error(source, line, message, "Export the level as triangles.")
        else:
            require_room("search_expansions", work := work + len(ring) ** 2)
            yield from ((ring[a], ring[b], ring[c]) for a, b, c in faces.ears(points))


def _error(source: Source, line: int, message: str, hint: str = "") -> DefinitionError:
    return mistake(Location(source, line, 1), message, hint)
