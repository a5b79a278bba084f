"""Compiles the tasks under an `htn` node: to the search's program, and to the items that plans are made of."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gumption.brains.context import MAX_DEPTH, MAX_NODES, NodeContext
from gumption.brains.field_writer import FieldWriter
from gumption.brains.htn.planned_calls import PlannedCalls
from gumption.brains.htn.slots import PAUSE, SLOT, lent_tasks
from gumption.brains.leaves.check import CHECK
from gumption.brains.leaves.do import DO
from gumption.brains.leaves.use import USE, Subtree, resolve
from gumption.brains.leaves.write import SET
from gumption.brains.node import Node
from gumption.brains.spec import NodeSpec
from gumption.brains.tasks import Task
from gumption.brains.tree.chain import SELECT, SEQUENCE
from gumption.core.errors import DefinitionError, mistake
from gumption.core.symbols import symbol
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignment, Writes, compile_writes
from gumption.expressions.compiler import condition
from gumption.expressions.syntax import Expr
from gumption.expressions.terms import Term
from gumption.planning import htn_search as vm
from gumption.planning.domain import SearchRoutine


class Role(IntEnum):
    MARK = 0  # A choice or a slot's task, which means nothing once the plan is made.
    CONDITION = 1
    OPERATOR = 2
    EFFECT = 3
    PAUSE = 4


@dataclass(eq=False)
class Item:
    """`text` is an operator's name or a condition as it is written. `rank` is a choice's index in its select."""

    role: Role
    id: str
    text: str = ""
    rank: int = -1
    holds: Term = t.TRUE
    operator: Node | None = None
    writes: Writes | None = None
    writer: FieldWriter | None = None
    effects: list[str] = field(default_factory=list)
    expects: list[str] = field(default_factory=list)
    option: str = ""  # What a choice is called.
    written: tuple[NodeContext, Expr] | None = None  # A condition's source.


class _OpenTask(NamedTuple):
    """A named task that is being expanded, and where its program starts."""

    task: Task
    start: int


class Network:
    """`slot_items` has, for each slot, the ranges of items that come from the tasks in it."""

    def __init__(self, context: NodeContext, root: NodeSpec, max_depth: int, full: bool) -> None:
        self.items = [Item(Role.MARK, "")]
        self.routines: list[SearchRoutine] = []
        self.conditions: list[Term] = []
        self.slot_items: dict[str, list[range]] = {}
        self._max_depth, self._full, self._too_large = max_depth, full, False
        self._rows: list[list[int]] = []
        self._open: list[_OpenTask] = []
        self._filled: dict[str, str] = {}
        self._changed = frozenset[int]()  # The columns that a plan may have changed by the present task.
        self._changed_before: list[frozenset[int]] = []  # For each routine.
        self._recurses = False
        self._task(context, root)
        self._emit(vm.RETURN)
        if self._recurses:
            self._changed_before = [self._changed] * len(self.routines)
        self.routines_for_search = list(
            map(PlannedCalls(context.table).seeing, self.routines, self._changed_before)
        )
        self.code = np.array(self._rows, np.int64)
        self.operators = [item.operator for item in self.items if item.operator is not None]

    def _emit(
        self, opcode: int, item: Item | None = None, routine: SearchRoutine | None = None, extra: int = 0
    ) -> list[int]:
        self._rows.append(
            [opcode, len(self.routines) if routine else 0, len(self.items) if item else 0, 0, extra]
        )
        self.items += [item] if item else []
        if routine:
            self.routines.append(routine)
            self._changed_before.append(self._changed)
            self._changed = self._changed.union(routine.stores)
        return self._rows[-1]

    def _task(self, parent: NodeContext, spec: NodeSpec) -> None:
        if spec.type is None or self._too_large:
            return
        plain = spec.type in (SELECT, SEQUENCE) and not any(spec[key] for key in spec.type.options)
        if not plain and spec.type not in (USE, CHECK, SET, PAUSE, SLOT):
            self._operator(parent, spec)
            return
        context = replace(parent.below(spec["name"], spec.type.key), spec=spec)
        try:
            if len(context.brain.ids) > MAX_NODES or context.depth > MAX_DEPTH:
                self._too_large = True
                limits = f"{MAX_NODES:,} nodes, nested {MAX_DEPTH} deep"
                hint = "A recursive task with parameters or fields is written out `max_depth` times."
                raise mistake(
                    spec.at, f"a brain may have at most {limits}, with every `use` written out", hint
                )
            self._condition(context, spec["when"])
            self._decompose(context, spec)
        except DefinitionError as error:
            context.linker.problems += error.problems
        if spec["effects"] or spec["expects"]:
            self._effects(context, Item(Role.EFFECT, context.id), spec["effects"], spec["expects"])

    def _decompose(self, context: NodeContext, spec: NodeSpec) -> None:
        if spec.type is CHECK:
            self._condition(context, spec.value)
        elif spec.type is SET:
            self._effects(context, Item(Role.EFFECT, context.id), spec.value, ())
        elif spec.type is USE:
            self._use(context, spec.value, spec)
        elif spec.type is SLOT:
            self._slot(context, spec)
        elif spec.type is PAUSE:
            if spec.value:
                self._emit(vm.PAUSE, Item(Role.PAUSE, context.id))
        elif not spec.value:
            self._dead_end(context, f"{context.id} has a child")
        elif spec.type is SEQUENCE:
            for child in spec.value:
                self._task(context, child)
        else:
            self._select(context, spec.value)

    def _operator(self, parent: NodeContext, spec: NodeSpec) -> None:
        node = parent.child(spec.without("when", "effects", "expects"))
        context = replace(parent, scope=replace(parent.scope, node=node.id), spec=spec)
        self._too_large |= len(context.brain.ids) > MAX_NODES
        self._condition(context, spec["when"])
        name = spec["name"] or (spec.value.value if spec.type is DO else node.label)
        item = Item(Role.OPERATOR, context.id, name, operator=node)
        self._effects(context, item, spec["effects"], spec["expects"])

    def _condition(self, context: NodeContext, expr: Expr | None) -> None:
        if expr is not None:
            holds = condition(context.scope, expr)
            self.conditions.append(holds)
            item = Item(Role.CONDITION, context.id, expr.text, holds=holds, written=(context, expr))
            self._emit(vm.APPLY, item, SearchRoutine(holds))

    def _dead_end(self, context: NodeContext, text: str) -> None:
        self._emit(vm.APPLY, Item(Role.CONDITION, context.id, text, holds=t.FALSE), SearchRoutine(t.FALSE))

    def _effects(
        self,
        context: NodeContext,
        item: Item,
        effects: tuple[Assignment, ...] | None,
        expects: tuple[Assignment, ...] | None,
    ) -> None:
        real, expected = (compile_writes(context.scope, written or ()) for written in (effects, expects))
        if expected.remote:
            message = "`expects` can name only the agent's own fields, because planning follows no others"
            context.report(
                context.spec.record.place("expects"), message, "Keep a copy of the value in a field."
            )
        if effects:
            item.writes, item.writer = real, FieldWriter(context, real)
        item.effects, item.expects = (
            [f"{place.text} = {value.text}" for place, value in written or ()]
            for written in (effects, expects)
        )
        ok, *values = t.substitute([expected.ok, *expected.own.values()], real.own, real.ok)
        stores = real.own | dict(zip(expected.own, values, strict=True))
        self._emit(vm.APPLY, item, SearchRoutine(real.ok & ok, stores=stores), item.role == Role.OPERATOR)

    def _select(self, context: NodeContext, children: tuple[NodeSpec, ...]) -> None:
        exits, before, after = [], self._changed, self._changed
        for rank, child in enumerate(children):
            self._changed = before
            key = child.value.name if child.type is USE else child.value.value if child.type is DO else ""
            name = child["name"] or key or f"option {rank + 1}"
            choice = self._emit(vm.CHOOSE, Item(Role.MARK, context.id, rank=rank, option=name), extra=rank)
            self._task(context, child)
            self._changed = after = after | self._changed
            if rank + 1 < len(children):
                exits.append(self._emit(vm.LEAVE, extra=not self._full))
                choice[vm.JUMP] = len(self._rows)
        for leave in exits:
            leave[vm.JUMP] = len(self._rows)

    def _use(self, context: NodeContext, subtree: Subtree, spec: NodeSpec | None = None) -> None:
        inner, root = resolve(context, subtree, spec["with"] if spec else None)
        task = subtree.task or context.inherited["tasks"][subtree.name]
        earlier = next((entry for entry in self._open if entry.task is task), None)
        too_deep = f'"{subtree.name}" stays within max_depth ({self._max_depth})'
        # Parameters stand for expressions, so each level of such a recursion is a different network.
        if earlier and (task.parameters or task.fields):
            if len(self._open) >= self._max_depth:
                self._dead_end(context, too_deep)
                return
            earlier = None
        elif not earlier:
            inner = inner.entering(root, subtree.name, subtree.at)
        call = self._emit(vm.CALL, Item(Role.MARK, context.id, too_deep))
        call[vm.JUMP] = earlier.start if earlier else len(self._rows)
        self._recurses |= earlier is not None
        if not earlier:
            self._open.append(_OpenTask(task, len(self._rows)))
            self._task(inner, root)
            self._open.pop()
            self._emit(vm.RETURN)
        call[vm.EXTRA] = len(self._rows)

    def _slot(self, context: NodeContext, spec: NodeSpec) -> None:
        name, slots, first, exits = spec.value, context.linker.slots, len(self.items), []
        held, outer = t.load(slots.column(name)), self._filled
        self.conditions.append(held)
        for subtree in [*self._fillers(context, spec), *lent_tasks(context, name)]:
            if outer.get(name, subtree.name) != subtree.name:
                continue
            slots.tasks[name].add(subtree.name)
            filled = SearchRoutine(t.equal(held, symbol(subtree.name)))
            case = self._emit(vm.CASE, Item(Role.MARK, context.id, subtree.name), filled)
            self._filled = {**outer, name: subtree.name}
            try:
                self._use(context.below(subtree.name), subtree)
            except DefinitionError as error:
                context.linker.problems += error.problems
            exits.append(self._emit(vm.LEAVE))
            case[vm.JUMP] = len(self._rows)
        self._filled = outer
        self._dead_end(context, f'the slot "{name}" is filled')
        for leave in exits:
            leave[vm.JUMP] = len(self._rows)
        self.slot_items.setdefault(name, []).append(range(first, len(self.items)))

    def _fillers(self, context: NodeContext, spec: NodeSpec) -> list[Subtree]:
        if spec["tasks"] is not None:
            return [Subtree(name.value, name.at) for name in spec["tasks"]]
        # A task that contains this network cannot also fill one of its slots.
        around = {part for part, _ in context.inherited.get("trail", ())} - {
            entry.task.root for entry in self._open
        }
        return [
            Subtree(name, spec.at)
            for name, task in sorted(context.inherited["tasks"].items())
            if task.root not in around and all(default is not None for default in task.parameters.values())
        ]
