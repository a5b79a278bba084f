import threading

import pytest

import gumption as gp


def scoring(**options):
    world, game = gp.World(**options), {"hits": []}
    world.load({"kind": "guard", "brain": {"do": "hit"}})
    world.action("hit")(lambda me: game["hits"].append(world.tick))
    world.attach_state("score", lambda: game, game.update)
    world.spawn("guard")
    return world, game


def test_a_snapshot_gives_it_back_any_number_of_times():
    world, game = scoring()
    world.step(2)
    saved = world.snapshot()
    for _ in range(2):
        world.step(3)
        world.restore(saved)
        assert game["hits"] == [0, 1]


def test_it_rolls_back_and_other_worlds_leave_it_alone():
    world, game = scoring(history=8)
    world.step(6)
    world.rollback(4)
    assert game["hits"] == [0, 1]
    world.at(1)
    world.fork()
    assert game["hits"] == [0, 1]


def test_it_is_saved(tmp_path):
    world, _ = scoring()
    world.step(3)
    world.save(tmp_path / "slot.gump")
    other, game = scoring()
    other.resume(tmp_path / "slot.gump")
    assert game["hits"] == [0, 1, 2]


def test_entities_and_groups_in_it_still_belong_to_the_world():
    world, game = scoring()
    game["squad"], game["leader"] = world.entities(), world.entities()[0]
    world.restore(world.snapshot())
    assert game["squad"] == world.entities() == [game["leader"]]


def test_a_setter_that_raises_leaves_everything_as_it_was():
    world, game = scoring()
    world.attach_state("broken", lambda: world.tick, lambda tick: 1 / tick)
    saved = world.snapshot()
    world.step(2)
    with pytest.raises(gp.UsageError, match='"broken" could not be set: ZeroDivisionError'):
        world.restore(saved)
    assert (world.tick, game["hits"]) == (2, [0, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("score", list, print), "not attached yet"),
        (("", list, print), "must be text"),
        (("new", {}, print), "must be functions"),
        (("new", threading.Lock, print), '"new" could not be copied'),
    ],
)
def test_what_cannot_be_attached_is_refused_at_once(arguments, message):
    world, _ = scoring()
    with pytest.raises(gp.UsageError, match=message):
        world.attach_state(*arguments)
    world.snapshot()
