"""Whether a state from a file is one that the engine may run. Kernels check no indices, so this comes first.

It looks at the world once the state is in, because a file's own account of its columns proves nothing.
"""

from __future__ import annotations

from gumption.brains import signal_values
from gumption.core.state import State
from gumption.core.validation import fault_in_rows
from gumption.documents.frames import DamageError
from gumption.engine.fog import is_fog
from gumption.senses import attitudes, influence_layers, stimuli


def require_sound(state: State) -> None:
    for table in (state.globals, *state.tables.values()):
        rows = table.live
        if len(rows) and (fault := fault_in_rows(table.name, table.layout, table.data, rows, state.symbols)):
            raise DamageError(fault)
    for name, values in state.extras.items():
        if signal_values.is_valid(name, values, state):
            continue
        if not (
            is_fog(name) or any(one.is_valid(name, values) for one in (stimuli, influence_layers, attitudes))
        ):
            raise DamageError(f'"{name}" is malformed')
