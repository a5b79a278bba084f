"""Methods that edit a world's map and ask about it."""

import math
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import numpy as np

from gumption.core.errors import UsageError
from gumption.engine.commands.base import Point, about
from gumption.navigation import queries
from gumption.navigation.base import Map, queries_of
from gumption.navigation.editable import records_of
from gumption.navigation.edits import AREAS, LINKS, OBSTACLES
from gumption.navigation.grid.cell_map import CellMap, bounds_of
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.grid.platforms import MOST_JUMPED
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.statuses import PathStatus
from gumption.server.method import Call, InWorld, method

# A link, or a corner of an area, takes about as much memory as this many cells.
_CELLS_PER_RECORD = 16
_RECORDS_PER_OBSTACLE = 16

Radius = Annotated[float, about("The agent's radius.")]
Costs = Annotated[
    dict[str, float] | None, about("The agent's own prices for terrains and types of link. 0 forbids one.")
]


class MapEdit(InWorld, kw_only=True):
    cost: Annotated[
        bool | float | str | list[float | str],
        about("A cost or a terrain's name. 0 or false makes a wall. Points may have one each."),
    ]
    points: Annotated[list[Point] | None, about("A point in each cell to change.")] = None
    area: Annotated[list[Point] | None, about("Or two opposite corners of a rectangle.")] = None


class EdgeEdit(InWorld, kw_only=True):
    a: Point
    b: Point
    blocked: Annotated[bool, about("False opens the edge.")] = True
    opaque: Annotated[bool, about("Whether it blocks sight too.")] = True


class Line(InWorld, kw_only=True):
    start: Point
    end: Point


class NewLink(Line, kw_only=True):
    type: Annotated[str, about("The name that `costs` and `on_link` know it by.")] = "jump"
    cost: Annotated[float | None, about("By default, its length.")] = None
    both_ways: bool = False
    capacity: Annotated[int | None, about("How many agents it takes at once. By default, any number.")] = None


class OneRecord(InWorld, kw_only=True):
    id: Annotated[int, about("What adding it gave.")]


class NewArea(InWorld, kw_only=True):
    outline: list[Point]
    terrain: Annotated[str, about("The name of one of the mesh's terrains.")]


class NewObstacle(InWorld, kw_only=True):
    centre: Point
    opaque: Annotated[bool, about("Whether it blocks sight.")] = True


class NewBox(NewObstacle, kw_only=True):
    size: Annotated[list[float], about("Its length along each axis.", min_length=2, max_length=3)]
    angle: Annotated[float, about("Degrees about the axis that is up.")] = 0.0


class NewCylinder(NewObstacle, kw_only=True):
    radius: float
    height: Annotated[float | None, about("On a 3D level, how tall it is. By default, as a body.")] = None


class ObstacleMove(OneRecord, kw_only=True):
    centre: Point
    angle: Annotated[float | None, about("By default, it keeps the one that it has.")] = None


class Jump(InWorld, kw_only=True):
    jump_height: Annotated[float, about("How far up a jump goes, in the map's units.", ge=0)]
    jump_reach: Annotated[float, about("How far across.", ge=0)]


class SomePoints(InWorld, kw_only=True):
    points: list[Point]


class ReachQuery(InWorld, kw_only=True):
    start: Point
    max_cost: float
    radius: Radius = 0.0
    costs: Costs = None


class ViewQuery(InWorld, kw_only=True):
    point: Point
    radius: Annotated[float, about("How far it sees.")]


class FogQuery(InWorld, kw_only=True):
    faction: str


class PathQuery(InWorld, kw_only=True):
    start: Point
    goal: Point
    radius: Radius = 0.0
    smooth: Annotated[bool | None, about("Whether to cut corners. By default, as the map does.")] = None
    partial: Annotated[bool, about("For a goal out of reach, lead to the nearest place.")] = False
    budget: Annotated[int | None, about("The most steps of search.")] = None
    costs: Costs = None


class Terrain(TypedDict):
    name: str
    cost: float
    opaque: bool


class MapInfo(TypedDict):
    """The keys from `bounds` on are a grid's, and the last two a hex grid's. `bounds` is two opposite corners."""

    type: str
    dimensions: int
    terrains: list[Terrain]
    bounds: NotRequired[list[list[float]]]
    width: NotRequired[int]
    height: NotRequired[int]
    cell_size: NotRequired[float]
    y_up: NotRequired[bool]
    orientation: NotRequired[str]
    stagger: NotRequired[str]


class ThinWall(TypedDict):
    """`a` and `b` are the centres of the cells on its two sides."""

    a: list[float]
    b: list[float]
    opaque: bool


class Link(TypedDict):
    id: int
    start: list[float]
    end: list[float]
    type: str
    cost: float
    both_ways: bool
    capacity: int | None
    is_open: bool


class Area(TypedDict):
    id: int
    terrain: str
    outline: list[list[float]]


