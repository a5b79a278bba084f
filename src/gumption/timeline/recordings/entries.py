"""A page's entries as a file gives them, refused if they could take a kernel outside its arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.brains.tree.custom import Custom
from gumption.core.journal import JournalEntry
from gumption.core.rows import are_among
from gumption.core.types import OBJECT
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Rows
from gumption.timeline.saves.frames import DamageError
from gumption.timeline.saves.validation import holds


def require_possible(simulation: Simulation, entry: JournalEntry) -> None:
    """Other verbs name entities by id, which is looked up, and NumPy checks their shapes."""
    if (check := _CHECKS.get(entry.verb)) is not None and not check(simulation, *entry.arguments):
        raise DamageError(f'it has a "{entry.verb}" that no game could have made')


def _write(
    simulation: Simulation, kind: str, field: str, rows: Rows, names: list[str], values: Floats, _: Any
) -> bool:
    """A game writes only fields, and the columns that tell nodes of it."""
    state = simulation.state
    layout = state.tables.get(kind, state.globals).layout
    if (cells := layout.fields.get(field)) is None:
        return layout.index.keys().isdisjoint(set(names) - {"@wake"})
    own = [] if cells.type == OBJECT else [column.name for column in layout.columns[cells.columns]]
    if list(names[: len(own)]) != own or not set(names[len(own) :]) <= {"@wake", f"@writes:{field}"}:
        return False
    return not own or holds(cells.type, values[: len(own)], state.symbols)


def _child(simulation: Simulation, kind: str, child: str, rows: Rows, _: bool) -> bool:
    parents = (node for node in simulation.definitions.kinds[kind].nodes if isinstance(node, Custom))
    parent = next((node for node in parents if any(own.id == child for own in node.children)), None)
    return parent is not None and are_among(rows, parent.called) and 0 < len(rows) == len(np.unique(rows))


_CHECKS: dict[str, Any] = {
    "tick": lambda simulation, _: not simulation.busy,
    "spawn": lambda _, kind, count: type(count) is int and count >= 0,
    "write": _write,
    "child": _child,
}
