"""Adds an agent that was running in another world, where ticks, ids and the map were different."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gumption.core.layout import FIRST_RESET, ID, RUNS, Layout, OnArrival
from gumption.core.table import SLOTS
from gumption.core.types import ENTITY, Type
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.movement.route import DIRECT
from gumption.native.arrays import Floats, Rows

# Of the columns that belong to no node and no field, the only ones that mean the same in another world.
_KEPT = re.compile(
    r"@(inbox|slot:.+|writes:.+|attack\..+|body\.(owner|pace|reach|partial|goal\.\d)"
    r"|route\.(goal|origin)\.\d|link\.handle[rd])"
)
_LAST_GENERATION = 2**53 - SLOTS


class Arrival(NamedTuple):
    """An agent as it was on `tick`, under the id `former`. `packed` has the JSON of each packed value."""

    kind: str
    names: list[str]
    cells: Floats
    packed: list[tuple[str, str]]
    texts: list[str]
    tick: int
    former: float
    links: Floats  # Each row is an id in the other world, and the one that replaces it.


def node_columns(kind: Kind) -> Iterator[int]:
    """The columns that nodes keep, whose names are `@`, a node's id, a dot and the rest."""
    ids = kind.brain.ids
    for index, column in enumerate(kind.layout.columns):
        name = column.name
        stems = (name[1:at] for at, letter in enumerate(name) if letter == ".")
        if name.startswith("@") and not column.scratch and not ids.isdisjoint(stems):
            yield index


def cells_of(simulation: Simulation, arrival: Arrival) -> Floats:
    """The agent's row in this world's layout, of shape (columns, 1). Its ticks and ids are not changed yet."""
    layout = simulation.definitions.kind(arrival.kind).layout
    for text in arrival.texts:
        simulation.state.symbols.add_value(text)
    row = layout.defaults.copy()
    for name, cell in zip(arrival.names, arrival.cells.tolist(), strict=True):
        index = layout.index.get(name, ID)
        if index >= FIRST_RESET and not (layout.columns[index].packed or layout.columns[index].scratch):
            row[index] = cell
    for name, text in arrival.packed:
        if (packed := layout.packed.get(name)) is not None:
            row[packed.columns] = packed.cells(name, np.ones(1), {1.0: text})
    return row


def arrive(simulation: Simulation, arrival: Arrival) -> Rows:
    state, kind = simulation.state, simulation.definitions.kind(arrival.kind)
    table, cells = kind.table, cells_of(simulation, arrival)[:, 0]
    _leave_behind(kind, cells)
    _adjust(kind.layout, cells, state.tick - arrival.tick)
    rows = state.spawn(table, 1)
    cells[:FIRST_RESET] = table.data[:FIRST_RESET, rows[0]]
    slot = int(cells[ID]) % SLOTS
    links = dict(arrival.links.tolist()) | {arrival.former: cells[ID]}
    replace_ids(kind, cells, links.get, gone=float(_LAST_GENERATION + slot))
    for node in kind.roles.actions:
        if cells[node.run]:  # A run's id holds its agent's slot.
            cells[RUNS] += 1
            cells[node.run] = int(cells[RUNS]) % (2**53 // SLOTS) * SLOTS + slot
    table.data[:, rows[0]] = cells
    for chooser in kind.choosers:
        if rows[0] in chooser.boxed_targets()[0]:
            simulation.change(partial(chooser.halt, rows))
    return rows


def _leave_behind(kind: Kind, cells: Floats) -> None:
    layout = kind.layout
    kept = set(node_columns(kind))
    kept.update(*(range(len(cells))[field.columns] for field in layout.fields.values()))
    for index, column in enumerate(layout.columns):
        goes_direct = column.name == "@route.state" and cells[index] == DIRECT
        if not (index in kept or column.packed or goes_direct or _KEPT.fullmatch(column.name)):
            cells[index] = column.default
    for name, packed in layout.packed.items():
        if name == "@inbox" or name.endswith((".signals", ".raised")):
            # A ticket stands for values that the other world holds.
            queue = packed.to_value(cells[packed.columns].astype(np.int64).tolist())
            names = tuple(item if isinstance(item, str) else item[0] for item in queue)
            cells[packed.columns] = packed.from_value(names)


def _adjust(layout: Layout, cells: Floats, ticks: int) -> None:
    for index, change in layout.on_arrival.items():
        default = layout.columns[index].default
        if change is OnArrival.RESET:
            cells[index] = default
        elif change is OnArrival.SHIFT:
            cells[index] += ticks
        elif cells[index] != default:
            cells[index] = max(cells[index] + ticks, default + 1)


def replace_ids(kind: Kind, cells: Floats, new_id: Callable[[float], float | None], gone: float) -> None:
    """Where there is no new id, a field gets none and a node gets `gone`, the id of no living entity."""
    for field in kind.layout.fields.values():
        _replace_in_field(field.type, cells[field.columns], new_id)
    for index, when in kind.layout.references.items():
        if cells[index] > 0 and (when is None or cells[when[0]] in when[1]):
            cells[index] = new_id(cells[index]) or gone


def _replace_in_field(type_: Type, cells: Floats, new_id: Callable[[float], float | None]) -> None:
    def replace(ids: Floats) -> None:
        ids[:] = [(entity > 0 and new_id(entity)) or 0.0 for entity in ids.tolist()]

    if type_.key is None:
        if type_ == ENTITY or type_.item == ENTITY:
            replace(cells[type_ != ENTITY :])
        return
    entries = cells[1:].reshape(type_.limit, type_.stride)
    if type_.element == ENTITY:
        replace(entries[:, 1])
    if type_.key == ENTITY:
        replace(entries[:, 0])
        keys, firsts = np.unique(entries[:, 0], return_index=True)
        kept = entries[firsts[keys > 0]]
        entries[:] = 0.0
        cells[0], entries[: len(kept)] = len(kept), kept


def packed_texts(layout: Layout, cells: Floats) -> list[tuple[str, str]]:
    values = (
        (name, packed.to_value(cells[packed.columns].astype(np.int64).tolist()))
        for name, packed in layout.packed.items()
    )
    return [(name, json.dumps(value)) for name, value in values if value]
