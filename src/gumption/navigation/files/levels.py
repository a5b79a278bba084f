"""What the readers of 3D levels share: the options of a bake, and the bake."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gumption.core.arguments import require
from gumption.core.errors import Location, Source, mistake
from gumption.core.limits import require_room
from gumption.native.arrays import Floats, Ints
from gumption.navigation.baking.bake import MOST_TRIANGLES
from gumption.navigation.base import Marker
from gumption.navigation.mesh.navmesh import NavMesh

MAX_BYTES = 256 * 2**20


class Level(NamedTuple):
    vertices: Floats
    triangles: Ints
    markers: Sequence[Marker] = ()


def reader(read_level: Callable[[Path, str], Level]) -> Callable[..., NavMesh]:
    """A format's `read`, from a function that takes a path and the axis that points up."""

    def read(
        path: Path,
        *,
        radius: float | None = None,
        height: float | None = None,
        climb: float | None = None,
        max_slope: float | None = None,
        cell_size: float | None = None,
        up: Literal["y", "z"] = "y",
        terrain: Any = None,
    ) -> NavMesh:
        require(up in ("y", "z"), 'up must be "y" or "z"', up)
        level = read_level(path, up)
        if not len(level.triangles):
            raise mistake(
                whole_file(path), "the level has no triangles", "Export its meshes with their faces."
            )
        sizes = {"radius": radius, "height": height, "climb": climb, "max_slope": max_slope}
        given = {name: value for name, value in sizes.items() if value is not None}
        mesh = NavMesh.bake(
            level.vertices, level.triangles, cell_size=cell_size, up=up, terrain=terrain, **given
        )
        mesh.markers = tuple(level.markers)
        return mesh

    return read


def whole_file(path: Path) -> Location:
    return Location(Source(str(path), path=path))


def require_triangles(count: int, path: Path) -> None:
    require_room("level_triangles", count)
    if count > MOST_TRIANGLES:
        message = f"the level has more than {MOST_TRIANGLES:,} triangles"
        raise mistake(whole_file(path), message, "Export only its collision shapes.")
