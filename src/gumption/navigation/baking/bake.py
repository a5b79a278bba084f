"""Checks a level and its settings, and runs the stages of a bake.

Columns 0 and 1 of the vertices are the ground plane, and column 2 is up. Triangles have two sides. The stages are
`spans.py`, `floors.py`, `rectangles.py`, `triangles.py` and `polygons.py`. They use only integers and correctly
rounded operations, so every platform makes the same mesh.
"""

from __future__ import annotations

import math
from typing import Any, Final, NamedTuple

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.errors import UsageError
from gumption.core.limits import require_room
from gumption.native.arrays import Floats, Ints
from gumption.native.maths import cos_and_sin
from gumption.navigation.baking.floors import find_floors
from gumption.navigation.baking.polygons import merge
from gumption.navigation.baking.rectangles import corner_heights, cover
from gumption.navigation.baking.spans import FLOOR, HEADROOM, HEIGHT, measure, rasterise
from gumption.navigation.baking.triangles import triangulate

MOST_COLUMNS: Final = 16_000_000
MOST_CELLS: Final = 40_000_000  # That the triangles may touch, summed over the triangles.
MOST_TRIANGLES: Final = 5_000_000
_MOST_HEIGHTS: Final = 500_000  # Of a body, from the bottom of a level to its top.
_FARTHEST: Final = 1e9
# So that rounding does not decide a radius of exactly two cells, or a slope at the limit.
_SLACK: Final = 1e-6


class Settings(NamedTuple):
    """`max_slope` is in degrees. Without a `cell_size`, `chosen_cell_size` gives one."""

    radius: float
    height: float
    climb: float
    max_slope: float
    cell_size: float | None = None


def chosen_cell_size(settings: Settings) -> float:
    if settings.cell_size is not None:
        return float(settings.cell_size)
    return max(float(settings.radius) / 3, float(settings.height) / 32)


def checked_geometry(vertices: Any, triangles: Any) -> tuple[Floats, Ints]:
    """Copies of the two, as float64 and int64 with three columns."""
    points = _rows_of_three("vertices", vertices, "numbers").astype(np.float64, order="C")
    corners = _rows_of_three("triangles", triangles, "vertex indices")
    if len(corners) > MOST_TRIANGLES:
        raise UsageError(
            f"the level has {len(corners):,} triangles, and a bake takes at most {MOST_TRIANGLES:,}"
        )
    is_index = (corners >= 0) & (corners < len(points))
    if corners.dtype.kind == "f":
        is_index &= corners == np.floor(corners)
    if not is_index.all():
        triangle, k = np.argwhere(~is_index)[0]
        raise UsageError(
            f"triangle {triangle} names vertex {corners[triangle, k]}, "
            f"but the vertices are numbered from 0 to {len(points) - 1}"
        )
    is_near = np.abs(points) <= _FARTHEST
    if not is_near.all():
        vertex, axis = np.argwhere(~is_near)[0]
        users = np.flatnonzero((corners == vertex).any(axis=1))
        where = f"vertex {vertex}, of triangle {users[0]}," if len(users) else f"vertex {vertex}"
        raise UsageError(
            f"{where} has the coordinate {points[vertex, axis]}, which must be finite and within {_FARTHEST:g} of 0"
        )
    return points, corners.astype(np.int64, order="C")


def _rows_of_three(name: str, given: Any, items: str) -> Any:
    rule = f"{name} must be rows of three {items}"
    try:
        array = np.asarray(given)
    except (TypeError, ValueError):
        raise UsageError(f"{rule}, but the rows differ in length") from None
    if array.size == 0:
        raise UsageError(f"the level has no {name}")
    if array.dtype.kind not in "iuf":
        raise UsageError(f"{rule}, but some are not numbers")
    if array.ndim != 2 or array.shape[1] != 3:
        raise UsageError(f"{rule}, not an array of shape {array.shape}")
    return array


