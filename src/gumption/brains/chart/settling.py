"""Finds the transitions that win in a tick, and then those that chain from them."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

import numpy as np

from gumption.brains.chart.checks import CheckOutcome, Conditions, Phase, TransitionCheck, code_width
from gumption.brains.chart.firing import Firing, Microstep, describe
from gumption.brains.chart.memory import ChartColumns, ChartState
from gumption.brains.chart.model import Transition
from gumption.brains.chart.sleep import Sleep
from gumption.brains.context import NodeContext
from gumption.core.grouping import groups
from gumption.core.layout import FLAG
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.native.arrays import Rows

ChartStateGroups = list[tuple[ChartState, Rows]]


class _ChainBatch(NamedTuple):
    """Agents at the same point in this tick's chain of transitions."""

    rows: Rows
    phase: Phase
    fired: int = 0
    first: Transition | None = None


class Macrostep:
    def __init__(
        self, context: NodeContext, memory: ChartColumns, conditions: Conditions, firing: Firing, sleep: Sleep
    ) -> None:
        self._context, self._table, self._memory = context, context.table, memory
        self._conditions, self._firing, self._sleep = conditions, firing, sleep
        self._log = context.host.chart_log
        self._code = [
            context.column(f"code.{word}", scratch=True) for word in range(1 + code_width(memory.model))
        ]
        self._numbers = count()
        self._queued = memory.model.options["signals"] == "queued"

    def settle(self, grouped: ChartStateGroups) -> bool:
        """Fire the winners, and then whatever chains from them. True if any chart state changed."""
        awake = []
        for chart_state, rows in grouped:
            if chart_state.settings["active"]:
                awake.append(
                    (chart_state, self._sleep.woken(rows) if self._sleep.applies(chart_state) else rows)
                )
        rounds, changed = [(_ChainBatch(grouped[0][1], "first"), awake)], False
        while rounds:
            moves: list[tuple[Microstep, Rows]] = []
            batches: list[_ChainBatch] = []
            for batch, members in rounds:
                for outcome, rows in self.check(members, batch.phase):
                    changed |= self._follow(batch, outcome, rows, moves, batches)
            self._firing.apply(moves)
            rounds = [(batch, self._memory.by_chart_state(batch.rows)) for batch in batches]
        return changed

    def check(self, grouped: ChartStateGroups, phase: Phase) -> list[tuple[CheckOutcome, Rows]]:
        detailed = phase == "first" and self._table.name in self._log.watches
        checks, parts = {}, []
        for chart_state, rows in grouped:
            if len(rows):
                check, number, program = chart_state.cache.get((phase, detailed)) or self._compile(
                    chart_state, phase, detailed
                )
                program.run(rows)
                checks[number] = check
                parts.append(rows)
        if not parts:
            return []
        # The number of the check is part of the code, so each group is from one part and stays in entity order.
        together = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if not len(together := self._table.split(FLAG, 1.0, together)[0]):
            return []
        found = groups(self._table.data, self._code[0], len(self._code), together)
        return [(checks[code[0]].outcome(code[1:]), rows) for code, rows in found]

    def _compile(
        self, chart_state: ChartState, phase: Phase, detailed: bool
    ) -> tuple[TransitionCheck, float, Program]:
        check = TransitionCheck(self._context, self._memory, self._conditions, chart_state, phase, detailed)
        number = float(next(self._numbers))
        stores = dict(zip(self._code, [t.const(number), *check.code(len(self._code) - 1)], strict=True))
        eventful = (
            check.detailed or chart_state.signals or chart_state.raised or self._memory.waiting is not None
        )
        stores[FLAG] = t.TRUE if eventful else t.any_of(check.verdicts)
        stores |= check.stores | (self._sleep.after(check) if phase == "first" else {})
        compiled = chart_state.cache[phase, detailed] = check, number, self._context.program(stores=stores)
        return compiled

    def _follow(
        self,
        batch: _ChainBatch,
        outcome: CheckOutcome,
        rows: Rows,
        moves: list[tuple[Microstep, Rows]],
        batches: list[_ChainBatch],
    ) -> bool:
        """Act on one outcome, adding to `moves` and to the `batches` of the next round."""
        check, memory = outcome.check, self._memory
        chart_state, winners = check.chart_state, outcome.winners
        if batch.phase == "first" and (check.detailed or memory.waiting is not None):
            self._report(outcome, rows)
        room = chart_state.settings["max_steps"] - batch.fired
        stopped = len(winners) > room
        if stopped:
            first, winners = batch.first or winners[0], winners[:room]
            self._log.note(self._table, rows, "step_limit", first.name, "MaxInternalStepsReached")
        consumed = outcome.left != getattr(chart_state, check.queue) and bool(winners or not stopped)
        if consumed:
            self._table.fill(memory.packed[check.queue], memory.symbols.pack(outcome.left), rows)
        raised = outcome.left if check.queue == "raised" else chart_state.raised
        more = raised or (
            self._queued and (outcome.left if check.queue == "signals" else chart_state.signals)
        )
        if not winners:
            if more and not stopped:
                batches.append(batch._replace(rows=rows, phase="next"))
            return consumed
        for move, alike in self._firing.moves(chart_state, winners, rows):
            moves.append((move, alike))
            if not stopped and (
                more or move.needs_recheck or (not move.nodeless and "raised" in memory.packed)
            ):
                batches.append(
                    _ChainBatch(alike, "chain", batch.fired + len(winners), batch.first or winners[0])
                )
        return True

    def _report(self, outcome: CheckOutcome, rows: Rows) -> None:
        table, memory, tracer = self._table, self._memory, self._log
        traced = table.name in tracer.watches
        if memory.waiting is not None:
            waiting = next((tr for tr, verdict in outcome.verdicts if verdict == "PendingExit"), None)
            number = 0.0 if waiting is None else memory.pending.index(waiting.name) + 1.0
            if traced and waiting is not None:
                tracer.note(
                    table,
                    table.split(memory.waiting, number, rows)[1],
                    "pending",
                    waiting.name,
                    "PendingExit",
                )
            table.fill(memory.waiting, number, rows)
        if traced and outcome.verdicts and not outcome.winners:
            transition, reason = outcome.verdicts[0]
            if reason != "PendingExit" and len(watched := tracer.watched(table, rows)):
                tracer.note(table, watched, "blocked", transition.name, reason)
                data = {**describe(transition), "reason": reason}
                self._context.host.state.emit(
                    "transition_blocked", transition.name, table, watched, None, data
                )
