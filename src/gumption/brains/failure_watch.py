"""Notices an agent that picks and fails the same action again and again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Final

from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.native.arrays import IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableBool

_EVERY: Final = 16  # Ticks.
REPEATS: Final = 10


class FailureWatch(Struct):
    """`warn(row)` is called once for each action that is still `wanted`, on a tick on which that has just failed."""

    table: Table
    streak: int  # Three columns: how often it has failed, at what, and what it is doing now.
    action: int
    running: int
    is_due: WritableBool  # Whether it waits for such a tick.
    wanted: IntVector
    warn: Annotated[Callable[[int], None], "void(i8)"]


@kernel("void(FailureWatch, i8)")
def watch_failures(watch: FailureWatch, tick: int) -> None:
    if tick % _EVERY and not watch.is_due:
        return
    data, watch.is_due = watch.table.data, False
    for row in range(watch.table.size):
        if data[watch.streak, row] >= REPEATS and data[ID, row] > 0:
            action = int(data[watch.action, row])
            if 0 < action < len(watch.wanted) and watch.wanted[action]:
                if data[watch.running, row]:
                    watch.is_due = True
                else:
                    watch.wanted[action] = 0
                    watch.warn(row)
