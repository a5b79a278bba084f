"""Sets of states or transitions, by their numbers, as words of 32 bits. A cell holds a word exactly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Final

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.bits import lowest_bit
from gumption.native.kernel import kernel

WORD: Final = 32
NO_MORE: Final = 1 << 40


def words_for(count: int) -> int:
    return -(-count // WORD)


def as_words(numbers: Iterable[int], width: int) -> list[int]:
    words = [0] * width
    for number in numbers:
        words[number // WORD] |= 1 << number % WORD
    return words


def as_set(numbers: Iterable[int], width: int) -> Ints:
    return np.array(as_words(numbers, width), np.int64)


def numbers_in(words: Iterable[int], first_word: int = 0) -> Iterator[int]:
    for place, word in enumerate(words, first_word):
        left = word
        while left:
            yield place * WORD + (left & -left).bit_length() - 1
            left &= left - 1


@kernel
def has(bits: Ints, number: int) -> bool:
    return bits[np.uint64(number >> 5)] >> (number & 31) & 1 != 0  # type: ignore[no-any-return]


@kernel
def add(bits: Ints, number: int) -> None:
    bits[np.uint64(number >> 5)] |= 1 << (number & 31)


@kernel
def next_in(bits: Ints, number: int) -> int:
    """The first member from `number` on, or NO_MORE."""
    place, mask = number >> 5, -1 << (number & 31)
    while place < len(bits):
        word = bits[np.uint64(place)] & mask
        if word:
            return place * WORD + lowest_bit(word)  # type: ignore[no-any-return]
        place, mask = place + 1, -1
    return NO_MORE


@kernel
def overlap(one: Ints, other: Ints) -> bool:
    common = 0
    for place in range(len(one)):
        common |= one[place] & other[place]
    return common != 0


@kernel
def cells_overlap(data: Floats, first: int, row: Any, bits: Ints) -> bool:
    """For the set in an agent's cells."""
    common = 0
    for place in range(len(bits)):
        common |= int(data[np.uint64(first + place), row]) & bits[place]
    return common != 0


@kernel
def read(data: Floats, first: int, row: Any, bits: Ints) -> None:
    for place in range(len(bits)):
        bits[place] = int(data[np.uint64(first + place), row])


@kernel
def write(data: Floats, first: int, row: Any, bits: Ints) -> None:
    for place in range(len(bits)):
        data[np.uint64(first + place), row] = bits[place]
