"""`reserve`: holds some objects, or amounts of them, while its child runs."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.claims import TOTALS, WHOLE, ClaimColumn, Claims, Holdings, how_held, note_claim
from gumption.brains.context import NodeContext
from gumption.brains.probe import ASKS_THE_GAME
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import IS_RUNNING, RUN, Decorator
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import ID, STATUS
from gumption.core.status import FAILURE
from gumption.core.table import SLOTS
from gumption.core.types import ENTITY, FLOAT, INT
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import (
    BAD,
    REQUIRED,
    Key,
    ListOf,
    Number,
    ReadContext,
    Record,
    RecordOf,
    Schema,
    Text,
)
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import given_quantity, quantity, typed_value
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression, Quantity
from gumption.expressions.terms import Term
from gumption.expressions.values import scalar
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.tuning import view_slot

_wide: Any = np.int64
_MOST = 16
_ENTITY, _CAPACITY, _AMOUNT, _STOCK, _WIDTH = range(5)  # What the program gives for each item.
_GRANTED, _NOTHING, _TAKEN, _TOO_LITTLE = range(4)

_ITEM = RecordOf(
    "a reservation",
    {
        "entity": Key(Expression(), "What to reserve.", REQUIRED),
        "as": Key(Text(), "A name by which the child's expressions can refer to it."),
        "claim": Key(Quantity(Number(1, whole=True)), "How many agents may hold it at once.", 1),
        "amount": Key(Expression(), "Reserve only this much of the field that `of` names."),
        "of": Key(schemas.Located(Text()), "The entity's field that says how much there is."),
    },
)


class Reservation(Schema):
    """An expression is short for the `entity`."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        record = _ITEM.read(doc if isinstance(doc.value, dict) else Doc({"entity": doc}, doc.at), context)
        if record is not BAD and ("amount" in record.doc.value) != ("of" in record.doc.value):
            hint = "As in {entity: stack, amount: 3, of: count}."
            return context.report(doc.at, "a reservation needs both `amount` and `of`, or neither", hint)
        return record

    def json_schema(self) -> schemas.JsonSchema:
        return {"anyOf": [{"type": "string"}, _ITEM.json_schema()]}


class ReserveRequests(Struct):
    claims: Claims
    holdings: Holdings
    columns: IntMatrix
    program: Program
    asks_again: bool  # Whether a loser may want something else, now that it sees the claims before its own.


