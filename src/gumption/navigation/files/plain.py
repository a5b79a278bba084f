"""Grids that are nothing but their cells: NumPy arrays and ASCII art, in memory or as `.npy` and `.txt`."""

from __future__ import annotations

import io
import numbers
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Sized
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal

import numpy as np

from gumption.core.errors import Location, Source, UsageError, mistake
from gumption.documents import files
from gumption.documents.lookalikes import INVISIBLE, named
from gumption.documents.read import refuse_added_txt
from gumption.documents.text import normalise, read_source
from gumption.native.arrays import Floats
from gumption.navigation.base import Map
from gumption.navigation.files.levels import whole_file
from gumption.navigation.grid.checks import MAX_CELLS, MAX_SIDE, cells_from_text, coded_terrain
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid

_MAX_NPY_BYTES = 8 * MAX_CELLS + 2**20
_MAX_TEXT_BYTES = 256 * 2**20
_SPARE_LINES = 1000  # For a header and blank lines.
_UNSEEN = "\t\v\f\x1c\x1d\x1e\x85\u2028\u2029" + INVISIBLE


def read(
    source: Any,
    *,
    walls: Any = None,
    costs: Mapping[Any, float] | None = None,
    terrain: Mapping[Any, Any] | None = None,
    hexes: Literal["pointy", "flat"] | None = None,
    stagger: Literal["odd", "even"] | None = None,
    neighbours: int | None = None,
    cell_size: float = 1.0,
    origin: tuple[float, float] = (0.0, 0.0),
    y_up: bool = False,
) -> Map:
    """`source` is a path, ASCII art, a list of its rows, or an array."""
    if hexes is None and stagger is not None:
        raise UsageError('stagger is for hexes, so give hexes="pointy" or hexes="flat" too')
    if hexes is not None and (not isinstance(hexes, str) or hexes not in ("pointy", "flat")):
        raise UsageError(f'hexes must be "pointy" or "flat", not {reprlib.repr(hexes)}')
    if hexes is not None and neighbours not in (None, 6):
        raise UsageError(f"a hex has 6 neighbours, so this map cannot take neighbours={neighbours!r}")
    if isinstance(source, list | tuple) and source and all(isinstance(row, str) for row in source):
        source = "\n".join(source)
    is_art = isinstance(source, str) or (isinstance(source, Path) and source.suffix.lower() != ".npy")
    codes, terrains = coded_characters(terrain) if is_art else _coded_numbers(terrain)
    if isinstance(source, str):
        cells = _from_art(_with_few_lines(Source("<map>", normalise(source))), walls, costs, codes)
    elif is_art:
        refuse_added_txt(source)
        cells = _from_art(read_rows(source), walls, costs, codes)
    else:
        cells = (_from_npy if isinstance(source, Path) else _from_array)(source, walls, costs, codes)
    options: dict[str, Any] = {"cell_size": cell_size, "origin": origin, "y_up": y_up, "terrain": terrains}
    if hexes is None:
        return Grid(cells, neighbours=8 if neighbours is None else neighbours, **options)
    return HexGrid(cells, orientation=hexes, stagger="odd" if stagger is None else stagger, **options)


def coded_characters(terrain: Any) -> tuple[dict[Any, float], dict[Any, Any]]:
    """As `coded_terrain`, without the keys that only describe a terrain."""
    codes, terrains = coded_terrain(terrain, characters=True)
    return {key: code for key, code in codes.items() if len(key) == 1}, terrains


def _coded_numbers(terrain: Any) -> tuple[dict[Any, float], dict[Any, Any]]:
    """A key may be a number's text, as it has to be in JSON."""
    codes, terrains = coded_terrain(terrain, characters=False)
    tiles = {}
    for key, code in codes.items():
        try:
            tiles[float(key)] = code
        except (TypeError, ValueError, OverflowError):
            if key != terrains[code].name:
                message = f"terrain {key!r}: a key must be a number of the array, or the terrain's name"
                raise UsageError(message) from None
    return tiles, terrains


def read_rows(path: Path) -> Source:
    return _with_few_lines(read_source(path, _MAX_TEXT_BYTES))


def _with_few_lines(source: Source) -> Source:
    if source.text.count("\n") > MAX_SIDE + _SPARE_LINES:
        at = Location(Source(source.name, path=source.path))
        raise mistake(at, f"the map has more than {MAX_SIDE:,} rows", "Split it into smaller maps.")
    return source


def check_extent(at: Location, width: int, height: int) -> None:
    """Refuse a map before its cells take any memory."""
    if max(width, height) > MAX_SIDE or width * height > MAX_CELLS:
        message = f"the map has {width:,} x {height:,} cells"
        limits = f"the limits are {MAX_SIDE:,} on a side and {MAX_CELLS:,} in all"
        raise mistake(at, f"{message}, and {limits}", "Split it into smaller maps.")


def legend(walls: Any, costs: Mapping[str, float] | None) -> dict[str, float]:
    """The cost of each character that the options name, where a wall is 0. `costs` overrides the others."""
    parts = _several(walls)
    if not all(isinstance(part, str) for part in parts):
        raise UsageError(f'walls must be characters, such as "#T", not {walls!r}')
    tile_costs = dict.fromkeys("".join(parts), 0.0) | _checked_costs(costs)
    for character in tile_costs:
        if not isinstance(character, str) or len(character) != 1:
            raise UsageError(f"each key of costs must be one character, not {character!r}")
    return tile_costs


