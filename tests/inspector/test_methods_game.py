import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from inspector.calling import Refused, caller

import gumption as gp
from gumption.demos import scenarios

DOG = {"kind": "dog", "fields": {"barks": 0}, "brain": [{"add": {"barks": 1}}, {"do": "bark"}]}


@pytest.fixture
def world():
    world = gp.World()
    world.load(DOG)
    world.action("bark")(lambda me, target: None)
    world.spawn("dog")
    return world


def during_frames(frame, request):
    """The game's loop runs on this thread until the request has been answered."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(request)
        while not answer.done():
            frame()
    return answer.result()


def test_a_pause_holds_steps_and_time_is_not_made_up_for(world):
    with gp.inspect(world, browser=False) as inspector:
        call = caller(inspector.url)
        world.step(3)
        call("pause")
        assert inspector.paused
        assert world.step(5) == world.advance(10) == []
        call("step", ticks=2)
        assert len(world.step(5).of("action_started")) == 2
        call("play", speed=0.5)
        world.advance(10 / 60)
        assert world.tick == 10
        call("pause")
    world.step()
    assert (world.tick, len(world.history), inspector.paused) == (11, 0, False)


def test_a_breakpoint_cuts_a_step_short(world):
    with gp.inspect(world, browser=False) as inspector:
        call = caller(inspector.url)
        call("break", type="expression", value="barks == 4")
        world.step(10)
        assert (world.tick, inspector.paused) == (4, True)
        call("break", type="action", value="bark")
        call("play")
        world.step(10)
        assert call("status")["hit"] == {
            "id": 2,
            "entity": 1,
            "tick": 5,
            "fired": [{"id": 2, "entities": [1]}],
        }


def test_a_rollback_catches_up_even_under_a_pause(world):
    world.keep_history(8)
    with gp.inspect(world, browser=False) as inspector:
        world.step(6)
        caller(inspector.url)("pause")
        world.rollback(3)
        world.step(4)
        assert world.tick == 6
    world.step(20)
    assert len(world.history) == 9


def test_a_request_never_runs_in_the_middle_of_a_tick(world):
    @world.action("bark")
    def bark(me, target):
        before = me.barks
        threading.Event().wait(0.02)
        assert me.barks == before

    with gp.inspect(world, browser=False) as inspector:
        during_frames(world.step, lambda: caller(inspector.url)("set", entity=1, field="barks", value=-1e6))
    assert world.entity(1).barks < 0


def test_watching_changes_no_checksum():
    watched, alone = (gp.load_scenario(scenarios()["stealth"]) for _ in range(2))
    with gp.inspect(watched, browser=False) as inspector:
        call = caller(inspector.url)

        def pry():
            call("break", type="expression", value="in_state(Chase) and threat.heists > uniform(5, 6)")
            call("break", type="expression", value="distance(nearest(bell, 9)) < 0")
            for _ in range(8):
                tick = call("frame", selected=4, influence="searched")["tick"]
                call("agent", entity=4)
                call("agent", entity=3, tick=tick // 2)

        during_frames(watched.step, pry)
        watched.step(200)
    alone.step(watched.tick)
    assert watched.checksum() == alone.checksum()


def test_a_definition_without_a_file_can_be_tuned(world):
    with gp.inspect(world, browser=False) as inspector:
        call = caller(inspector.url)
        (tunable,) = call("brain", kind="dog")["tunables"]
        edit = call("tune", kind="dog", id=tunable["id"], value=10)["edit"]
        assert edit["after"].strip() == "- add: {barks: 10}"
        with pytest.raises(Refused, match="cannot be rewound"):
            call("rewind", tick=0)
        world.step()
    assert world.entity(1).barks == 10
    assert DOG["brain"][0] == {"add": {"barks": 1}}


def test_an_agent_that_is_gone_still_has_a_past(world):
    with gp.inspect(world, browser=False) as inspector:
        call = caller(inspector.url)
        world.step(5)
        world.entity(1).despawn()
        world.step()
        assert not call("agent", entity=1)["alive"]
        assert call("agent", entity=1, tick=3)["why"]["children"]


def test_a_taken_port_leaves_the_world_as_it_was(world):
    with (
        gp.inspect(gp.World(), browser=False) as other,
        pytest.raises(gp.GumptionError, match="cannot listen"),
    ):
        gp.inspect(world, other.port, browser=False)
    with gp.inspect(world, browser=False), pytest.raises(gp.UsageError, match="already has"):
        gp.inspect(world, browser=False)
