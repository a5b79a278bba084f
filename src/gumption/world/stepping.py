"""A world's calls that run ticks, and that tell it what happened between them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np

from gumption.brains.public import Tracker
from gumption.core.arguments import is_real, is_whole, require, require_count
from gumption.core.clock import TICK_SLACK
from gumption.core.events import Events
from gumption.core.status import Status
from gumption.engine.agents import locate_run
from gumption.engine.commands.inputs import Finish, Noise, SetAttitude, Signal
from gumption.engine.commands.recorded import tracker_of
from gumption.senses.attitudes import require_factions
from gumption.world.base import WorldBase
from gumption.world.entity import Entity, Group

_ONCE = (0,)


class StepCalls(WorldBase):
    # Lets an inspector pause a step: given the count asked for, it yields the ticks that may run.
    _gate: Callable[[int], AbstractContextManager[Iterable[int]]] | None = None

    def noise(self, pos: Any, radius: float, source: Entity | None = None) -> None:
        """Make a noise, which agents within the radius hear when they next sense. Its source does not."""
        Noise(pos, radius, source).perform(self._simulation)

    def set_attitude(
        self,
        of: str,
        towards: str,
        attitude: Literal["hostile", "neutral", "friendly"],
        *,
        mutual: bool = True,
    ) -> None:
        """Set how one faction regards another, and unless `mutual` is false, how it is regarded in return."""
        SetAttitude(of, towards, attitude, mutual).perform(self._simulation)

    def attitude(self, of: str, towards: str) -> str:
        """How one faction regards another: `hostile`, `neutral` or `friendly`."""
        require_factions(of, towards)
        return self._simulation.surroundings.attitudes.get(of, towards)

    def signal(self, name: str, **values: Any) -> None:
        """Send a signal to every agent that listens for it."""
        mailboxes = self._simulation.outbox.mailboxes
        tables = [one.table for one in mailboxes if isinstance(name, str) and one.wants(name)]
        ids = np.concatenate([np.empty(0), *(table.ids(table.live) for table in tables)])
        Signal(ids, name, values).perform(self._simulation)

    def prepare(self) -> None:
        """Do the set-up that the first `step` would: check keys, lower brains, build the map. For a loading screen."""
        self._simulation.require_idle("prepare")
        self._simulation.prepare()

    def step(self, ticks: int = 1, *, only: Group | Entity | None = None) -> Events:
        """Run some ticks, and give what has happened since the last step. With `only`, no others think or move.

        `only` is a group or an entity. The others' `each_tick` still runs.
        """
        if type(ticks) is not int or ticks < 0:
            require_count("ticks", ticks)
            ticks = int(ticks)
        if self._gate is None:
            return self._run(_ONCE if ticks == 1 else range(ticks), only)
        with self._gate(ticks) as allowed:
            return self._run(allowed, only)

    def _run(self, ticks: Iterable[int], only: Group | Entity | None) -> Events:
        """A Python call costs a tenth of a small world's tick, so this tests whether each one is needed."""
        simulation, state = self._simulation, self._state
        definitions, registry = simulation.definitions, simulation.registry
        if simulation.busy:
            simulation.require_idle("step")
        ids = None if only is None else self._ids_of(only)
        if definitions.prepared_at != registry.version:
            definitions.prepare()
        if simulation.bindings.used:
            simulation.bindings.copy_in()
        failure, log_is_empty = None, False  # While it is, the property `state.events` need not be called.
        for _ in ticks:
            if definitions.prepared_at != registry.version:
                definitions.prepare()
            if simulation.listeners or simulation.interpolation.tick >= 0:
                simulation.step(ids)
            else:
                simulation.tick(ids)
                if state.symbols.given:
                    simulation.free_texts()
                log_is_empty = True
            if simulation.caller.first_failure is not None:
                failure = simulation.caller.take_failure()
                if simulation.on_error == "raise":
                    break
                simulation.report_failure(failure)
                failure = None
        if failure is None and simulation.bindings.used:  # If this raises, the events wait for the next step.
            simulation.bindings.copy_out()
            log_is_empty = False
        if recorded := state.collected_events if log_is_empty else state.events:
            state.collected_events = []
        if self._history.length:
            events = self._history.delivery.deliver(recorded or ())
        else:
            events = Events(state, recorded) if recorded else self._history.no_events
        if failure is not None:
            failure.events = events
            raise failure
        return events

    def advance(self, seconds: float, *, max_ticks: int | None = None) -> Events:
        """Run as many whole ticks as fit, and keep the remainder for the next call.

        Ticks beyond `max_ticks`, which by default is a second's worth, are dropped and never made up for.
        """
        if max_ticks is None:
            max_ticks = math.ceil(self.tick_rate)
        require(is_whole(max_ticks) and max_ticks > 0, "max_ticks must be 1 or more", max_ticks)
        max_ticks = int(max_ticks)
        require(is_real(seconds) and 0 <= seconds < math.inf, "seconds must be 0 or more", seconds)
        # With a gate, an inspector's request may be running, and only `step` waits for it.
        if self._gate is None:
            self._simulation.require_idle("advance")
            self._simulation.definitions.prepare()
        state = self._state
        owed, start = state.spare_seconds + float(seconds), state.tick
        if owed * self.tick_rate + TICK_SLACK >= max_ticks + 1:
            dt = 1 / self.tick_rate
            owed = (max_ticks - TICK_SLACK) * dt + (owed + TICK_SLACK * dt) % dt
        due = min(max(math.floor(owed * self.tick_rate + TICK_SLACK), 0), int(max_ticks))
        try:
            with self._simulation.interpolation.frame(due, owed - due / self.tick_rate):
                events = self.step(due)
            owed -= (due - (state.tick - start)) / self.tick_rate  # Time under a pause is not made up for.
            return events
        finally:  # The ticks that an error left unrun are still owed.
            state.spare_seconds = owed - (state.tick - start) / self.tick_rate
            self._history.note_remainder(state.tick - start)

    @property
    def alpha(self) -> float:
        """The remainder of `advance` as a share of a tick, from 0 to 1."""
        return self._simulation.interpolation.alpha

    def tracker(self, run: int) -> Tracker | None:
        """The tracker of a run of an external action, or None once its node has seen it end."""
        run = _checked_run(run)
        return tracker_of(self._simulation, run) if locate_run(self._simulation, run) else None

    def finish(self, run: int, status: Status | bool = Status.SUCCESS) -> bool:
        """End a run of an external action. One that is already over is left alone, and gives False."""
        require(status in (Status.SUCCESS, Status.FAILURE), "a run finishes with SUCCESS or FAILURE", status)
        return Finish(_checked_run(run), "success" if status else "failure").perform(self._simulation)


def _checked_run(run: int) -> int:
    require(is_whole(run), "a run is the number in an event's `run`", run)
    return int(run)
