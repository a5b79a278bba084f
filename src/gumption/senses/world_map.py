"""A world's map, as bodies and expressions use it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
import xxhash

from gumption.core.errors import suggest
from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions.values import ExpressionError
from gumption.expressions.view import View
from gumption.native.arrays import Bools, Floats, Ints, IntVector
from gumption.native.kernel import kernel
from gumption.native.pool import Pool
from gumption.native.structs import Struct
from gumption.navigation.base import BatchQueries, Map, Marker, Query, batch_queries


class WorldMap(Struct):
    """Kernels query the map through the function fields, which are set only if it `has_map`.

    Points are arrays of shape (n, len(axis_numbers)), and `Map` says what each query means:

        shares = cast(starts, ends, radius)
        fits = walkable(points, radius)
        moved = nearest(points, radius)
        statuses, ends, points, steps, costs = routes(starts, goals, radius, smooth, partial, budget, allowance)

    Each shares a large batch between threads. Inside a kernel that is itself shared, `cast`, `walkable` and
    `nearest` may be called once `prepare_radius(radius)` has been, if the slices were counted from `threads`.
    """

    has_map: bool
    free_movement: bool
    cell_size: float
    axis_numbers: IntVector  # `axes`, for kernels.
    threads: int
    budget: float
    tables_with_bodies: Sequence[Table]  # They share the budget.
    cast: Annotated[Callable[[Floats, Floats, float], Floats], "f8[::1](f8[:, ::1], f8[:, ::1], f8)"]
    walkable: Annotated[Callable[[Floats, float], Bools], "b1[::1](f8[:, ::1], f8)"]
    nearest: Annotated[Callable[[Floats, float], Floats], "f8[:, ::1](f8[:, ::1], f8)"]
    routes: Annotated[
        Callable[[Floats, Floats, float, bool, bool, int, float], tuple[Ints, Ints, Floats, Ints, Floats]],
        "(i8[::1], i8[::1], f8[:, ::1], i8[::1], f8[::1])(f8[:, ::1], f8[:, ::1], f8, b1, b1, i8, f8)",
    ]
    prepare_radius: Annotated[Callable[[float], None], "void(f8)"]
    edit_key: Annotated[Callable[[], float], "f8()"]  # Gives `key`.

    def __init__(self, view: View) -> None:
        self._state, self._pool = view.state, view.pool
        self.settings = view.state.settings
        self.map: Map | None = None
        self.queries: BatchQueries | None = None
        self.has_map, self.free_movement, self.cell_size = False, True, 0.0
        self.axis_numbers, self.threads = np.array(self.axes, np.int64), view.threads
        self.budget, self.tables_with_bodies = math.inf, []
        self._edits: Floats | None = None
        self._key = 0.0

    def set_map(self, map_: Map) -> None:
        self.map = map_
        queries = self.queries = self._state.map = batch_queries(map_)
        self.has_map, self.free_movement, self.cell_size = True, queries.free_movement, queries.cell_size
        self.axis_numbers, self.threads = np.array(self.axes, np.int64), 1
        self.cast, self.walkable, self.nearest = queries.cast, queries.walkable, queries.nearest
        self.prepare_radius, self.edit_key = lambda _: None, lambda: self.key

        def routes(starts: Floats, goals: Floats, *rest: Any) -> Any:
            return tuple(map(np.ascontiguousarray, queries.routes(starts, goals, Query(*rest[:4]), rest[4])))

        self.routes = routes

    @property
    def pool(self) -> Pool:
        """For work that casts lines across the map. Only a grid takes several threads' casts at once."""
        return self._pool if self.queries is None or self.queries.cell_size else Pool(1)

    @property
    def axes(self) -> tuple[int, ...]:
        """Those of a position that the map has."""
        return (0, 1, 2) if self.map is not None and self.map.dimensions == 3 else self.settings.ground

    @property
    def key(self) -> float:
        """A hash of the map's edits, for a route to remember which map it was checked against."""
        assert self.queries is not None
        if (edits := self.queries.edits()) is not self._edits:
            self._edits = edits
            self._key = float(xxhash.xxh3_64_intdigest(edits.astype("<f8").tobytes()) >> 12)
        return self._key

    def allowance(self, kind: str) -> float:
        return path_allowance(self, self._state.tables[kind])

    def place(self, point: Sequence[float]) -> tuple[float, ...]:
        """A point of the map as a position in the world."""
        cells = dict(zip(self.axes, point, strict=False))
        return tuple(float(cells.get(axis, 0.0)) for axis in range(self.settings.dimensions))

    def markers(self, name: str) -> list[Marker]:
        """Those with this name, or else those of this type."""
        markers = self.map.markers if self.map is not None else ()
        found = [m for m in markers if m.name == name] or [m for m in markers if m.type == name]
        if not found:
            hint = suggest(name, filter(None, (text for m in markers for text in (m.name, m.type))), "It has")
            raise ExpressionError(
                f'the map has no marker "{name}"', hint if self.map else "The world has no map."
            )
        return found


@kernel
def _count_live(table: Table) -> int:
    ids, count = table.data[ID], 0
    for row in range(table.size):
        count += ids[row] > 0
    return count


@kernel("f8(WorldMap, Table)")
def path_allowance(world_map: WorldMap, table: Table) -> float:
    """A kind's share of the tick's budget goes by how many entities it has."""
    if world_map.budget == math.inf:
        return math.inf
    total = 0
    for number in range(len(world_map.tables_with_bodies)):
        total += _count_live(world_map.tables_with_bodies[number])
    return world_map.budget * _count_live(table) / max(total, 1)
