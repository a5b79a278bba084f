"""`use`: a subtree that is written elsewhere."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any, NamedTuple

from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import AnyNode, NodeSpec, NodeType
from gumption.core.errors import Location, mistake, suggest
from gumption.documents.doc import Doc
from gumption.documents.read import EXTENSIONS
from gumption.documents.shapes import BAD, MapOf, Reading, Schema, Shape, Text


class Subtree(NamedTuple):
    """A task's name, or a file's name with the tree and the tasks that it holds."""

    name: str
    at: Location
    root: NodeSpec | None = None
    tasks: dict[str, NodeSpec] | None = None


class SubtreeName(Shape):
    def read(self, doc: Doc, reading: Reading) -> Any:
        if Text().read(doc, reading) is BAD:
            return BAD
        if PurePath(doc.value).suffix.lower() not in (*EXTENSIONS, ".scxml", ".xml"):
            return Subtree(doc.value, doc.at)
        found = reading.read_file(doc, _read_filed)
        return BAD if found is BAD else Subtree(doc.value, doc.at, *found)

    def schema(self) -> Schema:
        return Text().schema()


def _read_filed(doc: Doc, reading: Reading) -> tuple[NodeSpec, dict[str, NodeSpec] | None]:
    """The file is a node, or else a kind whose brain is borrowed."""
    if not (isinstance(doc.value, dict) and "brain" in doc.value):
        return AnyNode().read(doc, reading), None
    tasks = MapOf(AnyNode()).read(doc.value["tasks"], reading) if "tasks" in doc.value else {}
    return AnyNode().read(doc.value["brain"], reading), {} if tasks is BAD else tasks


def resolve(site: Site, subtree: Subtree) -> tuple[Site, NodeSpec]:
    if subtree.root is not None:
        return site if subtree.tasks is None else site.given(tasks=subtree.tasks), subtree.root
    tasks = site.context["tasks"]
    if subtree.name not in tasks:
        hint = suggest(subtree.name, tasks, "The tasks are") or "Define it under `tasks`, or name a file."
        raise mistake(subtree.at, f'there is no task "{subtree.name}"', hint)
    return site, tasks[subtree.name]


def _build(site: Site) -> Node:
    subtree: Subtree = site.spec.value
    site, root = resolve(site, subtree)
    return site.entering(root, subtree.name, subtree.at).child(root)


USE = NodeType("use", SubtreeName(), "Runs one of the kind's `tasks`, or the tree in another file.", _build)
