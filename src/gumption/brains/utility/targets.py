"""Where an action's candidates come from."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.core.caller import GameCall
from gumption.core.codec import BOXED, Values, encode
from gumption.core.errors import ReplayError
from gumption.core.handles import Handle, address_of
from gumption.core.journal import JournalReader
from gumption.core.registry import Requirement
from gumption.core.rows import are_among
from gumption.core.table import boxed
from gumption.core.types import ENTITY, SIMPLE_TYPES, UNKNOWN, Type
from gumption.documents.schemas import Record
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, checked
from gumption.expressions.syntax import Expr
from gumption.expressions.values import POISON, Items, Value
from gumption.native.arrays import Floats, Objects, Rows
from gumption.senses.nearby import around_agent, tag_and_radius

# A game's own value that differs from the one that the agent is acting on.
NEW_BOX = BOXED - 1


class Targets(Protocol):
    type: Type
    calls_game: bool

    def fetch(self, rows: Rows) -> tuple[Rows, Values]:
        """A row for each candidate, ascending, and its target."""


class Nearby:
    type = ENTITY

    def __init__(self, context: NodeContext, tag: str, radius: Value) -> None:
        self._tag = tag
        self._neighbourhood, query = around_agent(context.linker, t.select(radius.ok, radius.term, -1.0))
        self._query = context.program(query)
        self.calls_game = t.calls_game(query)

    def fetch(self, rows: Rows) -> tuple[Rows, Values]:
        askers, ids = self._neighbourhood.within(self._tag, self._query.run(rows))
        return rows.take(askers), Values(ENTITY, ids.reshape(1, -1))


class Listed:
    def __init__(self, context: NodeContext, listed: Items) -> None:
        self.type = listed.type
        outputs = [term for item in listed.items for term in (listed.ok & item.ok, *item.cells)]
        self._program = context.program(outputs)
        self._count = len(listed.items)
        self.calls_game = t.calls_game(outputs)

    def fetch(self, rows: Rows) -> tuple[Rows, Values]:
        table = self._program.run(rows).reshape(self._count, 1 + self.type.width, len(rows))
        askers, items = table[:, 0].T.nonzero()
        return rows.take(askers), Values(self.type, np.ascontiguousarray(table[items, 1:, askers].T))


class Fetched:
    """The game's own values may stand among entities. Expressions see those as none."""

    calls_game = True

    def __init__(self, context: NodeContext, record: Record) -> None:
        self.type = SIMPLE_TYPES[record["type"]]
        self.held: str | None = None  # The object column with the value that each agent is acting on.
        self._key, self._context = record["fetcher"].value, context
        self._origin = context.scope.origin(record["fetcher"].at)
        context.linker.requirements.append(Requirement("fetcher", self._key, record["fetcher"].at))

    def fetch(self, rows: Rows) -> tuple[Rows, Values]:
        journal = self._context.host.state.journal
        askers, cells, boxes = journal.call(self._origin.node, lambda: self._ask(rows))
        if isinstance(journal, JournalReader) and not (
            are_among(askers, rows)
            and cells.shape == (self.type.width, len(askers))
            and (boxes is None or len(boxes) == len(askers))
        ):
            raise ReplayError(f'the journal has targets from the fetcher "{self._key}" that fit no agents')
        if boxes is None and self.held is not None:  # A recording cannot hold the game's own values.
            boxes = np.full(len(askers), None)
        return askers, Values(self.type, cells, boxes)

    def _ask(self, rows: Rows) -> tuple[Rows, Floats, Objects | None]:
        host = self._context.host
        callback = host.registry.fetchers[self._key]
        passed = GameCall(self._origin, f'fetcher "{self._key}"', callback, rows)
        if callback.batch:
            lists = host.caller.batch(passed, lambda found: self._lists(found, len(rows)), [[]] * len(rows))
        else:
            lists = host.caller.each(passed, self._checked, [])
        askers = np.repeat(rows, [len(found) for found in lists])
        pairs = [pair for found in lists for pair in found]
        cells = (
            np.array([cell for cell, _ in pairs], np.float64).reshape(len(pairs), self.type.width).T.copy()
        )
        if self.held is None:
            return askers, cells, None
        boxes, held = boxed([value for _, value in pairs]), self._context.table.objects[self.held]
        for position in np.flatnonzero(cells[0] == NEW_BOX).tolist():
            if _same(boxes[position], held[askers[position]]):
                cells[0, position] = BOXED
        return askers, cells, boxes

    def _lists(self, found: Any, count: int) -> list[list[tuple[Any, Any]]]:
        if len(lists := [self._checked(each) for each in found]) != count:
            raise TypeError(
                f"a batch fetcher returns a list for each of its {count} agents, not {len(lists)}"
            )
        return lists

    def _checked(self, found: Any) -> list[tuple[Any, Any]]:
        """Pairs of a target's cells and its value if that is the game's own. Entities that are gone drop out."""
        if found is None:
            return []
        if isinstance(found, Handle | str | set | frozenset | Mapping) or not isinstance(found, Iterable):
            raise TypeError(f"a fetcher returns a list of targets, not a {type(found).__name__}")
        state, pairs = self._context.host.state, []
        for target in found:
            if self.type == ENTITY and not (target is None or isinstance(target, Handle)):
                pairs.append(((NEW_BOX,), target))
            elif not isinstance(target, Handle) or (at := address_of(target)).state.entity(at.id):
                pairs.append((encode(state, self.type, target, "this fetcher"), None))  # type: ignore[arg-type]
        return pairs


def _same(a: object, b: object) -> bool:
    try:
        if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
            return a is b or np.array_equal(a, b)  # type: ignore[arg-type]
        return a is b or bool(a == b)
    except Exception:
        return False


def targets_from(context: NodeContext, written: Expr | Record) -> Targets:
    if isinstance(written, Record):
        return Fetched(context, written)
    found: list[Targets] = [Listed(context, Items(UNKNOWN, [POISON]))]

    def make(compiler: Compiler[BrainLinker], tree: ast.expr) -> Value:
        if isinstance(tree, ast.Call) and getattr(tree.func, "id", "") == "nearby" and len(tree.args) == 2:
            found[0] = Nearby(context, *tag_and_radius(compiler, *tree.args))
        else:
            found[0] = Listed(context, _items(compiler, tree))
        return POISON

    checked(context.scope, written, make, UNKNOWN)
    return found[0]


def _items(compiler: Compiler, tree: ast.expr) -> Items:
    value = compiler.any(tree, ENTITY)
    if isinstance(value, Items) or value.type.item is not None:
        listed = access.items_of(compiler.linker, value)
    else:
        listed = Items(value.type, [value])
    if listed.type != ENTITY:
        return listed
    living = [Value(ENTITY, i.cells, i.ok & access.exists(compiler.linker, i.term)) for i in listed.items]
    return Items(ENTITY, living, listed.ok)
