"""The `.map` files of the Moving AI benchmarks: a header, then a character for each cell."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gumption.core.errors import Location, Source, mistake
from gumption.navigation.base import Map
from gumption.navigation.files.plain import (
    check_extent,
    check_widths,
    coded_characters,
    costs_of_rows,
    legend,
    read_rows,
)
from gumption.navigation.grid.grid import Grid

_LAND, _WALLS = ".GS", "@OTW"
_HEADER = 'A Moving AI map begins with four lines: "type octile", "height H", "width W" and "map".'


def read(
    path: Path,
    *,
    walls: str | Iterable[str] = _WALLS,
    costs: Mapping[str, float] | None = None,
    terrain: Mapping[str, Any] | None = None,
    neighbours: int = 8,
    cell_size: float = 1.0,
    origin: tuple[float, float] | None = None,
    y_up: bool = False,
) -> Map:
    """Unless the options say otherwise, a point is a cell's column and row."""
    source = read_rows(path)
    width, height, skipped = _header(source)
    rows = [line.rstrip() for line in source.lines[skipped:]]
    while rows and not rows[-1]:
        rows.pop()
    check_widths(source, rows[:height], skipped, width, "the header says")
    if len(rows) != height:
        at = Location(source, skipped + min(len(rows), height + 1), 1)
        hint = "The file may be cut short." if len(rows) < height else "Correct the height."
        raise mistake(at, f"the map has {len(rows):,} rows, and the header says {height:,}", hint)
    check_extent(Location(source), width, height)
    codes, terrains = coded_characters(terrain)
    values = dict.fromkeys(_LAND + _WALLS, 1.0) | legend(walls, costs) | codes
    unknown = re.compile(f"[^{re.escape(''.join(values))}]")
    for number, row in enumerate(rows, skipped + 1):
        if found := unknown.search(row):
            hint = f"Land is one of {_LAND} and a wall is one of {_WALLS}. Name others in walls, costs or terrain."
            raise mistake(Location(source, number, found.end()), f"{found[0]!r} is no kind of terrain", hint)
    if origin is None:
        origin = (-0.5, -0.5) if cell_size == 1 else (0.0, 0.0)
    cells = costs_of_rows(rows, values)
    grid = Grid(cells, neighbours=neighbours, cell_size=cell_size, origin=origin, y_up=y_up, terrain=terrains)
    grid.smooth = False
    return grid


def _header(source: Source) -> tuple[int, int, int]:
    """The width, the height, and how many lines come before the first row."""
    sizes: dict[str, int] = {}
    for number, line in enumerate(source.lines, 1):
        at = Location(source, number, 1, len(line))
        match line.lower().split():
            case [] | ["type", "octile"]:
                pass
            case ["height" | "width" as name, size] if name not in sizes:
                if not re.fullmatch("[0-9]{1,9}", size) or not int(size):
                    raise mistake(at, f"the {name} must be a whole number above 0")
                sizes[name] = int(size)
            case ["map"] if len(sizes) == 2:
                return sizes["width"], sizes["height"], number
            case ["map"]:
                raise mistake(at, f"the header has no {'height' if 'width' in sizes else 'width'}", _HEADER)
            case _:
                raise mistake(at, "this line does not belong in the header", _HEADER)
    raise mistake(Location(source), "the file ends before the map begins", _HEADER)
