"""The searches by discontentment: best-first, and level by level with or without a beam."""

from typing import Any, Final

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.planning import needs_plans as p
from gumption.planning import plan as r
from gumption.planning.plan import ALREADY_SATISFIED, FOUND, NO_PLAN, OUT_OF_BUDGET, OUT_OF_MEMORY

EXACT, BEAM, BEST_FIRST = range(3)

# The cells of `settings`.
METHOD, ALGORITHM, MAX_DEPTH, BEAM_WIDTH, MAX_EXPANSIONS, MAX_NODES = range(6)

# Besides the stored plans, there is row BEST and a row for the plan that is being judged.
SPARE_ROWS: Final = 2

# The widths of heap entries: a best-first search's (priority, row), and a beam's three scores and row.
_OPEN_ENTRY: Final = 2
BEAM_ENTRY: Final = 4

# Numba compiles a helper again for each literal that it is passed, unless the literal is cast first.
_int: Any = np.int64


@kernel(
    "b1(i4[:, ::1], f8[:, ::1], i8[::1], i8[:, ::1], i8[::1], f8[:, ::1], i8[::1], i8[::1], f8[::1], f8[::1])"
)
def try_needs(
    ops: Any,
    numbers: Floats,
    actions: Ints,
    needs: Ints,
    settings: Ints,
    plans: Floats,
    slots: Ints,
    heap: Ints,
    registers: Floats,
    result: Floats,
) -> bool:
    """Search for one agent. Gives False if that needs more rows."""
    status, expansions = _int(ALREADY_SATISFIED), _int(0)
    if _begin(needs, plans, slots, registers):
        arguments = (ops, numbers, actions, needs, settings, plans, slots, heap, registers)
        status, expansions = (
            _best_first(*arguments) if settings[METHOD] == BEST_FIRST else _by_level(*arguments)
        )
    return _finish(settings, plans, registers, status, expansions, result)


@kernel
def _begin(needs: Ints, plans: Floats, slots: Ints, registers: Floats) -> bool:
    """Store the empty plan, and give whether there is any discontentment."""
    for column in range(p.STATE):
        plans[p.BEST, column] = plans[p.EMPTY, column] = 0.0
    for i in range(plans.shape[1] - p.STATE):
        plans[p.EMPTY, p.STATE + i] = registers[i]
    start = p.discontentment(needs, registers)
    plans[p.BEST, p.DISCONTENTMENT] = plans[p.EMPTY, p.DISCONTENTMENT] = start
    p.clear(slots, plans)
    return start != 0


@kernel
def _finish(
    settings: Ints, plans: Floats, registers: Floats, status: int, expansions: int, result: Floats
) -> bool:
    """Write the outcome. If the search lacked rows that it may have, put the state back and give False."""
    if status == OUT_OF_MEMORY and len(plans) - SPARE_ROWS < settings[MAX_NODES]:
        for i in range(plans.shape[1] - p.STATE):
            registers[i] = plans[p.EMPTY, p.STATE + i]
        return False
    ended = status == NO_PLAN or (status == OUT_OF_BUDGET and settings[METHOD] != EXACT)
    found = ended and plans[p.BEST, p.LENGTH] > 0
    plan = p.BEST if found else p.EMPTY
    result[r.OUTCOME], result[r.LENGTH] = FOUND if found else status, plans[plan, p.LENGTH]
    result[r.COST], result[r.DISCONTENTMENT] = plans[plan, p.COST], plans[plan, p.DISCONTENTMENT]
    result[r.EXPANSIONS] = expansions
    while plan != p.EMPTY:
        result[r.STEPS + int(plans[plan, p.LENGTH]) - 1] = plans[plan, p.ACTION]
        plan = int(plans[plan, p.PARENT])
    return True


@kernel(inline=True)
def _best_first(
    ops: Any,
    numbers: Floats,
    actions: Ints,
    needs: Ints,
    settings: Ints,
    plans: Floats,
    slots: Ints,
    heap: Ints,
    registers: Floats,
) -> tuple[int, int]:
    """Gives the limit that stopped it, or else NO_PLAN whatever row BEST holds, and the expansions."""
    algorithm = settings[ALGORITHM]
    queued, child, expansions = push(heap, 0, (0, p.EMPTY)), _int(p.EMPTY + 1), 0
    while queued:
        parent = peek(heap, _OPEN_ENTRY, 1)
        queued = pop(heap, queued, _OPEN_ENTRY)
        if plans[parent, p.DISCONTENTMENT] == 0 or plans[parent, p.LENGTH] >= settings[MAX_DEPTH]:
            break
        slot, extended = p.find(slots, plans, parent, _int(p.LENGTH))
        if extended:
            continue
        if expansions >= settings[MAX_EXPANSIONS]:
            return OUT_OF_BUDGET, expansions
        p.insert(slots, slot, parent)
        expansions += 1
        for action in range(len(actions)):
            if not p.extend(ops, numbers, actions, needs, algorithm, registers, plans, parent, action, child):
                continue
            if child == len(plans) - 1:
                return OUT_OF_MEMORY, expansions
            plans[child, p.SUM] = plans[parent, p.SUM] + plans[child, p.DISCONTENTMENT]
            priority = plans[child, p.SUM] + plans[child, p.DISCONTENTMENT]
            order = p.compare_plans(plans, child, _int(p.BEST))
            if order > 0 or (order == 0 and p.has_earlier_steps(plans, child, _int(p.BEST))):
                p.copy(plans, child, _int(p.BEST), _int(p.STATE))
            queued = push(heap, queued, (float_key(priority), child))
            child += 1
    return NO_PLAN, expansions


