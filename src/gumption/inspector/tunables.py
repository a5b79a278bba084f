"""The numbers, curves and expressions of a brain that can be tuned, and where each is written."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gumption.brains.public import NAMED, AnyCurve, apply_curve
from gumption.core.errors import DefinitionError, UsageError
from gumption.documents.doc import Doc, from_python
from gumption.documents.edits import Edit
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.reading import new_reading
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.inspector.documents import Document, Documents
from gumption.world.view import control_of, view_of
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
_WITH_UNIT = re.compile(r"\s*[\d.]+( ?(?:ms|s|min|ticks?))\s*")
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
        if type_ := _type_of(key, value):
            yield Tunable(id_, node, label, type_, doc)
        if isinstance(value, list):
            for index, item in enumerate(value):
                number = () if isinstance(item.value, dict) else (str(index + 1),)
                yield from walk(item, node, (*path, str(index)), (*words, *number))
        elif isinstance(value, dict):
            titles = (value[one].value for one in ("name", "input", "function", "to") if one in value)
            if isinstance(title := next(titles, None), str):
                words = (*words, f"to {title}" if "to" in value and "name" not in value else title)
            if path[-2:-1] == ("considerations",) and "curve" not in value:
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


def edit_of(documents: Documents, kind: Kind, id_: str, value: Any) -> tuple[Document, Edit, str]:
    """The edit that gives a tunable a value, and its label. A bare number keeps the unit that is written."""
    found = next((one for one in tunables(kind) if one.id == id_), None)
    if found is None:
        raise UsageError(f'{kind.name} has nothing to tune with the id "{id_}"')
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    if not (isinstance(value, str) or (isinstance(value, dict) if found.type == "curve" else is_number)):
        wanted = "a curve's name or mapping" if found.type == "curve" else "a number or text"
        raise UsageError(f"{found.label} takes {wanted}, not {json.dumps(value, default=repr)[:60]}")
    if is_number and isinstance(found.doc.value, str) and (unit := _WITH_UNIT.fullmatch(found.doc.value)):
        value = f"{value}{unit[1]}"
    if (place := documents.place(kind, found.doc)) is None:
        raise UsageError(f"{found.doc.at} cannot be tuned, as it is not written in any document")
    document, path = place
    return document, Edit("set", [*path, "curve"] if found.unwritten else path, value), f"set {found.label}"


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


def samples_of(curve: Any, named: Mapping[str, Any]) -> list[float] | None:
    """`named` has the world's own curves as written. None for a curve that needs a function of the game's."""
    world = World()
    for name, written in named.items():
        if isinstance(written, str | dict):
            world.curve(name, written)
    world.load({"kind": "sample"})
    world.spawn_many("sample", _SAMPLES)
    reading, view = new_reading(), view_of(world)
    read = AnyCurve().read(from_python(curve, "<curve>"), reading)
    if reading.problems:
        raise DefinitionError(reading.problems)
    kind = view.kind("sample")
    try:
        program = view.compile(
            kind, "0", "curve", lambda scope, _: [apply_curve(scope, read, t.argument(0), t.const(1.0))]
        )
    except DefinitionError:
        return None
    heights: list[float] = (
        program.run(kind.table.live, np.linspace(0, 1, _SAMPLES).reshape(1, -1))[0].round(5).tolist()
    )
    return heights
