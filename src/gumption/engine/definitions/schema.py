"""The JSON Schema of a definition, put together from the schemas that read one.

It is draft 7, the latest that the common editors support in full. Nodes are told apart with `if`, not `anyOf`:
a validator tries every branch of an `anyOf` to its depth, which takes exponential time on a tree.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from gumption.brains.public import HTN_OPTIONS, STATE, ActionSetSchema, curve_schema
from gumption.brains.spec import COMMON_KEYS, NodeType
from gumption.brains.tasks import Argument
from gumption.brains.vocabulary import NODE_TYPES
from gumption.documents.schemas import JsonSchema, Key, MapOf
from gumption.engine.definitions.reading import SCENARIO, KindSchema
from gumption.expressions.fields import Fields

_SUBTREE_KEYS = {
    "parameters": Key(
        MapOf(Argument()), "Its parameters, with defaults. The caller must give one that is null."
    ),
    "fields": Key(Fields(), "Fields that belong to this subtree alone."),
}


def json_schema() -> JsonSchema:
    """One schema for kinds, scenarios, action sets and subtrees, which it tells apart as `category` does."""
    categories = [
        ({"type": "array"}, "node"),
        (_has_any(["kind", "brain", "extends"]), "kind"),
        (_has_any(["scenario", "kinds", "spawn"]), "scenario"),
        (_has_any(["action_set"]), "action_set"),
        (_has_any(NODE_TYPES), "subtree"),
    ]
    choice: JsonSchema = {"anyOf": [_ref("kind"), _ref("scenario"), _ref("action_set")]}
    for test, name in reversed(categories):
        choice = {"if": test, "then": _ref(name), "else": choice}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Gumption definition",
        "type": ["object", "array"],
        **choice,
        "$defs": {
            "kind": KindSchema().json_schema(),
            "scenario": SCENARIO.json_schema(),
            "action_set": ActionSetSchema().json_schema(),
            "state": STATE.json_schema(),
            "curve": curve_schema(),
            "node": _any_node({}),
            "subtree": _any_node(_SUBTREE_KEYS),
            "root_task": _any_node(HTN_OPTIONS),
            **{f"node.{key}": type_.schema.json_schema() for key, type_ in NODE_TYPES.items()},
        },
    }


def _any_node(beside: Mapping[str, Key]) -> JsonSchema:
    """A node, or a list of them. `beside` is the keys of its parent's that may stand among its own."""
    abouts = {key: type_.about for key, type_ in NODE_TYPES.items()}
    abouts |= {key: declared.about for key, declared in {**COMMON_KEYS, **beside}.items()}
    # Until the node says what it is, even while it is blank, an editor offers these. Afterwards, its options.
    undecided = {
        "properties": {key: {"description": about} for key, about in abouts.items()},
        "additionalProperties": False,
        "if": {"type": "object", "propertyNames": {"enum": [*COMMON_KEYS, *beside]}},
        "then": {"not": {}, "errorMessage": "This node does not say what it is."},
    }
    typed = [{"if": _is(type_), "then": _node(type_, beside)} for type_ in NODE_TYPES.values()]
    return {
        "type": ["object", "array"],
        "properties": {key: declared.json_schema() for key, declared in beside.items()},
        "if": {"type": "object", **_has_any(NODE_TYPES)},
        "then": {"allOf": typed},
        # `items` is not beside `type`, where VS Code's YAML extension would follow it for ever.
        "else": {**undecided, "items": _ref("node")},
    }


def _is(type_: NodeType) -> JsonSchema:
    """One node's key may be another's option."""
    owners = [other.key for other in NODE_TYPES.values() if type_.key in other.options]
    return {"required": [type_.key]} | ({"not": _has_any(owners)} if owners else {})


def _node(type_: NodeType, beside: Mapping[str, Key]) -> JsonSchema:
    name = f"node.{type_.key}"
    if not beside:
        return _ref(name)
    own = {key: _ref(f"{name}/properties/{key}") for key in type_.schema.keys}
    return type_.schema.json_schema() | {"properties": own | {key: {} for key in beside}}


def _has_any(keys: Iterable[str]) -> JsonSchema:
    return {"anyOf": [{"required": [key]} for key in keys]}


def _ref(name: str) -> JsonSchema:
    return {"$ref": f"#/$defs/{name}"}
