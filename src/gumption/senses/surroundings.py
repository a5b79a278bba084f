"""What there is to perceive on a tick. It is listed once, for all the kinds that would list the same."""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np

from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableFloat, WritableInt
from gumption.native.threads import share, slice_count
from gumption.senses.attitudes import OF, TOWARDS, Attitudes, first_pair
from gumption.senses.bands import in_bands
from gumption.senses.buffer import Buffer, in_use, resized
from gumption.senses.slots import PROVOKED, SLOT_WIDTH, WHO
from gumption.senses.stimuli import (
    ALONG,
    AUDIBLE,
    BAND,
    FACTION,
    MESSAGE_WIDTH,
    PLACE,
    RECIPIENT,
    SOURCE,
    TARGET_WIDTH,
    Stimuli,
    due,
    expire,
)
from gumption.senses.tuning import Tuning, attitude_to, padded_reach, point_in, squared_gap, view_slot

_EDGE = 1e-12  # So that an entity at just the running speed is running, however that rounds.
_NANOSECONDS_A_TARGET = 8.0
_ANY_FACTION = -1.0


class Targets(Struct):
    """Entities or noises, in bands as wide as their `reach`."""

    rows: Buffer
    order: Buffer
    reach: WritableFloat
    version: WritableInt  # Of the view that entities were listed from, or -1.
    onlookers: WritableFloat  # The faction that they were listed for.

    def __init__(self, reach: float) -> None:
        self.rows, self.order, self.reach, self.version = Buffer(TARGET_WIDTH), Buffer(1), reach, -1


class Surroundings(Struct):
    """The stimuli that are due, once `take_stimuli` has run. Messages are sorted by recipient."""

    view: View
    stimuli: Stimuli
    version: WritableInt  # Of the view when they were taken.
    anyone_hears: bool
    noises: Targets
    hurts: Buffer
    reports: Buffer

    def __init__(self, view: View, stimuli: Stimuli) -> None:
        self.view, self.stimuli, self.version, self.anyone_hears = view, stimuli, -1, False
        self.noises, self.hurts, self.reports = Targets(1.0), Buffer(MESSAGE_WIDTH), Buffer(MESSAGE_WIDTH)
        self.attitudes = Attitudes(view.state)
        self._targets: dict[Hashable, Targets] = {}

    def targets_for(self, my: Tuning) -> Targets:
        self.anyone_hears |= my.hears
        if my.own >= 0:
            return Targets(my.reach)
        key = my.attitudes.tobytes(), my.notices, my.reach, my.hearing, my.running_speed, my.running_factor
        return self._targets.get(key) or self._targets.setdefault(key, Targets(my.reach))


@kernel("void(Surroundings, i8, i8)")
def take_stimuli(around: Surroundings, across: int, down: int) -> None:
    stimuli, tick = around.stimuli, float(around.view.state.tick)
    around.version = around.view.version
    expire(stimuli)
    for topic, buffer in ((stimuli.hurts, around.hurts), (stimuli.reports, around.reports)):
        messages = due(topic, tick)
        order, out = sorted_order(_column(messages, RECIPIENT)), resized(buffer, len(messages))
        for i in range(len(out)):
            memory.copy_into(out[i], messages[order[i]])
    if around.anyone_hears:
        noises, heard, loudest = due(stimuli.noises, tick), around.noises, 0.0
        everyone = memory.empty(len(noises), np.uint32)
        for i in range(len(noises)):
            everyone[i], loudest = i, max(loudest, noises[i, AUDIBLE])
        heard.reach = padded_reach(loudest)
        u, v = _column(noises, PLACE + across), _column(noises, PLACE + down)
        order = in_bands(heard.order, u, v, everyone, heard.reach, around.view.threads)
        out = resized(heard.rows, len(noises))
        for i in range(len(out)):
            memory.copy_into(out[i], noises[order[i]])
            out[i, BAND], out[i, ALONG] = np.floor(v[order[i]] / heard.reach), u[order[i]]


@kernel
def _column(rows: Floats, part: int) -> Floats:
    cells: Floats = memory.empty(len(rows), np.float64)
    for i in range(len(rows)):
        cells[i] = rows[i, part]
    return cells


