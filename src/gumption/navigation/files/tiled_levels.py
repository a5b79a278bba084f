"""Turns a Tiled or LDtk level into a grid, choosing its walls, costs, terrain and units."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gumption.core.arguments import int_if_whole
from gumption.core.errors import UsageError, suggest
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Marker
from gumption.navigation.files.tiled_barriers import Blocked
from gumption.navigation.files.tiled_layouts import TileLayout
from gumption.navigation.files.tiled_records import EditorObject
from gumption.navigation.files.tiled_shapes import Bounds
from gumption.navigation.files.tiled_tiles import MAX_CELLS
from gumption.navigation.grid.cell_map import CellMap, rows_of, shut_edges, store_of
from gumption.navigation.grid.checks import MAX_SIDE, checked_cell_size, coded_terrain
from gumption.navigation.grid.edges import OPAQUE, SEE_THROUGH
from gumption.navigation.terrain import BUILT_IN, Terrain

_WALL_WORDS = frozenset(
    {"wall", "collision", "collider", "collide", "collidable", "solid", "obstacle", "blocked", "impassable"}
)
Cover = Callable[[Bounds], Ints]
Barrier = Callable[[Bounds], Blocked]


@dataclass(frozen=True, eq=False)
class LevelFeature:
    """One object, or all the identical tiles of one layer. `names` are what the options may call it."""

    names: tuple[str, ...]
    properties: Mapping[str, Any]
    cells: Cover
    collision: Barrier | None = None
    line: Barrier | None = None

    def blocked(self, bounds: Bounds) -> Blocked:
        return self.line(bounds) if self.line else Blocked(self.cells(bounds))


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
    id: int | str | None = None


@dataclass
class EditorLevel:
    """Features run from the bottom layer up. `names` and `properties` are declared, but perhaps not placed."""

    record: EditorObject
    layout: TileLayout
    extent: Bounds
    height: float
    layers: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    properties: set[str] = field(default_factory=set)
    features: list[LevelFeature] = field(default_factory=list)
    markers: list[CellMarker] = field(default_factory=list)

    @property
    def tile(self) -> float:
        """A cell's size in pixels."""
        return float(self.layout.unit[0])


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
    terrain: Any = None,
    cell_size: float | None = None,
    origin: Any = (0.0, 0.0),
    y_up: bool = False,
    neighbours: Any = None,
    **others: Any,
) -> CellMap:
    if others:
        raise UsageError(f"this kind of map has no option {_listed(list(others))}")
    size = level.tile if cell_size is None else checked_cell_size(cell_size)
    try:
        x, y = map(float, origin)
    except (TypeError, ValueError):
        raise UsageError(f"origin must be 2 numbers, not {origin!r}") from None
    layout, bounds = level.layout, level.layout.bounds(level.extent)
    check_size(level.record, bounds[2] - bounds[0], bounds[3] - bounds[1])
    named, legend = _terrains(level, terrain)
    cells, edges = _painted(level, bounds, walls, _costs(level, costs) | named, legend)

    def scaled(pairs: Any) -> tuple[tuple[float, float], ...]:
        return tuple((x + u * size, y + (level.height - v if y_up else v) * size) for u, v in pairs)

    def placed(points: Floats) -> tuple[tuple[float, float], ...]:
        return scaled(layout.in_world(np.reshape(points, (-1, 2))).tolist())

    def marker(source: CellMarker) -> Marker:
        extent = (
            {} if source.size is None else {"width": source.size[0] * size, "height": source.size[1] * size}
        )
        places = {key: placed(at) if at.ndim == 2 else placed(at)[0] for key, at in source.places.items()}
        properties = {**{key: float(value) for key, value in extent.items()}, **source.properties, **places}
        return Marker(source.name, source.type, placed(source.points), source.layer, properties, source.id)

    left, top, _, bottom = layout.box(bounds)
    corner = scaled([(left, bottom if y_up else top)])[0]
    grid = layout.grid(cells, bounds, neighbours, cell_size=size, origin=corner, y_up=y_up, terrain=legend)
    _shut(grid, edges)
    grid.markers = tuple(map(marker, level.markers))
    return grid


def _painted(
    level: EditorLevel,
    bounds: Bounds,
    walls: Any,
    ground: Mapping[LevelFeature, float],
    legend: Mapping[Any, Terrain],
) -> tuple[Floats, list[tuple[Ints, float]]]:
    """The grid's cells, and the pairs of them that thin walls part. `ground` has costs and keys of `legend`."""
    cells, edges = np.ones((bounds[3] - bounds[1], bounds[2] - bounds[0])), []

    def paint(blocked: Blocked, value: float) -> None:
        at, pairs = blocked.cells - bounds[:2], blocked.edges - bounds[:2]
        columns, rows = at[((at >= 0) & (at < cells.shape[::-1])).all(axis=1)].T
        cells[rows, columns] = value
        if len(pairs):
            is_clear = value in legend and not legend[value].opaque
            inside = ((pairs >= 0) & (pairs < cells.shape[::-1])).all(axis=(1, 2))
            edges.append((pairs[inside], SEE_THROUGH if is_clear else OPAQUE))

    for feature in level.features:
        if (value := ground.get(feature)) is not None:
            blocks = (legend[value].cost if value in legend else value) in (0, math.inf)
            paint(feature.blocked(bounds) if blocks else Blocked(feature.cells(bounds)), value)
    if walls is None:
        barriers = _conventional_walls(level, ground, any(not terrain.cost for terrain in legend.values()))
    else:
        barriers = _walls(level, walls)
    for barrier in barriers:
        paint(barrier(bounds), 0.0)
    if (beyond := level.layout.beyond(level.extent)) is not None:
        cells[beyond] = 0.0
    return cells, edges


