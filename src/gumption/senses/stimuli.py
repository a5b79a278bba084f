"""Noises, damage and squad mates' reports, which wait in the world's state for the tick that senses them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.core.commit import Commit
from gumption.core.directory import FieldColumns, columns_in, locate
from gumption.core.state import State
from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.buffer import Buffer, copy_rows, in_use, resized

NOISES, HURTS, REPORTS = "noises", "hurts", "reports"

# A row of perception targets, which are entities or noises. `AUDIBLE` is how far it can be heard.
BAND, ALONG, PLACE, SOURCE, AUDIBLE, FACTION, TARGET_WIDTH = 0, 1, 2, 5, 6, 7, 8
# A message, which is damage for the victim `RECIPIENT`, or a sighting for the squad `RECIPIENT`.
RECIPIENT, SUBJECT, SENT, SUBJECT_POS, SENDER, SENDER_POS, RANGE, MESSAGE_WIDTH = 0, 1, 2, 3, 6, 7, 10, 11

_PREFIX = "senses:"
_DUE, _START, _COUNT = range(3)


class Topic(Struct):
    """One sort of stimulus. Each of `blocks` is some consecutive `rows`, with the tick on which they are due."""

    rows: Buffer
    blocks: Buffer

    def __init__(self, name: str, width: int) -> None:
        self._prefix, self.rows, self.blocks = f"{_PREFIX}{name}:", Buffer(width), Buffer(3)

    def save(self) -> dict[str, Floats]:
        ticks = self.blocks.read()[:, _DUE].tolist()
        return {f"{self._prefix}{tick:.0f}": due(self, tick) for tick in dict.fromkeys(ticks)}

    def load(self, extras: dict[str, Floats]) -> None:
        self.rows.used = self.blocks.used = 0
        for key in list(extras):
            if key.startswith(self._prefix) and is_valid(key, extras[key]):
                _append(self, float(key.removeprefix(self._prefix)), extras.pop(key).copy())


class Stimuli(Struct):
    """Each of `hits` is a victim and its attacker, and waits for the commit."""

    state: State
    commit: Commit
    dimensions: int
    pos: FieldColumns
    noises: Topic
    hurts: Topic
    reports: Topic
    hits: Buffer
    hurt_after_changes: Annotated[Callable[[Floats, Floats], None], "void(f8[::1], f8[::1])"]

    def __init__(self, state: State, commit: Commit) -> None:
        self.state, self.commit, self.dimensions = state, commit, state.settings.dimensions
        self.pos, self.hits = FieldColumns(lambda: state.directory.tables, "pos"), Buffer(2)
        self.noises = Topic(NOISES, TARGET_WIDTH)
        self.hurts, self.reports = Topic(HURTS, MESSAGE_WIDTH), Topic(REPORTS, MESSAGE_WIDTH)
        self.hurt_after_changes = lambda *hits: commit.later(partial(hurt, self, *hits))
        commit.after_writes = partial(_post_hits, self)
        state.extra_stores += self.noises, self.hurts, self.reports


def is_valid(key: str, rows: Floats) -> bool:
    """Whether `post` could have left these rows under this key."""
    if (found := re.fullmatch(f"{_PREFIX}({NOISES}|{HURTS}|{REPORTS}):[0-9]{{1,20}}", key)) is None:
        return False
    return len(rows) > 0 and rows.shape[1] == (TARGET_WIDTH if found[1] == NOISES else MESSAGE_WIDTH)


@kernel("void(Topic, f8, f8[:, ::1])")
def _append(topic: Topic, tick: float, rows: Floats) -> None:
    blocks, used = in_use(topic.blocks), topic.rows.used
    if used + len(rows) > len(topic.rows.rows):
        # Expired rows are left where they are until the room is needed.
        kept, used = topic.rows.rows, 0
        for i in range(len(blocks)):
            start, count = int(blocks[i, _START]), int(blocks[i, _COUNT])
            copy_rows(kept[used:], kept[start : start + count])
            blocks[i, _START] = used
            used += count
        resized(topic.rows, 2 * (used + len(rows)))
    copy_rows(resized(topic.rows, used + len(rows))[used:], rows)
    if len(blocks) and blocks[-1, _DUE] == tick and blocks[-1, _START] + blocks[-1, _COUNT] == used:
        blocks[-1, _COUNT] += len(rows)
    else:
        block = resized(topic.blocks, len(blocks) + 1)[-1]
        block[_DUE], block[_START], block[_COUNT] = tick, used, len(rows)


@kernel(inline=True)
def _count_due(topic: Topic, tick: float) -> int:
    blocks, count = in_use(topic.blocks), 0
    for i in range(len(blocks)):
        if blocks[i, _DUE] == tick:
            count += int(blocks[i, _COUNT])
    return count


@kernel("f8[:, ::1](Topic, f8)")
def due(topic: Topic, tick: float) -> Floats:
    """In the order in which they were posted."""
    blocks, rows, total = in_use(topic.blocks), topic.rows.rows, 0
    found: Floats = memory.empty((_count_due(topic, tick), rows.shape[1]), np.float64)
    for i in range(len(blocks)):
        if blocks[i, _DUE] == tick:
            start, count = int(blocks[i, _START]), int(blocks[i, _COUNT])
            copy_rows(found[total:], rows[start : start + count])
            total += count
    return found


@kernel("void(Stimuli)")
def expire(stimuli: Stimuli) -> None:
    """Every kind reads a tick's stimuli, so they are dropped only once that tick is over."""
    for topic in (stimuli.noises, stimuli.hurts, stimuli.reports):
        blocks, kept = in_use(topic.blocks), 0
        for i in range(len(blocks)):
            for part in range(3):
                blocks[kept, part] = blocks[i, part]
            kept += blocks[i, _DUE] >= stimuli.state.tick
        topic.blocks.used = kept


