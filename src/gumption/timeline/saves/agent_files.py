"""Files that hold one agent with its running brain. The agent is packed as a snapshot with one row."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from gumption.core.errors import DefinitionError, SaveError, UsageError, log
from gumption.core.layout import FIRST_RESET, ID, Layout
from gumption.core.migration import migrate
from gumption.core.snapshot import StateCopy
from gumption.core.symbols import Symbols
from gumption.core.table import TableCopy
from gumption.core.types import LARGEST_INT
from gumption.documents.frames import LARGEST_FRAME, DamageError
from gumption.documents.plain import shaped
from gumption.engine import arrivals
from gumption.engine.commands.recorded import Arrive
from gumption.engine.definitions.kind import Kind
from gumption.engine.playback import perform
from gumption.engine.simulation import Simulation
from gumption.timeline.saves.container import Container, File, require_same_settings
from gumption.timeline.saves.packing import pack_snapshot, unpack_snapshot
from gumption.timeline.saves.resuming import SaveReport, field_name

_AGENT_FILE = Container(b"\x89GUMPAGENT\r\n\x1a\n", 1, 1, "an agent", "a file that `save_agent` wrote")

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
    state, table, layout = simulation.state, kind.table, kind.layout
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
    _AGENT_FILE.write(file, body)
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
    name = _AGENT_FILE.name_of(file, "read")
    try:
        body = shaped(_AGENT_FILE.read(file, limit), _Agent)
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
    require_same_settings(snapshot.settings, simulation.state.settings)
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
