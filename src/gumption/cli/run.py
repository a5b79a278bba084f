"""`gumption run`."""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

from gumption.cli import options
from gumption.cli.arguments import flag, option, require_output, wrong
from gumption.cli.output import print_json, print_text
from gumption.cli.pictures import PictureWriter
from gumption.cli.progress import progress
from gumption.cli.run_statistics import listed_kinds, measure
from gumption.cli.watch import measure_watched
from gumption.cli.why import WhyQuery
from gumption.core.errors import printable
from gumption.world.plugins import plugin_setup
from gumption.world.scenario import load_scenario
from gumption.world.world import MAX_THREADS


def run(
    scenario: options.Scenario,
    ticks: Annotated[
        int | None,
        option(
            "--ticks",
            "N",
            "How many ticks to run.",
            min=0,
            show_default=f"{options.DEFAULT_TICKS}, unless watching",
        ),
    ] = None,
    seed: options.Seed = None,
    threads: Annotated[
        int, option("--threads", "N", "The checksum is the same on any number.", min=1, max=MAX_THREADS)
    ] = 1,
    count: options.Counts = None,
    plugin: options.Plugins = None,
    save: Annotated[Path | None, option("--save", "FILE", "Save the world after the last tick.")] = None,
    resume: Annotated[
        Path | None,
        option(
            "--resume", "FILE", "Carry on from a save, for `--ticks` more. Not with `--seed` or `--count`."
        ),
    ] = None,
    watch: Annotated[
        bool,
        flag("--watch", "Run in real time until Ctrl+C or `--ticks`, and reload files when they are saved."),
    ] = False,
    record: Annotated[
        Path | None,
        option("--record", "FILE", "Record the run for `gumption replay`. It counts towards the timings."),
    ] = None,
    sync_test: Annotated[
        int,
        option(
            "--sync-test",
            "N",
            "After every tick, run the latest N again, and fail if they go differently.",
            min=0,
            show_default=False,
        ),
    ] = 0,
    profile: Annotated[bool, flag("--profile", "Time the ticks by phase, kind and node.")] = False,
    why: Annotated[
        str | None,
        option(
            "--why",
            "ENTITY",
            "Explain an agent's last tick. Give an id or a kind, or `guard@120` for that tick.",
        ),
    ] = None,
    png: Annotated[Path | None, options.picture("--png", "Draw the last tick.")] = None,
    gif: Annotated[Path | None, options.picture("--gif", "Film the whole run.")] = None,
    floor: options.Floor = None,
    follow: options.Follow = None,
    fog: options.Fog = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario as fast as it goes, and report what its agents did and what a tick cost.

    ```sh
    gumption run camp.yaml --plugin camp.py --seed 7 --json
    ```

    A plugin is ordinary Python, and runs with your rights. Its `setup(world)` is called after the definitions have
    loaded and before anything is spawned. It can import the modules beside it. If it raises, the error names its file
    and line.

    The JSON has these keys:

    - `ok`, `seed`, `tick_rate`, `threads`, and `scenario`, which is the file's name without its extension.
    - `ticks`, `checksum` and `globals` at the end. An entity is its id, and a number that is not finite is text,
      such as `"inf"`.
    - `entities`, `agents` and `kinds`: how many entities exist at the end, have a brain, and are of each kind.
    - `choices` and `states`: for each kind, a list of `action` or `state` with its `share`, sampled on up to 40
      evenly spaced ticks. A state is the innermost of the outermost chart, and parallel ones are joined with `+`.
      Null means no choice, or that the chart was not running.
    - `events`: a list of `type`, `name` and `count`, over the whole run.
    - `timing`: `median_ms`, `p99_ms` and `max_ms` of a `world.step()`, `per_agent_us` for the mean of one agent in one
      tick, `total_s` for all ticks, and `load_s` for reading files and spawning. A figure is null if there were no
      ticks or no agents to measure.
    - `saved`, `resumed`, `reloads`, `sync_test`, `profile` and `why`, with the options that ask for them.

    Pictures are not timed, and change no checksum. They show a 3D world from above, and without a map they widen to
    keep everyone in. A GIF plays at the game's speed, with up to 15 frames a second and 300 in all, so a longer run
    skips more ticks, and one of over a minute plays faster.

    - A disc is an entity with a body, as large as its `radius`, with a white arrow for its facing. A square has no
      body.
    - Each kind has a colour. Where there are several factions and one has several kinds, each faction has a colour,
      which is darker for larger bodies.
    - A cone is what an agent sees, cut by walls. It turns from yellow through orange to red with `awareness`. Cones
      are left out past 600 agents with sight.
    - A line is the rest of a path, left out past 100 of a kind.
    - A label is the innermost state, or else the utility choice, left out past 40 agents.
    - On a baked mesh, lower ground is bluer, higher ground is browner, and those on hidden floors are faint.
    """
    counts, scenario = options.parse_counts(count), options.file_or_demo(scenario)
    if ticks is None and not watch:
        ticks = options.DEFAULT_TICKS
    if ticks is None and gif is not None:
        raise wrong("--gif", "a film of a watched run needs --ticks")
    pictures, query, reports = PictureWriter(png, gif, fog, floor, follow), WhyQuery(why), {}
    if resume is not None and (seed is not None or counts):
        rule = "a save has its own seed and entities, so leave out --seed and --count"
        raise wrong("--resume", rule)
    require_output("--save", save)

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

        show(result, listed_kinds(world))
        if profiled is not None:
            print_text(f"\n{profiled}")
        if answer is not None:
            print_text(f"\n{answer.summary}\n\n{answer}")
        for key, report in reports.items():
            print_text(f"{key.capitalize()} {printable(save if key == 'saved' else resume)}: {report}")
