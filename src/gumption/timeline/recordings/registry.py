"""The outline of the game's registrations: all that decides how a brain is built and when it calls the game."""

from __future__ import annotations

from typing import Any, NoReturn

from gumption.brains.public import CustomNode
from gumption.core.errors import ReplayError
from gumption.core.registry import Action, Callback, Lenient, Role, Tracking
from gumption.documents.doc import from_python
from gumption.documents.plain import pack_value, unpack_value
from gumption.engine.simulation import Simulation

_PLAIN_ROLES: tuple[Role, ...] = ("function", "fetcher", "curve")
_TRAITS = ("batch", "takes_target", "second", "needs_target")


def pack_registry(simulation: Simulation) -> dict[str, Any]:
    registry, lenient = simulation.registry, simulation.registry.lenient
    return {
        "lenient": lenient and ("ask" if callable(lenient.curve) else lenient.curve),
        "tracking": _pack_tracking(registry.tracking),
        "line_of_sight": registry.line_of_sight and _pack_callback(registry.line_of_sight),
        "action": {key: _pack_action(action) for key, action in registry.actions.items()},
        "node": {
            key: {"name": node.__name__, "fields": pack_value(from_python(node.fields).plain())}
            for key, node in registry.nodes.items()
        },
        **{
            role: {key: _pack_callback(callback) for key, callback in registry.roles[role].items()}
            for role in _PLAIN_ROLES
        },
    }


def add_stand_ins(simulation: Simulation, packed: dict[str, Any]) -> None:
    """Playing a tick record never calls them. If the world is stepped by hand, they raise."""
    registry = simulation.registry
    if (policy := packed["lenient"]) is not None:
        # The curves that the game's fallback supplied are already registered.
        registry.lenient = Lenient((lambda _: None) if policy == "ask" else policy, warn=False)
    registry.tracking = Tracking(*packed["tracking"])
    if sight := packed.get("line_of_sight"):
        registry.line_of_sight = _callback(sight)
    for key, action in packed["action"].items():
        registry.add("action", key, _action(action))
    for key, node in packed["node"].items():
        members = {"fields": unpack_value(node["fields"]), "tick": _absent, "halt": _absent}
        registry.add("node", key, type(node["name"], (CustomNode,), members))
    for role in _PLAIN_ROLES:
        for key, traits in packed[role].items():
            registry.add(role, key, _callback(traits))


def _pack_action(action: Action) -> dict[str, Any]:
    hooks = {"perform": action.callback, "start": action.start, "halt": action.halt}
    return {
        "hooks": {name: _pack_callback(hook) for name, hook in hooks.items() if hook is not None},
        "tracking": action.tracking and _pack_tracking(action.tracking),
        "locals": pack_value(dict(action.locals)),
    }


def _action(packed: dict[str, Any]) -> Action:
    hooks = {name: _callback(traits) for name, traits in packed["hooks"].items()}
    action = Action(hooks.get("perform"), packed["tracking"] and Tracking(*packed["tracking"]))
    action.start, action.halt = hooks.get("start"), hooks.get("halt")
    action.locals = unpack_value(packed["locals"])
    return action


def _pack_tracking(tracking: Tracking) -> list[bool | None]:
    return [None if option is None else bool(option) for option in (tracking.ticking, tracking.timers)]


def _pack_callback(callback: Callback) -> dict[str, Any]:
    return {trait: getattr(callback, trait) for trait in _TRAITS}


def _callback(traits: dict[str, Any]) -> Callback:
    callback = Callback(_absent)
    for trait in _TRAITS:
        setattr(callback, trait, traits[trait])
    return callback


def _absent(*_: Any, **__: Any) -> NoReturn:
    raise ReplayError("a recording holds what the game's functions did, and not the functions")
