import numpy as np

from gumption.senses.bands import Bands
from gumption.senses.stimuli import PLACE, SOURCE, TARGET_WIDTH


def test_the_order_owes_nothing_to_earlier_ticks():
    random, bands = np.random.default_rng(1), Bands((0, 1))
    things = np.zeros((400, TARGET_WIDTH))
    things[:, SOURCE] = np.arange(400)
    for tick in range(60):
        # Whole numbers make ties. Most ticks move a few, and some shuffle all.
        moving = random.random(400) < (0.05 if tick % 10 else 1.0)
        things[moving, PLACE : PLACE + 2] = random.integers(-12, 12, (moving.sum(), 2))
        some = things[: 300 if tick % 25 == 7 else 400].copy()
        expected = np.lexsort((some[:, PLACE], np.floor(some[:, PLACE + 1] / 5)))
        assert bands.sorted(some, 5.0)[:, SOURCE].tolist() == expected.tolist()
