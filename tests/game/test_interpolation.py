import pytest
from pytest import approx

import gumption as gp


def test_positions_move_evenly_one_tick_behind_at_any_frame_rate(world):
    runners = world.spawn_many("runner", 2, pos=[(0, 0), (5, 0)])
    world.advance(0.1)
    clock = 0.1
    for seconds in [0.03, 0.03, 0.03, 0.03, 0.25, 0.0, 0.016, 0.41]:
        world.advance(seconds)
        clock += seconds
        assert runners.interpolated("pos")[:, 0] == approx([clock * 10 - 1, clock * 10 + 4])
        assert runners[1].interpolated().x == approx(clock * 10 + 4)
        assert world.alpha == approx(clock * 10 - world.tick)


def test_floats_and_mixed_kinds(world):
    world.load({"kind": "fire", "fields": {"hp": 0}, "each_tick": {"hp": "hp + 4"}})
    world.spawn("runner")
    fire = world.spawn("fire", pos=(7, 7))
    world.advance(0.125)
    assert fire.interpolated("hp") == approx(1)
    assert world.entities().interpolated("hp") == approx([10, 1])
    assert world.entities()[::-1].interpolated()[:, 0] == approx([7, 0.25])
    assert world.entities()[:0].interpolated().shape == (0, 2)


def test_what_the_game_changes_shows_at_once(world):
    moved, gone, steady = world.spawn_many("runner", 3)
    world.advance(0.15)
    moved.pos = (50, 50)
    gone.despawn()
    in_its_row, beyond = world.spawn_many("runner", 2, pos=(1, 0))
    assert moved.interpolated() == (50, 50)
    assert in_its_row.interpolated() == beyond.interpolated() == (1, 0)
    assert steady.interpolated().x == approx(0.5)


@pytest.mark.parametrize("move", [lambda world: world.step(), lambda world: world.rollback(1)])
def test_only_the_last_tick_of_advance_is_blended(world, move):
    runner = world.spawn("runner")
    world.keep_history(4)
    world.advance(0.25)
    move(world)
    assert runner.interpolated() == runner.pos


def test_it_is_not_state(world):
    world.spawn("runner")
    other = world.fork()
    world.advance(0.3)
    other.step(3)
    assert world.checksum() == other.checksum()


def test_only_floats_and_vectors(world):
    with pytest.raises(gp.FieldTypeError, match='"ammo" is int'):
        world.spawn("runner").interpolated("ammo")


def test_catching_up_is_capped_and_the_lost_time_is_not_owed(world):
    world.advance(3.05, max_ticks=4)
    assert (world.tick, world.alpha) == (4, approx(0.5))
    world.advance(0.05, max_ticks=4)
    assert world.tick == 5
    world.advance(3.0)
    assert (world.tick, world.alpha) == (15, approx(0, abs=1e-6))
    world.advance(1e308)
    world.advance(3, max_ticks=100)
    assert world.tick == 55


@pytest.mark.parametrize("cap", [0, -1, 1.5, True, "3"])
def test_senseless_caps(world, cap):
    with pytest.raises(gp.UsageError, match="max_ticks"):
        world.advance(1, max_ticks=cap)
