"""`gumption bake`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from gumption.cli import options
from gumption.cli.arguments import argument, option, require_output, with_options_of, wrong
from gumption.cli.map_options import level_options
from gumption.cli.output import counted, print_json, print_text
from gumption.cli.pictures import require_picture
from gumption.core.errors import printable
from gumption.navigation.files.gummap import SUFFIX, save_map
from gumption.navigation.files.loading import LEVEL_FORMATS, load_map
from gumption.navigation.mesh.navmesh import NavMesh


@with_options_of(level_options)
def bake(
    file: Annotated[Path, argument("LEVEL", "An OBJ or glTF file.")],
    output: Annotated[
        Path | None,
        option("--output -o", f"FILE{SUFFIX}", "The file to write.", show_default="the level's name"),
    ] = None,
    png: Annotated[Path | None, options.picture("--png", "Draw the mesh.")] = None,
    floor: options.Floor = None,
    as_json: options.AsJson = False,
    **reading: Any,
) -> None:
    """Bake a 3D level into a navigation mesh that loads at once.

    ```sh
    gumption bake castle.obj --radius 0.4 --height 1.8 --png castle.png
    gumption path castle.gummap --from 2,0,3 --to 14,4,9
    ```

    The JSON has `ok`, `file`, and the numbers of `polygons`, `links` and `markers`.
    """
    if file.suffix.lower() not in LEVEL_FORMATS:
        raise wrong("LEVEL", f'"{file}" does not end in one of {", ".join(LEVEL_FORMATS)}')
    output = output or file.with_suffix(SUFFIX)
    require_output("--output", output, SUFFIX)
    require_picture(png, floor)
    mesh = load_map(file, **level_options(**reading))
    assert isinstance(mesh, NavMesh)
    save_map(mesh, output)
    if png is not None:
        from gumption.drawing.pictures.canvas import save_png
        from gumption.drawing.pictures.maps import picture_of_map

        save_png(picture_of_map(mesh, floor), png)
    counts = {"polygon": len(mesh.polygons), "link": len(mesh.links), "marker": len(mesh.markers)}
    if as_json:
        print_json({"ok": True, "file": str(output)} | {f"{name}s": count for name, count in counts.items()})
    else:
        print_text(f"{printable(output)}: {', '.join(counted(n, name) for name, n in counts.items())}")
