"""Finds the paths that bodies follow, and finds them again when the goal or the map has changed."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.layout import Column
from gumption.movement import route
from gumption.movement import route_kernels as k
from gumption.movement.body_spec import BodySpec
from gumption.native.arrays import Floats, Ints, Rows
from gumption.navigation import base
from gumption.navigation.base import BatchQueries, Query
from gumption.senses.linker import SpatialLinker

_BITS = 1 << np.arange(route.POINTS)


class Navigator:
    def __init__(
        self, linker: SpatialLinker, body: BodySpec, map_: BatchQueries, repath: int, search_limit: int | None
    ) -> None:
        self._table, self._body, self._map = linker.table, body, map_
        self._world_map = linker.world_map
        self._limit = search_limit or base.NO_LIMIT
        axes = range(len(body.pos))
        names = [
            *route.PARTS,
            *(f"{point}.{axis}" for point in ("goal", *range(route.POINTS)) for axis in axes),
        ]
        self.first = min(linker.layout.add(Column(f"@route.{name}")) for name in names)
        self._points = np.s_[self.first + route.GOAL + len(axes) : self.first + len(names)]
        # A bit for each leg that crosses ground where nobody can walk. Only a motor needs it.
        self.links = linker.layout.add(Column("@route.links")) if body.is_driven else -1
        self._columns = np.array([body.pos, body.velocity, body.facing], np.int64)
        self._slack = 0.0 if body.integrates else max(map_.cell_size / 4, body.radius / 2, body.arrival)
        self._state, self._repath = linker.view.state, repath
        pairs = (column for pair in zip(body.pos, body.goal, strict=True) for column in pair)
        self._at = np.array([self.first, body.owner, body.reach, *pairs], np.int64)

    def move(self, rows: Rows) -> None:
        self.plan(rows)
        dt = self._world_map.settings.dt
        route.follow(self._table.data, rows, self.first, self._body.pace, self._columns, dt, self._slack)

    def plan(self, rows: Rows) -> None:
        """Bring the routes up to date."""
        lists = np.empty((k.LISTS, len(rows)), np.uint32)
        unchecked, moved_goals, due = self._classify(rows, lists)
        if unchecked:
            self._check(lists[0, :unchecked])
            _, moved_goals, due = self._classify(rows, lists)
        if moved_goals:
            pairs = self._pairs(lists[1, :moved_goals])
            shares = self._map.cast(pairs[:moved_goals], pairs[moved_goals:], self._body.radius)
            k.retarget(self._table.data, lists[1, :moved_goals], self._at, shares)
            _, _, due = self._classify(rows, lists)
        if due:
            self._search(lists[2, :due])

    def _classify(self, rows: Rows, lists: Rows) -> tuple[int, int, int]:
        key, tick = self._world_map.key, self._state.tick
        return k.classify(self._table.data, rows, self._at, key, tick, self._repath, lists)

    def _pairs(self, rows: Rows) -> Floats:
        """The bodies' positions, and after those their goals."""
        pairs = np.empty((2 * len(rows), len(self._body.pos)))
        k.read_pairs(self._table.data, rows, self._at, pairs)
        return pairs

    def _route_points(self, rows: Rows) -> Floats:
        """Shape (len(rows), POINTS, axes)."""
        return self._table.data[self._points, rows].T.reshape(len(rows), route.POINTS, -1)

    def _check(self, rows: Rows) -> None:
        """The map has changed. A blocked path is searched for at once, and any other on its next turn."""
        data, points = self._table.data, self._route_points(rows)
        next_, count = (data[self.first + part, rows, None] for part in (route.NEXT, route.COUNT))
        who, leg = np.nonzero((np.arange(route.POINTS) >= next_) & (np.arange(route.POINTS) < count))
        starts = np.where(leg[:, None] == next_[who], self._pairs(rows)[who], points[who, leg - 1])
        blocked = self._map.cast(starts, np.ascontiguousarray(points[who, leg]), self._body.radius) <= 1
        data[self.first + route.STATE, rows[who[blocked]]] = route.SEARCHING
        data[self.first + route.CHECKED, rows] = self._world_map.key
        data[self.first + route.STALE, rows] = 1.0

    def _search(self, rows: Rows) -> None:
        """Those who have waited longest go first, so that a budget starves nobody."""
        table, queued = self._table, self.first + route.QUEUED
        if self._world_map.budget < math.inf:
            table.data[queued, table.split(queued, 0.0, rows)[0]] = self._state.tick + 1
            rows = rows[np.argsort(table.data[queued, rows], kind="stable")]
        partial = table.data[self._body.partial, rows] != 0
        allowance = self._world_map.allowance(table.name)
        for wanted in (partial[0], not partial[0]):
            if allowance > 0 and len(alike := rows[partial == wanted]):
                allowance -= self._search_batch(alike, bool(wanted), allowance)

    def _search_batch(self, rows: Rows, partial: bool, allowance: float) -> float:
        data, map_, radius = self._table.data, self._map, self._body.radius
        pairs, count = self._pairs(rows), len(rows)
        fitted, walkable = map_.nearest(pairs, radius), map_.walkable(pairs, 0.0)
        k.fit_endpoints(
            data, rows, self._at, pairs, fitted, walkable, map_.free_movement, 2 * radius + map_.cell_size
        )
        found = map_.routes(
            fitted[:count], fitted[count:], Query(radius, True, partial, self._limit), allowance
        )
        statuses, ends, points = found.statuses, found.ends, np.ascontiguousarray(found.points)
        k.store_paths(data, rows, self._at, pairs, fitted, statuses, ends, points, self._world_map.key)
        if self.links >= 0 and map_.free_movement:
            rows, walled_in = rows[: len(ends)], ~walkable[: len(ends)]
            # The way out of a wall counts as a link. A grid has no others.
            data[self.links, rows] = walled_in if map_.cell_size else self._links(rows, fitted) | walled_in
        return float(found.steps.sum())

    def _links(self, rows: Rows, starts: Floats) -> Ints:
        """A bit for each leg that is an off-mesh link."""
        points = self._route_points(rows)
        crossing = np.zeros(points.shape[:2], np.bool_)
        who, leg = np.nonzero(
            np.arange(route.POINTS) < self._table.data[self.first + route.COUNT, rows, None]
        )
        origins = np.where(leg[:, None] == 0, starts[who], points[who, leg - 1])
        crossing[who, leg] = self._map.cast(origins, np.ascontiguousarray(points[who, leg]), 0.0) <= 1
        bits: Ints = (crossing * _BITS).sum(axis=1)
        return bits
