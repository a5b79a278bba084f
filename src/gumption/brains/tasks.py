"""Subtrees as they are written: a node, with the parameters and the fields that are its own."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gumption.brains.spec import AnyNode, NodeSpec
from gumption.core.types import Field
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, JsonSchema, Key, MapOf, ReadContext, Schema
from gumption.expressions.fields import Fields, declared_name
from gumption.expressions.syntax import Duration, Expr, Expression, Time

OWN_KEYS = ("parameters", "fields")

_DURATION = re.compile(r"\s*[\d.]+\s*(s|ms|min|ticks?)\s*")


@dataclass(frozen=True, eq=False)
class Task:
    """A parameter's default is None if the caller must give it."""

    root: NodeSpec
    parameters: Mapping[str, Expr | Duration | None]
    fields: tuple[Field, ...] = ()


class Argument(Schema):
    """An expression, or a duration such as `2s`, which stands for its seconds."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        timed = isinstance(doc.value, str) and _DURATION.fullmatch(doc.value)
        return (Time() if timed else Expression()).read(doc, reading)

    def json_schema(self) -> JsonSchema:
        return Expression().json_schema()


def as_expression(argument: Expr | Duration, tick_rate: float) -> Expr:
    if isinstance(argument, Expr):
        return argument
    if not argument.in_ticks:
        return argument.amount
    return replace(argument.amount, tree=ast.Constant(argument.amount.constant / tick_rate))


class TaskSchema(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> Task:
        if not isinstance(doc.value, dict) or not doc.value.keys() & OWN_KEYS:
            return Task(AnyNode().read(doc, reading), {})
        fields = Fields().read(doc.value["fields"], reading) if "fields" in doc.value else ()
        fields = () if fields is BAD else fields
        parameters = _parameters(doc.value["parameters"], reading) if "parameters" in doc.value else {}
        for field in fields:
            if field.name in parameters:
                reading.report(field.at, f'"{field.name}" is both a parameter and a field', "Rename one.")
        node = {key: item for key, item in doc.value.items() if key not in OWN_KEYS}
        return Task(AnyNode().read(Doc(node, doc.at, doc.key_at), reading), parameters, fields)

    def json_schema(self) -> JsonSchema:
        return {"$ref": "#/$defs/subtree"}


def _parameters(doc: Doc, reading: ReadContext) -> dict[str, Expr | Duration | None]:
    parameters: dict[str, Expr | Duration | None] = {}
    if doc.value is not None and not isinstance(doc.value, dict):
        reading.expected(doc, "a mapping from names to defaults", "For example: {goal: null, pace: 2}.")
        return parameters
    for key, item in (doc.value or {}).items():
        if (name := declared_name(key, item, parameters, reading, "parameter")) is not BAD:
            default = None if item.value is None else Argument().read(item, reading)
            parameters[name] = Expr(None, "", item.at) if default is BAD else default
    return parameters


TASKS = Key(MapOf(TaskSchema()), "Named subtrees, for `use`. Each may have `parameters` and `fields`.", {})
