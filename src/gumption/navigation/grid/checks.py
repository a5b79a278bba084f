"""Checks a grid's arguments and converts them to arrays."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from gumption.core.arguments import is_whole
from gumption.core.errors import UsageError
from gumption.core.limits import require_room
from gumption.native.arrays import Floats
from gumption.navigation.terrain import FLOOR, GREATEST_COST, LEAST_COST, WALL, Terrains

MAX_SIDE = 16_384
MAX_CELLS = 1 << 26


def checked_neighbours(neighbours: Any) -> int:
    if not is_whole(neighbours) or int(neighbours) not in (4, 8):
        raise UsageError(f"neighbours must be 4 or 8, not {neighbours!r}")
    return int(neighbours)


def checked_cell_size(cell_size: Any) -> float:
    if not isinstance(cell_size, numbers.Real) or not 0 < float(cell_size) < math.inf:
        raise UsageError(f"cell_size must be a number above 0, not {cell_size!r}")
    return float(cell_size)


def checked_cells(cells: Any, terrains: Terrains) -> Floats:
    """The value of each, as `value_of` gives it for a named terrain."""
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
    if not terrains.numbers:
        return checked_costs(array)
    named = np.zeros(array.shape, np.int16)
    for key, number in terrains.numbers.items():
        if isinstance(key, numbers.Real):
            named[array == key] = number + 1
        elif key != terrains.all[number].name:  # Under its own name, it is declared for later edits.
            raise UsageError(f"terrain {key!r}: a key must be a number of the array, or the terrain's name")
    values = np.array([math.nan, *map(value_of, range(len(terrains.all)))])
    return np.where(named, values[named], checked_costs(np.where(named, 1, array)))


def value_of(terrain: int) -> float:
    return 1.0 if terrain == FLOOR else 0.0 if terrain == WALL else -float(terrain)


def coded_terrain(legend: Any, characters: bool) -> tuple[dict[Any, float], dict[Any, Any]]:
    """For a source whose tiles become costs: a negative number for each key, and the legend by those numbers."""
    terrains = Terrains(legend)
    for key, number in terrains.numbers.items():
        if characters and not (isinstance(key, str) and (len(key) == 1 or key == terrains.all[number].name)):
            raise UsageError(f"terrain {key!r}: a key must be one character, or the terrain's name")
    codes = {key: -1.0 - number for key, number in terrains.numbers.items()}
    return codes, {-1 - number: terrains.all[number] for number in sorted(set(terrains.numbers.values()))}


def whole_cell(checked: Floats, given: Any) -> tuple[float, float]:
    column, row = checked[0].tolist()
    if column % 1 or row % 1:
        raise UsageError(f"a cell is a column and a row in whole numbers, not {given!r}")
    return column, row


def checked_costs(costs: Any) -> Floats:
    """A new array of the same shape, in which every wall is 0."""
    array: Floats = _numbers(costs, "costs").astype(np.float64)
    array[(array == np.inf) | (array == 0)] = 0.0
    wrong = ~((array == 0) | ((array >= LEAST_COST) & (array <= GREATEST_COST)))
    if wrong.any():
        index = tuple(np.argwhere(wrong)[0].tolist())
        where = {1: " at index {}", 2: " at row {}, column {}"}.get(len(index), "").format(*index)
        raise UsageError(
            f"the cost{where} is {array[index]}, but must be a positive number"
            f" ({LEAST_COST} to {GREATEST_COST}), or 0 or infinity for a wall"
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


def cells_from_text(
    art: str, walls: str, costs: Mapping[str, float], codes: Mapping[str, float] | None = None
) -> list[list[float]]:
    if not isinstance(art, str):
        raise UsageError(f"the art must be text, not {reprlib.repr(art)}")
    for symbol in (*walls, *costs):
        if not isinstance(symbol, str) or len(symbol) != 1:
            raise UsageError(f"walls and costs are named by single characters, not {symbol!r}")
    legend = dict.fromkeys(walls, 0.0) | {symbol: checked_cost(cost) for symbol, cost in costs.items()}
    legend |= codes or {}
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
