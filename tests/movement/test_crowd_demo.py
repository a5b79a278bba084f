import map_batches
import numpy as np

import gumption as gp
from gumption.demos import scenarios


def test_everybody_crosses_the_hall_clear_of_walls_and_of_one_another():
    world = gp.load_scenario(scenarios()["crowd"])
    people = world.entities()
    pairs, before = np.triu_indices(len(people), 1), people["pos"]
    while not people["crossings"].all():
        assert world.tick < 120 * world.tick_rate
        world.step()
        now = people["pos"]
        assert (map_batches.cast(world.map, before, now, 0.0) > 1).all()
        # They are spawned at random, so some start too close.
        if world.tick > world.tick_rate:
            assert np.linalg.norm(now[:, None] - now, axis=2)[pairs].min() > 0.5
        before = now


def test_the_crowd_replays_from_the_thick_of_it():
    world = gp.load_scenario(scenarios()["crowd"])
    world.step(130)
    snapshot = world.snapshot()
    world.step(40)
    first = world.checksum()
    world.restore(snapshot)
    world.step(40)
    assert world.checksum() == first
