"""Steps a world, and notes what its agents did and what each tick cost."""

from __future__ import annotations

import math
import sys
import time
from array import array
from collections import Counter
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from gumption.core.plain import plain
from gumption.world.view import view_of
from gumption.world.world import World

_SAMPLES = 40


def measure(
    world: World,
    ticks: int | None,
    *after_tick: Callable[[], None],
    until: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """Only `step` is timed. The world must be prepared, or the first tick includes loading the kernels."""
    view, thinking = view_of(world), _thinking_kinds(world)
    choices: dict[str, Counter[str | None]] = {kind: Counter() for kind in thinking}
    states: dict[str, Counter[str | None]] = {kind: Counter() for kind in thinking}
    events: Counter[tuple[str, str]] = Counter()
    sampled: Container[int] = range(0, sys.maxsize, math.ceil(world.tick_rate))
    if ticks is not None:
        sampled = {math.ceil(ticks * (n + 1) / _SAMPLES) - 1 for n in range(_SAMPLES)}
    seconds, agent_ticks = array("d"), 0
    for tick in range(sys.maxsize if ticks is None else ticks):
        if until():
            break
        agent_ticks += _population(world, thinking)
        start = time.perf_counter()
        happened = world.step()
        seconds.append(time.perf_counter() - start)
        events.update(happened.counts())
        if tick in sampled:
            for kind, tally in choices.items():
                tally.update(world.entities(kind).choices)
                states[kind].update(view.kinds[kind].innermost_state_counts())
        for call in after_tick:
            call()
    return {
        "ticks": world.tick,
        "tick_rate": world.tick_rate,
        **_state(world),
        "agents": _population(world, thinking),
        "choices": _shares(choices, "action"),
        "states": _shares(states, "state"),
        "events": [{"type": type_, "name": name, "count": n} for (type_, name), n in sorted(events.items())],
        "timing": _timing(np.array(seconds), agent_ticks),
    }


def describe(world: World) -> dict[str, Any]:
    """What the agents are doing at this moment."""
    view, thinking = view_of(world), _thinking_kinds(world)
    return {
        "tick": world.tick,
        **_state(world),
        "choices": _shares({kind: Counter(world.entities(kind).choices) for kind in thinking}, "action"),
        "states": _shares({kind: view.kinds[kind].innermost_state_counts() for kind in thinking}, "state"),
    }


def listed_kinds(world: World) -> dict[str, int]:
    """The number of each kind that a reader wants to see."""
    hidden = view_of(world).empty_parent_kinds
    return {kind: _population(world, [kind]) for kind in world.kinds if kind not in hidden}


def _state(world: World) -> dict[str, Any]:
    values = {
        name: plain(world.globals[name], lambda own: f"<{type(own).__name__}>") for name in world.globals
    }
    return {
        "seed": world.seed,
        "entities": _population(world, world.kinds),
        "kinds": {kind: _population(world, [kind]) for kind in world.kinds},
        "checksum": world.checksum(),
        "globals": values,
    }


def _thinking_kinds(world: World) -> list[str]:
    return [name for name, kind in view_of(world).kinds.items() if kind.root is not None]


def _shares(tallies: dict[str, Counter[str | None]], key: str) -> dict[str, list[dict[str, Any]]]:
    return {
        kind: [{key: name, "share": n / tally.total()} for name, n in tally.most_common()]
        for kind, tally in tallies.items()
        if any(tally)
    }


def _population(world: World, kinds: list[str]) -> int:
    # Counted without making a group, which would push the next tick's data out of the processor's cache.
    tables = view_of(world).tables
    return sum(len(tables[kind].live) for kind in kinds)


def _timing(seconds: Any, agent_ticks: int) -> dict[str, float | None]:
    total = float(seconds.sum())
    ranks = {"median_ms": 50, "p99_ms": 99, "max_ms": 100}
    return {
        "total_s": total,
        **{
            key: float(np.percentile(seconds, rank)) * 1e3 if len(seconds) else None
            for key, rank in ranks.items()
        },
        "per_agent_us": total / agent_ticks * 1e6 if agent_ticks else None,
    }
