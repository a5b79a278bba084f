"""The terms that say whether a transition is ready, or why not."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from gumption.brains.chart.configuration import in_order
from gumption.brains.chart.memory import ChartColumns, tier
from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.chart.settings import MAX_STACK, SettingReader, read_setting
from gumption.brains.chart.shared import SharedExpression
from gumption.brains.chart.tables import NEXT, ChartTables, DoneTest, is_done
from gumption.brains.context import NodeContext
from gumption.brains.signal_reading import Trigger
from gumption.brains.signals import Listener, is_triggered
from gumption.core.status import FAILURE, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Floats, Rows

# The first is for a transition that is not checked at all, as its signal or its `done` has not come.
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
    "",  # Its time or its result has not come.
)
READY, PENDING, UNTRIGGERED = VERDICTS.index("ready"), VERDICTS.index("PendingExit"), len(VERDICTS) - 1


class Conditions:
    """The expressions of a chart's transitions and states."""

    def __init__(self, context: NodeContext, columns: ChartColumns, chart: ChartTables) -> None:
        model, prefix = columns.model, columns.model.options["match"] == "prefix"
        self.when: dict[Transition, Term] = {}
        self.score: dict[Transition, Value] = {}
        self.least: dict[Transition, Value] = {}
        self.exit_when: dict[State, Term] = {}
        for transition in model.transitions:
            scope = context.below(transition.name).scope
            if transition.signals:
                context.linker.triggers[scope.node] = Trigger(
                    transition.signals, prefix, columns.raised, columns.signals
                )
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
        # Asking these twice would show, as a second call to the game or another random number.
        self.shared: dict[State | Transition, SharedExpression] = {}
        for state, holds in self.exit_when.items():
            if _is_counted([holds]):
                self.shared[state] = SharedExpression(context, chart, f"{state.key}.exit_when", [holds])
        for transition, score in self.score.items():
            if model.options["hysteresis"] and _is_counted(score.terms):
                self.shared[transition] = SharedExpression(
                    context, chart, f"{transition.name}.score", score.terms
                )

    def terms(self, transitions: Sequence[Transition], states: Sequence[State]) -> list[Term]:
        values = [kind[tr] for tr in transitions for kind in (self.score, self.least) if tr in kind]
        guards = [
            *(self.when[tr] for tr in transitions),
            *(self.exit_when[s] for s in states if s in self.exit_when),
        ]
        return [*guards, *(term for value in values for term in value.terms)]


def _is_counted(terms: Sequence[Term]) -> bool:
    return any(callee.game or callee.counted for callee in t.callees(terms))


def can_chain(model: ChartModel, transition: Transition) -> bool:
    if model.options["chain"] == "all":
        return not transition.signals
    return transition.done or (transition.automatic and transition.source.transient)


