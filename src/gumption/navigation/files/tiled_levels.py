"""Turns a Tiled or LDtk level into a grid, choosing its walls, costs and units."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Marker
from gumption.navigation.files.tiled_records import EditorObject
from gumption.navigation.files.tiled_shapes import Bounds
from gumption.navigation.files.tiled_tiles import MAX_CELLS
from gumption.navigation.grid.checks import MAX_SIDE
from gumption.navigation.grid.grid import Grid

_WALL_WORDS = frozenset(
    {"wall", "collision", "collider", "collide", "collidable", "solid", "obstacle", "blocked", "impassable"}
)
Cover = Callable[[Bounds], Ints]


@dataclass(frozen=True)
class LevelFeature:
    """One object, or all the identical tiles of one layer. `names` are what `walls` and `costs` may call it."""

    names: tuple[str, ...]
    properties: Mapping[str, Any]
    cells: Cover
    collision: Cover | None = None


@dataclass(frozen=True)
class CellMarker:
    """A marker in units of cells. `places` are those of its properties that hold points."""

    name: str
    type: str
    layer: str
    points: Floats
    properties: Mapping[str, Any]
    size: Floats | None = None
    places: Mapping[str, Floats] = field(default_factory=dict)


@dataclass
class EditorLevel:
    """Features run from the bottom layer up. `names` and `properties` are declared, but perhaps not placed."""

    record: EditorObject
    tile: float
    bounds: Bounds
    height: float
    layers: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    properties: set[str] = field(default_factory=set)
    features: list[LevelFeature] = field(default_factory=list)
    markers: list[CellMarker] = field(default_factory=list)


def check_size(record: EditorObject, width: int, height: int) -> None:
    if width * height > MAX_CELLS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_CELLS:,}" if width * height > MAX_CELLS else f"{MAX_SIDE:,} on a side"
        message = f"the map has {width:,} x {height:,} cells, and the limit is {limit}"
        raise record.error(message, "Split it into smaller maps.")


def by_value(cells: Ints, values: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(cells[order], starts)[1:], strict=True)


def grid_of(
    level: EditorLevel,
    /,
    *,
    walls: Any = None,
    costs: Any = None,
    cell_size: float | None = None,
    origin: Any = (0.0, 0.0),
    y_up: bool = False,
    neighbours: Any = 8,
    **others: Any,
) -> Grid:
    if others:
        raise UsageError(f"this kind of map has no option {_listed(list(others))}")
    size = level.tile if cell_size is None else cell_size
    if not isinstance(size, numbers.Real) or not 0 < float(size) < math.inf:
        raise UsageError(f"cell_size must be a number above 0, not {cell_size!r}")
    try:
        x, y = map(float, origin)
    except (TypeError, ValueError):
        raise UsageError(f"origin must be 2 numbers, not {origin!r}") from None
    left, top, right, bottom = bounds = level.bounds
    check_size(level.record, right - left, bottom - top)
    cells = np.ones((bottom - top, right - left))
    terrain = _terrain_costs(level, costs)
    for cover, cost in [*terrain, *((cover, 0.0) for cover in _walls(level, walls, dict(terrain)))]:
        columns, rows = (cover(bounds) - (left, top)).T
        inside = (columns >= 0) & (columns < right - left) & (rows >= 0) & (rows < bottom - top)
        cells[rows[inside], columns[inside]] = cost

    def placed(points: Any) -> tuple[tuple[float, float], ...]:
        pairs = np.reshape(points, (-1, 2)).tolist()
        return tuple((x + u * size, y + (level.height - v if y_up else v) * size) for u, v in pairs)

    def marker(source: CellMarker) -> Marker:
        extent = (
            {} if source.size is None else {"width": source.size[0] * size, "height": source.size[1] * size}
        )
        places = {key: placed(at) if at.ndim == 2 else placed(at)[0] for key, at in source.places.items()}
        properties = {**{key: float(value) for key, value in extent.items()}, **source.properties, **places}
        return Marker(source.name, source.type, placed(source.points), source.layer, properties)

    corner = placed([left, bottom if y_up else top])[0]
    grid = Grid(cells, neighbours=neighbours, cell_size=float(size), origin=corner, y_up=y_up)
    grid.markers = tuple(map(marker, level.markers))
    return grid


def _walls(level: EditorLevel, walls: Any, terrain: Mapping[Cover, float]) -> list[Cover]:
    if walls is None:
        return _conventional_walls(level, terrain)
    found: list[Cover] = []
    for choice in walls if isinstance(walls, list | tuple | set | frozenset) else [walls]:
        if isinstance(choice, Mapping):
            name = _property(level, choice, "walls")
            found += [each.cells for each in level.features if _is_set(each.properties.get(name))]
        elif choice == "collision" and (shapes := [f.collision for f in level.features if f.collision]):
            found += shapes + [each.cells for each in level.features if choice in each.names]
        else:
            name = _name(level, choice, "walls")
            found += [each.cells for each in level.features if name in each.names]
    return found


def _conventional_walls(level: EditorLevel, terrain: Mapping[Cover, float]) -> list[Cover]:
    words = set(filter(_means_wall, _all_names(level) | _all_properties(level)))
    if not words:
        hint = f"{_contents(level)} Choose with walls=NAME or a list of names, "
        hint += 'walls={"property": NAME}, walls="collision" for tiles\' shapes, or walls=[] for none.'
        raise level.record.error("the map does not say what is a wall", hint, code="walls_unknown")

    def is_wall(feature: LevelFeature) -> bool:
        said = [value for key, value in feature.properties.items() if key in words]
        return any(map(_is_set, said)) if said else not words.isdisjoint(feature.names)

    # A cost that was asked for outranks a guess from a name.
    return [each.cells for each in level.features if each.cells not in terrain and is_wall(each)]


def _terrain_costs(level: EditorLevel, costs: Any) -> list[tuple[Cover, float]]:
    if costs is None:
        return []
    if not isinstance(costs, Mapping):
        raise UsageError(f'costs must be like {{"Water": 3}} or {{"property": "cost"}}, not {costs!r}')
    if isinstance(costs.get("property"), str):
        name = _property(level, costs, "costs")
        chosen = [(f, name, f.properties[name]) for f in level.features if f.properties.get(name) is not None]
    else:
        table = {_name(level, key, "costs"): cost for key, cost in costs.items()}
        chosen = [(f, name, table[name]) for f in level.features for name in f.names if name in table]
    terrain = []
    for feature, name, value in chosen:
        try:
            cost = float(value)
        except (TypeError, ValueError, OverflowError):
            cost = math.nan
        if not cost >= 0:
            message = f'the cost of "{name}" must be a number of 0 or more, not {value!r}'
            raise level.record.error(message, "Plain ground costs 1, and 0 is a wall.")
        terrain.append((feature.cells, cost))
    return terrain


def _name(level: EditorLevel, choice: Any, option: str) -> str:
    if isinstance(choice, bool) or not isinstance(choice, str | numbers.Integral):
        raise UsageError(f"{option} takes names and whole numbers, not {choice!r}")
    if str(choice) not in _all_names(level):
        raise level.record.error(f'{option} names "{choice}", which the map does not have', _contents(level))
    return str(choice)


def _property(level: EditorLevel, choice: Mapping[Any, Any], option: str) -> str:
    if list(choice) != ["property"] or not isinstance(name := choice["property"], str):
        raise UsageError(f'{option} takes a property as {{"property": NAME}}, not {choice!r}')
    if name not in _all_properties(level):
        raise level.record.error(f'nothing in the map has the property "{name}"', _contents(level))
    return name


def _all_names(level: EditorLevel) -> set[str]:
    return {*level.layers, *level.names, *(name for each in level.features for name in each.names)} - {""}


def _all_properties(level: EditorLevel) -> set[str]:
    return level.properties.union(*(each.properties for each in level.features))


def _contents(level: EditorLevel) -> str:
    kinds = [name for name in _all_names(level) - {*level.layers} if "/" not in name and not name.isdigit()]
    parts = {"layers": level.layers, "kinds": sorted(kinds), "properties": sorted(_all_properties(level))}
    return " ".join(f"Its {what} are {_listed(names)}." for what, names in parts.items() if names)


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in dict.fromkeys(names))


def _means_wall(name: str) -> bool:
    return name.strip().casefold().removesuffix("s") in _WALL_WORDS


def _is_set(value: Any) -> bool:
    return value.strip().casefold() not in ("", "0", "false", "no") if isinstance(value, str) else bool(value)
