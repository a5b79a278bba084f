"""For an agent among very many targets, finds just those that could be in its memory after this tick.

Those are the ones that it remembers, the nearest hostiles that it perceives, and the nearest others if room is left.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import SLOTS
from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.senses.buffer import in_use
from gumption.senses.slots import HOSTILE, SLOT_WIDTH, WHO
from gumption.senses.spatial_kernels import Point
from gumption.senses.stimuli import AUDIBLE, FACTION, PLACE, SOURCE
from gumption.senses.tuning import Tuning, attitude_to, point_in, point_of, squared_gap
from gumption.senses.world_map import WorldMap

# A node of the tree: the least and the most of x, y, z and the faction, and its stretch of the order of targets.
_LOW, _HIGH, _LOUDEST, _FIRST, _END, _CHILDREN, _NODE_WIDTH = 0, 4, 8, 9, 10, 11, 12
_FACTION_AXIS = 3
_LEAF = 12
_SLACK = 1e-9

# One agent's sight range, its cone in degrees, the cosine of half that, and what it multiplies AUDIBLE by.
_Senses: TypeAlias = tuple[float, float, float, float]
_Tree: TypeAlias = tuple[Floats, Floats, Ints]  # The targets, and the nodes and order of `target_tree`.


@kernel(inline=True)
def in_cone(here: Point, facing: Point, there: Point, distance: float, cone: float, cosine: float) -> bool:
    ahead = (
        facing[0] * (there[0] - here[0]) + facing[1] * (there[1] - here[1]) + facing[2] * (there[2] - here[2])
    )
    least = cosine * distance * math.sqrt(squared_gap(facing, (0.0, 0.0, 0.0)))
    return ahead >= least or distance == 0.0 or cone == 360.0


@kernel(inline=True)
def _key(targets: Floats, target: int, axis: int) -> float:
    return float(targets[target, FACTION if axis == _FACTION_AXIS else PLACE + axis])


@kernel("(f8[:, ::1], i8[::1], i8[::1])(f8[:, ::1])")
def target_tree(targets: Floats) -> tuple[Floats, Ints, Ints]:
    """Nodes that halve the targets by faction and then by place; their order; and by slot, the target or -1."""
    count, last_slot = len(targets), 0
    nodes: Floats = memory.empty((2 * count + 1, _NODE_WIDTH), np.float64)
    order: Ints = memory.empty(count, np.int64)
    for i in range(count):
        order[i], last_slot = i, max(last_slot, int(targets[i, SOURCE]) & (SLOTS - 1))
    by_slot: Ints = memory.empty(last_slot + 1, np.int64)
    for i in range(len(by_slot)):
        by_slot[i] = -1
    for i in range(count):
        by_slot[int(targets[i, SOURCE]) & (SLOTS - 1)] = i
    nodes[0, _FIRST], nodes[0, _END], number, made = 0, count, 0, 1
    while number < made:
        node, number = nodes[number], number + 1
        first, end, widest, loudest = int(node[_FIRST]), int(node[_END]), 0, 0.0
        for axis in range(_FACTION_AXIS + 1):
            low, high = math.inf, -math.inf
            for i in range(first, end):
                low, high = min(low, _key(targets, order[i], axis)), max(high, _key(targets, order[i], axis))
            node[_LOW + axis], node[_HIGH + axis] = low, high
            if high - low > (0.0 if axis == _FACTION_AXIS else node[_HIGH + widest] - node[_LOW + widest]):
                widest = axis
        for i in range(first, end):
            loudest = max(loudest, targets[order[i], AUDIBLE])
        low, high, node[_CHILDREN], node[_LOUDEST] = node[_LOW + widest], node[_HIGH + widest], 0, loudest
        if not low < high or (end - first <= _LEAF and widest != _FACTION_AXIS):
            continue
        cut, middle = first, max(low, low / 2 + high / 2)
        for i in range(first, end):
            key = _key(targets, order[i], widest)
            if key <= middle and key < high:
                order[cut], order[i] = order[i], order[cut]
                cut += 1
        nodes[made, _FIRST], nodes[made, _END] = first, cut
        nodes[made + 1, _FIRST], nodes[made + 1, _END] = cut, end
        node[_CHILDREN], made = made, made + 2
    return nodes[:made], order, by_slot


@kernel(inline=True)
def _squared_gap_to(node: Floats, here: Point) -> float:
    x = min(max(here[0], node[_LOW]), node[_HIGH])
    y = min(max(here[1], node[_LOW + 1]), node[_HIGH + 1])
    return squared_gap(here, (x, y, min(max(here[2], node[_LOW + 2]), node[_HIGH + 2])))


@kernel(inline=True)
def _may_be_in_cone(
    node: Floats, here: Point, facing: Point, gap: float, sight: float, cosine: float
) -> bool:
    ahead = 0.0
    for axis in range(3):
        ahead += facing[axis] * (node[(_HIGH if facing[axis] > 0.0 else _LOW) + axis] - here[axis])
    least = cosine * (gap if cosine > 0.0 else sight) * math.sqrt(squared_gap(facing, (0.0, 0.0, 0.0)))
    return gap <= sight and (gap == 0.0 or cosine <= -1.0 or not ahead < least - _SLACK * abs(least))


@kernel("b1(Tuning, WorldMap, f8[:, ::1], i8, f8[::1])")
def _is_clear(my: Tuning, world_map: WorldMap, data: Floats, row: int, target: Floats) -> bool:
    axes = world_map.axis_numbers
    line = memory.empty((2, 1, len(axes)), np.float64)
    for k in range(len(axes)):
        line[0, 0, k] = data[my.pos + axes[k], row] if axes[k] < my.dimensions else 0.0
        line[1, 0, k] = target[PLACE + axes[k]]
    line[0, 0, -1] += my.eye_rise
    return bool(world_map.sight(line[0], line[1])[0] > 1.0)


@kernel
def _nearest_perceived(
    my: Tuning,
    world_map: WorldMap,
    data: Floats,
    row: int,
    senses: _Senses,
    tree: _Tree,
    hostile: bool,
    found: Ints,
) -> int:
    """Fill `found`, nearest first, with targets that are `hostile` or with ones that are not. Gives how many."""
    (sight, cone, cosine, hearing), (targets, nodes, order) = senses, tree
    here, facing = point_in(data, my.pos, row, my.dimensions), point_in(data, my.facing, row, my.dimensions)
    own, pairs = data[my.faction, row] if my.faction >= 0 else 0.0, in_use(my.pairs)
    squares, waiting = memory.empty(len(found), np.float64), memory.empty(len(nodes), np.int64)
    waiting[0], depth, count, worst = 0, 1, 0, math.inf
    while depth:
        depth -= 1
        node = nodes[waiting[depth]]
        least, faction = _squared_gap_to(node, here), node[_LOW + _FACTION_AXIS]
        if not least < worst:
            continue
        gap = math.sqrt(least)
        if not (gap < node[_LOUDEST] * hearing or _may_be_in_cone(node, here, facing, gap, sight, cosine)):
            continue
        if faction == node[_HIGH + _FACTION_AXIS]:
            attitude = attitude_to(my.attitudes, pairs, faction, own)
            if faction == 0.0 or my.notices >> attitude & 1 == 0 or (attitude == HOSTILE) != hostile:
                continue
        if node[_CHILDREN]:
            child = int(node[_CHILDREN])
            nearer = int(_squared_gap_to(nodes[child + 1], here) < _squared_gap_to(nodes[child], here))
            waiting[depth], waiting[depth + 1] = child + 1 - nearer, child + nearer
            depth += 2
            continue
        for i in range(int(node[_FIRST]), int(node[_END])):
            if not least < worst:
                break
            target = order[i]
            there = point_of(targets, target, PLACE)
            squared = squared_gap(here, there)
            if not squared < worst or targets[target, SOURCE] == data[ID, row]:
                continue
            distance, audible = math.sqrt(squared), targets[target, AUDIBLE] * hearing
            perceived = distance < audible or (
                distance <= sight and in_cone(here, facing, there, distance, cone, cosine)
            )
            if perceived and distance != 0.0 and world_map.has_map:
                perceived = distance < audible * my.through_walls or _is_clear(
                    my, world_map, data, row, targets[target]
                )
            if not perceived:
                continue
            count = min(count + 1, len(found))
            place = count - 1
            while place and squares[place - 1] > squared:
                squares[place], found[place] = squares[place - 1], found[place - 1]
                place -= 1
            squares[place], found[place] = squared, target
            if count == len(found):
                worst = squares[count - 1]
    return count


@kernel(
    "i8(Tuning, WorldMap, f8[:, ::1], i8, f8, f8, f8, f8, f8[:, ::1], f8[:, ::1], i8[::1], i8[::1], i8[::1])"
)
def pick_targets(
    my: Tuning,
    world_map: WorldMap,
    data: Floats,
    row: int,
    sight: float,
    cone: float,
    cosine: float,
    hearing: float,
    targets: Floats,
    nodes: Floats,
    order: Ints,
    by_slot: Ints,
    picked: Ints,
) -> int:
    """`picked` has room for twice the memory's slots. Gives how many it holds."""
    senses, tree, count = (sight, cone, cosine, hearing), (targets, nodes, order), 0
    for turn in range(2):
        if count < my.slots:
            room = picked[count : my.slots]
            count += _nearest_perceived(my, world_map, data, row, senses, tree, turn == 0, room)
    for slot in range(my.memory, my.memory + my.slots * SLOT_WIDTH, SLOT_WIDTH):
        who = data[slot + WHO, row]
        target = by_slot[min(int(who) & (SLOTS - 1), len(by_slot) - 1)]
        is_new = target >= 0 and targets[target, SOURCE] == who
        for i in range(count):
            is_new &= picked[i] != target
        if is_new:
            picked[count], count = target, count + 1
    return count
