"""Files that hold one agent with its running brain. The agent is packed as a snapshot with one row."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import IO, Annotated, Any

import msgspec
import numpy as np

from gumption.core.errors import DefinitionError, SaveError, UsageError, log
from gumption.core.layout import FIRST_RESET, ID, Layout
from gumption.core.migration import migrate
from gumption.core.snapshot import StateCopy
from gumption.core.symbols import Symbols
from gumption.core.table import TableCopy
from gumption.core.types import LARGEST_INT
from gumption.documents.frames import LARGEST_FRAME, DamageError, frame, read_frame, read_up_to
from gumption.documents.plain import shaped
from gumption.documents.writing import write_atomically
from gumption.engine import arrivals
from gumption.engine.commands.recorded import Arrive
from gumption.engine.definitions.kind import Kind
from gumption.engine.playback import perform
from gumption.engine.simulation import Simulation
from gumption.timeline.saves.files import File, require_place
from gumption.timeline.saves.packing import pack_snapshot, unpack_snapshot
from gumption.timeline.saves.resuming import SaveReport, field_name

FORMAT = 1
SIGNATURE = b"\x89GUMPAGENT\r\n\x1a\n"

_Id = Annotated[int, msgspec.Meta(ge=1, le=LARGEST_INT)]
HostNames = Sequence[tuple[int, int | str]]


class _Agent(msgspec.Struct):
    id: _Id
    state: Any
    in_use: list[str]  # The nodes' columns that are not at their defaults.
    running: list[tuple[str, str]]  # The node and the key of each action.
    host_ids: list[tuple[_Id, int | str]]  # What a server's host calls the entities that it refers to.


def save_agent(
    simulation: Simulation,
    kind: Kind,
    row: int,
    file: File,
    host_ids: Callable[[list[int]], HostNames] = lambda _: (),
) -> SaveReport:
    state, table, layout, name = simulation.state, kind.table, kind.layout, _name_of(file, "write")
    cells, referred = table.data[:, row].copy(), set[float]()
    arrivals.replace_ids(kind, cells.copy(), referred.add, 0.0)
    fields = {index for field in layout.fields.values() for index in range(len(cells))[field.columns]}
    changed = (index for index in arrivals.node_columns(kind) if cells[index] != layout.defaults[index, 0])
    body = _Agent(
        id=int(cells[ID]),
        state=pack_snapshot(_as_snapshot(simulation, kind, row)),
        in_use=[layout.columns[index].name for index in changed if index not in fields],
        running=[(node.id, node.key) for node in kind.roles.actions if cells[node.run]],
        host_ids=list(host_ids(sorted(map(int, referred)))),
    )
    try:
        data = SIGNATURE + bytes([FORMAT]) + frame(body)
        if isinstance(file, str | os.PathLike):
            require_place(file)
            write_atomically(file, data)
        else:
            file.write(data)
    except (OSError, ValueError, TypeError) as error:
        raise SaveError(f"cannot save to {name}: {getattr(error, 'strerror', None) or error}") from error
    held = (key for key, values in table.objects.items() if key in layout.fields and values[row] is not None)
    return SaveReport(state.tick, 1, sorted(field_name(kind.name, key) for key in held))


def _as_snapshot(simulation: Simulation, kind: Kind, row: int) -> StateCopy:
    state, symbols, empty = simulation.state, Symbols(), Layout()
    data, globals_ = kind.table.data[:, [row]].copy(), empty.defaults.copy()
    data[ID] = globals_[ID] = 1
    for cell in data[:, 0].tolist():
        symbols.add_value(state.symbols.texts.get(cell, ""))
    sets = (name for node in kind.choosers for name in node.action_sets(row))
    return StateCopy(
        tick=state.tick,
        seed=0,
        settings=state.settings,
        spare_seconds=0.0,
        tables={kind.name: TableCopy(kind.layout, data, {})},
        globals=TableCopy(empty, globals_, {}),
        events=(),
        draws={},
        symbols=symbols,
        period=symbols.period,
        granted={kind.name: frozenset(sets)},
        edits=None,
        extras={},
        attached={},
    )


def restore_agent(
    simulation: Simulation,
    file: File,
    links: Callable[[HostNames], Mapping[int, float]],
    limit: int = LARGEST_FRAME,
) -> Any:
    """Gives the new agent. `links` gives the ids in this world that replace those of the other."""
    name = _name_of(file, "read")
    try:
        body = shaped(_read(file, limit), _Agent)
        snapshot = unpack_snapshot(body.state, simulation.state)
        if [table.data[ID].tolist() for table in snapshot.tables.values()] != [[1]]:
            raise DamageError("it does not hold one agent")
        kind = _kind_for(simulation, snapshot)
        arrival = _arrival(kind, snapshot, body, links(body.host_ids))
        if not Arrive.is_valid(simulation, *arrival):
            raise DamageError("it has a value that is not possible")
    except DamageError as error:
        raise SaveError(f"cannot restore {name}: the file is damaged: {error}") from None
    except (UsageError, DefinitionError) as error:
        raise SaveError(f"cannot restore {name}: {error}") from None
    return simulation.state.handles(kind.table, perform(simulation, Arrive.entry, *arrival))[0]


def _kind_for(simulation: Simulation, snapshot: StateCopy) -> Kind:
    """With columns for the agent's action sets, and for the locals of the registered actions."""
    definitions, (name,) = simulation.definitions, snapshot.tables
    for setting in "tick_rate", "dimensions", "up":
        if (then := getattr(snapshot.settings, setting)) != (
            now := getattr(simulation.state.settings, setting)
        ):
            raise UsageError(f"it was saved with {setting}={then}, and this world has {setting}={now}")
    definitions.kind(name)
    catalog, sets = definitions.catalog, snapshot.granted.get(name, frozenset())
    if missing := sorted(sets - catalog.action_sets.keys()):
        raise UsageError(f"it has action sets that this world has not loaded: {', '.join(missing)}")
    granted = catalog.granted.get(name, frozenset())
    definitions.prepare(actions=False)
    if not sets <= granted:
        catalog = definitions.catalog
        definitions.widen(replace(catalog, granted={**catalog.granted, name: granted | sets}))
    return definitions.kind(name)


