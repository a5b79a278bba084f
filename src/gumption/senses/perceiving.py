"""One tick of a kind's senses: list what can be noticed, find contacts, test them against walls, and remember."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from gumption.core.event_log import record_events
from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions.program import Program, execute
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Rows
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.senses.buffer import in_use
from gumption.senses.contact_kernels import find_contacts
from gumption.senses.memory_kernels import update_memories
from gumption.senses.sensor import Sensor
from gumption.senses.slots import LISTENER, OWN_HEARING, OWN_SIGHT, TARGET_AT
from gumption.senses.stimuli import MESSAGE_WIDTH, post
from gumption.senses.surroundings import Surroundings, Targets, list_targets, take_stimuli
from gumption.senses.throngs import Throngs
from gumption.senses.tuning import Tuning, padded_reach, scans_on
from gumption.senses.world_map import WorldMap

_NANOSECONDS_AN_AGENT = 70.0

ContactTest = Annotated[Callable[[Floats], Floats], "f8[::1](f8[:, ::1])"]


class Perceiver(Sensor):
    table: Table
    tuning: Tuning
    world_map: WorldMap
    surroundings: Surroundings
    targets: Targets
    throngs: Throngs
    update: Program | None  # Stores each agent's own senses.
    events: IntVector  # The event log's number for forgetting, and then for perceiving by each sense.
    # It replaces the map's `sight`, and calls Python, so no thread may share it.
    ask_game: ContactTest | None


@kernel("void(Perceiver, u4[::1])")
def perceive(senses: Perceiver, rows: Rows) -> None:
    my, around, world_map, count = senses.tuning, senses.surroundings, senses.world_map, len(rows)
    view, data = around.view, senses.table.data
    if around.version != view.version:
        take_stimuli(around, my.across, my.down)
    if senses.update is not None:
        execute(senses.update, rows)
        farthest, factor = 0.0, max(my.running_factor, 1.0)
        for row in rows:
            farthest = max(farthest, data[my.own + OWN_SIGHT, row], data[my.own + OWN_HEARING, row] * factor)
        my.reach = senses.targets.reach = padded_reach(farthest)
    for row in rows:
        if scans_on(my, view.state.tick, data[ID, row]):
            list_targets(senses.targets, view, my, data, rows)
            break
    slices = slice_count(world_map.threads, count, _NANOSECONDS_AN_AGENT)
    if senses.ask_game is not None:
        slices = 1
    if slices > 1 and world_map.has_map:
        world_map.prepare_radius(0.0)
    room = (count // slices + 1) * my.slots
    changes = memory.empty((slices, 2 * room, 3), np.float64)
    sightings = memory.empty((slices, room, MESSAGE_WIDTH), np.float64)
    totals = memory.empty((slices, 2), np.int64)
    if senses.ask_game is not None:
        _perceive_slices(0, 1, senses, rows, changes, sightings, totals)
    else:
        share(_perceive_slices, slices, slices, senses, rows, changes, sightings, totals)
    changed, stimuli = 0, around.stimuli
    for part in range(slices):
        changed += totals[part, 0]
        if totals[part, 1]:
            post(
                stimuli, stimuli.reports, view.state.tick + my.share_delay, sightings[part][: totals[part, 1]]
            )
    if changed:
        _record_changes(senses, changes, totals, changed)


@kernel("void(i8, i8, Perceiver, u4[::1], f8[:, :, ::1], f8[:, :, ::1], i8[:, ::1])")
def _perceive_slices(
    first: int, last: int, senses: Perceiver, everyone: Rows, changes: Floats, sightings: Floats, totals: Ints
) -> None:
    """Each slice writes its own changes and sightings, and how many of each there are."""
    my, around, world_map, data = senses.tuning, senses.surroundings, senses.world_map, senses.table.data
    tick, axes = around.view.state.tick, world_map.axis_numbers
    hurts, reports = in_use(around.hurts), in_use(around.reports)
    for part in range(first, last):
        rows = everyone[len(everyone) * part // len(totals) : len(everyone) * (part + 1) // len(totals)]
        scans = memory.empty(len(rows), np.bool_)
        for i in range(len(rows)):
            scans[i] = scans_on(my, tick, data[ID, rows[i]])
        thins = senses.throngs.are_thinned and senses.ask_game is None
        contacts = find_contacts(my, data, rows, scans, senses.targets, around.noises, world_map, thins)
        walls = memory.array_at(0, 0, np.float64)
        if len(contacts) and senses.ask_game is not None:
            walls = senses.ask_game(contacts)
            data = senses.table.data  # The game may have spawned.
        elif len(contacts) and world_map.has_map:
            lines = memory.empty((2, len(contacts), len(axes)), np.float64)
            for i in range(len(contacts)):
                for k in range(len(axes)):
                    lines[0, i, k] = (
                        data[my.pos + axes[k], int(contacts[i, LISTENER])] if axes[k] < my.dimensions else 0.0
                    )
                    lines[1, i, k] = contacts[i, TARGET_AT + axes[k]]
                lines[0, i, -1] += my.eye_rise
            walls = world_map.sight(lines[0], lines[1])
        totals[part, 0], totals[part, 1] = update_memories(
            my,
            data,
            rows,
            scans,
            tick,
            around.view.data,
            contacts,
            walls,
            hurts,
            reports,
            changes[part],
            sightings[part],
        )


@kernel("void(Perceiver, f8[:, :, ::1], i8[:, ::1], i8)")
def _record_changes(senses: Perceiver, changes: Floats, totals: Ints, changed: int) -> None:
    log = senses.surroundings.view.state.event_log
    rows, ids = memory.empty(changed, np.uint32), memory.empty((1, changed), np.float64)
    for how in range(len(senses.events)):
        count = 0
        for part in range(len(totals)):
            for i in range(totals[part, 0]):
                if changes[part, i, 2] == how:
                    rows[count], ids[0, count] = changes[part, i, 0], changes[part, i, 1]
                    count += 1
        record_events(log, senses.events[how], senses.table, rows[:count], ids)
