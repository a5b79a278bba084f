from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import gumption as gp


def watch(external=False):
    world = gp.World()
    brain = [{"check": "noise > 0"}, {"do": "shout", "with": {"loud": "noise"}}, {"set": {"noise": 0}}]
    world.load({"kind": "guard", "fields": {"noise": 0}, "brain": brain})
    if external:
        world.external_action("shout")
    else:
        world.action("shout")(lambda me, loud: None)
    guards = world.spawn_many("guard", 3)
    world.keep_history(8)
    return world, guards


def shouts(events):
    return [(event.entity.id, event.status) for event in events.of("action_started")]


def test_events_are_new_repeated_or_withdrawn():
    world, guards = watch()
    a, b, c = (guard.id for guard in guards)
    guards["noise"] = [0, 1, 1]
    assert shouts(world.step()) == [(b, "new"), (c, "new")]
    world.rollback(1)
    guards["noise"] = [1, 1, 0]
    events = world.step()
    assert shouts(events) == [(a, "new"), (b, "repeated")]
    assert shouts(events.new) == [(a, "new")]
    assert shouts(events.withdrawn) == shouts(events.of("action_started").withdrawn) == [(c, "withdrawn")]
    assert len(events) == sum(events.counts().values()) == 4


def test_an_event_with_other_data_is_another_event():
    world, guards = watch()
    guards[0].noise = 1
    world.step()
    world.rollback(1)
    guards[0].noise = 2
    events = world.step().of("action_started")
    assert [event.data for event in (*events.withdrawn, *events.new)] == [{"loud": 1}, {"loud": 2}]


def test_a_shout_plays_once_though_an_earlier_run_has_renumbered_it():
    world, guards = watch()
    world.step()
    guards[0].noise = 1
    first = world.step()[0]
    world.rollback(2)
    for _ in range(2):
        guards[0].noise = 1
        again = world.step()[0]
    assert (again.status, again.tick) == ("repeated", 1)
    assert again.run != first.run


def test_a_renumbered_run_of_an_external_action_is_announced_again():
    world, guards = watch(external=True)
    world.step(2)
    guards[0].noise = 1
    first = world.step()[0]
    world.rollback(3)
    guards[0].noise = 1
    world.finish(world.step()[0].run)
    world.step()
    guards[0].noise = 1
    events = world.step()
    assert [event.run for event in events.withdrawn] == [first.run]
    assert world.finish(events.new[0].run)


def test_an_event_that_a_step_of_no_ticks_gave_is_given_once():
    world, guards = watch(external=True)
    guards[0].noise = 1
    run = world.step()[0].run
    world.finish(run)
    assert len(world.step().new) == 2
    for _ in range(2):
        world.rollback(world.tick - 1)
        world.finish(run)
        assert [event.status for event in world.step(0)] == ["repeated"]
    events = world.step()
    assert ([event.status for event in events], len(events.withdrawn)) == (["repeated"], 0)


NOISES = st.lists(st.integers(0, 2), min_size=3, max_size=3)


@settings(max_examples=60)
@given(st.lists(st.one_of(st.integers(0, 8), NOISES), max_size=25))
def test_a_game_that_follows_new_and_withdrawn_knows_what_happened(script):
    world, guards = watch()
    known, happened = Counter(), {}

    def tally(events):
        return Counter((e.type, e.tick, e.entity.id, e.data["loud"]) for e in events)

    def step():
        events = world.step()
        known.subtract(tally(events.withdrawn))
        known.update(tally(events.new))
        happened[world.tick] = tally(events)

    for move in script:
        if isinstance(move, int):
            world.rollback(min(move, len(world.history) - 1))
        else:
            guards["noise"] = move
            step()
    while world.replaying:
        step()
    assert known == sum(happened.values(), Counter())
