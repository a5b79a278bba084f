"""Finds the paths that bodies follow, and finds them again when the goal or the map has changed.

`pairs` holds a start for each row, and after those a goal for each.
"""

import math
from typing import Final

import numpy as np

from gumption.core.layout import ID
from gumption.movement.crossings import links_remain, mark_links
from gumption.movement.legs import (
    has_strayed,
    in_walls,
    is_near_leg,
    is_on_link,
    leg_is_link,
    next_point,
    positions,
)
from gumption.movement.navigator import Navigator
from gumption.movement.route import (
    AT_GOAL,
    BESIDE_GOAL,
    CHECKED,
    COUNT,
    ENDING,
    FOLLOWING,
    GOAL,
    LEGS,
    NEXT,
    ON,
    OUT_OF_BUDGET,
    PARTIAL,
    POINTS,
    QUEUED,
    SEARCHING,
    STALE,
    STATE,
    UNREACHABLE,
    follow,
)
from gumption.movement.route_renewal import with_companions
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.threads import share, slice_count
from gumption.navigation import statuses as search
from gumption.navigation.mesh.floors import is_beside
from gumption.navigation.points import distance
from gumption.senses.world_map import WorldMap, path_allowance

# What a route may need, as bits.
_CHECK: Final = 1  # It was made for another map.
_RETARGET: Final = 2  # The goal of its last leg has moved.
_SEARCH: Final = 4
_REJOIN: Final = 8  # Its body has been moved off it.

_NANOSECONDS_TO_CLASSIFY: Final = 6.0
_NANOSECONDS_TO_FOLLOW: Final = 20.0


@kernel("void(Navigator, u4[::1])")
def navigate(navigator: Navigator, rows: Rows) -> None:
    """A whole tick of movement, for bodies that walk their paths exactly."""
    plan_routes(navigator, rows)
    slices = slice_count(navigator.view.threads, len(rows), _NANOSECONDS_TO_FOLLOW)
    data, route, pace = navigator.table.data, navigator.first, navigator.pace
    share(
        follow,
        slices,
        len(rows),
        data,
        rows,
        route,
        navigator.crossing,
        pace,
        navigator.motion,
        navigator.dt,
        navigator.slack,
        navigator.links if navigator.world_map.headroom else -1,
    )


@kernel("void(Navigator, u4[::1])")
def plan_routes(navigator: Navigator, rows: Rows) -> None:
    """Bring the routes up to date."""
    key = navigator.world_map.edit_key()
    everyone, rows = rows, _needing(navigator, rows, key, _CHECK | _RETARGET | _SEARCH | _REJOIN)
    if len(rows) == 0:
        return
    strayed = _needing(navigator, rows, key, _REJOIN)
    if len(strayed):
        _rejoin(navigator, strayed)
    unchecked = _needing(navigator, rows, key, _CHECK)
    if len(unchecked):
        _check(navigator, unchecked, key)
    outrun = _needing(navigator, rows, key, _RETARGET)
    if len(outrun):
        _retarget(navigator, outrun)
    due = _out_of_walls(navigator, _needing(navigator, rows, key, _SEARCH))
    if len(due):
        _search(navigator, with_companions(navigator, everyone, due), key)


@kernel("u4[::1](Navigator, u4[::1], f8, i8)")
def _needing(navigator: Navigator, rows: Rows, key: float, needs: int) -> Rows:
    chosen: Rows = memory.empty(len(rows), np.uint32)
    flags, count = memory.empty(len(rows), np.bool_), 0
    slices = slice_count(navigator.view.threads, len(rows), _NANOSECONDS_TO_CLASSIFY)
    share(_classify, slices, len(rows), navigator, rows, key, needs, flags)
    for i in range(len(rows)):
        if flags[i]:
            chosen[count] = rows[i]
            count += 1
    return chosen[:count]


@kernel("void(i8, i8, Navigator, u4[::1], f8, i8, b1[::1])")
def _classify(
    start: int, stop: int, navigator: Navigator, rows: Rows, key: float, needs: int, flags: Bools
) -> None:
    data, route, goal, tick = navigator.table.data, navigator.first, navigator.goal, navigator.view.state.tick
    for i in range(start, stop):
        row, found = rows[i], 0
        state = data[route + STATE, row]
        # One that is at the point it searched for, and is still ordered on, has been moved or outrun.
        search = state in (SEARCHING, AT_GOAL)
        if state == FOLLOWING:
            moved = False
            for axis in range(len(goal)):
                moved |= data[goal[axis], row] != data[route + GOAL + axis, row]
            if data[route + CHECKED, row] != key:
                found |= _CHECK
            if needs & _REJOIN and has_strayed(navigator, data, row):
                found |= _REJOIN
            last = moved and data[route + NEXT, row] + 1 == data[route + COUNT, row]
            if last and data[route + ENDING, row] == AT_GOAL:
                found |= _RETARGET
            search = data[route + QUEUED, row] > 0
            if moved or data[route + STALE, row] != 0:
                search |= (tick + int(data[ID, row])) % navigator.repath == 0
        flags[i] = data[navigator.owner, row] > 0 and (found | _SEARCH * search) & needs != 0