@kernel(inline=True)
def _by_level(
    ops: Any,
    numbers: Floats,
    actions: Ints,
    needs: Ints,
    settings: Ints,
    plans: Floats,
    slots: Ints,
    heap: Ints,
    registers: Floats,
) -> tuple[int, int]:
    """The exact search or the beam search, which returns the same pair as `_best_first`.

    Plans are made in order of length and then of their actions, so a tie always goes to the earlier row. To
    keep that order, a cheaper way to a state takes a new row and drops the old one.

    The exact search also leaves out a plan that costs no less than a shorter one to the same state, and a plan
    that cannot win. A beam must keep both, since other plans would take their places.
    """
    algorithm, beam, bounded = settings[ALGORITHM], settings[METHOD] == BEAM, True
    for need in range(len(needs)):
        weight = needs[need, p.WEIGHT]
        bounded &= (weight >= plans.shape[1] - p.STATE) & (registers[weight] >= 0)
    first, child, expansions = _int(p.EMPTY), _int(p.EMPTY + 1), 0
    p.insert(slots, p.find(slots, plans, first, _int(p.STATE))[0], first)
    for depth in range(settings[MAX_DEPTH]):
        end, last, can_improve = child, depth + 1 == settings[MAX_DEPTH], False
        for parent in range(first, end):
            can_improve |= not bounded or _may_improve(algorithm, plans, parent)
        if not can_improve:
            break
        if beam:
            p.clear(slots, plans)
        for parent in range(first, end):
            if plans[parent, p.DROPPED] or (
                bounded and not beam and not _may_improve(algorithm, plans, parent)
            ):
                continue
            if expansions >= settings[MAX_EXPANSIONS]:
                return OUT_OF_BUDGET, expansions
            expansions += 1
            for action in range(len(actions)):
                if not p.extend(
                    ops, numbers, actions, needs, algorithm, registers, plans, parent, action, child
                ):
                    continue
                if p.compare_plans(plans, child, _int(p.BEST)) > 0:
                    p.copy(plans, child, _int(p.BEST), _int(p.STATE))
                if last:
                    continue
                slot, duplicate = p.find(slots, plans, child, _int(p.STATE))
                if duplicate and plans[duplicate, p.COST] <= plans[child, p.COST]:
                    continue
                if child == len(plans) - 1:
                    return OUT_OF_MEMORY, expansions
                if duplicate >= end:
                    plans[duplicate, p.DROPPED] = 1.0
                p.insert(slots, slot, child)
                child += 1
        first = end
        if beam:
            child = _prune_to_beam(plans, heap, first, child, settings[BEAM_WIDTH])
    return NO_PLAN, expansions


@kernel(inline=True)
def _may_improve(algorithm: int, plans: Floats, plan: int) -> bool:
    """Whether the plan would outrank the best so far if further steps met every need and cost nothing.

    No extension does better than that while weights and costs are 0 or more, and a tie goes to the best so far.
    """
    cost = plans[plan, p.COST]
    value = p.value_of(algorithm, plans[p.EMPTY, p.DISCONTENTMENT], 0.0, cost)
    return p.compare(plans, value, 0.0, cost, _int(p.BEST)) > 0


@kernel
def _prune_to_beam(plans: Floats, heap: Ints, first: int, end: int, width: int) -> int:
    """Keep a level's top `width` plans, move them together in their order, and give the level's new end."""
    size = _int(0)
    for plan in range(first, end):
        if not plans[plan, p.DROPPED]:
            value, after, cost = plans[plan, p.VALUE], plans[plan, p.DISCONTENTMENT], plans[plan, p.COST]
            size = push(heap, size, (float_key(-value), float_key(after), float_key(cost), plan))
    if size > width:
        for _ in range(width):
            size = pop(heap, size, BEAM_ENTRY)
        for position in range(1, size + 1):
            plans[peek(heap, BEAM_ENTRY, 3, position), p.DROPPED] = 1.0
    kept = first
    for plan in range(first, end):
        if not plans[plan, p.DROPPED]:
            p.copy(plans, plan, kept, plans.shape[1])
            kept += 1
    return kept
