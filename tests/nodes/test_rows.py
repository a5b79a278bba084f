import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gumption.core.rows import fill_rows, merge_rows, partition_rows, split

tables = st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=40)


def unpack(table):
    """Two columns, of which the second holds the values, and the chosen rows."""
    data = np.array([[9.0] * len(table), [value for value, _ in table]])
    return data, np.flatnonzero([chosen for _, chosen in table]).astype(np.uint32)


@given(tables)
def test_split_keeps_both_sides_in_order(table):
    data, rows = unpack(table)
    same = data[1, rows] == 2
    assert [part.tolist() for part in split(data, 1, 2.0, rows)] == [
        rows[same].tolist(),
        rows[~same].tolist(),
    ]


@given(tables)
def test_partition_is_a_stable_sort_that_puts_large_values_last(table):
    data, rows = unpack(table)
    out, ends, keys = np.empty_like(rows), np.zeros(4, np.int64), data[1, rows].clip(0, 3).astype(int)
    partition_rows(data, 1, rows, out, ends)
    assert out.tolist() == rows[np.argsort(keys, kind="stable")].tolist()
    assert ends.tolist() == np.bincount(keys, minlength=4).cumsum().tolist()


@given(tables)
def test_merge_undoes_a_split(table):
    data, rows = unpack(table)
    out, low = np.empty_like(rows), data[1, rows] < 2
    merge_rows(rows[low], rows[~low], out)
    assert out.tolist() == rows.tolist()


@given(tables)
def test_fill_touches_only_its_cells(table):
    data, rows = unpack(table)
    expected = data.copy()
    expected[1, rows] = 7
    fill_rows(data, 1, 7.0, rows)
    assert data.tolist() == expected.tolist()
