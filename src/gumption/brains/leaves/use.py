"""`use`: a subtree that is written elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any, NamedTuple

from gumption.brains.context import NodeContext
from gumption.brains.guard import Guard
from gumption.brains.leaves.arguments import object_named, shown
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeSpec, NodeType
from gumption.brains.tasks import TASKS, Argument, Task, TaskSchema, as_expression
from gumption.core.errors import Location, mistake, suggest
from gumption.core.explanation import Explanation
from gumption.core.types import UNKNOWN
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.read import EXTENSIONS
from gumption.documents.schemas import BAD, JsonSchema, Key, ReadContext, Schema, Text
from gumption.expressions.access import readable
from gumption.expressions.compiler import checked
from gumption.expressions.fields import add_fields
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Duration, Expr
from gumption.expressions.values import POISON, Value, stored
from gumption.native.arrays import Rows


class Subtree(NamedTuple):
    """A task's name, or a file's name with the tree and the tasks that it holds."""

    name: str
    at: Location
    task: Task | None = None
    tasks: dict[str, Task] | None = None


class SubtreeName(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if Text().read(doc, reading) is BAD:
            return BAD
        if PurePath(doc.value).suffix.lower() not in (*EXTENSIONS, ".scxml", ".xml"):
            return Subtree(doc.value, doc.at)
        found = reading.read_file(doc, _read_filed)
        return BAD if found is BAD else Subtree(doc.value, doc.at, *found)

    def json_schema(self) -> JsonSchema:
        return Text().json_schema()


def _read_filed(doc: Doc, reading: ReadContext) -> tuple[Task, dict[str, Task] | None]:
    """The file is a subtree, or else a kind whose brain is used as one."""
    if not (isinstance(doc.value, dict) and "brain" in doc.value):
        return TaskSchema().read(doc, reading), None
    tasks = TASKS.schema.read(doc.value["tasks"], reading) if "tasks" in doc.value else {}
    return Task(AnyNode().read(doc.value["brain"], reading), {}), {} if tasks is BAD else tasks


class _Names(dict[str, Value]):
    """Raises when the compiler looks up an `object` value, as for a kind's `object` fields."""

    def __getitem__(self, name: str) -> Value:
        value = super().__getitem__(name)
        readable(name, value.type)
        return value


class _SubtreeScope(Scope[BrainLinker]):
    def with_names(self, **names: Value) -> Scope[BrainLinker]:
        return replace(self, names=_Names({**self.names, **names}))


class _Bound(NamedTuple):
    """The names that a subtree has added, and the context that it added them to."""

    names: dict[str, Value]
    outside: NodeContext


def resolve(
    context: NodeContext, subtree: Subtree, arguments: Mapping[str, Doc] | None = None
) -> tuple[NodeContext, NodeSpec]:
    """The subtree's root, and the context to build it below. `arguments` is a `with`, as `WITH` reads it.

    The subtree's fields are named after `context`, so each use needs its own context.
    """
    task = subtree.task or _named(context, subtree)
    inner = _without_private_names(context if subtree.tasks is None else context.given(tasks=subtree.tasks))
    arguments, names = arguments or {}, {}
    for name, given in arguments.items():
        if name not in task.parameters:
            hint = suggest(name, task.parameters, "Its parameters are") or "Declare it under `parameters`."
            context.report(schemas.key_location(given), f'"{subtree.name}" has no parameter "{name}"', hint)
    for name, default in task.parameters.items():
        if name in arguments:
            names[name] = _value(context, arguments[name].value)
        elif default is not None:
            names[name] = _value(inner, default)
        else:
            context.report(subtree.at, f'"{subtree.name}" needs "{name}"', f"Add `with: {{{name}: ...}}`.")
            names[name] = POISON
    linker = context.linker
    for name, cells in add_fields(
        context.host.state, linker.layout, task.fields, linker.problems, context.id
    ).items():
        names[name] = POISON if cells.type == UNKNOWN else stored(cells)
    inherited = {**inner.inherited, "subtree": _Bound(names, inner)}
    if "target" in names and names["target"] is not inner.scope.names.get("target"):
        inherited["boxes"] = None
    scope = _SubtreeScope(**{field.name: getattr(inner.scope, field.name) for field in fields(Scope)})
    return replace(inner, scope=scope.with_names(**names), inherited=inherited), task.root


def _named(context: NodeContext, subtree: Subtree) -> Task:
    tasks: dict[str, Task] = context.inherited["tasks"]
    if subtree.name not in tasks:
        hint = suggest(subtree.name, tasks, "The tasks are") or "Define it under `tasks`, or name a file."
        raise mistake(subtree.at, f'there is no task "{subtree.name}"', hint)
    return tasks[subtree.name]


def _without_private_names(context: NodeContext) -> NodeContext:
    """A subtree means the same wherever it is used, so it sees none of its caller's parameters and fields."""
    if (bound := context.inherited.get("subtree")) is None:
        return context
    names, inherited = context.scope.names, {**context.inherited, "subtree": None}
    kept = {name: value for name, value in names.items() if value is not bound.names.get(name)}
    if "target" not in kept:
        inherited["boxes"] = bound.outside.inherited.get("boxes")
    scope = replace(context.scope, names=_Names({**bound.outside.scope.names, **kept}))
    return replace(context, scope=scope, inherited=inherited)


def _value(context: NodeContext, argument: Expr | Duration) -> Value:
    expr = as_expression(argument, context.host.state.settings.tick_rate)
    return object_named(context.scope, expr) or checked(
        context.scope, expr, lambda c, tree: c.value(tree), UNKNOWN
    )


class Use(Node):
    """Stands above a subtree that has parameters or fields, to show them in explanations."""

    keeps_state = False

    def __init__(self, context: NodeContext, body: Node, names: Mapping[str, Value]) -> None:
        super().__init__(context)
        self.body, self.children, self._names = body, [body], names
        self.may_run, self.may_skip, self.is_instant = body.may_run, body.may_skip, body.is_instant

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.resume(self.body, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.halt(self.body, rows)

    @property
    def label(self) -> str:
        return f"use {self.context.spec.value.name}"

    def explain_now(self, rows: Rows) -> Explanation:
        facts = {name: shown(self.context, value, rows) for name, value in self._names.items()}
        return self.explanation(facts=facts, children=[self.body.explain(rows)])


def _build(context: NodeContext) -> Node:
    subtree: Subtree = context.spec.value
    inner, root = resolve(context, subtree, context.spec["with"])
    node = inner.entering(root, subtree.name, subtree.at).child(root)
    names = inner.inherited["subtree"].names
    return _shown_below_guards(context, node, names) if names else node


def _shown_below_guards(context: NodeContext, node: Node, names: Mapping[str, Value]) -> Node:
    """A reactive select must still find the `when` of the subtree's root."""
    if not isinstance(node, Guard):
        return Use(context, node, names)
    node.body = _shown_below_guards(context, node.body, names)
    node.children = [node.body]
    return node


WITH = Key(
    schemas.MapOf(schemas.Located(Argument())), "An expression for each of the subtree's parameters.", {}
)
USE = NodeType(
    "use",
    SubtreeName(),
    "Runs one of the kind's `tasks`, or the tree in another file.",
    _build,
    {"with": WITH},
)