class Reserve(Decorator):
    def __init__(self, context: NodeContext) -> None:
        items: list[Record] = context.spec.value
        if not 1 <= len(items) <= _MOST:
            raise mistake(context.spec.at, f"reserve takes from 1 to {_MOST} things, not {len(items)}")
        self._items, self._columns, asked, inner = items, list[ClaimColumn](), list[Term](), context
        choosing = context.scope
        for number, item in enumerate(items):
            column, terms = self._read(context, number, item, choosing)
            self._columns.append(column)
            context.linker.holdings.add(column)
            asked += terms
            if name := item["as"]:
                choosing = choosing.with_names(**{name: scalar(ENTITY, terms[_ENTITY])})
                inner = inner.given({name: scalar(ENTITY, t.load(column.held))})
                if column.field:
                    whole = access.shared_type(context.linker, column.field, item["of"].at) == INT
                    amount = t.load(column.amount)
                    inner = inner.given({f"{name}_amount": scalar(INT if whole else FLOAT, amount)})
        held = (
            *context.inherited.get("claims", ()),
            *(one.held for one in self._columns if one.field is None),
        )
        super().__init__(inner.given(claims=held), context.spec["run"])
        self.context = context
        self._asked, self._held = asked, [n for one in self._columns for n in one[:2] if n >= 0]

    @staticmethod
    def _read(
        context: NodeContext, number: int, item: Record, scope: Scope
    ) -> tuple[ClaimColumn, list[Term]]:
        if (name := item["as"]) is not None and not name.isidentifier():
            raise mistake(item.place("as"), f'"{name}" cannot be a name in an expression')
        entity = typed_value(scope, item["entity"], ENTITY, "a reservation")
        found = t.select(entity.ok, access.living(context.linker, entity.term), 0.0)
        scope = scope.with_names(**dict.fromkeys(["it", "@it"], scalar(ENTITY, found)))
        scope = scope.with_names(**{name: scalar(ENTITY, found)}) if name else scope
        capacity, held = (
            given_quantity(scope, item["claim"], "claim"),
            context.entity_column(f"held.{number}"),
        )
        if (field := item["of"]) is None:
            return ClaimColumn(held), [found, capacity, t.ZERO, t.ZERO]
        tree = ast.Attribute(ast.Name("@it"), field.value)
        stock = quantity(
            scope.with_names(**{"@it": scalar(ENTITY, found)}), Expr(tree, field.value, field.at), "`of`"
        )
        amount = quantity(scope, item["amount"], "an amount")
        wanted = t.floor(amount.term) if stock.type == INT else amount.term
        totals = context.host.claims.totals_of(field.value)
        column = ClaimColumn(held, context.column(f"amount.{number}"), totals, field.value)
        return column, [
            found,
            capacity,
            t.select(amount.ok, wanted, 0.0),
            t.select(stock.ok, stock.term, 0.0),
        ]

    def _requests(self) -> ReserveRequests:
        (program := self.context.program(self._asked)).assemble()
        return ReserveRequests(
            claims=self.context.host.claims,
            holdings=self.context.linker.holdings,
            columns=np.array([one[:3] for one in self._columns], np.int64),
            program=program,
            asks_again=not t.calls_game(self._asked),
        )

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        first = self._columns[0].held
        asking = steps.split(first, 0.0, rows)[0]
        steps.do(partial(reserve_all, self._requests()), asking)
        if (tracer := self.tracer) is not None:
            steps.do(partial(self._note, tracer), rows)
        refused, holding = steps.split(first, 0.0, rows)
        steps.fill(STATUS, FAILURE, refused)
        steps.tick(self.child, holding)
        steps.store({column: t.select(IS_RUNNING, t.load(column), 0.0) for column in self._held}, holding)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        super().lower_halt(steps, rows)
        steps.store(dict.fromkeys(self._held, t.ZERO), rows)

    @property
    def identity(self) -> Hashable:
        return super().identity, tuple(one.field for one in self._columns)

    @property
    def label(self) -> str:
        return "reserve " + ", ".join(item["entity"].text for item in self._items)

    def _note(self, tracer: Tracer, rows: Rows) -> None:
        if tracer.is_among(rows):
            with tracer.aside():
                tracer.record(self, list).append(self._state(tracer.rows))

    def _state(self, rows: Rows) -> tuple[str, dict[str, object]]:
        """What the agent holds, or else why it could not."""
        state, cells = self.context.host.state, self.table.data[:, rows[0]]
        if not cells[self._columns[0].held]:
            return self.failure_cause(rows) or "", {}
        facts: dict[str, object] = {}
        for item, column in zip(self._items, self._columns, strict=True):
            name = item["as"] or item["entity"].text
            facts[name] = state.handle(cells[column.held]) or "gone"
            facts |= {f"{name}_amount": cells[column.amount].item()} if column.field else {}
        return "holds", facts

    def failure_cause(self, rows: Rows) -> str | None:
        if t.calls_game(self._asked):
            return None
        requests, state = self._requests(), self.context.host.state
        asked = requests.program.run(rows)[:, 0].copy()
        number, reason = refusal(requests, int(rows[0]), asked)
        if reason == _GRANTED:
            return None
        entity, capacity, amount, stock = asked[number * _WIDTH :][:_WIDTH].tolist()
        if reason == _NOTHING:
            return f"`{self._items[number]['entity'].text}` is none"
        view, column = requests.claims.view.data, self._columns[number]
        what, slot = state.handle(entity), int(entity) & (SLOTS - 1)
        if reason == _TAKEN:
            holder = state.handle(view[requests.claims.firsts, slot])
            return f"{what} is held by {holder}" if capacity >= 1 else f"{what} allows no claims"
        taken = view[column.totals, slot]
        return f"it wants {amount:g} of the {column.field} of {what}, which has {stock:g} with {taken:g} reserved"

    def explain_now(self, rows: Rows) -> Explanation:
        verdict, facts = self._state(rows)
        if not facts and (verdict or t.calls_game(self._asked)):
            verdict = f"would fail, as {verdict}" if verdict else ASKS_THE_GAME
        return self.explanation(verdict, facts, [self.child.explain(rows)])

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        verdict, facts = tracer.record(self, list)[-1]
        part = self.explanation(verdict if facts or not verdict else f"failed, as {verdict}", dict(facts))
        part.children, part.decisive = [self.child.explain(rows)], not facts
        return part