@kernel
def _common_faction(my: Tuning, data: Floats, rows: Rows) -> float:
    """Without attitudes between factions it makes no difference, and kinds of any faction share a list."""
    if my.pairs.used == 0 or my.faction < 0:
        return _ANY_FACTION
    factions = data[my.faction]
    for row in rows:
        if factions[row] != factions[rows[0]]:
            return _ANY_FACTION
    return float(factions[rows[0]])


@kernel
def _may_notice(my: Tuning, faction: float, onlookers: float) -> bool:
    """The attitude to a faction that the kind does not list depends on who looks."""
    listed, pairs = my.attitudes, in_use(my.pairs)
    if onlookers != _ANY_FACTION:
        return faction != 0.0 and my.notices >> attitude_to(listed, pairs, faction, onlookers) & 1 != 0
    either = 1 << attitude_to(listed, pairs, faction, 0.0) | 1 << attitude_to(listed, pairs, faction, faction)
    for i in range(first_pair(pairs, faction, 0.0), len(pairs)):
        if pairs[i, TOWARDS] != faction:
            break
        either |= 1 << attitude_to(listed, pairs, faction, pairs[i, OF])
    return faction != 0.0 and either & my.notices != 0


@kernel("void(Targets, View, Tuning, f8[:, ::1], u4[::1])")
def list_targets(targets: Targets, view: View, my: Tuning, data: Floats, rows: Rows) -> None:
    """List the entities that these agents might notice: by faction, or for having provoked one of them."""
    seen = view.data
    ids, factions = seen[my.seen_id], seen[my.seen_faction + 1]
    provokers, onlookers = memory.empty(0, np.bool_), _common_faction(my, data, rows)
    for slot in range(my.memory, my.memory + my.slots * SLOT_WIDTH, SLOT_WIDTH):
        provoked = data[slot + PROVOKED]
        for row in rows:
            if provoked[row] != 0.0 and data[slot + WHO, row] != 0.0:
                other = view_slot(seen, data[slot + WHO, row])
                if not _may_notice(my, factions[other], onlookers):
                    if len(provokers) == 0:
                        provokers = memory.zeros(len(ids), np.bool_)
                    provokers[other] = True
    if len(provokers) == 0 and targets.version == view.version and targets.onlookers == onlookers:
        return
    chosen, count, latest, wanted = memory.empty(len(ids), np.uint32), 0, 0.0, False
    pos, dimensions = my.seen_pos + 1, my.dimensions
    for i in range(len(ids)):
        if factions[i] != latest:
            latest = factions[i]
            wanted = _may_notice(my, latest, onlookers)
        if wanted or (len(provokers) and provokers[i]):
            place = point_in(seen, pos, i, dimensions)
            chosen[np.uint64(count)] = i
            count += (ids[i] > 0.0) & (squared_gap(place, place) == 0.0)
    u, v = seen[pos + my.across], seen[pos + my.down]
    ordered = in_bands(targets.order, u, v, chosen[:count], my.reach, view.threads)
    out = resized(targets.rows, count)
    share(_describe, slice_count(view.threads, count, _NANOSECONDS_A_TARGET), count, my, seen, ordered, out)
    targets.version, targets.onlookers = -1 if len(provokers) else view.version, onlookers


@kernel("void(i8, i8, Tuning, f8[:, ::1], u4[::1], f8[:, ::1])")
def _describe(start: int, stop: int, my: Tuning, seen: Floats, slots: Rows, targets: Floats) -> None:
    for i in range(start, stop):
        slot, target, audible = slots[i], targets[i], my.hearing
        if my.seen_velocity >= 0:
            velocity = point_in(seen, my.seen_velocity + 1, slot, my.dimensions)
            if math.sqrt(squared_gap(velocity, (0.0, 0.0, 0.0))) >= my.running_speed * (1.0 - _EDGE):
                audible *= my.running_factor
        target[PLACE], target[PLACE + 1], target[PLACE + 2] = point_in(
            seen, my.seen_pos + 1, slot, my.dimensions
        )
        target[BAND], target[ALONG] = np.floor(target[PLACE + my.down] / my.reach), target[PLACE + my.across]
        target[SOURCE], target[AUDIBLE] = seen[my.seen_id, slot], audible
        target[FACTION] = seen[my.seen_faction + 1, slot]
