"""Runs the history again with the present definitions, to find where the two runs part.

The game's inputs and answers come from the journal, so none of its functions is called.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gumption.core.errors import GumptionError
from gumption.core.handles import address_of
from gumption.core.journal import SealedJournal
from gumption.core.plain import plain
from gumption.core.snapshot import take_snapshot
from gumption.core.table import Table
from gumption.core.types import OBJECT
from gumption.engine.definitions.kind import Kind
from gumption.engine.playback import play
from gumption.inspector import activity
from gumption.native.arrays import Rows
from gumption.timeline.saves.resuming import go_back
from gumption.world.view import control_of, view_of
from gumption.world.world import World

Data = dict[str, Any]
# An entity's id, what differs, and its values without and with the edits.
Difference = tuple[int, str, Any, Any]

_SLICE_SECONDS = 0.1
_MOST_SHOWN = 4


class Replay:
    def __init__(self, world: World, world_at: Callable[[int], World], first: int) -> None:
        self._world_at, self._history = world_at, view_of(world).history
        self.catalog, self.first, self.last = view_of(world).catalog, first, world.tick
        self._trial = world.fork()
        self._simulation = control_of(self._trial).simulation
        self._simulation.state.journal = SealedJournal()
        self._reached = first
        self._parting: Data | None = None
        self._is_placed = False

    def advance(self) -> Data:
        """Works for a moment, so that a game is not held up. Ask again until the answer is `done`."""
        due = time.monotonic() + _SLICE_SECONDS
        while not self._is_done:
            self._parting = self._tick()
            self._reached += 1
            if time.monotonic() > due:
                break
        span = {"first": self.first, "last": self.last, "reached": self._reached}
        return span | {"done": self._is_done, "parting": self._parting}

    @property
    def _is_done(self) -> bool:
        return self._parting is not None or self._reached >= self.last

    def _tick(self) -> Data | None:
        tick = self._reached
        kept = self._history.at(tick)
        record, rebased = kept.record, kept.rebased
        assert record is not None
        if rebased is not None:
            snapshot, catalog = rebased.snapshot, rebased.catalog
        elif not self._is_placed:
            past = control_of(self._world_at(tick)).simulation
            catalog = past.definitions.catalog
            snapshot = take_snapshot(past.state, catalog.granted)
        try:
            if rebased is not None or not self._is_placed:
                go_back(self._simulation, snapshot, catalog)
                self._is_placed = True
            self._simulation.state.symbols.adopt((rebased or kept.start).snapshot.period)
            play(self._simulation, record)
        except GumptionError as error:
            return self._cut_short(tick, error)
        self._simulation.state.events = []
        return _described(tick + 1, self._world_at(tick + 1), self._trial)

    def _cut_short(self, tick: int, error: GumptionError) -> Data:
        """The tick is half run, so only a state or choice that is like neither of its ends is known to differ."""
        changed = {one[:2] for one in _differences(self._world_at(tick), self._trial, fields=False)}
        after = self._world_at(tick + 1)
        found = [one for one in _differences(after, self._trial, fields=False) if one[:2] in changed]
        call = str(error).partition("its journal says: ")[2] or "the edit halts one of the game's actions"
        return _summary(tick + 1, found, after, self._trial) | {"call": call}


def _described(tick: int, before: World, after: World) -> Data | None:
    found = list(_differences(before, after, fields=True))
    return _summary(tick, found, before, after) if found else None


def _summary(tick: int, found: list[Difference], before: World, after: World) -> Data:
    """One agent stands for all. The globals have the id 0."""
    ids = list(dict.fromkeys(one[0] for one in found))
    chosen = next((one[0] for one in found if one[1] in ("state", "choice")), ids[0] if ids else 0)
    owners = (world for world in (before, after) if view_of(world).entity(chosen) is not None)
    kind = next((address_of(world.entity(chosen)).table.name for world in owners), None)
    shown = [
        {"what": what, "before": _value(before, id_, what, was), "after": _value(after, id_, what, now)}
        for id_, what, was, now in [one for one in found if one[0] == chosen][:_MOST_SHOWN]
    ]
    others = sum(id_ not in (0, chosen) for id_ in ids)
    return {
        "tick": tick,
        "entity": chosen or None,
        "kind": kind,
        "differences": shown,
        "others": others,
        "call": None,
    }


def _value(world: World, id_: int, what: str, known: Any) -> Any:
    """A field's value is looked up only for the few that are shown."""
    return plain((world.entity(id_) if id_ else world.globals)[what]) if known is None else known


def _differences(before: World, after: World, fields: bool) -> Iterator[Difference]:
    for name, new in view_of(after).kinds.items():
        if (old := view_of(before).kinds.get(name)) is None:
            continue
        old_ids, new_ids = (kind.table.ids(kind.table.live) for kind in (old, new))
        ids, old_places, new_places = np.intersect1d(old_ids, new_ids, True, return_indices=True)
        old_rows, new_rows = old.table.live[old_places], new.table.live[new_places]
        for what, was, now in zip(
            ("state", "choice"), _doing(old, old_rows), _doing(new, new_rows), strict=True
        ):
            yield from ((int(ids[i]), what, str(was[i]), str(now[i])) for i in np.flatnonzero(was != now))
        if fields:
            yield from ((int(id_), "in the world", "yes", "no") for id_ in np.setdiff1d(old_ids, ids, True))
            yield from ((int(id_), "in the world", "no", "yes") for id_ in np.setdiff1d(new_ids, ids, True))
            for field, places in _fields_apart(old.table, old_rows, new.table, new_rows):
                yield from ((int(id_), field, None, None) for id_ in ids[places])
    if fields:
        row = np.zeros(1, np.uint32)
        apart = _fields_apart(control_of(before).state.globals, row, control_of(after).state.globals, row)
        yield from ((0, field, None, None) for field, _ in apart)


def _doing(kind: Kind, rows: Rows) -> tuple[Any, Any]:
    """Each row's innermost state, and its choices. By name, since an edit may renumber them."""
    states = choices = np.full(len(rows), "")
    if kind.charts:
        names, places = activity.labels(kind, rows)
        states = np.array(names)[places]
    latest = choices
    for one in activity.action_columns(kind):
        chosen = np.array(["", *one.names])[kind.table.data[one.column, rows].astype(np.int64)]
        is_new = (chosen != "") & (chosen != latest)
        choices = np.where(is_new, np.char.add(np.char.add(choices, ", "), chosen), choices)
        latest = np.where(is_new, chosen, latest)
    return states, np.char.lstrip(choices, ", ")


def _fields_apart(old: Table, old_rows: Rows, new: Table, new_rows: Rows) -> Iterator[tuple[str, Any]]:
    for name, cells in new.layout.fields.items():
        former = old.layout.fields.get(name)
        if former is None or former.type != cells.type or cells.type == OBJECT or not name.isidentifier():
            continue
        was, now = old.data[former.columns][:, old_rows], new.data[cells.columns][:, new_rows]
        if len(places := np.flatnonzero(((was != now) & ~(np.isnan(was) & np.isnan(now))).any(axis=0))):
            yield name, places
