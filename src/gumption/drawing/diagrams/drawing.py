"""Draws built nodes. Any node is its label above its children; only deciders have more to show."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from gumption.brains.goap.node import Goap
from gumption.brains.guard import Guard
from gumption.brains.htn.node import Htn
from gumption.brains.node import Node
from gumption.brains.utility.action_list import ActionEntry
from gumption.brains.utility.node import Utility
from gumption.documents.doc import Doc
from gumption.drawing.diagrams.charts import Chart, ChartDrawing
from gumption.drawing.diagrams.diagram import Box, Diagram
from gumption.drawing.diagrams.planners import draw_planner


def draw(brains: Mapping[str, Node]) -> Diagram:
    """A frame for each brain, under its title."""
    diagram = Diagram()
    for title, root in brains.items():
        frame = diagram.box(None, "brain", title)
        if isinstance(root, Chart):
            _chart(diagram, frame, root)
        else:
            _node(diagram, frame, root)
    return diagram


def _node(diagram: Diagram, frame: Box, node: Node) -> Box:
    if isinstance(node, Chart):
        return _chart(diagram, diagram.box(frame, "chart", _title(node)), node)
    box = diagram.box(frame, "node", *_lines(node)).marked(node=node.id)
    if isinstance(node, Utility):
        for dish, run in zip(node.menu, node.children, strict=True):
            action = diagram.box(frame, "action", *_action_lines(dish))
            action.marked(node=dish.context.id, action=dish.record["name"])
            diagram.edge(box, action, "child")
            if dish.record["run"]:
                diagram.edge(action, _node(diagram, frame, run), "child")
        return box
    if isinstance(node, Goap | Htn):
        draw_planner(diagram, frame, box, node, partial(_node, diagram))
        return box
    for number, child in enumerate(node.children, 1):
        # Renderers may swap siblings, and their order is their meaning.
        place = [str(number)] if len(node.children) > 1 else []
        diagram.edge(box, _node(diagram, frame, child), "child", *place)
    return box


def _chart(diagram: Diagram, frame: Box, chart: Chart) -> Box:
    ChartDrawing(diagram, chart, partial(_node, diagram), _in_words).draw(frame)
    return frame.marked(node=chart.id)


def _title(node: Node) -> str:
    name = None if isinstance(node, Guard) else node.context.spec["name"]
    return f"{name} ({node.label})" if name else node.label


def _lines(node: Node) -> list[str]:
    spec = node.context.spec
    if isinstance(node, Guard) or spec.type is None:
        return [_title(node)]
    options = [key for key in spec.type.options if spec.record.has(key)]
    written = {key: _written(spec.record.doc.value[key]) for key in options}
    return [_title(node), *(f"{key}: {text}" for key, text in written.items() if text)]


def _in_words(node: Node) -> str | None:
    """A leaf needs no box of its own."""
    return None if node.children or isinstance(node, Chart) else ", ".join(_lines(node))


def _written(doc: Doc) -> str:
    """A plain value as its author wrote it. Anything larger is left out."""
    if doc.value is None or isinstance(doc.value, dict | list):
        return ""
    return str(doc.value).lower() if isinstance(doc.value, bool) else str(doc.value)


def _action_lines(dish: ActionEntry) -> list[str]:
    record = dish.record
    origin = f"from {dish.action_set}" if dish.action_set else "on offer" if dish.offered else ""
    lines = [record["name"], origin]
    for key in ("priority", "targets", "when", "cooldown"):
        if record.has(key) and (text := _written(record.doc.value[key])):
            lines.append(f"{key}: {text}")
    lines += (f"score: {consideration.label}" for consideration in record["considerations"])
    return [line for line in lines if line]
