"""Dijkstra's search for the plan of the lowest cost, then the fewest steps, then the earliest actions.

Nodes leave the frontier by cost and then depth. A node's possible parents are therefore all expanded before it
is, so a tie is settled by giving it the parent with the earlier path.

The first pass keeps only the best way to each state, which is enough unless the depth limit cuts a path short.
If it does, a second pass with `keep_shorter` also keeps the paths that cost more but have fewer steps.
"""

import math
from typing import Any, Final

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.planning.interpreter import call_interpreter
from gumption.planning.plan import FOUND, NO_PLAN, OUT_OF_BUDGET, OUT_OF_MEMORY

# A rule: masks of facts, spans of tests and effects, its routine and its cost's register (or -1), and its index.
# Gates are tests of given values. A test is (place, least, most, inside) and an effect is (slot, adds, number).
TRUE, FALSE, KEPT, MADE, GATES, TESTS, TESTS_END, EFFECTS, EFFECTS_END, ROUTINE, COST, INDEX = range(12)

# A node, whose row of `values` has its values and last its cost. SAME_STATE is an earlier node of the same state.
FACTS, DEPTH, PARENT, RULE, SAME_STATE, BUCKET, DOMINATED = range(7)
NODE_WIDTH: Final = 7
HEAP_ENTRY: Final = 2  # The cost, and the depth above the node's number.

TOO_DEEP: Final = -1
_MIX: Final = np.uint64(0x9E3779B97F4A7C15)
_u = np.uint64  # Unsigned indices spare the test for wrap-around.


@kernel(inline=True)
def passes(tests: Floats, test: int, value: float) -> bool:
    at = _u(test)
    return bool(((tests[at, 1] <= value) & (value <= tests[at, 2])) == (tests[at, 3] != 0))


@kernel(inline=True)
def allows(rules: Ints, rule: Any, tests: Floats, facts: int, values: Floats, node: Any) -> bool:
    if (rules[rule, TRUE] & ~facts) | (rules[rule, FALSE] & facts):
        return False
    test = rules[rule, TESTS]
    while test < rules[rule, TESTS_END]:
        if not passes(tests, test, values[node, np.uint32(tests[_u(test), 0])]):
            return False
        test += 1
    return True


@kernel
def interpret(
    ops: Any, numbers: Floats, start: int, registers: Floats, state_registers: Ints, state: Floats
) -> bool:
    for slot in range(len(state_registers)):
        registers[state_registers[slot]] = state[slot]
    if not call_interpreter(ops, numbers, start, registers):
        return False
    for slot in range(len(state_registers)):
        state[slot] = registers[state_registers[slot]]
    return True


@kernel(inline=True)
def _earlier(nodes: Ints, parent: Any, rule: Any, other_parent: Any, other_rule: Any) -> bool:
    """Whether the first of two paths of one length, each a node and a last step, comes first in file order."""
    a, b, mine, theirs = _u(parent), _u(other_parent), np.int64(rule), np.int64(other_rule)
    while a != b:
        mine, theirs = nodes[a, RULE], nodes[b, RULE]
        a, b = _u(nodes[a, PARENT]), _u(nodes[b, PARENT])
    return bool(mine < theirs)


@kernel(inline=True)
def _bucket(buckets: Any, nodes: Ints, values: Floats, facts: int, node: Any, width: int) -> Any:
    """Where the state with these facts and the node's values is stored, or the empty bucket where it would be."""
    code, mask = _u(facts) * _MIX, _u(len(buckets) - 1)
    for slot in range(width):
        code = (code ^ (code >> _u(32)) ^ np.float64(values[node, slot]).view(np.uint64)) * _MIX
    at = (((code ^ (code >> _u(32))) * _MIX) >> _u(32)) & mask
    while buckets[at] >= 0:
        other = _u(buckets[at])
        unlike = nodes[other, FACTS] ^ facts
        for slot in range(width):
            mine, theirs = np.float64(values[node, slot]), np.float64(values[other, slot])
            unlike |= mine.view(np.int64) ^ theirs.view(np.int64)
        if unlike == 0:
            break
        at = (at + _u(1)) & mask
    return at


