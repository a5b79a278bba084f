"""Kernels that find what each agent would perceive if there were no walls."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import SLOTS
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.maths import cos
from gumption.senses import tuning
from gumption.senses.bands import FEW
from gumption.senses.slots import DISTANCE, FRIENDLY, IN_SIGHT, LISTENER, PROVOKED, SLOT_WIDTH, TARGET, WHO
from gumption.senses.stimuli import ALONG, AUDIBLE, BAND, FACTION, PLACE, SOURCE
from gumption.senses.tuning import Tunings, attitude_to, point_in, point_of, squared_gap

TUNING = tuning.TUNING  # The signatures name it.
_TABLE = "f8[:, ::1]"
_ORIGIN = (0.0, 0.0, 0.0)
_EDGE = 1e-12  # So that a target on the cone's edge is seen, however the cosine rounds.


@kernel(f"i8({_TABLE}, u4[::1], TUNING[::1], {_TABLE}, {_TABLE}, f8[::1], {_TABLE})")
def gather_noticeable(
    data: Floats,
    rows: Rows,
    tunings: Tunings,
    attitudes: Floats,
    view: Floats,
    provokers: Floats,
    targets: Floats,
) -> int:
    """List the entities that any of these agents might notice. `provokers` is all zeros, before and after."""
    my = tunings[0]
    for row in rows:
        for slot in range(my["memory"], my["memory"] + my["slots"] * SLOT_WIDTH, SLOT_WIDTH):
            if data[slot + WHO, row] == 0.0:
                break
            if data[slot + PROVOKED, row] != 0.0:
                provokers[min(int(data[slot + WHO, row]) & (SLOTS - 1), view.shape[1] - 1)] = 1.0
    ids, factions = view[my["seen_id"]], view[my["seen_faction"] + 1]
    count, latest, wanted = 0, 0.0, False
    for i in range(len(ids)):
        faction = factions[i]
        if faction != latest:
            # Whether an unlisted faction is neutral or friendly depends on who looks.
            latest = faction
            either = 1 << attitude_to(attitudes, faction, 0.0) | 1 << attitude_to(attitudes, faction, faction)
            wanted = faction != 0.0 and either & my["notices"] != 0
        if not (wanted or provokers[i] != 0.0):
            continue
        provokers[i] = 0.0
        place = point_in(view, my["seen_pos"] + 1, i, my["dimensions"])
        if ids[i] > 0.0 and squared_gap(place, place) == 0.0:
            audible = my["hearing"]
            if my["seen_velocity"] >= 0:
                velocity = point_in(view, my["seen_velocity"] + 1, i, my["dimensions"])
                if math.sqrt(squared_gap(velocity, _ORIGIN)) >= my["running_speed"] * (1.0 - _EDGE):
                    audible *= my["running_factor"]
            for axis in range(3):
                targets[count, PLACE + axis] = place[axis]
            targets[count, SOURCE], targets[count, AUDIBLE], targets[count, FACTION] = (
                ids[i],
                audible,
                faction,
            )
            count += 1
    return count


@kernel(inline=True)
def _first_from(targets: Floats, low: int, high: int, band: float, along: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        if targets[middle, BAND] < band or (targets[middle, BAND] == band and targets[middle, ALONG] < along):
            low = middle + 1
        else:
            high = middle
    return low


@kernel(
    f"i8({_TABLE}, u4[::1], TUNING[::1], {_TABLE}, i8, {_TABLE}, i8, f8, f8, i8[::1], {_TABLE}, {_TABLE}, {_TABLE})"
)
def find_contacts(
    data: Floats,
    rows: Rows,
    tunings: Tunings,
    attitudes: Floats,
    tick: int,
    targets: Floats,
    entities: int,
    entity_reach: float,
    noise_reach: float,
    axes: Ints,
    contacts: Floats,
    starts: Floats,
    ends: Floats,
) -> int:
    """`targets` holds `entities` entities and then the noises, each in bands as wide as their reach.

    Gives the number of contacts, which may be more than there was room for.
    """
    my = tunings[0]
    dimensions, sight, every = my["dimensions"], my["sight"], my["every"]
    cosine = cos(my["cone"] * (math.pi / 360.0)) - _EDGE
    count = 0
    for row in rows:
        me, here = data[ID, row], point_in(data, my["pos"], row, dimensions)
        scans = every == 1 or (tick + int(me)) % every == 0
        for part in range(0 if scans else 1, 2 if entities < len(targets) else 1):
            i, stop, reach = (entities, len(targets), noise_reach) if part else (0, entities, entity_reach)
            banded, left, right, last = stop - i > FEW, 0.0, 0.0, 0.0
            if banded:
                u, v = data[my["pos"] + my["across"], row], data[my["pos"] + my["down"], row]
                left, right, last = u - reach, u + reach, np.floor((v + reach) / reach)
                i = _first_from(targets, i, stop, np.floor((v - reach) / reach), left)
            while i < stop:
                if banded:
                    if not targets[i, BAND] <= last:
                        break
                    if targets[i, ALONG] < left or targets[i, ALONG] > right:
                        onward = left if targets[i, ALONG] < left else math.inf
                        i = _first_from(targets, i + 1, stop, targets[i, BAND], onward)
                        continue
                target = i
                i += 1
                there = point_of(targets, target, PLACE)
                squared = squared_gap(here, there)
                if not squared <= reach * reach or targets[target, SOURCE] == me:
                    continue
                distance, in_sight = math.sqrt(squared), False
                if part == 0 and distance <= sight:
                    x, y, z = facing = point_in(data, my["facing"], row, dimensions)
                    ahead = x * (there[0] - here[0]) + y * (there[1] - here[1]) + z * (there[2] - here[2])
                    least = cosine * distance * math.sqrt(squared_gap(facing, _ORIGIN))
                    in_sight = ahead >= least or distance == 0.0 or my["cone"] == 360.0
                if not (in_sight or distance <= targets[target, AUDIBLE]):
                    continue
                if part == 0:
                    own = data[my["faction"], row] if my["faction"] >= 0 else 0.0
                    attitude = attitude_to(attitudes, targets[target, FACTION], own)
                    noticed = targets[target, FACTION] != 0.0 and my["notices"] >> attitude & 1 != 0
                    if not noticed and attitude != FRIENDLY:
                        for slot in range(my["memory"], my["memory"] + my["slots"] * SLOT_WIDTH, SLOT_WIDTH):
                            if data[slot + WHO, row] == targets[target, SOURCE]:
                                noticed = data[slot + PROVOKED, row] != 0.0
                    if not noticed:
                        continue
                if count < len(contacts):
                    contacts[count, LISTENER], contacts[count, TARGET] = row, target
                    contacts[count, IN_SIGHT], contacts[count, DISTANCE] = in_sight, distance
                    for k in range(len(axes)):
                        starts[count, k], ends[count, k] = here[axes[k]], there[axes[k]]
                count += 1
    return count
