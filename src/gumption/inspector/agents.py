"""The list of agents, and all that the page shows of one."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.explanation import Explanation
from gumption.core.handles import address_of, field_of
from gumption.core.plain import plain
from gumption.core.types import ENTITY, OBJECT
from gumption.inspector import activity
from gumption.server.columns import read_value
from gumption.world.entity import Entity
from gumption.world.view import view_of
from gumption.world.world import World


def listed(world: World, text: str, offset: int, limit: int) -> dict[str, Any]:
    """Each word of the filter must be an entity's id, or part of its kind or label. Those that think come first."""
    total, agents = 0, []
    for kind in sorted(map(view_of(world).kind, world.kinds), key=lambda kind: kind.root is None):
        ids, (names, places) = kind.table.ids(kind.table.live), activity.labels(kind, kind.table.live)
        kept = np.ones(len(ids), bool)
        for word in text.casefold().split():
            matches = np.array([word in f"{kind.name} {name}".casefold() for name in names])[places]
            number = word.removeprefix("#")
            kept &= matches | (ids == float(number)) if number.isdecimal() else matches
        found = np.flatnonzero(kept)
        for i in found[max(offset - total, 0) : max(offset + limit - total, 0)]:
            agents.append({"id": int(ids[i]), "kind": kind.name, "label": names[places[i]]})
        total += len(found)
    return {"total": total, "agents": agents}


def absent(id_: int) -> dict[str, Any]:
    nothing: dict[str, Any] = {"fields": [], "states": [], "memories": [], "plan": [], "trace": []}
    return {"id": id_, "kind": None, "alive": False, **nothing, "why": None}


def described(entity: Entity) -> dict[str, Any]:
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


def plan_in(why: Explanation) -> list[str]:
    plans = (part.facts.get("remaining") or part.facts.get("plan") for part in why.walk())
    return next(([str(step) for step in plan] for plan in plans if isinstance(plan, list | tuple)), [])


def write(world: World, id_: int, field: str, value: Any) -> None:
    entity = world.entity(id_)
    if (type_ := field_of(address_of(entity).table, field).type) == OBJECT:
        raise UsageError(f'"{field}" holds an object of the game, which only the game can set')
    if type_.key == ENTITY and isinstance(value, dict):
        value = [[int(key) if key.isdecimal() else key, item] for key, item in value.items()]
    entity[field] = read_value(type_, value, world.entity)  # type: ignore[arg-type]
