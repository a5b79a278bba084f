"""Completes the explanation of a tick from earlier ones: the think that made a choice, or an agent's removal."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.explanation import Explanation
from gumption.core.summary import summary
from gumption.engine.explaining import NotThereError
from gumption.engine.simulation import Simulation

_FIRST_SPAN, _MOST_TICKS = 8, 600


@dataclass
class Past:
    """`state_at` gives the state in which one of the `ticks` began, and `replay` explains an entity's think on it."""

    ticks: Sequence[int]
    state_at: Callable[[int], Simulation]
    replay: Callable[[float, int], Explanation]

    def explain(self, entity: float, tick: int) -> Explanation:
        try:
            whole = self.replay(entity, tick)
        except NotThereError as error:
            raise UsageError(f"{error}{self._removal(entity, tick, error)}") from None
        for part in [part for part in whole.walk() if "scores" in part.details]:
            self._find_choice(entity, tick, part)
        whole.summary = summary(whole)
        return whole

    def _removal(self, entity: float, tick: int, error: NotThereError) -> str:
        if error.removal or error.is_new:
            return f". {error.removal}." if error.removal else ""
        if (last := self._last_change(tick, lambda state: any(state.living(np.array([entity]))))) is None:
            return ""
        try:
            removal = self.replay(entity, last).details.get("removed")
        except NotThereError as earlier:
            removal = earlier.removal
        return f". {removal}." if removal else ""

    def _find_choice(self, entity: float, tick: int, part: Explanation) -> None:
        """Replace scores that decided nothing by those of the think that chose the running action."""
        if (last := self._last_change(tick, partial(_choice, entity, part.node))) is None:
            return
        try:
            then = self.replay(entity, last)
        except UsageError:
            return
        for found in then.walk():
            if found.node == part.node and "chosen_at" in found.details:
                actions = [child for child in found.children if child.role == "action"]
                if _taken(actions) == _taken(part.children):
                    for action in actions:
                        action.result = part.result if action.active else ""
                    part.children = [child for child in part.children if child.role != "action"] + actions
                    part.details = found.details

    def _last_change(self, tick: int, read: Callable[[Simulation], Hashable]) -> int | None:
        """The latest earlier tick that began with another reading. Spans are read forwards, which is cheaper."""
        present, end, span = read(self.state_at(tick)), self.ticks.index(tick), _FIRST_SPAN
        first = max(end - _MOST_TICKS, 0)
        while end > first:
            start = max(end - span, first)
            if differing := [one for one in self.ticks[start:end] if read(self.state_at(one)) != present]:
                return differing[-1]
            end, span = start, 2 * span
        return None


def _taken(parts: Sequence[Explanation]) -> list[str]:
    return [part.node for part in parts if part.role == "action" and part.active]


def _choice(entity: float, node: str, simulation: Simulation) -> Hashable:
    for kind, rows in simulation.living(np.array([entity])):
        return next((one.last_choice(int(rows[0])) for one in kind.choosers if one.id == node), None)
    return None
