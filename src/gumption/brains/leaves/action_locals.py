"""What an action remembers for the length of one run. It stands in the agent's row, so it rolls back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from gumption.core.caller import Caller
from gumption.core.codec import decode, encode
from gumption.core.errors import DefinitionError, Problem, UnknownFieldError, UsageError, suggest
from gumption.core.handles import Handle, Handles, address_of, live_parts, live_row
from gumption.core.layout import Cells, Layout
from gumption.core.state import State
from gumption.core.table import Table, default_objects
from gumption.core.types import OBJECT, Field
from gumption.documents.doc import from_python
from gumption.expressions.fields import add_fields, fields_from_python
from gumption.native.arrays import NO_ROWS, Rows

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


class LocalColumns:
    """The locals of one `do` node. `called` holds the rows for which the game is being called."""

    def __init__(self, context: NodeContext, key: str, run: int) -> None:
        linker, actions = context.linker, context.host.registry.actions
        fields = linker.ask(
            ("locals", key),
            lambda _: _fields(key, actions[key].locals, []) if key in actions and actions[key].locals else (),
        )
        self.cells = add_fields(
            context.host.state, linker.layout, fields, linker.problems, f"{context.id}.locals"
        )
        self.key, self.called = key, NO_ROWS
        self._table, self._run = context.table, run

    def reset(self, rows: Rows) -> None:
        table = self._table
        for cells in self.cells.values():
            if cells.type == OBJECT:
                table.objects[cells.name][rows] = default_objects(table.layout.objects[cells.name], len(rows))
            else:
                table.data[cells.columns, rows] = table.layout.defaults[cells.columns]

    def named(self, name: str) -> Cells:
        if name not in self.cells:
            hint = (
                suggest(name, self.cells, "It has")
                or "Declare it with `locals={...}` where it is registered."
            )
            raise UnknownFieldError(f'the action "{self.key}" has no local "{name}". {hint}')
        return self.cells[name]

    def require_run(self, table: Table, row: int) -> None:
        # A run that is being halted has already left its column.
        if table is not self._table or not (table.cells[self._run, row] or row in self.called):
            who = f"{table.name} {int(table.data[0, row])}"
            raise UsageError(f'{who} is not in this run of "{self.key}", so it has none of its locals')


class Locals:
    """`me.locals.shots`, or a column at a time, `group.locals["shots"]`. `dict()` copies them."""

    __slots__ = ("_caller", "_columns", "_owner")
    _caller: Caller
    _columns: LocalColumns
    _owner: Handle | Handles[Any]

    def __init__(self, owner: Handle | Handles[Any], caller: Caller) -> None:
        if (columns := caller.locals) is None:
            raise UsageError("locals can be used only inside an action or one of its hooks")
        object.__setattr__(self, "_columns", columns)
        object.__setattr__(self, "_caller", caller)
        object.__setattr__(self, "_owner", owner)

    def __getitem__(self, name: str) -> Any:
        owner, cells = self._owner, self._reach(name)
        if isinstance(owner, Handles):
            return owner[cells.name]
        state, table, row, _ = address_of(owner)
        if cells.type == OBJECT:
            return table.objects[cells.name][row]
        return decode(state, cells.type, table.data[cells.columns, row].tolist())

    def __setitem__(self, name: str, value: Any) -> None:
        owner, cells = self._owner, self._reach(name)
        if isinstance(owner, Handles):
            owner[cells.name] = value
            return
        state, table, row, _ = address_of(owner)
        if cells.type == OBJECT:
            table.objects[cells.name][row] = value
        else:
            table.data[cells.columns, row] = encode(state, cells.type, value, f'the local "{name}"')
        table.note_write(cells.name, row)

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
        if self._caller.locals is not columns:
            raise UsageError(f'the locals of "{columns.key}" can be used only while it is being called')
        if isinstance(owner, Handle):
            columns.require_run(address_of(owner).table, live_row(owner))
            return cells
        for table, rows, _ in live_parts(owner):
            if rows is not columns.called:
                for row in rows.tolist():
                    columns.require_run(table, row)
        return cells


def _fields(key: str, declared: Mapping[str, Any], problems: list[Problem]) -> tuple[Field, ...]:
    return fields_from_python(declared, f"<locals of {key}>", problems)