@kernel("void(Stimuli, Topic, f8, f8[:, ::1])")
def post(stimuli: Stimuli, topic: Topic, tick: float, rows: Floats) -> None:
    if len(rows):
        if _count_due(topic, tick) == 0:
            expire(stimuli)
        _append(topic, tick, rows)


@kernel(inline=True)
def _next_sensing(state: State) -> float:
    return float(state.tick + state.ticking)


@kernel("void(Stimuli, const f8[:], const f8[:])")
def hurt(stimuli: Stimuli, victims: Floats, sources: Floats) -> None:
    """Tell each victim, when it next senses, who hurt it and where they stand now."""
    directory, tick = stimuli.state.directory, _next_sensing(stimuli.state)
    messages, count = memory.zeros((len(victims), MESSAGE_WIDTH), np.float64), 0
    for i in range(len(victims)):
        number, row = locate(directory, sources[i])
        if number >= 0 and victims[i] != sources[i]:
            table, message = directory.tables[number], messages[count]
            pos = columns_in(stimuli.pos, number, table)[0]
            message[RECIPIENT], message[SUBJECT], message[SENT] = victims[i], sources[i], tick
            for axis in range(stimuli.dimensions):
                message[SUBJECT_POS + axis] = table.data[pos + axis, row]
            count += 1
    post(stimuli, stimuli.hurts, tick, messages[:count])


@kernel("void(Stimuli, f8[::1], f8[::1])")
def hurt_at_commit(stimuli: Stimuli, victims: Floats, sources: Floats) -> None:
    """A change that is already queued may remove a source, so then this waits its turn among the changes."""
    if stimuli.commit.has_changes:
        stimuli.hurt_after_changes(victims, sources)
        return
    used = stimuli.hits.used
    hits = resized(stimuli.hits, used + len(victims))[used:]
    for i in range(len(hits)):
        hits[i, 0], hits[i, 1] = victims[i], sources[i]
    stimuli.commit.has_writes = True


@kernel("void(Stimuli)")
def _post_hits(stimuli: Stimuli) -> None:
    hits, stimuli.hits.used = in_use(stimuli.hits), 0
    if len(hits):
        hurt(stimuli, hits[:, 0], hits[:, 1])


@kernel("void(Stimuli, const f8[:, :], const f8[:], const f8[:])")
def make_noises(stimuli: Stimuli, places: Floats, radii: Floats, sources: Floats) -> None:
    """`places` has a row for each axis. A noise that is nowhere or has a negative radius is left out."""
    noises, count = memory.zeros((len(radii), TARGET_WIDTH), np.float64), 0
    for i in range(len(radii)):
        noises[count, AUDIBLE], noises[count, SOURCE], valid = radii[i], sources[i], radii[i] >= 0.0
        for axis in range(len(places)):
            noises[count, PLACE + axis] = places[axis, i]
            valid &= abs(places[axis, i]) < np.inf
        count += valid
    post(stimuli, stimuli.noises, _next_sensing(stimuli.state), noises[:count])