class Obstacle(TypedDict):
    """A cylinder's `size` is that of the box round it."""

    id: int
    shape: Literal["box", "cylinder"]
    centre: list[float]
    size: list[float]
    angle: float
    opaque: bool


class Reachable(TypedDict):
    points: list[list[float]]
    costs: list[float]


class PathLink(TypedDict):
    """The leg of a path from `points[leg]`, counting from 0, to the next point."""

    leg: int
    id: int
    type: str
    start: list[float]
    end: list[float]


class Path(TypedDict):
    status: PathStatus
    points: list[list[float]]
    length: float
    cost: float
    steps: int
    links: list[PathLink]


@method("map.info", MapInfo)
def info(call: Call, params: InWorld) -> Any:
    """The map's type and terrains, and a grid's layout."""
    level = _map(call)
    answer: dict[str, Any] = {"type": type(level).__name__, "dimensions": level.dimensions}
    answer["terrains"] = call.writer.records(level.terrains.values())
    if isinstance(level, CellMap):
        keys = ["width", "height", "cell_size", "y_up"] + ["orientation", "stagger"] * isinstance(
            level, HexGrid
        )
        answer |= {"bounds": call.writer.value(bounds_of(level))} | {key: getattr(level, key) for key in keys}
    return answer


@method("map.edit", bool)
def edit(call: Call, params: MapEdit) -> bool:
    """Change the cost or the terrain of some cells of a grid."""
    grid = _grid(call, "can have it edited")
    if params.points is not None and params.area is None:
        if params.points:
            grid.set_cells(params.points, params.cost)
    elif params.points is None and len(area := params.area or []) == 2 and not isinstance(params.cost, list):
        grid.set_area(area[0], area[1], params.cost)
    else:
        raise UsageError("give either `points`, or an `area` of two corners and one cost")
    return True


@method("map.set_edge", bool)
def set_edge(call: Call, params: EdgeEdit) -> bool:
    """Shut or open the edge between the neighbouring cells that `a` and `b` are in."""
    _grid(call, "has thin walls").set_edge(params.a, params.b, params.blocked, opaque=params.opaque)
    return True


@method("map.thin_walls", list[ThinWall])
def thin_walls(call: Call, params: InWorld) -> Any:
    """A grid's shut edges."""
    return call.writer.records(_grid(call, "has thin walls").thin_walls)


@method("map.add_link", int)
def add_link(call: Call, params: NewLink) -> int:
    """Add a way that is not walked, such as a jump, and give its id."""
    _require_room(call, 1)
    options = {key: getattr(params, key) for key in ("type", "cost", "both_ways", "capacity")}
    return _map(call).add_link(params.start, params.end, **options)


@method("map.shut_link", bool)
def shut_link(call: Call, params: OneRecord) -> bool:
    """Let nobody enter a link until it is opened. Those who are on it go on."""
    _map(call).shut_link(params.id)
    return True


@method("map.open_link", bool)
def open_link(call: Call, params: OneRecord) -> bool:
    """Open a link that was shut."""
    _map(call).open_link(params.id)
    return True


@method("map.remove_link", bool)
def remove_link(call: Call, params: OneRecord) -> bool:
    """Remove a link. Its id is not used again."""
    _map(call).remove_link(params.id)
    return True


@method("map.links", list[Link])
def links(call: Call, params: InWorld) -> Any:
    """The links, in order of id."""
    return call.writer.records(_map(call).links)


@method("map.link_platforms", int)
def link_platforms(call: Call, params: Jump) -> int:
    """See a grid of squares from the side, make its jumps, drops and ladders, and give the number of links."""
    if not isinstance(grid := _map(call), Grid):
        raise UsageError("only a world whose map is a grid of squares has platforms")
    is_wall = grid.terrain_cells == list(grid.terrains).index("wall")
    ledges = int((~is_wall[:-1] & is_wall[1:]).sum()) + grid.width
    height, reach = (
        math.ceil(min(length / grid.cell_size, MOST_JUMPED))
        for length in (params.jump_height, params.jump_reach)
    )
    call.limits.require("search_expansions", ledges * (height + 1) * (2 * reach + 1))
    # How many links there will be is known only once they are made.
    trial = grid.copy().link_platforms(params.jump_height, params.jump_reach)
    _require_room(call, len(trial.links) - len(grid.links))
    return len(grid.link_platforms(params.jump_height, params.jump_reach).links)


@method("map.add_area", int)
def add_area(call: Call, params: NewArea) -> int:
    """Give the part of a mesh inside an outline a terrain, and give the area's id."""
    _require_room(call, len(params.outline))
    return _mesh(call).add_area(params.outline, params.terrain)


@method("map.remove_area", bool)
def remove_area(call: Call, params: OneRecord) -> bool:
    """Remove an area of a mesh."""
    _mesh(call).remove_area(params.id)
    return True


@method("map.areas", list[Area])
def areas(call: Call, params: InWorld) -> Any:
    """A mesh's areas, in order of id. A later one covers an earlier."""
    return call.writer.records(_mesh(call).areas)


