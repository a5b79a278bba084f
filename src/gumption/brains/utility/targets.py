"""Where an action's candidates come from."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.utility.fetched_lists import NEW_BOX as NEW_BOX
from gumption.brains.utility.fetched_lists import FetchedLists, are_same, flattened
from gumption.core.call_loop import CallLoop
from gumption.core.caller import GameCall, run_loop
from gumption.core.codec import BOXED, Values, encode
from gumption.core.errors import ReplayError, StaleEntityError
from gumption.core.handle_cache import Form
from gumption.core.handles import Handle, address_of
from gumption.core.journal import JournalReader
from gumption.core.registry import Callback, Requirement
from gumption.core.rows import are_among
from gumption.core.table import boxed
from gumption.core.types import ENTITY, SIMPLE_TYPES, UNKNOWN, Type
from gumption.documents.schemas import Record
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, checked
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expr
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Items, Value
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Objects, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.nearby import query_in
from gumption.senses.neighbourhood import TagIndex, refresh_index
from gumption.senses.query import Query
from gumption.senses.query_kernels import Search, find_matches
from gumption.senses.spatial import SpatialIndex, pairs_within
from gumption.senses.throngs import Throngs, thin_stacks

_NOT_LISTS = (Handle, str, set, frozenset, Mapping)


class Targets(Struct):
    """`find` gives a row for each candidate, ascending, and a column of cells for its target."""

    find: Annotated[Callable[[Rows], tuple[Rows, Floats]], "(u4[::1], f8[:, ::1])(u4[::1])"]

    def __init__(self, type_: Type, programs: Sequence[Program]) -> None:
        self.type, self.programs = type_, programs
        self.calls_game = any(t.calls_game(program.outputs) for program in programs)

    def assemble(self) -> None:
        for program in self.programs:
            program.assemble()

    def fetch(self, rows: Rows) -> tuple[Rows, Values]:
        rows, cells = self.find(rows)
        return rows, self.values(cells)

    def values(self, cells: Floats) -> Values:
        """Of some of the columns that `find` gave."""
        return Values(self.type, cells)


class Nearby(Targets):
    index: TagIndex
    query: Program
    throngs: Throngs
    thinned: SpatialIndex

    def __init__(self, context: NodeContext, index: TagIndex, query: Sequence[Term]) -> None:
        self.index, self.query = index, context.program(query)
        self.throngs, self.thinned = (
            context.host.neighbourhood.throngs,
            SpatialIndex((index.across, index.down)),
        )
        self.find = partial(_find_nearby, self)
        super().__init__(ENTITY, [self.query])


@kernel("(u4[::1], f8[:, ::1])(Nearby, u4[::1])")
def _find_nearby(nearby: Nearby, agents: Rows) -> tuple[Rows, Floats]:
    index, queries = nearby.index, outputs_of(nearby.query, agents)
    refresh_index(index)
    members = index.members[: index.count]
    if nearby.throngs.are_thinned and thin_stacks(index, members, index.points, nearby.thinned):
        askers, ids = pairs_within(nearby.thinned, queries, index.view.threads)
    else:
        askers, ids = pairs_within(index, queries, index.view.threads)
    return _candidates(agents, askers, ids)


@kernel(inline=True)
def _candidates(agents: Rows, askers: Ints, ids: Floats) -> tuple[Rows, Floats]:
    rows = memory.empty(len(ids), np.uint32)
    for i in range(len(ids)):
        rows[i] = agents[np.uint64(askers[i])]
    return rows, memory.array_at(memory.address_of(ids), (1, len(ids)), np.float64)


class Matching(Targets):
    """The results of `nearby` with a condition or a limit."""

    search: Search
    arguments: Program

    def __init__(self, context: NodeContext, query: Query) -> None:
        self._context, self.query, self.find = context, query, partial(_find_matching, self)
        self._search_for(t.TRUE, t.ZERO)

    def count_only(self, target: Term, is_open: Term, present: Term) -> None:
        """Have a limit count only each `target` that `is_open`, and never leave out the `present` one."""
        if self.query.limit:
            self.query.candidates.rename(target)
            self._search_for(is_open, present)

    def _search_for(self, also: Term, kept: Term) -> None:
        self.search, arguments = self.query.search(also, kept)
        self.arguments = self._context.program(arguments)
        super().__init__(ENTITY, [self.arguments])
        self.calls_game |= self.search.calls_game

    def tally(self, rows: Rows) -> dict[str, object]:
        """For one agent: how many are in range, and how many of those meet the condition."""
        query = self.query
        terms = [query.ok, query.in_range(), query.without_limit().count()]
        ok, in_range, matching = self._context.program(terms).run(rows)[:, 0].tolist()
        return {"in_range": int(in_range), "matching": int(matching)} if ok else {}


@kernel("(u4[::1], f8[:, ::1])(Matching, u4[::1])")
def _find_matching(matching: Matching, agents: Rows) -> tuple[Rows, Floats]:
    askers, ids = find_matches(matching.search, agents, outputs_of(matching.arguments, agents))
    return _candidates(agents, askers, ids)


class Listed(Targets):
    """For each item, the program gives whether it is there and then its cells."""

    items: Program
    width: int

    def __init__(self, context: NodeContext, listed: Items) -> None:
        outputs = [term for item in listed.items for term in (listed.ok & item.ok, *item.cells)]
        self.items, self.width = context.program(outputs), listed.type.width
        self.find = partial(_find_listed, self)
        super().__init__(listed.type, [self.items])


@kernel("(u4[::1], f8[:, ::1])(Listed, u4[::1])")
def _find_listed(listed: Listed, agents: Rows) -> tuple[Rows, Floats]:
    items, width, count = outputs_of(listed.items, agents), listed.width, 0
    for start in range(0, len(items), 1 + width):
        for i in range(len(agents)):
            count += items[start, i] != 0
    rows, cells, place = memory.empty(count, np.uint32), memory.empty((width, count), np.float64), 0
    for i in range(len(agents)):
        for start in range(0, len(items), 1 + width):
            if items[start, i] != 0:
                rows[place] = agents[i]
                for part in range(width):
                    cells[part, place] = items[start + 1 + part, i]
                place += 1
    return rows, cells


class BoxList:
    """The game's own values among one decision's candidates, which kernels know by number. Number 0 is None."""

    def __init__(self) -> None:
        self.values: list[Any] = [None]

    def add(self, boxes: Objects) -> Floats:
        start = len(self.values)
        self.values += boxes.tolist()
        return np.arange(start, len(self.values), dtype=np.float64)

    def take(self, numbers: Floats) -> Objects:
        return boxed(list(map(self.values.__getitem__, numbers.astype(np.intp).tolist())))


class Fetched(Targets):
    """The game's own values may stand among entities. Expressions see those as none."""

    def __init__(self, context: NodeContext, record: Record) -> None:
        super().__init__(SIMPLE_TYPES[record["type"]], ())
        self.calls_game, self.find = True, self._find
        self.held: str | None = None  # The object column with the value that each agent is acting on.
        self.boxes = BoxList()  # If there is such a column, `find` adds a row with each target's number here.
        self._key, self._context = record["fetcher"].value, context
        self._origin = context.scope.origin(record["fetcher"].at)
        context.linker.requirements.append(Requirement("fetcher", self._key, record["fetcher"].at))
        self._what, self._are_entities = f'fetcher "{self._key}"', self.type == ENTITY
        self._loop: tuple[int, CallLoop] | None = None  # With the revision of the registry that it is for.
        self._lists: list[list[tuple[Any, Any]]] = []

    def values(self, cells: Floats) -> Values:
        if self.held is None:
            return Values(self.type, cells)
        return Values(self.type, cells[:1], self.boxes.take(cells[1]))

    def _find(self, rows: Rows) -> tuple[Rows, Floats]:
        journal = self._context.host.state.journal
        askers, cells, boxes = journal.call(self._origin.node, lambda: self._ask(rows))
        if isinstance(journal, JournalReader) and not (
            are_among(askers, rows)
            and cells.shape == (self.type.width, len(askers))
            and (boxes is None or len(boxes) == len(askers))
        ):
            raise ReplayError(f'the journal has targets from the fetcher "{self._key}" that fit no agents')
        if self.held is None:
            return askers, np.ascontiguousarray(cells, np.float64)
        numbered = np.zeros((2, len(askers)))
        numbered[0] = cells[0]
        if boxes is not None:  # A recording cannot hold the game's own values.
            numbered[1] = self.boxes.add(boxes)
        return askers, numbered

    def _ask(self, rows: Rows) -> tuple[Rows, Floats, Objects | None]:
        host = self._context.host
        callback = host.registry.fetchers[self._key]
        if callback.batch:
            passed = GameCall(self._origin, self._what, callback, rows)
            found = host.caller.batch(passed, partial(self._of_batch, len(rows)), None) or self._joined([])
        else:
            found = self._joined(self._ask_each(callback, rows))
        askers, (_, cells, boxes) = rows[found.places], found
        if self.held is None or boxes is None:
            return askers, cells, None
        own = (cells[0] == NEW_BOX).nonzero()[0]
        held = self._context.table.objects[self.held][askers[own]]
        cells[0, own[are_same(boxes[own].tolist(), held.tolist())]] = BOXED
        return askers, cells, boxes

    def _ask_each(self, callback: Callback, rows: Rows) -> list[list[tuple[Any, Any]]]:
        """As `Caller.each`, but the loop is kept, since making one costs more than a few calls."""
        host, lists, origin = self._context.host, self._lists, self._origin
        caller, revision = host.caller, host.registry.revision.number
        if self._loop is None or self._loop[0] != revision:

            def fail(row: Rows, error: Exception) -> None:
                caller.record_failure(origin, self._what, row, error)
                lists.append([])

            called = host.state, origin.table, callback.function
            self._loop = revision, CallLoop(*called, (), {}, Form.LISTED, self._checked, fail, lists)
        nothing, start = np.empty((0, len(rows))), len(lists)  # The fetcher may ask for another decision.
        try:
            with caller.timer():
                run_loop(caller, origin.key, self._loop[1].words, rows, nothing, nothing)
            return lists[start:]
        finally:
            del lists[start:]

    def _of_batch(self, count: int, returned: Any) -> FetchedLists:
        lists = list(returned)
        found = flattened(self._context.host.state, self.type, lists, self.held is not None)
        found = found or self._joined(list(map(self._checked, lists)))
        if len(lists) != count:
            raise TypeError(
                f"a batch fetcher returns a list for each of its {count} agents, not {len(lists)}"
            )
        return found

    def _joined(self, lists: list[list[tuple[Any, Any]]]) -> FetchedLists:
        places = np.array([place for place, found in enumerate(lists) for _ in found], np.int64)
        pairs = [pair for found in lists for pair in found]
        cells = np.array([cell for cell, _ in pairs], np.float64).reshape(len(pairs), self.type.width)
        values = [value for _, value in pairs]
        has_boxes = any(value is not None for value in values)
        return FetchedLists(places, cells.T.copy(), boxed(values) if has_boxes else None)

    def _checked(self, found: Any) -> list[tuple[Any, Any]]:
        """Pairs of a target's cells and its value if that is the game's own. Entities that are gone drop out."""
        if found is None:
            return []
        if type(found) is not list and (isinstance(found, _NOT_LISTS) or not isinstance(found, Iterable)):
            raise TypeError(f"a fetcher returns a list of targets, not a {type(found).__name__}")
        state, pairs = self._context.host.state, list[tuple[Any, Any]]()
        for target in found:
            if self._are_entities and isinstance(target, Handle):
                with suppress(StaleEntityError):
                    pairs.append(((state.id_of(target),), None))
            elif self._are_entities and target is not None:
                pairs.append(((NEW_BOX,), target))
            elif not isinstance(target, Handle) or (at := address_of(target)).state.entity(at.id):
                pairs.append((encode(state, self.type, target, "this fetcher"), None))
        return pairs


def targets_from(context: NodeContext, written: Expr | Record) -> Targets:
    if isinstance(written, Record):
        return Fetched(context, written)
    found: list[Targets] = [Listed(context, Items(UNKNOWN, [POISON]))]

    def make(compiler: Compiler[BrainLinker], tree: ast.expr) -> Value:
        if (query := query_in(compiler, tree)) is None:
            found[0] = Listed(context, _items(compiler, tree))
        elif query.is_plain:
            *centre, radius, agent = query.place
            found[0] = Nearby(context, query.index, [*centre, t.select(query.ok, radius, -1.0), agent])
        else:
            found[0] = Matching(context, query)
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