def check_widths(source: Source, rows: Sequence[Sized], skipped: int, width: int, authority: str) -> None:
    for number, row in enumerate(rows, skipped + 1):
        if len(row) != width:
            at = Location(source, number, min(len(row), width) + 1, max(len(row) - width, 1))
            message = f"this row has a width of {len(row):,}, and {authority} {width:,}"
            spaces = " Spaces at the end of a row count." if at.text.endswith(" ") else ""
            raise mistake(at, message, f"Every row needs one character for each column.{spaces}")


def costs_of_rows(rows: Sequence[str], tile_costs: Mapping[str, float]) -> Floats:
    codes = np.frombuffer("".join(rows).encode("utf-32-le", "replace"), "<u4").reshape(len(rows), -1)
    return _translated(codes, {ord(character): cost for character, cost in tile_costs.items()})


def _from_art(
    source: Source, walls: Any, costs: Mapping[str, float] | None, codes: Mapping[str, float]
) -> Floats:
    tile_costs = legend("#" if walls is None else walls, costs)
    check_extent(Location(source), max(map(len, source.lines)), sum(map(bool, source.lines)))
    unseen = re.compile(f"[{_UNSEEN}]")
    for number, line in enumerate(source.lines, 1):
        # In a triple-quoted block, tabs may be the indentation of the code around it.
        start = 0 if source.lines[0] else len(line) - len(line.lstrip("\t"))
        for found in unseen.finditer(line, start):
            if found[0] not in tile_costs and found[0] not in codes:
                what = "a tab" if found[0] == "\t" else named(found[0])
                hint = "Each character is one cell. Delete it, or write the cells that it stands for."
                raise mistake(Location(source, number, found.end()), f"the map holds {what}", hint)
    rows = cells_from_text(source.text, "", tile_costs, codes)
    if not any(rows):
        raise mistake(
            Location(source), "the map has no cells", 'Draw it with "#" for walls and "." for floor.'
        )
    skipped = next(number for number, line in enumerate(source.lines) if line)
    check_widths(source, rows, skipped, len(rows[0]), "the first has")
    return np.array(rows)


def _parse_npy(data: bytes) -> Any:
    """Unlike `numpy.load`, this allocates nothing for a header that promises more cells than there are."""
    stream, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, by_columns, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError("it holds Python objects")
    if not dtype.itemsize:
        raise ValueError("its cells hold nothing")
    return np.ndarray(shape, dtype, data, stream.tell(), order="F" if by_columns else "C")


def _from_npy(
    path: Path, walls: Any, costs: Mapping[Any, float] | None, codes: Mapping[float, float]
) -> Floats:
    at = whole_file(path)
    if not files.is_file(path):
        raise mistake(at, "there is no such file", "Check the path.")
    data = files.read_bytes(path, at, _MAX_NPY_BYTES)
    try:
        cells = _parse_npy(data)
    except (ValueError, OSError, OverflowError, SyntaxError, TypeError, TokenError) as error:
        message = f"this is not a whole NumPy array of numbers: {error}"
        raise mistake(at, message, "Save a 2D array of bools or costs with numpy.save.") from None
    if cells.ndim == 2:
        check_extent(at, *cells.shape[::-1])
    try:
        return _from_array(cells, walls, costs, codes)
    except UsageError as error:
        raise mistake(at, str(error)) from None


def _from_array(
    source: Any, walls: Any, costs: Mapping[Any, float] | None, codes: Mapping[float, float]
) -> Floats:
    """The numbers are costs, or kinds of tile if `walls` or `costs` names any. `codes` overrides both."""
    try:
        cells = np.asarray(source)
    except ValueError:
        raise UsageError("every row of a map must have the same length") from None
    if cells.ndim != 2 or not cells.size or cells.dtype.kind not in "biuf":
        raise UsageError(
            f"a map must be a 2D array of bools or numbers, not {cells.dtype} of shape {cells.shape}"
        )
    if walls is None and costs is None:
        if len(bad := np.argwhere(~(cells >= 0) & ~np.isin(cells, list(codes)))):
            row, column = bad[0]
            raise UsageError(
                f"a cost must be 0 or more, and row {row}, column {column} has {cells[row, column]}"
            )
        return _translated(cells, codes, cells.astype(np.float64))
    tile_costs = dict.fromkeys(_several(walls), 0.0) | _checked_costs(costs)
    try:
        tiles = {float(tile): cost for tile, cost in tile_costs.items()}
    except (TypeError, ValueError):
        raise UsageError(f"walls and costs must name numbers of the array, not {list(tile_costs)}") from None
    return _translated(cells, {**tiles, **codes})


def _translated(tiles: Any, tile_costs: Mapping[Any, float], others: Floats | None = None) -> Floats:
    cells = np.ones(tiles.shape) if others is None else others
    for tile, cost in tile_costs.items():
        cells[tiles == tile] = cost
    return cells


def _several(walls: Any) -> list[Any]:
    if walls is None:
        return []
    return list(walls) if isinstance(walls, Iterable) and not isinstance(walls, str) else [walls]


def _checked_costs(costs: Mapping[Any, float] | None) -> dict[Any, float]:
    if costs is None:
        return {}
    if not isinstance(costs, Mapping) or not all(
        isinstance(cost, numbers.Real) and not cost < 0 and cost == cost for cost in costs.values()
    ):
        raise UsageError(f"costs must give each kind of cell a number of 0 or more, not {costs!r}")
    return {tile: float(cost) for tile, cost in costs.items()}
