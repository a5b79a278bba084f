"""`gumption run`."""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli import options
from gumption.cli.filming import Filming
from gumption.cli.measuring import measure
from gumption.cli.output import AsJson, print_json
from gumption.cli.plugins import Plugin, note_origin
from gumption.cli.progress import progress
from gumption.core.errors import CallbackError
from gumption.scenario import load_scenario
from gumption.world import World


def run(
    scenario: Annotated[
        Path, typer.Argument(metavar="SCENARIO", readable=False, help="The scenario's file.")
    ],
    ticks: options.Ticks = options.DEFAULT_TICKS,
    seed: options.Seed = None,
    threads: options.Threads = 1,
    count: options.Counts = None,
    plugin: options.Plugins = None,
    sync_test: options.SyncTest = 0,
    record: options.Record = None,
    png: options.Png = None,
    gif: options.Gif = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario, and report what its agents did and what a tick cost."""
    counts, plugins = options.parse_counts(count), []
    filming = Filming(png, gif)

    def setup(world: World) -> None:
        for path in plugin or ():
            plugins.append(Plugin(path))
            plugins[-1].setup(world)

    # What a plugin prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        try:
            start = time.perf_counter()
            seeded = {} if seed is None else {"seed": seed}
            world = load_scenario(
                scenario, counts=counts, setup=setup, threads=threads, sync_test=sync_test, **seeded
            )
            world.prepare()
            loading = time.perf_counter() - start
            filming.start(world, ticks)
            recorder = nullcontext() if record is None else world.record(record)
            with recorder, progress(scenario.stem, ticks) as advance:
                measured = measure(world, ticks, filming.after_tick, advance)
        except CallbackError as error:
            note_origin(error, plugins)
            raise
    filming.save()
    measured["timing"]["load_s"] = loading
    result = {"ok": True, "scenario": scenario.stem, "threads": threads, **measured}
    if sync_test:
        result["sync_test"] = sync_test
    if as_json:
        print_json(result)
    else:
        from gumption.cli.summary import show

        show(result)
