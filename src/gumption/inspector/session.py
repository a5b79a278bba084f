"""What the page shows: a scenario, a recording or a game."""

from __future__ import annotations

import contextvars
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from gumption.core import errors
from gumption.core.explanation import Explanation
from gumption.inspector.breakpoints import Breakpoints, Hit
from gumption.inspector.editor import Editor
from gumption.inspector.lanes import Mark
from gumption.inspector.saving import Saving
from gumption.world.entity import Entity
from gumption.world.world import World

Answer = TypeVar("Answer")

_SLEEP_SECONDS, _IDLE_SECONDS = 0.005, 0.02


class Session:
    """Where there are threads, everything but `run` and `close` is called only from inside `run`."""

    source: ClassVar[str]

    def __init__(self, title: str) -> None:
        self.title = self._default_title = title
        self.playing, self.speed, self.pending_ticks = False, 1.0, 0
        self.breakpoints = Breakpoints()
        self.hit: Hit | None = None
        self.problems: Sequence[errors.Problem] = ()
        self.editor: Editor | None = None
        self.saving = Saving("The inspector is read-only.")
        self.revision = 0
        self.identity = uuid.uuid4().hex  # By which a page knows that the inspector has been restarted.
        self._lock = threading.RLock()

    @property
    def can(self) -> dict[str, bool]:
        """Whether it can `play`, `tune` and `rewind`."""
        raise NotImplementedError

    @property
    def tick(self) -> int:
        raise NotImplementedError

    @property
    def ticks(self) -> Sequence[int]:
        """The ticks that can be shown."""
        raise NotImplementedError

    def world_at(self, tick: int | None) -> World:
        raise NotImplementedError

    def why(self, entity: int, tick: int) -> Explanation:
        """Explains the tick that led to this one or, if that cannot be replayed, the state at this tick."""
        agent = self.world_at(tick).entity(entity)
        try:
            return self.explain(entity, tick - 1)
        except (errors.UsageError, errors.StaleEntityError):
            return Entity.why(agent)

    def explain(self, entity: int, tick: int) -> Explanation:
        raise NotImplementedError

    def labels(self, entity: int, until: int | None = None) -> list[tuple[int, str | None]]:
        """The entity's label at each tick, in order, and None where it does not exist.

        It may stop short if finding them is slow, and need not go beyond `until`.
        """
        raise NotImplementedError

    def marks(self, entity: int) -> tuple[list[Mark], bool]:
        """The entity's events in order, and whether all have been found."""
        raise NotImplementedError

    def scan(self, start: int, end: int) -> int:
        """Check the breakpoints on past ticks after `start`. Gives the tick of a hit, or else how far it got."""
        raise errors.UsageError(f"a {self.source} checks its breakpoints as it plays")

    def rewind(self, tick: int) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Update whatever has changed since the last request."""

    def run(self, request: Callable[[], Answer]) -> Answer:
        """Carry out a request at a moment when that is safe."""
        with self._lock:
            return self._serve(request)

    def close(self) -> None:
        pass

    def play(self, speed: float | None) -> None:
        self.playing, self.speed, self.hit, self.pending_ticks = True, speed or self.speed, None, 0

    def pause(self) -> None:
        self.playing, self.pending_ticks = False, 0

    def step(self, ticks: int) -> None:
        self.playing, self.hit = False, None
        self.pending_ticks += ticks

    def stop_at(self, hit: Hit | None) -> None:
        if hit is not None:
            self.pause()
            self.hit = hit

    def status(self) -> dict[str, Any]:
        problems = [one.as_data() | {"excerpt": "\n".join(one.at.excerpt())} for one in self.problems]
        return {
            "session": self.identity,
            "tick": self.tick,
            "first": self.ticks[0],
            "last": self.ticks[-1],
            "playing": self.playing,
            "speed": self.speed,
            "can": self.can,
            "revision": self.revision,
            "breakpoints": [point.as_data() for point in self.breakpoints.all.values()],
            "hit": self.hit,
            "problems": problems,
            "edits": self.editor.changed_lines() if self.editor else [],
            "editing": self.editor.status() if self.editor else None,
        }

    def require(self, ability: str) -> None:
        if not self.can[ability]:
            why = "until its mistakes are mended" if self.source == "scenario" else "from the inspector"
            done = {"play": "played", "tune": "changed", "rewind": "rewound"}[ability]
            raise errors.GumptionError(f"this {self.source} cannot be {done} {why}")

    def _serve(self, request: Callable[[], Answer]) -> Answer:
        self.refresh()
        # The server lets its calls read no files, but a recording and a plugin's functions must.
        return contextvars.Context().run(request)


class RealTimeSession(Session):
    """A session that steps its own world in real time: on a thread after `start`, or else in `play_if_due`."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._closed = threading.Event()
        self._waiting: list[None] = []
        self._due = time.monotonic()
        self._thread = threading.Thread(target=self._loop, name="gumption-inspector", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def run(self, request: Callable[[], Answer]) -> Answer:
        self._waiting.append(None)
        try:
            return super().run(request)
        finally:
            self._waiting.pop()

    def step(self, ticks: int) -> None:
        super().step(ticks)
        while self.pending_ticks and not self._closed.is_set():
            self.pending_ticks -= 1
            self._try(self._advance)

    def play_if_due(self) -> float:
        """Run a tick if it is playing and one is due. Gives the seconds until it should be called again."""
        if not self.playing:
            self._due = time.monotonic() + _IDLE_SECONDS
        elif (now := time.monotonic()) >= self._due:
            self._try(self._advance)
            self._due = max(self._due + 1 / (self._tick_rate * self.speed), now - 0.1)
        return min(max(self._due - time.monotonic(), 0), _IDLE_SECONDS)

    def _advance(self) -> None:
        raise NotImplementedError

    def _poll(self) -> None:
        """Called often, whether or not it is playing."""

    def _try(self, work: Callable[[], None]) -> None:
        """An error pauses, and is shown on the page."""
        try:
            work()
            return
        except errors.DefinitionError as error:
            self.problems = error.problems
        except Exception as error:
            if not isinstance(error, errors.GumptionError):
                errors.log.exception("The inspector has paused after an error.")
            self.problems = [
                errors.Problem(errors.Location(errors.Source(self.title)), str(error), code="stopped")
            ]
        self.pause()

    def _loop(self) -> None:
        while not self._closed.is_set():
            with self._lock:
                self._try(self._poll)
                rest = self.play_if_due()
            # A lock is not fair, so a world that cannot keep up would starve the page.
            self._closed.wait(max(rest, _SLEEP_SECONDS if self._waiting else 0))

    @property
    def _tick_rate(self) -> float:
        raise NotImplementedError
