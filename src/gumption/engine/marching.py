"""What a group needs to move as one: a place for each member, and a pace that all can keep."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.core.handles import Handle, Handles, live_id, live_parts
from gumption.engine.agents import ask_without_side_effects
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.expressions.program import Program
from gumption.movement.formations.layout import Formation
from gumption.movement.formations.shapes import SHAPES, Shape
from gumption.native.arrays import Floats, Rows

# Within these, a float still tells one place from the next.
_FURTHEST, _LEAST_PITCH = 1e9, 1e-3


def formation(
    simulation: Simulation, group: Handles[Any], to: Any, shape: Shape, facing: Any, spacing: float | None
) -> Floats:
    settings = simulation.state.settings
    if not isinstance(shape, str) or shape not in SHAPES:
        raise UsageError(f"there is no shape {shape!r}. {suggest(shape, SHAPES, 'The shapes are')}".rstrip())
    if isinstance(to, Handle):
        live_id(to, simulation.state)
        to = to["pos"]
    to = _vector(to, "to", settings.dimensions)
    if facing is not None:
        facing = _vector(facing, "facing", settings.dimensions)
        if not facing[list(settings.ground)].any():
            raise UsageError(f"facing must be a direction along the ground, not {tuple(facing.tolist())}")
    radii, views = np.zeros(len(group)), np.full(len(group), simulation.world_map, object)
    for table, _, members in live_parts(group):
        if (body := simulation.definitions.kinds[table.name].body) is not None:
            radii[members], views[members] = body.radius, body.world_map
    spacing = None if spacing is None else _spacing(spacing, radii)
    if len(group) == 0:
        return np.empty((0, settings.dimensions))
    positions = group["pos"]
    if len(lost := np.flatnonzero(~(np.abs(positions) <= _FURTHEST).all(axis=1))):
        where = tuple(positions[lost[0]].tolist())
        raise UsageError(
            f"member {lost[0]} of the group is at {where}, which is not within 1e9 of the origin"
        )
    return Formation(simulation.world_map, views, positions, radii, to, facing, spacing).lay_out(shape)


def _is_in_range(number: Any) -> bool:
    return isinstance(number, numbers.Real) and number <= _FURTHEST and not number < -_FURTHEST


def _vector(given: Any, name: str, dimensions: int) -> Floats:
    try:
        cells = list(given)
    except TypeError:
        cells = []
    if len(cells) != dimensions or not all(map(_is_in_range, cells)):
        raise UsageError(f"{name} must be {dimensions} numbers from -1e9 to 1e9, not {given!r}")
    return np.array(cells, np.float64)


def _spacing(given: Any, radii: Floats) -> float:
    if not isinstance(given, numbers.Real) or given < 0 or not _is_in_range(given):
        raise UsageError(f"spacing must be a number from 0 to 1e9, not {given!r}")
    if (2 * radii + float(given) < _LEAST_PITCH).any():
        raise UsageError(
            f"spacing must be at least {_LEAST_PITCH} for members without a radius, not {given!r}"
        )
    return float(given)


def slowest_speed(simulation: Simulation, ids: Floats) -> float:
    def ask(kind: Kind, rows: Rows) -> list[float]:
        if kind.body is None or kind.body.is_player:
            return [math.inf] * len(rows)
        return Program(simulation.view, kind.table, [kind.body.speed]).run(rows)[0].tolist()  # type: ignore[no-any-return]

    return min(ask_without_side_effects(simulation, ids, ask), default=math.inf)
