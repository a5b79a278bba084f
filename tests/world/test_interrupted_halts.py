"""Ctrl-C in a halt hook between ticks leaves every run with one end event."""

import io
from collections import Counter

import pytest

import gumption as gp

EDITED = {"kind": "k", "brain": {"wait": 1}}


def dancing(interrupts):
    world, calls = gp.World(), []
    world.load({"kind": "k", "brain": {"do": "dance"}})

    @world.external_action("dance").on_halt
    def stop(me):
        calls.append(me.id)
        if len(calls) == interrupts:
            raise KeyboardInterrupt

    world.spawn_many("k", 4)
    return world, list(world.step())


def require_one_end_each(world, events):
    events += world.step()
    world.entities().despawn()
    events += world.step()
    started = Counter(event.run for event in events if event.type == "action_started")
    assert len(started) >= 4
    assert Counter(event.run for event in events if event.type == "action_cancelled") == started


@pytest.mark.parametrize("interrupts", [1, 3])
@pytest.mark.parametrize(
    "halt", [lambda world: world.entities().despawn(), lambda world: world.reload(EDITED)]
)
def test_despawn_and_reload(halt, interrupts):
    world, events = dancing(interrupts)
    with pytest.raises(KeyboardInterrupt):
        halt(world)
    require_one_end_each(world, events)


def test_an_interrupted_resume_changes_nothing():
    world, events = dancing(6)
    world.save(file := io.BytesIO())
    world.reload(EDITED)
    events += world.step()
    before = world.checksum()
    with pytest.raises(KeyboardInterrupt):
        world.resume(io.BytesIO(file.getvalue()))
    assert world.checksum() == before
    require_one_end_each(world, events)
