"""Bodies that enter and leave links: the events, the queue for a link that is full, and the handover to `on_link`.

A route marks which of its legs are links, and finds each link again by its ends. This runs after the tick's steps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.core.event_log import record_events
from gumption.core.layout import ID
from gumption.movement.legs import is_handed_over, is_on_link
from gumption.movement.navigator import Navigator
from gumption.movement.route import (
    ENDS,
    FOLLOWING,
    GOAL,
    HANDED_TO,
    HANDLED,
    HANDLER,
    HELD,
    LEGS,
    LINK,
    LINK_TYPE,
    NEXT,
    ON,
    POINTS,
    SEARCHING,
    STATE,
)
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.link_graph import END, START, LinkGraph
from gumption.navigation.map_kernels import link_graph

_wide: Any = np.int64


class Crossings(Struct):
    navigators: Sequence[Navigator]  # Of all kinds, since they share a link's capacity.


@kernel("i8(Navigator, LinkGraph, i8, i8)")
def _way_of(navigator: Navigator, graph: LinkGraph, row: int, leg: int) -> int:
    """The open way that a leg is, or -1. Of those with the same ends, a search takes the cheapest."""
    data, axes, points, best, least = navigator.table.data, len(navigator.pos), graph.points, -1, math.inf
    end = navigator.first + GOAL + axes * (leg + 1)
    begin, x = end - axes if leg else navigator.origin, data[end, row]
    for way in range(graph.link_count):
        if points[way, END, 0] != x:
            continue
        is_same, squared = True, 0.0
        for axis in range(axes):
            is_same &= points[way, END, axis] == data[end + axis, row]
            offset = points[way, START, axis] - data[begin + axis, row]
            squared += offset * offset
        # A first leg begins where the body was last seen, which may be a little way off the link's start.
        if (
            is_same
            and (squared == 0 or leg == 0)
            and (squared < least or (squared == least and graph.costs[way] < graph.costs[best]))
        ):
            best, least = way, squared
    return best if least <= max(navigator.link_slack, navigator.slack) ** 2 else -1


@kernel
def _is_handled(navigator: Navigator, data: Floats, row: int, type_: float) -> bool:
    found = False
    for bit in range(len(navigator.handled_types)):
        is_mine = data[navigator.handler + HANDLER, row] == data[navigator.owner, row]
        found |= (
            is_mine
            and navigator.handled_types[bit] == type_
            and int(data[navigator.handler + HANDLED, row]) >> bit & 1 == 1
        )
    return found


@kernel("void(Navigator, i8, i8[::1])")
def mark_links(navigator: Navigator, row: int, ids: Ints) -> None:
    """For a route that has just been stored, with the link that ends at each of its points."""
    data = navigator.table.data
    links, legs = int(data[navigator.links, row]), int(data[navigator.crossing + LEGS, row])
    for leg in range(len(ids)):
        if ids[leg]:
            graph = link_graph(navigator.world_map.kernels, navigator.radius, False)
            way = _way_of(navigator, graph, row, leg)
            stops = way >= 0 and (
                graph.capacities[way] > 0 or _is_handled(navigator, data, row, graph.types[way])
            )
            if is_handed_over(navigator, data, row):  # A node of its `on_link` is walking it across.
                links |= 1 << leg
            else:
                links, legs = links | 1 << leg, legs | 1 << leg | stops << HELD + leg
    data[navigator.links, row], data[navigator.crossing + LEGS, row] = links, legs


@kernel("b1(Navigator, i8)")
def links_remain(navigator: Navigator, row: int) -> bool:
    """Whether all that its route has yet to enter are still open."""
    legs = int(navigator.table.data[navigator.crossing + LEGS, row])
    for leg in range(POINTS if legs else 0):
        if (
            legs >> leg & 1
            and _way_of(navigator, link_graph(navigator.world_map.kernels, navigator.radius, False), row, leg)
            < 0
        ):
            return False
    return True


@kernel("f8[::1](Crossings)")
def _taken(crossings: Crossings) -> Floats:
    """The link of each body that is on one, and then room for as many more as there are bodies. It ends with 0."""
    room = 1
    for number in range(len(crossings.navigators)):
        room += 2 * crossings.navigators[number].table.size
    links: Floats = memory.zeros(room, np.float64)
    count = 0
    for number in range(len(crossings.navigators)):
        navigator = crossings.navigators[number]
        data = navigator.table.data
        for row in range(navigator.table.size):
            if data[ID, row] > 0 and data[navigator.crossing + LINK, row]:
                links[count], count = data[navigator.crossing + LINK, row], count + 1
    return links


@kernel("void(Navigator, i8, i8)")
def _record(navigator: Navigator, row: int, event: int) -> None:
    data, rows, cells = navigator.table.data, memory.empty(1, np.uint32), memory.empty((2, 1), np.float64)
    rows[0], cells[0, 0], cells[1, 0] = (
        row,
        data[navigator.crossing + LINK, row],
        data[navigator.crossing + LINK_TYPE, row],
    )
    record_events(navigator.view.state.event_log, event, navigator.table, rows, cells)
    if event == navigator.left:
        data[navigator.crossing + LINK, row] = data[navigator.crossing + LINK_TYPE, row] = 0.0


@kernel("void(Crossings, Navigator, u4[::1])")
def cross_links(crossings: Crossings, navigator: Navigator, rows: Rows) -> None:
    """Those who wait for a link that is full enter it in entity order."""
    data, route, crossing, taken = (
        navigator.table.data,
        navigator.first,
        navigator.crossing,
        memory.empty(0, np.float64),
    )
    for number in range(len(rows)):
        row = _wide(rows[number])
        legs = int(data[crossing + LEGS, row])
        if (legs == 0 and data[crossing + LINK, row] == 0) or is_handed_over(navigator, data, row):
            continue
        is_following = data[navigator.owner, row] > 0 and data[route + STATE, row] == FOLLOWING
        current = int(data[route + NEXT, row])
        if data[crossing + LINK, row] and not (is_following and is_on_link(navigator, data, row)):
            _record(navigator, row, navigator.left)
            legs &= (1 << ON) - 1
        for leg in range(min(current + 2 * is_following, POINTS)):
            if not legs >> leg & 1:
                continue
            graph = link_graph(navigator.world_map.kernels, navigator.radius, False)
            way = _way_of(navigator, graph, row, leg)
            if way < 0:
                data[route + STATE, row], is_following = (
                    SEARCHING if is_following else data[route + STATE, row],
                    False,
                )
                break
            is_held, count, users = legs >> HELD + leg & 1 == 1 and leg >= current, 0, 0
            if is_held and graph.capacities[way]:
                taken = taken if len(taken) else _taken(crossings)
                while taken[count]:
                    count, users = count + 1, users + (taken[count] == graph.ids[way])
                if users >= graph.capacities[way]:
                    if navigator.advanced >= 0:  # Waiting its turn is not being blocked.
                        data[navigator.advanced, row] = navigator.view.state.tick
                    break
            if leg > current:
                break
            data[crossing + LINK, row], data[crossing + LINK_TYPE, row] = graph.ids[way], graph.types[way]
            _record(navigator, row, navigator.entered)
            legs &= ~(1 << leg | 1 << HELD + leg)
            if leg < current:
                _record(navigator, row, navigator.left)
                continue
            legs |= leg + 1 << ON
            if is_held and graph.capacities[way]:
                taken[count] = graph.ids[way]
            if is_held and _is_handled(navigator, data, row, graph.types[way]):
                data[navigator.handler + HANDED_TO, row], axes = (
                    data[navigator.owner, row],
                    len(navigator.pos),
                )
                data[navigator.owner, row] = data[navigator.pace, row] = data[route + STATE, row] = 0.0
                for part in range(2 * axes):
                    data[navigator.handler + ENDS + part, row] = graph.points[
                        way, START + part // axes, part % axes
                    ]
            break
        data[crossing + LEGS, row] = legs if is_following else 0
