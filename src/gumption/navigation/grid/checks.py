"""Checks a grid's arguments and converts them to arrays."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.limits import require_room
from gumption.native.arrays import Floats

MAX_SIDE = 16_384
MAX_CELLS = 1 << 26
# Between these, the cost of the longest path neither overflows nor vanishes.
_LEAST_COST, _GREATEST_COST = 1e-30, 1e30


def checked_options(neighbours: Any, cell_size: Any) -> tuple[int, float]:
    if not isinstance(neighbours, numbers.Integral) or int(neighbours) not in (4, 8):
        raise UsageError(f"neighbours must be 4 or 8, not {neighbours!r}")
    if not isinstance(cell_size, numbers.Real) or not 0 < float(cell_size) < math.inf:
        raise UsageError(f"cell_size must be a number above 0, not {cell_size!r}")
    return int(neighbours), float(cell_size)


def checked_cells(cells: Any) -> Floats:
    if isinstance(cells, str):
        raise UsageError("a grid's cells must be a 2D array, not text; Grid.from_text reads ASCII art")
    if isinstance(cells, list | tuple) and all(isinstance(row, Sized) for row in cells):
        for number, row in enumerate(cells):
            if len(row) != len(cells[0]):
                raise UsageError(
                    f"row {number} of the grid has {len(row)} cells, but row 0 has {len(cells[0])}"
                )
    array = _numbers(cells, "a grid's cells")
    if array.ndim != 2 or not array.size:
        raise UsageError(f"a grid needs a 2D array of at least one cell, not one of shape {array.shape}")
    if max(array.shape) > MAX_SIDE or array.size > MAX_CELLS:
        raise UsageError(
            f"a grid of {array.shape[0]} rows and {array.shape[1]} columns is too large:"
            f" the limits are {MAX_SIDE:,} on a side and {MAX_CELLS:,} cells"
        )
    require_room("map_cells", array.size)
    return checked_costs(array)


def checked_costs(costs: Any) -> Floats:
    """A new array of the same shape, in which every wall is 0."""
    array: Floats = _numbers(costs, "costs").astype(np.float64)
    array[(array == np.inf) | (array == 0)] = 0.0
    wrong = ~((array == 0) | ((array >= _LEAST_COST) & (array <= _GREATEST_COST)))
    if wrong.any():
        index = tuple(np.argwhere(wrong)[0].tolist())
        where = {1: " at index {}", 2: " at row {}, column {}"}.get(len(index), "").format(*index)
        raise UsageError(
            f"the cost{where} is {array[index]}, but must be a positive number"
            f" ({_LEAST_COST} to {_GREATEST_COST}), or 0 or infinity for a wall"
        )
    return array


def checked_cost(cost: Any) -> float:
    if (array := checked_costs(cost)).ndim:
        raise UsageError(f"the cost must be one number, not {reprlib.repr(cost)}")
    return float(array)


def checked_points(points: Any) -> tuple[Floats, bool]:
    """An array of shape (n, 2), and whether a single point was given."""
    array = _numbers(points, "points")
    if array.shape not in ((2,), (0,)) and array.shape[1:] != (2,):
        raise UsageError(f"points must be pairs of numbers, not an array of shape {array.shape}")
    return np.array(array, np.float64, order="C").reshape(-1, 2), array.shape == (2,)


def cells_from_text(art: str, walls: str, costs: Mapping[str, float]) -> list[list[float]]:
    if not isinstance(art, str):
        raise UsageError(f"the art must be text, not {reprlib.repr(art)}")
    for symbol in (*walls, *costs):
        if not isinstance(symbol, str) or len(symbol) != 1:
            raise UsageError(f"walls and costs are named by single characters, not {symbol!r}")
    legend = dict.fromkeys(walls, 0.0) | {symbol: checked_cost(cost) for symbol, cost in costs.items()}
    lines = art.splitlines()
    if lines and not lines[0]:
        # A triple-quoted block, whose indentation is that of the code around it.
        while lines and not lines[-1].strip():
            lines.pop()
        margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
        lines = [line[margin:] for line in lines]
    rows = "\n".join(lines).strip("\n").split("\n")
    return [[legend.get(symbol, 1.0) for symbol in row] for row in rows]


def _numbers(value: Any, what: str) -> Any:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = None
    if array is None or array.dtype.kind not in "biuf":
        raise UsageError(f"{what} must be numbers or bools, not {reprlib.repr(value)}")
    return array
