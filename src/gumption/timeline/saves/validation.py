"""Whether a state from a file is one that the engine may run. Kernels check no indices, so this comes first.

It looks at the world once the state is in, because a file's own account of its columns proves nothing.
"""

from __future__ import annotations

import numpy as np

from gumption.brains import signal_values
from gumption.core.layout import all_whole
from gumption.core.state import State
from gumption.core.symbols import Symbols
from gumption.core.table import Table
from gumption.core.types import INT
from gumption.documents.frames import DamageError
from gumption.engine.commands.recorded import holds
from gumption.engine.fog import is_fog
from gumption.native.arrays import Rows
from gumption.senses import attitudes, influence_layers, stimuli


def require_sound(state: State) -> None:
    for table in (state.globals, *state.tables.values()):
        if len(table.live):
            _require_sound_rows(table, table.live, state.symbols)
    for name, values in state.extras.items():
        if signal_values.is_valid(name, values, state):
            continue
        if not (
            is_fog(name) or any(one.is_valid(name, values) for one in (stimuli, influence_layers, attitudes))
        ):
            raise DamageError(f'"{name}" is malformed')


def _require_sound_rows(table: Table, rows: Rows, symbols: Symbols) -> None:
    layout = table.layout
    for name, cells in layout.fields.items():
        values = table.data[cells.columns].take(rows, axis=1)
        if not holds(cells.type, values, symbols) or (cells.type == INT and not np.isfinite(values).all()):
            raise DamageError(f"{table.name}.{name} is not {cells.type}")
    for index, column in enumerate(layout.columns):
        if column.scratch:
            continue
        rule = layout.rules.get(index)
        if (rule is not None and not rule(table.data[index].take(rows))) or (
            column.labels is not None and not all_whole(table.data[index].take(rows), 0, len(column.labels))
        ):
            raise DamageError(f'"{table.name}" has a value that is not possible in "{column.name}"')
