"""A brain's diagram for the page, in which each box lists all its options and says where it is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gumption.brains.diagram import Box, Diagram, Edge, written_text
from gumption.documents.doc import Doc
from gumption.engine.definitions.kind import Kind

Path = tuple[str | int, ...]


def diagram_of(kind: Kind) -> dict[str, Any]:
    """A part's `at` is the id of a node, utility action or kind, and then the path to the part from there."""
    diagram = Diagram(detailed=True)
    if kind.root is None:
        return diagram.as_data()
    kind.root.draw_as_root(diagram, diagram.box(None, "brain", kind.name))
    boxes = list(_within(diagram.boxes))
    drawn: dict[Doc, list[Box | Edge]] = defaultdict(list)
    parts: list[Box | Edge] = [*boxes, *diagram.edges]
    for part in parts:
        if part.doc is not None:
            drawn[_as_written(part.doc)].append(part)
    owners = {_as_written(doc): id_ for node in kind.root.walk() for doc, id_ in node.written_parts()}
    owners.setdefault(kind.definition.record.doc, kind.name)  # A planner's named tasks are written there.
    for doc, id_ in owners.items():
        for inner, path in _below(doc, (), owners):
            for part in drawn.get(inner, ()):
                part.marks["at"] = [id_, *path]
    for box in boxes:
        if box.doc is not None and isinstance(box.doc.value, dict):
            title = box.lines[0]
            box.lines[1:] = [
                *(line for line in box.lines[1:] if line.startswith(("from ", "on offer"))),
                *(f"{key}: {text}" for key, text in _options(box.doc, drawn) if not _says(title, key, text)),
            ]
    return diagram.as_data()


def _within(boxes: list[Box]) -> Iterator[Box]:
    for box in boxes:
        yield box
        yield from _within(box.boxes)


def _as_written(doc: Doc) -> Doc:
    """A bare list is read as a `sequence` mapping that no file holds."""
    items: Doc | None = doc.value.get("sequence") if isinstance(doc.value, dict) else None
    return items if items is not None and items.at is doc.at and len(doc.value) == 1 else doc


def _items(doc: Doc) -> list[tuple[Any, Doc]]:
    if isinstance(doc.value, dict):
        return list(doc.value.items())
    return list(enumerate(doc.value)) if isinstance(doc.value, list) else []


def _below(doc: Doc, path: Path, owners: dict[Doc, str]) -> Iterator[tuple[Doc, Path]]:
    yield doc, path
    for key, item in _items(doc):
        if item not in owners:
            yield from _below(item, (*path, key), owners)


def _is_drawn(doc: Doc, drawn: dict[Doc, list[Box | Edge]]) -> bool:
    return doc in drawn or any(_is_drawn(item, drawn) for _, item in _items(doc))


def _options(doc: Doc, drawn: dict[Doc, list[Box | Edge]]) -> Iterator[tuple[str, str]]:
    """What is written in a mapping and has no box or edge of its own."""
    for key, item in doc.value.items():
        if _is_drawn(item, drawn) or (key in ("utility", "goap") and isinstance(item.value, dict)):
            if isinstance(item.value, dict) and item not in drawn:
                yield from _options(item, drawn)
        elif key == "considerations" and isinstance(item.value, list):
            yield from (("score", written_text(one).removeprefix("input = ")) for one in item.value)
        elif item.value not in (None, [], {}):
            yield key, written_text(item)


def _says(title: str, key: str, text: str) -> bool:
    if key == "name":
        return title == text or title.startswith(f"{text} (")
    return text == title.replace("+=", "=") or (key in title and text in title)
