"""Runs a serial kernel over disjoint slices of a batch, on several threads.

A tick hands out work dozens of times, and waking a sleeping thread can take longer than the work. So a thread
that has to wait first watches a counter for a moment, without the GIL. Only the queue and the locks decide
what runs; the counters change nothing but speed.
"""

from __future__ import annotations

import math
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

import numpy as np

from gumption.native.arrays import Ints
from gumption.native.kernel import intrinsic, kernel

Result = TypeVar("Result")

# Handing over a slice costs about 40 microseconds, so it must be worth well over that.
_LEAST_NANOSECONDS = 75_000
# In beats of `_watch`, each about 8 ns. The pause lets the other thread give up the GIL, since asking for
# it any sooner means sleeping.
_PATIENCE, _PAUSE = 100_000, 1000
_POSTED, _FINISHED = 0, 16  # A cache line each.


class Pool:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._workers: list[_Worker] = []
        self._process = 0

    def slices(self, count: int, nanoseconds_each: float) -> int:
        """How many threads the work is worth. The estimate decides only speed, never a result."""
        if self.threads == 1:
            return 1
        return max(1, min(self.threads, count, int(count * nanoseconds_each / _LEAST_NANOSECONDS)))

    def share(
        self, work: Callable[[int, int, int], Result], count: int, nanoseconds_each: float
    ) -> list[Result]:
        """`run` on as many threads as the work is worth."""
        if self.threads == 1:
            return [work(0, 0, count)]
        return self.run(work, count, self.slices(count, nanoseconds_each))

    def run(self, work: Callable[[int, int, int], Result], count: int, slices: int) -> list[Result]:
        """Call `work(slice number, start, stop)` for each slice.

        The caller's thread takes the first, and then any that no other thread has begun.
        """
        if slices == 1:
            return [work(0, 0, count)]
        tasks = [_Task(work, n, count * n // slices, count * (n + 1) // slices) for n in range(slices)]
        given = list(zip(self._hire(slices - 1), tasks[1:], strict=False))
        try:
            for worker, task in given:
                worker.post(task)
            tasks[0].complete()
        finally:
            for worker, task in given:
                worker.wait_for(task)
        return [task.result() for task in tasks]

    def _hire(self, count: int) -> list[_Worker]:
        # Threads do not survive a fork, so a child process starts its own.
        if self._process != os.getpid():
            self._workers, self._process = [], os.getpid()
        while len(self._workers) < count:
            # A thread that watches would keep one that works from its core.
            self._workers.append(_Worker(_PATIENCE if self.threads <= _cores() else 0))
        return self._workers


def joined_each(parts: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    """From the arrays that each slice gave, those of the whole batch."""
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


class _Task(Generic[Result]):
    __slots__ = ("_error", "_result", "_span", "_work", "running")

    def __init__(self, work: Callable[[int, int, int], Result], *span: int) -> None:
        self._work: Callable[..., Result] | None = work
        self._span, self.running = span, threading.Lock()
        self._error: BaseException | None = None

    def complete(self) -> None:
        """Do it, unless another thread has or is doing so. On return it is done."""
        with self.running:
            work, self._work = self._work, None
            if work is not None:
                try:
                    self._result = work(*self._span)
                except BaseException as error:
                    self._error = error

    def result(self) -> Result:
        if self._error is not None:
            raise self._error
        return self._result


class _Worker:
    """Its thread ends when this is collected."""

    def __init__(self, patience: int) -> None:
        self._tasks: SimpleQueue[_Task[Any] | None] = SimpleQueue()
        self._counters, self._posted, self._patience = np.zeros(2 * _FINISHED, np.int64), 0, patience
        arguments = (self._tasks, self._counters, patience)
        threading.Thread(target=_serve, name="gumption", args=arguments, daemon=True).start()
        weakref.finalize(self, self._tasks.put, None)

    def post(self, task: _Task[Any]) -> None:
        self._tasks.put(task)
        self._counters[_POSTED] = self._posted = self._posted + 1

    def wait_for(self, task: _Task[Any]) -> None:
        if task.running.locked():
            _watch(self._counters, _POSTED, self._posted, _FINISHED, self._posted, self._patience, 0)
        task.complete()


def _serve(tasks: SimpleQueue[_Task[Any] | None], counters: Ints, patience: int) -> None:
    finished = 0
    while (task := tasks.get()) is not None:
        task.complete()
        del task  # It holds a result, which may be large.
        finished += 1
        _watch(counters, _FINISHED, finished, _POSTED, finished + 1, patience, _PAUSE)


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@intrinsic
def _read_afresh(types: Any, counters: Any, place: Any) -> Any:
    """A plain read would be lifted out of its loop."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counters)(context, builder, arguments[0]).data
        return builder.load_atomic(builder.gep(data, [arguments[1]]), "monotonic", 8)

    return types.int64(counters, types.int64), emit


@kernel("f8(i8[::1], i8, i8, i8, i8, i8, i8)")
def _watch(counters: Ints, own: int, value: int, other: int, wanted: int, patience: int, pause: int) -> float:
    """Set one counter, and wait a while for another to reach `wanted`. The result means nothing.

    A beat is a square root of the last, which takes about as long on any processor and leaves a shared core
    nearly free.
    """
    counters[own], beat = value, 0.0
    while patience > 0 and _read_afresh(counters, other) < wanted:
        beat, patience = math.sqrt(beat + 3.0), patience - 1
    for _ in range(min(pause, patience)):
        beat = math.sqrt(beat + 3.0)
    return beat
