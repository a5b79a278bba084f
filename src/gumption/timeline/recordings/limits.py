"""What playing a recording may cost. A few forged bytes could otherwise ask for any amount."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass

from gumption.core.errors import GumptionError
from gumption.core.hosting import IN_BROWSER
from gumption.core.journal import JournalEntry
from gumption.core.state import State

MAX_MEMORY, MAX_SECONDS = 1 << 30, 10.0
_processor_time = time.perf_counter if IN_BROWSER else time.thread_time  # A browser has only the wall clock.

_VALUE_BYTES = 100  # About the most that Python needs for a small decoded value.
# By the first byte of a MessagePack value: the bytes of its length, and the further bytes of its head.
_BLOBS = {0xC4: (1, 0), 0xC5: (2, 0), 0xC6: (4, 0), 0xD9: (1, 0), 0xDA: (2, 0), 0xDB: (4, 0)}
_EXTENSIONS = {0xC7: (1, 1), 0xC8: (2, 1), 0xC9: (4, 1)}
_COLLECTIONS = {0xDC: (2, 1), 0xDD: (4, 1), 0xDE: (2, 2), 0xDF: (4, 2)}  # With the values for each item.
_FIXED = dict(zip(range(0xCA, 0xD9), (4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17), strict=True))


@dataclass
class Allowance:
    """For one chunk. The time is the processor time of this thread."""

    memory: float = MAX_MEMORY
    seconds: float = MAX_SECONDS

    def __post_init__(self) -> None:
        self._deadline, self._has_ticked = _processor_time() + self.seconds, False

    def require_bytes(self, count: int) -> None:
        if count > self.memory:
            raise GumptionError(f"it needs more than the recording's max_memory of {self.memory:,} bytes")

    def require_time(self) -> None:
        if _processor_time() > self._deadline:
            raise GumptionError(f"it takes longer than the recording's max_seconds of {self.seconds:g}")

    def require_rows(self, state: State, rows: Mapping[str, int]) -> None:
        """For the tables, if those that are named had so many rows."""
        tables = state.tables.items()
        self.require_bytes(
            sum(8 * len(one.layout.columns) * rows.get(name, one.size) for name, one in tables)
        )

    def require_decodable(self, packed: bytes) -> None:
        if len(packed) * _VALUE_BYTES > self.memory:
            self._count_values(memoryview(packed), 0, True)

    def admit(self, state: State, entry: JournalEntry) -> None:
        """An entry that is valid, and is about to be applied."""
        self.require_time()
        if entry.command == "tick":
            if self._has_ticked:
                raise GumptionError("it holds more than one tick")
            self._has_ticked = True
            self.require_rows(state, {})
        elif entry.command == "spawn" and (table := state.tables.get(entry.arguments[0])) is not None:
            self.require_rows(state, {table.name: table.size + max(entry.arguments[1] - table.free, 0)})

    def _count_values(self, packed: memoryview, count: int, is_outermost: bool) -> int:
        """Values are counted where their collection declares them, so a huge one is refused at its head."""
        place, visited = 0, 0
        while place < len(packed):
            first, place, visited = packed[place], place + 1, visited + 1
            if not visited & 0xFFF:
                self.require_time()
            if 0x80 <= first < 0xA0:
                count += (first & 0xF) * (2 if first < 0x90 else 1)
            elif 0xA0 <= first < 0xC0:
                place += first & 0x1F
            elif sized := _BLOBS.get(first) or _EXTENSIONS.get(first) or _COLLECTIONS.get(first):
                width, more = sized
                length, place = int.from_bytes(packed[place : place + width]), place + width
                if first in _COLLECTIONS:
                    count += length * more
                else:
                    place += more + length
                    if first in _EXTENSIONS and is_outermost:  # It holds MessagePack of its own.
                        count = self._count_values(packed[place - length : place], count, False)
            else:
                place += _FIXED.get(first, 0)
            self.require_bytes(count * _VALUE_BYTES)
        return count
