"""What an agent was doing on each tick of a history, and what happened to it."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gumption.core.events import EventBatch
from gumption.core.layout import ID, Layout
from gumption.engine.definitions.kind import Kind
from gumption.inspector import activity
from gumption.timeline.history import History, HistoryTick

MOST_LANES = 16
# How long one request may spend on reading events. The next carries on.
_MARK_SECONDS = 0.03
# Entering a state and starting an action are what the spans show.
_MARKED = frozenset(
    [
        *("spawned", "despawned", "emitted", "perceived", "forgot", "plan_replaced"),
        *("action_failed", "action_cancelled", "attack_hit", "write_refused"),
    ]
)

Mark = dict[str, Any]
Cells = dict[int, float]


def marks_in(batches: Iterable[EventBatch], entity: int) -> list[Mark]:
    """A mark's tick is the first that shows the event's result."""
    return [
        {"tick": batch.tick + 1, "type": batch.type, "name": batch.name}
        for batch in batches
        if batch.type in _MARKED and entity in batch.ids
    ]


@dataclass(slots=True)
class _Moment:
    """`place` is the agent's table and row, and `cells` are those that decide its label."""

    kept: HistoryTick
    tick: int
    place: tuple[str, int] | None = None
    cells: Cells = field(default_factory=dict)
    label: str | None = None
    marks: list[Mark] | None = None


class Lanes:
    """Reads keyframes and the changes between them, so no tick is played.

    `kind_at` gives a kind as it was defined at a tick, in a world that may be written to.
    """

    def __init__(self, history: History, kind_at: Callable[[str, int], Kind]) -> None:
        self._history, self._kind_at = history, kind_at
        self._lanes: dict[int, deque[_Moment]] = {}
        self._columns: dict[Layout, list[int]] = {}
        self._labels: dict[tuple[object, ...], str] = {}

    def labels(self, entity: int) -> list[tuple[int, str | None]]:
        return [(moment.tick, moment.label) for moment in self._lane(entity)]

    def marks(self, entity: int) -> tuple[list[Mark], bool]:
        """The latest are found first. The flag says whether that is all of them."""
        lane, end = self._lane(entity), time.monotonic() + _MARK_SECONDS
        for moment in reversed(lane):
            if moment.marks is None and time.monotonic() < end:
                records = self._history.events_of(moment.tick - 1)
                moment.marks = marks_in((batch for record in records for batch in record.batches()), entity)
        found = [mark for moment in lane for mark in moment.marks or ()]
        return found, all(moment.marks is not None for moment in lane)

    def _lane(self, entity: int) -> deque[_Moment]:
        lane = self._lanes[entity] = self._lanes.pop(entity, deque())
        if len(self._lanes) > MOST_LANES:
            del self._lanes[next(iter(self._lanes))]
        ticks, stored = self._history.ticks, self._history.stored
        while lane and (lane[-1].tick not in ticks or stored(lane[-1].tick) is not lane[-1].kept):
            lane.pop()
        while lane and lane[0].tick < ticks.start:
            lane.popleft()
        if lane:  # A step that was under way may have given more events since.
            lane[-1].marks = None
        for tick in range(lane[-1].tick + 1 if lane else ticks.start, ticks.stop):
            lane.append(self._moment(entity, tick, lane[-1] if lane else None))
        return lane

    def _moment(self, entity: int, tick: int, before: _Moment | None) -> _Moment:
        kept = self._history.stored(tick)
        if before is not None and kept.changes is not None:
            moment = _Moment(kept, tick, before.place, before.cells, before.label)
            for name, (columns, rows, cells) in kept.changes.items():
                if len(found := np.flatnonzero(cells[0] == entity)):
                    moment.place = name, int(rows[found[0]])
                    moment.cells = dict(zip(columns[1:], cells[1:, found[0]].tolist(), strict=True))
                elif before.place is not None and before.place[0] == name and before.place[1] in rows:
                    return _Moment(kept, tick)
        else:
            moment = self._from_keyframe(entity, _Moment(kept, tick), before.place if before else None)
        if moment.place is not None and (before is None or moment.cells is not before.cells):
            moment.label = self._label(moment.place[0], moment)
        return moment

    def _from_keyframe(self, entity: int, moment: _Moment, last_place: tuple[str, int] | None) -> _Moment:
        for name, saved in moment.kept.start.snapshot.tables.items():
            ids = saved.columns([ID])[0]
            if last_place is None:
                rows = np.flatnonzero(ids == entity).tolist()
            else:
                rows = [
                    row for row in last_place[1:] if name == last_place[0] and entity in ids[row : row + 1]
                ]
            if rows:
                if saved.layout not in self._columns:
                    kind = self._kind_at(name, moment.tick)
                    named = (kind.layout.columns[column].name for column in activity.label_columns(kind))
                    self._columns[saved.layout] = [
                        saved.layout.index[n] for n in named if n in saved.layout.index
                    ]
                moment.place = name, rows[0]
                cells = saved.cells[:, np.flatnonzero(saved.cells[ID] == entity)[0]]
                moment.cells = {column: cells[column] for column in self._columns[saved.layout]}
        return moment

    def _label(self, name: str, moment: _Moment) -> str:
        """Found by writing the cells into a row of the keyframe's world."""
        tick = moment.tick
        while (kept := self._history.stored(tick)).thinned:
            tick -= 1
        layout = kept.start.snapshot.tables[name].layout
        if (key := (layout, *moment.cells.values())) not in self._labels:
            kind = self._kind_at(name, tick)
            data = kind.table.data
            row = data[:, 0].copy()
            try:
                for column, value in moment.cells.items():
                    if (index := kind.layout.index.get(layout.columns[column].name)) is not None:
                        data[index, 0] = value
                self._labels[key] = activity.labels(kind, np.zeros(1, np.uint32))[0][0]
            finally:
                data[:, 0] = row
        return self._labels[key]
