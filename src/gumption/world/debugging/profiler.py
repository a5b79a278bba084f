"""Fills a profile. It wraps methods on one world's own objects, so a tick has no test for whether it is on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import perf_counter
from typing import Any

from gumption.core.errors import UsageError
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats
from gumption.world.debugging.profile import GAME, Profile, Timing, timings_of


@contextmanager
def profiling(simulation: Simulation) -> Iterator[Profile]:
    simulation.require_idle("profile")
    if simulation.profiled:
        raise UsageError("this world is being profiled already")
    profiler = _Profiler(simulation)
    simulation.profiled = True
    try:
        yield profiler.profile
    finally:
        simulation.profiled = False
        profiler.close()


class _Profiler:
    def __init__(self, simulation: Simulation) -> None:
        self.profile, self._simulation = Profile(), simulation
        self._current: Timing | None = None  # Outside a tick it is None, and nothing is counted.
        self._kinds: dict[str, Kind] = {}
        self._lasting, self._of_kinds = ExitStack(), ExitStack()
        self._whole_tick, self._parts = timings_of(self.profile)
        parts = self._parts
        for owner, name, wrapper in (
            (simulation, "tick", self._tick),
            (simulation.commit, "apply", partial(self._phase, parts["commit", None])),
            (simulation.crowd, "move", partial(self._phase, parts["move", None])),
            (simulation.caller, "each", self._game),
            (simulation.caller, "batch", self._game),
        ):
            _wrap(self._lasting, owner, name, wrapper)

    def close(self) -> None:
        self._of_kinds.close()
        self._lasting.close()

    def _tick(self, tick: Callable[[Floats | None], None], ids: Floats | None = None) -> None:
        if self._simulation.testing_sync:
            return tick(ids)
        if self._kinds != self._simulation.definitions.kinds:  # A load has built new nodes.
            self._wrap_kinds()
        self._time(self._whole_tick, tick, ids)
        return None

    def _wrap_kinds(self) -> None:
        self._of_kinds.close()
        self._kinds, parts = dict(self._simulation.definitions.kinds), self._parts
        wrap = partial(_wrap, self._of_kinds)
        for name, kind in self._kinds.items():
            if kind.each_tick is not None:
                wrap(kind.each_tick, "run", partial(self._phase, parts["intake", name]))
            for sensor in kind.sensors:
                wrap(sensor, "sense", partial(self._phase, parts["sense", name]))
            if kind.root is not None:
                wrap(kind, "think", partial(self._phase, parts["think", name]))
            for node in dict.fromkeys(kind.nodes):
                wrap(node, "tick", partial(self._inner, node.id, node.label))

    def _phase(self, timing: Timing, method: Callable[..., Any], *arguments: Any) -> Any:
        if self._current is not self._whole_tick:
            return method(*arguments)
        return self._time(timing, method, *arguments)

    def _inner(self, key: str, label: str, method: Callable[..., Any], rows: Any) -> Any:
        if (parent := self._current) is None:
            return method(rows)
        timing = parent.children.get(key) or parent.children.setdefault(key, Timing(label))
        timing.agents += len(rows)
        return self._time(timing, method, rows)

    def _game(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if (parent := self._current) is None:
            return method(*arguments, **keywords)
        timing = parent.children.get(GAME) or parent.children.setdefault(GAME, Timing())
        return self._time(timing, partial(method, **keywords), *arguments)

    def _time(self, timing: Timing, method: Callable[..., Any], *arguments: Any) -> Any:
        outer, self._current = self._current, timing
        start = perf_counter()
        try:
            return method(*arguments)
        finally:
            timing.seconds += perf_counter() - start
            timing.calls += 1
            self._current = outer


def _wrap(undo: ExitStack, owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    method = getattr(owner, name)
    if name in vars(owner):
        undo.callback(setattr, owner, name, method)
    else:
        undo.callback(delattr, owner, name)
    setattr(owner, name, partial(wrapper, method))
