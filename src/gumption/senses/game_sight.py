"""Line of sight from the game's own function, in place of the map's."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from gumption.core.caller import Caller, Origin
from gumption.core.errors import UsageError
from gumption.core.registry import Callback, Registry
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Bools, Floats, Rows
from gumption.senses import slots as s
from gumption.senses.tuning import Tuning
from gumption.senses.world_map import WorldMap

LINE_OF_SIGHT = "line_of_sight"
_WHAT = f'function "{LINE_OF_SIGHT}"'
_CLEAR = 2.0  # A share above 1, as a map's `sight` gives when nothing is in the way.


class GameSight:
    """One place that calls the function. It is looked up for each call, since a copy of a world may replace it."""

    def __init__(self, caller: Caller, registry: Registry, origin: Origin, world_map: WorldMap) -> None:
        self._caller, self._registry, self._origin, self._world_map = caller, registry, origin, world_map

    def between(self, rows: Rows, cells: Floats) -> Floats:
        """For the cells of two world positions, gives whether there is an answer, and the answer."""
        results, rows = np.zeros((2, len(rows))), np.array(rows)
        if len(rows):
            starts, ends = (np.array(half.T, order="C") for half in np.split(cells, 2))
            if height := self._world_map.eye_height:
                for points in starts, ends:
                    points[:, self._world_map.axes[-1]] += height
            results[:] = self._caller.through_journal(
                self._origin, _WHAT, rows, lambda: self._ask(rows, starts, ends)
            )
        return results

    def of_contacts(self, my: Tuning, contacts: Floats) -> Floats:
        """What a map's `sight` would give. The game is asked only where a wall would make a difference."""
        matters = (contacts[:, s.IN_SIGHT] != 0) | (my.through_walls != 1)
        asked = np.flatnonzero(matters & (contacts[:, s.DISTANCE] != 0))
        rows = contacts[asked, s.LISTENER].astype(np.uint32)
        starts = self._origin.table.data[my.pos : my.pos + my.dimensions, rows]
        ends = contacts[asked, s.TARGET_AT : s.TARGET_AT + my.dimensions].T
        starts[self._world_map.axes[-1]] += my.eye_rise
        shares = np.full(len(contacts), _CLEAR)
        shares[asked] *= self.between(rows, np.concatenate([starts, ends]))[1]
        return shares

    def _ask(self, rows: Rows, starts: Floats, ends: Floats) -> Floats:
        callback, results = self._registry.line_of_sight, np.zeros((2, len(rows)))
        assert isinstance(callback, Callback)
        if callback.batch:
            try:
                results[1] = _truths(callback.function(starts, ends), len(rows))
                results[0] = 1.0
            except Exception as error:
                self._caller.record_failure(self._origin, _WHAT, rows, error)
            return results
        vector = Vec2 if starts.shape[1] == 2 else Vec3
        for i, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            try:
                results[1, i] = bool(callback.function(vector(*start), vector(*end)))
                results[0, i] = 1.0
            except Exception as error:
                self._caller.record_failure(self._origin, _WHAT, rows[i : i + 1], error)
        return results


def _truths(results: Any, count: int) -> Bools:
    truths = np.asarray(results)
    if truths.dtype.kind not in "biuf" or truths.shape not in ((), (count,)):
        raise UsageError(f"it must give a bool for each of the {count} lines, not {reprlib.repr(results)}")
    return truths.astype(np.bool_)
