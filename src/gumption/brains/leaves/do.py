"""`do`: one of the game's actions, by key."""

from __future__ import annotations

from gumption.brains.leaves.action import Do
from gumption.brains.leaves.arguments import ARGUMENT_KEYS
from gumption.brains.leaves.external import External
from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.documents.shapes import Placed, Text


def _build(site: Site) -> Node:
    key, actions = site.spec.value.value, site.host.registry.actions
    external = site.linker.ask(
        ("external", key), lambda _: key in actions and actions[key].tracking is not None
    )
    return External(site) if external else Do(site)


DO = NodeType("do", Placed(Text()), "Runs the game's action of this key.", _build, ARGUMENT_KEYS)
