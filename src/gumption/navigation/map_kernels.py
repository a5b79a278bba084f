"""What a kind of map gives to kernels. `queries.py` and `routes.py` run these over batches."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from gumption.native.arrays import Floats, Ints, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.link_graph import LinkGraph

# One search takes (starts, goals, which of them, radius, smooth, partial, budget, worker), and gives its status,
# points, steps and cost. Searches that run at the same time have different workers, counted from 0.
ROUTE_PARAMETERS = "f8[:, ::1], f8[:, ::1], i8, f8, b1, b1, i8, i8"
ROUTE_RESULTS = "(i8, f8[:, ::1], i8, f8)"

# A tree of routes takes (starts, one goal, radius, budget). It gives its nodes' points, the node that each leads
# to, their costs to the goal, and the steps. The first nodes are the starts.
TREE_PARAMETERS = "f8[:, ::1], f8[:, ::1], f8, i8"
TREE_RESULTS = "(f8[:, ::1], i8[::1], f8[::1], i8)"
ROOT, NO_ROUTE = -1, -2  # What the goal leads to, and a start that is left to its own search.

# It takes a point's x, y and height, and a reach. It writes rows of (x, y, direction x, direction y, length) for
# the walls near there, with the floor on their left, and counts them. The count is -1 if they do not fit.
WALLS_NEAR = "i8(f8, f8, f8, f8, f8[:, ::1])"


class Revision(Struct):
    number: int  # Rises with each edit of the map.
    link_edits: int  # Likewise, with each edit of its links.
    links: int  # How many are open.
    was_linked: bool  # Whether it has ever had one.


class MapQueries(Struct):
    """The kernels of one map, as it is for agents with one set of prices. The first five fill their last argument.

    Each calls Python only to build what a new radius or an edit needs, which the first five do for an empty batch
    too. `prepare_routes(radius, workers)` builds it for `route`, and `prepare_walls()` for `walls_near`.

    `route` knows nothing of links. For those, `regions(points, i, radius)` gives the labels of the connected parts
    that a point is in, and `nearest_among(points, i, radius, labels)` the nearest point of some, or NaN.

    A map that `shares_searches` has two more, for `shared_routes.py`. `route_tree` serves any starts that it can,
    and only by routes that cost the same both ways. `is_direct` marks lines that are surely cheapest routes.

    A map with floors above floors has a `headroom`, and its points have their height last. `ground(points, reach)`
    gives each the height of the floor that it is on, or else of the nearest in reach straight up or down, if any.
    """

    dimensions: int
    threads: int
    revision: Revision
    cell_size: float  # Or 0 for a map without cells.
    squeezes_above: float  # The radius above which there may be squeezes.
    cast: Annotated[Callable[..., None], "void(f8[:, ::1], f8[:, ::1], f8, f8[::1])"]
    sight: Annotated[Callable[..., None], "void(f8[:, ::1], f8[:, ::1], f8[::1])"]
    walkable: Annotated[Callable[..., None], "void(f8[:, ::1], f8, b1[::1])"]
    nearest: Annotated[Callable[..., None], "void(f8[:, ::1], f8, f8[:, ::1])"]
    terrain: Annotated[Callable[..., None], "void(f8[:, ::1], i8[::1])"]
    route: Annotated[Callable[..., tuple[int, Floats, int, float]], f"{ROUTE_RESULTS}({ROUTE_PARAMETERS})"]
    prepare_routes: Annotated[Callable[[float, int], None], "void(f8, i8)"]
    regions: Annotated[Callable[..., Ints], "i8[::1](f8[:, ::1], i8, f8)"]
    nearest_among: Annotated[Callable[..., Floats], "f8[:, ::1](f8[:, ::1], i8, f8, i8[::1])"]
    walls_near: Annotated[Callable[..., int], WALLS_NEAR]
    prepare_walls: Annotated[Callable[[], None], "void()"]
    shares_searches: bool
    route_tree: Annotated[
        Callable[..., tuple[Floats, Ints, Floats, int]], f"{TREE_RESULTS}({TREE_PARAMETERS})"
    ]
    is_direct: Annotated[Callable[..., None], "void(f8[:, ::1], f8[:, ::1], f8, b1[::1])"]
    headroom: float
    ground: Annotated[Callable[..., None], "void(f8[:, ::1], f8)"]
    spare: Vector  # Holds a walk's points while its scratch memory is freed.
    graphs: Sequence[LinkGraph]
    add_graph: Annotated[Callable[[float, bool], None], "void(f8, b1)"]  # It goes last.


def weakly(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a function field. A cycle would keep a dropped map's large arrays until the next full collection."""
    reference: Any = weakref.WeakMethod(method)
    return lambda *arguments: reference()(*arguments)


@kernel
def link_graph(queries: MapQueries, radius: float, with_squeezes: bool) -> LinkGraph:
    for number in range(len(queries.graphs)):
        graph = queries.graphs[number]
        is_fresh = graph.radius == radius and graph.revision == queries.revision.number
        if is_fresh and (graph.has_squeezes or not with_squeezes):
            return graph
    queries.add_graph(radius, with_squeezes)
    return queries.graphs[len(queries.graphs) - 1]


@kernel("void()")
def nothing_to_prepare() -> None:
    pass


@kernel(inline=True)
def is_among(label: int, labels: Ints) -> bool:
    return place_in(labels, label) >= 0


@kernel
def place_in(ascending: Ints, value: int) -> int:
    """The first, or -1."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ascending) and ascending[low] == value else -1
