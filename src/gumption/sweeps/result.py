"""What a sweep found, as data, a table, CSV and a plot."""

from __future__ import annotations

import csv
import io
import json
import math
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from gumption.core.errors import UsageError, printable, reason_of
from gumption.sweeps.intervals import Estimate, estimate
from gumption.sweeps.job import Run, Values


@dataclass(frozen=True)
class Row:
    """One value of each parameter, over all the seeds."""

    values: Values
    measures: dict[str, Estimate]
    failed: int


@dataclass(frozen=True, repr=False)
class SweepResult:
    """What `sweep` gives: each run, and `rows` of means with intervals.

    `runs` are in the order of the values and then the seeds. `resumed` of them came from a checkpoint.
    """

    parameters: list[str]
    measures: list[str]
    seeds: list[int]
    ticks: int
    confidence: float
    runs: list[Run]
    resumed: int

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each combination of values."""
        size = len(self.seeds)
        return [self._row(self.runs[start : start + size]) for start in range(0, len(self.runs), size)]

    @property
    def failures(self) -> list[Run]:
        return [run for run in self.runs if run.error is not None]

    def as_data(self) -> dict[str, Any]:
        return asdict(self) | {"rows": [asdict(row) for row in self.rows]}

    def write_csv(self, path: str | os.PathLike[str], *, runs: bool = False) -> None:
        """A line for each row and measure, or with `runs` a line for each run.

        A row's line has the values, `measure`, `n`, `mean`, `low`, `high`, `sd`, `min`, `max` and `failed`. A
        run's has the values, `seed`, the measures, `checksum` and `error`. The file is UTF-8. Text is quoted,
        and gains a leading `'` if a spreadsheet could take it for a formula.
        """
        lines: list[Sequence[Any]]
        if runs:
            named = [f"{name} (measured)" if name in self.parameters else name for name in self.measures]
            lines = [[*self.parameters, "seed", *named, "checksum", "error"]]
            for run in self.runs:
                measured = map(run.measures.get, self.measures)
                lines.append([*run.values.values(), run.seed, *measured, run.checksum, run.error])
        else:
            lines = [[*self.parameters, "measure", *(one.name for one in fields(Estimate)), "failed"]]
            for row in self.rows:
                for name, one in row.measures.items():
                    lines.append([*row.values.values(), name, *astuple(one), row.failed])
        # With all text in quotes, a spreadsheet that splits at semicolons finds no new cell in it.
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cells, lines))
        try:
            Path(path).write_bytes(text.getvalue().encode(errors="backslashreplace"))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot write {path}: {reason_of(error)}") from None

    def plot(self, path: str | os.PathLike[str]) -> None:
        """A PNG with a panel for each measure. The first parameter runs across, and the others make lines."""
        from gumption.drawing.pictures.canvas import save_png
        from gumption.drawing.pictures.plot import Panel, plot

        if Path(path).suffix.lower() != ".png":
            raise UsageError(f"a plot's name must end in .png, not {os.fspath(path)!r}")
        across, others = next(iter(self.parameters), ""), self.parameters[1:]
        lines: dict[str, list[Row]] = {}
        for row in self.rows:
            lines.setdefault(setting({name: row.values[name] for name in others}), []).append(row)
        xs = [row.values.get(across, "all seeds") for row in next(iter(lines.values()))]
        panels = [
            Panel(name, [[astuple(row.measures[name])[1:4] for row in rows] for rows in lines.values()])
            for name in self.measures
        ]
        places = xs if all(type(x) in (int, float) for x in xs) else None
        save_png(plot(self.heading, across, [shown(x) for x in xs], places, list(lines), panels), path)

    @property
    def heading(self) -> str:
        seeds = f"{len(self.seeds):,} seed{'s' * (len(self.seeds) != 1)}"
        ticks = f"{self.ticks:,} tick{'s' * (self.ticks != 1)}"
        return f"Means of {seeds} after {ticks}, with {self.confidence * 100:g}% intervals"

    def __str__(self) -> str:
        failed = ["failed"] * bool(self.failures)
        table = [[*self.parameters, *self.measures, *failed]]
        for row in self.rows:
            ran = len(self.seeds) - row.failed
            measured = [_described(one, ran) for one in row.measures.values()]
            table.append([*map(shown, row.values.values()), *measured, *[str(row.failed)] * len(failed)])
        table = [list(map(printable, line)) for line in table]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in table]
        return "\n".join([self.heading, "", *lines])

    def __repr__(self) -> str:
        return f"<SweepResult of {len(self.runs):,} runs, of which {len(self.failures):,} failed>"

    def _row(self, runs: Sequence[Run]) -> Row:
        measures = {
            name: estimate([v for run in runs if (v := run.measures.get(name)) is not None], self.confidence)
            for name in self.measures
        }
        return Row(runs[0].values, measures, sum(run.error is not None for run in runs))


def shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def setting(values: Values) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in values.items())


def _described(one: Estimate, runs: int) -> str:
    if one.mean is None:
        return "-"
    if one.low is None or one.high is None or not 0 < one.high - one.low < math.inf:
        text = f"{one.mean:.8g}"
    else:
        places = max(1 - math.floor(math.log10(one.high - one.low)), 0)  # Two digits of the interval's width.
        form = f"z.{places}f" if places < 7 else ".6g"
        text = f"{one.mean:{form}} [{one.low:{form}}, {one.high:{form}}]"
    return text if one.n == runs else f"{text} n={one.n}"


def _cells(line: Iterable[Any]) -> list[Any]:
    return [
        one if one is None or isinstance(one, int | float) else _escape_formula(shown(one)) for one in line
    ]


def _escape_formula(text: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe as text."""
    first = unicodedata.normalize("NFKC", text)[:1]
    return f"'{text}" if first and (first in "=+-@ " or not first.isprintable()) else text
