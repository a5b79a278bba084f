"""What an action remembers for the length of one run. It stands in the agent's row, so it rolls back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from gumption.core.caller import Caller
from gumption.core.errors import DefinitionError, Problem, UnknownFieldError, UsageError, suggest
from gumption.core.handles import Handle, Handles, descriptor_of, live_parts, live_row, table_of
from gumption.core.layout import Cells, Layout
from gumption.core.state import State
from gumption.core.table import Table, default_objects
from gumption.core.types import OBJECT, Field
from gumption.documents.doc import from_python
from gumption.expressions.fields import add_fields, fields_from_python
from gumption.native import memory
from gumption.native.arrays import Bools, IntVector, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

if TYPE_CHECKING:
    from gumption.brains.context import NodeContext


def checked_locals(state: State, key: str, declared: Mapping[str, Any] | None) -> dict[str, Any]:
    """The declaration as plain values of its own."""
    if declared is None:
        return {}
    problems: list[Problem] = []
    add_fields(state, Layout(), _fields(key, declared, problems), problems)
    if problems:
        raise DefinitionError(problems)
    return from_python(declared, key).plain()  # type: ignore[no-any-return]


class LocalColumns(Struct):
    """The locals of one `do` node. `called` is the address of the rows for which the game is being called."""

    table: Table
    number: int  # What `Caller.action` holds meanwhile.
    any: bool
    columns: IntVector
    defaults: Vector
    reset_objects: Annotated[Callable[[Rows, Bools], None], "void(u4[::1], b1[::1])"] | None
    called: WritableInt
    called_count: WritableInt

    def __init__(self, context: NodeContext, key: str, run: int) -> None:
        linker, actions = context.linker, context.host.registry.actions
        fields = linker.ask(
            ("locals", key),
            lambda _: _fields(key, actions[key].locals, []) if key in actions and actions[key].locals else (),
        )
        self.cells = add_fields(
            context.host.state, linker.layout, fields, linker.problems, f"{context.id}.locals"
        )
        self.key, self.table, self._run = key, context.table, run
        self.number, self.any = self.address, bool(self.cells)
        context.host.caller.action_locals[self.number] = self
        columns = [column for one in self.cells.values() for column in range(one.column, one.columns.stop)]
        self.columns = np.array(columns, np.int64)
        self.defaults = np.array([linker.layout.columns[column].default for column in columns], np.float64)
        self._objects = [cells.name for cells in self.cells.values() if cells.type == OBJECT]
        self.reset_objects = self._reset_objects if self._objects else None

    def _reset_objects(self, rows: Rows, chosen: Bools) -> None:
        table, rows = self.table, rows[chosen]
        for name in self._objects:
            table.objects[name][rows] = default_objects(table.layout.objects[name], len(rows))

    def named(self, name: str) -> Cells:
        if name not in self.cells:
            hint = (
                suggest(name, self.cells, "It has")
                or "Declare it with `locals={...}` where it is registered."
            )
            raise UnknownFieldError(f'the action "{self.key}" has no local "{name}". {hint}')
        return self.cells[name]

    def require_run(self, table: Table, row: int) -> None:
        if table is not self.table or not (table.cells[self._run, row] or _is_called(self, row)):
            who = f"{table.name} {int(table.data[0, row])}"
            raise UsageError(f'{who} is not in this run of "{self.key}", so it has none of its locals')

    def require_runs(self, table: Table, rows: Rows) -> None:
        if (position := _first_outside(self, self._run, rows) if table is self.table else 0) < len(rows):
            self.require_run(table, int(rows[position]))


@kernel("void(LocalColumns, u4[::1], b1[::1])")
def reset_locals(own: LocalColumns, rows: Rows, chosen: Bools) -> None:
    for number in range(len(own.columns)):
        cells = own.table.data[own.columns[number]]
        for i in range(len(rows)):
            if chosen[i]:
                cells[rows[i]] = own.defaults[number]
    if own.reset_objects is not None:
        own.reset_objects(rows, chosen)


@kernel("b1(LocalColumns, i8)")
def _is_called(own: LocalColumns, row: int) -> bool:
    """A run that is being halted has already left its column."""
    called, low, high = memory.array_at(own.called, own.called_count, np.uint32), 0, own.called_count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if called[middle] < row else (low, middle)
    return low < len(called) and called[low] == row


@kernel("i8(LocalColumns, i8, u4[::1])")
def _first_outside(own: LocalColumns, run: int, rows: Rows) -> int:
    for i in range(len(rows)):
        if own.table.data[run, rows[i]] == 0 and not _is_called(own, rows[i]):
            return i
    return len(rows)


class Locals:
    """What a run of an action remembers: `me.locals.shots`, or a column at a time, `group.locals["shots"]`.

    `dict()` copies them.
    """

    __slots__ = ("_caller", "_columns", "_owner")
    _caller: Caller
    _columns: LocalColumns
    _owner: Handle | Handles[Any]

    def __init__(self, owner: Handle | Handles[Any], caller: Caller) -> None:
        if (columns := caller.action_locals.get(caller.action)) is None:
            raise UsageError("locals can be used only inside an action or one of its hooks")
        object.__setattr__(self, "_columns", columns)
        object.__setattr__(self, "_caller", caller)
        object.__setattr__(self, "_owner", owner)

    def __getitem__(self, name: str) -> Any:
        owner, cells = self._owner, self._reach(name)
        if isinstance(owner, Handles):
            return owner[cells.name]
        return descriptor_of(owner, cells, f'the local "{name}"').__get__(owner)

    def __setitem__(self, name: str, value: Any) -> None:
        owner, cells = self._owner, self._reach(name)
        if isinstance(owner, Handles):
            owner[cells.name] = value
        else:
            descriptor_of(owner, cells, f'the local "{name}"').__set__(owner, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    __setattr__ = __setitem__

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return ((name, self[name]) for name in self._columns.cells)

    def __repr__(self) -> str:
        return f'<locals of "{self._columns.key}": {", ".join(self._columns.cells) or "none"}>'

    def _reach(self, name: str) -> Cells:
        owner, columns = self._owner, self._columns
        cells = columns.named(name)
        if self._caller.action != columns.number:
            raise UsageError(f'the locals of "{columns.key}" can be used only while it is being called')
        if isinstance(owner, Handle):
            columns.require_run(table_of(owner), live_row(owner))
            return cells
        for table, rows, _ in live_parts(owner):
            columns.require_runs(table, rows)
        return cells


def _fields(key: str, declared: Mapping[str, Any], problems: list[Problem]) -> tuple[Field, ...]:
    return fields_from_python(declared, f"<locals of {key}>", problems)