class Verdicts:
    """Builds the terms of one program, for transitions whose source is active.

    Each term about an agent's states, settings, stack or signals goes through `known`, which may replace it by
    its value. `signals` is false if no transition is to see any.
    """

    def __init__(
        self,
        context: NodeContext,
        memory: ChartColumns,
        conditions: Conditions,
        chart: ChartTables,
        phase: int,
        signals: bool,
        known: Callable[[Term], Term] | None = None,
    ) -> None:
        self._context, self._memory, self._conditions, self._chart = context, memory, conditions, chart
        self._phase, self._signals, self._known = phase, signals, known or (lambda term: term)
        self._asked_once = {} if known else conditions.shared
        self._shared: dict[Hashable, list[Term]] = {}
        self.stores: dict[int, Term] = {}
        self.scores: dict[Transition, Term] = {}

    def is_checked(self, transition: Transition) -> Term:
        memory, mailbox = self._memory, self._chart.mailbox
        if transition.signals and self._signals and mailbox is not None:
            following = self._phase == NEXT
            listener = Listener(
                mailbox=mailbox,
                number=mailbox.listen(transition.signals, memory.model.options["match"] == "prefix"),
                column=memory.raised if following and memory.raised >= 0 else memory.signals,
                fallback=memory.signals,
                oldest_only=following,
            )
            return self._asked(("signal", listener.number), partial(is_triggered, listener))
        if transition.signals or self._phase == NEXT:
            return t.FALSE
        if transition.done:
            test = DoneTest(chart=self._chart, state=memory.number[transition.source])
            return self._asked(("done", test.state), partial(is_done, test))
        return t.TRUE

    def ticks_left(self, transition: Transition, reason: str) -> Term | None:
        """How long until the timer that holds a transition back for this reason is due."""
        memory = self._memory
        timers = {"": memory.after, "CooldownActive": memory.cooldown, "DebounceActive": memory.debounce}
        column = timers.get(reason, {}).get(transition)
        if reason in ("ExitNotReady", "PendingExit"):
            column = memory.stay.get(transition.source)
        return None if column is None else (self.stores.get(column) or t.load(column)) - memory.now

    def count_debounce(self, transition: Transition, where: Term = t.TRUE) -> None:
        """Time the guard even while its trigger is unmet. Otherwise a signal could never be debounced."""
        column = self._memory.debounce.get(transition)
        if column is not None and self._phase != NEXT and where.constant != 0:
            began = self._memory.now + self._context.fixed_ticks(transition.debounce)
            counting = t.select(~t.load(column), began, t.load(column))
            (holds,) = self._lazily([self._conditions.when[transition]], where)
            self.stores[column] = t.select(where, t.select(holds, counting, 0.0), t.load(column))

    def verdict(self, transition: Transition, watched: Term) -> Term:
        """An index into VERDICTS."""
        memory, conditions, now = self._memory, self._conditions, self._memory.now
        checked, trigger, fits = (
            self.is_checked(transition),
            self._trigger(transition),
            self._fits(transition),
        )
        passed, failures = checked & trigger, []
        certain = t.const(trigger.constant == 1)  # Whether nothing so far could have stopped it.

        def require(holds: Term, reason: str, applies: Term = t.TRUE) -> None:
            nonlocal passed, certain
            certain &= t.TRUE if holds.constant == 1 or holds is fits else ~applies
            holds = ~applies | holds
            failures.append((holds, VERDICTS.index(reason)))
            passed &= holds

        guard, debounce = conditions.when[transition], memory.debounce.get(transition)
        asked = t.TRUE if fits.constant == 1 else fits | self._needs_details(transition, watched)
        (guard,) = (
            self._lazily([guard], checked)
            if debounce in self.stores
            else self._lazily([guard], passed, asked)
        )
        require(guard, "GuardFalse")
        require(self._scores_enough(transition, passed & asked, certain), "UtilityBelowThreshold")
        if transition in memory.cooldown:
            require(t.at_most(t.load(memory.cooldown[transition]), now), "CooldownActive")
        if debounce is not None:
            settled = self.stores.get(debounce) or t.load(debounce)
            require(t.less(0.0, settled) & t.at_most(settled, now), "DebounceActive")
        require(fits, "StackOverflow" if transition.operation == "push" else "StackEmpty")
        reason = "PendingExit" if transition.mode == "pending" else "ExitNotReady"
        for state in in_order(
            {transition.source, *memory.exits[transition]} if transition.mode != "force" else ()
        ):
            if state in memory.stay:
                over = t.at_most(t.load(memory.stay[state]), now)
                require(over, reason, self._is_active(state, transition))
            if state in conditions.exit_when:
                active = self._is_active(state, transition)
                (ready,) = self._once_if(certain, state, [conditions.exit_when[state]], passed & active)
                require(ready, reason, active)
        verdict = t.const(READY)
        for holds, number in reversed(failures):
            verdict = t.select(holds, verdict, number)
        return t.select(checked, t.select(trigger, verdict, UNTRIGGERED), 0.0)

    def _needs_details(self, transition: Transition, watched: Term) -> Term:
        """Whether a push or a pop that the stack forbids still has its conditions asked: for a reason or a rank."""
        if not _is_counted(self._conditions.terms([transition], [])):
            return t.TRUE
        rivals = [
            other
            for other in self._memory.ranked
            if other.mode == "pending"
            or (transition.score and other is not transition and tier(other) == tier(transition))
        ]
        return watched | t.any_of(
            self._is_active(one.source, transition) & self.is_checked(one) for one in rivals
        )

    def _trigger(self, transition: Transition) -> Term:
        if transition.after:
            return t.at_most(t.load(self._memory.after[transition]), self._memory.now)
        if transition.result:
            result = t.load(self._memory.result[transition.source])
            wanted = {"success": SUCCESS, "failure": FAILURE}.get(transition.result)
            return t.less(0.0, result) if wanted is None else t.equal(result, wanted + 1)
        return t.TRUE

    def _fits(self, transition: Transition) -> Term:
        """Whether the stack allows it."""
        if transition.operation == "replace" or not self._memory.levels:
            return t.const(transition.operation == "replace")
        depth = self._known(t.load(self._memory.stack))
        return (
            t.less(0.0, depth) if transition.operation == "pop" else t.less(depth, self._setting(MAX_STACK))
        )

    def _scores_enough(self, transition: Transition, reached: Term, certain: Term) -> Term:
        conditions, memory = self._conditions, self._memory
        ok, score = t.TRUE, t.ZERO
        if transition in conditions.score:
            ok, score = self._once_if(certain, transition, conditions.score[transition].terms, reached)
            ok &= t.between(score, -math.inf, math.inf)
            self.scores[transition] = t.select(ok & reached, score, 0.0)
            for holder in conditions.score if memory.held_words else ():
                if (protects := self._protects(holder, transition)).constant == 0:
                    continue
                known, theirs = self._once_if(
                    certain, holder, conditions.score[holder].terms, reached & protects
                )
                ok &= ~protects | ~known | t.at_most(theirs + memory.model.options["hysteresis"], score)
        if transition in conditions.least:
            override = self._setting(memory.settings.first_min_score + memory.number[transition])
            given = t.finite(override)
            known, least = self._lazily(conditions.least[transition].terms, reached, ~given)
            ok &= (given | known) & t.at_most(t.select(given, override, least), score)
        return ok

    def _once_if(
        self, certain: Term, owner: State | Transition, terms: Sequence[Term], reached: Term
    ) -> list[Term]:
        """Transitions that are certain to get this far share one answer. The others each ask for their own."""
        own = self._lazily(terms, reached & ~certain if owner in self._asked_once else reached)
        if owner not in self._asked_once or certain.constant == 0:
            return own
        shared = self._asked_once[owner].terms(reached & certain)
        return [t.select(certain, *pair) for pair in zip(shared, own, strict=True)]

    def _protects(self, holder: Transition, transition: Transition) -> Term:
        """Whether the holder is held, and the transition would exit one of its targets."""
        left = in_order(self._memory.exits[transition].intersection(holder.targets))
        if (key := (holder, *left)) not in self._shared:
            exited = t.any_of(self._is_active(state, transition) for state in left)
            self._shared[key] = [exited & self._known(self._memory.is_held(holder))]
        return self._shared[key][0]

    def _is_active(self, state: State, transition: Transition) -> Term:
        if state.contains(transition.source):
            return t.TRUE
        return self._shared.setdefault(state, [self._known(self._memory.is_active(state))])[0]

    def _setting(self, place: int) -> Term:
        reader = SettingReader(settings=self._memory.settings, table=self._memory.table, place=place)
        return self._asked(place, partial(read_setting, reader))

    def _asked(self, key: Hashable, run: Callable[[Rows, Floats], Floats]) -> Term:
        if key not in self._shared:
            self._shared[key] = [self._known(t.call(t.Callee(run, 1), t.TRUE, ())[0])]
        return self._shared[key][0]

    def _lazily(self, terms: Sequence[Term], reached: Term, also: Term = t.TRUE) -> list[Term]:
        """The terms, making their calls only where both hold. Equal uses share their calls."""
        key = (*terms, *(part for part in (reached, also) if part.constant != 1))
        if key not in self._shared:
            both = reached & also
            self._shared[key] = list(terms) if both.constant == 1 else t.substitute(terms, {}, both)
        return self._shared[key]
