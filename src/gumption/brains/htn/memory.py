"""An `htn` node's columns: each agent's plan, its place in the plan, and its conditions' last inputs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.htn.network import Network
from gumption.core.random import key_of
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.program import PendingWrites
from gumption.expressions.terms import Term, conjuncts
from gumption.planning import htn_search as vm
from gumption.planning.plan import STATUSES


class HtnColumns:
    """Items are numbered by their place in the network, so the plan's columns are named after its shape.

    `cursor` is the place in the trace plus 1, or 0 without a plan. `result` is the latest search's, plus 1.
    The `running` operator is known by its id, so that it is halted even if its plan was lost to an edit.
    """

    def __init__(self, context: NodeContext, network: Network, packing: vm.TracePacking, watch: bool) -> None:
        items = [(item.role.name, item.id, item.rank, item.operator and item.text) for item in network.items]
        self.shape = key_of(repr((items, network.code[:, [vm.OPCODE, vm.JUMP]].tolist(), tuple(packing))))
        self.packing = packing
        self.cursor, self.update, self.paused, self.result, self.first, *_ = (
            context.column(f"{self.shape:x}.{name}")
            for name in ("cursor", "update", "paused", "result", *map("trace{}".format, range(packing.words)))
        )
        self.words = slice(self.first, self.first + packing.words)
        layout = context.linker.layout
        layout.restrict(self.cursor, most=packing.capacity + 1)
        layout.restrict(self.result, most=len(STATUSES))
        for column in range(self.first, self.words.stop):
            layout.rules[column] = partial(packing.is_valid, len(items))
        self.running = context.column("running", labels=[node.id for node in network.operators])
        watched = _inputs(network.conditions) if watch else []
        self._seen = {context.column(f"{self.shape:x}.seen{i}"): term for i, term in enumerate(watched)}

    def detect_changes(self, frame: PendingWrites) -> None:
        """Ask for an update if anything that the conditions read has changed."""
        changed = t.any_of(t.differs(term, t.load(column)) for column, term in self._seen.items())
        frame.stores[self.update] = (t.load(self.update) | changed) & t.less(0, t.load(self.cursor))
        frame.stores.update(self._seen)

    def ignore_effects(self, frame: PendingWrites) -> None:
        """Keep the effects in `frame` from counting as changes, but note changes that they overwrite."""
        touched = {
            column: term
            for column, term in self._seen.items()
            if t.columns_read([term]) & frame.stores.keys()
        }
        if touched:
            changed = t.any_of(t.differs(term, t.load(column)) for column, term in touched.items())
            after = frame.read(list(touched.values()), t.TRUE)
            frame.stores.update(zip(touched, after, strict=True))
            frame.stores[self.update] = t.load(self.update) | changed

    def seen_now(self) -> dict[int, Term]:
        return dict(self._seen)


def _inputs(conditions: Sequence[Term]) -> list[Term]:
    """The fields and globals that conditions read. For a query, what is watched is the answer of its test."""
    inputs: dict[object, Term] = {column: t.load(column) for column in sorted(t.columns_read(conditions))}
    for term in t.walk(conditions):
        if term.op == op.UNIFORM and term.j >= op.FIRST_GLOBAL_UNIFORM:
            inputs["global", term.j] = term
        elif term.op == op.PEEK and not t.callees([term]):
            holder = term.args[0]
            inputs[term.j, holder.j if holder.op == op.LOAD else holder] = term
    for holds in conditions:
        for part in conjuncts(holds):
            if (calls := t.callees([part])) and not any(call.game or call.counted for call in calls):
                inputs[part] = part
    return list(inputs.values())
