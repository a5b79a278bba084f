"""`gumption path`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli import options
from gumption.cli.arguments import argument, flag, option, with_options_of, wrong
from gumption.cli.map_options import for_file, map_options, parse_number, parse_numbers
from gumption.cli.output import counted, print_json, print_text
from gumption.cli.pictures import require_picture
from gumption.core.errors import DefinitionError, printable
from gumption.navigation import base
from gumption.navigation.base import Map
from gumption.navigation.files.loading import load_map
from gumption.navigation.files.scenarios import compare, read_scenario

_MISMATCHES_SHOWN = 20


@with_options_of(map_options)
def path(
    file: Annotated[Path, argument("MAP", "Any map that Gumption reads. A 3D level is baked first.")],
    start: Annotated[
        str | None,
        option("--from", "X,Y[,Z]", "The start, in the map's units. On a `.map` it is a column and row."),
    ] = None,
    goal: Annotated[str | None, option("--to", "X,Y[,Z]", "The goal.")] = None,
    smooth: Annotated[
        bool | None,
        flag("--smooth/--no-smooth", "Whether to straighten the path. It is on, except for a `.map`."),
    ] = None,
    partial: Annotated[
        bool, flag("--partial", "Go as near as possible to a goal that is out of reach.")
    ] = False,
    cost: Annotated[
        list[str] | None,
        option(
            "--cost",
            "NAME=N",
            "The agent's price for a terrain or a type of link. 0 forbids it. May be repeated.",
        ),
    ] = None,
    scen: Annotated[
        Path | None, option("--scen", "FILE", "Check a benchmark's published lengths instead.")
    ] = None,
    png: Annotated[
        Path | None,
        options.picture("--png", "Draw the map, the path, the start in green and the goal in orange."),
    ] = None,
    floor: options.Floor = None,
    as_json: options.AsJson = False,
    **reading: Any,
) -> None:
    """Find a path on a map, or check a pathfinding benchmark.

    ```sh
    gumption path arena.map --from 1,11 --to 40,30 --png route.png
    gumption path cave.tmx --walls Rocks --from 40,56 --to 600,312 --radius 6
    gumption path arena.map --scen arena.map.scen
    ```

    It prints the status, the length, the cost and the points, and names each link that the path takes. If the path
    does not reach the goal, it says why and exits with 1. The JSON has `ok`, `status`, `length`, `cost`, `steps`,
    `points`, `links` and `reason`, which is null if the goal is reached.

    `--scen` takes a list of queries with their shortest lengths: a Moving AI `.scen` file for a grid or a mesh, or a
    table with the columns `start_x start_y goal_x goal_y length`. A length must agree to six digits, or within 0.006
    on a grid and 0.0001 on a mesh. Rows with an end that is not on land are skipped and counted. The exit code is 1
    if any row differs, or if all were skipped. The JSON has `ok`, `checked`, `skipped` and `mismatches`, each with
    `line`, `start`, `goal`, `published`, `length` and `status`.
    """
    given = map_options(**reading)
    radius = given.get("radius", 0.0)
    if scen is not None:
        others = any(value is not None for value in (start, goal, png, floor, smooth))
        if others or radius or partial or cost or given.keys() - {"walls", "level", "radius"}:
            raise wrong("--scen", "it goes only with --walls, --level and --json")
        ok = _check_scenario(_load(file, given), scen, as_json)
    else:
        ends, costs = (_point(start, "--from"), _point(goal, "--to")), _costs(cost or [])
        require_picture(png, floor)
        map_ = _load(file, given)
        _require_dimensions(map_, ends)
        found = map_.find_path(*ends, radius=radius, smooth=smooth, partial=partial, costs=costs)
        if png is not None:
            from gumption.drawing.pictures.canvas import save_png
            from gumption.drawing.pictures.maps import picture_of_path

            save_png(picture_of_path(map_, found, *ends, radius, floor), png)
        _report(found, "" if found else _reason(map_, *ends, radius, costs), as_json)
        ok = bool(found)
    if not ok:
        raise typer.Exit(1)


def _load(file: Path, given: dict[str, Any]) -> Map:
    try:
        return load_map(file, **for_file(file, given))
    except DefinitionError as error:
        # The reader's hint is in Python's terms.
        raise DefinitionError(
            replace(one, hint=f"{one.hint} Here, give --walls NAME.") if one.code == "walls_unknown" else one
            for one in error.problems
        ) from None


def _point(text: str | None, name: str) -> tuple[float, ...]:
    if text is None:
        raise wrong(name, "give both --from and --to, or give --scen")
    return parse_numbers(text, name, most=3)


def _require_dimensions(map_: Map, ends: tuple[base.Point, base.Point]) -> None:
    for point, name in zip(ends, ("--from", "--to"), strict=True):
        if len(point) != map_.dimensions:
            form = "X,Y,Z" if map_.dimensions == 3 else "X,Y"
            raise wrong(name, f"a point of this map is {form}, not {_written(point)}")


def _costs(given: list[str]) -> dict[str, float]:
    costs = {}
    for text in given:
        name, _, number = text.rpartition("=")
        if not name or (cost := parse_number(number)) is None:
            raise wrong("--cost", f'expected NAME=N, as in water=2, not "{text}"')
        costs[name] = cost
    return costs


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
    mismatches = result.mismatches
    ok = result.checked > 0 and not mismatches
    if as_json:
        counts = {"checked": result.checked, "skipped": result.skipped}
        print_json({"ok": ok, **counts, "mismatches": [mismatch._asdict() for mismatch in mismatches]})
        return ok
    for line, start, goal, published, length, status in mismatches[:_MISMATCHES_SHOWN]:
        got = status if length is None else f"{length:.10g}"
        print_text(
            f"{printable(file)}:{line}: {_written(start)} to {_written(goal)} is {got}, not {published:.10g}"
        )
    if len(mismatches) > _MISMATCHES_SHOWN:
        print_text(f"... and {len(mismatches) - _MISMATCHES_SHOWN:,} more, which --json lists.")
    print_text(
        f"{result.checked - len(mismatches):,} of {counted(result.checked, 'path')} had the published length."
    )
    if result.skipped:
        print_text(f"Skipped {counted(result.skipped, 'row')} with an end that is not on land.")
    return ok
