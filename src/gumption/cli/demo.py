"""`gumption demo`."""

from __future__ import annotations

from typing import Annotated

import typer

from gumption.cli import options
from gumption.cli.output import AsJson
from gumption.cli.run import run
from gumption.core.errors import UsageError, suggest
from gumption.demos import scenarios

_DEMOS = scenarios()


def demo(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=f"One of: {', '.join(_DEMOS)}.")] = "stealth",
    ticks: options.Ticks = options.DEFAULT_TICKS,
    seed: options.Seed = None,
    threads: options.Threads = 1,
    count: options.Counts = None,
    plugin: options.Plugins = None,
    png: options.Png = None,
    gif: options.Gif = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario that comes with Gumption."""
    if name not in _DEMOS:
        raise UsageError(f'there is no demo "{name}". {suggest(name, _DEMOS, "The demos are")}')
    run(_DEMOS[name], ticks, seed, threads, count, plugin, png, gif, as_json)
