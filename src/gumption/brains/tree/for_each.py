"""`for_each`."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from gumption.brains.context import NodeContext
from gumption.brains.field_writer import FieldWriter
from gumption.brains.node import Node
from gumption.brains.probe import fields_in
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS, Cells
from gumption.core.status import FAILURE, RUNNING, Status
from gumption.core.types import ENTITY, UNKNOWN, Type, list_of
from gumption.documents.schemas import REQUIRED, Choice, Flag, Key
from gumption.expressions import access
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignment, Writes, compile_writes
from gumption.expressions.compiler import Compiler, any_value
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Items, Value, blank, choose
from gumption.native.arrays import Rows

_IDLE, _BETWEEN, _BUSY = range(3)
_MAX_CALLBACK_ITEMS = 64  # A game's function does not say how long its list can be.
_ITEM = "@item"


class ForEach(Node):
    """`place` is how far it has got in its copy of the list. A list that is consumed needs no copy."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec = context.spec
        self.body = context.child(spec["run"])
        self.children = [self.body]
        if_empty = Status[spec["if_empty"].upper()]
        self.may_skip = if_empty == Status.SKIPPED
        self._phase = context.column("phase", labels=("between", self.body.id))
        self._place = context.column("place", finite=True)
        wanted = any_value(context.scope, spec["into"]).type
        listed, queue = self._list(wanted)
        self._type = listed.type
        start = {STATUS: t.const(FAILURE)}
        items = listed.items if queue else [self._copy(item, n, start) for n, item in enumerate(listed.items)]
        self._has_list, self._start = listed.ok, start

        item, after = blank(listed.type, t.FALSE), t.ZERO
        for index, candidate in reversed(list(enumerate(items))):
            is_next = candidate.ok & t.at_most(t.load(self._place), index)
            item, after = choose(is_next, candidate, item), t.select(is_next, index + 1, after)
        writes = Writes()
        if items and UNKNOWN not in (wanted, listed.type):
            source = Expr(ast.Name(_ITEM), spec.value.text, spec.value.at)
            writes = compile_writes(
                context.scope.with_names(**{_ITEM: item}), [Assignment(spec["into"], source)]
            )
        found, waits = item.ok & writes.ok, ~item.ok & t.const(if_empty == Status.RUNNING)
        self._found, self._search = (
            found,
            {
                self._phase: t.select(waits, _BETWEEN, _IDLE),
                self._place: t.select(found | waits, t.load(self._place), 0.0),
                STATUS: t.select(item.ok, FAILURE, float(if_empty)),
            },
        )
        self._writer = FieldWriter(context, writes, status=False)
        self._advance = _popped(queue, after) if queue else {self._place: after}

    def _list(self, wanted: Type) -> tuple[Items, Cells | None]:
        """The items, and the field that they are consumed from."""
        expr: Expr = self.context.spec.value
        if expr.tree is None:
            return Items(UNKNOWN, [POISON]), None
        compiler = Compiler(self.context.scope, expr)
        whole = compiler.any(
            expr.tree, UNKNOWN if wanted == UNKNOWN else list_of(wanted, _MAX_CALLBACK_ITEMS)
        )
        items = compiler.as_items(whole, expr.tree)
        if not self.context.spec["consume"] or items.type == UNKNOWN:
            return items, None
        if isinstance(whole, Items) or whole.home is None:
            hint = "Name one of the agent's own list fields, or leave `consume` out."
            raise mistake(expr.at, "only a list field can be consumed", hint)
        return items, whole.home

    def _copy(self, item: Value, number: int, stores: dict[int, Term]) -> Value:
        """The item as it was when `stores` were made."""
        kept = item.terms
        for part, term in enumerate(kept):
            if term.constant is None:
                column = self.context.column(f"item{number}.{part}")
                stores[column], kept[part] = term, t.load(column)
                if part and item.type == ENTITY:
                    self.context.linker.layout.references[column] = None
        ok, *cells = kept
        if item.type == ENTITY:
            ok &= access.exists(self.context.linker, cells[0])
        return Value(item.type, tuple(cells), ok)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        idle, between, busy = steps.partition(self._phase, 3, rows)
        taking = steps.merge(between, steps.filter(self._has_list, idle, self._start)[0])
        taking = steps.filter(self._found, taking, self._search)[0]
        self._writer.lower(steps, taking)
        steps.store(self._advance, taking)
        steps.tick(self.body, batch := steps.merge(taking, busy))
        failed, runs = t.equal(t.load(STATUS), FAILURE), t.equal(t.load(STATUS), RUNNING)
        stores = {
            self._phase: t.select(failed, _IDLE, t.select(runs, _BUSY, _BETWEEN)),
            self._place: t.select(failed, 0.0, t.load(self._place)),
            STATUS: t.select(failed, FAILURE, RUNNING),
        }
        steps.store(stores, batch)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.halt(self.body, running := steps.split(self._phase, 0.0, rows)[1])
        steps.store({self._phase: t.ZERO, self._place: t.ZERO}, running)

    @property
    def label(self) -> str:
        spec = self.context.spec
        return f"for_each {spec['into'].text} {'taken from' if spec['consume'] else 'in'} {spec.value.text}"

    @property
    def identity(self) -> Hashable:
        return super().identity, self.label, self._type

    def explain_now(self, rows: Rows) -> Explanation:
        explained, cells = super().explain_now(rows), self.table.data[:, rows[0]]
        if cells[self._phase]:
            explained.verdict = "running"
            explained.facts = fields_in(self.context, self.context.spec["into"], rows)
            if self.context.spec["consume"]:
                explained.facts |= fields_in(self.context, self.context.spec.value, rows)
            else:
                explained.facts["items_taken"] = int(cells[self._place])
        return explained


def _popped(queue: Cells, count: Term) -> dict[int, Term]:
    """The stores that drop the first items. It is more than one only past entities that are gone."""
    first, stop, item = queue.column + 1, queue.columns.stop, queue.type.item
    assert item is not None
    stores = {queue.column: t.load(queue.column) - count}
    for column in range(first, stop):
        if item == ENTITY:
            moved = Term(op.LOAD_AT, count, j=column, k=stop - column)
            stores[column] = t.select(t.less(count, stop - column), moved, 0.0)
        else:
            stores[column] = t.load(column + item.width) if column + item.width < stop else t.ZERO
    return stores


FOR_EACH = NodeType(
    "for_each",
    Expression(),
    "Runs its child for each item of a list, at most one item a tick, until the child fails."
    " Without `consume`, it goes through the list as it was at the start. Entities that are gone are"
    " passed over. A list from one of the game's functions may have 64 items.",
    ForEach,
    {
        "into": Key(Expression(), "The field that takes each item.", REQUIRED),
        "run": Key(AnyNode(), "The child.", REQUIRED),
        "consume": Key(
            Flag(), "Take each item off the front of the list, which must be the agent's own field.", False
        ),
        "if_empty": Key(
            Choice("success", "failure", "skipped", "running"),
            "The result when no item is left. With `consume`, `running` waits for more.",
            "success",
        ),
    },
)
