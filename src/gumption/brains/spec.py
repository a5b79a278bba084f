"""Nodes as they are written: a mapping with one key that says what it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gumption.core.errors import Location, suggest
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, Key, ReadContext, Record, RecordOf, Schema, describe, key_location
from gumption.expressions.assignments import Assignments
from gumption.expressions.syntax import Expression

if TYPE_CHECKING:
    from gumption.brains.context import NodeContext
    from gumption.brains.node import Node

COMMON_KEYS = {
    "name": Key(schemas.Text(), "A name, which stands in the node's id and in explanations."),
    "when": Key(Expression(), "Tested on every tick that reaches the node. False halts the node and fails."),
    "effects": Key(
        Assignments(), "In `htn`: writes that count in planning, and are made when the task succeeds."
    ),
    "expects": Key(Assignments(), "In `htn`: writes that count in planning only."),
}


@dataclass(frozen=True, eq=False)
class NodeType:
    """The one declaration of a node. `value` is the schema of what follows its key, and `options` its siblings."""

    key: str
    value: Schema
    about: str
    build: Callable[[NodeContext], Node]
    options: Mapping[str, Key] = field(default_factory=dict)

    @cached_property
    def schema(self) -> RecordOf:
        keys = {self.key: Key(self.value, self.about, schemas.REQUIRED), **self.options, **COMMON_KEYS}
        return RecordOf(f"a `{self.key}` node", keys)


@dataclass(frozen=True, eq=False)
class NodeSpec:
    """`type` is None for a node whose mistake has been reported."""

    type: NodeType | None
    record: Record
    at: Location

    @property
    def value(self) -> Any:
        assert self.type is not None
        return self.record[self.type.key]

    def __getitem__(self, option: str) -> Any:
        return self.record[option]

    def without(self, *options: str) -> NodeSpec:
        """The same node, for a parent that takes care of these keys itself."""
        assert self.type is not None
        values = {key: None if key in options else self.record[key] for key in self.type.schema.keys}
        return NodeSpec(self.type, Record(self.record.doc, values), self.at)


class AnyNode(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> NodeSpec:
        if isinstance(doc.value, list):
            doc = Doc({"sequence": doc}, doc.at)
        type_ = _type_of(doc, reading)
        record = BAD if type_ is None else type_.schema.read(doc, reading)
        if type_ is None or record is BAD:
            return NodeSpec(None, Record(doc, dict.fromkeys(COMMON_KEYS)), doc.at)
        return NodeSpec(type_, record, key_location(doc.value[type_.key]))

    def json_schema(self) -> schemas.JsonSchema:
        return {"$ref": "#/$defs/node"}


def _type_of(doc: Doc, reading: ReadContext) -> NodeType | None:
    types: Mapping[str, NodeType] = reading.node_types
    if not isinstance(doc.value, dict):
        hint = (
            f"To call one of the game's actions, write {{do: {doc.value}}}."
            if isinstance(doc.value, str)
            else ""
        )
        reading.report(doc.at, f"expected a node, not {describe(doc)}", hint)
        return None
    named = [types[key] for key in doc.value if key in types]
    # One node's key may be another's option.
    for type_ in named:
        if all(other is type_ or other.key in type_.options for other in named):
            return type_
    if named:
        message = f"a node cannot be both `{named[0].key}` and `{named[1].key}`"
        reading.report(
            key_location(doc.value[named[1].key]), message, "To do both, make each an item of a list."
        )
        return None
    options = {option for type_ in types.values() for option in type_.options} | COMMON_KEYS.keys()
    if unknown := [key for key in doc.value if key not in options]:
        place = key_location(doc.value[unknown[0]])
        reading.report(place, f'there is no node "{unknown[0]}"', suggest(unknown[0], types, "The nodes are"))
    else:
        reading.report(doc.at, "this node does not say what it is", suggest("", types, "Add one of"))
    return None
