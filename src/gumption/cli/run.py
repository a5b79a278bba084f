"""`gumption run`."""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli import options
from gumption.cli.output import AsJson, print_json, print_text
from gumption.cli.pictures import PictureWriter
from gumption.cli.progress import progress
from gumption.cli.run_statistics import measure
from gumption.cli.watch import measure_watched
from gumption.cli.why import WhyQuery
from gumption.core.errors import printable
from gumption.timeline.saves.files import require_place
from gumption.world.plugins import plugin_setup
from gumption.world.scenario import load_scenario


def run(
    scenario: Annotated[
        Path,
        typer.Argument(metavar="SCENARIO", readable=False, help="A scenario's file, or the name of a demo."),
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
    fog: options.Fog = None,
    floor: options.Floor = None,
    follow: options.Follow = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario, and report what its agents did and what a tick cost."""
    counts = options.parse_counts(count)
    if scenario.name == str(scenario) and not scenario.suffix:
        scenario = options.scenario_path(scenario.name)
    if ticks is None and not watch:
        ticks = options.DEFAULT_TICKS
    if ticks is None and gif is not None:
        raise typer.BadParameter("a film of a watched run needs --ticks", param_hint="'--gif'")
    pictures, query, reports = PictureWriter(png, gif, fog, floor, follow), WhyQuery(why), {}
    if resume is not None and (seed is not None or counts):
        rule = "a save has its own seed and entities, so leave out --seed and --count"
        raise typer.BadParameter(rule, param_hint="'--resume'")
    if save is not None:
        require_place(save)

    def after_tick() -> None:
        pictures.after_tick()
        query.after_tick()

    # What a plugin prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout), plugin_setup(plugin or ()) as setup:
        start = time.perf_counter()
        seeded = {} if seed is None else {"seed": seed}
        world = load_scenario(
            scenario, counts=counts, setup=setup, threads=threads, sync_test=sync_test, **seeded
        )
        if resume is not None:
            reports["resumed"] = world.resume(resume)
        world.prepare()
        loading = time.perf_counter() - start
        pictures.start(world, ticks or 0)
        query.start(world, ticks)
        recorder = nullcontext() if record is None else world.record(record)
        with recorder, world.profile() if profile else nullcontext() as profiled:
            if watch or ticks is None:
                measured = measure_watched(world, ticks, after_tick)
            else:
                with progress(scenario.stem, ticks) as advance:
                    measured = measure(world, ticks, after_tick, advance)
    if save is not None:
        reports["saved"] = world.save(save)
    pictures.save()
    measured["timing"]["load_s"] = loading
    result = {"ok": True, "scenario": scenario.stem, "threads": threads, **measured}
    if sync_test:
        result["sync_test"] = sync_test
    if profiled is not None:
        result["profile"] = profiled.as_data()
    if (answer := query.answer()) is not None:
        result["why"] = answer.as_data()
    if as_json:
        print_json(result | {key: report.as_data() for key, report in reports.items()})
    else:
        from gumption.cli.summary import show

        show(result)
        if profiled is not None:
            print_text(f"\n{profiled}")
        if answer is not None:
            print_text(f"\n{answer.summary}\n\n{answer}")
        for key, report in reports.items():
            print_text(f"{key.capitalize()} {printable(save if key == 'saved' else resume)}: {report}")
