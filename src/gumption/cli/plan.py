"""`gumption plan`."""

from __future__ import annotations

import json
import math
import sys
from contextlib import redirect_stdout
from dataclasses import fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli import options
from gumption.cli.arguments import argument, option, wrong
from gumption.cli.output import print_json
from gumption.core.handles import address_of
from gumption.planning.plan import Plan
from gumption.world.entity import Entity
from gumption.world.plugins import plugin_setup
from gumption.world.standalone import StandalonePlanner


class Algorithm(StrEnum):
    TRADITIONAL = "Traditional"
    EFFICIENT = "Efficient"
    HYBRID = "Hybrid"


class Solution(StrEnum):
    FAST = "Fast"
    BEST = "Best"


def plan(
    file: Annotated[
        Path,
        argument(
            "FILE", "A goap-ai configuration, a classic GOAP file, or a kind with a `goap` or `htn` node."
        ),
    ],
    algorithm: Annotated[
        Algorithm | None,
        option(
            "--algorithm",
            "|".join(Algorithm),
            "How plans are ranked, when planning by discontentment.",
            case_sensitive=False,
        ),
    ] = None,
    solution: Annotated[
        Solution | None,
        option(
            "--solution", "|".join(Solution), "A quick plan or the best one, likewise.", case_sensitive=False
        ),
    ] = None,
    max_depth: Annotated[int | None, option("--max-depth", "N", "How deep to search.", min=0)] = None,
    assignments: Annotated[
        list[str] | None,
        option(
            "--set", "NAME=VALUE", "Start with a number, `true`, `false`, text or `[x, y]`. May be repeated."
        ),
    ] = None,
    plugin: options.Plugins = None,
    dimensions: options.Dimensions = 2,
    as_json: options.AsJson = False,
) -> None:
    """Make a plan with GOAP or an HTN, and print its steps.

    ```sh
    gumption plan survivor.yaml --solution Best --set energy=20
    gumption plan troll.yaml --set can_see=true --json
    ```

    Options replace the file's own settings. It exits with 1 if the goal cannot be reached, or if the search stops at
    a limit without a plan. A goal that already holds is a success. So is finding that nothing lowers the
    discontentment, since the best plan is then to do nothing.

    The JSON has `ok` and the attributes of a `Plan`: `status`, `steps`, `cost`, `discontentment`, `goal`, `targets`,
    `states`, `discontentments`, `unmet` and `expansions`. An entity is its id.
    """
    written = _parse_assignments(assignments or [])
    settings = {"algorithm": algorithm and algorithm.value, "solution": solution and solution.value}
    # What a plugin prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout), plugin_setup(plugin or ()) as setup:
        planner = StandalonePlanner(file, {**settings, "max_depth": max_depth}, dimensions)
        setup(planner.world)
        state = {name: text if planner.holds_text(name) else _parse(text) for name, text in written.items()}
        found = planner.plan(state)
    # For a planner with needs, an empty plan is a valid result.
    by_needs = found.discontentment is not None
    ok = bool(found.steps) or found.status in ("found", "already_satisfied", *(["no_plan"] * by_needs))
    if as_json:
        print_json({"ok": ok, **{field.name: _data(getattr(found, field.name)) for field in fields(Plan)}})
    else:
        _show(replace(found, states=[planner.start | state for state in found.states]))
    raise typer.Exit(0 if ok else 1)


def _show(found: Plan) -> None:
    from rich.console import Console

    from gumption.cli.plan_listing import listing, table, verdict

    console = Console(soft_wrap=True)
    for line in table(found) if found.discontentments else listing(found):
        console.print(line)
    for line in verdict(found) if found.discontentments else ():
        Console(soft_wrap=True, stderr=True).print(line)


def _parse_assignments(assignments: list[str]) -> dict[str, str]:
    parsed = {}
    for text in assignments:
        name, equals, value = text.partition("=")
        if not name or not equals:
            raise wrong("--set", f'expected NAME=VALUE, as in energy=20, not "{text}"')
        parsed[name] = value
    return parsed


def _parse(text: str) -> Any:
    """Anything but a number, boolean or list stays text, so that the field's own check reports it."""
    for parse in (json.loads, float):
        try:
            return parse(text.lower() if text.lower() in ("true", "false") else text)
        except (ValueError, RecursionError):
            continue
    return text


def _data(value: Any) -> Any:
    if isinstance(value, Entity):
        return int(address_of(value).id)
    if isinstance(value, dict):
        return {name: _data(item) for name, item in value.items()}
    if isinstance(value, float):
        return str(value) if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value if value is None or isinstance(value, int | str) else [_data(item) for item in value]
