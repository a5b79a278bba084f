"""Draws a chart: states as boxes or frames, and transitions as edges."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.diagram import Box, Diagram, Link, Role
from gumption.brains.node import Node

_HOOKS = ("enter", "run", "exit")


class ChartDrawing:
    """`parts` holds the chart's hooks, by their owner and key."""

    def __init__(
        self, diagram: Diagram, id_: str, model: ChartModel, parts: dict[tuple[State | Transition, str], Node]
    ) -> None:
        self.diagram, self.id, self.model, self.parts = diagram, id_, model, parts
        self.boxes: dict[State, Box] = {}
        self.label_boxes: dict[State, Box] = {}

    def draw(self, frame: Box) -> None:
        self.boxes[self.model.root] = frame
        frame.marked(node=self.id)
        self._fill(self.model.root)
        for state in self.model.states.values():
            if not state.silent and state is not self.model.root:
                self.boxes[state].marked(node=self.id, state=state.name)
            if state is not self.model.root:
                self.boxes[state].written_as(state.doc)
            self._entry(state)
            for hook in _HOOKS:
                if (node := self.parts.get((state, hook))) and self._inline(node) is None:
                    label_box = self._label_box(state)
                    self.diagram.edge(
                        label_box, node.draw(self.diagram, label_box.parent or frame), "hook", hook
                    )
        for transition in self.model.transitions:
            first = len(self.diagram.edges)
            self._transition(transition)
            if self.diagram.detailed:
                self._name_edges(first, transition)

    def _inline(self, hook: Node) -> str | None:
        return None if self.diagram.detailed else hook.inline_text()

    def _name_edges(self, first: int, transition: Transition) -> None:
        edges, marks = self.diagram.edges, {"node": self.id, "transition": transition.name}
        for place, edge in enumerate(edges[first:], first):
            if edge.role == "transition" and not edge.marks and edge.source.role != "start":
                edges[place] = replace(edge, marks=dict(marks), doc=transition.doc)

    def _fill(self, owner: State) -> None:
        frame = self.boxes[owner]
        if owner.silent and not owner.children:
            self.diagram.box(frame, "pseudo", "no states")
        for state in owner.recalls:
            self.boxes[state] = self.diagram.box(frame, "pseudo", state.name, f"recall: {state.recall}")
        for state in owner.children:
            details = list(self._details(state))
            if state.children or state.silent:
                title = f"{state.name} (parallel)" if state.parallel else state.name
                self.boxes[state] = self.diagram.box(frame, "region" if owner.parallel else "state", title)
                if details:
                    self._label_box(state).lines += details
                self._fill(state)
            else:
                role: Role = "final" if state.final else "state"
                self.boxes[state] = self.diagram.box(frame, role, state.name, *details)

    def _details(self, state: State) -> Iterator[str]:
        if state.final:
            yield "final" if state.final == "success" else "final: failure"
        if state.transient:
            yield "transient"
        if state.history:
            yield f"history: {state.history}"
        if state.tags:
            yield f"tags: {', '.join(state.tags)}"
        if state.min_time:
            yield f"min_time: {state.min_time.amount.text}"
        if state.exit_when:
            yield f"exit_when: {state.exit_when.text}"
        for hook in _HOOKS:
            if (node := self.parts.get((state, hook))) and (words := self._inline(node)):
                yield f"{hook} / {words}"

    def _label_box(self, state: State) -> Box:
        """A plain box for the state. In a frame, it holds the details and takes the edges from inside."""
        if not state.children or (self.diagram.detailed and state.parent is not None):
            return self.boxes[state]
        if state not in self.label_boxes:
            name = "any state" if state.parent is None else state.name
            self.label_boxes[state] = self.diagram.box(self.boxes[state], "pseudo", name)
        return self.label_boxes[state]

    def _entry(self, state: State) -> None:
        targets = state.initial or (() if state.parallel else tuple(state.children[:1]))
        if targets:
            box = self.boxes[state]
            start = box if state.recall else self.diagram.box(box, "start")
            for target in targets:
                self.diagram.edge(start, self.boxes[target], "transition")

    def _transition(self, transition: Transition) -> None:
        source, targets, lines = transition.source, transition.targets, list(_conditions(transition))
        run = self.parts.get((transition, "run"))
        if run and (words := run.inline_text()):
            lines, run = [*lines, f"/ {words}"], None
        start = self._label_box(source) if source.parent is None else self.boxes[source]
        beside = start.parent or start
        if transition.operation == "pop":
            ends: list[State | Box] = [self.diagram.box(beside, "pseudo", "pop")]
        else:
            ends = list(targets or [source])
        origin: State | Box = source
        if run or len(ends) > 1:
            origin = self.diagram.box(beside, "junction")
            self._join(source, origin, "transition", *lines)
            lines = []
            if run:
                self._join(origin, run.draw(self.diagram, beside), "hook", "run")
        for end in ends:
            self._join(origin, end, "transition", *lines)

    def _join(self, source: State | Box, target: State | Box, role: Link, *lines: str) -> None:
        ends = [self.boxes[end] if isinstance(end, State) else end for end in (source, target)]
        start, finish = (
            self._label_box(end) if isinstance(end, State) and box.holds(other) else box
            for end, box, other in zip((source, target), ends, reversed(ends), strict=True)
        )
        self.diagram.edge(start, finish, role, *lines)


def _conditions(transition: Transition) -> Iterator[str]:
    if transition.after:
        yield f"after {transition.after.amount.text}"
    if transition.signals:
        yield f"signal {', '.join(transition.signals)}"
    if transition.done:
        yield "done"
    if transition.result:
        yield f"result: {transition.result}"
    if transition.when:
        yield f"[{transition.when.text}]"
    for key, expression in ("score", transition.score), ("min_score", transition.min_score):
        if expression:
            yield f"{key}: {expression.text}"
    for key, duration in ("debounce", transition.debounce), ("cooldown", transition.cooldown):
        if duration:
            yield f"{key}: {duration.amount.text}"
    if transition.priority:
        yield f"priority: {transition.priority:g}"
    marks = {
        "push": transition.operation == "push",
        "stay": transition.operation == "replace" and not transition.targets,
        "interrupt": transition.interrupt,
        transition.mode: transition.mode != "immediate",
        "local": transition.local and any(_nested(transition.source, one) for one in transition.targets),
    }
    if any(marks.values()):
        yield ", ".join(mark for mark, holds in marks.items() if holds)


def _nested(source: State, target: State) -> bool:
    return source.parent is not None and (source.contains(target) or target.contains(source))
