"""What shapes block: the cells that they cover, and the edges that their lines run along."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.files.tiled_layouts import TileLayout
from gumption.navigation.files.tiled_shapes import NO_CELLS, NO_EDGES, Bounds


class Outline(NamedTuple):
    """`inner` are the same points, kept off the far sides of their tile so as not to cover the next one."""

    points: Floats
    closed: bool
    inner: Floats


class Blocked(NamedTuple):
    """`edges` are pairs of neighbouring cells."""

    cells: Ints
    edges: Ints = NO_EDGES


def blocked_by(layout: TileLayout, outlines: list[Outline], bounds: Bounds) -> Blocked:
    shapes, edges = [], [NO_EDGES]
    for points, closed, inner in outlines:
        moves = np.flatnonzero((points[1:] != points[:-1]).any(axis=1))
        if closed or not len(moves):
            shapes.append((inner, closed))
            continue
        found = [(i, layout.edges(points[i], points[i + 1], bounds)) for i in moves]
        edges += [pairs for _, pairs in found if pairs is not None]
        for is_off_edges, run in itertools.groupby(found, lambda segment: segment[1] is None):
            if is_off_edges:
                starts = [i for i, _ in run]
                shapes.append((inner[starts[0] : starts[-1] + 2], False))
    return Blocked(_all_covered(layout, shapes, bounds), np.concatenate(edges))


def stamped(
    layout: TileLayout, cells: Ints, outlines: list[Outline], own_cells: Ints | None, bounds: Bounds
) -> Blocked:
    """The outlines are in pixels from the corner of each of `cells`. With `own_cells` they cover only those."""
    hit, edges = [NO_CELLS], [NO_EDGES]
    for first, steps in layout.alike(cells):
        corner = layout.corner(first)
        placed = [
            Outline(layout.placed(corner + points), closed, layout.placed(corner + inner))
            for points, closed, inner in outlines
        ]
        low, high = bounds[:2] - steps.max(axis=0), bounds[2:] - steps.min(axis=0)
        high = np.minimum(high, low + 2 * np.subtract(bounds[2:], bounds[:2]))
        stamp = blocked_by(layout, placed, (low[0], low[1], high[0], high[1]))
        if len(stamp.cells):
            hit.append(_repeated(stamp.cells, steps, bounds) if own_cells is None else own_cells)
        for way in np.unique(stamp.edges[:, 1] - stamp.edges[:, 0], axis=0):
            starts = stamp.edges[(stamp.edges[:, 1] - stamp.edges[:, 0] == way).all(axis=1), 0]
            starts = _repeated(starts, steps, bounds)
            edges.append(np.stack([starts, starts + way], axis=1))
    return Blocked(np.concatenate(hit), np.concatenate(edges))


def _all_covered(layout: TileLayout, shapes: list[tuple[Floats, bool]], bounds: Bounds) -> Ints:
    """Shapes may overlap, and a list of the cells of each could take far more memory than the map."""
    if len(shapes) < 2:
        return layout.covered(*shapes[0], bounds) if shapes else NO_CELLS
    corners = np.clip(np.concatenate([points for points, _ in shapes]), bounds[:2], bounds[2:])
    low = np.floor(corners.min(axis=0)).astype(np.int64) - 1
    hit = np.zeros(np.ceil(corners.max(axis=0)).astype(np.int64) + 2 - low, bool)
    for points, closed in shapes:
        hit[tuple((layout.covered(points, closed, bounds) - low).T)] = True
    cells: Ints = np.argwhere(hit) + low
    return cells


def _repeated(stamp: Ints, steps: Ints, bounds: Bounds) -> Ints:
    if len(stamp) == 1:
        return np.add(steps, stamp)
    # Large tiles overlap, and a list of every pair would take more memory than the map.
    size = np.subtract(bounds[2:], bounds[:2])
    hit = np.zeros(size, bool)
    few, many = sorted([stamp, steps], key=len)
    for step in few:
        moved = many + step - bounds[:2]
        hit[tuple(moved[((moved >= 0) & (moved < size)).all(axis=1)].T)] = True
    return np.add(np.argwhere(hit), bounds[:2])
