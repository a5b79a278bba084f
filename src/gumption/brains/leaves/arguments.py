"""The `target` and `with` that `do`, `emit` and `node` pass on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.probe import probe
from gumption.core.call_site import has_boxes
from gumption.core.codec import BOXED, Values, unpack
from gumption.core.types import ENTITY, OBJECT, Type
from gumption.documents.schemas import Key, MapOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import any_value
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.values import Value, stored
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, IntVector, Objects, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

ARGUMENT_KEYS = {
    "target": Key(Expression(), "What it is aimed at. The default is the enclosing action's target, if any."),
    "with": Key(MapOf(Expression()), "Further values, by name.", {}),
}


class ArgumentValues(NamedTuple):
    """`ok` is None if every agent has all its values."""

    target: Values | None
    keywords: dict[str, Values]
    ok: Bools | None = None

    def take(self, positions: object) -> ArgumentValues:
        keywords = {key: values.take(positions) for key, values in self.keywords.items()}
        return ArgumentValues(self.target and self.target.take(positions), keywords)


class ArgumentLayout(NamedTuple):
    """The types of the target, if the node is `aimed`, and then of the values that have `keys`."""

    types: tuple[Type, ...]
    aimed: bool
    keys: tuple[str, ...]

    def named(self, columns: Sequence[Values], ok: Bools | None = None) -> ArgumentValues:
        keywords = dict(zip(self.keys, columns[self.aimed :], strict=True))
        return ArgumentValues(columns[0] if self.aimed else None, keywords, ok)


def object_named(scope: Scope, expr: Expr) -> Value | None:
    """The `object` field that an expression is just the name of."""
    if not isinstance(expr.tree, ast.Name):
        return None
    cells = scope.linker.layout.fields.get(expr.tree.id)
    value = scope.names.get(expr.tree.id) or (cells and stored(cells))
    return value if value and value.type == OBJECT else None


class Arguments(Struct):
    """The program gives the values' cells, and then, if they `may_fail`, whether the agent has them all.

    The cells of an agent that has not are zeros. An object of the game's is an entity whose cell is at most
    `BOXED`. `keep` notes those objects for `values` until `release`, since a call may overwrite their fields.
    """

    program: Program
    may_fail: bool
    box_cells: IntVector
    keep: Annotated[Callable[[Rows], None], "void(u4[::1])"]
    release: Annotated[Callable[[], object], "void()"]

    def __init__(self, context: NodeContext, aimed: bool = True) -> None:
        def compiled(expr: Expr, expect: Type | None = None) -> Value:
            return object_named(context.scope, expr) or any_value(context.scope, expr, expect)

        inherited, written = (
            (context.scope.names.get("target"), context.spec["target"]) if aimed else (None, None)
        )
        # A callback declares no result type, so as a target it is taken to return an entity.
        is_call = written is not None and isinstance(written.tree, ast.Call)
        target = inherited if written is None else compiled(written, ENTITY if is_call else None)
        keywords = {key: compiled(expr) for key, expr in context.spec["with"].items()}
        values = [*([target] if target else []), *keywords.values()]
        ok = t.all_of(value.ok for value in values)
        types = tuple(ENTITY if value.type == OBJECT else value.type for value in values)
        self.layout = ArgumentLayout(types, target is not None, tuple(keywords))
        self.calls_game = t.calls_game(term for value in values for term in value.terms)
        self.may_fail = ok.constant != 1
        self._boxes: dict[int, str] = {}
        outputs, box_cells = list[t.Term](), []
        for position, value in enumerate(values):
            if boxes := _boxes_of(context, value):
                self._boxes[position] = boxes
                box_cells.append(len(outputs))
            outputs += (
                [t.const(BOXED)]
                if value.type == OBJECT
                else [t.select(ok, cell, 0.0) for cell in value.cells]
            )
        self.program = context.program([*outputs, ok] if self.may_fail else outputs)
        self._kept: list[tuple[Rows, dict[int, Objects]]] = []
        self.box_cells, self.keep, self.release = np.array(box_cells, np.int64), self._keep, self._kept.pop

    def evaluate(self, rows: Rows) -> ArgumentValues:
        cells = self.program.run(rows)
        columns = unpack(self.layout.types, cells)
        for position, boxes in self._objects(rows).items():
            columns[position] = columns[position]._replace(boxes=boxes)
        return self.layout.named(columns, cells[-1] != 0 if self.may_fail and not cells[-1].all() else None)

    def values(self, rows: Rows, cells: Floats) -> list[Values]:
        """For some of the agents whose cells a kernel is working with."""
        columns = unpack(self.layout.types, cells)
        for position in self._boxes:
            if (columns[position].cells[0] <= BOXED).any():
                kept, objects = self._kept[-1]
                columns[position] = columns[position]._replace(
                    boxes=objects[position][kept.searchsorted(rows)]
                )
        return columns

    def _objects(self, rows: Rows) -> dict[int, Objects]:
        return {position: self.program.table.objects[name][rows] for position, name in self._boxes.items()}

    def _keep(self, rows: Rows) -> None:
        self._kept.append((rows, self._objects(rows)))


@kernel(inline=True)
def argument_cells(arguments: Arguments, rows: Rows) -> Floats:
    if arguments.program.height == 0 and arguments.program.first_run is None:
        return memory.array_at(0, (0, len(rows)), np.float64)  # type: ignore[no-any-return]
    return outputs_of(arguments.program, rows)


@kernel(inline=True)
def keep_boxes(arguments: Arguments, rows: Rows, cells: Floats) -> bool:
    """If it gives true, `release` must follow."""
    found = has_boxes(arguments.box_cells, cells)
    if found:
        arguments.keep(rows)
    return found


@kernel("(u4[::1], f8[:, ::1])(u4[::1], f8[:, ::1], b1[::1])")
def only_where(rows: Rows, cells: Floats, chosen: Bools) -> tuple[Rows, Floats]:
    """The chosen rows and their columns of `cells`. If those are all, nothing is copied."""
    count = 0
    for i in range(len(rows)):
        count += chosen[i]
    if count == len(rows):
        return rows, cells
    some, theirs, place = memory.empty(count, np.uint32), memory.empty((len(cells), count), np.float64), 0
    for i in range(len(rows) if count else 0):
        if chosen[i]:
            some[place] = rows[i]
            for part in range(len(cells)):
                theirs[part, place] = cells[part, i]
            place += 1
    return some, theirs


def _boxes_of(context: NodeContext, value: Value) -> str | None:
    """The object column that holds the value, if it is an object field or a target that a fetcher listed."""
    if value.type == OBJECT and value.home:
        return value.home.name
    return context.inherited.get("boxes") if value is context.scope.names.get("target") else None


def shown(context: NodeContext, value: Value, rows: Rows) -> object:
    """One agent's value, for an explanation. An object of the game's is only named by its type."""
    if value.type == OBJECT and value.home:
        held = context.table.objects[value.home.name][rows[0]]
        return None if held is None else f"<{type(held).__name__}>"
    return probe(context, value, rows)
