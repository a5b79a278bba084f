"""Finds the paths that bodies follow, and finds them again when the goal or the map has changed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from gumption.core.arrays import Floats, Ints, Rows
from gumption.core.layout import FLAG, ID, Column
from gumption.expressions import terms as t
from gumption.expressions.program import Filter, Program
from gumption.expressions.scope import Linker
from gumption.movement import route
from gumption.movement.terrain import Terrain
from gumption.navigation import base
from gumption.navigation.base import Map, Query

if TYPE_CHECKING:
    from gumption.movement.body import Body

_REFUSED = {base.UNREACHABLE: route.UNREACHABLE, base.OUT_OF_BUDGET: route.OUT_OF_BUDGET}
_BITS = 1 << np.arange(route.POINTS)


class Navigator:
    def __init__(self, linker: Linker, body: Body, map_: Map, repath: int, search_limit: int | None) -> None:
        self._table, self._body, self._map = linker.table, body, map_
        self._terrain = linker.view.service(Terrain)
        self._limit = search_limit or base.NO_LIMIT
        axes = range(map_.dimensions)
        names = [
            *route.PARTS,
            *(f"{point}.{axis}" for point in ("goal", *range(route.POINTS)) for axis in axes),
        ]
        self.first = min(linker.layout.add(Column(f"@route.{name}")) for name in names)
        self._searched = [self.first + route.GOAL + axis for axis in axes]
        self._points = np.s_[self._searched[-1] + 1 : self.first + len(names)]
        # A bit for each leg that crosses ground where nobody can walk. Only a motor has to be told.
        self.links = linker.layout.add(Column("@route.links")) if body.is_driven else -1
        self._columns = np.array([body.pos, body.velocity, body.facing], np.int64)
        self._slack = 0.0 if body.integrates else max(map_.grain / 4, body.radius / 2, body.arrival)
        linker.kernels += [route.follow, *map_.kernels]

        state, ending, next_, count = (
            t.load(self.first + p) for p in (route.STATE, route.ENDING, route.NEXT, route.COUNT)
        )
        ordered = t.less(0.0, t.load(body.owner))
        following = ordered & t.equal(state, route.FOLLOWING)
        moved = ~t.all_of(
            t.equal(t.load(a), t.load(b)) for a, b in zip(body.goal, self._searched, strict=True)
        )
        phase = t.TICK + t.load(ID)
        turn = t.equal(t.floor(phase / repath) * repath, phase)
        # One that is at the point it searched for, and is still ordered on, has been moved or outrun.
        lost = ordered & (t.equal(state, route.SEARCHING) | t.equal(state, route.AT_GOAL))
        due = lost | t.less(0.0, t.load(self.first + route.QUEUED)) & following
        view, table = linker.view, linker.table
        due |= following & turn & (moved | t.load(self.first + route.STALE))
        self._due = Filter(view, table, due)
        self._following = Filter(view, table, following)
        closing = following & moved & t.equal(ending, route.AT_GOAL) & t.equal(next_ + 1, count)
        self._closing = Filter(view, table, closing)
        unchecked = following & ~t.equal(t.load(self.first + route.CHECKED), t.argument(0))
        self._key = np.zeros((1, 1))
        self._triage = Program(view, table, stores={FLAG: due | closing | unchecked})
        self._waiting = Program(view, table, stores={self.first + route.QUEUED: t.TICK + 1})

    def move(self, rows: Rows) -> None:
        self.plan(rows)
        dt = self._terrain.settings.dt
        route.follow(self._table.data, rows, self.first, self._body.pace, self._columns, dt, self._slack)

    def plan(self, rows: Rows) -> None:
        """Bring the routes up to date."""
        table, self._key[0, 0] = self._table, self._terrain.key
        self._triage.run(rows, self._key)
        if not len(rows := table.split(FLAG, 1.0, rows)[0]):
            return
        if len(following := self._following.split(rows)[0]):
            if len(unchecked := table.split(self.first + route.CHECKED, self._terrain.key, following)[1]):
                self._check(unchecked)
            if len(closing := self._closing.split(following)[0]):
                self._home_in(closing)
        if len(due := self._due.split(rows)[0]):
            self._search(due)

    def _read(self, columns: list[int], rows: Rows) -> Floats:
        return np.ascontiguousarray(self._table.data[np.array(columns)[:, None], rows].T)

    def _route_points(self, rows: Rows) -> Floats:
        """Shape (len(rows), POINTS, axes)."""
        return self._table.data[self._points, rows].T.reshape(len(rows), route.POINTS, -1)

    def _check(self, rows: Rows) -> None:
        """The map has changed. A blocked path is searched for at once, and any other on its next turn."""
        data, points = self._table.data, self._route_points(rows)
        next_, count = (data[self.first + part, rows, None] for part in (route.NEXT, route.COUNT))
        who, leg = np.nonzero((np.arange(route.POINTS) >= next_) & (np.arange(route.POINTS) < count))
        starts = np.where(
            leg[:, None] == next_[who], self._read(self._body.pos, rows)[who], points[who, leg - 1]
        )
        blocked = self._map.cast(starts, np.ascontiguousarray(points[who, leg]), self._body.radius) <= 1
        data[self.first + route.STATE, rows[who[blocked]]] = route.SEARCHING
        data[self.first + route.CHECKED, rows], data[self.first + route.STALE, rows] = self._terrain.key, 1.0

    def _home_in(self, rows: Rows) -> None:
        """On the last leg, a goal that has moved and is still in the clear needs no search."""
        goals, data = self._read(self._body.goal, rows), self._table.data
        clear = self._map.cast(self._read(self._body.pos, rows), goals, self._body.radius) > 1
        rows, goals = rows[clear], goals[clear]
        last = self._points.start + data[self.first + route.NEXT, rows].astype(np.intp) * len(self._searched)
        for axis, column in enumerate(self._searched):
            data[column, rows] = data[last + axis, rows] = goals[:, axis]

    def _search(self, rows: Rows) -> None:
        """Those who have waited longest go first, so that a budget starves nobody."""
        table, queued = self._table, self.first + route.QUEUED
        self._waiting.run(table.split(queued, 0.0, rows)[0])
        if self._terrain.budget < math.inf:
            rows = rows[np.argsort(table.data[queued, rows], kind="stable")]
        partial = table.data[self._body.partial, rows] != 0
        allowance = self._terrain.allowance(table.name)
        for wanted in (partial[0], not partial[0]):
            if allowance > 0 and len(alike := rows[partial == wanted]):
                allowance -= self._search_alike(alike, bool(wanted), allowance)

    def _search_alike(self, rows: Rows, partial: bool, allowance: float) -> float:
        data, map_, radius = self._table.data, self._map, self._body.radius
        here, goals = self._read(self._body.pos, rows), self._read(self._body.goal, rows)
        starts, aims = map_.nearest(here, radius), map_.nearest(goals, radius)
        # On a link, or between two waypoints, the only way on is to its end.
        bound = (data[self.first + route.STATE, rows] == route.FOLLOWING) & (
            ~map_.walkable(here, 0.0) if map_.roams else True
        )
        if bound.any():
            ahead = self._route_points(rows)[
                np.arange(len(rows)), data[self.first + route.NEXT, rows].astype(np.intp) % route.POINTS
            ]
            starts[bound] = ahead[bound]
        shift = np.sqrt(sum((aims[:, axis] - goals[:, axis]) ** 2 for axis in range(goals.shape[1])))
        # A goal that only the body's size keeps it from counts as reached from the nearest place that fits.
        snug = map_.walkable(goals, 0.0) & (shift <= 2 * radius + map_.grain)
        near = snug | (shift <= data[self._body.reach, rows])
        aims[~near] = goals[~near]
        found = map_.routes(starts, aims, Query(radius, True, partial, self._limit), allowance)

        done = len(found.statuses)
        rows, ends = rows[:done], found.ends
        begins = np.concatenate([[0], ends[:-1]])
        begins += (starts[:done] == here[:done]).all(axis=1) & (ends - begins > 1)
        ending = np.where(near[:done] & (shift[:done] > 0), route.BESIDE_GOAL, route.AT_GOAL)
        ending[found.statuses == base.PARTIAL] = route.PARTIAL
        ending[ends - begins > route.POINTS] = route.SEARCHING
        counts = np.minimum(ends - begins, route.POINTS)
        state = np.where(counts > 0, route.FOLLOWING, ending)
        for status, refusal in _REFUSED.items():
            state[found.statuses == status] = refusal
        places = np.arange(route.POINTS)
        source = np.concatenate([found.points, np.zeros((1, here.shape[1]))])
        points = source[np.where(places < counts[:, None], begins[:, None] + places, -1)]
        # A start and a goal in one cell need no path, and may still be a step apart.
        beside = found.statuses == base.ALREADY_THERE
        points[beside, 0], counts[beside], state[beside] = aims[:done][beside], 1, route.FOLLOWING
        data[self._points, rows] = points.reshape(done, -1).T
        data[np.array(self._searched)[:, None], rows] = goals[:done].T
        parts = (state, counts, 0.0, ending, self._terrain.key, 0.0, 0.0)
        for column, values in enumerate(parts, self.first):
            data[column, rows] = values
        if self.links >= 0 and map_.roams:
            data[self.links, rows] = self._links(here[:done], starts[:done], points, counts)
        return float(found.steps.sum())

    def _links(self, here: Floats, starts: Floats, points: Floats, counts: Ints) -> Floats:
        """The legs that are off-mesh links, and the first of a body that must get out of a wall."""
        crossing = np.zeros(points.shape[:2], np.bool_)
        if not self._map.grain:
            who, leg = np.nonzero(np.arange(route.POINTS) < counts[:, None])
            origins = np.where(leg[:, None] == 0, starts[who], points[who, leg - 1])
            crossing[who, leg] = self._map.cast(origins, points[who, leg], 0.0) <= 1
        crossing[:, 0] |= ~self._map.walkable(here, 0.0)
        bits: Floats = (crossing * _BITS).sum(axis=1)
        return bits
