"""A session on a game's own world, which the game steps."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from gumption.core.errors import GumptionError, UsageError
from gumption.inspector.live import LiveSession
from gumption.inspector.saving import Saving
from gumption.inspector.session import Answer
from gumption.world.view import control_of
from gumption.world.world import World

# After this long without a step, the game is taken to be idle, and requests no longer wait for it.
_IDLE_SECONDS = 0.25


class GameSession(LiveSession):
    """Requests queue up, and the game's thread serves them as it enters `step`."""

    source = "game"

    def __init__(self, world: World, history: int | None, save: bool = False) -> None:
        super().__init__("game")
        self.saving = Saving(
            None if save else "The game has not allowed saving, with inspect(world, save=True)."
        )
        self._control = control_of(world)
        self._control.simulation.require_idle("inspect")
        if self._control.gate is not None:
            raise UsageError("this world already has an inspector; close that one first")
        self._requests: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._stepped, self._partial_tick = time.monotonic(), 0.0
        self.playing = True
        self.adopt(world, history)
        self._control.gate = self._stepping

    @property
    def can(self) -> dict[str, bool]:
        return {"play": True, "tune": True, "rewind": False}

    def play(self, speed: float | None) -> None:
        """The game sets the pace, so it can only be slowed."""
        super().play(speed and min(speed, 1.0))

    def run(self, request: Callable[[], Answer]) -> Answer:
        answer: Future[Answer] = Future()
        self._requests.append((request, answer))
        while not answer.done():
            with self._lock:
                if self._control.gate != self._stepping:
                    raise GumptionError("the inspector has been closed")
                idle = time.monotonic() - self._stepped > _IDLE_SECONDS
                if idle and not self.view.busy:
                    self._serve_all()
            wait([answer], 0.02)
        return answer.result()

    def close(self) -> None:
        with self._lock:
            if self._control.gate == self._stepping:
                self.release_history()
                self._control.gate, self.playing = None, True

    @contextmanager
    def _stepping(self, ticks: int) -> Iterator[Iterator[int]]:
        with self._lock:
            try:
                yield self._allowed_ticks(ticks)
            finally:
                self._stepped = time.monotonic()

    def _allowed_ticks(self, ticks: int) -> Iterator[int]:
        """Those of a step's ticks that may run."""
        self._serve_all()
        for tick in range(ticks):
            # Ticks that are run again after a rollback only bring the game back to where it was.
            replaying, earlier = self.world.replaying, self.view.pending_event_count
            if not replaying and not self._may_tick():
                if self.playing:
                    continue
                return
            self.fit_history()
            yield tick
            hit = self.check_breakpoints(self.view.pending_events(earlier))
            self.stop_at(None if replaying else hit)

    def _may_tick(self) -> bool:
        if self.pending_ticks:
            self.pending_ticks -= 1
            return True
        if self.playing:
            whole, self._partial_tick = divmod(self._partial_tick + self.speed, 1.0)
            return whole > 0
        return False

    def _serve_all(self) -> None:
        for _ in range(len(self._requests)):
            request, answer = self._requests.popleft()
            try:
                answer.set_result(self._serve(request))
            except Exception as error:
                answer.set_exception(error)
            except BaseException:  # Ctrl+C in the game must not leave the page waiting.
                answer.set_exception(UsageError("the game was interrupted"))
                raise
