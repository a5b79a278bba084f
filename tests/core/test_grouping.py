import numpy as np
import pytest

from gumption.core.grouping import groups
from gumption.core.rows import due_rows


@pytest.mark.parametrize("distinct", [1, 2, 5, 11, 400])
def test_groups_match_a_dictionary(distinct):
    generator = np.random.default_rng(distinct)
    values = generator.integers(0, 2**52, distinct).astype(float)
    data = generator.choice(values, (4, 3000))
    rows = np.flatnonzero(generator.random(3000) < 0.7).astype(np.uint32)
    expected = {}
    for row in rows.tolist():
        expected.setdefault(tuple(data[1:3, row].tolist()), []).append(row)
    assert {key: alike.tolist() for key, alike in groups(data, 1, 2, rows)} == expected


@pytest.mark.parametrize("present", [0.05, 0.9, 1])
def test_due_rows_match_a_mask(present):
    generator = np.random.default_rng(1)
    data = generator.integers(0, 2000, (1, 5000)).astype(float)
    rows = np.flatnonzero(generator.random(5000) < present).astype(np.uint32)
    out = np.empty_like(rows)
    assert out[: due_rows(data, 0, 7.0, rows, out)].tolist() == rows[data[0, rows] <= 7].tolist()
