"""Notices an agent that picks and fails the same action again and again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Final

from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.native.arrays import IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

WATCH_EVERY: Final = 16  # Ticks.
REPEATS: Final = 10


class FailureWatch(Struct):
    """`streak` and `action` are columns. `warn(row)` is called once for each action that is still `wanted`."""

    table: Table
    streak: int
    action: int
    wanted: IntVector
    warn: Annotated[Callable[[int], None], "void(i8)"]


@kernel("void(FailureWatch)")
def watch_failures(watch: FailureWatch) -> None:
    data = watch.table.data
    for row in range(watch.table.size):
        if data[watch.streak, row] >= REPEATS and data[ID, row] > 0:
            action = int(data[watch.action, row])
            if 0 < action < len(watch.wanted) and watch.wanted[action]:
                watch.wanted[action] = 0
                watch.warn(row)
