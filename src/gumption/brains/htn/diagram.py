"""Draws a task network from what was written, since the node's children are only the operators."""

from __future__ import annotations

from typing import Any

from gumption.brains.diagram import Box, Diagram, key_lines, written_text
from gumption.brains.spec import NodeSpec
from gumption.documents.doc import Doc


def draw_task(
    diagram: Diagram, frame: Box, spec: NodeSpec, tasks: dict[str, Any], drawn: dict[str | Doc, Box]
) -> Box:
    """A named task is drawn once, so recursion shows as an edge back to it."""
    assert spec.type is not None
    key, doc = spec.type.key, spec.record.doc
    compound = key in ("select", "sequence")
    title = key if compound else f"{key} {written_text(doc.value[key])}"
    box = drawn[doc] = diagram.box(
        frame, "node", title, *key_lines(doc, "name", "when", "effects", "expects")
    ).written_as(doc)
    for number, child in enumerate(spec.value if compound else (), 1):
        diagram.edge(box, draw_task(diagram, frame, child, tasks, drawn), "child", str(number))
    if key == "use":
        name = spec.value.name
        if name not in drawn:
            drawn[name] = diagram.box(frame, "action", name).marked(action=name)
            root = (spec.value.task or tasks[name]).root
            diagram.edge(
                drawn[name], draw_task(diagram, frame, root, tasks | (spec.value.tasks or {}), drawn), "child"
            )
        diagram.edge(box, drawn[name], "child")
    return box
