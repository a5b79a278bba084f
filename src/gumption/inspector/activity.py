"""The names of what agents are doing: their states and actions."""

from __future__ import annotations

import numpy as np

from gumption.brains.roles import ActionColumn
from gumption.brains.running_branch import branch_columns, running_branch
from gumption.engine.definitions.kind import Kind
from gumption.native.arrays import Ints, Rows


def state_names(kind: Kind) -> list[str]:
    return list(dict.fromkeys(name for chart in kind.linker.charts.members for name in chart.state_names))


def action_names(kind: Kind) -> list[str]:
    chosen = (name for choice in action_columns(kind) for name in choice.names)
    return list(dict.fromkeys([*chosen, *(node.key for node in kind.roles.actions)]))


def action_columns(kind: Kind) -> list[ActionColumn]:
    return kind.roles.action_columns


def label_columns(kind: Kind) -> list[int]:
    """Agents that agree on these have one label."""
    if charts := kind.charts:
        return [column for chart in charts.members for column in chart.columns]
    if chosen := action_columns(kind):
        return [chosen[0].column]
    return branch_columns(kind.root) if kind.root else []


def labels(kind: Kind, rows: Rows) -> tuple[list[str], Ints]:
    """The distinct labels, and each row's place among them. A label is the innermost state, choice or branch."""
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
    if charts := kind.charts:
        return str((charts.states(row) or [""])[-1])
    if kind.root and not action_columns(kind):
        return running_branch(kind.root, kind.table.data[:, row[0]])
    column, names, _ = action_columns(kind)[0]
    return ["", *names][int(kind.table.data[column, row[0]])]