def _shut(grid: CellMap, edges: list[tuple[Ints, float]]) -> None:
    """As `set_edge` would, but in one edit."""
    if not edges:
        return
    store = store_of(grid)
    index = rows_of(grid, np.arange(store.ground.size))
    shut = {
        store.edge_place(a, b): value
        for pairs, value in edges
        for a, b in index[pairs[..., 1], pairs[..., 0]].tolist()
    }
    if places := sorted(place for place in shut if place is not None):
        shut_edges(grid, np.array(places), np.array([shut[place] for place in places], np.float64))


def _walls(level: EditorLevel, walls: Any) -> list[Barrier]:
    found: list[Barrier] = []
    for choice in walls if isinstance(walls, list | tuple | set | frozenset) else [walls]:
        if isinstance(choice, Mapping):
            name = _property(level, choice, "walls")
            found += [each.blocked for each in level.features if _is_set(each.properties.get(name))]
        elif choice == "collision" and (shapes := [f.collision for f in level.features if f.collision]):
            found += shapes + [each.blocked for each in level.features if choice in each.names]
        else:
            name = _name(level, choice, "walls")
            found += [each.blocked for each in level.features if name in each.names]
    return found


def _conventional_walls(
    level: EditorLevel, ground: Mapping[LevelFeature, float], has_impassable: bool
) -> list[Barrier]:
    words = set(filter(_means_wall, _all_names(level) | _all_properties(level)))
    if not words and not has_impassable:
        hint = f"{_contents(level)} Choose with walls=NAME or a list of names, "
        hint += 'walls={"property": NAME}, walls="collision" for tiles\' shapes, or walls=[] for none.'
        raise level.record.error("the map does not say what is a wall", hint, code="walls_unknown")

    def is_wall(feature: LevelFeature) -> bool:
        said = [value for key, value in feature.properties.items() if key in words]
        return any(map(_is_set, said)) if said else not words.isdisjoint(feature.names)

    # A cost or terrain that was asked for outranks a guess from a name.
    return [each.blocked for each in level.features if each not in ground and is_wall(each)]


def _terrains(level: EditorLevel, terrain: Any) -> tuple[dict[LevelFeature, float], dict[Any, Terrain]]:
    """The key in the legend of each feature that has a terrain, and the legend."""
    by_property = None
    if isinstance(terrain, Mapping) and isinstance(terrain.get("property"), str):
        by_property = _property(level, {"property": terrain["property"]}, "terrain")
        terrain = {key: given for key, given in terrain.items() if key != "property"}
    codes, legend = coded_terrain(terrain, characters=False)
    table, names = {}, _all_names(level)
    for key, code in codes.items():
        # A key that only describes a terrain must say so, or a misspelt layer would pass for one.
        is_named = not isinstance(terrain[key], Mapping) or "name" in terrain[key]
        if key in names or key != legend[code].name or not (by_property or is_named):
            table[_name(level, key, "terrain")] = code
    chosen = {each: table[name] for each in level.features for name in each.names if name in table}
    if by_property:
        legend = {-1 - number: built_in for number, built_in in enumerate(BUILT_IN)} | legend
        known = {described.name: code for code, described in legend.items()}
        for each in level.features:
            if (name := each.properties.get(by_property)) in (None, ""):
                continue
            if not isinstance(name, str) or name not in known:
                message = f'the property "{by_property}" is {repr(name)[:40]}, which is no terrain'
                hint = f'Describe it beside "property". {suggest(str(name), known, "There are")}'
                raise level.record.error(message, hint)
            chosen[each] = known[name]
        legend = {code: each for code, each in legend.items() if code in {*codes.values(), *chosen.values()}}
    return chosen, legend


def _costs(level: EditorLevel, costs: Any) -> dict[LevelFeature, float]:
    if costs is None:
        return {}
    if not isinstance(costs, Mapping):
        raise UsageError(f'costs must be like {{"Water": 3}} or {{"property": "cost"}}, not {costs!r}')
    if isinstance(costs.get("property"), str):
        name = _property(level, costs, "costs")
        chosen = [(f, name, f.properties[name]) for f in level.features if f.properties.get(name) is not None]
    else:
        table = {_name(level, key, "costs"): cost for key, cost in costs.items()}
        chosen = [(f, name, table[name]) for f in level.features for name in f.names if name in table]
    ground = {}
    for feature, name, value in chosen:
        try:
            cost = float(value)
        except (TypeError, ValueError, OverflowError):
            cost = math.nan
        if not cost >= 0:
            message = f'the cost of "{name}" must be a number of 0 or more, not {value!r}'
            raise level.record.error(message, "Plain ground costs 1, and 0 is a wall.")
        ground[feature] = cost
    return ground


def _name(level: EditorLevel, choice: Any, option: str) -> str:
    choice = int_if_whole(choice)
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
