"""Fires transitions for groups of agents: exits, the transitions' own nodes, and entries."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from gumption.brains.chart import configuration as rules
from gumption.brains.chart.checks import can_chain
from gumption.brains.chart.configuration import Active, History
from gumption.brains.chart.memory import ChartColumns, ChartState
from gumption.brains.chart.model import State, Transition
from gumption.brains.chart_log import ChartEvents, Line
from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.core.grouping import groups
from gumption.core.table import merge
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

Parts: TypeAlias = Mapping[tuple[State | Transition, str], Node]

START, STOP = "start", "stop"
Cause: TypeAlias = tuple[Transition, ...] | str


@dataclass(eq=False)
class Microstep:
    """The exits, transitions and entries for one set of winners, chart state and history.

    `switch` stores the new chart state, and `start_timers` sets the deadlines. A `nodeless` move has no
    node to tick or halt, and its `switch` does both.
    """

    exits: dict[State, Line]
    fired: dict[Transition, Line]
    entries: dict[State, Line]
    lines: list[Line]
    switch: Program
    start_timers: Program | None
    nodeless: bool
    needs_recheck: bool  # Whether the new configuration must be checked again in the same tick.


class Firing:
    def __init__(self, context: NodeContext, memory: ChartColumns, parts: Parts) -> None:
        self._context, self._memory, self._parts = context, memory, parts
        self._model, self._table, self._state = memory.model, context.table, context.host.state
        self._log = context.host.chart_log
        self._delays = {
            tr: ticks(context.below(f"{tr.name}.after").scope, tr.after) for tr in memory.after if tr.after
        }
        self._cooldowns = {
            tr: ticks(context.below(f"{tr.name}.cooldown").scope, tr.cooldown)
            for tr in memory.cooldown
            if tr.cooldown
        }

    def moves(self, chart_state: ChartState, cause: Cause, rows: Rows) -> list[tuple[Microstep, Rows]]:
        column, found = self._memory.history, []
        for (history,), alike in (
            [((0.0,), rows)] if column is None else groups(self._table.data, column, 1, rows)
        ):
            if (move := chart_state.cache.get((cause, history))) is None:
                move = self._plan(chart_state, cause, dict(self._memory.symbols.unpack(history)))
                chart_state.cache[cause, history] = move
            found.append((move, alike))
        return found

    def apply(self, moves: Iterable[tuple[Microstep, Rows]]) -> None:
        """Each node is ticked once for all the moves, so that it sees its agents in entity order."""
        with_nodes = []
        for move, rows in moves:
            if move.nodeless:
                move.switch.run(rows)
                self._record(rows, move.lines)
            else:
                with_nodes.append((move, rows))
        if not with_nodes:
            return
        for state, rows, sharing in _shared(
            with_nodes, "exits", lambda state: rules.exit_order(self._model, state)
        ):
            if (run := self._parts.get((state, "run"))) is not None and run.may_run:
                run.halt(rows)
            self._tick_once(state, "exit", rows)
            self._record_each(sharing)
        for transition, rows, sharing in _shared(with_nodes, "fired", lambda transition: transition.order):
            self._record_each(sharing)
            self._tick_once(transition, "run", rows)
        for move, rows in with_nodes:
            move.switch.run(rows)
        for state, rows, sharing in _shared(with_nodes, "entries", lambda state: state.order):
            self._record_each(sharing)
            self._tick_once(state, "enter", rows)
        for move, rows in with_nodes:
            if move.start_timers is not None:
                move.start_timers.run(rows)

    def _tick_once(self, owner: State | Transition, role: str, rows: Rows) -> None:
        if (node := self._parts.get((owner, role))) is not None:
            node.tick(rows)
            if node.may_run:
                node.halt(rows)

    def _record_each(self, sharing: Sequence[tuple[Line, Rows]]) -> None:
        for line, rows in sharing:
            self._record(rows, [line])

    def _record(self, rows: Rows, lines: Sequence[Line]) -> None:
        table = self._table
        self._state.events.append(ChartEvents(self._state.tick, table, rows, table.ids(rows), lines))
        if table.name in self._log.watches:
            self._log.note_lines(table, rows, lines)

    def _plan(self, chart_state: ChartState, cause: Cause, history: History) -> Microstep:
        model, memory, before = self._model, self._memory, chart_state.active
        winners = () if isinstance(cause, str) else cause
        exits = (
            before
            if cause == STOP
            else frozenset().union(*(rules.exits_of(model, w, before) for w in winners))
        )
        stack, held, operations = (
            chart_state.stack,
            chart_state.held,
            {winner.operation for winner in winners},
        )
        # A local self-transition exits nothing, and must not bring back a state that another winner exits.
        targets = [target for w in winners if rules.exits_of(model, w, before) for target in w.targets]
        switch: dict[int, Term] = dict.fromkeys(memory.timers(exits).values(), t.ZERO)
        switch |= {memory.result[state]: t.ZERO for state in exits if state in memory.result}
        resumed: dict[str, Term] = {}
        spent: dict[int, Term] = {}  # A popped frame is cleared only after its timers have been read.
        history = rules.remembering(history, exits, before)
        if "push" in operations:
            timers = memory.timers(before)
            reset = {memory.debounce.get(winner) for winner in winners}
            cells = [t.ZERO if column in reset else t.load(column) for column in timers.values()]
            switch |= zip(memory.frames[len(stack)], [memory.now, *cells], strict=False)
            stack = (*stack, (rules.leaves_of(before), _packable(history), held, tuple(timers)))
        held = tuple(
            tr.name for tr in model.transitions if tr.name in held and not exits.intersection(tr.targets)
        )
        held = tuple(sorted({*held, *(winner.name for winner in winners if winner.score and winner.targets)}))
        if "pop" in operations:
            stack, (leaves, remembered, held, names) = stack[:-1], stack[-1]
            history, targets = dict(remembered), list(rules.from_leaves(model, leaves) or ())
            if len(stack) < len(memory.frames):
                pushed_at, *saved = map(t.load, memory.frames[len(stack)])
                later = (t.select(~cell, 0.0, cell + (memory.now - pushed_at)) for cell in saved)
                resumed = dict(zip(names, later, strict=False))
                spent = dict.fromkeys(memory.frames[len(stack)], t.ZERO)
        after: Active = frozenset()
        packed = {"stack": stack, "held": held}
        if cause == STOP:
            history, packed = {}, dict.fromkeys(("stack", "held", "signals", "raised"), ())
            switch |= dict.fromkeys(
                [*memory.debounce.values(), *(c for f in memory.frames for c in f)], t.ZERO
            )
        else:
            after = rules.ConfigurationBuilder(
                model, before - exits, history, chart_state.settings["enabled_regions"]
            ).to(targets)
        packed["active"] = rules.leaves_of(after)
        switch |= {
            memory.packed[n]: t.const(memory.symbols.pack(v)) for n, v in packed.items() if n in memory.packed
        }
        if memory.history is not None:
            switch[memory.history] = t.const(memory.symbols.pack(_packable(history)))
        switch |= dict.fromkeys([memory.due, *([] if memory.waiting is None else [memory.waiting])], t.ZERO)
        entries = after - (before - exits)
        return self._move(
            before, after, exits, winners, entries, switch, self._timers(winners, entries, resumed) | spent
        )

    def _timers(
        self, winners: Sequence[Transition], entries: Active, resumed: Mapping[str, Term]
    ) -> dict[int, Term]:
        memory, now = self._memory, self._memory.now
        stores = {memory.debounce[winner]: t.ZERO for winner in winners if winner in memory.debounce}
        for winner in winners:
            if (cooldown := self._cooldowns.get(winner)) is not None:
                stores[memory.cooldown[winner]] = t.select(cooldown.ok, now + cooldown.term, 0.0)
        for state in rules.in_order(entries):
            if state in memory.stay:
                stores[memory.stay[state]] = now + self._context.fixed_ticks(state.min_time)
            for transition in state.transitions:
                if (delay := self._delays.get(transition)) is not None:
                    stores[memory.after[transition]] = t.select(delay.ok, now + delay.term, math.inf)
        return stores | {
            column: resumed[name] for name, column in memory.timers(entries).items() if name in resumed
        }

    def _move(
        self,
        before: Active,
        after: Active,
        exits: Active,
        winners: Sequence[Transition],
        entries: Active,
        switch: dict[int, Term],
        start_timers: dict[int, Term],
    ) -> Microstep:
        model, paths = self._model, {"before": rules.names_of(before), "after": rules.names_of(after)}
        leaving = sorted(
            (state for state in exits if not state.silent), key=lambda s: rules.exit_order(model, s)
        )
        exited = {state: Line("state_exited", state.name, paths) for state in leaving}
        fired = {
            w: Line("transition_fired", w.name, describe(w)) for w in sorted(winners, key=lambda w: w.order)
        }
        entered = {s: Line("state_entered", s.name, paths) for s in rules.in_order(entries) if not s.silent}
        roles: list[tuple[Iterable[Any], str]] = [(exited, "exit"), (fired, "run"), (entered, "enter")]
        halts = any((run := self._parts.get((state, "run"))) and run.may_run for state in exited)
        nodeless = not halts and not any(
            (owner, role) in self._parts for owners, role in roles for owner in owners
        )
        waiting = [transition for state in after for transition in state.transitions]
        return Microstep(
            exited,
            fired,
            entered,
            [*exited.values(), *fired.values(), *entered.values()],
            self._context.program(stores=switch | start_timers if nodeless else switch),
            None if nodeless or not start_timers else self._context.program(stores=start_timers),
            nodeless,
            any(
                can_chain(model, transition) or transition in self._memory.debounce for transition in waiting
            ),
        )


def describe(transition: Transition) -> dict[str, Any]:
    names = tuple(target.name for target in transition.targets)
    source = None if transition.source.silent else transition.source.name
    return {
        "operation": transition.operation,
        "source": source,
        "target": names[0] if len(names) == 1 else names or None,
    }


def _packable(history: History) -> tuple[Any, ...]:
    return tuple(sorted(history.items()))


def _shared(
    moves: Sequence[tuple[Microstep, Rows]], part: str, order: Callable[[Any], Any]
) -> list[tuple[Any, Rows, list[tuple[Line, Rows]]]]:
    """Each state or transition that some move has in `part`, with all its agents and each move's event."""
    sharing: dict[Any, list[tuple[Line, Rows]]] = {}
    for move, rows in moves:
        for owner, line in getattr(move, part).items():
            sharing.setdefault(owner, []).append((line, rows))
    return [
        (o, reduce(merge, (rows for _, rows in sharing[o])), sharing[o]) for o in sorted(sharing, key=order)
    ]
