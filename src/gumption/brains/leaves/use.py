"""`use`: a subtree that is written elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any, NamedTuple

from gumption.brains.guard import Guard
from gumption.brains.leaves.arguments import object_named, shown
from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import AnyNode, NodeSpec, NodeType
from gumption.brains.tasks import TASKS, Argument, Task, TaskShape, as_expression
from gumption.core.arrays import Rows
from gumption.core.errors import Location, mistake, suggest
from gumption.core.explanation import Explanation
from gumption.core.types import UNKNOWN
from gumption.documents.doc import Doc
from gumption.documents.read import EXTENSIONS
from gumption.documents.shapes import BAD, Key, MapOf, Placed, Reading, Schema, Shape, Text, key_place
from gumption.expressions.access import readable
from gumption.expressions.compiler import checked
from gumption.expressions.fields import add_fields
from gumption.expressions.program import Frame
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Duration, Expr
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Value, stored


class Subtree(NamedTuple):
    """A task's name, or a file's name with the tree and the tasks that it holds."""

    name: str
    at: Location
    task: Task | None = None
    tasks: dict[str, Task] | None = None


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


def _read_filed(doc: Doc, reading: Reading) -> tuple[Task, dict[str, Task] | None]:
    """The file is a subtree, or else a kind whose brain is borrowed."""
    if not (isinstance(doc.value, dict) and "brain" in doc.value):
        return TaskShape().read(doc, reading), None
    tasks = TASKS.shape.read(doc.value["tasks"], reading) if "tasks" in doc.value else {}
    return Task(AnyNode().read(doc.value["brain"], reading), {}), {} if tasks is BAD else tasks


class _Names(dict[str, Value]):
    """Refuses an object to the compiler, which looks names up by subscript, as it refuses a kind's."""

    def __getitem__(self, name: str) -> Value:
        value = super().__getitem__(name)
        readable(name, value.type)
        return value


class _SubtreeScope(Scope):
    def with_names(self, **names: Value) -> Scope:
        return replace(self, names=_Names({**self.names, **names}))


class _Bound(NamedTuple):
    """The names that a subtree has added, and the site that it added them to."""

    names: dict[str, Value]
    outside: Site


def resolve(
    site: Site, subtree: Subtree, arguments: Mapping[str, Doc] | None = None
) -> tuple[Site, NodeSpec]:
    """The subtree's root, and the site to build it below. `arguments` is a `with`, as `WITH` reads it.

    The subtree's fields are named after `site`, so each use needs a site of its own.
    """
    task = subtree.task or _named(site, subtree)
    inner = _without_private_names(site if subtree.tasks is None else site.given(tasks=subtree.tasks))
    arguments, names = arguments or {}, {}
    for name, given in arguments.items():
        if name not in task.parameters:
            hint = suggest(name, task.parameters, "Its parameters are") or "Declare it under `parameters`."
            site.report(key_place(given), f'"{subtree.name}" has no parameter "{name}"', hint)
    for name, default in task.parameters.items():
        if name in arguments:
            names[name] = _value(site, arguments[name].value)
        elif default is not None:
            names[name] = _value(inner, default)
        else:
            site.report(subtree.at, f'"{subtree.name}" needs "{name}"', f"Add `with: {{{name}: ...}}`.")
            names[name] = POISON
    linker = site.linker
    for name, cells in add_fields(
        site.host.state, linker.layout, task.fields, linker.problems, site.id
    ).items():
        names[name] = POISON if cells.type == UNKNOWN else stored(cells)
    context = {**inner.context, "subtree": _Bound(names, inner)}
    if "target" in names and names["target"] is not inner.scope.names.get("target"):
        context["boxes"] = None
    scope = _SubtreeScope(**{field.name: getattr(inner.scope, field.name) for field in fields(Scope)})
    return replace(inner, scope=scope.with_names(**names), context=context), task.root


def _named(site: Site, subtree: Subtree) -> Task:
    tasks: dict[str, Task] = site.context["tasks"]
    if subtree.name not in tasks:
        hint = suggest(subtree.name, tasks, "The tasks are") or "Define it under `tasks`, or name a file."
        raise mistake(subtree.at, f'there is no task "{subtree.name}"', hint)
    return tasks[subtree.name]


def _without_private_names(site: Site) -> Site:
    """A subtree means the same wherever it is used, so it sees none of its caller's parameters and fields."""
    if (bound := site.context.get("subtree")) is None:
        return site
    names, context = site.scope.names, {**site.context, "subtree": None}
    kept = {name: value for name, value in names.items() if value is not bound.names.get(name)}
    if "target" not in kept:
        context["boxes"] = bound.outside.context.get("boxes")
    scope = replace(site.scope, names=_Names({**bound.outside.scope.names, **kept}))
    return replace(site, scope=scope, context=context)


def _value(site: Site, argument: Expr | Duration) -> Value:
    expr = as_expression(argument, site.host.state.settings.tick_rate)
    return object_named(site.scope, expr) or checked(site.scope, expr, lambda c, tree: c.value(tree), UNKNOWN)


class Use(Node):
    """Stands above a subtree that has parameters or fields, to show them in explanations."""

    keeps_state = False

    def __init__(self, site: Site, body: Node, names: Mapping[str, Value]) -> None:
        super().__init__(site)
        self.body, self.children, self._names = body, [body], names
        self.may_run, self.may_skip, self.fusable = body.may_run, body.may_skip, body.fusable

    def tick(self, rows: Rows) -> None:
        self.body.tick(rows)

    def halt(self, rows: Rows) -> None:
        self.body.halt(rows)

    def fuse(self, frame: Frame, reached: Term) -> Term:
        return self.body.fuse(frame, reached)

    @property
    def label(self) -> str:
        return f"use {self.site.spec.value.name}"

    def explain(self, rows: Rows) -> Explanation:
        facts = {name: shown(self.site, value, rows) for name, value in self._names.items()}
        return self.explanation(facts=facts, children=[self.body.explain(rows)])


def _build(site: Site) -> Node:
    subtree: Subtree = site.spec.value
    inner, root = resolve(site, subtree, site.spec["with"])
    node = inner.entering(root, subtree.name, subtree.at).child(root)
    names = inner.context["subtree"].names
    return _shown_below_guards(site, node, names) if names else node


def _shown_below_guards(site: Site, node: Node, names: Mapping[str, Value]) -> Node:
    """A reactive select must still find the `when` of the subtree's root."""
    if not isinstance(node, Guard):
        return Use(site, node, names)
    node.body = _shown_below_guards(site, node.body, names)
    node.children = [node.body]
    return node


WITH = Key(MapOf(Placed(Argument())), "An expression for each of the subtree's parameters.", {})
USE = NodeType(
    "use",
    SubtreeName(),
    "Runs one of the kind's `tasks`, or the tree in another file.",
    _build,
    {"with": WITH},
)
