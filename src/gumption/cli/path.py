"""`gumption path`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli.map_options import parse_number, parse_numbers, parse_terrain
from gumption.cli.output import AsJson, counted, print_json, print_text
from gumption.core.errors import printable
from gumption.navigation import base
from gumption.navigation.base import Map
from gumption.navigation.files.loading import load_map
from gumption.navigation.files.scenarios import compare, read_scenario

_MISMATCHES_SHOWN = 20


def path(
    file: Annotated[Path, typer.Argument(metavar="MAP", readable=False, help="Any map that Gumption reads.")],
    start: Annotated[str | None, typer.Option("--from", metavar="X,Y[,Z]", help="The start.")] = None,
    goal: Annotated[str | None, typer.Option("--to", metavar="X,Y[,Z]", help="The goal.")] = None,
    png: Annotated[
        Path | None, typer.Option("--png", metavar="FILE", readable=False, help="Draw the map and the path.")
    ] = None,
    smooth: Annotated[
        bool | None,
        typer.Option("--smooth/--no-smooth", help="Straighten the path. On, except for .map files."),
    ] = None,
    radius: Annotated[float, typer.Option("--radius", metavar="R", help="The agent's radius.")] = 0.0,
    partial: Annotated[
        bool, typer.Option("--partial", help="Go as near as possible to a goal that is out of reach.")
    ] = False,
    walls: Annotated[
        list[str] | None,
        typer.Option(
            "--walls", metavar="WHAT", help="A layer, property or value that blocks. May be repeated."
        ),
    ] = None,
    terrain: Annotated[
        list[str] | None,
        typer.Option(
            "--terrain",
            metavar="WHAT=NAME,COST",
            help="Name some ground, as in ~=water,0 or T=forest,3,opaque. May be repeated.",
        ),
    ] = None,
    cost: Annotated[
        list[str] | None,
        typer.Option("--cost", metavar="NAME=N", help="Price a terrain or a type of link. May be repeated."),
    ] = None,
    hexes: Annotated[
        str | None, typer.Option("--hexes", metavar="pointy|flat", help="Read the cells as hexes.")
    ] = None,
    stagger: Annotated[
        str | None,
        typer.Option("--stagger", metavar="odd|even", help="Which lanes of hexes are moved along."),
    ] = None,
    platformer: Annotated[
        str | None,
        typer.Option(
            "--platformer", metavar="HEIGHT,REACH", help="See the grid from the side, and jump so far."
        ),
    ] = None,
    level: Annotated[
        str | None, typer.Option("--level", metavar="NAME", help="Which level of an LDtk project.")
    ] = None,
    scen: Annotated[
        Path | None,
        typer.Option("--scen", metavar="FILE", readable=False, help="Check a benchmark's published lengths."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find a path on a map, or check a benchmark scenario."""
    options = {
        "walls": walls[0] if walls and len(walls) == 1 else walls or None,
        "level": level,
        "terrain": _terrains(terrain) if terrain else None,
        "hexes": hexes,
        "stagger": stagger,
        "platformer": None if platformer is None else _jump(platformer),
    }
    if scen is not None:
        others = start, goal, png, smooth, hexes, stagger, platformer
        if radius or partial or cost or terrain or any(option is not None for option in others):
            raise typer.BadParameter("it goes only with --walls, --level and --json", param_hint="--scen")
        ok = _check_scenario(load_map(file, **options), scen, as_json)
    else:
        ends = _point(start, "--from"), _point(goal, "--to")
        if not 0 <= radius < math.inf:
            raise typer.BadParameter(f"{radius} is not a number of 0 or more", param_hint="--radius")
        if png is not None and png.suffix.lower() != ".png":
            raise typer.BadParameter(f'"{png}" does not end in .png', param_hint="--png")
        costs, map_ = _costs(cost or []), load_map(file, **options)
        _require_dimensions(map_, ends)
        found = map_.find_path(*ends, radius=radius, smooth=smooth, partial=partial, costs=costs)
        if png is not None:
            from gumption.drawing.pictures.canvas import save_png
            from gumption.drawing.pictures.maps import picture_of_path

            save_png(picture_of_path(map_, found, *ends, radius), png)
        _report(found, "" if found else _reason(map_, *ends, radius, costs), as_json)
        ok = bool(found)
    if not ok:
        raise typer.Exit(1)


