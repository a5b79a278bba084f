"""The options of the commands that run a scenario."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from gumption.core.errors import UsageError, suggest
from gumption.core.table import SLOTS
from gumption.demos import scenarios
from gumption.world.world import MAX_THREADS

DEFAULT_TICKS = 600

Ticks = Annotated[
    int | None,
    typer.Option(
        "--ticks", min=0, metavar="N", help=f"How many ticks to run: {DEFAULT_TICKS} unless watching."
    ),
]
Watch = Annotated[
    bool, typer.Option("--watch", help="Run in real time until Ctrl+C, and reload files when they are saved.")
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="Replace the scenario's seed.")]
Threads = Annotated[
    int,
    typer.Option(
        "--threads", min=1, max=MAX_THREADS, metavar="N", help="The result is the same on any number."
    ),
]
Counts = Annotated[
    list[str] | None,
    typer.Option("--count", metavar="KIND=N", help="Spawn this many of a kind. May be repeated."),
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE.py",
        readable=False,
        help="Run this file and call its setup(world) before spawning. May be repeated.",
    ),
]
SyncTest = Annotated[
    int,
    typer.Option(
        "--sync-test",
        min=0,
        metavar="N",
        show_default=False,
        help="After every tick, run the latest N again, and fail if they go differently.",
    ),
]
Record = Annotated[
    Path | None,
    typer.Option("--record", metavar="FILE", readable=False, help="Record the run, for `gumption replay`."),
]
Save = Annotated[
    Path | None, typer.Option("--save", metavar="FILE", readable=False, help="Save the world at the end.")
]
Resume = Annotated[
    Path | None,
    typer.Option("--resume", metavar="FILE", readable=False, help="Carry on from a save, for --ticks more."),
]
Profile = Annotated[bool, typer.Option("--profile", help="Time the ticks by phase, kind and node.")]
Why = Annotated[
    str | None,
    typer.Option(
        "--why", metavar="ENTITY", help="Explain an agent's last tick: an id or a kind, or guard@120."
    ),
]
Png = Annotated[
    Path | None, typer.Option("--png", metavar="FILE", readable=False, help="Draw the last tick.")
]
Gif = Annotated[
    Path | None, typer.Option("--gif", metavar="FILE", readable=False, help="Film the whole run.")
]
Floor = Annotated[
    float | None, typer.Option("--floor", metavar="HEIGHT", help="Draw only this floor of a baked mesh.")
]
Follow = Annotated[
    str | None, typer.Option("--follow", metavar="ENTITY", help="Draw the floor that this id or kind is on.")
]
Fog = Annotated[
    str | None, typer.Option("--fog", metavar="FACTION", help="Draw and film what this faction sees.")
]


def parse_counts(counts: list[str] | None) -> dict[str, int]:
    parsed = {}
    for text in counts or ():
        kind, _, digits = text.rpartition("=")
        try:
            number = int(digits)
        except ValueError:
            number = -1
        if not kind or not 0 <= number < SLOTS:
            rule = f"expected KIND=N with N from 0 to {SLOTS - 1}, as in villager=500"
            raise typer.BadParameter(f'{rule}, not "{text}"', param_hint="'--count'")
        parsed[kind] = number
    return parsed


def scenario_path(what: str) -> Path:
    """A file comes before a demo of the same name."""
    if os.path.isfile(what):
        return Path(what)
    if what in (demos := scenarios()):
        return demos[what]
    raise UsageError(f'there is no file or demo "{what}". {suggest(what, demos, "The demos are")}')
