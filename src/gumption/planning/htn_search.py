"""Depth-first decomposition of a task network, which is compiled to a small backtracking program.

A plan is a *trace*: the numbered items (choices, conditions, operators, effects and pauses) that the search passed,
in order. The steps and the traversal record are both read off it. It is kept packed, several items to a float.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Final, NamedTuple

import numpy as np

from gumption.core.layout import all_whole
from gumption.core.table import Table
from gumption.native.arrays import Floats, IntMatrix, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning.domain import Domain
from gumption.planning.interpreter import interpret
from gumption.planning.plan import FOUND, NO_PLAN, OUT_OF_BUDGET, OUT_OF_MEMORY
from gumption.planning.search import Search

# An instruction is an opcode, the start of a routine, an item, a jump and one more number.
OPCODE, ROUTINE, ITEM, JUMP, EXTRA = range(5)
APPLY: Final = 0  # Run the routine, or fail. EXTRA is 1 for an operator.
CASE: Final = 1  # Run the routine, or jump.
CHOOSE: Final = 2  # Take a select's child number EXTRA. A failure comes back to JUMP, unless that is 0.
LEAVE: Final = 3  # Jump. If EXTRA is 1, the latest choice is never retried.
CALL: Final = 4  # Jump, and return to EXTRA. The item stands for the depth limit.
RETURN: Final = 5
PAUSE: Final = 6

# The cells of a result. START is the position in the trace at which the agent resumes.
RESULT, OUTCOME, START, EXPANSIONS, TRACE = range(5)
KEPT, FRESH, BETTER, RESUMED = range(4)

_MOST_FRAMES = 1 << 18
_TIED: Final = 1 << 40


class TracePacking(NamedTuple):
    """A trace is `words` floats of `per_word` items each. It ends at the first item that is 0."""

    bits: int
    per_word: int
    words: int

    @classmethod
    def of(cls, items: int, length: int) -> TracePacking:
        bits = max(items.bit_length(), 1)
        return cls(bits, 52 // bits, max(-(-length // (52 // bits)), 1))

    @property
    def capacity(self) -> int:
        return self.per_word * self.words

    def is_valid(self, items: int, words: Floats) -> bool:
        """Whether every word is a valid packing of item numbers below `items`."""
        if not all_whole(words, 0, (1 << self.bits * self.per_word) - 1):
            return False
        shifted = words.astype(np.int64)[:, None] >> self.bits * np.arange(self.per_word, dtype=np.int64)
        return bool((shifted & (1 << self.bits) - 1 < items).all())

    def unpack(self, words: Iterable[float]) -> list[int]:
        items = []
        for cell in words:
            if not (word := int(cell)):
                break
            while word:
                items.append(word & (1 << self.bits) - 1)
                word >>= self.bits
        return items


def longest_trace(code: Ints, max_depth: int, limit: int) -> int:
    """The most items that the program can trace, or `limit` if that is less."""
    rows, deeper = code.tolist(), [0] * len(code)
    for depth in range(max_depth + 1):
        rest = [0] * len(rows)
        for at, (opcode, _, _, jump, extra) in reversed(list(enumerate(rows))):
            if opcode == CALL:
                rest[at] = min(deeper[jump] + rest[extra], limit) if depth else 0
            elif opcode == LEAVE:
                rest[at] = rest[jump]
            elif opcode != RETURN:
                rest[at] = max(1 + rest[at + 1], rest[jump] if jump else 0)
        if rest[0] >= limit or (depth and rest == deeper):
            break
        deeper = rest
    return min(rest[0], limit)


class SearchLimits(NamedTuple):
    depth: int
    steps: int
    expansions: int


class TaskProgram(Struct):
    """A network's program and limits, and scratch memory. Each open choice has an item in the trace.

    `ranks` has each choice's index in its select, and -1 for other items.
    """

    code: IntMatrix
    ranks: IntVector
    settings: IntVector
    lists: IntMatrix
    choices: IntMatrix
    frames: IntMatrix
    saved: Matrix

    def __init__(
        self, domain: Domain, code: Ints, ranks: Ints, packing: TracePacking, limits: SearchLimits
    ) -> None:
        self.domain, self.code, self.ranks = domain, code.copy(), ranks
        self.code[:, ROUTINE] = domain.starts[code[:, ROUTINE]]
        room = packing.capacity + 2
        self.settings = np.array([*packing, *limits], np.int64)
        self.lists = np.zeros((5, max(room, len(ranks) + 1)), np.int64)
        self.choices = np.zeros((room, 7), np.int64)
        self.frames = np.zeros((min(room * (limits.depth + 1), _MOST_FRAMES), 3), np.int64)
        self.saved = np.zeros((room + 1, domain.width))


class Decomposition(Search):
    """A result has `words` cells from TRACE on. Where there is no plan, they list the items that failed.

    `columns` are those of the cursor, the replan flag, the pause and the trace's first word. With none, the search
    ignores the agent's plan, and the result goes on with the planned state at the start and after each step.
    """

    program: TaskProgram
    table: Table
    columns: IntVector
    words: int

    def __init__(self, program: TaskProgram, table: Table, columns: Iterable[int], words: int) -> None:
        self.domain, self.program, self.table, self.words = program.domain, program, table, words
        self.columns, self.run = np.array(list(columns), np.int64), partial(decompose, self)


@kernel(inline=True)
def unpack(data: Floats, row: int, first: int, words: int, bits: int, out: Ints) -> int:
    """Unpack the trace stored in an agent's columns from `first`, and give its length."""
    length, mask = 0, (1 << bits) - 1
    for column in range(first, first + words):
        word = np.int64(data[np.uint64(column), row])
        if word == 0:
            break
        while word:
            out[np.uint64(length)] = word & mask
            word >>= bits
            length += 1
    return length