@kernel("void(Navigator, u4[::1])")
def _rejoin(navigator: Navigator, rows: Rows) -> None:
    """A body that has been moved keeps its route if it is still by its link, or can see its next point."""
    data, world_map = navigator.table.data, navigator.world_map
    if not world_map.free_movement and not navigator.is_exact:
        return  # It would turn back to a waypoint each time that it was jostled.
    here, ahead = positions(navigator, rows), memory.empty((len(rows), len(navigator.pos)), np.float64)
    for i in range(len(rows)):
        for axis in range(len(navigator.pos)):
            ahead[i, axis] = data[next_point(navigator, data, rows[i]) + axis, rows[i]]
    shares = memory.empty(0, np.float64)
    if world_map.free_movement:
        # The game's physics slides a body's edge along walls.
        shares = world_map.cast(here, ahead, navigator.radius if navigator.is_exact else 0.0)
    for i in range(len(rows)):
        row = rows[i]
        on_link = not world_map.free_movement or leg_is_link(navigator, data, row)
        if not (is_near_leg(navigator, data, row, True) if on_link else shares[i] > 1):
            data[navigator.first + STATE, row] = SEARCHING
        for axis in range(len(navigator.pos) if navigator.is_exact else 0):
            data[navigator.origin + axis, row] = here[i, axis]


@kernel("u4[::1](Navigator, u4[::1])")
def _out_of_walls(navigator: Navigator, rows: Rows) -> Rows:
    """The others search once they have stepped out."""
    walled, skipped = in_walls(navigator, rows), 0
    free: Rows = memory.empty(len(rows) - len(walled), np.uint32)
    for i in range(len(rows)):
        if skipped < len(walled) and rows[i] == walled[skipped]:
            navigator.table.data[navigator.first + STATE, rows[i]] = SEARCHING
            skipped += 1
        else:
            free[i - skipped] = rows[i]
    return free


@kernel("f8[:, ::1](Navigator, u4[::1])")
def _read_pairs(navigator: Navigator, rows: Rows) -> Floats:
    data, axes = navigator.table.data, len(navigator.pos)
    pairs: Floats = memory.empty((2 * len(rows), axes), np.float64)
    for i in range(len(rows)):
        for axis in range(axes):
            pairs[i, axis] = data[navigator.pos[axis], rows[i]]
            pairs[len(rows) + i, axis] = data[navigator.goal[axis], rows[i]]
    return pairs


