"""Plans as people read them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from gumption.cli.output import counted
from gumption.core.errors import printable
from gumption.planning.plan import Plan

_HALF = 5  # The usual width of a value, and of its change.
_VERDICTS = {
    "already_satisfied": "Already satisfied: there is nothing to do.",
    "no_plan": "There is no plan.",
    "out_of_budget": "The search stopped at its limit, max_expansions.",
    "out_of_memory": "The search stopped at its limit on stored states, max_nodes.",
}


def table(plan: Plan) -> Iterator[Text]:
    """goap-ai's table. A column grows only where a number would not fit."""
    states = plan.states
    names = sorted(name for name, value in states[0].items() if isinstance(value, int | float))
    header = [Text() for _ in range(max((len(printable(name)) for name in names), default=0))]
    rows = [Text() for _ in states]
    for name in names:
        values = [float(state[name]) for state in states]
        changes = [0.0, *(after - before for before, after in pairwise(values))]
        signed = [f"{change:+.12g}" if change else "" for change in changes]
        left, right = max(_HALF, *(len(_value(value)) for value in values)), max(_HALF, *map(len, signed))
        for line, letter in zip(header, printable(name).rjust(len(header)), strict=True):
            line.append(" " * left + letter + " " * (right + 1 - cell_len(letter)))
        for row, value, change, text in zip(rows, values, changes, signed, strict=True):
            row.append(f"{_value(value):>{left}} ")
            row.append(text, "blue" if change > 0 else "red")
            row.append(" " * (right - len(text)))
    yield from header
    for row, left_over, step in zip(rows, plan.discontentments, ["[init]", *_steps(plan)], strict=True):
        yield Text.assemble(row, (f"({left_over:.2f})", "green"), " ", step)


def listing(plan: Plan) -> Iterator[Text]:
    """Each step with what it changes, or else why there are none."""
    if plan.status != "found":
        yield from verdict(plan)
        return
    goal = f" for {printable(plan.goal)}" if plan.goal else ""
    cost = f", cost {_value(plan.cost)}" if plan.cost or plan.goal else ""
    yield Text.assemble((f"Plan{goal}", "bold"), f": {counted(len(plan.steps), 'step')}{cost}")
    steps = _steps(plan)
    width = max(map(cell_len, steps), default=0)
    for number, step in enumerate(steps, 1):
        line = Text(f"{number:>{len(str(len(steps))) + 2}}. {step}")
        if changes := _changes(plan.states[number - 1], plan.states[number]):
            line.append(" " * (width - cell_len(step) + 2))
            line.append(changes, "blue")
        yield line


def verdict(plan: Plan) -> Iterator[Text]:
    if plan.status == "no_plan" and plan.discontentment is not None:
        yield Text("No plan lowers the discontentment.")
    elif plan.status != "found":
        yield Text(_VERDICTS[plan.status])
    if plan.unmet:
        yield Text("These conditions could not be met:")
        yield from (Text.assemble("  ", (printable(condition), "red")) for condition in plan.unmet)


def _steps(plan: Plan) -> list[str]:
    targets = plan.targets or [None] * len(plan.steps)
    return [
        printable(step if target is None else f"{step} ({target})")
        for step, target in zip(plan.steps, targets, strict=True)
    ]


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    changed = (f"{name} = {_value(value)}" for name, value in after.items() if value != before[name])
    return printable(", ".join(changed))


def _value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value + 0:.12g}" if isinstance(value, float) else str(value)