@kernel("(i8, i8)(ReserveRequests, i8, f8[::1])")
def refusal(requests: ReserveRequests, row: int, asked: Floats) -> tuple[int, int]:
    """The first item that the agent cannot have, and why. Nothing that it holds itself is in its way."""
    claims, columns = requests.claims, requests.columns
    view = claims.view.data
    for number in range(len(columns)):
        item, totals = asked[number * _WIDTH :], columns[number, TOTALS]
        if not item[_ENTITY] > 0:
            return number, _NOTHING
        slot = view_slot(view, item[_ENTITY])
        how, others = (
            _counted(requests, row, slot, item[_ENTITY]),
            view[claims.wholes if totals >= 0 else claims.counts, slot],
        )
        if not others - (how == WHOLE if totals >= 0 else how != 0) + 1 <= item[_CAPACITY]:
            return number, _TAKEN
        if totals >= 0:
            wanted = view[totals, slot]
            for earlier in range(number + 1):
                if asked[earlier * _WIDTH] == item[_ENTITY] and columns[earlier, TOTALS] == totals:
                    wanted += asked[earlier * _WIDTH + _AMOUNT]
            if not (item[_AMOUNT] > 0 and wanted <= item[_STOCK]):
                return number, _TOO_LITTLE
    return -1, _GRANTED


@kernel
def _counted(requests: ReserveRequests, row: int, slot: int, entity: float) -> int:
    """As `how_held`, but a hold that the agent gave up in this tick counts, since the totals still include it."""
    claims, data = requests.claims, requests.holdings.table.data
    how, view = how_held(data, requests.holdings.columns, row, entity), claims.view.data
    if how == 0 and view[claims.firsts, slot] == data[ID, row]:
        return WHOLE if view[claims.wholes, slot] == view[claims.counts, slot] else WHOLE - 1
    return how


@kernel("void(ReserveRequests, u4[::1])")
def reserve_all(requests: ReserveRequests, rows: Rows) -> None:
    """In entity order."""
    wishes, columns, claims = outputs_of(requests.program, rows), requests.columns, requests.claims
    asked, any_granted = memory.empty(len(wishes), np.float64), False
    for i in range(len(rows)):
        row, marked = _wide(rows[i]), memory.mark()
        for part in range(len(asked)):
            asked[part] = wishes[part, i]
        reason = refusal(requests, row, asked)[1]
        if reason > _NOTHING and any_granted and requests.asks_again:
            again = outputs_of(requests.program, rows[i : i + 1])
            for part in range(len(asked)):
                asked[part] = again[part, 0]
            reason = refusal(requests, row, asked)[1]
        memory.release(marked)
        data = requests.holdings.table.data
        for number in range(len(columns) if reason == _GRANTED else 0):
            item, (held, amount, totals) = (
                asked[number * _WIDTH :],
                (columns[number, 0], columns[number, 1], columns[number, 2]),
            )
            slot = view_slot(claims.view.data, item[_ENTITY])
            note_claim(
                claims,
                slot,
                data[ID, row],
                _counted(requests, row, slot, item[_ENTITY]),
                totals,
                item[_AMOUNT],
            )
            data[held, row], any_granted = item[_ENTITY], True
            if amount >= 0:
                data[amount, row] = item[_AMOUNT]


RESERVE = NodeType(
    "reserve",
    ListOf(Reservation(), or_one=True),
    "Holds all of these entities while its child runs, so that no other agent can. Fails if it cannot have them all.",
    Reserve,
    RUN,
)
