import pytest

import gumption as gp

BODY = {"speed": 10}  # One unit a tick.


def reporting(move):
    return {"select": [[move, {"emit": "arrived"}], {"emit": "failed"}]}


def test_the_last_step_lands_on_the_goal(make):
    world, bot = make(reporting({"move_to": "vec2(1.5, 2)"}), body=BODY)
    assert not world.step(2)
    assert (bot.pos, bot.velocity, bot.facing) == tuple(map(pytest.approx, [(1.2, 1.6), (6, 8), (0.6, 0.8)]))
    assert str(bot.why()).count("move_to vec2(1.5, 2): running (goal = (1.5, 2), distance = 0.5)") == 1
    world.step()
    assert (bot.pos, bot.velocity) == ((1.5, 2), pytest.approx((3, 4)))
    assert [event.name for event in world.step()] == ["arrived"]
    assert (bot.pos, bot.velocity, bot.facing) == ((1.5, 2), (0, 0), pytest.approx((0.6, 0.8)))


@pytest.mark.parametrize(
    ("options", "x"), [({"within": 7.5}, 3), ({"speed": 5}, 2.5), ({"speed": 99}, 5), ({"speed": -1}, 0)]
)
def test_within_stops_short_and_speed_only_slows(make, options, x):
    world, bot = make({"move_to": "vec2(10, 0)", **options}, body=BODY)
    world.step(5)
    assert bot.pos == pytest.approx((x, 0))


def test_a_target_is_followed_until_it_vanishes(make):
    world, bot = make(reporting({"move_to": "foe"}), body=BODY)
    bot.foe = post = world.spawn("post", pos=(9, 0))
    world.step()
    post.pos = (1, 9)
    world.step()
    post.despawn()
    world.spawn("post", pos=(9, 9))
    assert [event.name for event in world.step()] == ["failed"]
    assert (bot.pos, bot.velocity) == (pytest.approx((1, 1)), (0, 0))


def test_a_goal_that_is_not_a_number_fails_and_leaves_the_body_sound(make):
    world, bot = make(reporting({"move_to": "vec2(n / n, 0)"}), body=BODY)
    assert [event.name for event in world.step()] == ["failed"]
    assert (bot.pos, bot.velocity, bot.facing) == ((0, 0), (0, 0), (1, 0))


@pytest.mark.parametrize(("up", "end"), [("y", (3, 1, 4)), ("z", (3, 4, 1))])
def test_in_3d_a_body_keeps_its_height(make, up, end):
    world = gp.World(tick_rate=10, dimensions=3, up=up)
    _, bot = make(reporting({"move_to": "vec3(3, 4, 4)"}), world=world, body=BODY)
    bot.pos = (1, 1, 1)
    assert [(event.name, event.tick) for event in world.step(5)] == [("arrived", 4)]
    assert bot.pos == end


def test_a_game_with_its_own_physics_gets_only_a_velocity(make):
    world, bot = make(reporting({"move_to": "vec2(5, 0)"}), body={**BODY, "moved_by": "game"})
    world.step(2)
    assert (bot.pos, bot.velocity) == ((0, 0), (10, 0))
    bot.pos = (4.95, 0)
    assert [event.name for event in world.step()] == ["arrived"]
    assert bot.velocity == (0, 0)


def test_a_halted_move_stops_the_body(make):
    world, bot = make({"when": "on", "move_to": "vec2(9, 0)"}, body=BODY)
    world.step()
    bot.on = False
    world.step(2)
    assert (bot.pos, bot.velocity) == ((1, 0), (0, 0))


@pytest.mark.parametrize(
    "chase",
    [
        {"when": "n > 0", "move_to": "vec2(1, 9)"},
        {"reactive": True, "sequence": [{"check": "n > 0"}, {"move_to": "vec2(1, 9)"}]},
    ],
)
def test_halting_the_old_branch_never_cancels_the_new_ones_movement(make, chase):
    world, bot = make({"reactive": True, "select": [chase, {"move_to": "vec2(9, 0)"}]}, body=BODY)
    world.step()
    bot.n = 1
    world.step()
    assert bot.pos == pytest.approx((1, 1))
    bot.n = 0
    world.step()
    assert bot.velocity[0] > 9
