import numpy as np
import pytest

from gumption.senses.bands import in_bands
from gumption.senses.buffer import Buffer


@pytest.mark.parametrize(("size", "threads"), [(400, 1), (6000, 2)])
def test_the_order_owes_nothing_to_earlier_ticks(size, threads):
    random, last, places = np.random.default_rng(1), Buffer(1), np.zeros((2, size))
    for tick in range(60):
        # Whole numbers make ties. Most ticks move a few, and some shuffle all.
        moving = random.random(size) < (20 / size if tick % 10 else 1.0)
        places[:, moving] = random.integers(-12, 12, (2, moving.sum()))
        chosen = np.arange(100 if tick % 25 == 7 else 0, size, dtype=np.uint32)
        expected = chosen[np.lexsort((places[0, chosen], np.floor(places[1, chosen] / 5)))]
        assert in_bands(last, *places, chosen, 5.0, threads).tolist() == expected.tolist()
