"""Fills in a chart's tables from its model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from gumption.brains.chart import tables
from gumption.brains.chart.bits import as_set
from gumption.brains.chart.conditions import PENDING, READY, Conditions, Verdicts, can_chain
from gumption.brains.chart.configuration import exit_order
from gumption.brains.chart.events import ChartEvents
from gumption.brains.chart.memory import ChartColumns, most_at_once, tier
from gumption.brains.chart.model import State, Transition
from gumption.brains.chart.sleep import add_sleep
from gumption.brains.chart.tables import (
    FIRST,
    NEXT,
    ChartTables,
    Check,
    Checks,
    StateEntry,
    Timer,
    TransitionEntry,
)
from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.native.arrays import Ints

Hook: TypeAlias = tuple[State | Transition, str]

_DEPTHS = {None: 0, "shallow": tables.SHALLOW, "deep": tables.DEEP}
_FINALS = {None: 0, "failure": tables.FAILED, "success": tables.SUCCEEDED}
_OPERATIONS = {"replace": tables.REPLACE, "push": tables.PUSH, "pop": tables.POP}


class TableBuilder:
    """Making one adds the chart's remaining columns. `hooks` lists what needs a routine, by that routine's number."""

    def __init__(self, context: NodeContext, columns: ChartColumns, parts: Mapping[Hook, Node]) -> None:
        self._context, self._columns, self._model = context, columns, columns.model
        self._chart, self._is_filled = ChartTables(mailbox=None), False
        self._conditions = Conditions(context, columns, self._chart)
        self._delays = {
            tr: ticks(context.below(f"{tr.name}.after").scope, tr.after) for tr in columns.after if tr.after
        }
        self._cooldowns = {
            tr: ticks(context.below(f"{tr.name}.cooldown").scope, tr.cooldown)
            for tr in columns.cooldown
            if tr.cooldown
        }
        halted = [
            (s, "exit")
            for (s, role), node in parts.items()
            if role == "run" and isinstance(s, State) and node.may_run
        ]
        self.hooks = {hook: number for number, hook in enumerate(dict.fromkeys([*parts, *halted]))}
        add_sleep(context, columns, self._conditions, self._chart)
        self._listeners: dict[Transition, int] = {}
        if columns.signals >= 0 or columns.raised >= 0:
            self._chart.mailbox = mailbox = context.linker.use_mailbox()
            mailbox.add_queues(columns.signals, columns.raised)
            mailbox.keeps_repeats |= columns.signals >= 0 and self._model.options["signals"] == "queued"
            prefix = self._model.options["match"] == "prefix"
            self._listeners = {tr: mailbox.listen(tr.signals, prefix) for tr in columns.ranked if tr.signals}

    def tables(self) -> ChartTables:
        """They are filled in when first asked for, which is once the whole kind has been built."""
        if not self._is_filled:
            self._fill_columns()
            self._fill_states()
            self._fill_transitions()
            self._is_filled = True
        return self._chart

    def verdicts(self, phase: int, signals: bool, known: Callable[[Term], Term] | None = None) -> Verdicts:
        return Verdicts(self._context, self._columns, self._conditions, self._chart, phase, signals, known)

    def _fill_columns(self) -> None:
        chart, columns, host = self._chart, self._columns, self._context.host
        chart.view, chart.table, chart.settings = host.view, columns.table, columns.settings
        chart.active, chart.words, chart.signals, chart.raised = (
            columns.active,
            columns.words,
            columns.signals,
            columns.raised,
        )
        chart.held, chart.held_words = columns.held, columns.held_words
        chart.history, chart.history_words = columns.history, columns.history_words
        chart.stack, chart.first_frame, chart.frame_size = (
            columns.stack,
            columns.first_frame,
            columns.frame_size,
        )
        chart.frame_timers, chart.deadlines = columns.frame_timers, columns.deadlines
        chart.waiting, chart.lost, chart.due = columns.waiting, columns.lost, columns.due
        cleared = [columns.signals, columns.raised, columns.stack, *columns.debounce.values()]
        cleared += range(columns.first_frame, columns.first_frame + columns.levels * columns.frame_size)
        cleared += range(columns.deadlines, columns.deadlines + columns.levels * (1 + columns.frame_timers))
        chart.cleared_at_stop = np.array([column for column in cleared if column >= 0], np.int64)
        chart.queued, chart.is_root = self._model.options["signals"] == "queued", columns.depth == 1
        chart.earliest_wins = self._model.options["conflicts"] == "earliest"
        chart.log, chart.watched = host.chart_log, host.chart_log.watched_in(columns.table)
        events = ChartEvents.of(columns)
        chart.event_format = host.state.event_log.number_of(columns.table, events)
        chart.log_format = host.chart_log.records.number_of(columns.table, events)

    def _fill_states(self) -> None:
        chart, columns, model, states = self._chart, self._columns, self._model, self._columns.states
        entries, timers = [], list[Timer]()
        for state in states:
            first_timer = len(timers)
            timers += self._timers(state)
            entries.append(
                StateEntry(
                    parent=-1 if state.parent is None else columns.number[state.parent],
                    end=columns.end[state],
                    first_child=columns.number[state.children[0]] if state.children else -1,
                    silent=state.silent,
                    parallel=state.parallel,
                    final=_FINALS[state.final],
                    recall=_DEPTHS[state.recall],
                    history=_DEPTHS[state.history],
                    history_at=columns.histories[state].start if state in columns.histories else -1,
                    initial=self._list(target for target in state.initial if target is not state),
                    first_timer=first_timer,
                    end_timer=len(timers),
                    result=columns.result.get(state, -1),
                    on_exit=self.hooks.get((state, "exit"), -1),
                    on_entry=self.hooks.get((state, "enter"), -1),
                    run=self.hooks.get((state, "run"), -1),
                )
            )
        chart.states, chart.timers, chart.owners = entries, timers, self._set(columns.histories)
        chart.timed = self._set(state for state in states if columns.timers_of(state))
        chart.timers_call_game = t.calls_game(term for delay in self._delays.values() for term in delay.terms)
        if model.options["finishes"] and any(state.final for state in states):
            chart.finals = self._set(state for state in states if state.final)
        chart.exit_nodes, chart.entry_nodes, chart.running = (
            self._set(state for state in states if (state, role) in self.hooks)
            for role in ("exit", "enter", "run")
        )
        chart.exit_order = self._list(
            sorted((s for s in states if not s.silent), key=lambda s: exit_order(model, s))
        )
        chart.run_order = self._list(
            sorted((s for s in states if (s, "run") in self.hooks), key=lambda s: s.depth)
        )

    def _timers(self, state: State) -> list[Timer]:
        columns, now = self._columns, self._columns.now
        starts = {
            columns.after[transition]: t.select(delay.ok, now + delay.term, math.inf)
            for transition in state.transitions
            if (delay := self._delays.get(transition)) is not None
        }
        if state in columns.stay:
            starts[columns.stay[state]] = now + self._context.fixed_ticks(state.min_time)
        return [
            Timer(column=column, start=self._program({column: starts[column]}) if column in starts else None)
            for column in columns.timers_of(state)
        ]

    def _fill_transitions(self) -> None:
        chart, columns, model, ranked = self._chart, self._columns, self._model, self._columns.ranked
        slots = _slots(model.root, 0)
        tiers = {key: number for number, key in enumerate(dict.fromkeys(map(tier, ranked)))}
        chart.transitions = [
            TransitionEntry(
                source=columns.number[one.source],
                slot=slots[one],
                tier=tiers[tier(one)],
                operation=_OPERATIONS[one.operation],
                exits=self._set(columns.exits[one]),
                targets=self._list(one.targets),
                target_set=self._set(one.targets),
                can_chain=bool(can_chain(model, one)),
                holds=bool(columns.held_words and one.score and one.targets),
                listener=self._listeners.get(one, -1),
                waiting=columns.pending.index(one.name) + 1 if one.mode == "pending" else 0,
                debounce=columns.debounce.get(one, -1),
                fire=self._fire(one),
                run=self.hooks.get((one, "run"), -1),
            )
            for one in ranked
        ]
        chart.slots, chart.scored = max(slots.values(), default=-1) + 1, bool(self._conditions.score)
        chart.calls_game = t.calls_game(self._conditions.terms(ranked, columns.states))
        chart.rechecked = self._set(
            one.source for one in ranked if can_chain(model, one) or one in columns.debounce
        )
        chart.firing_order = self._list(sorted(ranked, key=lambda one: one.order))
        chart.without_signals = chart.with_signals = self._checks(FIRST, False)
        if columns.signals >= 0 and not chart.queued:
            chart.with_signals = self._checks(FIRST, True)
        chart.next_signal = self._checks(NEXT, chart.queued or columns.raised >= 0)

    def _fire(self, transition: Transition) -> Program | None:
        columns = self._columns
        stores = {columns.debounce[transition]: t.ZERO} if transition in columns.debounce else {}
        if (cooldown := self._cooldowns.get(transition)) is not None:
            stores[columns.cooldown[transition]] = t.select(cooldown.ok, columns.now + cooldown.term, 0.0)
        return self._program(stores) if stores else None

    def _checks(self, phase: int, signals: bool) -> Checks:
        """A state's transitions share a program, unless that would ask the game out of their order of rank."""
        ranked = self._columns.ranked
        transitions = [one for one in ranked if (signals if one.signals else phase != NEXT)]
        runs: list[list[Transition]] = []
        latest: dict[State, int] = {}
        for transition in transitions:
            source, place = transition.source, latest.get(transition.source)
            if place is None or (
                self._chart.calls_game
                and any(_can_coexist(source, run[0].source) for run in runs[place + 1 :])
            ):
                place = latest[source] = len(runs)
                runs.append([])
            runs[place].append(transition)
        items = [self._check(run, phase, signals) for run in runs]
        timed = [
            one
            for one in ranked
            if phase != NEXT and one in self._columns.debounce and (one.signals or one.done)
        ]
        for one in timed:  # Where it was not checked, its guard is timed after all the others.
            builder = self.verdicts(phase, signals)
            builder.count_debounce(one, ~builder.is_checked(one))
            items.append(
                Check(
                    state=self._columns.number[one.source], program=self._program(builder.stores, [t.FALSE])
                )
            )
        return Checks(items=items, states=self._set(one.source for one in (*transitions, *timed)))

    def _check(self, transitions: list[Transition], phase: int, signals: bool) -> Check:
        builder = self.verdicts(phase, signals)
        for transition in transitions:
            builder.count_debounce(transition, builder.is_checked(transition))
        verdicts = [builder.verdict(transition, t.argument(0)) for transition in transitions]
        eventful = t.any_of(
            t.equal(verdict, READY) | (t.equal(verdict, PENDING) if transition.mode == "pending" else t.FALSE)
            for transition, verdict in zip(transitions, verdicts, strict=True)
        )
        scores = [builder.scores.get(transition, t.ZERO) for transition in transitions if self._chart.scored]
        program = self._program(builder.stores, [eventful, *verdicts, *scores])
        return Check(
            state=self._columns.number[transitions[0].source],
            transitions=self._list(transitions),
            program=program,
        )

    def _program(self, stores: Mapping[int, Term], outputs: Iterable[Term] = ()) -> Program:
        (program := self._context.program(list(outputs), stores)).assemble()
        return program

    def _list(self, items: Iterable[State | Transition]) -> Ints:
        return np.array([self._columns.number[item] for item in items], np.int64)

    def _set(self, states: Iterable[State]) -> Ints:
        return as_set((self._columns.number[state] for state in states), self._columns.words)


def _slots(state: State, first: int) -> dict[Transition, int]:
    slots = {transition: slot for slot, transition in enumerate(state.transitions, first)}
    first += len(slots)
    for child in state.children:
        slots |= _slots(child, first)
        first += most_at_once(child, lambda one: len(one.transitions)) if state.parallel else 0
    return slots


def _can_coexist(one: State, other: State) -> bool:
    common = next(state for state in one.lineage() if state.contains(other))
    return common.parallel or common in (one, other)
