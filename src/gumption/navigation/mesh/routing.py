"""A surface with its off-mesh links, and how those are checked and fitted to an agent's radius."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints, IntVector, Matrix, Vector
from gumption.native.structs import Struct
from gumption.navigation import base
from gumption.navigation.mesh.surface import MeshPoint, Surface

_LINKS_REMEMBERED = 1024  # The walks between links take memory by the square of their number.
# In radii. A link's end in a corner of 60 degrees is this far from where the agent can stand.
_LINK_REACH = 2.05


class Link(NamedTuple):
    entry: MeshPoint
    exit: MeshPoint
    points: Floats
    cost: float


def checked_links(links: Any, surface: Surface) -> list[Link]:
    form = "(start, end) or (start, end, cost)"
    if not isinstance(links, Iterable):
        raise UsageError(f"links must be a list of {form}, not {links!r}")
    checked = []
    for index, link in enumerate(links):
        try:
            start, end, *rest = link
            points = np.array([list(start), list(end)], np.float64).reshape(2, 2)
            (cost,) = map(float, rest or [base.path_length(points)])
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"link {index} must be {form} with 2D points, not {link!r}") from None
        places = [surface.place(point) for point in points]
        for name, place in zip(("start", "end"), places, strict=True):
            if not place.polygons:
                raise UsageError(f"the {name} of link {index}, {place.point}, is not on the mesh")
        if not 0 <= cost < math.inf:
            raise UsageError(f"the cost of link {index} must be a number of 0 or more, not {cost}")
        checked.append(Link(places[0], places[1], points, cost))
    return checked


def fitted_links(links: Sequence[Link], whole: Surface, shrunk: Surface, radius: float) -> list[Link]:
    """Extend each link to the nearest points of the shrunk mesh, since shrinking often removes its ends."""
    fitted = []
    for link in links:
        near = shrunk.nearest(link.points)
        before, after = (base.path_length(np.array([near[k], link.points[k]])) for k in range(2))
        if max(before, after) <= _LINK_REACH * radius and (whole.cast(near, link.points) > 1).all():
            points = np.concatenate([near[:1], link.points, near[1:]])
            fitted.append(
                Link(shrunk.place(near[0]), shrunk.place(near[1]), points, before + link.cost + after)
            )
    return fitted


class Router(Struct):
    """Link i enters at end 2i and exits at end 2i + 1. Each `*_firsts` divides the array before it into lists."""

    surface: Surface
    ends: Matrix
    sides: IntVector  # The polygons of each end.
    side_firsts: IntVector
    points: Matrix  # Those of each link.
    point_firsts: IntVector
    leaving: IntVector  # The links that can be entered from each component.
    leaving_firsts: IntVector
    costs: Vector
    # The length of the walk from one link to another, and its steps plus 1. Both are above 0 once it is known.
    between: Annotated[Floats, "f8[:, :, ::1]"]

    def __init__(self, surface: Surface, links: Sequence[Link]) -> None:
        self.surface, self.links = surface, links
        ends = [end for link in links for end in (link.entry, link.exit)]
        self.ends = np.array([end.point for end in ends], np.float64).reshape(-1, 2)
        self.sides, self.side_firsts = _joined([end.polygons for end in ends], np.int64)
        points, self.point_firsts = _joined([link.points for link in links], np.float64)
        self.points = points.reshape(-1, 2)
        leaving: list[list[int]] = [[] for _ in range(surface.component_count)]
        for index, link in enumerate(links):
            for polygon in link.entry.polygons:
                leaving[surface.components[polygon]].append(index)
        self.leaving, self.leaving_firsts = _joined(leaving, np.int64)
        self.costs = np.array([link.cost for link in links], np.float64)
        remembered = min(len(links), _LINKS_REMEMBERED)
        self.between = np.zeros((remembered, remembered, 2))

    def __reduce__(self) -> Any:
        return Router, (self.surface, self.links)


def _joined(lists: Sequence[Any], dtype: type) -> tuple[Any, Ints]:
    return np.array([item for one in lists for item in one], dtype), np.cumsum(
        [0, *map(len, lists)], dtype=np.int64
    )