@kernel(inline=True)
def _pack(items: Ints, length: int, bits: int, per_word: int, out: Floats) -> None:
    at = 0
    for column in range(len(out)):
        word, count = 0, min(per_word, length - at)
        for i in range(count):
            word |= items[np.uint64(at + i)] << (i * bits)
        out[column] = word
        at += count
        if count == 0:
            break


@kernel("f8(Decomposition, i8, f8[::1], f8[::1])")
def decompose(search: Decomposition, row: int, registers: Floats, result: Floats) -> float:
    program, ops, numbers = search.program, search.domain.ops, search.domain.numbers
    code, ranks, settings, lists = program.code, program.ranks, program.settings, program.lists
    choices, frames, saved = program.choices, program.frames, program.saved
    data, columns, states = search.table.data, search.columns, result[TRACE + search.words :]
    bits, per_word, words = settings[0], settings[1], settings[2]
    max_depth, max_steps, max_expansions = settings[3], settings[4], settings[5]
    trace, old, old_ranks, unmet, noted = lists[0], lists[1], lists[2], lists[3], lists[4]
    capacity, width, initial = per_word * words, saved.shape[1], saved[len(saved) - 1]
    outcome, paused, old_length, old_rank_count, expansions = FRESH, False, 0, 0, 0
    if len(columns) and data[columns[0], row] != 0:
        paused = data[columns[2], row] != 0
        outcome = BETTER if data[columns[1], row] != 0 else RESUMED
        old_length = unpack(data, row, columns[3], words, bits, old)
        for i in range(old_length):
            old_ranks[old_rank_count] = ranks[old[i]]
            old_rank_count += ranks[old[i]] >= 0
        for i in range(width):
            initial[i] = registers[i]
    while True:
        # A paused plan is followed up to its pause, untested, which rebuilds the stack of `use`s.
        replay = old_length if outcome == RESUMED else 0
        at = length = steps = frame = guarded = rank = open_choices = failures = work = 0
        ahead, status = _TIED, NO_PLAN
        while True:
            here = np.uint64(at)
            opcode, item = code[here, OPCODE], code[here, ITEM]
            jump, extra = code[here, JUMP], code[here, EXTRA]
            if opcode == LEAVE:
                open_choices -= extra
                at = jump
                continue
            if opcode == RETURN:
                if frame == 0:
                    status = FOUND
                    break
                at, frame = frames[frame, 0], frames[frame, 1]
                continue
            replaying, passed = length < replay, True
            if replaying and opcode in (CASE, CHOOSE) and old[length] != item:
                if not jump:  # No search made this plan, so it came from a file.
                    break
                at = jump
                continue
            work += not replaying
            if work > max_expansions:
                work, status = max_expansions, OUT_OF_BUDGET
                break
            if opcode == CALL:
                # A frame that an open choice may come back to must not be overwritten.
                inner = max(frame, guarded if open_choices else 0) + 1
                if inner == len(frames):
                    status = OUT_OF_MEMORY
                    break
                if frames[frame, 2] < max_depth or replaying:
                    frames[inner, 0], frames[inner, 1] = extra, frame
                    frames[inner, 2] = frames[frame, 2] + 1
                    at, frame = jump, inner
                    continue
                passed = False
            elif opcode == CHOOSE:
                if jump:
                    choice = np.uint64(open_choices)
                    guarded = max(frame, guarded if open_choices else 0)
                    choices[choice, 0], choices[choice, 1] = 0 if replaying else jump, length
                    choices[choice, 2], choices[choice, 3] = steps, frame
                    choices[choice, 4], choices[choice, 5], choices[choice, 6] = guarded, rank, ahead
                    for i in range(width):
                        saved[choice, i] = registers[i]
                    open_choices += 1
                if outcome == BETTER and ahead == _TIED and rank < old_rank_count:
                    if extra > old_ranks[rank]:
                        break
                    if extra < old_ranks[rank]:
                        ahead = rank
                rank += 1
            elif opcode != PAUSE and not replaying:
                if not len(columns) and extra:
                    for i in range(width):
                        states[steps * width + i] = registers[i]
                passed = interpret(ops, numbers, code[here, ROUTINE], registers)
            if passed:
                steps += extra if opcode == APPLY else 0
                if length == capacity or steps > max_steps:
                    status = OUT_OF_MEMORY
                    break
                trace[np.uint64(length)] = item
                length += 1
                at += 1
                if opcode == PAUSE and not replaying:
                    status = FOUND
                    break
                continue
            if opcode == CASE:
                at = jump
                continue
            if not noted[item]:
                noted[item], unmet[failures] = 1, item
                failures += 1
            at = 0
            while open_choices and not at:
                open_choices -= 1
                at = choices[open_choices, 0]
            if not at:
                break
            choice = np.uint64(open_choices)
            length, steps, frame = choices[choice, 1], choices[choice, 2], choices[choice, 3]
            guarded, rank, ahead = choices[choice, 4], choices[choice, 5], choices[choice, 6]
            for i in range(width):
                registers[i] = saved[choice, i]
        expansions += work
        for i in range(failures):
            noted[unmet[i]] = 0
        if outcome == FRESH or (status == FOUND and (outcome == RESUMED or ahead != _TIED)):
            break
        if not paused:
            outcome = KEPT
            break
        outcome = RESUMED if outcome == BETTER else FRESH
        for i in range(width):
            registers[i] = initial[i]
    packed = result[TRACE : TRACE + search.words]
    _pack(
        trace if status == FOUND else unmet, length if status == FOUND else failures, bits, per_word, packed
    )
    if not len(columns) and status == FOUND:
        for i in range(width):
            states[steps * width + i] = registers[i]
    result[RESULT], result[OUTCOME], result[START], result[EXPANSIONS] = status, outcome, replay, expansions
    return float(expansions)
