"""`load_map`, and the list of map formats."""

from __future__ import annotations

import inspect
import os
import re
import reprlib
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from gumption.core.errors import UsageError, mistake, suggest
from gumption.navigation.base import Map
from gumption.navigation.files.levels import whole_file
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.baked import BakedMesh

LEVEL_FORMATS = {".obj": "obj", ".gltf": "gltf", ".glb": "gltf"}  # These are baked as they are read.
# Each is a module of this package with `read(path, **options)`. Only the one that is needed is imported.
FORMATS = {
    ".map": "movingai",
    ".mesh": "polyanya",
    ".tmx": "tiled",
    ".tmj": "tiled",
    ".json": "tiled",
    ".ldtk": "ldtk",
    ".npy": "plain",
    ".txt": "plain",
    ".gummap": "gummap",
    **LEVEL_FORMATS,
}

_FOR_EVERY_FORMAT = ("platformer", "jumps", "links")
_ENDS_IN_EXTENSION = re.compile(r"\w\.\w+\s*$")


def load_map(source: Any, **options: Any) -> Map:
    """A map from a file, a 2D array or ASCII art, which is text of more than one line. A map stays as it is.

    An option that is None counts as not given.

    Tiled: an infinite map keeps its coordinates, and reaches as far as its chunks and objects. A tile layer's
    offset is rounded to whole cells. Segments of a polyline that are not on the edges of tiles block the cells
    that they cross. A thin wall of a terrain blocks sight only if the terrain is opaque. On hexagonal, isometric
    and staggered maps a tile object stands upright: it covers a cell's shape of its own width at the foot of its
    image, and its marker is the middle of that. There, the collision shapes of a layer's tile block only its own
    cell, unless it is wider than one.

    LDtk: `level` is a name, "World/Level", an `iid` or a number. Positions are relative to that level, and the
    cells are those of its finest IntGrid layer.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, Map):
        if options:
            raise UsageError(f"this map is already made, so it cannot take {', '.join(options)}")
        return source
    if isinstance(source, str) and "\n" in source and not _is_file_name(source):
        read, what = _format("plain"), "ASCII art"
    elif isinstance(source, str | os.PathLike):
        source = Path(source)
        read, what = _reader(source), f"a {source.suffix} file"
    elif isinstance(source, np.ndarray | list | tuple):
        read, what = _format("plain"), "an array"
    else:
        raise UsageError(f"a map comes from a path, a 2D array or ASCII art, not {type(source).__name__}")
    _check_options(read, options, what)
    platformer, links = options.pop("platformer", None), options.pop("links", ())
    jumps = options.pop("jumps", None)
    map_ = read(source, **options)
    if platformer is not None:
        if not isinstance(map_, Grid):
            raise UsageError(f"platformer needs a grid of square cells, not a {type(map_).__name__}")
        map_.link_platforms(**_keywords(platformer, map_.link_platforms, "platformer"))
    if jumps is not None:
        if not isinstance(map_, BakedMesh):
            raise UsageError("jumps needs a 3D level. For a grid that is seen from the side, use platformer.")
        map_.add_jump_links(**_keywords(jumps, map_.add_jump_links, "jumps"))
    if not isinstance(links, list | tuple):
        raise UsageError(f"links must be a list, not {reprlib.repr(links)}")
    for number, link in enumerate(links):
        keywords = _keywords(link, map_.add_link, f"links[{number}]")
        try:
            map_.add_link(**keywords)
        except UsageError as error:
            raise UsageError(f"links[{number}]: {error}") from None
    return map_


def _keywords(given: Any, call: Callable[..., object], what: str) -> Mapping[str, Any]:
    parameters = inspect.signature(call).parameters
    needed = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    if not isinstance(given, Mapping):
        keys = " and ".join(needed) or f"any of {', '.join(parameters)}"
        raise UsageError(f"{what} must be a mapping with {keys}, not {reprlib.repr(given)}")
    for name in given:
        if name not in parameters:
            raise UsageError(f'{what} has no option "{name}". {suggest(str(name), parameters)}'.strip())
    if missing := [name for name in needed if name not in given]:
        raise UsageError(f"{what} needs {' and '.join(missing)}")
    return given


def _is_file_name(text: str) -> bool:
    """A name with a stray line ending would otherwise load as a map of one row."""
    return "\n" not in text.strip() and bool(_ENDS_IN_EXTENSION.search(text))


def _format(name: str) -> Callable[..., Map]:
    read: Callable[..., Map] = import_module(f"{__package__}.{name}").read
    return read


def _reader(path: Path) -> Callable[..., Map]:
    if (name := FORMATS.get(path.suffix.lower())) is None:
        hint = f"Its name must end in one of: {', '.join(FORMATS)}."
        raise mistake(whole_file(path), "this is not the name of a map file", hint)
    return _format(name)


def _check_options(read: Callable[..., Map], options: dict[str, Any], what: str) -> None:
    _, *parameters = inspect.signature(read).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [*(parameter.name for parameter in parameters), *_FOR_EVERY_FORMAT]
    for name in options:
        if name not in known:
            raise UsageError(f'{what} has no option "{name}". {suggest(name, known)}'.strip())
