"""Writes a diagram as a Mermaid flowchart, which unlike its state diagram can hold trees too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gumption.brains.diagram import Box, Diagram, Edge
from gumption.drawing.diagrams.drawing import shown

_BRACKETS = {
    "action": ("[[", "]]"),
    "state": ("(", ")"),
    "final": ("([", "])"),
    "start": ("((", "))"),
    "junction": ("{", "}"),
    "pseudo": ("(", ")"),
}
_DASHED = ("pseudo", "region")

# A label is read as Markdown, HTML, icons and maths, and "direction TB" is a command even inside quotes.
# So only what is known to be harmless stands for itself.
_UNSAFE = re.compile(r"[^\w ,()=/.]|_|(?<!\d)\.|\.(?!\d)|^ | $|(?<= ) |(?<=direction) |(?<=^\d)\)")


def write_mermaid(diagram: Diagram) -> str:
    lines = [*(line for box in diagram.boxes for line in _box(box)), *map(_edge, diagram.edges)]
    return "\n  ".join(["flowchart TB", *lines]) + "\n"


def _box(box: Box) -> Iterator[str]:
    if box.boxes:
        # A title of several lines would cover what the frame holds.
        yield f"subgraph {box.id}[{_text(box.lines, wrap=False)}]"
        yield "  direction TB"
        yield from (f"  {line}" for inner in box.boxes for line in _box(inner))
        yield "end"
    else:
        opening, closing = _BRACKETS.get(box.role, ("[", "]"))
        yield f"{box.id}{opening}{_text(box.lines)}{closing}"
    if box.role in _DASHED:
        yield f"style {box.id} stroke-dasharray: 4 3"
    elif box.role == "start":
        yield f"style {box.id} fill: gray, stroke: gray"


def _edge(edge: Edge) -> str:
    arrow = "-.->" if edge.role == "hook" else "-->"
    label = f"|{_text(edge.lines)}|" if edge.lines else ""
    return f"{edge.source.id} {arrow}{label} {edge.target.id}"


def _text(lines: Sequence[str], wrap: bool = True) -> str:
    escaped = (_UNSAFE.sub(lambda found: f"#{ord(found[0])};", line) for line in shown(lines, wrap))
    return f'"{"<br>".join(escaped) or " "}"'
