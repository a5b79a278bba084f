"""Noises, damage and squad mates' reports, which wait in the world's state for the tick that senses them."""

from __future__ import annotations

import re

import numpy as np

from gumption.core.state import State
from gumption.native.arrays import Floats

NOISES, HURTS, REPORTS = "noises", "hurts", "reports"

# A row of perception targets, which are entities or noises. `AUDIBLE` is how far it can be heard.
BAND, ALONG, PLACE, SOURCE, AUDIBLE, FACTION, TARGET_WIDTH = 0, 1, 2, 5, 6, 7, 8
# A message, which is damage for the victim `RECIPIENT`, or a sighting for the squad `RECIPIENT`.
RECIPIENT, SUBJECT, SENT, SUBJECT_POS, SENDER, SENDER_POS, RANGE, MESSAGE_WIDTH = 0, 1, 2, 3, 6, 7, 10, 11

_PREFIX = "senses:"


def post(state: State, topic: str, tick: int, rows: Floats) -> None:
    if len(rows):
        key = f"{_PREFIX}{topic}:{tick}"
        if key not in state.extras:
            expire(state)
        state.extras[key] = np.concatenate([state.extras.get(key, rows[:0]), rows])


def due(state: State, topic: str) -> Floats | None:
    return state.extras.get(f"{_PREFIX}{topic}:{state.tick}")


def expire(state: State) -> None:
    """Every kind reads a tick's stimuli, so they are dropped only once that tick is over."""
    for key in [key for key in state.extras if key.startswith(_PREFIX)]:
        if int(key.rpartition(":")[2]) < state.tick:
            del state.extras[key]


def is_valid(key: str, rows: Floats) -> bool:
    """Whether `post` could have left these rows under this key."""
    if (found := re.fullmatch(f"{_PREFIX}({NOISES}|{HURTS}|{REPORTS}):[0-9]{{1,20}}", key)) is None:
        return False
    return len(rows) > 0 and rows.shape[1] == (TARGET_WIDTH if found[1] == NOISES else MESSAGE_WIDTH)


def _next_sensing(state: State) -> int:
    return state.tick + bool(state.ticking)


def hurt(state: State, victims: Floats, sources: Floats) -> None:
    """Tell each victim, when it next senses, who hurt it and where they stand now."""
    messages = np.zeros((len(victims), MESSAGE_WIDTH))
    messages[:, RECIPIENT], messages[:, SENT] = victims, _next_sensing(state)
    for table, rows, positions in state.directory.parts(sources):
        messages[positions, SUBJECT] = np.where(
            table.ids(rows) == sources[positions], sources[positions], 0.0
        )
        place = table.data[table.layout.fields["pos"].columns, rows]
        messages[positions, SUBJECT_POS : SUBJECT_POS + len(place)] = place.T
    post(state, HURTS, _next_sensing(state), messages[(messages[:, SUBJECT] > 0) & (victims != sources)])


def make_noises(state: State, places: Floats, radii: Floats, sources: Floats) -> None:
    """`places` has a row for each axis. A noise that is nowhere cannot be heard, and is left out."""
    noises = np.zeros((len(radii), TARGET_WIDTH))
    noises[:, PLACE : PLACE + len(places)], noises[:, AUDIBLE], noises[:, SOURCE] = places.T, radii, sources
    post(state, NOISES, _next_sensing(state), noises[np.isfinite(places).all(axis=0)])
