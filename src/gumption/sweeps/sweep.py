"""`sweep`: checks what is asked, finds the runs that remain, and gathers them."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import xxhash

from gumption.core.arguments import int_if_whole, is_real, is_whole, require, require_count
from gumption.core.errors import UsageError, log
from gumption.core.hosting import refuse_in_browser
from gumption.documents.doc import from_python
from gumption.engine.definitions.reading import Definition
from gumption.sweeps.checkpoint import Checkpoint
from gumption.sweeps.cluster import run_on_cluster
from gumption.sweeps.job import Job, Run, prepare_job
from gumption.sweeps.result import SweepResult
from gumption.sweeps.worker import run_locally

MAX_RUNS = 1_000_000


def sweep(
    scenario: Definition,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    measure: str | Iterable[str] | Mapping[str, str] = (),
    seeds: int | Iterable[int] = 10,
    ticks: int = 600,
    plugins: Iterable[str | os.PathLike[str]] = (),
    confidence: float = 0.95,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    checkpoint: str | os.PathLike[str] | bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> SweepResult:
    """Run a scenario with every seed and every combination of the values in `vary`, and measure each run.

    `seeds=N` means 1 to N. The runs go to `workers` local processes, or to the Dask `scheduler` at an address,
    with the same results. One that fails, or takes over `timeout` seconds, is listed in the result's `failures`.
    `checkpoint` is a file that keeps finished runs for a later call. True keeps one in the cache folder until
    all have succeeded. `progress(done, total)` is called before the first run and after each.

    A calling script needs no `__main__` guard. A plugin and its modules start afresh for each run. A
    checkpoint is only used with the files, plugins, measures, ticks and release that made it. It does not
    notice changes to installed packages, or to files that a plugin opens by itself.
    """
    refuse_in_browser("a sweep", "processes", "Step a world for each seed instead.")
    ticks, workers = int_if_whole(ticks), int_if_whole(workers)
    require_count("ticks", ticks)
    require(is_real(confidence) and 0 < confidence < 1, "confidence must be between 0 and 1", confidence)
    require(workers is None or (is_whole(workers) and workers > 0), "workers must be 1 or more", workers)
    require(isinstance(scheduler, str | None) and scheduler != "", "scheduler must be an address", scheduler)
    require(scheduler is None or workers is None, "a cluster has its own workers, so give None", workers)
    require(timeout is None or (is_real(timeout) and 0 < timeout < 1e9), "timeout must be above 0", timeout)
    require(
        isinstance(checkpoint, str | os.PathLike | bool), "checkpoint must be a path or a bool", checkpoint
    )
    require(isinstance(vary, Mapping | None), "vary must map parameters to their values", vary)
    # A worker is started with `sys.executable`, which would be the game itself.
    if scheduler is None and getattr(sys, "frozen", False):
        raise UsageError(
            "a frozen game has no Python to start a sweep's workers with. "
            "Run the sweep from Python, or give a scheduler"
        )
    grid = {name: _values(name, values) for name, values in (vary or {}).items()}
    seeds = _seeds(seeds)
    total = len(seeds) * math.prod(map(len, grid.values()))
    require(total <= MAX_RUNS, f"a sweep has at most {MAX_RUNS:,} runs", total)
    paths = [plugins] if isinstance(plugins, str | os.PathLike) else list(plugins)
    require(all(isinstance(one, str | os.PathLike) for one in paths), "plugins must be paths", plugins)

    job = prepare_job(scenario, grid, _measures(measure), int(ticks), paths)
    runs = [
        Run(dict(zip(grid, values, strict=True)), seed)
        for values in product(*grid.values())
        for seed in seeds
    ]
    kept = _checkpoint(checkpoint, job, [grid, seeds])
    earlier = {} if kept is None else kept.runs
    done = {run.key: earlier[run.key] for run in runs if run.key in earlier}
    left, resumed = [run for run in runs if run.key not in done], len(done)
    report = progress or (lambda done, total: None)
    report(resumed, total)
    if left:
        if scheduler is None:
            finishing = run_locally(job, left, timeout, workers)
        else:
            finishing = run_on_cluster(job, left, timeout, scheduler)
        with closing(finishing):
            for run in finishing:
                done[run.key] = run
                if kept is not None:
                    kept.add(run)
                report(len(done), total)
    # The values are those that were asked for, since a checkpoint may have them in another order.
    runs = [replace(done[run.key], values=run.values) for run in runs]
    result = SweepResult(list(grid), list(job.measures), seeds, job.ticks, float(confidence), runs, resumed)
    if checkpoint is True and kept is not None and not result.failures:
        with suppress(OSError):
            kept.path.unlink()
    return result


def _values(name: str, given: Iterable[Any]) -> list[Any]:
    require(isinstance(name, str), "a parameter's name must be text", name)
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    require(is_list, f"the values of {name} must be a list", given)
    values: list[Any] = from_python(list(given), f"<values of {name}>").plain()
    try:
        distinct = {json.dumps(value, allow_nan=False) for value in values}
    except ValueError:
        raise UsageError(f"the values of {name} must be finite") from None
    require(0 < len(values) == len(distinct), f"{name} needs at least one value, and each only once", values)
    return values


def _seeds(given: int | Iterable[int]) -> list[int]:
    rule = f"seeds must be a count from 1 to {MAX_RUNS:,}, or different whole numbers"
    if not isinstance(given, Iterable):
        require(is_whole(given) and 0 < given <= MAX_RUNS, rule, given)
        return list(range(1, int(given) + 1))
    seeds = list(given)
    require(all(map(is_whole, seeds)) and 0 < len(seeds) == len(set(seeds)), rule, given)
    return [int(seed) for seed in seeds]


def _measures(given: str | Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    rule = 'a measure must be text, such as "mean(guard.hp)"'
    require(isinstance(given, Iterable), rule, given)
    texts = [given] if isinstance(given, str) else given
    pairs = list(texts.items() if isinstance(texts, Mapping) else ((text, text) for text in texts))
    require(all(isinstance(part, str) for pair in pairs for part in pair), rule, given)
    return dict(pairs)


def cache_folder() -> Path:
    import platformdirs  # A browser lacks it, and must get as far as the refusal in `sweep`.

    return Path(os.environ.get("GUMPTION_CACHE") or platformdirs.user_cache_dir("gumption", appauthor=False))


def _checkpoint(wanted: str | os.PathLike[str] | bool, job: Job, asked: object) -> Checkpoint | None:
    if not isinstance(wanted, bool):
        return Checkpoint(Path(wanted), job)
    if wanted:
        try:
            (folder := cache_folder() / "sweeps").mkdir(parents=True, exist_ok=True)
            # Its own file, or a quick sweep would delete that of a long one that was interrupted.
            name = xxhash.xxh3_128_hexdigest(json.dumps([job.fingerprint(), asked]).encode())
            return Checkpoint(folder / f"{name}.jsonl", job)
        except (OSError, UsageError) as error:
            log.warning("This sweep cannot be resumed if it is interrupted: %s", error)
    return None
