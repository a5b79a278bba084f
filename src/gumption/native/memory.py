"""Scratch arrays for kernels.

They come from a stack that belongs to the running thread, and last until the entry point that made them returns.
An entry point that returns arrays leaves all of its own to its caller. Python is given copies.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.native.kernel import builtin, kernel


@builtin
def empty(shape: int | tuple[int, ...], dtype: Any) -> Any:
    """As `np.empty`, in scratch memory."""


@kernel(inline=True)
def zeros(shape: int | tuple[int, ...], dtype: Any) -> Any:
    array = empty(shape, dtype)
    cells = array_at(address_of(array), array.size, dtype)
    for i in range(len(cells)):
        cells[i] = 0
    return array


@kernel(inline=True)
def copy_into(destination: Any, source: Any) -> None:
    """For one-dimensional arrays. Numba's own slice assignment allocates, and compiles slowly."""
    for i in range(len(source)):
        destination[np.uint64(i)] = source[np.uint64(i)]


@builtin
def mark() -> int:
    """The top of the stack, for `release`."""
    raise NotImplementedError


@builtin
def release(marked: int) -> None:
    """Free all that was made since `mark`, as a long loop should."""


@builtin
def address_of(array: Any) -> int:
    raise NotImplementedError


@builtin
def array_at(address: int, shape: int | tuple[int, ...], dtype: Any) -> Any:
    """A contiguous array over memory that something else keeps alive."""
