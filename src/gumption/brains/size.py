"""Counts a brain's nodes from its text, so that one far too large is refused before any of it is built."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gumption.brains.context import MAX_DEPTH, MAX_NODES, too_large
from gumption.brains.spec import NodeSpec
from gumption.brains.tasks import Task
from gumption.core.errors import Problem
from gumption.documents.schemas import Record

_RECURSION = "A recursive task with parameters or fields is written out `max_depth` times."


class _Place(NamedTuple):
    """`open` are the tasks being written out. An `htn` node that plans here lets them recur to `max_depth`."""

    tasks: Mapping[str, Task]
    open: tuple[Task, ...] = ()
    planned: int = 0  # How many of them are below that node.
    max_depth: int = 0


def size_problem(brain: NodeSpec, tasks: Mapping[str, Task]) -> Problem | None:
    """It never counts too many. What other files add, such as action sets, is counted as it is built."""
    pending, count = [(brain, _Place(tasks), 1)], 0
    while pending:
        spec, place, depth = pending.pop()
        if spec.type is None or depth > MAX_DEPTH:
            continue
        if (count := count + 1) > MAX_NODES:
            if len(set(place.open)) < len(place.open):
                return too_large(spec.at, _RECURSION)
            return too_large(brain.at)
        if spec.type.key == "use":
            pending += [(root, inner, depth + 1) for root, inner in _used(spec, place)]
            continue
        if spec.type.key == "htn":
            stated = spec.value.options if spec.value.options.has("max_depth") else spec.record
            pending.append(
                (spec.value.root, _Place(place.tasks, place.open, 0, stated["max_depth"]), depth + 1)
            )
            continue
        options = [spec[key] for key in spec.type.options]
        if place.max_depth and (spec.type.key not in ("select", "sequence") or any(options)):
            place = _Place(place.tasks, place.open)
        pending += [(child, place, depth + 1) for child in _nodes_in([spec.value, *options])]
    return None


def _used(spec: NodeSpec, place: _Place) -> Iterator[tuple[NodeSpec, _Place]]:
    subtree = spec.value
    if (task := subtree.task or place.tasks.get(subtree.name)) is None:
        return
    if task not in place.open or ((task.parameters or task.fields) and place.planned < place.max_depth):
        tasks = place.tasks if subtree.tasks is None else subtree.tasks
        yield task.root, _Place(tasks, (*place.open, task), place.planned + 1, place.max_depth)


def _nodes_in(pending: list[Any]) -> Iterator[NodeSpec]:
    while pending:
        if isinstance(value := pending.pop(), NodeSpec):
            yield value
        elif type(value) is tuple:
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, Record) and isinstance(value.doc.value, dict):
            for key in value.doc.value:
                with suppress(KeyError):  # An unknown key, which has been reported.
                    pending.append(value[key])
