"""A long history for a large world: only keyframes keep their tables, and the journal leads to the other ticks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gumption.core.journal import SealedJournal
from gumption.core.layout import ID
from gumption.core.snapshot import StateCopy
from gumption.core.table import TableCopy
from gumption.engine.definitions.kind import Kind
from gumption.engine.playback import play
from gumption.engine.simulation import Simulation
from gumption.timeline.history import Changes, History, HistoryEntry, HistoryTick
from gumption.timeline.shadow import show

# The ticks just before one that is played to are kept too, for its explanation and for stepping back.
_REBUILT = 6


class Keyframes:
    """Thins a history. The latest `whole` ticks keep their tables, and so does one in `spacing` of the rest.

    `followed` gives the columns of a kind whose changes are noted on every tick, so that they are read without playing.
    """

    def __init__(
        self,
        history: History,
        source: Simulation,
        blank: Simulation,
        followed: Callable[[Kind], Sequence[int]],
    ) -> None:
        self.spacing, self.whole = 1, 1
        self._history, self._source, self._player, self._followed = history, source, blank, followed
        blank.state.journal, blank.definitions.shows_past = SealedJournal(), True
        self._position: HistoryTick | None = None
        self._rebuilt: dict[HistoryTick, StateCopy] = {}

    def changes(self, before: HistoryTick, after: HistoryEntry) -> dict[str, Changes] | None:
        """None for a tick that must be a keyframe."""
        old, new = before.start.snapshot, after.snapshot
        if (
            new.tick % self.spacing == 0
            or before.start.catalog is not after.catalog
            or before.start.registry is not after.registry
            or before.rebased is not None
            or old.extras.keys() != new.extras.keys()
            or old.tables.keys() != new.tables.keys()
        ):
            return None
        found = {}
        for name, table in new.tables.items():
            earlier, kind = old.tables[name], self._source.definitions.kinds.get(name)
            size = earlier.size
            if earlier.layout is not table.layout or size > table.size:
                return None
            columns = [ID, *(self._followed(kind) if kind else ())]
            cells, differs = table.columns(columns), np.ones(table.size, bool)
            differs[:size] = (cells[:, :size] != earlier.columns(columns)).any(axis=0)
            if len(rows := np.flatnonzero(differs)):
                found[name] = Changes(columns, rows.astype(np.uint32), cells[:, rows])
        return found

    def rebuild(self, tick: int) -> StateCopy:
        """The snapshot of a tick that was thinned."""
        stored = self._history.stored
        if (goal := stored(tick)) in self._rebuilt:
            return self._rebuilt[goal]
        start, position, self._position = tick, self._position, None
        while (kept := stored(start)).thinned and kept is not position and kept not in self._rebuilt:
            start -= 1
        if kept is not position:
            show(self._player, kept.start._replace(snapshot=self._rebuilt.get(kept, kept.start.snapshot)))
        state = self._player.state
        for reached in range(start, tick + 1):
            kept = stored(reached)
            if reached > start:
                record = stored(reached - 1).record
                assert record is not None
                state.symbols.adopt(stored(reached - 1).start.snapshot.period)
                play(self._player, record)
                state.events = []
            if tick - reached < _REBUILT and kept.thinned:
                tables = {name: table.copy() for name, table in state.tables.items() if table.size}
                self._rebuilt[kept] = replace(kept.start.snapshot, tables=tables, extras=state.extras)
        while len(self._rebuilt) > _REBUILT + 1:
            del self._rebuilt[next(one for one in self._rebuilt if one is not goal)]
        self._position = goal
        return self._rebuilt[goal]


def size_of(value: object) -> int:
    """About how many bytes a part of a history holds."""
    if isinstance(value, np.ndarray):
        return 112 + value.nbytes
    if isinstance(value, TableCopy):
        return value.nbytes
    if isinstance(value, dict):
        return size_of(list(value.values()))
    if isinstance(value, list | tuple):
        sample = value[:: len(value) // 32 + 1]
        return 56 + sum(map(size_of, sample)) * len(value) // max(len(sample), 1)
    return 32
