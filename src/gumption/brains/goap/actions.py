"""A planner's actions as terms: its own, and those that objects offer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from gumption.brains.context import NodeContext
from gumption.brains.goap.goals import Clause, amount, clauses_of
from gumption.brains.utility.action_list import entered, offers_near
from gumption.brains.utility.definition import is_for_planners
from gumption.brains.utility.targets import NEW_BOX, Fetched, Nearby, Targets, targets_from
from gumption.core.edits import ADD, SET
from gumption.core.types import ENTITY
from gumption.documents.schemas import Record
from gumption.expressions import access
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.assignments import Writes, compile_writes
from gumption.expressions.functions import length
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.planning.domain import SearchRoutine


class _StorableTargets(Fetched):
    """A plan keeps its targets in columns, which have no place for the game's own objects."""

    def _checked(self, found: Any) -> list[tuple[Any, Any]]:
        pairs = super()._checked(found)
        for cells, value in pairs:
            if self.type == ENTITY and cells[0] == NEW_BOX:
                raise TypeError(f"a planner's target is an entity, not a {type(value).__name__}")
        return pairs


class PlannerAction:
    """Its terms read the target from the columns of the running step. `with_target` substitutes another.

    An offer with targets of its own has a `vicinity`: the objects, one of which must be near.
    """

    def __init__(self, context: NodeContext, record: Record, objects: Nearby | None = None) -> None:
        self.context, self.record, self.name = context, record, record["name"]
        self.targets: Targets | None = objects
        self.vicinity: Nearby | None = None
        if (written := record["targets"]) is not None:
            self.targets = (
                _StorableTargets(context, written)
                if isinstance(written, Record)
                else targets_from(context, written)
            )
            self.vicinity = objects
        self.width = self.targets.type.width if self.targets else 0
        # An agent carries on with a rebuilt action only if this is the same.
        self.label = f"{context.id}:{self.targets.type.name}" if self.targets else context.id

    def compile(self, target_columns: Sequence[int]) -> None:
        self._columns = target_columns[: self.width]
        self.target_exists, self.distance = t.TRUE, t.ZERO
        arrival: dict[int, Term] = {}
        if self.targets is not None:
            target = Value(self.targets.type, tuple(map(t.load, self._columns)))
            self.context = self.context.given({"target": target}, boxes=None)
            arrival = self._locate(target)
        context, record = self.context, self.record
        self.clauses = clauses_of(context, record["when"])
        cost = amount(context, record["cost"], "a cost")
        effects, expects, deltas = map(self._writes, ("effects", "expects", "deltas"))
        self.writes = _composed(effects, deltas)
        walked = Writes(arrival if record["walk"] else {})
        before = _composed(walked, effects, expects)
        self.clauses += self._floors(deltas, before)
        self.applies = self.target_exists & t.all_of(clause.holds for clause in self.clauses)
        planned, total, valid = _composed(before, deltas), cost.term, cost.ok
        if walked.own:
            body, way = context.brain.body, self.distance
            way = way if body is None else t.select(~way, 0.0, way / body.speed)
            total, valid = total + way, valid & t.finite(way)
        # How often a field was written is no part of a plan's state.
        counters = context.linker.layout.counters.values()
        stores = {column: value for column, value in planned.own.items() if column not in counters}
        self.cost_ok = valid
        self.routine = SearchRoutine(self.applies & planned.ok & valid, total, stores)

    def with_target(
        self, terms: Sequence[Term], target: Sequence[Term], reached: Term = t.TRUE
    ) -> list[Term]:
        return t.substitute(terms, dict(zip(self._columns, target, strict=False)), reached)

    def _locate(self, target: Value) -> dict[int, Term]:
        """Where the agent stands once it has walked to the target, by column."""
        linker, settings = self.context.linker, self.context.host.state.settings
        place = target.cells
        if target.type == ENTITY:
            self.target_exists = access.exists(linker, target.term)
            row = linker.view.row("pos", settings.point)
            place = tuple(t.peek(row + 1 + axis, target.term) for axis in range(settings.dimensions))
        elif target.type != settings.point:
            return {}
        arrival = {linker.layout.fields["pos"].column + axis: place[axis] for axis in settings.ground}
        self.distance = length([there - t.load(column) for column, there in arrival.items()])
        return arrival

    def _writes(self, key: str) -> Writes:
        writes = compile_writes(self.context.scope, self.record[key], ADD if key == "deltas" else SET)
        if writes.remote:
            hint = "To write another entity's field or a global, put `set` or `add` in `run`."
            self.context.report(
                self.record.place(key), f"`{key}` can change only the agent's own fields", hint
            )
        return writes

    def _floors(self, deltas: Writes, before: Writes) -> Iterator[Clause]:
        """A delta may not lower a number to below 0."""
        for text, old, new in deltas.sums:
            yield Clause(f"enough {text}", t.substitute([t.at_most(t.minimum(old, 0.0), new)], before.own)[0])
        for name, cells in self.context.linker.layout.fields.items():
            if cells.type.is_number and (after := deltas.own.get(cells.column)) is not None:
                shift = _shift(after, cells.column)
                if shift is None:
                    holds, text = t.at_most(t.minimum(t.load(cells.column), 0.0), after), f"enough {name}"
                elif shift < 0:
                    holds, text = t.at_most(-shift, t.load(cells.column)), f"{name} >= {-shift:g}"
                else:
                    continue
                yield Clause(text, t.substitute([holds], before.own)[0])


def _shift(term: Term, column: int) -> float | None:
    """The constant that a term adds to a column, if that is all it does."""
    shift = 0.0
    while term.op == op.AFFINE and term.j == 1:
        shift, term = shift + term.k, term.args[0]
    return shift if term.op == op.LOAD and term.j == column else None


def _composed(*all_writes: Writes) -> Writes:
    whole = Writes()
    for writes in all_writes:
        ok, *values = t.substitute([writes.ok, *writes.own.values()], whole.own)
        whole = Writes(whole.own | dict(zip(writes.own, values, strict=True)), ok=whole.ok & ok)
    return whole


def actions_of(context: NodeContext, options: Record) -> Iterator[PlannerAction]:
    for record in options["actions"]:
        yield PlannerAction(context.below(record["name"]), record)
    if options["offers_within"] is not None:
        for kind, objects, offer in offers_near(context):
            if is_for_planners(offer.doc):
                for inner in entered(context, offer, offer["name"], offer.at):
                    below = inner.given(tasks=kind.tasks).below(f"{kind.name}.{offer['name']}")
                    yield PlannerAction(below, offer, objects)
