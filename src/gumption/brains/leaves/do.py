"""`do`: one of the game's actions, by key."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.leaves.action import Do
from gumption.brains.leaves.arguments import ARGUMENT_KEYS
from gumption.brains.leaves.external import External
from gumption.brains.node import Node
from gumption.brains.spec import NodeType
from gumption.documents.schemas import Located, Text


def _build(context: NodeContext) -> Node:
    key, actions = context.spec.value.value, context.host.registry.actions
    external = context.linker.ask(
        ("external", key), lambda _: key in actions and actions[key].tracking is not None
    )
    return External(context) if external else Do(context)


DO = NodeType("do", Located(Text()), "Runs the game's action of this key.", _build, ARGUMENT_KEYS)
