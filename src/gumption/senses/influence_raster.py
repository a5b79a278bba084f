"""An influence map as an array, for drawing."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.native.arrays import NO_ROWS, Floats
from gumption.navigation.base import Map
from gumption.navigation.grid.cell_map import CellMap, bounds_of
from gumption.senses.influence_kernels import influence_at
from gumption.senses.influence_layers import InfluenceLayer, Influences

_CELLS_ACROSS = 128
_MAX_CELLS = 1 << 24
_ROUNDING = 1 - 1e-12


class InfluenceMap(NamedTuple):
    """What `world.influence` gives.

    `values[row, column]` is for the middle of a square cell, and row 0 has the least y.

    `bounds` is the least x and y that the cells cover, and then the greatest.
    """

    values: Floats
    bounds: tuple[float, float, float, float]
    cell_size: float


def rasterise(
    influences: Influences,
    grid: Map | None,
    maps: Mapping[str, Sequence[InfluenceLayer]],
    name: str,
    bounds: Sequence[float] | None,
    cell_size: float | None,
    level: float | None,
) -> InfluenceMap:
    if not isinstance(name, str) or name not in maps:
        raise UsageError(
            f'no kind has the influence map "{name}". {suggest(name, maps, "The maps are")}'.rstrip()
        )
    if cell_size is not None and not (isinstance(cell_size, numbers.Real) and 0 < cell_size < math.inf):
        raise UsageError(f"cell_size must be a number above 0, not {cell_size!r}")
    if level is not None and not (isinstance(level, numbers.Real) and math.isfinite(level)):
        raise UsageError(f"height must be a finite number, not {level!r}")
    if bounds is not None:
        bounds = _checked(bounds)
    elif isinstance(grid, CellMap):
        bounds = [cell for corner in bounds_of(grid) for cell in corner]
        cell_size = cell_size or grid.cell_size
    left, low, right, high = bounds or influences.reach(maps[name]) or (0.0, 0.0, 1.0, 1.0)
    size = float(cell_size or max(right - left, high - low) / _CELLS_ACROSS or 1.0)
    across, up = (max(span / size * _ROUNDING, 1.0) for span in (right - left, high - low))
    if not across * up <= _MAX_CELLS:
        raise UsageError(
            f"that would be more than {_MAX_CELLS:,} cells; raise cell_size or narrow the bounds"
        )
    width, height = math.ceil(across), math.ceil(up)
    middles = np.meshgrid(left + (np.arange(width) + 0.5) * size, low + (np.arange(height) + 0.5) * size)
    cells = np.reshape(
        [*middles, *([] if level is None else [np.full((height, width), level, np.float64)])],
        (-1, height * width),
    )
    values = influence_at(influences.field(maps[name]), NO_ROWS, cells).reshape(height, width)
    return InfluenceMap(values, (left, low, left + width * size, low + height * size), size)


def _checked(bounds: Any) -> list[float]:
    try:
        corners = np.array(bounds, np.float64)
    except (TypeError, ValueError, OverflowError):
        corners = np.empty(0)
    if corners.shape != (4,) or not np.isfinite(corners).all() or not (corners[:2] < corners[2:]).all():
        raise UsageError(f"bounds must be the least x and y and then the greatest, not {bounds!r}")
    return corners.tolist()  # type: ignore[no-any-return]
