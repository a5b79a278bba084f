"""The partial plans of a search by discontentment: how they are stored, extended, ranked and looked up.

A plan is a row of `plans`: its last step, its scores and the state that it ends in. Row BEST holds a copy of
the top-ranked plan so far, less its state, and row EMPTY holds the plan of no steps.
"""

import math
from typing import Any, Final

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.planning.interpreter import interpret

TRADITIONAL, EFFICIENT, HYBRID = range(3)
AT_LEAST, AT_MOST, EQUAL = range(3)

# The columns of `needs`.
VARIABLE, KIND, TARGET, WEIGHT = range(4)

# The columns of `plans`. SUM is the total of the discontentments after each step.
PARENT, ACTION, VALUE, DISCONTENTMENT, COST, SUM, DROPPED, LENGTH, STATE = range(9)
BEST, EMPTY = range(2)

_MIXER: Final = np.uint64(0x9E3779B97F4A7C15)


@kernel(inline=True)
def discontentment(needs: Ints, registers: Floats) -> float:
    """Never NaN, which could not be ranked: such a state gets infinity."""
    total = 0.0
    for need in range(len(needs)):
        gap = registers[np.uint64(needs[need, TARGET])] - registers[np.uint64(needs[need, VARIABLE])]
        kind = needs[need, KIND]
        gap = gap if kind == AT_LEAST else -gap if kind == AT_MOST else abs(gap)
        total += registers[np.uint64(needs[need, WEIGHT])] * (0.0 if gap < 0 else gap)
    return total if total == total else math.inf


@kernel(inline=True)
def value_of(algorithm: int, before: float, after: float, cost: float) -> float:
    gain = 0.0 if before == after else before - after
    if algorithm == TRADITIONAL:
        return gain
    return (gain * abs(gain) if algorithm == HYBRID else gain) / (cost if cost > 1 else 1.0)


@kernel(inline=True)
def extend(
    ops: Any,
    numbers: Floats,
    actions: Ints,
    needs: Ints,
    algorithm: int,
    registers: Floats,
    plans: Floats,
    parent: int,
    action: int,
    child: int,
) -> bool:
    """If the action applies after the plan `parent`, write the longer plan in row `child` and give True."""
    old, new, width = np.uint64(parent), np.uint64(child), plans.shape[1] - STATE
    for i in range(width):
        registers[i] = plans[old, STATE + i]
    if not interpret(ops, numbers, actions[action], registers):
        return False
    for i in range(width):
        plans[new, STATE + i] = registers[i]
    after, cost = discontentment(needs, registers), plans[old, COST] + registers[len(registers) - 1]
    plans[new, PARENT], plans[new, ACTION], plans[new, LENGTH] = parent, action, plans[old, LENGTH] + 1
    plans[new, DISCONTENTMENT], plans[new, COST], plans[new, DROPPED] = after, cost, 0.0
    plans[new, VALUE] = value_of(algorithm, plans[EMPTY, DISCONTENTMENT], after, cost)
    return True


@kernel(inline=True)
def compare(plans: Floats, value: float, after: float, cost: float, other: int) -> int:
    """1 if a plan with these scores outranks the other, -1 if it is outranked, and 0 if its steps decide."""
    if value != plans[other, VALUE]:
        return 1 if value > plans[other, VALUE] else -1
    if after != plans[other, DISCONTENTMENT]:
        return 1 if after < plans[other, DISCONTENTMENT] else -1
    return 0 if cost == plans[other, COST] else 1 if cost < plans[other, COST] else -1


@kernel(inline=True)
def compare_plans(plans: Floats, plan: int, other: int) -> int:
    return compare(plans, plans[plan, VALUE], plans[plan, DISCONTENTMENT], plans[plan, COST], other)


@kernel
def has_earlier_steps(plans: Floats, plan: int, other: int) -> bool:
    """Whether a plan has fewer steps than the other, or else the earlier action where they first differ."""
    if plans[plan, LENGTH] != plans[other, LENGTH]:
        return bool(plans[plan, LENGTH] < plans[other, LENGTH])
    while plans[plan, PARENT] != plans[other, PARENT]:
        plan, other = int(plans[plan, PARENT]), int(plans[other, PARENT])
    return bool(plans[plan, ACTION] < plans[other, ACTION])


@kernel(inline=True)
def copy(plans: Floats, source: int, destination: int, columns: int) -> None:
    for column in range(columns):
        plans[destination, column] = plans[source, column]


@kernel(inline=True)
def clear(slots: Ints, plans: Floats) -> None:
    """Empty the hash table. A slot holds a row plus the base in the last cell, so a new base empties them all."""
    slots[len(slots) - 1] += len(plans)


@kernel(inline=True)
def find(slots: Ints, plans: Floats, plan: int, first: int) -> tuple[int, int]:
    """A plan's slot, and the row there that equals it from column `first` on, or 0 if the slot is free."""
    row, code, count = np.uint64(plan), np.uint64(0), plans.shape[1] - first
    for i in range(count):
        # Adding 0 makes one number of the two zeros. Whole numbers differ only in their high bits.
        code = (code ^ np.float64(plans[row, first + i] + 0.0).view(np.uint64)) * _MIXER
        code ^= code >> np.uint64(32)
    mask, base = len(slots) - 2, slots[len(slots) - 1]
    slot = int(np.int64((code * _MIXER) >> np.uint64(32))) & mask
    while True:
        other = slots[np.uint64(slot)] - base
        if other <= 0:
            return slot, 0
        alike = True
        for i in range(count):
            mine, theirs = plans[row, first + i], plans[np.uint64(other), first + i]
            if mine != theirs and (mine == mine or theirs == theirs):
                alike = False
                break
        if alike:
            return slot, other
        slot = (slot + 1) & mask


@kernel(inline=True)
def insert(slots: Ints, slot: int, plan: int) -> None:
    slots[slot] = slots[len(slots) - 1] + plan
