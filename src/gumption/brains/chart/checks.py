"""Checks the transitions of one chart state for all the agents in it, in one program.

The program leaves a short code for each agent: which transitions are ready, or why not, and how their scores
rank. Agents with the same code have the same outcome, so ranking and conflicts are resolved once, in Python.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, TypeAlias

from gumption.brains.chart.configuration import exits_of, finals_of, in_order, winners_among
from gumption.brains.chart.memory import ChartColumns, ChartState
from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.context import NodeContext
from gumption.brains.signals import matches
from gumption.core.status import FAILURE, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.terms import Term
from gumption.expressions.values import Value

# A tick's first check, the checks after a firing, and those for one raised or queued signal.
Phase: TypeAlias = Literal["first", "chain", "next"]

VERDICTS = (
    "",
    "ready",
    "GuardFalse",
    "UtilityBelowThreshold",
    "CooldownActive",
    "DebounceActive",
    "StackOverflow",
    "StackEmpty",
    "ExitNotReady",
    "PendingExit",
)
_READY = VERDICTS.index("ready")
_WORD = 2**52


class Conditions:
    """The expressions of a chart's transitions and states."""

    def __init__(self, context: NodeContext, model: ChartModel) -> None:
        self.when: dict[Transition, Term] = {}
        self.score: dict[Transition, Value] = {}
        self.least: dict[Transition, Value] = {}
        self.exit_when: dict[State, Term] = {}
        for transition in model.transitions:
            scope = context.below(transition.name).scope
            self.when[transition] = condition(scope, transition.when) if transition.when else t.TRUE
            if transition.score:
                self.score[transition] = quantity(scope, transition.score, "a score")
            if transition.min_score:
                self.least[transition] = quantity(scope, transition.min_score, "min_score")
        for state in model.states.values():
            if state.exit_when:
                self.exit_when[state] = condition(
                    context.below(f"{state.name}.exit_when").scope, state.exit_when
                )

    def terms(self, transitions: Sequence[Transition], states: Sequence[State]) -> list[Term]:
        values = [kind[tr] for tr in transitions for kind in (self.score, self.least) if tr in kind]
        guards = [
            *(self.when[tr] for tr in transitions),
            *(self.exit_when[s] for s in states if s in self.exit_when),
        ]
        return [*guards, *(term for value in values for term in value.terms)]


@dataclass(eq=False)
class CheckOutcome:
    """`left` is the signals that stay queued. `verdicts` is in rank order, without unmet triggers."""

    check: TransitionCheck
    winners: tuple[Transition, ...]
    verdicts: list[tuple[Transition, str]]
    left: tuple[str, ...]
    cache: dict[Any, Any] = field(default_factory=dict)


def code_width(model: ChartModel) -> int:
    """Enough columns for any check's code."""
    count = len(model.transitions)
    scored = any(transition.score for transition in model.transitions)
    return max(1, math.ceil(count * (4 + scored * (count + 1).bit_length()) / 32))


def _tier(transition: Transition) -> tuple[bool, int, float]:
    return not transition.interrupt, -transition.source.depth, -transition.priority


def can_chain(model: ChartModel, transition: Transition) -> bool:
    if model.options["chain"] == "all":
        return not transition.signals
    return transition.done or (transition.automatic and transition.source.transient)