@kernel("i8[::1](Navigator, u4[::1], f8[:, ::1], f8)")
def _blocked_legs(navigator: Navigator, rows: Rows, origins: Floats, radius: float) -> Ints:
    """A bit for each leg still to be walked that meets a wall. The first of them begins at the row's origin."""
    data, route, axes, most = navigator.table.data, navigator.first, len(navigator.pos), POINTS * len(rows)
    rays, legs, count = memory.empty((2, most, axes), np.float64), memory.empty(most, np.int64), 0
    for i in range(len(rows)):
        row = rows[i]
        first = max(int(data[route + NEXT, row]), 0)
        for leg in range(first, min(int(data[route + COUNT, row]), POINTS)):
            for axis in range(axes):
                end = route + GOAL + axes * (leg + 1) + axis
                rays[0, count, axis] = origins[i, axis] if leg == first else data[end - axes, row]
                rays[1, count, axis] = data[end, row]
            legs[count] = i * POINTS + leg
            count += 1
    shares = navigator.world_map.cast(rays[0][:count], rays[1][:count], radius)
    bits: Ints = memory.zeros(len(rows), np.int64)
    for ray in range(count):
        if shares[ray] <= 1:
            bits[legs[ray] // POINTS] |= 1 << legs[ray] % POINTS
    return bits


@kernel("void(Navigator, u4[::1], f8)")
def _check(navigator: Navigator, rows: Rows, key: float) -> None:
    """The map has changed. A blocked path is searched for at once, and any other on its next turn."""
    blocked = _blocked_legs(navigator, rows, _read_pairs(navigator, rows), navigator.radius)
    data, route = navigator.table.data, navigator.first
    for i in range(len(rows)):
        if blocked[i] & ~(
            int(data[navigator.links, rows[i]]) * navigator.world_map.revision.was_linked
        ) or not links_remain(navigator, rows[i]):
            data[route + STATE, rows[i]] = SEARCHING
        data[route + CHECKED, rows[i]], data[route + STALE, rows[i]] = key, 1.0


@kernel("void(Navigator, u4[::1])")
def _retarget(navigator: Navigator, rows: Rows) -> None:
    """On the last leg, a goal that has moved and is still in the clear needs no search."""
    data, pairs, count = navigator.table.data, _read_pairs(navigator, rows), len(rows)
    shares = navigator.world_map.cast(pairs[:count], pairs[count:], navigator.radius)
    for i in range(count):
        if shares[i] > 1 and not data[navigator.crossing + LEGS, rows[i]]:
            row = rows[i]
            searched, point = navigator.first + GOAL, next_point(navigator, data, row)
            for axis in range(len(navigator.pos)):
                data[searched + axis, row] = data[point + axis, row] = pairs[count + i, axis]


@kernel("void(Navigator, u4[::1], f8)")
def _search(navigator: Navigator, rows: Rows, key: float) -> None:
    """Those who have waited longest go first, so that a budget starves nobody."""
    data, queued = navigator.table.data, navigator.first + QUEUED
    since = memory.zeros(len(rows), np.float64)
    for i in range(len(rows) if navigator.whole_map.budget < math.inf else 0):
        if data[queued, rows[i]] == 0:
            data[queued, rows[i]] = navigator.view.state.tick + 1
        since[i] = data[queued, rows[i]]
    order, alike = sorted_order(since), memory.empty(len(rows), np.uint32)
    allowance = path_allowance(navigator.whole_map, navigator.table)
    partial = data[navigator.partial, rows[order[0]]] != 0
    for _ in range(2):
        count = 0
        for i in order:
            alike[count] = rows[i]
            count += (data[navigator.partial, rows[i]] != 0) == partial
        if allowance > 0 and count:
            allowance -= _search_batch(navigator, alike[:count], partial, allowance, key)
        partial = not partial


@kernel("i8(Navigator, u4[::1], b1, f8, f8)")
def _search_batch(navigator: Navigator, rows: Rows, partial: bool, allowance: float, key: float) -> int:
    """Gives the steps that it spent."""
    world_map, radius, count = navigator.world_map, navigator.radius, len(rows)
    pairs = _read_pairs(navigator, rows)
    fitted, walkable = world_map.nearest(pairs, radius), world_map.walkable(pairs, 0.0)
    _fit_endpoints(navigator, rows, pairs, fitted, walkable)
    # The start, the points that are kept, and one to tell whether the path goes on.
    statuses, ends, points, steps, ids = world_map.shared_routes(
        fitted[:count], fitted[count:], radius, partial, navigator.search_limit, allowance, POINTS + 2
    )
    _store_paths(navigator, rows, pairs, fitted, statuses, ends, points, ids, key)
    if (navigator.is_driven or world_map.revision.was_linked) and world_map.free_movement:
        # A body that searches from off the floor is on a link. On a mesh, so is the way to a link's end.
        links = memory.zeros(len(ends), np.int64)
        if world_map.cell_size == 0:
            links = _blocked_legs(navigator, rows[: len(ends)], fitted, 0.0)
        for i in range(len(ends)):
            bits = int(navigator.table.data[navigator.links, rows[i]]) | links[i] | (0 if walkable[i] else 1)
            navigator.table.data[navigator.links, rows[i]] = bits
    spent = 0
    for i in range(len(steps)):
        spent += steps[i]
        cramped = fitted[i, 0] != pairs[i, 0] or fitted[i, 1] != pairs[i, 1]
        if cramped and walkable[i] and world_map.free_movement:
            spent += _squeeze_out(navigator, rows[i], pairs[i : i + 1], fitted[i : i + 1])
    return spent


@kernel("i8(Navigator, i8, f8[:, ::1], f8[:, ::1])")
def _squeeze_out(navigator: Navigator, row: int, here: Floats, roomy: Floats) -> int:
    """A path begins at the nearest place with room for the body. If a wall hides that, walk there first."""
    data, route, world_map = navigator.table.data, navigator.first, navigator.world_map
    if data[route + STATE, row] != FOLLOWING or world_map.cast(here, roomy, 0.0)[0] > 1:
        return 0
    statuses, _, points, steps, _ = world_map.routes(
        here, roomy, 0.0, True, False, navigator.search_limit, math.inf
    )
    if statuses[0] != search.FOUND:
        data[route + STATE, row] = OUT_OF_BUDGET if statuses[0] == search.OUT_OF_BUDGET else UNREACHABLE
        return int(steps[0])
    count = min(len(points) - 1, POINTS)
    for number in range(count):
        for axis in range(points.shape[1]):
            data[route + GOAL + points.shape[1] * (number + 1) + axis, row] = points[number + 1, axis]
    data[route + COUNT, row], data[route + ENDING, row] = count, SEARCHING
    data[navigator.crossing + LEGS, row] = 0.0
    if navigator.is_driven or world_map.revision.was_linked:
        rows = memory.empty(1, np.uint32)
        rows[0] = row
        data[navigator.links, row] = _blocked_legs(navigator, rows, here, 0.0)[0]
    return int(steps[0])


@kernel("void(Navigator, u4[::1], f8[:, ::1], f8[:, ::1], b1[::1])")
def _fit_endpoints(navigator: Navigator, rows: Rows, pairs: Floats, fitted: Floats, walkable: Bools) -> None:
    """Change `fitted`, the nearest places with room for the body, into the pairs to search between."""
    data, world_map = navigator.table.data, navigator.world_map
    free_movement, radius = world_map.free_movement, navigator.radius
    for i in range(len(rows)):
        row, goal = rows[i], len(rows) + i
        # On a link, or between two waypoints, the only way on is to its end.
        bound = not (free_movement and walkable[i]) or is_on_link(navigator, data, row)
        bound &= data[navigator.first + STATE, row] == FOLLOWING
        for axis in range(len(navigator.pos) if bound else 0):
            fitted[i, axis] = data[next_point(navigator, data, row) + axis, row]
        within = data[navigator.reach, row]
        if not stands_for_goal(world_map, radius, fitted, pairs, goal, walkable[goal], within):
            memory.copy_into(fitted[goal], pairs[goal])


@kernel
def stands_for_goal(
    world_map: WorldMap,
    radius: float,
    fitted: Floats,
    goals: Floats,
    i: int,
    is_walkable: bool,
    within: float,
) -> bool:
    """Whether goal i counts as reached from `fitted[i]`, which is the nearest place with room for the body.

    It does if only the body's size keeps it from the goal, or if that place is `within` arriving distance.
    """
    shift, leeway = distance(fitted, i, goals, i), 2 * radius + world_map.cell_size
    is_near = is_walkable and shift <= leeway
    if world_map.headroom:
        is_near = is_beside(fitted[i], goals[i], max(leeway, world_map.leeway), world_map.headroom)
    return is_near or shift <= within


@kernel("void(Navigator, u4[::1], f8[:, ::1], f8[:, ::1], i8[::1], i8[::1], f8[:, ::1], i8[::1], f8)")
def _store_paths(
    navigator: Navigator,
    rows: Rows,
    pairs: Floats,
    fitted: Floats,
    statuses: Ints,
    ends: Ints,
    points: Floats,
    ids: Ints,
    key: float,
) -> None:
    """Store the paths that were found, which under a budget are those of the first rows only."""
    route, axes = navigator.first, len(navigator.pos)
    data, first = navigator.table.data, route + GOAL + axes
    for i in range(len(statuses)):
        row, goal, status = rows[i], len(rows) + i, statuses[i]
        begin, at_start, ending = ends[i - 1] if i else 0, True, AT_GOAL
        for axis in range(axes):
            at_start &= fitted[i, axis] == pairs[i, axis]
            data[route + GOAL + axis, row] = pairs[goal, axis]
            data[navigator.origin + axis, row] = pairs[i, axis]
            if abs(fitted[goal, axis] - pairs[goal, axis]) > 0:
                ending = BESIDE_GOAL
        if at_start and ends[i] - begin > 1:
            begin += 1
        count = ends[i] - begin
        if count > POINTS:
            count, ending = POINTS, SEARCHING
        elif status == search.PARTIAL:
            ending = PARTIAL
        for number in range(POINTS):
            for axis in range(axes):
                data[first + number * axes + axis, row] = (
                    points[begin + number, axis] if number < count else 0.0
                )
        state = FOLLOWING if count else ending
        if status == search.UNREACHABLE:
            state = UNREACHABLE
        elif status == search.OUT_OF_BUDGET:
            state = OUT_OF_BUDGET
        elif status == search.ALREADY_THERE:  # A start and a goal in one cell may still be a step apart.
            state, count = FOLLOWING, 1
            for axis in range(axes):
                data[first + axis, row] = fitted[goal, axis]
        goes_on = data[route + STATE, row] == FOLLOWING and is_on_link(navigator, data, row) and not at_start
        data[route + STATE, row], data[route + COUNT, row], data[route + ENDING, row] = state, count, ending
        data[navigator.links, row], data[navigator.crossing + LEGS, row] = goes_on, goes_on << ON
        if len(ids):
            mark_links(navigator, row, ids[begin : min(begin + count, ends[i])])
        data[route + NEXT, row] = data[route + STALE, row] = data[route + QUEUED, row] = 0.0
        data[route + CHECKED, row] = key
