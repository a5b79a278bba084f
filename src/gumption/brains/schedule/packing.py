"""Packs a listing into the table that the kernel runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gumption.brains.schedule import routine as r
from gumption.brains.schedule.routine import Action, Routine
from gumption.brains.schedule.step import Computation, Listing, Step, StepType
from gumption.expressions import opcodes as op
from gumption.expressions.program import Program
from gumption.native import arena

Item = TypeVar("Item")
_CONTROL = (StepType.ASSIGN, StepType.SKIP, StepType.END, StepType.LOOP, StepType.REPEAT)


def pack(listing: Listing, routine: Routine) -> None:
    steps = _renumbered(listing.steps)
    numbers: list[float] = []
    programs: list[Program] = []
    routines: list[Routine] = []
    actions: list[Action] = []
    table: list[list[int]] = []
    blocks: list[int] = []  # Where those that are open began.
    for place, (step, if_empty) in enumerate(zip(steps, _places_if_empty(steps), strict=True)):
        opcode, a, b, c = r.SKIP, 0, 0, step.made.start
        if (computation := step.computation) is not None:
            if (plain := _without_program(computation)) is not None:
                opcode, a, b = plain[0], plain[1], _appended(numbers, plain[2])
            else:
                opcode, a = (
                    r.FILTER if step.made else r.RUN,
                    _appended(programs, _program(computation, routine)),
                )
        elif isinstance(step.target, Routine):
            opcode, a = r.CALL, _appended(routines, step.target)
        elif step.target is not None:
            opcode, a = r.DO, _appended(actions, step.target)
        elif step.type is StepType.PARTITION:
            opcode, a, b = r.PARTITION, step.number, len(step.made)
        elif step.type is StepType.MERGE:
            opcode, a = r.MERGE, step.other
        elif step.type is StepType.ASSIGN:
            opcode, a, c = r.MERGE, r.NOBODY, step.other
        elif step.type is StepType.SKIP:
            blocks.append(place)
        elif step.type is StepType.END:
            table[blocks.pop()][5] = place + 1
        elif step.type is StepType.LOOP:
            blocks.append(place)
            opcode, a = r.LIMIT, step.number
        else:
            start = blocks.pop()
            opcode, a, c = r.REPEAT, start + 1, steps[start].made.start
            if_empty = max(inner.made.stop for inner in steps[start:place])
        table.append([opcode, step.rows, a, b, c, if_empty])
    routine.steps, routine.sets = (
        arena.copy_of(np.array(table, np.int64).reshape(-1, 6)),
        max([r.NOBODY + 1, *(step.made.stop for step in steps)]),
    )
    routine.numbers = arena.copy_of(np.array(numbers, np.float64))
    routine.programs, routine.routines, routine.actions = programs, routines, actions


def _renumbered(steps: Sequence[Step]) -> list[Step]:
    """With sets numbered in the order in which they are made, so that those of a loop are a range."""
    sets, found = {r.GIVEN: r.GIVEN, r.NOBODY: r.NOBODY}, []
    for step in steps:
        made = range(len(sets), len(sets) + len(step.made))
        sets.update(zip(step.made, made, strict=True))
        found.append(replace(step, rows=sets[step.rows], other=sets[step.other], made=made))
    return found


def _places_if_empty(steps: Sequence[Step]) -> list[int]:
    """For each step, the first later one that may have work to do if this one's set is empty."""
    made_at = {made: place for place, step in enumerate(steps) for made in step.made}
    places = list(range(1, len(steps) + 1))
    for start in reversed(range(len(steps))):
        step, place = steps[start], start + 1
        if step.type is StepType.MERGE or step.type in _CONTROL:
            continue
        while place < len(steps) and steps[place].type not in _CONTROL:
            used = steps[place].rows, steps[place].other
            if not all(one in (step.rows, r.NOBODY) or made_at.get(one, -1) >= start for one in used):
                break
            place = places[place]
        places[start] = place
    return places


def _without_program(computation: Computation) -> tuple[int, int, float] | None:
    """The opcode, column and number, if it is no more than a fill or a split."""
    stores, holds = computation.stores, computation.holds
    if holds is None and len(stores) == 1:
        ((column, value),) = stores.items()
        return (r.FILL, column, value.j) if value.op == op.CONST else None
    if holds and not stores and holds.op == op.BETWEEN and holds.j == holds.k and holds.args[0].op == op.LOAD:
        return r.SPLIT, int(holds.args[0].j), holds.j
    return None


def _program(computation: Computation, routine: Routine) -> Program:
    if computation.program is None:
        outputs = [] if computation.holds is None else [computation.holds]
        computation.program = Program(routine.view, routine.table, outputs, computation.stores)
        computation.program.assemble()
    return computation.program


def _appended(items: list[Item], item: Item) -> int:
    items.append(item)
    return len(items) - 1
