"""Off-mesh links: ways from one point to another that are not walked, such as jumps and ladders."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gumption.core.arguments import is_whole
from gumption.core.errors import UsageError
from gumption.core.symbols import symbol
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Floats, Ints
from gumption.navigation.edits import Record
from gumption.navigation.terrain import Prices, checked_flag, checked_name

USUAL_TYPES = ("jump", "drop", "ladder")
_FARTHEST = 1e150  # Squares of distances stay finite.
_HEAD = 4  # The numbers of a link's record before its ends and the bytes of its type.


class Link(NamedTuple):
    """A way that is not walked, such as a jump.

    `capacity` is how many agents may be on it at once, or None for any number.
    """

    id: int
    start: Vec2 | Vec3
    end: Vec2 | Vec3
    type: str
    cost: float
    both_ways: bool
    capacity: int | None
    is_open: bool


class PathLink(NamedTuple):
    """The leg of a path from `points[leg]` to the next point, which is the link with this `id`."""

    leg: int
    id: int
    type: str
    start: Vec2 | Vec3
    end: Vec2 | Vec3


def link_record(start: Floats, end: Floats, type_: Any, cost: Any, both_ways: Any, capacity: Any) -> Record:
    """That of an open link, from the arguments of `add_link`."""
    if np.abs([start, end]).max() > _FARTHEST:
        raise UsageError(f"the coordinates of a link's ends must be at most {_FARTHEST:g}")
    if cost is None:
        cost = math.sqrt(math.fsum(((end - start) * (end - start)).tolist()))
    cost = cost.item() if isinstance(cost, np.number) else cost  # A float32 would overflow in the comparison.
    if not isinstance(cost, int | float) or not 0 <= cost <= 1e100:
        raise UsageError(f"the cost of a link must be a finite number of 0 or more, not {reprlib.repr(cost)}")
    both_ways = checked_flag(both_ways, "both_ways")
    if capacity is not None and not (is_whole(capacity) and 1 <= capacity < 2**31):
        raise UsageError(f"capacity must be a whole number of 1 or more, not {reprlib.repr(capacity)}")
    name = checked_name(type_, "a link's type").encode()
    return tuple(map(float, (1, both_ways, capacity or 0, cost, *start.tolist(), *end.tolist(), *name)))


@lru_cache(1 << 14)
def link_of(id_: int, record: Record, dimensions: int) -> Link:
    """A record may come from a file, and so hold anything."""
    vector, middle = Vec2 if dimensions == 2 else Vec3, _HEAD + dimensions
    name = bytes(int(byte) & 255 for byte in record[middle + dimensions :]).decode(errors="replace")
    ends = record[_HEAD : middle + dimensions]
    if not name or not 0 <= record[3] <= 1e100 or max(map(abs, ends)) > _FARTHEST:
        raise UsageError("the map's edits are malformed")
    start, end = vector(*record[_HEAD:middle]), vector(*record[middle : middle + dimensions])
    return Link(id_, start, end, name, record[3], bool(record[1]), int(record[2]) or None, bool(record[0]))


class Ways(NamedTuple):
    """The directions of the links that one kind of agent may take, each with a `cost` at its prices."""

    ends: Floats  # Of the shape (ways, 2, dimensions).
    costs: Floats
    ids: Ints
    types: Floats  # Symbols.
    capacities: Ints  # 0 for any number.


def ways_of(links: Iterable[Link], prices: Prices, dimensions: int) -> Ways:
    own = dict(prices)
    rows = [
        (*start, *end, link.cost * own.get(link.type, 1.0), link.id, symbol(link.type), link.capacity or 0)
        for link in links
        if link.is_open and own.get(link.type) != 0
        for start, end in ((link.start, link.end), (link.end, link.start))[: 1 + link.both_ways]
    ]
    table = np.array(rows, np.float64).reshape(-1, 2 * dimensions + 4)
    costs, ids, types, capacities = table[:, -4:].T.copy()
    ends = table[:, :-4].reshape(-1, 2, dimensions)
    return Ways(ends, costs, ids.astype(np.int64), types, capacities.astype(np.int64))