@method("map.add_box", int)
def add_box(call: Call, params: NewBox) -> int:
    """Stand a box on a mesh, and give the obstacle's id."""
    mesh = _mesh(call, "obstacles")
    _require_room(call, _RECORDS_PER_OBSTACLE)
    return mesh.add_box(params.centre, params.size, angle=params.angle, opaque=params.opaque)


@method("map.add_cylinder", int)
def add_cylinder(call: Call, params: NewCylinder) -> int:
    """Stand a cylinder on a mesh, and give the obstacle's id."""
    mesh = _mesh(call, "obstacles")
    _require_room(call, _RECORDS_PER_OBSTACLE)
    return mesh.add_cylinder(params.centre, params.radius, height=params.height, opaque=params.opaque)


@method("map.move_obstacle", bool)
def move_obstacle(call: Call, params: ObstacleMove) -> bool:
    """Move or turn an obstacle."""
    _mesh(call, "obstacles").move_obstacle(params.id, params.centre, angle=params.angle)
    return True


@method("map.remove_obstacle", bool)
def remove_obstacle(call: Call, params: OneRecord) -> bool:
    """Remove an obstacle. Its id is not used again."""
    _mesh(call, "obstacles").remove_obstacle(params.id)
    return True


@method("map.obstacles", list[Obstacle])
def obstacles(call: Call, params: InWorld) -> Any:
    """A mesh's obstacles, in order of id."""
    return call.writer.records(_mesh(call, "obstacles").obstacles)


@method("map.terrain_at", list[str])
def terrain_at(call: Call, params: SomePoints) -> list[str]:
    """The name of the terrain at each point. Outside the map it is `wall`."""
    level = _map(call)
    for index, point in enumerate(params.points):
        if len(point) != level.dimensions or not all(map(math.isfinite, point)):
            raise UsageError(f"point {index} must be {level.dimensions} finite numbers, not {point}")
    points, names = np.array(params.points, np.float64).reshape(-1, level.dimensions), list(level.terrains)
    if isinstance(level, BakedMesh) and level.up == "y":
        points = np.ascontiguousarray(points[:, [0, 2, 1]])  # Its kernels take the height last.
    return [names[number] for number in queries.terrain(queries_of(level, 1), points).tolist()]


@method("map.reachable", Reachable)
def reachable(call: Call, params: ReachQuery) -> Any:
    """The places that can be reached for `max_cost` or less, cheapest first and beginning with the start."""
    found = _map(call).reachable(params.start, params.max_cost, radius=params.radius, costs=params.costs)
    return call.writer.value(found._asdict())


@method("map.line_of_sight", bool)
def line_of_sight(call: Call, params: Line) -> bool:
    """Whether nothing opaque is in the way."""
    return _map(call).line_of_sight(params.start, params.end)


@method("map.field_of_view", list[list[int]])
def field_of_view(call: Call, params: ViewQuery) -> Any:
    """The column and row, counting from 0, of each cell of a grid that is in sight of a point."""
    seen = _grid(call, "has fields of view").field_of_view(params.point, params.radius)
    return np.argwhere(seen)[:, ::-1].tolist()


@method("map.visible", list[list[int]])
def visible(call: Call, params: FogQuery) -> Any:
    """The fog of war, row by row: 2 where the faction sees, 1 where it has seen since the first such call, else 0."""
    return call.world.visible(params.faction).tolist()


@method("path.find", Path)
def find_path(call: Call, params: PathQuery) -> Any:
    """A cheapest path on the world's map."""
    options = {key: getattr(params, key) for key in ("radius", "smooth", "partial", "budget", "costs")}
    path = _map(call).find_path(params.start, params.goal, **options)
    facts = {"status": path.status, "points": path.array, "length": path.length, "cost": path.cost}
    return call.writer.value(facts) | {"steps": path.steps, "links": call.writer.records(path.links)}


def _map(call: Call) -> Map:
    if (level := call.world.map) is None:
        raise UsageError("this world has no map. Give one to world.create.")
    return level


def _grid(call: Call, ability: str) -> CellMap:
    if not isinstance(grid := call.world.map, CellMap):
        raise UsageError(f"only a world whose map is a grid {ability}")
    return grid


def _mesh(call: Call, parts: str = "areas") -> NavMesh:
    if not isinstance(mesh := call.world.map, NavMesh):
        raise UsageError(f"only a world whose map is a navigation mesh has {parts}. On a grid, use map.edit.")
    return mesh


def _require_room(call: Call, added: int) -> None:
    records = records_of(_map(call))
    # Id 0 is no link or area: it holds the last id.
    held = len(records[LINKS]) - (0 in records[LINKS])
    held += sum(len(record) // 2 for record in records[AREAS].values())
    held += _RECORDS_PER_OBSTACLE * (len(records[OBSTACLES]) - (0 in records[OBSTACLES]))
    call.limits.require("map_cells", _CELLS_PER_RECORD * (held + added))
