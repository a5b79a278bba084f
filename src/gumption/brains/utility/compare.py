"""The kernels that score an action's candidates and keep each agent's best.

A candidate is a row of the agent's table and a column of `targets`, whose rows are the target's cells and
then, where it may be one of the game's own values, its number in the `BoxList`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Final

import numpy as np

from gumption.brains.utility.targets import Targets
from gumption.core.rows import fill_rows
from gumption.core.table import Table
from gumption.expressions.program import Filter, Program, evaluate, select_rows
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.native.threads import share, slice_count
from gumption.senses.neighbourhood import TagIndex, refresh_index

DROPPED: Final = -1.0  # The score of a candidate that was given up before its last consideration.

_AGENTS_AT_A_TIME = 256  # So that their candidates stay in the cache.
_NANOSECONDS_AN_AGENT, _NANOSECONDS_A_QUERY = 20.0, 200.0


class Scoring(Struct):
    """One action. Each of `stages` gives the score so far and the product, which the next takes after the target.

    There is only one unless the game is called. The best candidate's columns start at `threshold`.
    """

    table: Table
    action: int
    gate: Filter
    vicinity: Targets | None
    targets: Targets | None
    stages: Sequence[Program]
    calls_game: bool
    is_batched: Annotated[Callable[[], bool], "b1()"]
    thread_safe: bool  # Once `indexes` are fresh, nothing that it runs needs Python.
    indexes: Sequence[TagIndex]
    threshold: int
    width: int  # Of this action's targets.
    best_width: int
    has_boxes: bool  # Whether the best candidate has a column for the number of a box.
    first_wins: bool
    prunes: bool
    on_found: Annotated[Callable[[Rows, Rows, Floats], None], "void(u4[::1], u4[::1], f8[:, ::1])"] | None
    on_stage: (
        Annotated[Callable[[int, Rows, Floats, Floats], None], "void(i8, u4[::1], f8[:, ::1], f8[:, ::1])"]
        | None
    )


@kernel("void(Scoring, u4[::1])")
def compare_action(scoring: Scoring, rows: Rows) -> None:
    agents = select_rows(scoring.gate, rows)[0]
    if len(agents) <= _AGENTS_AT_A_TIME or not scoring.thread_safe:
        _score(scoring, agents)
        return
    for number in range(len(scoring.indexes)):
        refresh_index(scoring.indexes[number])
    each = _NANOSECONDS_AN_AGENT + _NANOSECONDS_A_QUERY * len(scoring.indexes)
    slices = slice_count(scoring.gate.view.threads, len(agents), each)
    share(_score_slice, slices, len(agents), scoring, agents)


@kernel("void(i8, i8, Scoring, u4[::1])")
def _score_slice(start: int, stop: int, scoring: Scoring, agents: Rows) -> None:
    for first in range(start, stop, _AGENTS_AT_A_TIME):
        marked = memory.mark()
        _score(scoring, agents[first : min(first + _AGENTS_AT_A_TIME, stop)])
        memory.release(marked)


@kernel("(u4[::1], f8[:, ::1])(Scoring, u4[::1])")
def find_candidates(scoring: Scoring, agents: Rows) -> tuple[Rows, Floats]:
    """Rows ascend, and each appears once for each of its targets."""
    if scoring.vicinity is not None and len(agents):
        near, count = scoring.vicinity.find(agents)[0], 0
        agents = memory.empty(len(near), np.uint32)
        for i in range(len(near)):
            agents[count] = near[i]
            count += i == 0 or near[i] != near[i - 1]
        agents = agents[:count]
    if scoring.targets is not None and len(agents):
        return scoring.targets.find(agents)
    return agents, memory.empty((scoring.width, len(agents)), np.float64)


@kernel("(u4[::1], f8[:, ::1], f8[::1])(Scoring, u4[::1])")
def _score(scoring: Scoring, agents: Rows) -> tuple[Rows, Floats, Floats]:
    """Compare the agents' candidates with the best so far. Gives their rows, targets and scores."""
    rows, targets = find_candidates(scoring, agents)
    if scoring.on_found is not None:
        scoring.on_found(agents, rows, targets)
    total = len(rows)
    if total and not scoring.calls_game:
        scores = evaluate(scoring.stages[0], rows, targets)[0]
        _keep_best(scoring, rows, scores, scores, targets)
        return rows, targets, scores
    scores, places, count = memory.empty(total, np.float64), memory.empty(total, np.int64), 0
    for i in range(total):
        scores[i], places[count] = DROPPED, i
        count += i == 0 or rows[i] != rows[i - 1]
    if count < total and scoring.is_batched():
        for i in range(total):
            places[i] = i
        _score_in_stages(scoring, rows, targets, places, scores)
        return rows, targets, scores
    while count:  # Each agent's first target, then its second and so on, so that they prune the later ones.
        _score_in_stages(scoring, rows, targets, places[:count], scores)
        more = 0
        for k in range(count):
            places[more] = following = places[k] + 1
            more += following < total and rows[following] == rows[following - 1]
        count = more
    return rows, targets, scores


