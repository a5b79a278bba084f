"""What each of the journal's verbs does, whether the game uses it or a page is played."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import numpy as np

from gumption.brains.leaves.external import Tracker
from gumption.brains.signals import deliver
from gumption.core.drawing import Mark
from gumption.core.errors import CallbackError
from gumption.core.journal import JournalEntry, JournalReader, TickRecord
from gumption.engine import agents, plan_control
from gumption.engine.chart_control import override
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Objects, Rows
from gumption.senses import stimuli


def perform(simulation: Simulation, verb: str, *arguments: Any) -> Any:
    """Do something for the game, and enter it in the journal."""
    with simulation.state.journal.verb(verb, *arguments):
        return _VERBS[verb](simulation, *arguments)


def play(
    simulation: Simulation,
    page: TickRecord,
    live: bool = False,
    vet: Callable[[JournalEntry], None] | None = None,
) -> None:
    """Run a page on the state from which it started. Followers are not told, and events stay in the state.

    Unless `live`, no function of the game's is called. If so, an exception from one is dropped.
    `vet` may refuse each entry, when its turn has come.
    """

    def perform_entry(entry: JournalEntry) -> None:
        if vet is not None:
            vet(entry)
        with suppress(CallbackError):
            _VERBS[entry.verb](simulation, *entry.arguments)

    state = simulation.state
    outer, reader = state.journal, JournalReader(page, perform_entry, live)
    state.journal = reader
    try:
        reader.play()
    finally:
        state.journal = outer
        simulation.caller.take_failure()


def _tick(simulation: Simulation, only: Floats | None) -> None:
    simulation.definitions.prepare()
    simulation.tick(only)


def _write(
    simulation: Simulation,
    kind: str,
    field: str,
    rows: Rows,
    columns: tuple[str, ...],
    values: Floats,
    objects: Objects | None,
) -> None:
    table = simulation.state.tables.get(kind, simulation.state.globals)
    for column, cells in zip(columns, values, strict=True):
        if (index := table.layout.index.get(column)) is not None:
            table.data[index, rows] = cells
    if objects is not None:
        table.objects[field][rows] = objects


def _edit(simulation: Simulation, edits: Floats) -> None:
    assert simulation.state.map is not None
    simulation.state.map.revert(edits)


def _spawn(simulation: Simulation, kind: str, count: int) -> Rows:
    return simulation.state.spawn(simulation.definitions.kind(kind).table, count)


def _signal(simulation: Simulation, ids: Floats, name: str) -> None:
    simulation.change(partial(deliver, simulation, ids, name), look=False)


def _hurt(simulation: Simulation, victims: Floats, source: float) -> None:
    stimuli.hurt(simulation, victims, np.full(len(victims), source))


def _child(simulation: Simulation, kind: str, child: str, rows: Rows, halt: bool) -> None:
    node = next(node for node in simulation.definitions.kinds[kind].nodes if node.id == child)
    (node.halt if halt else node.tick)(rows)


def _draw(simulation: Simulation, type_: Any, points: Any, *rest: Any) -> None:
    color, radius, text, entity, until = rest
    mark = Mark(type_, points, color, radius, text, entity, until, not simulation.state.ticking)
    # Lists come from a recording, which may hold anything.
    if not isinstance(points, tuple) and not (mark := msgspec.convert(list(mark), Mark)).is_sound():
        raise ValueError("a debug shape is malformed")
    simulation.state.drawing.add(simulation.state.tick, mark)


def _tracker(simulation: Simulation, run: int) -> Tracker:
    return Tracker(partial(agents.locate_run, simulation), run)


_VERBS: dict[str, Callable[..., Any]] = {
    "tick": _tick,
    "write": _write,
    "edit": _edit,
    "spawn": _spawn,
    "despawn": Simulation.despawn,
    "signal": _signal,
    "hurt": _hurt,
    "noise": lambda simulation, *noise: stimuli.make_noises(simulation.state, *noise),
    "action_sets": agents.change_action_sets,
    "replan": plan_control.replan,
    "clear_plan": plan_control.clear_plan,
    "fill_slot": plan_control.fill_slot,
    "clear_slot": plan_control.clear_slot,
    "request": lambda simulation, run, state: _tracker(simulation, run).request(state),
    "track": lambda simulation, run, name, on: setattr(_tracker(simulation, run), name, on),
    "chart": override,
    "child": _child,
    "draw": _draw,
    "erase": lambda simulation: simulation.state.drawing.clear(),
}
