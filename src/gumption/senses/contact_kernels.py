"""Finds what each agent would perceive if there were no walls."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.layout import ID
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.maths import cos
from gumption.native.sorting import first_row_from
from gumption.senses.bands import FEW
from gumption.senses.buffer import copy_rows, in_use
from gumption.senses.slots import (
    CARRIES,
    CONTACT_WIDTH,
    DISTANCE,
    FRIENDLY,
    IN_SIGHT,
    IS_NOISE,
    LISTENER,
    OWN_CONE,
    OWN_HEARING,
    OWN_SIGHT,
    PROVOKED,
    SLOT_WIDTH,
    TARGET,
    TARGET_AT,
    WHO,
)
from gumption.senses.stimuli import ALONG, AUDIBLE, BAND, FACTION, PLACE, SOURCE
from gumption.senses.surroundings import Targets
from gumption.senses.throng_sight import in_cone, pick_targets, target_tree
from gumption.senses.tuning import Tuning, attitude_to, point_in, point_of, squared_gap
from gumption.senses.world_map import WorldMap

# Beyond either of these, an agent is in a throng.
_MOST_CONTACTS = 256
_MOST_TRIED = 4096
_EDGE = 1e-12  # So that a target on the cone's edge is seen, however the cosine rounds.


@kernel(inline=True)
def _first_from(targets: Floats, low: int, high: int, band: float, along: float) -> int:
    return first_row_from(targets, low, high, BAND, ALONG, band, along)


@kernel("f8[:, ::1](Tuning, f8[:, ::1], u4[::1], b1[::1], Targets, Targets, WorldMap, b1)")
def find_contacts(
    my: Tuning,
    data: Floats,
    rows: Rows,
    scans: Bools,
    entities: Targets,
    noises: Targets,
    world_map: WorldMap,
    thins: bool,
) -> Floats:
    """By agent, with entities before noises. An agent that does not scan on this tick finds only noises.

    If it `thins`, an agent in a throng finds only the entities that could be in its memory afterwards.
    """
    dimensions, sight, attitudes = my.dimensions, my.sight, my.attitudes
    pairs, cone, hearing = in_use(my.pairs), my.cone, 1.0
    cosine = cos(cone * (math.pi / 360.0)) - _EDGE
    parts = 2 if my.hears and noises.rows.used else 1
    contacts: Floats = memory.empty((len(rows) + FEW, CONTACT_WIDTH), np.float64)
    count, picked = 0, memory.empty(2 * my.slots, np.int64)
    nodes, order, by_slot = memory.empty((0, 0), np.float64), picked, picked
    for number in range(len(rows)):
        if my.own >= 0 and scans[number]:
            sight, hearing = data[my.own + OWN_SIGHT, rows[number]], data[my.own + OWN_HEARING, rows[number]]
            if data[my.own + OWN_CONE, rows[number]] != cone:
                cone = data[my.own + OWN_CONE, rows[number]]
                cosine = cos(cone * (math.pi / 360.0)) - _EDGE
        for part in range(0 if scans[number] else 1, parts):
            row, listed = rows[number], noises if part else entities
            me, here = data[ID, row], point_in(data, my.pos, row, dimensions)
            targets, reach = in_use(listed.rows), listed.reach
            i, stop = 0, len(targets)
            banded, left, right, last = stop > FEW, 0.0, 0.0, 0.0
            if banded:
                u, v = data[my.pos + my.across, row], data[my.pos + my.down, row]
                left, right, last = u - reach, u + reach, np.floor((v + reach) / reach)
                i = _first_from(targets, i, stop, np.floor((v - reach) / reach), left)
            first, tried, is_picked = count, 0, False
            may_thin = thins and part == 0 and stop > _MOST_CONTACTS
            while i < stop:
                if may_thin and (count - first > _MOST_CONTACTS or tried > _MOST_TRIED):
                    if len(nodes) == 0:
                        nodes, order, by_slot = target_tree(targets)
                    stop = pick_targets(
                        my, world_map, data, row, sight, cone, cosine, hearing, targets, nodes, order, by_slot, picked
                    )  # fmt: skip
                    i, count, is_picked, banded, may_thin = 0, first, True, False, False
                    continue
                if banded:
                    if not targets[i, BAND] <= last:
                        break
                    if targets[i, ALONG] < left or targets[i, ALONG] > right:
                        onward = left if targets[i, ALONG] < left else math.inf
                        i = _first_from(targets, i + 1, stop, targets[i, BAND], onward)
                        continue
                target = picked[i] if is_picked else i
                i, tried = i + 1, tried + 1
                there = point_of(targets, target, PLACE)
                squared = squared_gap(here, there)
                if not squared <= reach * reach or targets[target, SOURCE] == me:
                    continue
                distance, in_sight = math.sqrt(squared), False
                if part == 0 and distance <= sight:
                    facing = point_in(data, my.facing, row, dimensions)
                    in_sight = in_cone(here, facing, there, distance, cone, cosine)
                audible = targets[target, AUDIBLE] * (1.0 if part else hearing)
                if not (in_sight or distance <= audible):
                    continue
                if part == 0:
                    own = data[my.faction, row] if my.faction >= 0 else 0.0
                    attitude = attitude_to(attitudes, pairs, targets[target, FACTION], own)
                    noticed = targets[target, FACTION] != 0.0 and my.notices >> attitude & 1 != 0
                    if not noticed and attitude != FRIENDLY:
                        for slot in range(my.memory, my.memory + my.slots * SLOT_WIDTH, SLOT_WIDTH):
                            if data[slot + WHO, row] == targets[target, SOURCE]:
                                noticed = data[slot + PROVOKED, row] != 0.0
                    if not noticed:
                        continue
                if count == len(contacts):
                    larger = memory.empty((4 * count, CONTACT_WIDTH), np.float64)
                    copy_rows(larger, contacts)
                    contacts = larger
                contact = contacts[count]
                contact[LISTENER], contact[TARGET], contact[IS_NOISE] = row, targets[target, SOURCE], part
                contact[IN_SIGHT], contact[DISTANCE] = in_sight, distance
                contact[CARRIES] = audible
                contact[TARGET_AT], contact[TARGET_AT + 1], contact[TARGET_AT + 2] = there
                count += 1
    return contacts[:count]
