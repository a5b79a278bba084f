"""`gumption run`."""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli import options
from gumption.cli.asking import Asking
from gumption.cli.filming import Filming
from gumption.cli.measuring import measure
from gumption.cli.output import AsJson, print_json, print_text
from gumption.cli.progress import progress
from gumption.cli.watching import measure_watched
from gumption.core.errors import CallbackError
from gumption.timeline.saves.files import require_place
from gumption.world.plugins import Plugin, note_origin
from gumption.world.scenario import load_scenario
from gumption.world.world import World


def run(
    scenario: Annotated[
        Path, typer.Argument(metavar="SCENARIO", readable=False, help="The scenario's file.")
    ],
    ticks: options.Ticks = None,
    seed: options.Seed = None,
    threads: options.Threads = 1,
    count: options.Counts = None,
    plugin: options.Plugins = None,
    sync_test: options.SyncTest = 0,
    record: options.Record = None,
    save: options.Save = None,
    resume: options.Resume = None,
    watch: options.Watch = False,
    profile: options.Profile = False,
    why: options.Why = None,
    png: options.Png = None,
    gif: options.Gif = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario, and report what its agents did and what a tick cost."""
    counts, plugins = options.parse_counts(count), []
    if ticks is None and not watch:
        ticks = options.DEFAULT_TICKS
    if ticks is None and gif is not None:
        raise typer.BadParameter("a film of a watched run needs --ticks", param_hint="'--gif'")
    filming, asking, reports = Filming(png, gif), Asking(why), {}
    if resume is not None and (seed is not None or counts):
        rule = "a save has its own seed and entities, so leave out --seed and --count"
        raise typer.BadParameter(rule, param_hint="'--resume'")
    if save is not None:
        require_place(save)

    def setup(world: World) -> None:
        for path in plugin or ():
            plugins.append(Plugin(path))
            plugins[-1].setup(world)

    def after_tick() -> None:
        filming.after_tick()
        asking.after_tick()

    # What a plugin prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        try:
            start = time.perf_counter()
            seeded = {} if seed is None else {"seed": seed}
            world = load_scenario(
                scenario, counts=counts, setup=setup, threads=threads, sync_test=sync_test, **seeded
            )
            if resume is not None:
                reports["resumed"] = world.resume(resume)
            world.prepare()
            loading = time.perf_counter() - start
            filming.start(world, ticks or 0)
            asking.start(world, ticks)
            recorder = nullcontext() if record is None else world.record(record)
            with recorder, world.profile() if profile else nullcontext() as profiled:
                if watch or ticks is None:
                    measured = measure_watched(world, ticks, after_tick)
                else:
                    with progress(scenario.stem, ticks) as advance:
                        measured = measure(world, ticks, after_tick, advance)
        except CallbackError as error:
            note_origin(error, plugins)
            raise
    if save is not None:
        reports["saved"] = world.save(save)
    filming.save()
    measured["timing"]["load_s"] = loading
    result = {"ok": True, "scenario": scenario.stem, "threads": threads, **measured}
    if sync_test:
        result["sync_test"] = sync_test
    if profiled is not None:
        result["profile"] = profiled.as_data()
    if (answer := asking.answer()) is not None:
        result["why"] = answer.as_data()
    if as_json:
        print_json(result | {key: report.as_data() for key, report in reports.items()})
    else:
        from gumption.cli.summary import show

        show(result)
        if profiled is not None:
            print_text(f"\n{profiled}")
        if answer is not None:
            print_text(f"\n{answer}")
        for key, report in reports.items():
            print_text(f"{key.capitalize()} {save if key == 'saved' else resume}: {report}")
