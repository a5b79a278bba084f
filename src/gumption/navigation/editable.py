"""The part of a map that keeps its records, such as links, and logs and reverts its edits."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gumption.core.arguments import is_whole
from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.edits import (
    AREAS,
    LARGEST_ID,
    LINKS,
    LONGEST_RECORD,
    OBSTACLES,
    EditLog,
    Record,
    record_rows,
    records_after,
)
from gumption.navigation.links import link_of
from gumption.navigation.map_kernels import Revision


class Editable:
    dimensions = 2
    _log = EditLog()
    _records: tuple[dict[int, Record], ...] = ({}, {}, {})  # By table and id. Id 0 holds the last id.
    _in_play = False  # Until a world takes the map, its records and edges are part of how it was made.

    @cached_property
    def _revision(self) -> Revision:
        return _count_links(Revision(number=0), self._records[LINKS])

    def _write_places(self, places: Ints, values: Floats) -> None:
        """Check and make the edits at places of 0 or more, which are ascending."""
        raise UsageError("these edits were made to a grid, which this map is not")

    def _check_record(self, table: int, id_: int, record: Record) -> None:
        if table != LINKS:
            raise UsageError("these edits were made to a navigation mesh, which this map is not")
        link_of(id_, record, self.dimensions)

    def _record(self, table: int, id_: Any, what: str) -> Record:
        if not is_whole(id_) or id_ <= 0 or id_ not in self._records[table]:
            raise UsageError(f"the map has no {what} with the id {reprlib.repr(id_)}")
        return self._records[table][id_]

    def _add_records(self, table: int, records: Sequence[Record]) -> int:
        """Gives the last id. None is used twice, so an old one never names another record."""
        last = int(self._records[table].get(0, (0,))[0])
        changes = {(table, id_): record for id_, record in enumerate(records, last + 1)}
        self._set_records(changes | {(table, 0): (float(last + len(records)),)} if records else {})
        return last + len(records)

    def _set_records(self, changes: Mapping[tuple[int, int], Record]) -> None:
        rows: dict[int, tuple[float, float]] = {}
        if "_records" not in vars(self):
            self._records = ({}, {}, {})
        for (table, id_), record in changes.items():
            if self._in_play:
                rows |= record_rows(table, id_, self._records[table].get(id_, ()), record)
            if record:
                self._records[table][id_] = record
            else:
                self._records[table].pop(id_, None)
        if rows:
            places, pairs = zip(*sorted(rows.items()), strict=True)
            self._log = self._log.after(np.array(places), *np.array(pairs, np.float64).T)
        self._records_changed({table for table, _ in changes})

    def _records_changed(self, tables: set[int]) -> None:
        self._revision.number += bool(tables)
        if LINKS in tables:
            _count_links(self._revision, self._records[LINKS])

    def _edits(self) -> Floats:
        """How the map differs from when it was made, as rows of (place, value) by place. It is never changed."""
        return self._log.rows

    def _revert(self, edits: Floats) -> None:
        """Become as the map was when `edits` was taken, at a cost in proportion to the difference."""
        if edits is self._log.rows:
            return
        places, values = self._log.changes_to(edits)
        own = places >= 0
        changes = records_after(self._records, places[~own], values[~own])
        for (table, id_), record in changes.items():
            if id_ and record:
                self._check_record(table, id_, record)
            elif record:
                _last_id(record)
        if own.any():
            self._write_places(places[own], values[own])
        self._set_records(changes)
        if np.array_equal(self._log.rows, edits):
            # Its holders tell by its identity that nothing has changed.
            self._log = self._log._replace(rows=edits)


def _last_id(record: Record) -> int:
    if len(record) != 1 or not 0 <= record[0] <= LARGEST_ID or record[0] % 1:
        raise UsageError("the last id of the map's records is not possible")
    return int(record[0])


def _count_links(revision: Revision, records: Mapping[int, Record]) -> Revision:
    revision.links = sum(1 for id_, record in records.items() if id_ and record[0])
    revision.was_linked, revision.link_edits = bool(records), vars(revision).get("link_edits", 0) + 1
    return revision


class MapEdits(NamedTuple):
    """What snapshots need. Each is documented on `Editable`, which keeps it private from games."""

    edits: Callable[[], Floats]
    revert: Callable[[Floats], None]


def edits_of(map_: Editable) -> MapEdits:
    """From now on, every change to the map is one of its edits."""
    map_._in_play = True  # noqa: SLF001
    return MapEdits(map_._edits, map_._revert)  # noqa: SLF001


def records_of(map_: Editable) -> tuple[dict[int, Record], ...]:
    """For files. By table and id."""
    return map_._records  # noqa: SLF001


def restore_records(map_: Editable, records: Mapping[tuple[int, int], Record]) -> None:
    """For files. The records are by table and id, and may hold anything."""
    restored = dict(records)
    for (table, id_), record in records.items():
        fits = len(record) <= LONGEST_RECORD and 0 <= id_ <= LARGEST_ID
        if not (fits and all(map(math.isfinite, record)) and table in (LINKS, AREAS, OBSTACLES)):
            raise UsageError("the map's records are malformed")
        if id_:
            map_._check_record(table, id_, record)  # noqa: SLF001
        if id_ > _last_id(restored.get((table, 0), (0.0,))):  # Or a new record would replace this one.
            restored[table, 0] = (float(id_),)
    map_._set_records(restored)  # noqa: SLF001
