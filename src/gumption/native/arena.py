"""Small, long-lived arrays, side by side in the order in which they are made.

A tick of many small kinds reads thousands of structs and short tables once each. Scattered over the heap, they
miss the caches more often. A block is freed with the last array in it.
"""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Ints

_BLOCK, _LARGEST = 2048, 512  # In words.


class _Free(threading.local):
    words: Ints = np.empty(0, np.int64)


_free = _Free()


def zeros(count: int) -> Ints:
    if count > _LARGEST:
        return np.zeros(count, np.int64)
    words = _free.words if count <= len(_free.words) else np.zeros(_BLOCK, np.int64)
    _free.words = words[count:]
    return words[:count]


def copy_of(array: NDArray[Any]) -> NDArray[Any]:
    copy = zeros((array.nbytes + 7) // 8).view(array.dtype)[: array.size].reshape(array.shape)
    copy[...] = array
    return copy