@kernel
def cheapest_plan(
    ops: Any,
    numbers: Floats,
    rules: Ints,
    costs: Floats,
    tests: Floats,
    effects: Floats,
    state_registers: Ints,
    registers: Floats,
    nodes: Ints,
    values: Floats,
    heap: Ints,
    buckets: Any,
    max_depth: int,
    max_expansions: float,
    room: int,
    keep_shorter: bool,
    steps: Floats,
) -> tuple[int, int, float, int]:
    """From node 0, give the status, the plan's length and cost, and the expansions. `buckets` is left empty."""
    goal, width, cheapest = _u(len(rules) - 1), len(state_registers), math.inf
    for action in range(len(rules) - 1):
        if costs[action] < cheapest:
            cheapest = costs[action]
    root = _bucket(buckets, nodes, values, nodes[0, FACTS], _u(0), width)
    buckets[root], nodes[0, BUCKET] = 0, root
    status, count, size, expansions = NO_PLAN, 1, push(heap, 0, (0, 0)), 0
    best_cost, best_depth, best_parent, best_rule = math.inf, 0, 0, 0
    while size and status == NO_PLAN:
        node = _u(peek(heap, HEAP_ENTRY, 1) & 0xFFFFFFFF)
        size = pop(heap, size, HEAP_ENTRY)
        if nodes[node, DOMINATED]:
            continue
        paid, depth, before = values[node, _u(width)], nodes[node, DEPTH] + 1, nodes[node, FACTS]
        if paid + cheapest > best_cost or (paid == best_cost and depth > best_depth):
            break
        if depth > max_depth:
            status = NO_PLAN if keep_shorter else TOO_DEEP
            continue
        if expansions >= max_expansions:
            status = OUT_OF_BUDGET
            break
        expansions += 1
        for action in range(len(rules) - 1):
            rule, new = _u(action), _u(count)
            if not allows(rules, rule, tests, before, values, node):
                continue
            cost, facts = paid + costs[rule], before & rules[rule, KEPT] | rules[rule, MADE]
            if not cost <= best_cost or (facts == before and width == 0):
                continue
            for slot in range(width):
                values[new, slot] = values[node, slot]
            effect = _u(rules[rule, EFFECTS])
            while effect < _u(rules[rule, EFFECTS_END]):
                place, number = np.uint32(effects[effect, 0]), effects[effect, 2]
                values[new, place] = values[node, place] + number if effects[effect, 1] else number
                effect += _u(1)
            if rules[rule, ROUTINE] >= 0:
                if not interpret(ops, numbers, rules[rule, ROUTINE], registers, state_registers, values[new]):
                    continue
                cost = paid + registers[-1]
                if not (registers[-1] >= 0 and cost <= best_cost):
                    continue
            if cost == math.inf:
                continue

            bucket = _bucket(buckets, nodes, values, facts, new, width)
            duplicate = first_duplicate = np.int64(buckets[bucket])
            # A state that meets the goal is never stored, so one with a duplicate does not meet it.
            if (
                duplicate < 0
                and allows(rules, goal, tests, facts, values, new)
                and (
                    rules[goal, ROUTINE] < 0
                    or interpret(ops, numbers, rules[goal, ROUTINE], registers, state_registers, values[new])
                )
            ):
                if (
                    cost < best_cost
                    or depth < best_depth
                    or (depth == best_depth and _earlier(nodes, node, rule, best_parent, best_rule))
                ):
                    best_cost, best_depth, best_rule = cost, depth, action
                    best_parent = np.int64(node)  # type: ignore[assignment]
                continue
            while duplicate >= 0:
                other = _u(duplicate)
                its_cost, its_depth = values[other, _u(width)], nodes[other, DEPTH]
                if its_cost == cost and its_depth == depth:
                    if _earlier(nodes, node, rule, nodes[other, PARENT], nodes[other, RULE]):
                        nodes[other, PARENT], nodes[other, RULE] = node, rule
                    break
                if (its_cost <= cost and its_depth <= depth) or (its_cost < cost and not keep_shorter):
                    break
                if not keep_shorter or (cost <= its_cost and depth <= its_depth):
                    nodes[other, DOMINATED] = 1
                duplicate = nodes[other, SAME_STATE] if keep_shorter else -1  # type: ignore[assignment]
            if duplicate >= 0:
                continue
            if count >= room:
                status = OUT_OF_MEMORY
                break
            nodes[new, FACTS], nodes[new, DEPTH], values[new, _u(width)] = facts, depth, cost
            nodes[new, PARENT], nodes[new, RULE], nodes[new, DOMINATED] = node, rule, 0
            nodes[new, SAME_STATE], nodes[new, BUCKET], buckets[bucket] = first_duplicate, bucket, count
            size = push(heap, size, (float_key(cost), depth << 32 | count))
            count += 1

    for filed in range(count):
        buckets[_u(nodes[filed, BUCKET])] = -1
    if status != NO_PLAN or best_depth == 0:
        return status, 0, 0.0, expansions
    for step in range(best_depth - 1, -1, -1):
        steps[step] = rules[best_rule, INDEX]
        best_parent, best_rule = nodes[best_parent, PARENT], nodes[best_parent, RULE]
    return FOUND, best_depth, best_cost, expansions
