"""`gumption demo`."""

from __future__ import annotations

from typing import Annotated, Any

from gumption.cli.arguments import argument, with_options_of
from gumption.cli.run import run
from gumption.core.errors import UsageError, suggest
from gumption.demos import scenarios

_DEMOS = scenarios()


@with_options_of(run)
def demo(
    name: Annotated[str, argument("[NAME]", f"One of: {', '.join(_DEMOS)}.")] = "stealth", **options: Any
) -> None:
    """Run a scenario that comes with Gumption.

    ```sh
    gumption demo village --count villager=20000 --ticks 100 --threads 2
    gumption demo crowd --gif crowd.gif --png crowd.png
    ```

    `gumption run --help` describes the report and the pictures.
    """
    if name not in _DEMOS:
        raise UsageError(f'there is no demo "{name}". {suggest(name, _DEMOS, "The demos are")}')
    run(_DEMOS[name], **options)