def _check(settings: Settings) -> None:
    for name, value in settings._asdict().items():
        if not (is_real(value) and abs(value) <= _FARTHEST) and not (name == "cell_size" and value is None):
            raise UsageError(f"{name} must be a finite number, not {value!r}")
    radius, height, climb, max_slope, cell_size = settings
    for holds, rule, value in (
        (radius >= 0, "radius must be at least 0", radius),
        (height >= 1 / _FARTHEST, "height must be above 0", height),
        (0 <= climb < height, f"climb must be at least 0 and less than the height of {height}", climb),
        (0 <= max_slope < 90, "max_slope must be at least 0 and less than 90 degrees", max_slope),
        (cell_size is None or cell_size >= 1 / _FARTHEST, "cell_size must be above 0", cell_size),
    ):
        if not holds:
            raise UsageError(f"{rule}, not {value}")


def _size(extent: list[float], triangles: int, cell: float) -> tuple[int, int, int]:
    """The width and depth of the grid, and a bound on the number of cells that the triangles touch."""
    width, depth = (int((extent[3 + axis] - extent[axis]) / cell) + 4 for axis in range(2))
    return width, depth, int(extent[6] / cell / cell + 2 * extent[7] / cell) + 4 * triangles + 1


def _checked_size(extent: list[float], triangles: int, cell: float) -> tuple[int, int, int]:
    def fits(size: float) -> bool:
        width, depth, cells = _size(extent, triangles, size)
        return width * depth <= MOST_COLUMNS and cells <= MOST_CELLS

    width, depth, cells = _size(extent, triangles, cell)
    if fits(cell):
        require_room("map_cells", max(width * depth, cells // 4))
        return width, depth, cells
    sizes = (float(f"{digits}e{power}") for power in range(-10, 20) for digits in range(10, 100))
    excess = (
        f"has {width:,} by {depth:,} columns, and a bake takes at most {MOST_COLUMNS:,} in all"
        if width * depth > MOST_COLUMNS
        else f"has triangles that touch up to {cells:,} cells, and a bake takes at most {MOST_CELLS:,}"
    )
    raise UsageError(
        f"with a cell_size of {cell:g} the level {excess}; cell_size={next(filter(fits, sizes)):g} would do"
    )


def bake(vertices: Floats, triangles: Ints, settings: Settings) -> tuple[Floats, Ints, Ints]:
    """The points, corners and starts of the mesh on which a body's centre can be, for `checked_geometry`.

    Polygon p is `corners[starts[p] : starts[p + 1]]`. It is convex and anticlockwise, meets its neighbours at whole
    edges, and is within about a quarter of the body's height of the floor, or a little more beside a step. Its outline
    is within two cells of the radius from the walls, and never reaches them.
    """
    _check(settings)
    radius, height, climb, max_slope = map(float, settings[:4])
    cell, extent = chosen_cell_size(settings), measure(vertices, triangles).tolist()
    if extent[5] - extent[2] > _MOST_HEIGHTS * height:
        raise UsageError(
            f"the level is {extent[5] - extent[2]:g} high, which is more than {_MOST_HEIGHTS:,} times "
            f"the height of {height:g}"
        )
    width, depth, cells = _checked_size(extent, len(triangles), cell)
    origin, units = np.array(extent[:3]), np.array([cell, cell, height / HEIGHT])
    least_cosine = cos_and_sin(max_slope * (math.pi / 180))[0] * (1 - _SLACK)
    firsts, spans = rasterise(vertices, triangles, origin, units, width, depth, least_cosine, cells)
    step = min(math.ceil(climb / height * HEIGHT), HEADROOM - 1)
    links, kept, levels = find_floors(firsts, spans, width, step, radius / cell * (1 - _SLACK))
    if not kept.any():
        why = (
            f"no floor with a height of {height:g} above it is wide enough for a radius of {radius:g} "
            f"in cells of {cell:g}"
            if (spans[:, FLOOR] >= 0).any()
            else f"every triangle has no area or is steeper than the max_slope of {max_slope:g} degrees"
        )
        raise UsageError(
            f"the level has no walkable floor: {why}; check which axis is up, and the level's scale"
        )
    heights, lows, highs = corner_heights(links, levels)
    points, corners, starts = cover(firsts, width, links, kept, heights)
    # The floor stops at least a cell short of a wall, and 1.4 cells once the radius is more than one.
    outwards = 0.75 if radius < 1.9 * cell else min(max(radius / cell / 3, 1.0), 1.3)
    tails, twins = triangulate(firsts, lows, highs, width, points, corners, starts, outwards)
    points, corners, starts = merge(firsts, lows, highs, width, points, tails, twins)
    return (points - 1) * units + origin, corners, starts
