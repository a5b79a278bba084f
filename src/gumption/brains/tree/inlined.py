"""Runs a pure subtree, waits and all, as one program.

Fused, a subtree costs every agent a little for each of its nodes, whereas ticking node by node costs a call for
each node. So small subtrees are always fused, and large ones for small batches. Both ways leave the same state.

In a crowd the cost is memory traffic, so an agent that is only waiting is *parked*: one column says until when,
and the subtree's own columns are not touched. It is a hint, not state. Anything that might make it wrong
clears it, and subtrees that run side by side merely overwrite one another's.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from gumption.brains.node import Node
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING
from gumption.expressions import terms as t
from gumption.expressions.program import Filter, PendingWrites, Program
from gumption.native.arrays import Rows

_SMALL_TREE, _LARGE_TREE = 24, 300
_SMALL_BATCH = 2000
_WORTH_PARKING = 128
_TILE = 16_384  # Rows whose shared columns stay in the second-level cache from one step to the next.
_OWNERS = 2.0**15  # More than a brain has nodes.


class Inlined:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._size = sum(1 for _ in node.walk())
        self.is_small = self._size <= _SMALL_TREE
        linker = node.context.linker
        linker.inlined_subtrees += 1
        self._column, self._owner = linker.parked, linker.inlined_subtrees

    def tick(self, rows: Rows, tick_steps: Callable[[Rows], None]) -> None:
        if not self.is_small and (self._size > _LARGE_TREE or len(rows) >= _SMALL_BATCH):
            tiles = -(-len(rows) // _TILE)
            for tile in range(tiles):
                tick_steps(rows[len(rows) * tile // tiles : len(rows) * (tile + 1) // tiles])
            return
        if len(rows) >= _WORTH_PARKING and self._unparked is not None:
            rows = self._unparked.split(rows)[0]
        self._tick.run(rows)

    def halt(self, rows: Rows) -> None:
        self._halt.run(rows)

    @cached_property
    def _unparked(self) -> Filter | None:
        if not self.is_small or self._node.quiet_until.constant is not None:
            return None
        until = (t.load(self._column) - self._owner) / _OWNERS
        parked = t.less(t.TICK, until) & t.equal(t.floor(until), until) & self._node.quiet_while
        return self._node.context.filter(~parked, {STATUS: t.const(RUNNING)})

    @cached_property
    def _tick(self) -> Program:
        frame = PendingWrites()
        status = self._node.fuse(frame, t.TRUE)
        parked = t.ZERO
        if self._unparked is not None:
            until = t.clamp(frame.read([self._node.quiet_until], t.TRUE)[0], 0.0, 2.0**37)
            parked = until * _OWNERS + self._owner
        return self._node.context.program(stores={**frame.stores, self._column: parked, STATUS: status})

    @cached_property
    def _halt(self) -> Program:
        frame = PendingWrites()
        self._node.fuse_halt(frame, t.TRUE)
        return self._node.context.program(stores={**frame.stores, self._column: t.ZERO})
