"""A progress bar, for a terminal only."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gumption.core.errors import printable

_REDRAW_SECONDS = 0.1


@contextmanager
def progress(label: str, ticks: int, unit: str = "ticks") -> Iterator[Callable[[], None]]:
    """Gives a function to call after each tick."""
    if not sys.stderr.isatty():
        yield lambda: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn(unit),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # A drawing thread would hold the interpreter during the ticks that are being timed.
        redirect_stdout=sys.stdout.isatty(),
    )
    task, done, drawn = bar.add_task(printable(label), total=ticks), 0, time.monotonic()

    def advance() -> None:
        nonlocal done, drawn
        done += 1
        if done == ticks or time.monotonic() - drawn >= _REDRAW_SECONDS:
            bar.update(task, completed=done, refresh=True)
            drawn = time.monotonic()

    with bar:
        yield advance
