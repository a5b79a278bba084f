"""`gumption bake`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli.map_options import parse_numbers, parse_terrain
from gumption.cli.output import AsJson, counted, print_json, print_text
from gumption.core.errors import UsageError, printable
from gumption.navigation.files.gummap import SUFFIX, save_map
from gumption.navigation.files.loading import LEVEL_FORMATS, load_map
from gumption.navigation.mesh.navmesh import NavMesh


def _size(name: str, about: str) -> Any:
    return typer.Option(name, metavar="N", help=about)


def bake(
    file: Annotated[Path, typer.Argument(metavar="LEVEL", readable=False, help="An OBJ or glTF file.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            readable=False,
            help=f"By default, the level's name with {SUFFIX}.",
        ),
    ] = None,
    radius: Annotated[float | None, _size("--radius", "The agents' radius.")] = None,
    height: Annotated[float | None, _size("--height", "The headroom that they need.")] = None,
    climb: Annotated[float | None, _size("--climb", "The highest step that they take.")] = None,
    max_slope: Annotated[float | None, _size("--max-slope", "The steepest floor, in degrees.")] = None,
    cell_size: Annotated[float | None, _size("--cell-size", "The smallest detail that is kept.")] = None,
    up: Annotated[str, typer.Option("--up", metavar="y|z", help="The world's axis that points up.")] = "y",
    terrain: Annotated[
        list[str] | None,
        typer.Option(
            "--terrain",
            metavar="NAME,COST",
            help="Declare a terrain for areas, as in mud,3. May be repeated.",
        ),
    ] = None,
    jumps: Annotated[
        str | None,
        typer.Option("--jumps", metavar="DROP,REACH", help="Add links that jump so far down and across."),
    ] = None,
    png: Annotated[
        Path | None, typer.Option("--png", metavar="FILE", readable=False, help="Draw the mesh.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Bake a 3D level into a navigation mesh that loads at once."""
    if file.suffix.lower() not in LEVEL_FORMATS:
        rule = f'"{file}" does not end in one of {", ".join(LEVEL_FORMATS)}'
        raise typer.BadParameter(rule, param_hint="LEVEL")
    output = output or file.with_suffix(SUFFIX)
    for path, ending, option in (output, SUFFIX, "--output"), (png, ".png", "--png"):
        if path is not None and path.suffix.lower() != ending:
            raise typer.BadParameter(f'"{path}" does not end in {ending}', param_hint=option)
        if path is not None and not os.path.isdir(path.parent):
            raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    mesh = load_map(
        file,
        radius=radius,
        height=height,
        climb=climb,
        max_slope=max_slope,
        cell_size=cell_size,
        up=up,
        terrain=dict(enumerate(map(_terrain, terrain or ()))) or None,
        jumps=None
        if jumps is None
        else dict(zip(("drop", "reach"), parse_numbers(jumps, "--jumps"), strict=True)),
    )
    assert isinstance(mesh, NavMesh)
    save_map(mesh, output)
    if png is not None:
        from gumption.drawing.pictures.canvas import save_png
        from gumption.drawing.pictures.maps import picture_of_map

        save_png(picture_of_map(mesh), png)
    counts = {"polygon": len(mesh.polygons), "link": len(mesh.links), "marker": len(mesh.markers)}
    if as_json:
        print_json({"ok": True, "file": str(output)} | {f"{name}s": count for name, count in counts.items()})
    else:
        print_text(f"{printable(output)}: {', '.join(counted(n, name) for name, n in counts.items())}")


def _terrain(text: str) -> dict[str, Any]:
    if (terrain := parse_terrain(text)) is None:
        rule = f'expected NAME,COST, as in water,0 or smoke,1,opaque, not "{text}"'
        raise typer.BadParameter(rule, param_hint="--terrain")
    return terrain
