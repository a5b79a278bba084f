"""Fills a profile. The tick is planned again with timing steps, so one that is not profiled pays nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import perf_counter
from typing import Any

from gumption.core.errors import UsageError
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.engine.tick import Phase
from gumption.native.arrays import Floats, Rows
from gumption.world.debugging.profile import GAME, Profile, Timing, timings_of


@contextmanager
def profiling(simulation: Simulation) -> Iterator[Profile]:
    simulation.require_idle("profile")
    if simulation.observer is not None:
        raise UsageError("this world is being profiled already")
    profiler = _Profiler(simulation)
    simulation.observe(profiler)
    simulation.caller.timer = profiler.game
    try:
        yield profiler.profile
    finally:
        simulation.observe(None)
        simulation.caller.timer = nullcontext
        for kind in simulation.definitions.kinds.values():
            kind.observe(None)


class _Profiler:
    def __init__(self, simulation: Simulation) -> None:
        self.profile, self._simulation = Profile(), simulation
        self._whole_tick, self._parts = timings_of(self.profile)
        self._open: list[tuple[Timing, float]] = []  # Outside a tick it is empty, and nothing is counted.
        self._asked = False

    def around_tick(self, only: Floats | None, run: Callable[[], None]) -> None:
        self._asked = only is not None
        if self._simulation.testing_sync:
            run()
            return
        self._simulation.plan_for(only)
        try:
            self._begin(self._whole_tick)
            run()
            self._end()
        finally:
            self._open.clear()

    def step_for(self, phase: Phase, kind: Kind | None, step: Callable[..., Any]) -> Callable[..., Any]:
        if phase == "think" and kind is not None:
            if kind.root is None:
                return step
            kind.observe(self)
            step = kind.think(self._asked).run
        timing = self._parts[phase, kind.name if kind else None]

        def timed(*arguments: Any) -> None:
            if not self._open:
                step(*arguments)
                return
            self._begin(timing)
            step(*arguments)
            self._end()

        return timed

    def enter(self, node: Any, rows: Rows) -> None:
        if self._open:
            timing = self._child(node.id, node.label)
            timing.agents += len(rows)
            self._begin(timing)

    def leave(self, node: Any, rows: Rows) -> None:
        if self._open:
            self._end()

    @contextmanager
    def game(self) -> Iterator[None]:
        if not self._open:
            yield
            return
        self._begin(self._child(GAME, ""))
        yield
        self._end()

    def _child(self, key: str, label: str) -> Timing:
        children = self._open[-1][0].children
        return children.get(key) or children.setdefault(key, Timing(label))

    def _begin(self, timing: Timing) -> None:
        self._open.append((timing, perf_counter()))

    def _end(self) -> None:
        timing, start = self._open.pop()
        timing.seconds += perf_counter() - start
        timing.calls += 1
