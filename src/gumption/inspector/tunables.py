"""The numbers, curves and expressions of a brain that can be tuned, and where each is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gumption.brains.public import NAMED
from gumption.documents.doc import Doc
from gumption.engine.definitions.kind import Kind
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.world.view import control_of
from gumption.world.world import World

_SAMPLES = 33
# Declarations: a new default reaches no entity that exists.
_SKIPPED = frozenset({"fields", "globals", "format", "offers", "action_sets"})
_NAMES = frozenset(
    {"name", "kind", "to", "use", "do", "emit", "signal", "file", "function", "fetcher", "tags"}
)
_EXPRESSIONS = frozenset({"when", "check", "input", "exit_when", "when_point", "score", "cost"})
_STRUCTURE = frozenset(
    {"brain", "run", "states", "chart", "utility", "actions", "considerations", "transitions"}
)
_HAS_NUMBER = re.compile(r"(?<![\w.])\d")


@dataclass(frozen=True)
class Tunable:
    """With `unwritten`, `doc` is a consideration that has the default curve."""

    id: str
    node: str
    label: str
    type: str
    doc: Doc
    unwritten: bool = False

    def as_data(self) -> dict[str, Any]:
        value, at = "Linear" if self.unwritten else self.doc.plain(), self.doc.at
        named = {"id": self.id, "node": self.node, "label": self.label, "type": self.type}
        return named | {"value": value, "file": at.source.name, "line": at.line}


def tunables(kind: Kind) -> list[Tunable]:
    """A value belongs to the innermost node around it. One that several nodes share is listed once."""
    owners: dict[Doc, str] = {kind.definition.record.doc: kind.name}
    for node in kind.nodes:
        for doc, owner in node.written_parts():
            owners.setdefault(doc, owner)
    seen: set[Doc] = set()

    def walk(doc: Doc, node: str, path: tuple[str, ...], words: tuple[str, ...]) -> Iterator[Tunable]:
        if doc in seen:
            return
        seen.add(doc)
        key, value = path[-1] if path else "", doc.value
        if doc in owners:
            node, path, words = owners[doc], (), _label_prefix(owners[doc])
        id_, label = f"{node}:{'.'.join(path)}", _label(words)
        if (type_ := _type_of(key, value)) and (span(doc) or doc.at.trail):
            yield Tunable(id_, node, label, type_, doc)
        if isinstance(value, list):
            for index, item in enumerate(value):
                number = () if isinstance(item.value, dict) else (str(index + 1),)
                yield from walk(item, node, (*path, str(index)), (*words, *number))
        elif isinstance(value, dict):
            titles = (value[one].value for one in ("name", "input", "function", "to") if one in value)
            if isinstance(title := next(titles, None), str):
                words = (*words, f"to {title}" if "to" in value and "name" not in value else title)
            if path[-2:-1] == ("considerations",) and "curve" not in value and _can_extend(doc):
                yield Tunable(f"{id_}.curve", node, _label((*words, "curve")), "curve", doc, True)
            for name, item in value.items():
                if path or node != kind.name or name not in _SKIPPED:
                    yield from walk(
                        item, node, (*path, name), words if name in _STRUCTURE else (*words, name)
                    )

    return [tunable for doc, node in owners.items() for tunable in walk(doc, node, (), ())]


def _label_prefix(node: str) -> tuple[str, ...]:
    """The nearest name in a node's id, and the node's type if it has no name of its own."""
    steps = node.split("/")[1:]
    named = [step.removesuffix(".run") for step in steps if "#" not in step]
    types = [step.partition("#")[0] for step in steps[-1:] if "#" in step and not step.startswith("chart#")]
    return *named[-1:], *types


def _label(words: tuple[str, ...]) -> str:
    return " · ".join(
        word
        for i, word in enumerate(words)
        if not i or word not in (words[i - 1], words[i - 1].partition(".")[2])
    )


def span(doc: Doc) -> tuple[int, int] | None:
    """Where in its line a value stands, unless it takes several lines or an importer made it up."""
    line, start, value = doc.at.text, doc.at.column - 1, doc.value
    if not line or start < 0:
        return None
    if isinstance(value, dict):
        depth = 0
        for end in range(start, len(line)) if line[start : start + 1] == "{" else ():
            if not (depth := depth + (line[end] == "{") - (line[end] == "}")):
                return start, end + 1
        return None
    if isinstance(value, str):
        written = next(
            (one for one in (f'"{value}"', f"'{value}'", value) if line.startswith(one, start)), ""
        )
        return (start, start + len(written)) if written else None
    try:
        return (start, start + doc.at.length) if float(line[start : start + doc.at.length]) == value else None
    except ValueError:
        return None


def _can_extend(doc: Doc) -> bool:
    if doc.at.trail:
        return True
    first = next(iter(doc.value.values())).key_at
    return first is not None and doc.at.source.name.lower().endswith((".yaml", ".yml", ".json"))


def _type_of(key: str, value: Any) -> str | None:
    if key == "curve":
        return "curve"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "number"
    if isinstance(value, str) and key not in _NAMES and (key in _EXPRESSIONS or _HAS_NUMBER.search(value)):
        return "text"
    return None


@cache
def curve_samples() -> dict[str, list[float]]:
    """The built-in curves, worked out by the same kernel that scores with them."""
    world = World()
    world.load({"kind": "sample"})
    world.spawn_many("sample", _SAMPLES)
    simulation = control_of(world).simulation
    table = simulation.definitions.kind("sample").table
    program = Program(simulation.view, table, [curve(t.argument(0)) for curve in NAMED.values()])
    values = program.run(table.live, np.linspace(0, 1, _SAMPLES).reshape(1, -1))
    return dict(zip(NAMED, values.round(5).tolist(), strict=True))
