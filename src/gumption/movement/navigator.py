"""Finds the paths that bodies follow, and finds them again when the goal or the map has changed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from gumption.core.layout import Column
from gumption.movement import route
from gumption.movement import route_kernels as k
from gumption.native.arrays import Floats, Ints, Rows
from gumption.navigation import base
from gumption.navigation.base import Map, Query
from gumption.senses.linker import SpatialLinker

if TYPE_CHECKING:
    from gumption.movement.body import Body

_BITS = 1 << np.arange(route.POINTS)


class Navigator:
    def __init__(
        self, linker: SpatialLinker, body: Body, map_: Map, repath: int, search_limit: int | None
    ) -> None:
        self._table, self._body, self._map = linker.table, body, map_
        self._world_map = linker.world_map
        self._limit = search_limit or base.NO_LIMIT
        axes = range(map_.dimensions)
        names = [
            *route.PARTS,
            *(f"{point}.{axis}" for point in ("goal", *range(route.POINTS)) for axis in axes),
        ]
        self.first = min(linker.layout.add(Column(f"@route.{name}")) for name in names)
        self._points = np.s_[self.first + route.GOAL + len(axes) : self.first + len(names)]
        # A bit for each leg that crosses ground where nobody can walk. Only a motor has to be told.
        self.links = linker.layout.add(Column("@route.links")) if body.is_driven else -1
        self._columns = np.array([body.pos, body.velocity, body.facing], np.int64)
        self._slack = 0.0 if body.integrates else max(map_._grain / 4, body.radius / 2, body.arrival)
        self._state, self._repath = linker.view.state, repath
        pairs = (column for pair in zip(body.pos, body.goal, strict=True) for column in pair)
        self._at = np.array([self.first, body.owner, body.reach, *pairs], np.int64)
        linker.kernels += [route.follow, *k.KERNELS, *map_._kernels]

    def move(self, rows: Rows) -> None:
        self.plan(rows)
        dt = self._world_map.settings.dt
        route.follow(self._table.data, rows, self.first, self._body.pace, self._columns, dt, self._slack)

    def plan(self, rows: Rows) -> None:
        """Bring the routes up to date."""
        chores = np.empty((k.CHORES, len(rows)), np.uint32)
        unchecked, closing, due = self._triage(rows, chores)
        if unchecked:
            self._check(chores[0, :unchecked])
            _, closing, due = self._triage(rows, chores)
        if closing:
            pairs = self._pairs(chores[1, :closing])
            shares = self._map._cast(pairs[:closing], pairs[closing:], self._body.radius)
            k.home_in(self._table.data, chores[1, :closing], self._at, shares)
            _, _, due = self._triage(rows, chores)
        if due:
            self._search(chores[2, :due])

    def _triage(self, rows: Rows, chores: Rows) -> tuple[int, int, int]:
        key, tick = self._world_map.key, self._state.tick
        return k.triage(self._table.data, rows, self._at, key, tick, self._repath, chores)

    def _pairs(self, rows: Rows) -> Floats:
        """The bodies' positions, and after those their goals."""
        pairs = np.empty((2 * len(rows), self._map.dimensions))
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
        blocked = self._map._cast(starts, np.ascontiguousarray(points[who, leg]), self._body.radius) <= 1
        data[self.first + route.STATE, rows[who[blocked]]] = route.SEARCHING
        data[self.first + route.CHECKED, rows], data[self.first + route.STALE, rows] = (
            self._world_map.key,
            1.0,
        )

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
                allowance -= self._search_alike(alike, bool(wanted), allowance)

    def _search_alike(self, rows: Rows, partial: bool, allowance: float) -> float:
        data, map_, radius = self._table.data, self._map, self._body.radius
        pairs, count = self._pairs(rows), len(rows)
        fitted, walkable = map_._nearest(pairs, radius), map_._walkable(pairs, 0.0)
        k.aim(data, rows, self._at, pairs, fitted, walkable, map_._roams, 2 * radius + map_._grain)
        found = map_._routes(
            fitted[:count], fitted[count:], Query(radius, True, partial, self._limit), allowance
        )
        statuses, ends, points = found.statuses, found.ends, np.ascontiguousarray(found.points)
        k.keep(data, rows, self._at, pairs, fitted, statuses, ends, points, self._world_map.key)
        if self.links >= 0 and map_._roams:
            rows, walled_in = rows[: len(ends)], ~walkable[: len(ends)]
            # The way out of a wall counts as a link. A grid has no others.
            data[self.links, rows] = walled_in if map_._grain else self._links(rows, fitted) | walled_in
        return float(found.steps.sum())

    def _links(self, rows: Rows, starts: Floats) -> Ints:
        """A bit for each leg that is an off-mesh link."""
        points = self._route_points(rows)
        crossing = np.zeros(points.shape[:2], np.bool_)
        who, leg = np.nonzero(
            np.arange(route.POINTS) < self._table.data[self.first + route.COUNT, rows, None]
        )
        origins = np.where(leg[:, None] == 0, starts[who], points[who, leg - 1])
        crossing[who, leg] = self._map._cast(origins, np.ascontiguousarray(points[who, leg]), 0.0) <= 1
        bits: Ints = (crossing * _BITS).sum(axis=1)
        return bits
