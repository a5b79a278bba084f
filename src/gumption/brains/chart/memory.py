"""The columns that a chart keeps for each agent.

The discrete part (states, stack, signals, settings) is packed by name into a few columns. Agents that agree
on those share a `ChartState`, and are handled together. Timers are deadlines on the chart's own
clock, which is the world's tick less the ticks spent inactive. They are stored plus 1, so that 0 is unset.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gumption.brains.chart.configuration import Active, finals_of, from_leaves
from gumption.brains.chart.model import ChartModel, State
from gumption.brains.context import NodeContext
from gumption.core.grouping import groups
from gumption.core.status import FAILURE, SUCCESS
from gumption.expressions import terms as t
from gumption.native.arrays import Rows

_MAX_CACHED = 4096


@dataclass(eq=False)
class ChartState:
    """`active` is empty until the chart has started. `cache` holds whatever is worked out for it."""

    active: Active
    settings: Mapping[str, Any]
    signals: tuple[str, ...]
    raised: tuple[str, ...]
    stack: tuple[Any, ...]
    held: tuple[str, ...]
    result: float | None
    cache: dict[Any, Any] = field(default_factory=dict)


class ChartColumns:
    def __init__(self, context: NodeContext, model: ChartModel, raises: bool) -> None:
        self.model, self.table, self.symbols = model, context.table, context.host.state.symbols
        self.depth = context.depth
        transitions = model.transitions
        pushes = any(transition.operation == "push" for transition in transitions)
        used = {
            "active": True,
            "settings": True,
            "signals": any(transition.signals for transition in transitions),
            "raised": raises,
            "stack": pushes,
            "held": bool(model.options["hysteresis"]),
        }
        self.packed = {name: context.column(name) for name, needed in used.items() if needed}
        remembers = any(state.history or state.recalls for state in model.states.values())
        self.history = context.column("history") if remembers else None
        for column in (*self.packed.values(), self.history):
            if column is not None:
                context.linker.layout.rules[column] = self.symbols.can_unpack
        pending = [transition.name for transition in transitions if transition.mode == "pending"]
        self.waiting, self.pending = context.column("waiting", labels=pending) if pending else None, pending
        self.lost, self.paused_at = context.column("lost"), context.column("paused_at")
        self.due = context.column("due")  # When a sleeping agent must be checked again.
        self.now = t.TICK - t.load(self.lost) + 1
        self.after = {tr: context.column(f"{tr.name}.after") for tr in transitions if tr.after}
        self.debounce = {
            tr: context.column(f"{tr.name}.debounce")
            for tr in transitions
            if context.fixed_ticks(tr.debounce)
        }
        self.cooldown = {tr: context.column(f"{tr.name}.cooldown") for tr in transitions if tr.cooldown}
        states = model.states.values()
        self.stay = {
            state: context.column(f"{state.key}.stay")
            for state in states
            if context.fixed_ticks(state.min_time)
        }
        awaited = [state for state in states if any(transition.result for transition in state.transitions)]
        self.result = {state: context.column(f"{state.key}.result") for state in awaited}  # A status plus 1.
        self._names = context.linker.layout.columns
        slots = range(1 + self._most_timers(model.root))  # The first holds when the frame was pushed.
        levels = range(model.options["max_stack"] if pushes else 0)
        self.frames = [[context.column(f"frame{level}.{slot}") for slot in slots] for level in levels]
        self._chart_states: dict[tuple[float, ...], ChartState] = {}

    def timers(self, states: Iterable[State]) -> dict[str, int]:
        """The columns, by name, that count time in these states."""
        columns = []
        for state in sorted((s for s in states if s is not self.model.root), key=lambda s: s.order):
            columns += [self.stay[state]] if state in self.stay else []
            columns += [
                kind[tr] for tr in state.transitions for kind in (self.after, self.debounce) if tr in kind
            ]
        return {self._names[column].name: column for column in columns}

    def by_chart_state(self, rows: Rows) -> list[tuple[ChartState, Rows]]:
        known = self._chart_states
        found = groups(self.table.data, self.packed["active"], len(self.packed), rows)
        return [(known.get(key) or self._chart_state(key), alike) for key, alike in found]

    def _chart_state(self, key: tuple[float, ...]) -> ChartState:
        if len(self._chart_states) >= _MAX_CACHED:
            self._chart_states.clear()
        values = dict(zip(self.packed, map(self.symbols.unpack, key), strict=True))
        active = from_leaves(self.model, values["active"]) or frozenset()
        finals = finals_of(self.model.root, active) if active and self.model.options["finishes"] else None
        result = (
            None if not finals else FAILURE if any(state.final == "failure" for state in finals) else SUCCESS
        )
        options = {name: self.model.options[name] for name in ("evaluate", "max_steps", "max_stack")}
        settings = {
            "active": True,
            "enabled_regions": (),
            "min_scores": (),
            **options,
            **dict(values["settings"]),
        }
        queues = (values.get(name, ()) for name in ("signals", "raised", "stack", "held"))
        chart_state = self._chart_states[key] = ChartState(active, settings, *queues, result)  # type: ignore[call-arg]
        return chart_state

    def _most_timers(self, state: State) -> int:
        below = [self._most_timers(child) for child in state.children]
        return len(self.timers([state])) + (sum(below) if state.parallel else max(below, default=0))
