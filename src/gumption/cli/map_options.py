"""The options of every command that reads a map. Each gives the option of `load_map` that has its name."""

from __future__ import annotations

import inspect
import math
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

from gumption.cli.arguments import option, with_options_of, wrong
from gumption.navigation.files.loading import LEVEL_FORMATS
from gumption.navigation.mesh.navmesh import NavMesh

_BAKING = {name: str(one.default) for name, one in inspect.signature(NavMesh.bake).parameters.items()}


def _option(name: str, metavar: str, help: str, default: str | bool = False) -> Any:
    return option(name, metavar, help, show_default=default, rich_help_panel="Reading the map")


def level_options(
    radius: Annotated[
        float | None,
        _option("--radius", "N", "The agent's radius.", f"0, or {_BAKING['radius']} to bake a 3D level"),
    ] = None,
    height: Annotated[
        float | None, _option("--height", "N", "The headroom that it needs on a 3D level.", _BAKING["height"])
    ] = None,
    climb: Annotated[
        float | None, _option("--climb", "N", "The highest step that it takes there.", _BAKING["climb"])
    ] = None,
    max_slope: Annotated[
        float | None,
        _option("--max-slope", "DEGREES", "The steepest floor that it walks there.", _BAKING["max_slope"]),
    ] = None,
    up: Annotated[
        str | None, _option("--up", "y|z", "The axis of a 3D level that points up.", _BAKING["up"])
    ] = None,
    jumps: Annotated[
        str | None, _option("--jumps", "DROP,REACH", "Link a 3D level with jumps so far down and across.")
    ] = None,
    cell_size: Annotated[
        float | None,
        _option("--cell-size", "N", "The size of a grid's cell, or the least detail that a bake keeps."),
    ] = None,
    terrain: Annotated[
        list[str] | None,
        _option(
            "--terrain",
            "[WHAT=]NAME,COST",
            "Declare a terrain, as in `mud,3`. On a grid, `WHAT` is the layer, property or character that has it, "
            "as in `~=water,0`. Add `,opaque` if it blocks sight. May be repeated.",
        ),
    ] = None,
) -> dict[str, Any]:
    """Those that apply to a 3D level."""
    if radius is not None and not 0 <= radius < math.inf:
        raise wrong("--radius", f"{radius} is not a number of 0 or more")
    sizes = {
        "radius": radius,
        "height": height,
        "climb": climb,
        "max_slope": max_slope,
        "cell_size": cell_size,
    }
    terrains = dict(starmap(_terrain, enumerate(terrain))) if terrain else None
    return _given(**sizes, up=up, jumps=_pair(jumps, "--jumps", "drop", "reach"), terrain=terrains)


@with_options_of(level_options)
def map_options(
    walls: Annotated[
        list[str] | None,
        _option("--walls", "WHAT", "A layer, property, value or characters that block. May be repeated."),
    ] = None,
    level: Annotated[
        str | None, _option("--level", "NAME", "Which level of an LDtk project.", "the first")
    ] = None,
    hexes: Annotated[str | None, _option("--hexes", "pointy|flat", "Read text or an array as hexes.")] = None,
    stagger: Annotated[
        str | None, _option("--stagger", "odd|even", "Which rows or columns of hexes are moved along.", "odd")
    ] = None,
    platformer: Annotated[
        str | None,
        _option(
            "--platformer",
            "HEIGHT,REACH",
            "See a grid from the side, and link it with jumps of this size, drops and ladders.",
        ),
    ] = None,
    **others: Any,
) -> dict[str, Any]:
    return level_options(**others) | _given(
        walls=walls[0] if walls and len(walls) == 1 else walls or None,
        level=level,
        hexes=hexes,
        stagger=stagger,
        platformer=_pair(platformer, "--platformer", "jump_height", "jump_reach"),
    )


def for_file(file: Path, options: dict[str, Any]) -> dict[str, Any]:
    """Only a 3D level is made for a radius. Other maps take one with each query."""
    is_level = file.suffix.lower() in LEVEL_FORMATS
    is_mesh = is_level or file.suffix.lower() == ".mesh"
    if not is_mesh and any(isinstance(what, int) for what in options.get("terrain", ())):
        raise wrong("--terrain", f'say what has the terrain in "{file}", as in ~=water,0')
    return {name: value for name, value in options.items() if is_level or name != "radius"}


def parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def parse_numbers(text: str, name: str, most: int = 2) -> tuple[float, ...]:
    """Two, or if `most` is 3, two or three."""
    parts = [parse_number(part) for part in text.strip(" ()[]").split(",")]
    numbers = tuple(part for part in parts if part is not None and math.isfinite(part))
    if not 2 <= len(numbers) == len(parts) <= most:
        rule = "two finite numbers, such as 3,4.5" + (", or three on a 3D map" if most == 3 else "")
        raise wrong(name, f'"{text}" is not {rule}')
    return numbers


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _pair(text: str | None, name: str, *keys: str) -> dict[str, float] | None:
    return None if text is None else dict(zip(keys, parse_numbers(text, name), strict=True))


def _terrain(number: int, text: str) -> tuple[str | int, dict[str, Any]]:
    """One with no `WHAT` goes by its number, which a mesh ignores."""
    what, _, described = text.rpartition("=")
    name, *rest = described.split(",")
    opaque = rest[-1:] == ["opaque"]
    costs = [parse_number(part) for part in rest[: len(rest) - opaque]]
    if not name or not (what or rest) or len(costs) > 1 or None in costs:
        rule = "expected NAME,COST or WHAT=NAME,COST, as in mud,3 or T=forest,3,opaque"
        raise wrong("--terrain", f'{rule}, not "{text}"')
    return what or number, _given(name=name, cost=costs[0] if costs else None, opaque=opaque or None)
