"""Runs a serial kernel over disjoint slices of a batch, on several threads."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Result = TypeVar("Result")

# Waking a thread costs some tens of microseconds, so a slice must be worth several times that.
_LEAST_NANOSECONDS = 150_000


class Pool:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._executor: ThreadPoolExecutor | None = None
        self._process = 0

    def slices(self, count: int, nanoseconds_each: float) -> int:
        """How many threads the work is worth. The estimate decides only speed, never a result."""
        return max(1, min(self.threads, count, int(count * nanoseconds_each / _LEAST_NANOSECONDS)))

    def run(self, work: Callable[[int, int, int], Result], count: int, slices: int) -> list[Result]:
        """Call `work(slice number, start, stop)` for each slice. The caller's thread takes the first."""
        bounds = [count * number // slices for number in range(slices + 1)]
        others = [self._workers().submit(work, n, bounds[n], bounds[n + 1]) for n in range(1, slices)]
        try:
            first = work(0, 0, bounds[1])
        finally:
            rest = [other.result() for other in others]
        return [first, *rest]

    def _workers(self) -> ThreadPoolExecutor:
        # Threads do not survive a fork, so a child process starts its own.
        if self._executor is None or self._process != os.getpid():
            from concurrent.futures import ThreadPoolExecutor

            self._executor = ThreadPoolExecutor(self.threads - 1, "gumption")
            self._process = os.getpid()
        return self._executor
