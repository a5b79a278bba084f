"""Runs a serial kernel over disjoint slices of a batch, on the process's worker threads (`compiler/threads.c`)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gumption.native.kernel import builtin, c_function


@c_function("i8(i8, i8, f8)")
def slice_count(threads: int, count: int, nanoseconds_each: float) -> int:
    """How many of `threads` the work is worth. The estimate decides only speed, never a result."""
    raise NotImplementedError


@builtin
def share(work: Callable[..., None], slices: int, count: int, *arguments: Any) -> None:
    """Call the entry point `work(start, stop, *arguments)` for each of `slices` equal parts of `count`.

    It returns nothing, and must not call Python. Within it, a further `share` runs on the one thread.
    """
