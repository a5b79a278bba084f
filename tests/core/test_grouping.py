import numpy as np
import pytest

from gumption.core.grouping import grouped
from gumption.core.rows import due_rows


@pytest.mark.parametrize("distinct", [1, 2, 5, 11, 400])
@pytest.mark.parametrize("ordered_by_all", [False, True])
def test_groups_match_a_dictionary(distinct, ordered_by_all):
    generator = np.random.default_rng(distinct)
    values = generator.integers(0, 2**52, distinct).astype(float)
    data = generator.choice(values, (4, 3000))
    rows = np.flatnonzero(generator.random(3000) < 0.7).astype(np.uint32)
    among = np.arange(3000 * ordered_by_all, dtype=np.uint32)
    expected = {tuple(data[1:3, row].tolist()): [] for row in among}
    for row in rows.tolist():
        expected.setdefault(tuple(data[1:3, row].tolist()), []).append(row)
    order, ends = grouped(data[1:3], rows, among)
    assert [alike.tolist() for alike in np.split(rows[order], ends)[:-1]] == list(
        filter(None, expected.values())
    )


@pytest.mark.parametrize("present", [0.05, 0.9, 1])
def test_due_rows_match_a_mask(present):
    generator = np.random.default_rng(1)
    data = generator.integers(0, 2000, (1, 5000)).astype(float)
    rows = np.flatnonzero(generator.random(5000) < present).astype(np.uint32)
    out = np.empty_like(rows)
    assert out[: due_rows(data, 0, 7.0, rows, out)].tolist() == rows[data[0, rows] <= 7].tolist()
