"""The names of what agents are doing: their states and actions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gumption.brains.goap.node import Goap
from gumption.brains.leaves.action import Do
from gumption.brains.utility.node import Utility
from gumption.engine.definitions.kind import Kind
from gumption.native.arrays import Ints, Rows


def state_names(kind: Kind) -> list[str]:
    charts = kind.charts
    states = (
        state for memory in (charts.memories if charts else ()) for state in memory.model.states.values()
    )
    return list(dict.fromkeys(state.name for state in states if not state.silent))


def action_names(kind: Kind) -> list[str]:
    chosen = (name for _, names in action_columns(kind) for name in names)
    return list(dict.fromkeys([*chosen, *(node.key for node in kind.nodes if isinstance(node, Do))]))


def action_columns(kind: Kind) -> Iterator[tuple[int, list[str]]]:
    """The columns in which deciders keep a choice: 0 for none, or else 1 more than its place in the names."""
    for node in kind.nodes:
        if isinstance(node, Utility):
            names = [dish.record["name"] for dish in node.menu]
            yield node._last, names
            yield node.current.action, names
        elif isinstance(node, Goap):
            yield node._memory.action, [action.name for action in node._actions]


def label_columns(kind: Kind) -> list[int]:
    """Agents that agree on these have one label."""
    if (charts := kind.charts) and charts.memories:
        return [memory.packed["active"] for memory in charts.memories]
    return [column for column, _ in action_columns(kind)][:1]


def labels(kind: Kind, rows: Rows) -> tuple[list[str], Ints]:
    """The distinct labels, and each row's place among them. A label is the innermost state, or else the choice."""
    if not (columns := label_columns(kind)) or not len(rows):
        return [""], np.zeros(len(rows), np.int64)
    alike = np.zeros(len(rows), np.int64)
    for column in columns:
        codes = np.unique(kind.table.data[column, rows], return_inverse=True)[1]
        _, firsts, alike = np.unique(alike * len(rows) + codes, return_index=True, return_inverse=True)
    found = [_label(kind, rows[first : first + 1]) for first in firsts]
    names = sorted(set(found))
    return names, np.array([names.index(name) for name in found], np.int64)[alike]


def _label(kind: Kind, row: Rows) -> str:
    if (charts := kind.charts) and charts.memories:
        return str((charts.states(row) or [""])[-1])
    column, names = next(action_columns(kind))
    return ["", *names][int(kind.table.data[column, row[0]])]
