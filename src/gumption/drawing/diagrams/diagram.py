"""Boxes, frames around them, and labelled edges. Nothing here knows a brain or a diagram language."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["brain", "node", "action", "chart", "region", "state", "final", "pseudo", "start", "junction"]
Link = Literal["child", "transition", "hook"]

_WIDTH = 44


@dataclass(eq=False)
class Box:
    """One that has `boxes` is a frame around them. Its id is made up, so no name ever has to be one."""

    id: str
    role: Role
    lines: list[str]
    parent: Box | None = field(default=None, repr=False)
    boxes: list[Box] = field(default_factory=list)
    marks: dict[str, Any] = field(default_factory=dict)  # What it stands for: a node, a state or an action.

    def marked(self, **marks: Any) -> Box:
        self.marks |= marks
        return self

    def holds(self, other: Box) -> bool:
        return other is self or (other.parent is not None and self.holds(other.parent))

    def as_data(self) -> dict[str, Any]:
        inner = [box.as_data() for box in self.boxes]
        return {"id": self.id, "role": self.role, "lines": self.lines, "boxes": inner, **self.marks}


@dataclass(frozen=True)
class Edge:
    """It never joins a frame to itself or to something inside it, which renderers cannot draw."""

    source: Box
    target: Box
    role: Link
    lines: Sequence[str] = ()

    def as_data(self) -> dict[str, Any]:
        return {"from": self.source.id, "to": self.target.id, "role": self.role, "lines": list(self.lines)}


@dataclass
class Diagram:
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


def shown(lines: Sequence[str], wrap: bool = True) -> Iterator[str]:
    """The lines as they are drawn: control characters spelt out, and long ones wrapped."""
    for line in lines:
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
        if wrap and len(text) > _WIDTH:
            yield from textwrap.wrap(text, _WIDTH, break_on_hyphens=False)
        else:
            yield text
