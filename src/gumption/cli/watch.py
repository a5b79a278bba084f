"""`run --watch`: ticks in real time, and a reload whenever a file is saved."""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from gumption.cli.output import print_text
from gumption.cli.run_statistics import measure
from gumption.core.errors import DefinitionError, printable
from gumption.engine.reloading import Stamps, stamps_of
from gumption.world.world import World

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1.0


class FileWatcher:
    """`reloads` has an entry for each reload that changed something or was refused."""

    def __init__(self, world: World) -> None:
        self.reloads: list[dict[str, Any]] = []
        self.stopped = False
        self._world, self._files = world, world.files
        self._seen = stamps_of(self._files)
        self._loaded: Stamps = {}  # So that an edit which was made during loading is not missed.
        self._last_error = ""
        self._due = self._polled = self._tried = time.monotonic()

    def after_tick(self) -> None:
        """Wait until the next tick is due. Time that was lost is not made up for."""
        self._due = max(self._due + 1 / self._world.tick_rate, time.monotonic())
        while not self.stopped:
            if time.monotonic() - self._polled >= _POLL_SECONDS:
                self._poll()
            if (left := self._due - time.monotonic()) <= 0:
                return
            time.sleep(min(left, _POLL_SECONDS))

    def _poll(self) -> None:
        self._polled = time.monotonic()
        earlier, self._seen = self._seen, stamps_of(self._files)
        if earlier != self._seen:  # An editor may be only halfway through saving.
            return
        # A mistake may be fixed in a file that the world has never loaded, and so does not list.
        if self._seen != self._loaded or (self._last_error and self._polled - self._tried >= _RETRY_SECONDS):
            self._loaded, self._tried = self._seen, self._polled
            self._reload()

    def _reload(self) -> None:
        try:
            report = self._world.reload()
        except DefinitionError as error:
            refusal = "\n".join(map(str, error.problems))
            if refusal != self._last_error:
                self._report(False, f"Not reloaded, so the earlier definitions stay in force.\n{refusal}")
            self._last_error = refusal
            return
        if report or self._last_error:
            self._report(True, str(report))
        self._last_error, self._files = "", self._world.files

    def _report(self, ok: bool, message: str) -> None:
        self.reloads.append({"tick": self._world.tick, "ok": ok, "message": message})
        print_text(f"Tick {self._world.tick:,}: {message}", sys.stderr)


def measure_watched(world: World, ticks: int | None, after_tick: Callable[[], None]) -> dict[str, Any]:
    """Ctrl+C lets the tick finish and ends the run normally. A second one interrupts as usual."""
    watcher, former = FileWatcher(world), signal.getsignal(signal.SIGINT)
    handles = threading.current_thread() is threading.main_thread() and former is not None

    def stop(*_: object) -> None:
        watcher.stopped = True
        signal.signal(signal.SIGINT, former)

    if handles:
        signal.signal(signal.SIGINT, stop)
    print_text(
        f"Watching {', '.join(printable(path.name) for path in world.files)}. Ctrl+C ends the run.",
        sys.stderr,
    )
    try:
        measured = measure(world, ticks, after_tick, watcher.after_tick, until=lambda: watcher.stopped)
        return measured | {"reloads": watcher.reloads}
    finally:
        if handles:
            signal.signal(signal.SIGINT, former)
