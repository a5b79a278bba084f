"""Claims and reservations, as a game reads them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from gumption.brains.claims import Holdings
from gumption.core.layout import ID
from gumption.core.state import State
from gumption.world.entity import Entity


class Claim(NamedTuple):
    """A holder's claim on an entity.

    For a reservation of an `amount`, `of` names the entity's field. Otherwise both are None.
    """

    holder: Entity
    entity: Entity
    amount: float | None
    of: str | None


def claims_of(
    state: State, kinds: Iterable[Holdings], entity: float | None, holder: float | None
) -> list[Claim]:
    """Those on entities that are gone are left out, and so is an agent's second claim on the whole of one."""
    found: dict[tuple[float, float, str | None], float] = {}
    for kind in kinds:
        data, live = kind.table.data, kind.table.live
        live = live if holder is None else live[data[ID, live] == holder]
        for column in kind.listed:
            rows = live[data[column.held, live] > 0 if entity is None else data[column.held, live] == entity]
            for who, what, amount in data[[ID, column.held, column.amount]][:, rows].T.tolist():
                found[who, what, column.field] = found.get((who, what, column.field), 0.0) + amount
    pairs: list[Any] = [(state.entity(who), state.entity(what), field) for who, what, field in found]
    return [
        Claim(who, what, amount if field else None, field)
        for (who, what, field), amount in zip(pairs, found.values(), strict=True)
        if what is not None
    ]
