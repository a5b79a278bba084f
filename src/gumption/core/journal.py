"""The journal: everything that the game does to a world, so that a tick can be played again without the game.

Control passes back and forth. The game gives a *command*, such as a step or a despawn; the engine makes a *call*
to one of the game's functions, which may give commands too. Entries stand in the order in which that
happened, and a call ends with a `return` entry that holds its result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gumption.core.errors import CallbackError, ReplayError, UsageError
from gumption.core.table import Table
from gumption.core.types import OBJECT
from gumption.native.arrays import Floats, Rows
from gumption.native.structs import Struct

Result = TypeVar("Result")

_UNRECORDED = nullcontext()


class JournalEntry(NamedTuple):
    """`depth` counts the calls that were under way. The game's inputs are the entries at depth 0."""

    depth: int
    command: str
    arguments: tuple[Any, ...]


class TickRecord(NamedTuple):
    """What leads from the state that the previous tick left to the one that this tick leaves."""

    tick: int
    entries: Sequence[JournalEntry]


class TickListener(Protocol):
    def before_tick(self, rebased: bool) -> None:
        """`rebased`: the state was replaced, so the coming record starts from the present state."""

    def after_tick(self, record: TickRecord) -> None: ...


class JournalSwitch(Struct):
    """Tells kernels whether a journal is being kept or played, so that calls to the game must go through it."""

    in_use: bool


class Journal:
    """The base class records nothing, for a world with no listener."""

    def command(self, name: str, *arguments: Any) -> AbstractContextManager[None]:
        """Wraps a command. Its arguments must be plain values that will not change."""
        return _UNRECORDED

    def call(self, node: str, ask: Callable[[], Result]) -> Result:
        return ask()

    def note_write(self, table: Table, field: str, rows: Rows | int) -> None:
        pass

    def edit_map(self, edit: Callable[[], None]) -> None:
        """Make an edit that is not the game's. It is not recorded, since playing the tick makes it again."""
        edit()

    def rebase(self) -> None:
        """The state or the definitions have been replaced."""


class SealedJournal(Journal):
    """For a world that shows the past, where the game must not be called."""

    def call(self, node: str, ask: Callable[[], Result]) -> Result:
        raise UsageError(
            f"node {node} needs the game's functions, which the past never calls. "
            "Ask why(tick=) for what they answered then, or fork() this world to call them."
        )


class JournalWriter(Journal):
    """Writes tick records. What happens while the game has control, such as a `decide`, counts as the game's doing."""

    def __init__(self, map_edits: Callable[[], Floats | None]) -> None:
        self._map_edits = map_edits
        self._entries: list[JournalEntry] = []
        self._depth = 0
        self._game_has_control = self._rebased = True
        self._written: dict[tuple[Table, str], list[Rows | int]] = {}
        self._edits = map_edits()

    def begin_record(self) -> bool:
        rebased, self._rebased = self._rebased, False
        if rebased:
            self._written.clear()
            self._entries.clear()
        return rebased

    def end_record(self, tick: int) -> TickRecord:
        entries, self._entries = self._entries, []
        return TickRecord(tick, entries)

    def rebase(self) -> None:
        self._rebased = True
        self._written.clear()

    @contextmanager
    def command(self, name: str, *arguments: Any) -> Iterator[None]:
        self._flush()
        start, outer = len(self._entries), self._game_has_control
        if outer:
            self._entries.append(JournalEntry(self._depth, name, arguments))
        self._game_has_control = False
        try:
            yield
        except UsageError:  # Refused before anything changed.
            del self._entries[start:]
            raise
        except CallbackError:  # Raised once all has been done.
            raise
        except BaseException:
            self.rebase()
            raise
        finally:
            self._game_has_control = outer

    def call(self, node: str, ask: Callable[[], Result]) -> Result:
        if self._game_has_control:
            return ask()
        self._game_has_control = True
        self._depth += 1
        try:
            result = ask()
            self._flush()
            self._entries.append(JournalEntry(self._depth, "return", (node, _copied(result))))
            return result
        finally:
            self._depth -= 1
            self._game_has_control = False

    def note_write(self, table: Table, field: str, rows: Rows | int) -> None:
        if self._game_has_control:
            self._written.setdefault((table, field), []).append(rows)

    def edit_map(self, edit: Callable[[], None]) -> None:
        is_current = self._map_edits() is self._edits
        edit()
        if is_current:
            self._edits = self._map_edits()

    def _flush(self) -> None:
        """Only the last value of a cell matters, so written cells are read when control passes."""
        for (table, field), parts in self._written.items():
            layout, cells = table.layout, table.layout.fields[field]
            singles = np.array([part for part in parts if isinstance(part, int)], np.uint32)
            rows = np.concatenate([singles, *(part for part in parts if not isinstance(part, int))])
            columns = (
                [] if cells.type == OBJECT else list(range(cells.column, cells.column + cells.type.width))
            )
            columns += [column for column in (layout.wake, layout.counters.get(field)) if column is not None]
            names = tuple(layout.columns[column].name for column in columns)
            values = table.data[np.array(columns, np.intp)[:, None], rows]
            objects = table.objects[field][rows] if cells.type == OBJECT else None
            self._entries.append(
                JournalEntry(self._depth, "write", (table.name, field, rows, names, values, objects))
            )
        self._written.clear()
        if (edits := self._map_edits()) is not self._edits:
            self._edits = edits
            self._entries.append(JournalEntry(self._depth, "edit", (edits,)))


class JournalReader(Journal):
    """Plays a tick record. If `live`, only the inputs are taken from it, and the game's functions are called again."""

    def __init__(self, record: TickRecord, perform: Callable[[JournalEntry], None], live: bool) -> None:
        self._tick, self._perform, self._live = record.tick, perform, live
        self._entries = iter([entry for entry in record.entries if not (live and entry.depth)])
        self._depth = 0

    def play(self) -> None:
        if (entry := self._play_to_return()) is not None:
            raise self._mismatch(f"node {entry.arguments[0]} called the game then, and does not now")

    def call(self, node: str, ask: Callable[[], Result]) -> Result:
        if self._live:
            return ask()
        self._depth += 1
        entry = self._play_to_return()
        if entry is None or entry.depth != self._depth or entry.arguments[0] != node:
            raise self._mismatch(f"node {node} calls the game now, and did not then")
        self._depth -= 1
        return _copied(entry.arguments[1])  # type: ignore[no-any-return]

    def _play_to_return(self) -> JournalEntry | None:
        """As far as the next `return`."""
        for entry in self._entries:
            if entry.command == "return":
                return entry
            if entry.depth != self._depth:
                raise self._mismatch("the game is called at other places now than it was then")
            self._perform(entry)
        return None

    def _mismatch(self, how: str) -> ReplayError:
        return ReplayError(f"tick {self._tick} does not go as its journal says: {how}")


def _copied(result: Any) -> Any:
    """A batch function may hand back an array that it will fill again."""
    if isinstance(result, np.ndarray | list):
        return result.copy()
    return tuple(map(_copied, result)) if type(result) is tuple else result
