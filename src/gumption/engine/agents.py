"""What the game can ask of agents, or do to them, beyond reading and writing their fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from gumption.brains.decision import Decision
from gumption.brains.lod import Lod
from gumption.brains.roles import GameAction
from gumption.core.errors import UsageError, log, suggest
from gumption.core.layout import ID
from gumption.core.table import SLOTS, Table
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Ints, Rows
from gumption.planning.plan import Plan

Answer = TypeVar("Answer")

_ODD = np.uint64(0x9E3779B97F4A7C15)


def decide(simulation: Simulation, ids: Floats, request: Any) -> list[Decision]:
    def ask(kind: Kind, rows: Rows) -> list[Decision]:
        if not kind.choosers:
            return [Decision(reason="not_a_controller", request=request)] * len(rows)
        active = kind.table.data[kind.layout.fields["lod"].column, rows] < Lod.INACTIVE
        made = iter(kind.choosers[0].decide(rows[active], request))
        return [next(made) if awake else Decision(reason="inactive", request=request) for awake in active]

    return ask_without_side_effects(simulation, ids, ask)


def plan(simulation: Simulation, ids: Floats) -> list[Plan]:
    return ask_without_side_effects(simulation, ids, lambda kind, rows: kind.planner().plan(rows))


def ask_without_side_effects(
    simulation: Simulation, ids: Floats, ask: Callable[[Kind, Rows], list[Answer]]
) -> list[Answer]:
    """Put a question to some agents, and leave nothing that the next tick could notice."""
    if not simulation.busy:
        simulation.definitions.prepare(actions=False)
    nested = simulation.busy

    def ask_all() -> list[Answer]:
        answers: dict[float, Answer] = {}
        for kind, rows in simulation.living(ids):
            # Asked from a hook, the tick's own work may still be waiting in the scratch columns.
            scratch = (
                np.array(
                    [i for i, column in enumerate(kind.layout.columns) if nested and column.scratch], np.intp
                )[:, None],
                rows,
            )
            waiting = kind.table.data[scratch]
            try:
                answers |= zip(kind.table.ids(rows).tolist(), ask(kind, rows), strict=True)
            finally:
                kind.table.data[scratch] = waiting
        return [answers[entity] for entity in ids.tolist()]

    draws = dict(simulation.state.draws)
    try:
        return simulation.query(ask_all)  # type: ignore[no-any-return]
    finally:
        simulation.state.draws = draws


def change_action_sets(simulation: Simulation, ids: Floats, name: str, granted: bool) -> None:
    kinds = [kind for kind, _ in simulation.living(ids)]
    for kind in kinds:
        if not any(node.sets is not None for node in kind.choosers):
            hint = "Give its `utility` node the key `sets`, even if the list is empty."
            raise UsageError(f"{kind.name} does not take action sets. {hint}")
    catalog = simulation.definitions.catalog
    if not isinstance(name, str) or "\n" in name or name not in catalog.action_sets:
        message = (
            f'there is no action set "{name}". {suggest(name, catalog.action_sets, "The sets are")}'.rstrip()
        )
        if simulation.registry.lenient is None or not isinstance(name, str) or "\n" in name:
            raise UsageError(message)
        log.warning("%s", message)
    if granted and (new := [kind.name for kind in kinds if name not in catalog.granted.get(kind.name, ())]):
        wider = {kind: catalog.granted.get(kind, frozenset()) | {name} for kind in new}
        simulation.definitions.widen(replace(catalog, granted={**catalog.granted, **wider}))

    def change() -> None:
        for kind, rows in simulation.living(ids):
            for node in kind.choosers:
                if node.sets is not None:
                    node.change_sets(rows, name, granted)

    simulation.change(change, look=not granted)


def revisions(table: Table, rows: Rows) -> Ints:
    """A hash of each row's fields, below 2**53. Nothing is stored, so writing a field costs no more for it."""
    mixed = np.zeros(len(rows), np.uint64)
    for name in sorted(filter(str.isidentifier, table.layout.fields)):
        for cells in table.data[table.layout.fields[name].columns].take(rows, axis=1):
            # Equal values must have equal bits, which the two zeros and the many NaNs do not.
            mixed = (mixed ^ np.where(np.isnan(cells), np.nan, cells + 0.0).view(np.uint64)) + _ODD
            for _ in range(2):
                mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD
    return (mixed >> np.uint64(11)).astype(np.int64)


def in_state(simulation: Simulation, tables: Sequence[Table], name: str) -> list[tuple[Table, Rows]]:
    charts = simulation.charts
    if name not in (known := set().union(*(one.names for one in charts.values()))):
        raise UsageError(
            f'no chart has a state or state tag "{name}". {suggest(name, known, "They are")}'.rstrip()
        )
    return [
        (table, table.live[charts[table.name].in_state(name, table.live)])
        for table in tables
        if table.name in charts
    ]


def locate_run(simulation: Simulation, run: int, look: bool = False) -> tuple[GameAction, Rows] | None:
    """The node and the row of a run of an external action that has not ended."""
    if not 0 < run < 2**53 or (place := simulation.state.directory.place(run % SLOTS)) is None:
        return None
    table, row = place
    for node in simulation.definitions.kinds[table.name].externals:
        if table.cells[node.run, row] == run and table.cells[ID, row] > 0:
            if look and not simulation.busy:
                simulation.refresh_view()
            return node, np.array([row], np.uint32)
    return None
