"""`gumption demo`."""

from __future__ import annotations

import inspect
from typing import Annotated, Any

import typer

from gumption.cli.run import run
from gumption.core.errors import UsageError, suggest
from gumption.demos import scenarios

_DEMOS = scenarios()


def demo(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=f"One of: {', '.join(_DEMOS)}.")] = "stealth",
    **options: Any,
) -> None:
    """Run a scenario that comes with Gumption."""
    if name not in _DEMOS:
        raise UsageError(f'there is no demo "{name}". {suggest(name, _DEMOS, "The demos are")}')
    run(_DEMOS[name], **options)


# Typer reads the options from the signature, and these are all of `run`'s.
_NAME = inspect.signature(demo, eval_str=True).parameters["name"]
_, *_OPTIONS = inspect.signature(run, eval_str=True).parameters.values()
demo.__signature__ = inspect.Signature([_NAME, *_OPTIONS])  # type: ignore[attr-defined]
demo.__annotations__ = {parameter.name: parameter.annotation for parameter in (_NAME, *_OPTIONS)}
