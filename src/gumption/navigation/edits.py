"""A map's edits as rows of (place, value), which is the form that snapshots, saves and the journal hold.

A place of 0 or more is a grid's own: a cell or an edge. A negative one is one number of a record, such as a link.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.layout import all_whole
from gumption.native.arrays import Bools, Floats, Ints

NO_EDITS: Floats = np.empty((0, 2))
LINKS, AREAS, OBSTACLES = range(3)  # The tables of records.
LONGEST_RECORD = 2047
_TABLES, _STRIDE = 4, LONGEST_RECORD + 1
LARGEST_ID = 2**52 // (_TABLES * _STRIDE)  # A float holds its places exactly.

Record: TypeAlias = tuple[float, ...]


class EditLog(NamedTuple):
    """How a map differs from when it was made. `rows` are in order of place, with the first values in `originals`."""

    rows: Floats = NO_EDITS
    originals: Floats = np.empty(0)

    def after(self, places: Ints, before: Floats, values: Floats) -> EditLog:
        """`places` are ascending."""
        at, known = _find(self.rows[:, 0], places)
        before = before.copy()
        before[known] = self.originals[at[known]]
        table, stays = np.column_stack([self.rows, self.originals]), values != before
        at = (at - np.cumsum(known) + known)[stays]
        table = np.delete(table, _find(table[:, 0], places[known])[0], axis=0) if known.any() else table
        table = np.insert(table, at, np.column_stack([places, values, before])[stays], axis=0)
        return EditLog(table[:, :2].copy(), table[:, 2])

    def changes_to(self, rows: Floats) -> tuple[Ints, Floats]:
        """The places, in order, and values to write to make these the edits."""
        places = rows[:, 0]
        if not (all_whole(places, -(2**53), 2**53) and (places[1:] > places[:-1]).all()):
            raise UsageError("the map's edits are malformed")
        undone = ~_find(places, self.rows[:, 0])[1]
        at, known = _find(self.rows[:, 0], places)
        known[known] = self.rows[at[known], 1] == rows[known, 1]
        changed = np.concatenate([self.rows[undone, 0], places[~known]]).astype(np.int64)
        order = np.argsort(changed, kind="stable")
        return changed[order], np.concatenate([self.originals[undone], rows[~known, 1]])[order]


def _find(ascending: Floats, places: Any) -> tuple[Ints, Bools]:
    at = np.searchsorted(ascending, places)
    if not len(ascending):
        return at, np.zeros(len(places), np.bool_)
    return at, ascending.take(at, mode="clip") == places


def record_rows(table: int, id_: int, old: Record, new: Record) -> dict[int, tuple[float, float]]:
    """By place, the numbers before and after. A record is stored after its length, and an absent number is 0."""
    pairs = itertools.zip_longest((len(old), *old), (len(new), *new), fillvalue=0.0)
    return {
        -1 - table - _TABLES * (id_ * _STRIDE + k): pair for k, pair in enumerate(pairs) if pair[0] != pair[1]
    }


def records_after(
    tables: Sequence[Mapping[int, Record]], places: Ints, values: Floats
) -> dict[tuple[int, int], Record]:
    """By table and id, the records that these values change. An empty one is gone."""
    changed: dict[tuple[int, int], dict[int, float]] = {}
    for place, value in zip(places.tolist(), values.tolist(), strict=True):
        number, table = divmod(-1 - place, _TABLES)
        if table >= len(tables) or not math.isfinite(value):
            raise UsageError("the map's edits are malformed")
        if (key := (table, number // _STRIDE)) not in changed:
            old = tables[table].get(key[1], ())
            changed[key] = dict(enumerate((len(old), *old)))
        changed[key][number % _STRIDE] = value
    return {
        key: tuple(parts.get(k + 1, 0.0) for k in range(min(int(parts[0]), LONGEST_RECORD)))
        for key, parts in changed.items()
    }