@kernel("void(Scoring, u4[::1], f8[:, ::1], i8[::1], f8[::1])")
def _score_in_stages(scoring: Scoring, rows: Rows, targets: Floats, chosen: Ints, scores: Floats) -> None:
    """For the `chosen` candidates. After each stage, those that can no longer win are dropped."""
    count, height, last = len(chosen), len(targets), len(scoring.stages) - 1
    places, left = memory.empty(count, np.int64), memory.empty(count, np.uint32)
    given = memory.empty((height + 1, count), np.float64)
    for k in range(count):
        places[k], left[k], given[height, k] = chosen[k], rows[chosen[k]], 1.0
        for part in range(height):
            given[part, k] = targets[part, chosen[k]]
    for stage in range(last + 1):
        results = evaluate(scoring.stages[stage], left[:count], given)
        if scoring.on_stage is not None:
            scoring.on_stage(stage, left[:count], given, results)
        if stage == last:
            for k in range(count):
                scores[places[k]] = results[0, k]
            _keep_best(scoring, left[:count], results[0], results[0], given[:height])
            return
        thresholds, kept = scoring.table.data[scoring.threshold], 0
        for k in range(count):
            row, to = left[k], np.uint64(kept)
            places[to], left[to], given[height, to] = places[k], row, results[1, k]
            for part in range(height):
                given[part, to] = given[part, k]
            kept += results[0, k] > (thresholds[row] if scoring.prunes else 0.0)
        if kept == 0:
            return
        count = kept


@kernel("void(Scoring, u4[::1], f8[::1], f8[::1], f8[:, ::1])")
def _keep_best(scoring: Scoring, rows: Rows, ranks: Floats, scores: Floats, targets: Floats) -> None:
    """A candidate's rank must exceed the threshold, so ties go to the first."""
    best, width, best_width = scoring.table.data[scoring.threshold :], scoring.width, scoring.best_width
    action, first_wins, has_boxes = scoring.action, scoring.first_wins, scoring.has_boxes
    for i in range(len(rows)):
        row = rows[i]
        if ranks[i] > best[0, row]:
            best[0, row], best[1, row], best[2, row] = math.inf if first_wins else ranks[i], action, scores[i]
            for part in range(best_width):
                best[3 + part, row] = targets[part, i] if part < width else 0.0
            if has_boxes:
                best[3 + best_width, row] = targets[width, i] if width < len(targets) else 0.0


class WeightedDraw(Struct):
    """`ranking` takes a candidate's action, its score and its target, and may read the best score."""

    actions: Sequence[Scoring]
    ranking: Program


@kernel("void(WeightedDraw, u4[::1])")
def draw_weighted(draw: WeightedDraw, agents: Rows) -> None:
    """For at least one action."""
    actions = draw.actions
    kept = memory.empty((len(actions), 6), np.int64)  # The sizes and addresses of each action's arrays.
    for number in range(len(actions)):
        rows, targets, scores = _score(actions[number], select_rows(actions[number].gate, agents)[0])
        kept[number, 0], kept[number, 1], kept[number, 2] = len(rows), len(targets), memory.address_of(rows)
        kept[number, 3], kept[number, 4] = memory.address_of(targets), memory.address_of(scores)
    for number in range(len(actions)):
        scoring, (rows, targets, scores) = actions[number], _candidates(kept[number])
        given = memory.zeros((2 + scoring.best_width, len(rows)), np.float64)
        for i in range(len(rows)):
            given[0, i], given[1, i] = scoring.action, scores[i]
            for part in range(scoring.width):
                given[2 + part, i] = targets[part, i]
        kept[number, 5] = memory.address_of(evaluate(draw.ranking, rows, given))
    fill_rows(actions[0].table.data, actions[0].threshold, 0.0, agents)
    for number in range(len(actions)):
        rows, targets, scores = _candidates(kept[number])
        _keep_best(
            actions[number], rows, memory.array_at(kept[number, 5], len(rows), np.float64), scores, targets
        )


@kernel(inline=True)
def _candidates(kept: Ints) -> tuple[Rows, Floats, Floats]:
    return (
        memory.array_at(kept[2], kept[0], np.uint32),
        memory.array_at(kept[3], (kept[1], kept[0]), np.float64),
        memory.array_at(kept[4], kept[0], np.float64),
    )