class TransitionCheck:
    """`queue` names the column from whose front the "next" phase takes its signal."""

    def __init__(
        self,
        context: NodeContext,
        memory: ChartColumns,
        conditions: Conditions,
        chart_state: ChartState,
        phase: Phase,
        detailed: bool,
    ) -> None:
        self._context, self._memory, self._conditions = context, memory, conditions
        self.model, self.chart_state, self.phase = memory.model, chart_state, phase
        together = self.model.options["signals"] == "together"
        self.queue = "raised" if phase == "next" and chart_state.raised else "signals"
        self._queued: tuple[str, ...] = getattr(chart_state, self.queue)
        self._signals = self._queued[:1] if phase == "next" else self._queued if together else ()
        everything = [tr for state in in_order(chart_state.active) for tr in state.transitions]
        self.transitions = sorted(everything, key=lambda tr: (_tier(tr), tr.order))
        self.candidates = [tr for tr in self.transitions if self._may_be_triggered(tr)]
        self.detailed = detailed or any(transition.mode == "pending" for transition in self.candidates)
        self.stores: dict[int, Term] = {}
        self._scores: dict[Transition, Term] = {}
        if phase != "next":
            self._count_debounces()
        self.verdicts = [self._verdict(transition) for transition in self.candidates]
        base = len(VERDICTS) if self.detailed else 2
        self._digits = [(verdict, base) for verdict in self.verdicts]
        self._ranked: list[Transition] = []
        self._rank_by_score()
        self._outcomes: dict[tuple[float, ...], CheckOutcome] = {}

    def code(self, width: int) -> list[Term]:
        words = [t.ZERO] * width
        for (digit, _), (word, scale) in zip(self._digits, self._places(), strict=True):
            words[word] = digit * scale if scale == 1 else words[word] + digit * scale
        return words

    def outcome(self, code: tuple[float, ...]) -> CheckOutcome:
        if (known := self._outcomes.get(code)) is None:
            known = self._outcomes[code] = self._decode(code)
        return known

    def deadlines(self) -> list[Term]:
        """The times at which a verdict may change without any field changing."""
        memory = self._memory
        columns = [*memory.timers(self.chart_state.active).values()]
        columns += [
            kind[tr] for tr in self.transitions for kind in (memory.cooldown, memory.debounce) if tr in kind
        ]
        return [self.stores.get(column) or t.load(column) for column in dict.fromkeys(columns)]

    def _places(self) -> list[tuple[int, int]]:
        places, word, scale = [], 0, 1
        for _, base in self._digits:
            if scale * base > _WORD:
                word, scale = word + 1, 1
            places.append((word, scale))
            scale *= base
        return places

    def _decode(self, code: tuple[float, ...]) -> CheckOutcome:
        places = zip(self._digits, self._places(), strict=True)
        digits = [int(code[word]) // scale % base for (_, base), (word, scale) in places]
        outscored = dict(zip(self._ranked, digits[len(self.candidates) :], strict=True))
        verdicts = [
            (tr, VERDICTS[digit]) for tr, digit in zip(self.candidates, digits, strict=False) if digit
        ]
        verdicts.sort(key=lambda pair: (_tier(pair[0]), outscored.get(pair[0], 0), pair[0].order))
        ready = [transition for transition, verdict in verdicts if verdict == "ready"]
        winners = winners_among(self.model, ready, self.chart_state.active)
        left = self._queued
        if self.phase == "chain":
            winners = [transition for transition in winners if can_chain(self.model, transition)]
        elif self.phase == "next":
            left = left[1:]
        elif self._signals:
            deferred = [tr for tr, verdict in verdicts if verdict in ("ready", "PendingExit")]
            left = tuple(
                signal
                for signal in left
                if any(self._matches(tr, signal) for tr in deferred)
                and not any(self._matches(w, signal) for w in winners)
            )
        return CheckOutcome(self, tuple(winners), verdicts, left)

    def _matches(self, transition: Transition, signal: str) -> bool:
        return any(
            matches(trigger, signal, self.model.options["match"] == "prefix")
            for trigger in transition.signals
        )

    def _may_be_triggered(self, transition: Transition) -> bool:
        if transition.signals or self.phase == "next":
            return any(self._matches(transition, signal) for signal in self._signals)
        return not transition.done or finals_of(transition.source, self.chart_state.active) is not None

    def _count_debounces(self) -> None:
        """Time each guard even while its trigger is unmet. Otherwise a signal could never be debounced."""
        for transition in self.transitions:
            if (column := self._memory.debounce.get(transition)) is not None:
                began = self._memory.now + self._context.fixed_ticks(transition.debounce)
                counting = t.select(~t.load(column), began, t.load(column))
                self.stores[column] = t.select(self._conditions.when[transition], counting, 0.0)

    def _verdict(self, transition: Transition) -> Term:
        """An index into VERDICTS if the check is detailed, and else whether the transition is ready."""
        memory, now = self._memory, self._memory.now
        passed = met = self._trigger(transition)
        failures = []

        def require(holds: Term, reason: str, lazy: bool = True) -> None:
            nonlocal passed
            holds = t.substitute([holds], {}, passed)[0] if lazy else holds
            failures.append((holds, VERDICTS.index(reason)))
            passed &= holds

        require(
            self._conditions.when[transition],
            "GuardFalse",
            transition not in memory.debounce or not self.stores,
        )
        require(self._scores_enough(transition, passed), "UtilityBelowThreshold", lazy=False)
        if transition in memory.cooldown:
            require(t.at_most(t.load(memory.cooldown[transition]), now), "CooldownActive")
        if (column := memory.debounce.get(transition)) is not None:
            settled = self.stores.get(column) or t.load(column)
            require(t.less(0.0, settled) & t.at_most(settled, now), "DebounceActive", lazy=False)
        depth = len(self.chart_state.stack)
        room = min(self.chart_state.settings["max_stack"], len(memory.frames))
        require(t.const(transition.operation != "push" or depth < room), "StackOverflow")
        require(t.const(transition.operation != "pop" or depth > 0), "StackEmpty")
        if transition.mode != "force":
            reason = "PendingExit" if transition.mode == "pending" else "ExitNotReady"
            for state in in_order(
                {transition.source, *exits_of(self.model, transition, self.chart_state.active)}
            ):
                if state in memory.stay:
                    require(t.at_most(t.load(memory.stay[state]), now), reason)
                if state in self._conditions.exit_when:
                    require(self._conditions.exit_when[state], reason)
        if not self.detailed:
            return passed
        verdict = t.const(_READY)
        for holds, reason_number in reversed(failures):
            verdict = t.select(holds, verdict, reason_number)
        return t.select(met, verdict, 0.0)

    def _trigger(self, transition: Transition) -> Term:
        if transition.after:
            return t.at_most(t.load(self._memory.after[transition]), self._memory.now)
        if transition.result:
            result = t.load(self._memory.result[transition.source])
            wanted = {"success": SUCCESS, "failure": FAILURE}.get(transition.result)
            return t.less(0.0, result) if wanted is None else t.equal(result, wanted + 1)
        return t.TRUE

    def _scores_enough(self, transition: Transition, reached: Term) -> Term:
        conditions = self._conditions
        ok, score = t.TRUE, t.ZERO
        if transition in conditions.score:
            ok, score = t.substitute(conditions.score[transition].terms, {}, reached)
            ok &= t.between(score, -math.inf, math.inf)
            self._scores[transition] = t.select(ok & reached, score, 0.0)
            exits = exits_of(self.model, transition, self.chart_state.active)
            for holder in conditions.score:
                if holder.name in self.chart_state.held and exits.intersection(holder.targets):
                    known, theirs = t.substitute(conditions.score[holder].terms, {}, reached)
                    ok &= ~known | t.at_most(theirs + self.model.options["hysteresis"], score)
        if transition in conditions.least:
            known, least = t.substitute(conditions.least[transition].terms, {}, reached)
            if (override := dict(self.chart_state.settings["min_scores"]).get(transition.name)) is not None:
                known, least = t.TRUE, t.const(override)
            ok &= known & t.at_most(least, score)
        return ok

    def _rank_by_score(self) -> None:
        """In a tier with scores, add a digit for each transition: how many others score more."""
        for _, run in groupby(self.candidates, _tier):
            tier = list(run)
            if len(tier) > 1 and any(transition in self._scores for transition in tier):
                scores = [self._scores.get(transition, t.ZERO) for transition in tier]
                self._digits += [
                    (t.total(t.less(mine, other) for other in scores), len(tier)) for mine in scores
                ]
                self._ranked += tier
