"""The columns that a chart keeps for each agent.

The active states are a bit for each state, in pre-order, and a history is the bits of its owner's part of the
chart. These, the stack, the signals and the settings are packed values, which are saved and carried over by
name. Timers are deadlines on the chart's own clock, which is the world's tick less the ticks spent inactive.
They are stored plus 1, so that 0 is unset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gumption.brains.chart.bits import WORD, as_words, numbers_in, words_for
from gumption.brains.chart.configuration import Active, exits_of, from_leaves
from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.chart.settings import Settings
from gumption.brains.context import NodeContext
from gumption.core.layout import OnArrival
from gumption.expressions import terms as t
from gumption.expressions.terms import Term


def tier(transition: Transition) -> tuple[bool, int, float]:
    """Scores rank transitions only within a tier."""
    return not transition.interrupt, -transition.source.depth, -transition.priority


class ChartColumns:
    """States are numbered in pre-order, and transitions by tier and order. A column that is not needed is -1.

    `stack` holds the count of frames. A frame follows it as the active states, the held transitions, the
    histories, and the number plus 1 of each timer whose deadline is in the frame's part of `deadlines`.
    """

    def __init__(self, context: NodeContext, model: ChartModel, raises: bool) -> None:
        self.model, self.table, self.depth = model, context.table, context.depth
        self.states = list(model.states.values())
        self.ranked = sorted(model.transitions, key=lambda tr: (tier(tr), tr.order))
        self.number: dict[State | Transition, int] = {state: n for n, state in enumerate(self.states)}
        self.number |= {transition: n for n, transition in enumerate(self.ranked)}
        self.end: dict[State, int] = {}  # The number after that of its last descendant.
        for state in reversed(self.states):
            inside = (self.end[child] for child in (*state.children, *state.recalls))
            self.end[state] = max(inside, default=self.number[state] + 1)
        everything = frozenset(self.states)
        self.exits = {
            tr: exits_of(model, tr, everything) for tr in self.ranked
        }  # Those that are active then.
        self.words = words_for(len(self.states))
        self.held_words = words_for(len(self.ranked)) if model.options["hysteresis"] else 0
        self.histories: dict[State, slice] = {}  # Each owner's words, among those of all histories.
        self.history_words = 0
        for owner in (state for state in self.states if state.history or state.recalls):
            start = self.history_words
            self.history_words += words_for(self.end[owner]) - self.number[owner] // WORD
            self.histories[owner] = slice(start, self.history_words)
        self._add_timers(context)
        self._add_packed(context, raises)

    def _add_timers(self, context: NodeContext) -> None:
        transitions, states = self.model.transitions, self.states
        self.pending = [transition.name for transition in transitions if transition.mode == "pending"]
        self.waiting = context.column("waiting", labels=self.pending) if self.pending else -1
        # Its other timers are on a clock of its own, which is behind the world's by `lost`.
        self.lost = context.column("lost", on_arrival=OnArrival.SHIFT)
        self.paused_at = context.column("paused_at", on_arrival=OnArrival.SHIFT)
        # When a sleeping agent must be checked again, which may be at infinity.
        self.due = context.column("due", on_arrival=OnArrival.RESET)
        self.now = t.TICK - t.load(self.lost) + 1
        self.after = {tr: context.column(f"{tr.name}.after") for tr in transitions if tr.after}
        self.debounce = {
            tr: context.column(f"{tr.name}.debounce")
            for tr in transitions
            if context.fixed_ticks(tr.debounce)
        }
        self.cooldown = {tr: context.column(f"{tr.name}.cooldown") for tr in transitions if tr.cooldown}
        self.stay = {s: context.column(f"{s.key}.stay") for s in states if context.fixed_ticks(s.min_time)}
        awaited = [state for state in states if any(transition.result for transition in state.transitions)]
        self.result = {state: context.column(f"{state.key}.result") for state in awaited}  # A status plus 1.
        self.timers = [column for state in states for column in self.timers_of(state)]
        self._timer_names = [context.linker.layout.columns[column].name for column in self.timers]
        pushes = any(transition.operation == "push" for transition in transitions)
        self.levels: int = self.model.options["max_stack"] if pushes else 0
        self.frame_timers = most_at_once(self.model.root, lambda state: len(self.timers_of(state)))
        slots = range(1 + self.frame_timers)  # The first holds when the frame was pushed.
        columns = [context.column(f"frame{level}.{slot}") for level in range(self.levels) for slot in slots]
        self.deadlines = min(columns, default=-1)

    def _add_packed(self, context: NodeContext, raises: bool) -> None:
        """Those from `active` to the last frame are side by side, since agents are grouped by them."""
        layout, queues, stem = context.linker.layout, context.host.outbox.queues, f"@{context.id}"
        self.held = self.signals = self.raised = self.stack = self.history = -1
        self.active = layout.add_packed(f"{stem}.active", self.words, self._leaves, self._from_leaves)
        self.settings = Settings(self.model, self.ranked, layout, f"{stem}.settings")
        if any(transition.signals for transition in self.ranked):
            self.signals = queues.add_column(layout, f"{stem}.signals")
        if raises:
            self.raised = queues.add_column(layout, f"{stem}.raised")
        if self.held_words:
            self.held = layout.add_packed(f"{stem}.held", self.held_words, self._held, self._from_held)
        self.frame_size = self.words + self.held_words + self.history_words + self.frame_timers
        self.first_frame = len(layout.columns) + bool(self.levels)
        if self.levels:
            width = 1 + self.levels * self.frame_size
            self.stack = layout.add_packed(f"{stem}.stack", width, self._stack, self._from_stack)
        if self.histories:
            self.history = layout.add_packed(
                f"{stem}.history", self.history_words, self._history, self._from_history
            )

    def timers_of(self, state: State) -> list[int]:
        """The columns that count time in a state, and that a push saves."""
        own = [kind[tr] for tr in state.transitions for kind in (self.after, self.debounce) if tr in kind]
        return [] if state is self.model.root else [self.stay[state], *own] if state in self.stay else own

    def is_active(self, state: State) -> Term:
        return _bit(self.active, self.number[state])

    def is_held(self, transition: Transition) -> Term:
        return _bit(self.held, self.number[transition])

    def active_in(self, row: int) -> Active:
        """It is empty until the chart has started."""
        return self._states_at(self.active, row)

    def stack_of(self, row: int) -> list[Active]:
        count = int(self.table.cells[self.stack, row]) if self.levels else 0
        return [self._states_at(self.first_frame + level * self.frame_size, row) for level in range(count)]

    def _states_at(self, first: int, row: int) -> Active:
        words = [int(self.table.cells[first + place, row]) for place in range(self.words)]
        return frozenset(self.states[number] for number in numbers_in(words))

    def _leaves(self, words: Sequence[int]) -> tuple[str, ...]:
        """They are sorted by name, so that reordering a file keeps the value."""
        states = [self.states[number] for number in numbers_in(words)]
        parents = {state.parent for state in states}
        return tuple(sorted(state.key for state in states if state not in parents))

    def _from_leaves(self, keys: Iterable[str]) -> list[int]:
        return as_words((self.number[state] for state in from_leaves(self.model, keys) or ()), self.words)

    def _held(self, words: Sequence[int]) -> tuple[str, ...]:
        return tuple(sorted(self.ranked[number].name for number in numbers_in(words)))

    def _from_held(self, names: Sequence[str]) -> list[int]:
        held = (n for n, tr in enumerate(self.ranked) if self.held_words and tr.name in names)
        return as_words(held, self.held_words)

    def _history(self, words: Sequence[int]) -> tuple[Any, ...]:
        """An owner's own bit says that it has a history. The others are the leaves that were active."""
        found = []
        for owner, part in self.histories.items():
            if numbers := list(numbers_in(words[part], self.number[owner] // WORD)):
                found.append((owner.key, tuple(sorted(self.states[n].key for n in numbers[1:] or numbers))))
        return tuple(sorted(found))

    def _from_history(self, value: Sequence[Any]) -> list[int]:
        words, history = [0] * self.history_words, dict(value)
        for owner, part in self.histories.items():
            if owner.key in history:
                known = filter(None, map(self.model.states.get, history[owner.key]))
                leaves = [leaf for leaf in known if not leaf.recall and owner.contains(leaf)]
                bits = as_words((self.number[state] for state in (owner, *leaves)), self.words)
                words[part] = bits[self.number[owner] // WORD : words_for(self.end[owner])]
        return words

    def _stack(self, cells: Sequence[int]) -> tuple[Any, ...]:
        frames, held = [], self.words
        history, timers = held + self.held_words, self.frame_size - self.frame_timers
        for level in range(cells[0]):
            frame = cells[1 + level * self.frame_size :][: self.frame_size]
            # -1 keeps the place of a timer that an edit has removed.
            names = tuple(self._timer_names[n - 1] if n > 0 else "" for n in frame[timers:] if n)
            remembered = self._history(frame[history:timers])
            frames.append((self._leaves(frame[:held]), remembered, self._held(frame[held:history]), names))
        return tuple(frames)

    def _from_stack(self, frames: Sequence[Any]) -> list[int]:
        cells = [min(len(frames), self.levels)]
        numbers = {name: number for number, name in enumerate(self._timer_names, 1)}
        for leaves, history, held, names in frames[: self.levels]:
            timers = [numbers.get(name, -1) for name in names] + [0] * self.frame_timers
            cells += [*self._from_leaves(leaves), *self._from_held(held), *self._from_history(history)]
            cells += timers[: self.frame_timers]
        return cells + [0] * (1 + self.levels * self.frame_size - len(cells))


def most_at_once(state: State, count: Callable[[State], int]) -> int:
    """The largest sum of `count` over states, from this one down, that are active together."""
    below = [most_at_once(child, count) for child in state.children]
    return count(state) + (sum(below) if state.parallel else max(below, default=0))


def _bit(first: int, number: int) -> Term:
    shifted = t.floor(t.load(first + number // WORD) / 2 ** (number % WORD))
    return shifted - t.floor(shifted / 2) * 2