def _arrival(kind: Kind, snapshot: StateCopy, body: _Agent, links: Mapping[int, float]) -> arrivals.Arrival:
    layout = kind.layout
    cells = migrate(snapshot.tables[kind.name], layout).data[:, 0]
    actions = {(node.id, node.key) for node in kind.roles.actions}
    packed = arrivals.packed_texts(layout, cells)
    kept = [i for i, one in enumerate(layout.columns) if i >= FIRST_RESET and not (one.scratch or one.packed)]
    if not (actions.issuperset(body.running) and all(name in layout.index for name in body.in_use)):
        log.warning("%s was using nodes that are gone, so its brain starts afresh", kind.name)
        packed, kept = [], [index for index in kept if not layout.columns[index].name.startswith("@")]
    return arrivals.Arrival(
        kind=kind.name,
        names=[layout.columns[index].name for index in kept],
        cells=cells[kept],
        packed=packed,
        texts=sorted(snapshot.symbols.texts.values()),
        tick=snapshot.tick,
        former=float(body.id),
        links=np.array(sorted(links.items()), np.float64).reshape(-1, 2),
    )


def _read(file: File, limit: int) -> Any:
    try:
        if not isinstance(file, str | os.PathLike):
            return _parse(file, limit)
        with open(file, "rb") as opened:
            return _parse(opened, limit)
    except EOFError:
        raise DamageError("it is cut short") from None
    except (OSError, ValueError) as error:
        raise UsageError(getattr(error, "strerror", None) or str(error)) from None


def _parse(file: IO[bytes], limit: int) -> Any:
    head = read_up_to(file, len(SIGNATURE) + 1)
    if not head or not SIGNATURE.startswith(head[: len(SIGNATURE)]):
        raise UsageError("it is not a file that `save_agent` wrote")
    if len(head) <= len(SIGNATURE):
        raise EOFError
    if head[-1] != FORMAT:
        raise UsageError(f"it is of format {head[-1]}, and this Gumption reads {FORMAT}")
    data = read_frame(file, limit)
    if file.read(1):
        raise DamageError("more follows its end")
    return data


def _name_of(file: Any, operation: str) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fsdecode(file)
    if isinstance(file, io.TextIOBase) or not hasattr(file, operation):
        raise UsageError(f"an agent needs a path or a file opened in binary mode, not {type(file).__name__}")
    return name if isinstance(name := getattr(file, "name", None), str) else "the file"
