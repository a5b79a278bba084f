"""The arguments and options that several commands take. Those for reading a map are in `map_options`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

from gumption.cli.arguments import argument, flag, option, wrong
from gumption.core.errors import UsageError, suggest
from gumption.core.table import SLOTS
from gumption.demos import scenarios

DEFAULT_TICKS = 600
PICTURES = "Pictures"

AsJson = Annotated[bool, flag("--json", "Print one JSON object, for errors too.")]
Scenario = Annotated[Path, argument("SCENARIO", "A scenario's file, or the name of a demo.")]
Dimensions = Annotated[
    int,
    option(
        "--dimensions", "N", "Those of the world that will load it. A scenario has its own.", min=2, max=3
    ),
]
Seed = Annotated[
    int | None, option("--seed", "N", "The seed of every random draw, in place of the scenario's.")
]
Counts = Annotated[
    list[str] | None,
    option(
        "--count",
        "KIND=N",
        "Spawn this many of a kind, shared among its spawns in proportion. May be repeated.",
    ),
]
Plugins = Annotated[
    list[Path] | None,
    option(
        "--plugin", "FILE.py", "Python whose `setup(world)` registers the game's functions. May be repeated."
    ),
]
Floor = Annotated[
    float | None,
    option(
        "--floor", "HEIGHT", "Draw one floor of a baked mesh, not all side by side.", rich_help_panel=PICTURES
    ),
]
Follow = Annotated[
    str | None,
    option(
        "--follow",
        "ENTITY",
        "Draw the floor that an id, or the first of a kind, is on.",
        rich_help_panel=PICTURES,
    ),
]
Fog = Annotated[
    str | None,
    option(
        "--fog",
        "FACTION",
        "Draw a faction's fog of war in place of sight cones, and leave out those whom it hides.",
        rich_help_panel=PICTURES,
    ),
]


def picture(name: str, help: str) -> object:
    """`--png` or `--gif`."""
    return option(name, f"FILE.{name.lstrip('-')}", help, rich_help_panel=PICTURES)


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
            raise wrong("--count", f'{rule}, not "{text}"')
        parsed[kind] = number
    return parsed


def file_or_demo(given: Path) -> Path:
    """A bare name is a demo's, unless there is such a file."""
    name = str(given)
    if name != given.stem or os.path.isfile(given):
        return given
    if name in (demos := scenarios()):
        return demos[name]
    raise UsageError(f'there is no file or demo "{name}". {suggest(name, demos, "The demos are")}')
