"""Draws planners from what was written, since their children are only the operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gumption.brains.goap.node import Goap
from gumption.brains.htn.node import Htn
from gumption.brains.node import Node
from gumption.brains.spec import NodeSpec
from gumption.documents.doc import Doc
from gumption.drawing.diagrams.diagram import Box, Diagram


def draw_planner(
    diagram: Diagram, frame: Box, box: Box, planner: Goap | Htn, draw_node: Callable[[Box, Node], Box]
) -> None:
    if isinstance(planner, Htn):
        boxes: dict[str | Doc, Box] = {}
        root, tasks = planner.context.spec.value.root, dict(planner.context.inherited["tasks"])
        diagram.edge(box, _task(diagram, frame, root, tasks, boxes), "child")
        # A task is drawn once, but its operators are built for each place that uses it.
        for operator in planner.children:
            if shown := boxes.get(operator.context.spec.record.doc):
                shown.marks.setdefault("operators", []).append(operator.id)
        return
    written = planner.context.spec.value.doc.value
    for key in ("goals", "needs"):
        items = written[key].value if key in written else None
        for name, item in (
            items.items() if isinstance(items, dict) else (("goal", item) for item in items or ())
        ):
            diagram.edge(box, diagram.box(frame, "action", f"{name}: {_text(item)}"), "child")
    for number, action in enumerate(planner._actions, 1):
        lines = _keys(action.record.doc, "when", "targets", "effects", "expects", "deltas", "cost")
        drawn = diagram.box(frame, "action", action.name, *lines).marked(node=planner.id, action=action.name)
        diagram.edge(box, drawn, "child")
        if number in planner._operators:
            diagram.edge(drawn, draw_node(frame, planner._operators[number]), "child")


def _task(
    diagram: Diagram, frame: Box, spec: NodeSpec, tasks: dict[str, Any], drawn: dict[str | Doc, Box]
) -> Box:
    """A named task is drawn once, so recursion shows as an edge back to it."""
    assert spec.type is not None
    key, doc = spec.type.key, spec.record.doc
    compound = key in ("select", "sequence")
    title = key if compound else f"{key} {_text(doc.value[key])}"
    box = drawn[doc] = diagram.box(frame, "node", title, *_keys(doc, "name", "when", "effects", "expects"))
    for number, child in enumerate(spec.value if compound else (), 1):
        diagram.edge(box, _task(diagram, frame, child, tasks, drawn), "child", str(number))
    if key == "use":
        name = spec.value.name
        if name not in drawn:
            drawn[name] = diagram.box(frame, "action", name).marked(action=name)
            root = (spec.value.task or tasks[name]).root
            diagram.edge(
                drawn[name], _task(diagram, frame, root, tasks | (spec.value.tasks or {}), drawn), "child"
            )
        diagram.edge(box, drawn[name], "child")
    return box


def _keys(doc: Doc, *keys: str) -> list[str]:
    return [f"{key}: {_text(doc.value[key])}" for key in keys if key in doc.value]


def _text(doc: Doc) -> str:
    if isinstance(doc.value, dict):
        return ", ".join(f"{key} = {_text(item)}" for key, item in doc.value.items())
    if isinstance(doc.value, list):
        return f"[{', '.join(map(_text, doc.value))}]"
    return str(doc.value).lower() if isinstance(doc.value, bool) else str(doc.value)
