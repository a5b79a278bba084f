"""One agent's overrides of its chart's settings."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, cast

import numpy as np

from gumption.brains.activity import Charts
from gumption.brains.chart.configuration import names_of
from gumption.brains.chart.inside import ActiveStates
from gumption.brains.chart.memory import ChartColumns
from gumption.core.arguments import is_whole
from gumption.core.errors import UsageError, suggest
from gumption.core.handles import Handle, address_of, live_row
from gumption.core.packed import as_tuples
from gumption.core.state import State


class ChartHost(Protocol):
    """What chart controls need of a simulation."""

    state: State
    charts: dict[str, Charts]

    def change(self, change: Callable[[], None], look: bool = ...) -> None: ...


class ChartControl:
    """What `agent.chart` gives: the settings of the agent's outermost chart.

    It holds nothing itself. A change that is made during a tick applies when thinking has ended.
    """

    __slots__ = ("_agent", "_simulation")

    def __init__(self, simulation: ChartHost, agent: Handle) -> None:
        self._simulation, self._agent = simulation, agent
        self._memory()

    @property
    def active(self) -> bool:
        """False freezes the chart with its timers and cooldowns. It keeps its states and collects signals."""
        return bool(self._settings()["active"])

    @active.setter
    def active(self, active: bool) -> None:
        if not isinstance(active, bool | np.bool_):
            raise UsageError(f"active is True or False, not {active!r}")
        self._set("active", bool(active), True)

    @property
    def evaluate(self) -> str:
        return str(self._settings()["evaluate"])

    @evaluate.setter
    def evaluate(self, mode: str) -> None:
        if mode not in ("every_tick", "on_change"):
            raise UsageError(f'evaluate is "every_tick" or "on_change", not {mode!r}')
        self._set("evaluate", mode, self._memory().model.options["evaluate"])

    @property
    def max_steps(self) -> int:
        return int(self._settings()["max_steps"])

    @max_steps.setter
    def max_steps(self, steps: int) -> None:
        self._set_count("max_steps", steps, 1, 10_000)

    @property
    def max_stack(self) -> int:
        """Overrides the chart's `max_stack`, which it cannot exceed."""
        return int(self._settings()["max_stack"])

    @max_stack.setter
    def max_stack(self, frames: int) -> None:
        self._set_count("max_stack", frames, 0, self._memory().model.options["max_stack"])

    @property
    def enabled_regions(self) -> list[str]:
        """If it is not empty, only the named regions that it lists get a default entry."""
        return list(self._settings()["enabled_regions"])

    @enabled_regions.setter
    def enabled_regions(self, names: Iterable[str]) -> None:
        states = self._memory().model.states.values()
        if not isinstance(names, Iterable):
            raise UsageError(f"enabled_regions takes a list of names, not {names!r}")
        wanted = [names] if isinstance(names, str) else list(names)
        _require_known(wanted, [s.name for s in states if s.parent and s.parent.parallel], "region")
        self._set("enabled_regions", tuple(sorted(set(wanted))), ())

    @property
    def min_scores(self) -> dict[str, float]:
        """By a transition's name, a `min_score` that replaces its own. Assign a whole dict."""
        return dict(self._settings()["min_scores"])

    @min_scores.setter
    def min_scores(self, scores: Mapping[str, float]) -> None:
        if not isinstance(scores, Mapping):
            raise UsageError(f"min_scores takes a dict from transitions' names to numbers, not {scores!r}")
        _require_known(
            scores, [transition.name for transition in self._memory().model.transitions], "transition"
        )
        if not all(isinstance(score, numbers.Real) and math.isfinite(score) for score in scores.values()):
            raise UsageError(f"min_scores takes finite numbers, not {dict(scores)!r}")
        self._set("min_scores", tuple(sorted((name, float(score)) for name, score in scores.items())), ())

    @property
    def waiting(self) -> str | None:
        """The name of the pending transition, or None."""
        memory = self._memory()
        number = 0 if memory.waiting < 0 else int(memory.table.cells[memory.waiting, live_row(self._agent)])
        return memory.pending[number - 1] if number else None

    @property
    def stack(self) -> list[list[str]]:
        """The states of each pushed frame, the top one last."""
        return [list(names_of(frame)) for frame in self._memory().stack_of(live_row(self._agent))]

    def _memory(self) -> ChartColumns:
        return _outermost(self._simulation, address_of(self._agent).table.name)

    def _settings(self) -> dict[str, Any]:
        memory = self._memory()
        return memory.settings.of(memory.table, live_row(self._agent))

    def _set_count(self, name: str, value: int, least: int, most: int) -> None:
        if not is_whole(value) or not least <= value <= most:
            raise UsageError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
        self._set(name, int(value), self._memory().model.options[name])

    def _set(self, name: str, value: Any, default: Any) -> None:
        setting = (address_of(self._agent).table.name, live_row(self._agent), name, value, default)
        with self._simulation.state.journal.command("chart", *setting):
            override_chart_setting(self._simulation, *setting)


def override_chart_setting(
    simulation: ChartHost, kind: str, row: int, name: str, value: Any, default: Any
) -> None:
    next_tick = simulation.state.tick + simulation.state.ticking

    def change() -> None:
        memory = _outermost(simulation, kind)
        cells, column = memory.table.cells, memory.settings.column
        settings = memory.settings.overrides(memory.table, row)
        if name == "active" and value != settings.get(name, True):
            cells[memory.lost, row] += next_tick - cells[memory.paused_at, row] if value else 0.0
            cells[memory.paused_at, row] = 0.0 if value else float(next_tick)
        settings = {
            key: kept for key, kept in {**settings, name: value}.items() if key != name or value != default
        }
        cells[column, row] = float(memory.settings.number_of(as_tuples(sorted(settings.items()))))
        cells[memory.due, row] = 0.0
        memory.table.wake(row)

    simulation.change(change, look=False)


def _outermost(simulation: ChartHost, kind: str) -> ChartColumns:
    if kind not in simulation.charts:
        raise UsageError(f"{kind} has no chart")
    return cast(ActiveStates, simulation.charts[kind].members[0]).memory


def _require_known(names: Iterable[str], known: list[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise UsageError(f'the chart has no {what} "{name}". {suggest(name, known, "It has")}'.rstrip())
