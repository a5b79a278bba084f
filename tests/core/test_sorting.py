import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gumption.native.sorting import sorted_order


@given(st.lists(st.one_of(st.integers(0, 4), st.floats(allow_nan=False)), max_size=70))
def test_the_order_is_that_of_a_stable_sort(keys):
    keys = np.array(keys, np.float64)
    assert sorted_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
