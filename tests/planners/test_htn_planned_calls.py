"""The game's functions in an HTN see the fields as the plan has left them."""

import pytest

import gumption as gp


def agent_with(root, **kind):
    world = gp.World()
    world.load({"kind": "k", "fields": {"wood": 0}, "brain": {"htn": root}} | kind)
    world.function("has_wood")(lambda me: me.wood >= 2)
    for name in "chop", "build":
        world.action(name)(lambda me: None)
    return world, world.spawn("k")


CHOP, BUILD = {"do": "chop", "effects": {"wood": "wood + 1"}}, {"do": "build", "when": "has_wood()"}


@pytest.mark.parametrize(("chops", "length"), [(1, 0), (2, 3)])
def test_a_condition_sees_earlier_effects(chops, length):
    _, agent = agent_with({"sequence": [*[CHOP] * chops, BUILD]})
    assert (len(agent.plan().steps), agent.wood) == (length, 0)


def test_a_recursive_task_ends_when_the_condition_holds(tmp_path):
    tasks = {"get": {"select": [BUILD, {"sequence": [CHOP, {"use": "get"}]}]}}
    world, agent = agent_with({"use": "get"}, tasks=tasks)
    assert len(agent.plan().steps) == 3
    with world.record(tmp_path / "r.gumprec"):
        events = [event.name for _ in range(3) for event in world.step() if event.type == "action_succeeded"]
    assert events[:3] == ["chop", "chop", "build"]
    assert gp.open_recording(tmp_path / "r.gumprec").verify()
