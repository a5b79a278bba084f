"""Compiles the tasks under an `htn` node: to the search's program, and to the items that plans are made of."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gumption.brains.htn.slots import PAUSE, SLOT, Slots, lent_tasks
from gumption.brains.leaves.check import CHECK
from gumption.brains.leaves.do import DO
from gumption.brains.leaves.use import USE, Subtree, resolve
from gumption.brains.leaves.write import SET, Writer
from gumption.brains.node import Node
from gumption.brains.site import MAX_DEPTH, MAX_NODES, Site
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
from gumption.planning.domain import Routine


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
    writer: Writer | None = None
    effects: list[str] = field(default_factory=list)
    expects: list[str] = field(default_factory=list)
    option: str = ""  # What a choice is called.
    written: tuple[Site, Expr] | None = None  # A condition's source.


class _Open(NamedTuple):
    """A named task that is being written out, and where its program starts."""

    task: Task
    start: int


class Network:
    """`slot_items` has, for each slot, the ranges of items that come from the tasks in it."""

    def __init__(self, site: Site, root: NodeSpec, max_depth: int, full: bool) -> None:
        self.items = [Item(Role.MARK, "")]
        self.routines: list[Routine] = []
        self.conditions: list[Term] = []
        self.slot_items: dict[str, list[range]] = {}
        self._max_depth, self._full, self._too_large = max_depth, full, False
        self._rows: list[list[int]] = []
        self._open: list[_Open] = []
        self._filled: dict[str, str] = {}
        self._task(site, root)
        self._emit(vm.RETURN)
        self.code = np.array(self._rows, np.int64)
        self.operators = [item.operator for item in self.items if item.operator is not None]

    def _emit(
        self, opcode: int, item: Item | None = None, routine: Routine | None = None, extra: int = 0
    ) -> list[int]:
        self._rows.append(
            [opcode, len(self.routines) if routine else 0, len(self.items) if item else 0, 0, extra]
        )
        self.items += [item] if item else []
        self.routines += [routine] if routine else []
        return self._rows[-1]

    def _task(self, parent: Site, spec: NodeSpec) -> None:
        if spec.type is None or self._too_large:
            return
        plain = spec.type in (SELECT, SEQUENCE) and not any(spec[key] for key in spec.type.options)
        if not plain and spec.type not in (USE, CHECK, SET, PAUSE, SLOT):
            self._operator(parent, spec)
            return
        site = replace(parent.below(spec["name"], spec.type.key), spec=spec)
        try:
            if len(site.workshop.ids) > MAX_NODES or site.depth > MAX_DEPTH:
                self._too_large = True
                limits = f"{MAX_NODES:,} nodes, nested {MAX_DEPTH} deep"
                hint = "A recursive task with parameters or fields is written out `max_depth` times."
                raise mistake(
                    spec.at, f"a brain may have at most {limits}, with every `use` written out", hint
                )
            self._condition(site, spec["when"])
            self._decompose(site, spec)
        except DefinitionError as error:
            site.linker.problems += error.problems
        if spec["effects"] or spec["expects"]:
            self._effects(site, Item(Role.EFFECT, site.id), spec["effects"], spec["expects"])

    def _decompose(self, site: Site, spec: NodeSpec) -> None:
        if spec.type is CHECK:
            self._condition(site, spec.value)
        elif spec.type is SET:
            self._effects(site, Item(Role.EFFECT, site.id), spec.value, ())
        elif spec.type is USE:
            self._use(site, spec.value, spec)
        elif spec.type is SLOT:
            self._slot(site, spec)
        elif spec.type is PAUSE:
            if spec.value:
                self._emit(vm.PAUSE, Item(Role.PAUSE, site.id))
        elif not spec.value:
            self._dead_end(site, f"{site.id} has a child")
        elif spec.type is SEQUENCE:
            for child in spec.value:
                self._task(site, child)
        else:
            self._select(site, spec.value)

    def _operator(self, parent: Site, spec: NodeSpec) -> None:
        node = parent.child(spec.without("when", "effects", "expects"))
        site = replace(parent, scope=replace(parent.scope, node=node.id), spec=spec)
        self._too_large |= len(site.workshop.ids) > MAX_NODES
        self._condition(site, spec["when"])
        name = spec["name"] or (spec.value.value if spec.type is DO else node.label)
        item = Item(Role.OPERATOR, site.id, name, operator=node)
        self._effects(site, item, spec["effects"], spec["expects"])

    def _condition(self, site: Site, expr: Expr | None) -> None:
        if expr is not None:
            holds = condition(site.scope, expr)
            self.conditions.append(holds)
            item = Item(Role.CONDITION, site.id, expr.text, holds=holds, written=(site, expr))
            self._emit(vm.APPLY, item, Routine(holds))

    def _dead_end(self, site: Site, text: str) -> None:
        self._emit(vm.APPLY, Item(Role.CONDITION, site.id, text, holds=t.FALSE), Routine(t.FALSE))

    def _effects(
        self,
        site: Site,
        item: Item,
        effects: tuple[Assignment, ...] | None,
        expects: tuple[Assignment, ...] | None,
    ) -> None:
        real, expected = compile_writes(site.scope, effects or ()), compile_writes(site.scope, expects or ())
        if expected.remote:
            message = "`expects` can name only the agent's own fields, because planning follows no others"
            site.report(site.spec.record.place("expects"), message, "Keep a copy of the value in a field.")
        if effects:
            item.writes, item.writer = real, Writer(site, real)
        item.effects, item.expects = (
            [f"{place.text} = {value.text}" for place, value in written or ()]
            for written in (effects, expects)
        )
        ok, *values = t.substitute([expected.ok, *expected.own.values()], real.own, real.ok)
        stores = real.own | dict(zip(expected.own, values, strict=True))
        self._emit(vm.APPLY, item, Routine(real.ok & ok, stores=stores), item.role == Role.OPERATOR)

    def _select(self, site: Site, children: tuple[NodeSpec, ...]) -> None:
        exits = []
        for rank, child in enumerate(children):
            key = child.value.name if child.type is USE else child.value.value if child.type is DO else ""
            name = child["name"] or key or f"option {rank + 1}"
            choice = self._emit(vm.CHOOSE, Item(Role.MARK, site.id, rank=rank, option=name), extra=rank)
            self._task(site, child)
            if rank + 1 < len(children):
                exits.append(self._emit(vm.LEAVE, extra=not self._full))
                choice[vm.JUMP] = len(self._rows)
        for leave in exits:
            leave[vm.JUMP] = len(self._rows)

    def _use(self, site: Site, subtree: Subtree, spec: NodeSpec | None = None) -> None:
        inner, root = resolve(site, subtree, spec["with"] if spec else None)
        task = subtree.task or site.context["tasks"][subtree.name]
        earlier = next((entry for entry in self._open if entry.task is task), None)
        too_deep = f'"{subtree.name}" stays within max_depth ({self._max_depth})'
        # Parameters stand for expressions, so each level of such a recursion is a different network.
        if earlier and (task.parameters or task.fields):
            if len(self._open) >= self._max_depth:
                self._dead_end(site, too_deep)
                return
            earlier = None
        elif not earlier:
            inner = inner.entering(root, subtree.name, subtree.at)
        call = self._emit(vm.CALL, Item(Role.MARK, site.id, too_deep))
        call[vm.JUMP] = earlier.start if earlier else len(self._rows)
        if not earlier:
            self._open.append(_Open(task, len(self._rows)))
            self._task(inner, root)
            self._open.pop()
            self._emit(vm.RETURN)
        call[vm.EXTRA] = len(self._rows)

    def _slot(self, site: Site, spec: NodeSpec) -> None:
        name, slots, first, exits = spec.value, site.linker.part(Slots), len(self.items), []
        held, outer = t.load(slots.column(name)), self._filled
        self.conditions.append(held)
        for subtree in [*self._fillers(site, spec), *lent_tasks(site, name)]:
            if outer.get(name, subtree.name) != subtree.name:
                continue
            slots.tasks[name].add(subtree.name)
            filled = Routine(t.equal(held, symbol(subtree.name)))
            case = self._emit(vm.CASE, Item(Role.MARK, site.id, subtree.name), filled)
            self._filled = {**outer, name: subtree.name}
            try:
                self._use(site.below(subtree.name), subtree)
            except DefinitionError as error:
                site.linker.problems += error.problems
            exits.append(self._emit(vm.LEAVE))
            case[vm.JUMP] = len(self._rows)
        self._filled = outer
        self._dead_end(site, f'the slot "{name}" is filled')
        for leave in exits:
            leave[vm.JUMP] = len(self._rows)
        self.slot_items.setdefault(name, []).append(range(first, len(self.items)))

    def _fillers(self, site: Site, spec: NodeSpec) -> list[Subtree]:
        if spec["tasks"] is not None:
            return [Subtree(name.value, name.at) for name in spec["tasks"]]
        # The tasks that this whole network stands in cannot also stand in it.
        around = {part for part, _ in site.context.get("trail", ())} - {
            entry.task.root for entry in self._open
        }
        return [
            Subtree(name, spec.at)
            for name, task in sorted(site.context["tasks"].items())
            if task.root not in around and all(default is not None for default in task.parameters.values())
        ]
