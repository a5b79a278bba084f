"""Polyanya's `.mesh` files, versions 2 and 3."""

from __future__ import annotations

import itertools
import os
import re
from typing import Any, NamedTuple

from gumption.core.errors import DefinitionError, Location, Source, UsageError, mistake
from gumption.documents.text import read_source
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.mesh.topology import LARGEST, Edge, PolygonError

_MAX_BYTES = 128 * 2**20
_COMMENT = re.compile(r"//.*")


class _Face(NamedTuple):
    """Indices count from 0. `across[j]` is the face that can be entered over `edges[j]`, or -1."""

    word: int
    walkable: bool
    edges: list[Edge]
    across: list[int]


class _Tokens:
    """Line breaks mean nothing in this format, so a word's line is worked out only for an error."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)
        self.words = self.text.split()
        self.taken = 0

    def error(self, word: int, message: str, hint: str = "") -> DefinitionError:
        match = next(itertools.islice(re.finditer(r"\S+", self.text), max(word, 0), None), None)
        if match is None:
            return mistake(Location(self.source), message, hint)
        start = match.start()
        line, column = self.text.count("\n", 0, start) + 1, start - self.text.rfind("\n", 0, start)
        return mistake(Location(self.source, line, column, len(match[0])), message, hint)

    def take(self, what: str) -> str:
        if self.taken == len(self.words):
            hint = "It is cut short, or the counts at its top are too high."
            raise self.error(self.taken - 1, f"the file ends before {what}", hint)
        self.taken += 1
        return self.words[self.taken - 1]

    def whole(self, what: str, low: int, high: int | None = None) -> int:
        word = self.take(what)
        try:
            if (value := int(word)) >= low and (high is None or value <= high):
                return value
        except ValueError:
            pass
        limits = f"of {low} or more" if high is None else f"from {low} to {high}"
        raise self.error(self.taken - 1, f'{what} must be a whole number {limits}, not "{word[:40]}"')

    def coordinate(self, what: str) -> float:
        word = self.take(what)
        try:
            if abs(value := float(word)) <= LARGEST:
                return value
        except ValueError:
            pass
        raise self.error(self.taken - 1, f'{what} must be a number within {LARGEST:g}, not "{word[:40]}"')


def read(path: str | os.PathLike[str], **options: Any) -> NavMesh:
    if given := sorted(name for name, value in options.items() if value is not None):
        raise UsageError(f"a .mesh file has its own walls and units, so it takes no {' or '.join(given)}")
    words = _Tokens(read_source(path, _MAX_BYTES))
    if not words.words or words.take("the header").lower() != "mesh":
        raise words.error(0, 'a navigation mesh must begin with the word "mesh"')
    version = words.whole("the version", 2, 3)
    base = version - 2  # Version 3 counts from 1.
    vertex_count = words.whole("the number of vertices", 0)
    face_count = words.whole("the number of polygons", 0)
    vertices = []
    for index in range(base, vertex_count + base):
        vertices.append([words.coordinate(f"the {axis} of vertex {index}") for axis in "xy"])
        if version == 2:
            for _ in range(words.whole(f"the number of polygons at vertex {index}", 0)):
                words.whole(f"a polygon at vertex {index}", -1, face_count - 1)
    faces = [_face(words, index, base, vertex_count, face_count) for index in range(face_count)]
    if words.taken < len(words.words):
        hint = "Check the counts at the top of the file."
        raise words.error(words.taken, f"there is more after the last of the {face_count} polygons", hint)
    walls = _walls(words, faces, base)
    kept = [index for index, face in enumerate(faces) if face.walkable]
    try:
        polygons = [[b for _, b in faces[index].edges] for index in kept]
        return NavMesh._with_walls(vertices, polygons, walls)  # noqa: SLF001
    except PolygonError as error:
        index = kept[error.polygon]
        raise words.error(faces[index].word, f"polygon {index + base} {error.fault}") from None


def _face(words: _Tokens, index: int, base: int, vertex_count: int, face_count: int) -> _Face:
    word, name = words.taken, f"polygon {index + base}"
    walkable = not base or words.whole(f"the walkable flag of {name}", 0, 1) == 1
    size = words.whole(f"the number of vertices of {name}", 3)
    ring = [words.whole(f"a vertex of {name}", base, vertex_count + base - 1) - base for _ in range(size)]
    low, high = (-face_count, face_count) if base else (-1, face_count - 1)
    across = [max(words.whole(f"a neighbour of {name}", low, high) - base, -1) for _ in range(size)]
    return _Face(word, walkable, [(ring[j - 1], ring[j]) for j in range(size)], across)


def _walls(words: _Tokens, faces: list[_Face], base: int) -> list[Edge]:
    """The edges that cannot be crossed, having checked that the two sides of every other one agree."""
    crossings = {
        (index, other, min(edge), max(edge))
        for index, face in enumerate(faces)
        for edge, other in zip(face.edges, face.across, strict=True)
    }
    walls = []
    for index, face in enumerate(faces):
        for (a, b), other in zip(face.edges, face.across, strict=True) if face.walkable else ():
            if other < 0 or not faces[other].walkable:
                walls.append((a, b))
            elif other == index or (other, index, min(a, b), max(a, b)) not in crossings:
                message = (
                    f"polygon {index + base} leads to polygon {other + base} between vertices {a + base} and "
                    f"{b + base}, but that one does not lead back there"
                )
                raise words.error(face.word, message, "Neighbour j lies between vertices j - 1 and j.")
    return walls
