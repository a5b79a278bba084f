"""Writes a diagram in Graphviz's DOT."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gumption.brains.diagram import Box, Diagram, Edge
from gumption.drawing.diagrams.drawing import shown

_BOXES = {
    "action": "style=filled, fillcolor=gray93",
    "state": "style=rounded",
    "final": "style=rounded, peripheries=2",
    "pseudo": 'style="rounded,dashed"',
    "start": "shape=point, width=0.15",
    "junction": "shape=diamond, width=0.2, height=0.2",
}
_FRAMES = {"state": "rounded", "region": "dashed"}
_PIECE = 1000  # Graphviz refuses a quoted string of over 16 kB, but joins any number of them.


def write_dot(diagram: Diagram) -> str:
    lines = [
        "graph [compound=true, newrank=true, labeljust=l, fontname=Helvetica, fontsize=12]",
        "node [shape=box, fontname=Helvetica, fontsize=11]",
        "edge [fontname=Helvetica, fontsize=10]",
        *(line for box in diagram.boxes for line in _box(box)),
        *map(_edge, diagram.edges),
    ]
    return "\n  ".join(["digraph {", *lines]) + "\n}\n"


def _box(box: Box) -> Iterator[str]:
    if not box.boxes:
        look = [_BOXES[box.role]] if box.role in _BOXES else []
        yield f"{box.id} [{', '.join([f'label={_text(box.lines)}', *look])}]"
        return
    yield f"subgraph cluster_{box.id} {{"
    yield f"  graph [label={_text(box.lines)}, style={_FRAMES.get(box.role, 'solid')}]"
    yield from (f"  {line}" for inner in box.boxes for line in _box(inner))
    yield "}"


def _edge(edge: Edge) -> str:
    options = [f"label={_text(edge.lines)}"] if edge.lines else []
    options += ["style=dashed"] if edge.role == "hook" else []
    options += (
        f"{end}=cluster_{box.id}"
        for end, box in (("ltail", edge.source), ("lhead", edge.target))
        if box.boxes
    )
    return f"{_anchor(edge.source)} -> {_anchor(edge.target)}" + (
        f" [{', '.join(options)}]" if options else ""
    )


def _anchor(box: Box) -> str:
    """DOT joins only nodes, so an edge to a frame aims at a node inside and stops at the border."""
    if not box.boxes:
        return box.id
    return _anchor(next((inner for inner in box.boxes if inner.role == "start"), box.boxes[0]))


def _text(lines: Sequence[str]) -> str:
    text = "\n".join(shown(lines))
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
    pieces = (text[start : start + _PIECE] for start in range(0, len(text) or 1, _PIECE))
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)
