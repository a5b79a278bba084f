import heapq
import math
import random
from itertools import product

import numpy as np
import pytest
from compiling import compiled

from gumption.native import heap as kernels
from gumption.native.heap import new_heap

PUSH, DECREASE, POP, PEEK = range(4)


@compiled("i8(i8, i8[::1], i8, i8[::1], i8[::1])")
def operate(operation, heap, size, given, positions):
    if operation == PEEK:
        return kernels.peek(heap, given[0], given[1], given[2])
    if operation == DECREASE:
        kernels.decrease(heap, (given[0], given[1]), positions)
        return size
    if operation == POP:
        return (
            kernels.pop(heap, size, given[0], positions)
            if len(positions)
            else kernels.pop(heap, size, given[0])
        )
    if len(positions):
        return kernels.push(heap, size, (given[0], given[1]), positions)
    if len(given) == 1:
        return kernels.push(heap, size, (given[0],))
    if len(given) == 2:
        return kernels.push(heap, size, (given[0], given[1]))
    if len(given) == 3:
        return kernels.push(heap, size, (given[0], given[1], given[2]))
    return kernels.push(heap, size, (given[0], given[1], given[2], given[3]))


@compiled("i8(f8)")
def float_key(value):
    return kernels.float_key(value)


@compiled("f8(i8)")
def key_float(key):
    return kernels.key_float(key)


NOWHERE = np.empty(0, np.int64)


def push(heap, size, entry, positions=NOWHERE):
    return operate(PUSH, heap, size, np.array(entry), positions)


def decrease(heap, entry, positions):
    operate(DECREASE, heap, 0, np.array(entry), positions)


def pop(heap, size, width, positions=NOWHERE):
    return operate(POP, heap, size, np.array([width]), positions)


def peek(heap, width, column, position=1):
    return operate(PEEK, heap, 0, np.array([width, column, position]), NOWHERE)


STEPS = 2000
FLOATS = [-math.inf, -1e300, -1.5, -5e-324, -0.0, 0.0, 5e-324, 1.0, 1.0 + 2**-52, 1e300, math.inf]


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_entries_leave_in_the_order_that_heapq_gives(seed, width):
    rng, heap, size, expected = random.Random(seed), new_heap(STEPS, width), 0, []
    numbers = [-(2**63), -2, -1, 0, 1, 2, 2**63 - 2]
    for step in range(2 * STEPS):
        if step < STEPS and rng.random() < 0.65:
            entry = tuple(rng.choices(numbers, k=width))
            size = push(heap, size, entry)
            heapq.heappush(expected, entry)
        elif expected:
            assert tuple(peek(heap, width, column) for column in range(width)) == heapq.heappop(expected)
            size = pop(heap, size, width)
        assert size == len(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_decreased_entry_leaves_by_its_new_key(seed):
    rng, heap, size, keys = random.Random(seed), new_heap(50, 2), 0, {}
    positions = np.zeros(50, np.int64)
    for _ in range(STEPS):
        item = rng.randrange(50)
        if keys and rng.random() < 0.3:
            assert min(keys.values()) == peek(heap, 2, 0) == keys.pop(peek(heap, 2, 1))
            size = pop(heap, size, 2, positions)
        elif item in keys:
            keys[item] -= rng.randrange(5)
            decrease(heap, (keys[item], item), positions)
        else:
            keys[item] = rng.randrange(20)
            size = push(heap, size, (keys[item], item), positions)
        assert {item: peek(heap, 2, 0, at) for item, at in enumerate(positions) if at} == keys


def test_float_keys_sort_as_their_floats_do_and_convert_back():
    for a, b in product(FLOATS, FLOATS):
        assert (float_key(a) < float_key(b)) == (a < b)
    assert [key_float(float_key(value)) for value in FLOATS] == FLOATS


def test_a_nan_of_either_sign_sorts_last():
    assert float_key(math.nan) == float_key(-math.nan) > float_key(math.inf)
