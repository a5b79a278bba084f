"""`gumption sweep`."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli import options
from gumption.cli.arguments import flag, option, require_output, wrong
from gumption.cli.output import counted, print_json, print_text
from gumption.cli.progress import progress
from gumption.core.arguments import int_if_whole
from gumption.core.errors import DefinitionError, Source, printable
from gumption.documents.read import parse_document
from gumption.sweeps import sweep as sweeping
from gumption.sweeps.result import SweepResult, setting

_NUMBER = r"(-?\d{1,18}(?:\.\d{1,9})?)"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")
_NAMED = re.compile(r"\s*(\w[\w ]*?)\s*=(?!=)(.*)", re.DOTALL)
_FAILURES_SHOWN = 5


def sweep(
    scenario: options.Scenario,
    vary: Annotated[
        list[str] | None,
        option(
            "--vary",
            "NAME=VALUES",
            "What to try, as in `guard.hp=50,100` or `counts.guard=2..10:2`. May be repeated.",
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        option("--measure", "MEASURE", 'What to report, as in `"mean(guard.hp)"`. May be repeated.'),
    ] = None,
    seeds: Annotated[
        str, option("--seeds", "N", "Seeds 1 to N, or else some such as `3,8` or `11..20`.")
    ] = "10",
    ticks: Annotated[
        int, option("--ticks", "N", "How many ticks each run has.", min=0)
    ] = options.DEFAULT_TICKS,
    plugin: options.Plugins = None,
    confidence: Annotated[float, option("--confidence", "P", "The intervals' level.")] = 0.95,
    csv: Annotated[Path | None, option("--csv", "FILE", "Write the means and intervals.")] = None,
    runs_csv: Annotated[Path | None, option("--runs-csv", "FILE", "Write a line for each run.")] = None,
    plot: Annotated[Path | None, option("--plot --png", "FILE.png", "Draw the means and intervals.")] = None,
    workers: Annotated[
        int | None, option("--workers", "N", "How many local processes.", min=1, show_default="one a core")
    ] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
    timeout: Annotated[float | None, option("--timeout", "SECONDS", "Fail a run that takes longer.")] = None,
    checkpoint: Annotated[
        Path | None, option("--checkpoint", "FILE", "Keep finished runs here, and reuse those that it has.")
    ] = None,
    no_checkpoint: Annotated[bool, flag("--no-checkpoint", "Neither keep nor reuse finished runs.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario over seeds and parameter values, and report measures with intervals.

    ```sh
    gumption sweep village --vary counts.villager=10,20 --measure "mean(villager.hunger)" --seeds 2
    ```

    After Ctrl+C, the same command carries on from the runs that had finished. It exits with 1 if any run fails.
    """
    scenario = options.file_or_demo(scenario)
    grid, measures = _grid(vary or []), _measures(measure or [])
    chosen = list(map(int_if_whole, _values(seeds, "--seeds")))
    is_count = len(chosen) == 1 and not re.search(r",|\.\.", seeds)
    if any(type(seed) is not int for seed in chosen):
        raise wrong("--seeds", "expected whole numbers")
    if scheduler is not None and workers is not None:
        raise wrong("--workers", "a cluster has its own workers")
    if checkpoint is not None and no_checkpoint:
        raise wrong("--no-checkpoint", "it contradicts --checkpoint")
    require_output("--plot", plot, ".png")
    for name, path in {"--csv": csv, "--runs-csv": runs_csv, "--checkpoint": checkpoint}.items():
        require_output(name, path)
    outputs = [path for path in (csv, runs_csv, plot, checkpoint) if path is not None]
    if len({path.resolve() for path in (scenario, *outputs)}) <= len(outputs):
        raise typer.BadParameter("each output needs a file of its own")

    advance: Callable[[], None] | None = None
    finished = 0

    def report(done: int, total: int) -> None:
        nonlocal advance, finished
        finished = done
        if advance is not None:
            return advance()
        if done:
            print_text(f"Resuming: {done:,} of {counted(total, 'run')} are done already.", sys.stderr)
        advance = stack.enter_context(progress(scenario.stem, total - done, "runs"))
        return None

    try:
        # What a plugin prints must not end up inside the table or the JSON.
        with redirect_stdout(sys.stderr), ExitStack() as stack:
            result = sweeping.sweep(
                scenario,
                vary=grid,
                measure=measures,
                seeds=chosen[0] if is_count else chosen,
                ticks=ticks,
                plugins=plugin or (),
                confidence=confidence,
                workers=workers,
                scheduler=scheduler,
                timeout=timeout,
                checkpoint=checkpoint or not no_checkpoint,
                progress=report,
            )
    except KeyboardInterrupt:
        if finished and not no_checkpoint:
            print_text(f"Stopped after {counted(finished, 'run')}. The same command resumes.", sys.stderr)
        raise
    if not as_json:  # Before the files, so that a full disk does not lose the results.
        print_text(str(result))
        _show_failures(result)
    if csv is not None:
        result.write_csv(csv)
    if runs_csv is not None:
        result.write_csv(runs_csv, runs=True)
    if plot is not None:
        result.plot(plot)
    if as_json:
        print_json({"ok": not result.failures, "scenario": scenario.stem, **result.as_data()})
    if result.failures:
        raise typer.Exit(1)


def _show_failures(result: SweepResult) -> None:
    if failures := result.failures:
        print_text(f"\n{len(failures):,} of {counted(len(result.runs), 'run')} failed:", sys.stderr)
    for run in failures[:_FAILURES_SHOWN]:
        print_text(f"{printable(setting(run.values | {'seed': run.seed}))}: {run.error}", sys.stderr)
    if len(failures) > _FAILURES_SHOWN:
        print_text("--runs-csv and --json list them all.", sys.stderr)


def _grid(texts: list[str]) -> dict[str, list[Any]]:
    grid = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.partition("="))
        if not name or not values or name in grid:
            rule = "expected NAME=VALUES once for each name, as in guard.hp=50,100"
            raise wrong("--vary", f'{rule}, not "{text}"')
        grid[name] = _values(values, "--vary")
    return grid


def _values(text: str, name: str) -> list[Any]:
    """A range, or else the items of a YAML list."""
    if found := _RANGE.fullmatch(text):
        first, last, step = map(Decimal, found.groups("1"))  # Floats would make 0.30000000000000004.
        if step <= 0 or not 0 <= (last - first) / step < sweeping.MAX_RUNS:
            rule = f"a range is FIRST..LAST:STEP, goes upwards and has at most {sweeping.MAX_RUNS:,} values"
            raise wrong(name, f'{rule}, not "{text}"')
        number = int if first % 1 == step % 1 == 0 else float
        return [number(first + count * step) for count in range(int((last - first) / step) + 1)]
    try:
        values = parse_document(Source(name, f"[{text}]"), "yaml").plain()
    except DefinitionError:
        values = None
    if not isinstance(values, list) or any(isinstance(v, str) and _RANGE.fullmatch(v) for v in values):
        rule = "expected values with commas between them, or one range such as 1..9:2"
        raise wrong(name, f'{rule}, not "{text}"')
    return values


def _measures(texts: list[str]) -> dict[str, str]:
    pairs = [(found[1], found[2]) if (found := _NAMED.fullmatch(text)) else (text, text) for text in texts]
    if len(dict(pairs)) < len(pairs):
        raise wrong("--measure", "two measures have the same name")
    return dict(pairs)
