"""What a utility node does about an action that fails: `retry_after`, and the warning about one that keeps failing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Final

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.failure_watch import FailureWatch
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.tracing import row_kept
from gumption.brains.utility.action_list import ActionEntry
from gumption.brains.utility.candidates import ActionChoice
from gumption.core.codec import Values, decode_each
from gumption.core.errors import log
from gumption.core.layout import ID, STATUS, OnArrival
from gumption.core.status import FAILURE, RUNNING
from gumption.core.table import SLOTS, Table
from gumption.expressions import terms as t
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

# Targets that are remembered one by one. Any more are remembered by a bit, which others may share.
_EXACT: Final = 16
_WORDS, _BITS = 8, 52
_LATEST, _KEYS, _ENDS = 0, 1, 1 + _EXACT  # Columns, counted from the first.
_BITS_END, _FIRST_WORD = _ENDS + _EXACT, _ENDS + _EXACT + 1


def _target_key(target: Sequence[Term]) -> Term:
    """One number for a target. For an entity, that is its id."""
    return t.total(cell * factor for cell, factor in zip(target, (1.0, 7919.318, 104729.577), strict=False))


class BarredTargets(Struct):
    """For one action, the targets that each agent has failed at and the ticks until which they are barred."""

    view: View
    table: Table
    first: int
    failure: Program  # Gives a key and a number of ticks.

    def __init__(self, context: NodeContext) -> None:
        names = [
            "latest",
            *(f"{part}.{k}" for part in ("target", "until") for k in range(_EXACT)),
            *(f"others.{k}" for k in ("until", *range(_WORDS))),
        ]
        self.view, self.table, self._context = context.host.view, context.table, context
        self.first = first = min(
            context.column(f"barred.{name}", on_arrival=OnArrival.RESET) for name in names
        )
        context.linker.layout.require_finite(first + _LATEST, *range(first + _ENDS, first + _BITS_END + 1))
        self._callee = t.Callee(partial(ticks_barred, self), 1)

    def ticks_left(self, target: Sequence[Term]) -> Term:
        any_barred = t.less(t.TICK, t.load(self.first + _LATEST))
        return t.select(any_barred, t.call(self._callee, any_barred, [_target_key(target)])[0], 0.0)

    def lower(self, steps: Steps, rows: RowSet, target: Sequence[Term], ticks: Term) -> None:
        """For agents whose run of the action has just been ticked."""
        self.failure = self._context.program([_target_key(target), ticks])
        self.failure.assemble()
        steps.do(partial(bar_targets, self), steps.split(STATUS, FAILURE, rows)[0])


@kernel(inline=True)
def _bit_of(key: float) -> tuple[int, int]:
    place = (int(abs(key)) & (SLOTS - 1) if abs(key) < 2.0**62 else 0) % (_WORDS * _BITS)
    return place // _BITS, 1 << place % _BITS


@kernel("f8[:, ::1](BarredTargets, u4[::1], f8[:, ::1])")
def ticks_barred(bars: BarredTargets, rows: Rows, keys: Floats) -> Floats:
    cells, tick = bars.table.data[bars.first :], bars.view.state.tick
    left: Floats = memory.zeros((1, len(rows)), np.float64)
    for i in range(len(rows)):
        row, (word, bit), until = rows[i], _bit_of(keys[0, i]), 0.0
        if int(cells[_FIRST_WORD + word, row]) & bit:
            until = cells[_BITS_END, row]
        for k in range(_EXACT):
            if cells[_ENDS + k, row] == 0:
                break
            if cells[_KEYS + k, row] == keys[0, i]:
                until = max(until, cells[_ENDS + k, row])
        left[0, i] = max(until - tick, 0.0)
    return left


@kernel("void(BarredTargets, u4[::1])")
def bar_targets(bars: BarredTargets, rows: Rows) -> None:
    failed = outputs_of(bars.failure, rows)
    cells, tick = bars.table.data[bars.first :], bars.view.state.tick
    for i in range(len(rows)):
        row, key, until, free = rows[i], failed[0, i], tick + failed[1, i], 0
        if not (until > tick and abs(key) < math.inf):
            continue
        cells[_LATEST, row] = max(cells[_LATEST, row], until)
        while free < _EXACT and cells[_ENDS + free, row] > tick:
            free += 1
        if free < _EXACT:
            cells[_KEYS + free, row], cells[_ENDS + free, row] = key, until
            continue
        for word in range(_WORDS if cells[_BITS_END, row] <= tick else 0):
            cells[_FIRST_WORD + word, row] = 0.0
        word, bit = _bit_of(key)
        cells[_FIRST_WORD + word, row] = int(cells[_FIRST_WORD + word, row]) | bit
        cells[_BITS_END, row] = max(cells[_BITS_END, row], until)


class FailureStreaks:
    """Counts how many times in a row each agent's run has failed with the same action and target."""

    def __init__(
        self, node: Node, entries: Sequence[ActionEntry], runs: Sequence[Node], current: ActionChoice
    ) -> None:
        self._node, self._entries, self._runs, self._current = node, entries, runs, current
        add, labels = partial(node.context.column, hashed=False), [entry.context.id for entry in entries]
        self._streak = add("failed.times")
        self._action = add("failed.action", labels=labels)
        self._target = [add(f"failed.target.{k}") for k in range(len(current.target))]
        self.watch = FailureWatch(table=node.table, streak=self._streak, action=self._action, warn=self._warn)
        self.watch.running = current.action
        self.watch.wanted = np.array([0, *map(is_watched, entries)], np.int64)

    def stores(self) -> dict[int, Term]:
        """For after the runs' tick."""
        current, status, streak = self._current, t.load(STATUS), t.load(self._streak)
        failed = t.equal(status, FAILURE) & t.less(0.0, t.load(current.action))
        same = current.is_on(t.load(self._action), list(map(t.load, self._target)))
        stores = {self._streak: t.select(failed, streak * same + 1.0, streak * t.equal(status, RUNNING))}
        pairs = zip([self._action, *self._target], [current.action, *current.target], strict=True)
        return stores | {kept: t.select(failed, t.load(column), t.load(kept)) for kept, column in pairs}

    def _warn(self, row: int) -> None:
        table, state, rows = self._node.table, self._node.context.host.state, np.array([row], np.uint32)
        number, cells = int(table.data[self._action, row]), table.data[self._target, row]
        entry, on = self._entries[number - 1], ""
        if entry.targets is not None:
            type_ = entry.targets.type
            target = decode_each(state, Values(type_, cells[: type_.width, None]))[0]
            on = "" if target is None else f" on {target}"
        with row_kept(state, table, row):
            table.data[self._current.target, row] = cells
            nodes = list(self._runs[number - 1].walk())
            cause = next(filter(None, (node.failure_cause(rows) for node in nodes)), None)
        leaves = [node.label for node in nodes if not node.children and not node.is_instant]
        log.warning(
            '%s: %s has picked and failed "%s"%s %d times in a row, as %s. '
            "Give the action a `when` that rules this out, or `retry_after`.",
            entry.record.at,
            state.handle(table.data[ID, row]),
            entry.record["name"],
            on,
            table.data[self._streak, row],
            cause or f"{' or '.join(leaves[:3]) or 'its run'} fails",
        )


def is_watched(entry: ActionEntry) -> bool:
    """An action with `retry_after` or a cooldown is meant to be tried again, so it gets no warning."""
    record = entry.record
    return bool(record["run"]) and not (record["retry_after"] or record["cooldown"])
