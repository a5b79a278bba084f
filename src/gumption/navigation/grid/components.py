"""Which cells are connected. No diagonal cuts a corner, so four neighbours decide that for eight too."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import Labels

_LAST_LABEL = 1 << 30


class Components:
    """`labels` is 0 for a wall. The other values depend on past edits, so only their equality may be used."""

    def __init__(self, costs: Floats) -> None:
        self._costs = costs
        self.labels: Labels = np.zeros(costs.size, np.int32)
        self._queue: Labels = np.empty(costs.size, np.int32)
        self._unused = 1
        self._label_all()

    def changed(self, cells: Ints) -> None:
        costs = self._costs
        self._unused = _repair(costs.ravel(), costs.shape[1], self.labels, self._queue, cells, self._unused)
        if not 0 < self._unused < _LAST_LABEL:
            self._label_all()

    def _label_all(self) -> None:
        self.labels[:] = 0
        self._unused = _label(self._costs.ravel(), self._costs.shape[1], self.labels, self._queue)


@kernel("i8(f8[::1], i8, i4[::1], i4[::1])")
def _label(costs: Floats, width: int, labels: Labels, queue: Labels) -> int:
    label = 1
    for seed in range(len(costs)):
        if costs[seed] > 0 and not labels[seed]:
            labels[seed], queue[0], count = label, seed, 1
            while count:
                count -= 1
                cell = queue[count]
                for near in (cell - width, cell + width, cell - 1, cell + 1):
                    if costs[near] > 0 and not labels[near]:
                        labels[near], queue[count] = label, near
                        count += 1
            label += 1
    return label


@kernel
def _flood_pair(labels: Labels, width: int, queue: Labels, a: int, b: int, unused: int) -> int:
    """Flood from two cells in turn, until the floods meet or the smaller is complete. Returns the work done.

    A complete flood takes the other's label, or `unused` if they had the same. The floods fill the queue from
    its two ends, and mark their cells -1 and -2 meanwhile.
    """
    label_a, label_b, last = labels[a], labels[b], len(queue) - 1
    queue[0], queue[last], labels[a], labels[b] = a, b, -1, -2
    count_a, count_b, done, met = 1, 1, 0, False
    same = label_a == label_b
    while not met and done < count_a and done < count_b:
        for step in (-width, width, -1, 1):
            near = queue[done] + step
            if labels[near] == label_a:
                labels[near], queue[count_a] = -1, near
                count_a += 1
            met |= same and labels[near] == -2
            near = queue[last - done] + step
            if labels[near] == label_b:
                labels[near], queue[last - count_b] = -2, near
                count_b += 1
            met |= same and labels[near] == -1
        done += 1
    if not same:
        label_a = label_b = label_b if done == count_a else label_a
    elif not met and done == count_a:
        label_a = unused
    elif not met:
        label_b = unused
    for i in range(count_a):
        labels[queue[i]] = label_a
    for i in range(count_b):
        labels[queue[last - i]] = label_b
    return count_a + count_b


@kernel("i8(f8[::1], i8, i4[::1], i4[::1], i8[::1], i8)")
def _repair(costs: Floats, width: int, labels: Labels, queue: Labels, cells: Ints, unused: int) -> int:
    """Returns the next unused label, or 0 on giving up because labelling afresh is cheaper."""
    work = 0
    for cell in cells:
        if (costs[cell] > 0) == (labels[cell] > 0):
            continue
        around = (cell - width, cell - 1, cell + width, cell + 1)
        if costs[cell] > 0:
            labels[cell] = unused
            unused += 1
            for near in around:
                if labels[near] and labels[near] != labels[cell]:
                    work += _flood_pair(labels, width, queue, cell, near, unused)
        else:
            labels[cell] = 0
            for i in range(4):
                for j in range(i):
                    if labels[around[i]] and labels[around[i]] == labels[around[j]]:
                        work += _flood_pair(labels, width, queue, around[i], around[j], unused)
                        unused += 1
        if work > len(labels):
            return 0
    return unused
