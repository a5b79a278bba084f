"""Event-driven evaluation: an agent is checked again only when a verdict could have changed.

Two stored things decide that: a copy of the fields as they were last checked, and the next deadline. A chart
that is the whole brain also tells its kind until which tick the agent can be skipped. That tick is only a
hint, and any write to the agent clears it.
"""

from __future__ import annotations

import math
from functools import reduce

from gumption.brains.chart.checks import Conditions, TransitionCheck
from gumption.brains.chart.memory import ChartColumns, ChartState
from gumption.brains.context import NodeContext
from gumption.core.layout import Column
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


class Sleep:
    def __init__(
        self, context: NodeContext, memory: ChartColumns, conditions: Conditions, whole_brain: bool
    ) -> None:
        self._context, self._memory, self._conditions = context, memory, conditions
        model, layout = memory.model, context.linker.layout
        terms = conditions.terms(model.transitions, list(model.states.values()))
        watched = t.columns_read(terms)
        if t.calls_game(terms):
            watched.update(
                c for cells in layout.fields.values() for c in range(cells.column, cells.columns.stop)
            )
        self._copies = {
            column: context.column(f"seen.{layout.columns[column].name}") for column in sorted(watched)
        }
        changed = t.any_of(~t.equal(t.load(column), t.load(copy)) for column, copy in self._copies.items())
        self._woken = context.filter(changed | t.at_most(t.load(memory.due), memory.now))
        self._set_wake_tick = None
        if (
            whole_brain
            and model.options["evaluate"] == "on_change"
            and not watched & context.linker.engine_written
        ):
            layout.wake = layout.add(Column("@wake", scratch=True))
            until = t.load(memory.due) - 1 + t.load(memory.lost)
            self._set_wake_tick = context.program(stores={layout.wake: t.select(changed, 0.0, until)})

    @property
    def skips_ticks(self) -> bool:
        return self._set_wake_tick is not None

    def applies(self, chart_state: ChartState) -> bool:
        if (known := chart_state.cache.get("sleeps")) is None:
            transitions = [tr for tr in self._memory.model.transitions if tr.source in chart_state.active]
            transitions += [tr for tr in self._memory.model.transitions if tr.name in chart_state.held]
            terms = t.walk(self._conditions.terms(transitions, list(chart_state.active)))
            volatile = any(
                term.op in (op.PEEK, op.UNIFORM) or (term.callee and not term.callee.game) for term in terms
            )
            quiet = not (volatile or chart_state.signals or chart_state.raised)
            known = chart_state.cache["sleeps"] = quiet and chart_state.settings["evaluate"] == "on_change"
        return known

    def woken(self, rows: Rows) -> Rows:
        return self._woken.split(rows)[0]

    def after(self, check: TransitionCheck) -> dict[int, Term]:
        """The stores of a first check. One that does not put the agent to sleep leaves it due."""
        now, due = self._memory.now, self._memory.due
        if not self.applies(check.chart_state):
            return {due: t.ZERO} if check.chart_state.settings["evaluate"] == "on_change" else {}
        future = (t.select(t.less(now, deadline), deadline, math.inf) for deadline in check.deadlines())
        copies = {copy: t.load(column) for column, copy in self._copies.items()}
        return {**copies, due: reduce(t.minimum, future, t.const(math.inf))}

    def set_wake_tick(self, rows: Rows) -> None:
        if self._set_wake_tick is not None:
            self._set_wake_tick.run(rows)
