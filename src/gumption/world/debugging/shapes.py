"""What agents see, remember and intend, as shapes that any renderer can draw."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from gumption.core.drawing import Shape, ShapeType
from gumption.core.errors import UsageError, suggest
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats
from gumption.world.debugging.kind_view import KindView

Box: TypeAlias = tuple[float, float, float, float]

CALM, SUSPICIOUS, ALERT = (240, 205, 70), (245, 135, 20), (225, 40, 40)
_PATH = "#2f8fdd"
_MEMORY_RADIUS = 0.5
_FARTHEST_SIGHT = 1e6


def awareness_colours(awareness: Floats) -> list[list[int]]:
    """From yellow to red, as awareness grows."""
    levels = np.nan_to_num(awareness)
    channels = [np.interp(levels, (0, 0.4, 1), stops) for stops in zip(CALM, SUSPICIOUS, ALERT, strict=True)]
    return np.rint(channels).astype(int).T.tolist()  # type: ignore[no-any-return]


def collect(simulation: Simulation, ids: Floats | None, layers: Any, view: Any) -> list[Shape]:
    """From the bottom layer to the top."""
    wanted, box = _checked_layers(layers), _checked_view(view)
    if ids is None:
        kinds = [KindView(simulation, name) for name in simulation.definitions.kinds]
    else:
        kinds = [KindView(simulation, kind.name, rows) for kind, rows in simulation.living(ids)]
    shapes = [
        shape
        for layer, draw in _LAYER_BUILDERS.items()
        if layer in wanted
        for kind in kinds
        if kind.count
        for shape in draw(kind, box)
    ]
    if "game" in wanted:
        state, owners = simulation.state, None if ids is None else set(ids.tolist())
        marks = state.drawing.at(state.tick)
        shapes += [mark.shape() for mark in marks if owners is None or mark.entity in owners]
    return shapes if box is None else [shape for shape in shapes if _touches(shape, box)]


def _cones(kind: KindView, box: Box | None) -> Iterator[Shape]:
    if not kind.sight_range:
        return
    reach = min(kind.sight_range, _FARTHEST_SIGHT)
    # Culled first, since casting rays is the costly part.
    near = _in_view(box, kind.positions - reach, kind.positions + reach)
    if (kind := kind.subset(near)).count:
        for entity, place, cone, tint in zip(
            kind.ids, kind.places, kind.cones(reach), awareness_colours(kind.awareness()), strict=True
        ):
            if np.isfinite(cone).all():
                corners = np.hstack([cone, np.tile(place[2:], (len(cone), 1))])
                yield _shape("polygon", "cones", corners, _hex(tint), entity)


def _paths(kind: KindView, box: Box | None) -> Iterator[Shape]:
    if not (paths := kind.paths()):
        return
    corners, starts = np.concatenate([*paths.values()])[:, :2], np.cumsum([0, *map(len, paths.values())])[:-1]
    low, high = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
    for (entity, path), shown in zip(paths.items(), _in_view(box, low, high).tolist(), strict=True):
        if shown and len(path) >= 2:
            yield _shape("path", "paths", path, _PATH, entity)


def _memories(kind: KindView, box: Box | None) -> Iterator[Shape]:
    for index, places, awareness in kind.memories():
        entity = kind.ids[index]
        for place, tint in zip(places, awareness_colours(awareness), strict=True):
            if np.isfinite(line := np.array([kind.places[index], place])).all():
                yield _shape("line", "memories", line, _hex(tint), entity)
                yield _shape("circle", "memories", line[1:], _hex(tint), entity, _MEMORY_RADIUS)


_LAYER_BUILDERS: dict[str, Callable[[KindView, Box | None], Iterator[Shape]]] = {
    "cones": _cones,
    "paths": _paths,
    "memories": _memories,
}
LAYERS = (*_LAYER_BUILDERS, "game")


def _shape(
    type_: ShapeType, layer: str, points: Floats, color: str, entity: int, radius: float | None = None
) -> Shape:
    xs, ys, *rest = points.T.tolist()
    heights = tuple(rest[0]) if rest and all(map(math.isfinite, rest[0])) else None
    return Shape(type_, layer, tuple(zip(xs, ys, strict=True)), color, radius, None, entity, heights)


def _hex(channels: list[int]) -> str:
    return f"#{bytes(channels).hex()}"


def _in_view(box: Box | None, low: Floats, high: Floats) -> np.ndarray:
    """Which of some bounding boxes are finite, and overlap the view."""
    fits = np.isfinite(low) & np.isfinite(high)
    if box is not None:
        fits &= (high >= box[:2]) & (low <= box[2:])
    return np.asarray(fits.all(axis=1))


def _touches(shape: Shape, box: Box) -> bool:
    (xs, ys), reach = zip(*shape.points, strict=True), shape.radius or 0.0
    return bool(
        min(xs) - reach <= box[2]
        and max(xs) + reach >= box[0]
        and min(ys) - reach <= box[3]
        and max(ys) + reach >= box[1]
    )


def _checked_layers(layers: Any) -> list[str]:
    names = list(layers) if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    for name in names:
        if name not in LAYERS:
            raise UsageError(f'there is no layer "{name}". {suggest(str(name), LAYERS, "The layers are")}')
    return names


def _checked_view(view: Any) -> Box | None:
    if view is None:
        return None
    try:
        x0, y0, x1, y1 = map(float, view)
        if x0 <= x1 and y0 <= y1:
            return x0, y0, x1, y1
    except (TypeError, ValueError, OverflowError):
        pass
    raise UsageError(f"view must be (x0, y0, x1, y1), with the lower corner first, not {view!r}")
