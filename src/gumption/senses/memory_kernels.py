"""The kernel that updates each agent's memory and the fields derived from it."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.layout import ID
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel
from gumption.senses.buffer import in_use
from gumption.senses.slots import (
    AT,
    ATTITUDE,
    AWARENESS,
    CARRIES,
    DAMAGE,
    DISTANCE,
    FRIENDLY,
    HEARING,
    HOSTILE,
    HOW,
    IN_SIGHT,
    IS_NOISE,
    LISTENER,
    OWN_ENGAGE,
    PROVOKED,
    SENSED,
    SIDE,
    SIGHT,
    SLOT_WIDTH,
    SQUAD,
    STANDING,
    TARGET,
    TARGET_AT,
    UNTIL,
    WHEN,
    WHO,
)
from gumption.senses.spatial_kernels import Point
from gumption.senses.stimuli import (
    RANGE,
    RECIPIENT,
    SENDER,
    SENDER_POS,
    SENT,
    SUBJECT,
    SUBJECT_POS,
)
from gumption.senses.tuning import Tuning, attitude_to, point_in, point_of, squared_gap, view_slot

_TABLE = "f8[:, ::1]"
_SLACK = 1e-9  # Absorbs rounding, so that 30 rises of 1/30 reach 1.


@kernel(inline=True)
def _first_for(messages: Floats, recipient: float) -> int:
    low, high = 0, len(messages)
    while low < high:
        middle = (low + high) >> 1
        if messages[middle, RECIPIENT] < recipient:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _memorise(
    data: Floats,
    row: int,
    my: Tuning,
    tick: int,
    who: float,
    faction: float,
    attitude: int,
    how: int,
    when: float,
    at: Point,
    admit: bool,
) -> None:
    """Refresh the memory of an entity. With `admit`, a new one takes a free slot or the least important one."""
    first, end = my.memory, my.memory + my.slots * SLOT_WIDTH
    slot = first
    while slot < end and data[slot + WHO, row] != who and data[slot + WHO, row] != 0.0:
        slot += SLOT_WIDTH
    provokes = how == DAMAGE and attitude != FRIENDLY
    if slot == end or data[slot + WHO, row] == 0.0:
        if not admit:
            return
        if slot == end:
            here = point_in(data, my.pos, row, my.dimensions)
            hostile, latest = provokes or attitude == HOSTILE, when
            gap = -1.0 if provokes else squared_gap(here, at)
            for other in range(first, end, SLOT_WIDTH):
                its_hostile, its_latest = data[other + ATTITUDE, row] == HOSTILE, data[other + WHEN, row]
                its_gap = squared_gap(here, point_in(data, other + AT, row, 3))
                older = its_latest < latest or (its_latest == latest and its_gap > gap)
                if older if its_hostile == hostile else hostile:
                    slot, hostile, latest, gap = other, its_hostile, its_latest, its_gap
            if slot == end:
                return
        for part in range(SLOT_WIDTH):
            data[slot + part, row] = 0.0
        data[slot + WHO, row], data[slot + WHEN, row] = who, -1.0
    if provokes or attitude == FRIENDLY:
        data[slot + PROVOKED, row] = provokes
    data[slot + ATTITUDE, row] = HOSTILE if data[slot + PROVOKED, row] != 0.0 else attitude
    # Otherwise `_follow_attitudes` notes a change.
    if my.pairs.used == 0 or data[slot + SIDE, row] != faction:
        data[slot + SIDE, row], data[slot + STANDING, row] = faction, attitude
    data[slot + UNTIL, row] = tick + my.forget
    if how <= HEARING:
        data[slot + SENSED, row] = how
    else:
        data[slot + AWARENESS, row] = 1.0
    if when > data[slot + WHEN, row]:
        data[slot + WHEN, row], data[slot + HOW, row] = when, how
        for axis in range(3):
            data[slot + AT + axis, row] = at[axis]


@kernel
def _forget(data: Floats, row: int, my: Tuning, tick: int, view: Floats) -> int:
    """Drop expired memories and those of removed entities, close the gaps, and give the end of the slots in use."""
    first, count = my.memory, 0
    for slot in range(first, first + my.slots * SLOT_WIDTH, SLOT_WIDTH):
        who, kept = data[slot + WHO, row], first + count * SLOT_WIDTH
        if who == 0.0:
            break
        fresh = data[slot + SENSED, row] != 0.0 or tick < data[slot + UNTIL, row]
        keep = fresh and view[my.seen_id, view_slot(view, who)] == who
        if slot != kept or not keep:
            for part in range(SLOT_WIDTH):
                if keep:
                    data[kept + part, row] = data[slot + part, row]
                data[slot + part, row] = 0.0
        if keep:
            count += 1
    return int(first + count * SLOT_WIDTH)


@kernel
def _follow_attitudes(data: Floats, row: int, my: Tuning, own: float, view: Floats, end: int) -> None:
    """An attitude that has become kinder forgives what was done, or no truce could end a fight."""
    for slot in range(my.memory, end, SLOT_WIDTH):
        faction = data[slot + SIDE, row]
        if faction == 0.0:  # As in a save of release 0.1.0.
            faction = view[my.seen_faction + 1, view_slot(view, data[slot + WHO, row])]
        attitude = attitude_to(my.attitudes, in_use(my.pairs), faction, own)
        if attitude == FRIENDLY or attitude < data[slot + STANDING, row]:
            data[slot + PROVOKED, row] = 0.0
        data[slot + STANDING, row] = attitude
        data[slot + ATTITUDE, row] = HOSTILE if data[slot + PROVOKED, row] != 0.0 else attitude


@kernel
def _choose_threat(data: Floats, row: int, my: Tuning, tick: int, end: int) -> None:
    here = point_in(data, my.pos, row, my.dimensions)
    best, rank = -1, (0.0, 0.0, 0.0, 0.0)
    held, held_rank = best, rank
    for slot in range(my.memory, end, SLOT_WIDTH):
        if data[slot + ATTITUDE, row] == HOSTILE:
            gap = squared_gap(here, point_in(data, slot + AT, row, 3))
            its = (data[slot + AWARENESS, row], data[slot + PROVOKED, row], data[slot + WHEN, row], -gap)
            if best < 0 or its > rank:
                best, rank = slot, its
            if data[slot + WHO, row] == data[my.threat, row]:
                held, held_rank = slot, its
    if my.threat_margin > 0.0 and held >= 0:
        alike = held_rank[0] == rank[0] and held_rank[1] == rank[1] and held_rank[2] == rank[2]
        if alike and math.sqrt(-held_rank[3]) <= math.sqrt(-rank[3]) + my.threat_margin:
            best, rank = held, held_rank
    awareness, provoked, when, closeness = rank
    within = my.engage_within if my.own < 0 else data[my.own + OWN_ENGAGE, row]
    willing = provoked != 0.0 or math.sqrt(-closeness) < within
    data[my.awareness, row], data[my.engaged, row] = awareness, awareness == 1.0 and willing
    data[my.threat, row] = data[best + WHO, row] if best >= 0 else 0.0
    data[my.threat_visible, row] = best >= 0 and data[best + SENSED, row] == SIGHT
    data[my.threat_age, row] = (tick - when) / my.tick_rate if best >= 0 else math.inf
    for axis in range(my.dimensions if best >= 0 else 0):
        data[my.threat_pos + axis, row] = data[best + AT + axis, row]


@kernel(
    f"UniTuple(i8, 2)(Tuning, {_TABLE}, u4[::1], b1[::1], i8, {_TABLE}, {_TABLE}, f8[::1], {_TABLE}, {_TABLE},"
    f" {_TABLE}, {_TABLE})"
)
def update_memories(
    my: Tuning,
    data: Floats,
    rows: Rows,
    scanning: Bools,
    tick: int,
    view: Floats,
    contacts: Floats,
    walls: Floats,
    hurts: Floats,
    reports: Floats,
    changes: Floats,
    sightings: Floats,
) -> tuple[int, int]:
    """Gives how many `changes` and `sightings` it wrote. A change is (row, entity, sense or 0 if forgotten).

    `walls` is the map's cast of each contact, or empty without a map. Messages are sorted by recipient.
    """
    attitudes, pairs, before = my.attitudes, in_use(my.pairs), memory.empty(my.slots, np.float64)
    first, limit, factions = my.memory, my.memory + my.slots * SLOT_WIDTH, my.seen_faction + 1
    changed = shared = stop = 0
    for number in range(len(rows)):
        row, start, nearest = rows[number], stop, math.inf
        while stop < len(contacts) and contacts[stop, LISTENER] == row:
            is_noise, distance = contacts[stop, IS_NOISE] != 0.0, contacts[stop, DISTANCE]
            clear = len(walls) == 0 or walls[stop] > 1.0 or distance == 0.0
            audible = contacts[stop, CARRIES] * (1.0 if clear else my.through_walls)
            # From here on, the column says how an entity is perceived, if it is.
            if clear and contacts[stop, IN_SIGHT] != 0.0:
                contacts[stop, IN_SIGHT] = SIGHT
            else:
                contacts[stop, IN_SIGHT] = HEARING if not is_noise and distance < audible else 0
            if is_noise and distance <= audible and distance < nearest:
                nearest, data[my.noise_tick, row] = distance, tick
                for axis in range(my.dimensions):
                    data[my.noise_pos + axis, row] = contacts[stop, TARGET_AT + axis]
            stop += 1
        data[my.noise_age, row] = (tick - data[my.noise_tick, row]) / my.tick_rate

        me, squad = data[ID, row], data[my.squad, row]
        hurt, report = _first_for(hurts, me), _first_for(reports, squad)
        has_messages = (hurt < len(hurts) and hurts[hurt, RECIPIENT] == me) or (
            report < len(reports) and reports[report, RECIPIENT] == squad
        )
        if start == stop and not has_messages and data[first + WHO, row] == 0.0 == data[my.threat, row]:
            continue

        scans = scanning[number]
        own = data[my.faction, row] if my.faction >= 0 else 0.0
        here = point_in(data, my.pos, row, my.dimensions)
        known = 0
        for slot in range(first, limit, SLOT_WIDTH):
            if data[slot + WHO, row] == 0.0:
                break
            before[known] = data[slot + WHO, row]
            known += 1
            if scans:
                data[slot + SENSED, row] = 0.0
        # Known entities are refreshed first, so that a new one is compared with up-to-date memories.
        for admit in range(0 if known and stop - start > 1 else 1, 2):
            for contact in range(start, stop):
                how = int(contacts[contact, IN_SIGHT])
                if how:
                    who, at = contacts[contact, TARGET], point_of(contacts, contact, TARGET_AT)
                    faction = view[factions, view_slot(view, who)]
                    attitude = attitude_to(attitudes, pairs, faction, own)
                    _memorise(data, row, my, tick, who, faction, attitude, how, float(tick), at, admit == 1)
        for slot in range(first, limit if scans else first, SLOT_WIDTH):
            if data[slot + WHO, row] == 0.0:
                break
            level = data[slot + AWARENESS, row] + (my.rise if data[slot + SENSED, row] else -my.fall)
            data[slot + AWARENESS, row] = 1.0 if level > 1.0 - _SLACK else 0.0 if level < _SLACK else level
        for how in range(DAMAGE, SQUAD + 1 if has_messages else DAMAGE):
            messages, i, recipient = (hurts, hurt, me) if how == DAMAGE else (reports, report, squad)
            while i < len(messages) and messages[i, RECIPIENT] == recipient:
                who = messages[i, SUBJECT]
                faction = view[factions, view_slot(view, who)]
                attitude = attitude_to(attitudes, pairs, faction, own)
                accepted = how == DAMAGE or (
                    my.notices >> attitude & 1 != 0
                    and messages[i, SENDER] != me
                    and math.sqrt(squared_gap(here, point_of(messages, i, SENDER_POS))) <= messages[i, RANGE]
                )
                if accepted and who != me and view[my.seen_id, view_slot(view, who)] == who:
                    at = point_of(messages, i, SUBJECT_POS)
                    _memorise(
                        data, row, my, tick, who, faction, attitude, how, messages[i, SENT], at, accepted
                    )
                i += 1
        end = _forget(data, row, my, tick, view)
        if len(pairs):
            _follow_attitudes(data, row, my, own, view, end)
        _choose_threat(data, row, my, tick, end)

        shares = scans and my.share_range >= 0.0 and squad > 0.0
        shares = shares and view[my.seen_id, view_slot(view, squad)] == squad
        for slot in range(first, end, SLOT_WIDTH):
            who, new = data[slot + WHO, row], True
            for i in range(known):
                if before[i] == who:
                    before[i], new = 0.0, False
            if new:
                changes[changed, 0], changes[changed, 1] = row, who
                changes[changed, 2] = data[slot + HOW, row]
                changed += 1
            if shares and data[slot + SENSED, row] == SIGHT and data[slot + AWARENESS, row] == 1.0:
                sightings[shared, RECIPIENT], sightings[shared, SUBJECT], sightings[shared, SENT] = (
                    squad,
                    who,
                    tick,
                )
                sightings[shared, SENDER], sightings[shared, RANGE] = me, my.share_range
                for axis in range(3):
                    sightings[shared, SUBJECT_POS + axis] = data[slot + AT + axis, row]
                    sightings[shared, SENDER_POS + axis] = here[axis]
                shared += 1
        for i in range(known):
            if before[i] != 0.0:
                changes[changed, 0], changes[changed, 1], changes[changed, 2] = row, before[i], 0.0
                changed += 1
    return changed, shared