def _point(text: str | None, option: str) -> tuple[float, ...]:
    if text is None:
        raise typer.BadParameter("give both --from and --to, or give --scen", param_hint=option)
    return parse_numbers(text, option, most=3)


def _require_dimensions(map_: Map, ends: tuple[base.Point, base.Point]) -> None:
    for point, option in zip(ends, ("--from", "--to"), strict=True):
        if len(point) != map_.dimensions:
            form = "X,Y,Z" if map_.dimensions == 3 else "X,Y"
            raise typer.BadParameter(
                f"a point of this map is {form}, not {_written(point)}", param_hint=option
            )


def _jump(text: str) -> dict[str, float]:
    return dict(zip(("jump_height", "jump_reach"), parse_numbers(text, "--platformer"), strict=True))


def _costs(given: list[str]) -> dict[str, float]:
    costs = {}
    for text in given:
        name, _, number = text.rpartition("=")
        if not name or (cost := parse_number(number)) is None:
            raise typer.BadParameter(f'expected NAME=N, as in water=2, not "{text}"', param_hint="--cost")
        costs[name] = cost
    return costs


def _terrains(given: list[str]) -> dict[str, Any]:
    terrains: dict[str, Any] = {}
    for text in given:
        key, _, described = text.rpartition("=")
        if not key or (terrain := parse_terrain(described)) is None:
            rule = f'expected WHAT=NAME,COST, as in ~=water,0 or T=forest,3,opaque, not "{text}"'
            raise typer.BadParameter(rule, param_hint="--terrain")
        terrains[key] = terrain
    return terrains


def _reason(map_: Map, start: base.Point, goal: base.Point, radius: float, costs: dict[str, float]) -> str:
    for name, point in ("start", start), ("goal", goal):
        if map_.is_walkable(point, radius=radius, costs=costs):
            continue
        if map_.is_walkable(point, costs=costs):
            fault = "too near a wall for this radius"
        elif (terrain := map_.terrain_at(point)) == "wall":
            fault = "in a wall or off the map"
        else:
            fault = f"in {terrain}, which is impassable"
        nearest = map_.nearest_point(point, radius=radius, costs=costs)
        hint = "" if nearest is None else f" The nearest place to stand is {_written(list(nearest))}."
        return f"The {name} is {fault}.{hint}"
    return f"No way{' that is wide enough' if radius else ''} leads from the start to the goal."


def _written(point: base.Point) -> str:
    return ",".join(f"{value:.10g}" for value in point)


def _report(found: base.Path, reason: str, as_json: bool) -> None:
    points = found.array.tolist()
    if as_json:
        facts = {"status": found.status, "length": found.length, "cost": found.cost, "steps": found.steps}
        links = [link._asdict() | {"start": list(link.start), "end": list(link.end)} for link in found.links]
        print_json({"ok": bool(found), **facts, "points": points, "links": links, "reason": reason or None})
        return
    size = f": length {found.length:.6g}, cost {found.cost:.6g}, {counted(len(points), 'point')}"
    notes = {link.leg + 1: f"  by {printable(link.type)} (link {link.id})" for link in found.links}
    lines = [found.status + (size if points else ""), printable(reason)]
    lines += [f"  {_written(point)}{notes.get(index, '')}" for index, point in enumerate(points)]
    print_text("\n".join(filter(None, lines)))


def _check_scenario(map_: Map, file: Path, as_json: bool) -> bool:
    result = compare(map_, read_scenario(file))
    wrong = result.mismatches
    ok = result.checked > 0 and not wrong
    if as_json:
        counts = {"checked": result.checked, "skipped": result.skipped}
        print_json({"ok": ok, **counts, "mismatches": [mismatch._asdict() for mismatch in wrong]})
        return ok
    for line, start, goal, published, length, status in wrong[:_MISMATCHES_SHOWN]:
        got = status if length is None else f"{length:.10g}"
        print_text(
            f"{printable(file)}:{line}: {_written(start)} to {_written(goal)} is {got}, not {published:.10g}"
        )
    if len(wrong) > _MISMATCHES_SHOWN:
        print_text(f"... and {len(wrong) - _MISMATCHES_SHOWN:,} more, which --json lists.")
    print_text(
        f"{result.checked - len(wrong):,} of {counted(result.checked, 'path')} had the published length."
    )
    if result.skipped:
        print_text(f"Skipped {counted(result.skipped, 'row')} with an end that is not on land.")
    return ok
