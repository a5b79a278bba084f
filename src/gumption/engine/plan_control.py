"""What the game can do to agents' plans: ask for an update, drop them, and fill the slots of task networks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gumption.brains.linker import Slots
from gumption.brains.roles import Planning
from gumption.core.errors import UsageError, suggest
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Bools, Floats, Rows


def replan(simulation: Simulation, ids: Floats) -> None:
    _change(simulation, ids, lambda node, rows: node.request_update(rows))


def clear_plan(simulation: Simulation, ids: Floats) -> None:
    _change(simulation, ids, lambda node, rows: node.halt(rows))


def fill_slot(simulation: Simulation, ids: Floats, slot: str, task: str) -> Bools:
    """Says for each agent whether its slot was empty, and so has been filled."""
    parts = list(simulation.living(ids))
    for kind, _ in parts:
        tasks = _slots(kind, slot).tasks[slot]
        if not isinstance(task, str) or task not in tasks:
            hint = suggest(task, sorted(tasks), "It takes") or "Define the task under `tasks`."
            raise UsageError(f'the slot "{slot}" of {kind.name} does not take a task "{task}". {hint}')
    filled = np.zeros(len(ids), np.bool_)
    for kind, rows in parts:
        column = _slots(kind, slot).columns[slot]
        empty = kind.table.split(column, 0.0, rows)[0]
        kind.table.fill(column, simulation.state.symbols.add(task), empty)
        kind.table.wake(empty)
        filled |= np.isin(ids, kind.table.ids(empty))
    return filled


def clear_slot(simulation: Simulation, ids: Floats, slot: str) -> None:
    parts = [(kind.table, _slots(kind, slot).columns[slot], rows) for kind, rows in simulation.living(ids)]
    for table, column, rows in parts:
        table.fill(column, 0.0, rows)
    _change(simulation, ids, lambda node, rows: node.leave_slot(rows, slot))


def _slots(kind: Kind, slot: str) -> Slots:
    slots = kind.slots
    if not isinstance(slot, str) or slot not in slots.columns:
        hint = (
            suggest(slot, slots.columns, "Its slots are")
            if slots.columns
            else "Add {slot: NAME} to an `htn` node."
        )
        raise UsageError(f'{kind.name} has no slot "{slot}". {hint}')
    return slots


def _change(simulation: Simulation, ids: Floats, act: Callable[[Planning, Rows], None]) -> None:
    for kind, _ in simulation.living(ids):
        kind.planner()  # Raises if there is none.

    def change() -> None:
        for kind, rows in simulation.living(ids):
            for node in kind.planners:
                act(node, rows)
            kind.table.wake(rows)

    simulation.change(change)
