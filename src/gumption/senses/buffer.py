"""Rows of numbers that kernels keep from one call to the next."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from gumption.native.arrays import Floats, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

_FIRST_ROWS = 64


class Buffer(Struct):
    """The first `used` of its `rows` count."""

    rows: Matrix
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, width: int) -> None:
        self.rows, self.grow = np.empty((_FIRST_ROWS, width)), self.reserve

    def reserve(self, count: int) -> None:
        if count > len(self.rows):
            rows = np.empty((count * 3 // 2, self.rows.shape[1]))
            rows[: self.used] = self.rows[: self.used]
            self.rows = rows

    def read(self) -> Floats:
        return self.rows[: self.used]

    def write(self, rows: Floats) -> None:
        self.reserve(len(rows))
        self.rows[: len(rows)], self.used = rows, len(rows)


@kernel(inline=True)
def in_use(buffer: Buffer) -> Floats:
    return buffer.rows[: buffer.used]


@kernel(inline=True)
def resized(buffer: Buffer, count: int) -> Floats:
    """Its rows, once there are so many. It may call Python."""
    if count > len(buffer.rows):
        buffer.grow(count)
    buffer.used = count
    return buffer.rows[:count]


@kernel("void(f8[:, ::1], f8[:, ::1])")
def copy_rows(destination: Floats, source: Floats) -> None:
    """They may overlap if the destination comes first."""
    for i in range(len(source)):
        for part in range(source.shape[1]):
            destination[i, part] = source[i, part]
