"""Explains a chart: its states, the transitions that fired, and what blocked the others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from gumption.brains.chart.conditions import VERDICTS, Verdicts
from gumption.brains.chart.configuration import Active, in_order
from gumption.brains.chart.model import State, Transition
from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import ASKS_THE_GAME, fields_in
from gumption.core.explanation import Explanation
from gumption.expressions import terms as t
from gumption.native.arrays import Rows

Hooks = Callable[[State | Transition, str], list[Explanation]]  # The hook of this name, if it ran.

_VERDICT_TEXTS = {
    "ready": "ready",
    "GuardFalse": "its condition is false",
    "UtilityBelowThreshold": "its score is too low",
    "CooldownActive": "cooling down",
    "DebounceActive": "its condition has not held for long enough",
    "StackOverflow": "the stack is full",
    "StackEmpty": "the stack is empty",
    "ExitNotReady": "the state may not be left yet",
    "PendingExit": "waiting until the state may be left",
}
# By whether a state was active before, and whether it is now.
_STATE_VERDICTS = {
    (True, True): "active",
    (True, False): "left",
    (False, True): "entered",
    (False, False): "passed through",
}


@dataclass
class ChartExplainer:
    """What one agent's checks found. `passed` is the states that were active at any of them."""

    transitions: dict[Transition, Explanation] = field(default_factory=dict)
    passed: set[State] = field(default_factory=set)
    began_in: set[State] | None = None
    fired: list[Transition] = field(default_factory=list)

    def note(self, context: NodeContext, active: Active, verdicts: Verdicts, rows: Rows) -> None:
        """`verdicts` must know the agent's states, settings and signals."""
        self.passed |= active
        for transition in (one for state in in_order(active) for one in state.transitions):
            checked = verdicts.is_checked(transition).constant
            if transition in self.fired or (transition in self.transitions and not checked):
                continue
            verdicts.count_debounce(transition)
            verdict = verdicts.verdict(transition, t.TRUE)
            if t.calls_game([verdict]):
                words, reason = ASKS_THE_GAME, ""
            else:
                reason = VERDICTS[int(context.program([verdict]).run(rows).item())]
                words = _VERDICT_TEXTS.get(reason) or _awaited(transition)
            self.transitions[transition] = part = _line(context, transition, words, rows)
            timer = verdicts.ticks_left(transition, reason)
            left = (
                0.0 if timer is None or t.calls_game([timer]) else context.program([timer]).run(rows).item()
            )
            if 0 < left < math.inf:
                part.details = {"ticks_left": int(left), "due_at": context.host.state.tick + int(left)}

    def settle(self, transition: Transition, reason: str, answers: Mapping[str, object]) -> None:
        """Fill in, from the real check, a verdict that depends on a callback."""
        part = self.transitions[transition]
        if transition not in self.fired:
            part.facts |= answers
            if part.verdict == ASKS_THE_GAME:
                part.verdict = _VERDICT_TEXTS.get(reason, "not ready")

    def fire(self, transition: Transition) -> None:
        part = self.transitions[transition]
        part.verdict, part.active, part.decisive = "fired", True, True
        part.result, part.details = "succeeded", _trigger(transition)
        self.fired.append(transition)

    def below(
        self, state: State, active: set[State], runs: Mapping[State, Node], hooks: Hooks, rows: Rows
    ) -> Iterator[Explanation]:
        yield from hooks(state, "enter")
        if state in runs:
            yield runs[state].explain(rows)
        for transition in state.transitions:
            if (part := self.transitions.get(transition)) is not None:
                if part.verdict == "ready" and self.fired:
                    part.verdict = f"ready, but {self.fired[0].name} came first"
                part.children = hooks(transition, "run")
                yield part
        for child in sorted(state.children, key=active.__contains__):
            if not (child in active or child in self.passed or hooks(child, "enter")):
                continue
            inside = list(self.below(child, active, runs, hooks, rows))
            inside += hooks(child, "exit")
            if child.silent:
                yield from inside
                continue
            verdict = _STATE_VERDICTS[self.began_in is None or child in self.began_in, child in active]
            yield Explanation(
                child.name, verdict, children=inside, role="state", active=child in active, name=child.name
            )


def _trigger(transition: Transition) -> dict[str, str]:
    if transition.signals:
        return {"trigger": f"the signal {' or '.join(transition.signals)} came"}
    if transition.after:
        return {"trigger": f"its time ({transition.after.amount.text}) had come"}
    return (
        {"trigger": f"{transition.source.name} had finished"} if transition.done or transition.result else {}
    )


def _awaited(transition: Transition) -> str:
    if transition.signals:
        return f"waiting for the signal {' or '.join(transition.signals)}"
    if transition.after:
        return "its time has not come"
    return "waiting for the state to finish" if transition.done or transition.result else "not triggered"


def _line(context: NodeContext, transition: Transition, verdict: str, rows: Rows) -> Explanation:
    facts: dict[str, object] = {}
    for expr in filter(None, (transition.when, transition.score)):
        facts |= fields_in(context, expr, rows, f"{context.id}/{transition.name}")
    label = transition.name + (f" when {transition.when.text}" if transition.when else "")
    return Explanation(label, verdict, facts, role="transition", name=transition.name)
