"""The list of agents, and all that the page shows of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any

from gumption.core.errors import UsageError
from gumption.core.explanation import Explanation
from gumption.core.handles import address_of, field_of
from gumption.core.plain import plain
from gumption.core.summary import activity_path
from gumption.core.types import ENTITY, OBJECT
from gumption.inspector.session import Session
from gumption.server.columns import read_value
from gumption.world.entity import Entity
from gumption.world.view import view_of
from gumption.world.world import World

_TRACE_LENGTH = 32
_UNKNOWN = "It is not in the world at this tick, and the ticks at hand do not show it come or go."


def account(session: Session, id_: int, tick: int | None) -> dict[str, Any]:
    world = session.world_at(tick)
    if (entity := view_of(world).entity(id_)) is None:
        return _absent(id_) | _departure(session, id_, world.tick)
    tick, whole = world.tick, _described(entity)
    curves = [part.as_data() for one in view_of(world).kind(whole["kind"]).choosers for part in one.curves()]
    why = session.why(id_, tick)
    trace = _trace(session.labels(id_, tick), tick, "entered" if whole["states"] else "chose")
    return whole | {"plan": _plan_in(why), "trace": trace, "curves": curves, **_reasons(why)}


def _reasons(why: Explanation) -> dict[str, Any]:
    return {"why": why.as_data(), "doing": activity_path(why)}


def _trace(labels: Sequence[tuple[int, str | None]], tick: int, type_: str) -> list[dict[str, Any]]:
    """The changes that were seen. An incomplete trace is left out, since the page would show it as complete."""
    if not labels or labels[-1][0] < tick:
        return []
    changes = [
        (at, label) for (_, old), (at, label) in pairwise(labels) if label and label != old and at <= tick
    ]
    return [{"type": type_, "name": label, "tick": at} for at, label in changes[-_TRACE_LENGTH:]]


def _departure(session: Session, id_: int, tick: int) -> dict[str, Any]:
    """When and why an entity went, with its last think."""
    present = [at for at, label in session.labels(id_, tick) if label is not None]
    if not (before := [at for at in present if at < tick]):
        return {"gone": f"It first appears at tick {present[0]}." if present else _UNKNOWN}
    last = before[-1]
    if (entity := view_of(session.world_at(last)).entity(id_)) is None:
        return {"gone": _UNKNOWN}
    found = {"kind": address_of(entity).table.name, "last_tick": last}
    try:
        why = session.explain(id_, last)
    except UsageError:
        return found | {
            "gone": f"The game removed it before tick {last}.",
            **_reasons(session.why(id_, last)),
        }
    if "removed" not in why.details:  # A recording has not been read that far yet.
        return found | {"gone": _UNKNOWN}
    return found | {"gone": f"{why.details['removed']}.", **_reasons(why)}


def _absent(id_: int) -> dict[str, Any]:
    nothing: dict[str, Any] = {
        "fields": [],
        "states": [],
        "memories": [],
        "plan": [],
        "trace": [],
        "doing": [],
    }
    return {"id": id_, "kind": None, "alive": False, **nothing, "why": None}


def _described(entity: Entity) -> dict[str, Any]:
    """A kind's fields hide the handle's own names, so those are read from the class."""
    own, (_, table, _, id_) = vars(Entity), address_of(entity)
    values = []
    for name, cells in table.layout.fields.items():
        if name.isidentifier():
            value = f"<{type(entity[name]).__name__}>" if cells.type == OBJECT else plain(entity[name])
            names = {"names": list(cells.type.names)} if cells.type.names else {}
            values.append({"name": name, "type": cells.type.name, "value": value, **names})
    memories = [
        {field.name: plain(getattr(memory, field.name)) for field in fields(memory)}
        | {"kind": address_of(memory.entity).table.name}
        for memory in own["memories"].fget(entity)
    ]
    return {
        "id": int(id_),
        "kind": table.name,
        "alive": True,
        "fields": values,
        "states": own["states"].fget(entity),
        "memories": memories,
    }


def _plan_in(why: Explanation) -> list[str]:
    plans = (part.facts.get("remaining") or part.facts.get("plan") for part in why.walk())
    return next(([str(step) for step in plan] for plan in plans if isinstance(plan, list | tuple)), [])


def write(world: World, id_: int, field: str, value: Any) -> None:
    entity = world.entity(id_)
    if (type_ := field_of(address_of(entity).table, field).type) == OBJECT:
        raise UsageError(f'"{field}" holds an object of the game, which only the game can set')
    if type_.key == ENTITY and isinstance(value, dict):
        value = [[int(key) if key.isdecimal() else key, item] for key, item in value.items()]
    entity[field] = read_value(type_, value, world.entity)  # type: ignore[arg-type]
