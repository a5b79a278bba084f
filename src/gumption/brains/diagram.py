"""What nodes draw themselves into: boxes, frames around them, and labelled edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gumption.documents.doc import Doc

Role = Literal["brain", "node", "action", "chart", "region", "state", "final", "pseudo", "start", "junction"]
Link = Literal["child", "transition", "hook"]


@dataclass(eq=False)
class Box:
    """One that has `boxes` is a frame around them. Its id is made up, so no name ever has to be one."""

    id: str
    role: Role
    lines: list[str]
    parent: Box | None = field(default=None, repr=False)
    boxes: list[Box] = field(default_factory=list)
    marks: dict[str, Any] = field(default_factory=dict)  # What it stands for: a node, a state or an action.
    doc: Doc | None = field(default=None, repr=False)

    def marked(self, **marks: Any) -> Box:
        self.marks |= marks
        return self

    def written_as(self, doc: Doc | None) -> Box:
        self.doc = doc
        return self

    def holds(self, other: Box) -> bool:
        return other is self or (other.parent is not None and self.holds(other.parent))

    def as_data(self) -> dict[str, Any]:
        inner = [box.as_data() for box in self.boxes]
        return {"id": self.id, "role": self.role, "lines": self.lines, "boxes": inner, **self.marks}


@dataclass(frozen=True)
class Edge:
    """Only in a detailed diagram may it join a frame to itself or its contents, which Graphviz cannot draw."""

    source: Box
    target: Box
    role: Link
    lines: Sequence[str] = ()
    marks: dict[str, Any] = field(default_factory=dict, compare=False)
    doc: Doc | None = None

    def as_data(self) -> dict[str, Any]:
        ends = {"from": self.source.id, "to": self.target.id}
        return {**ends, "role": self.role, "lines": list(self.lines), **self.marks}


@dataclass
class Diagram:
    """A `detailed` one is for editing: it has one box for each written node, however small."""

    detailed: bool = False
    boxes: list[Box] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    _count: int = 0

    def box(self, parent: Box | None, role: Role, *lines: str) -> Box:
        self._count += 1
        box = Box(f"n{self._count}", role, list(lines), parent)
        (self.boxes if parent is None else parent.boxes).append(box)
        return box

    def edge(self, source: Box, target: Box, role: Link, *lines: str) -> None:
        self.edges.append(Edge(source, target, role, lines))

    def as_data(self) -> dict[str, Any]:
        return {
            "boxes": [box.as_data() for box in self.boxes],
            "edges": [edge.as_data() for edge in self.edges],
        }


def key_lines(doc: Doc, *keys: str) -> list[str]:
    return [f"{key}: {written_text(doc.value[key])}" for key in keys if key in doc.value]


def written_text(doc: Doc) -> str:
    if isinstance(doc.value, dict):
        return ", ".join(f"{key} = {_nested_text(item)}" for key, item in doc.value.items())
    if isinstance(doc.value, list):
        return f"[{', '.join(map(written_text, doc.value))}]"
    return str(doc.value).lower() if isinstance(doc.value, bool) else str(doc.value)


def _nested_text(doc: Doc) -> str:
    return f"({written_text(doc)})" if isinstance(doc.value, dict) else written_text(doc)


def scalar_lines(doc: Doc, *keys: str) -> list[str]:
    """Like `key_lines`, without the values that are empty, lists or mappings."""
    values = {key: doc.value[key].value for key in keys if key in doc.value}
    return key_lines(doc, *(key for key, v in values.items() if isinstance(v, str | int | float) and v != ""))
