import itertools

import numpy as np
import pytest
from compiling import compiled
from hypothesis import given
from hypothesis import strategies as st

from gumption.core.random import draw, draw_one, key_of

SIZE = 1 << 16
whole = st.integers(0, 2**53 - 1)


@compiled("void(f8[:, ::1], f8[::1])")
def draw_columns(columns, out):
    for i in range(len(out)):
        out[i] = draw(columns[0, i], columns[1, i], columns[2, i], columns[3, i], columns[4, i])


def draws(*arguments):
    columns = np.array(np.broadcast_arrays(*arguments), float).reshape(5, -1)
    out = np.empty(columns.shape[1])
    draw_columns(columns, out)
    return out


def assert_even(bins, count):
    """A two-sided chi-squared test, since draws can also be too regular."""
    expected = len(bins) / count
    statistic = ((np.bincount(bins, minlength=count) - expected) ** 2 / expected).sum()
    assert abs(statistic - (count - 1)) < 5 * (2 * (count - 1)) ** 0.5


@given(st.lists(st.tuples(whole, whole, whole, whole, whole), min_size=1, max_size=40))
def test_python_and_kernels_draw_the_same_numbers(rows):
    found = draws(*np.array(rows).T).tolist()
    assert found == [draw_one(*row) for row in rows]
    assert all(0 <= number < 1 for number in found)


def test_numpy_integers_draw_the_same_numbers():
    assert draw_one(*np.arange(5)) == draw_one(0, 1, 2, 3, 4)


def test_draws_and_keys_are_the_same_on_every_platform():
    assert draw_one(1, 2, 3, 4, 5) == 0.9479223516390417
    assert key_of("") == 0x2D06800538D39  # The top of XXH3's published hash of no bytes.


@pytest.mark.parametrize("stride", [1, 1 << 32])
@pytest.mark.parametrize("varied", range(5))
def test_neighbouring_draws_are_uniform_and_independent(varied, stride):
    numbers = draws(*(np.arange(SIZE, dtype=np.int64) * stride if i == varied else 0 for i in range(5)))
    assert_even((numbers * 1024).astype(int), 1024)
    assert_even((numbers * 2**53).astype(np.int64) % 1024, 1024)
    coarse = (numbers * 16).astype(int)
    assert_even(coarse[::2] * 16 + coarse[1::2], 256)


@pytest.mark.parametrize("changed", [0, 2, 3, 4])
def test_a_crowds_draws_say_nothing_about_its_next_ones(changed):
    arguments = [1, np.arange(SIZE), 1, 1, 1]
    before = (draws(*arguments) * 16).astype(int)
    arguments[changed] += 1
    assert_even(before * 16 + (draws(*arguments) * 16).astype(int), 256)


def test_swapped_or_shifted_arguments_never_repeat_a_draw():
    numbers = draws(*np.array(list(itertools.product(range(9), repeat=5))).T)
    assert len(np.unique(numbers)) == 9**5


@given(st.text(st.characters(exclude_categories=())))
def test_a_key_fits_a_float_and_is_never_zero(text):
    assert 0 < key_of(text) < 2**52


def test_similar_texts_have_different_keys():
    texts = ["\ud800", "\ud801", "?", "\ufffd", "", "\0", *(f"guard/select/{i}" for i in range(5000))]
    assert len(set(map(key_of, texts))) == len(texts)
