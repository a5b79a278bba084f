"""A session on a game's own world, which the game steps."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from gumption.core.errors import GumptionError, UsageError
from gumption.core.events import Events
from gumption.inspector.live import Live
from gumption.inspector.session import Answer
from gumption.world.world import World

# After this long without a step, the game is taken to be idle, and requests no longer wait for it.
_IDLE_SECONDS = 0.25


class GameSession(Live):
    """Requests queue up, and the game's thread serves them as it enters `step`."""

    source = "game"

    def __init__(self, world: World, history: int | None) -> None:
        super().__init__("game")
        world._simulation.require_idle("inspect")
        if world._gate is not None:
            raise UsageError("this world already has an inspector; close that one first")
        self._requests: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._stepped, self._credit = time.monotonic(), 0.0
        self.playing = True
        self.adopt(world, history)
        world._gate = self._stepping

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
                if self.world._gate != self._stepping:
                    raise GumptionError("the inspector has been closed")
                idle = time.monotonic() - self._stepped > _IDLE_SECONDS
                if idle and not self.world._simulation.busy:
                    self._serve_all()
            wait([answer], 0.02)
        return answer.result()

    def close(self) -> None:
        with self._lock:
            if self.world._gate == self._stepping:
                self.release_history()
                self.world._gate, self.playing = None, True

    @contextmanager
    def _stepping(self, ticks: int) -> Iterator[Iterator[int]]:
        with self._lock:
            try:
                yield self._turns(ticks)
            finally:
                self._stepped = time.monotonic()

    def _turns(self, ticks: int) -> Iterator[int]:
        """Those of a step's ticks that may run."""
        self._serve_all()
        state = self.world._state
        for turn in range(ticks):
            # Ticks that are run again after a rollback only bring the game back to where it was.
            replaying, earlier = self.world.replaying, len(state.events)
            if not replaying and not self._may_tick():
                if self.playing:
                    continue
                return
            self.fit_history()
            yield turn
            hit = self.breakpoints.check(self.world, Events(state, state.events[earlier:]))
            self.stop_at(None if replaying else hit)

    def _may_tick(self) -> bool:
        if self.owed:
            self.owed -= 1
            return True
        if self.playing:
            whole, self._credit = divmod(self._credit + self.speed, 1.0)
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
