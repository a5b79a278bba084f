"""Sorts by several keys."""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order


@kernel("u4[::1](f8[:, ::1])")
def lexical_order(keys: Floats) -> Rows:
    """A stable order by the first row of keys, then by the second, and so on."""
    count = keys.shape[1]
    order, key = sorted_order(keys[-1]), memory.empty(count, np.float64)
    for level in range(len(keys) - 2, -1, -1):
        for i in range(count):
            key[i] = keys[level, order[i]]
        places = sorted_order(key)
        for i in range(count):
            places[i] = order[places[i]]
        order = places
    return order
