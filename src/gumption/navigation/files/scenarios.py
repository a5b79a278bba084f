"""Benchmark scenarios: queries on one map, each with the published length of its shortest path."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from gumption.core.errors import Location, Source, UsageError, mistake
from gumption.documents.text import read_source
from gumption.native.arrays import Floats, Ints
from gumption.navigation import queries
from gumption.navigation.base import Map, queries_of
from gumption.navigation.grid.grid import Grid
from gumption.navigation.statuses import PathStatus

_COLUMNS = ["start_x", "start_y", "goal_x", "goal_y", "length"]
_FORMS = f'A scenario begins with "version 1", or with the columns {" ".join(_COLUMNS)}.'

# Published lengths are rounded: to six digits, and on some grids to two decimals.
_RELATIVE_TOLERANCE, _GRID_TOLERANCE, _MESH_TOLERANCE = 6e-6, 0.006, 1e-4


class PathScenario(NamedTuple):
    """`sizes` has each width and height that the rows state, with the first line that does."""

    source: Source
    lines: Ints
    starts: Floats
    goals: Floats
    lengths: Floats
    sizes: dict[tuple[float, float], int]


class LengthMismatch(NamedTuple):
    """`length` is None if no path was found."""

    line: int
    start: list[float]
    goal: list[float]
    published: float
    length: float | None
    status: PathStatus


@dataclass
class ScenarioResult:
    """`skipped` counts the rows that start or end where no agent can stand."""

    checked: int = 0
    skipped: int = 0
    mismatches: list[LengthMismatch] = field(default_factory=list)


def read_scenario(path: str | os.PathLike[str]) -> PathScenario:
    """Moving AI's `.scen`, with tabs or spaces, or a table of the five columns alone."""
    source = read_source(path)
    rows = [(number, words) for number, line in enumerate(source.lines, 1) if (words := line.split())]
    head = [word.lower() for word in rows[0][1]] if rows else []
    if head not in (_COLUMNS, ["version", "1"], ["version", "1.0"]):
        raise mistake(Location(source, rows[0][0] if rows else 0, 1), "this is not a scenario", _FORMS)
    if len(rows) == 1:
        raise mistake(Location(source), "the scenario has no rows", "The file may be cut short.")
    short = head == _COLUMNS
    values, sizes = [], dict[tuple[float, float], int]()
    for number, words in rows[1:]:
        at = Location(source, number, 1, len(source.lines[number - 1]))
        # A map's name may have spaces in it, so the numbers are counted from the end.
        if len(words) != 5 if short else len(words) < 9:
            names = _COLUMNS if short else ["bucket", "map", "width", "height", *_COLUMNS]
            raise mistake(
                at, f"this row has {len(words)} of {len(names)} values", f"Give: {' '.join(names)}."
            )
        numbers = [_number(word, at) for word in words[-7:]]
        values.append(numbers[-5:])
        if not short:
            sizes.setdefault((numbers[0], numbers[1]), number)
    table, lines = np.array(values), np.array([number for number, _ in rows[1:]], np.int64)
    return PathScenario(source, lines, table[:, :2].copy(), table[:, 2:4].copy(), table[:, 4].copy(), sizes)


def compare(level: Map, scenario: PathScenario) -> ScenarioResult:
    if level.dimensions != 2:
        raise UsageError("a scenario needs a 2D map")
    on_grid = isinstance(level, Grid)
    if isinstance(level, Grid):
        _check_size(level, scenario)
    walkable = partial(queries.walkable, queries_of(level, threads=1))
    on_land = walkable(scenario.starts, 0.0) & walkable(scenario.goals, 0.0)
    result = ScenarioResult(int(on_land.sum()), int((~on_land).sum()))
    for row, published in enumerate(scenario.lengths.tolist()):
        if on_land[row]:
            start, goal = scenario.starts[row].tolist(), scenario.goals[row].tolist()
            path = level.find_path(start, goal, smooth=not on_grid)
            tolerance = max(_GRID_TOLERANCE if on_grid else _MESH_TOLERANCE, published * _RELATIVE_TOLERANCE)
            if not path or abs(path.length - published) > tolerance:
                line, length = int(scenario.lines[row]), path.length if path else None
                result.mismatches.append(LengthMismatch(line, start, goal, published, length, path.status))
    return result


def _check_size(grid: Grid, scenario: PathScenario) -> None:
    height, width = grid.costs.shape
    for (across, down), line in scenario.sizes.items():
        if (across, down) != (width, height):
            message = f"this row is for a map of {across:g} by {down:g}, and the map is {width} by {height}"
            raise mistake(
                Location(scenario.source, line, 1), message, "Check that the two files belong together."
            )


def _number(word: str, at: Location) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise mistake(at.within(word, 0, len(word)), f'"{word}" is not a finite number')
