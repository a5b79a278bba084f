"""Planning and following plans run no Python of their own, from the first tick on."""

import sys

import pytest

import gumption as gp

WAIT = {"wait": "2 ticks"}
HTN = {
    "select": [
        {"when": "mood == 0", "sequence": [WAIT | {"effects": {"n": "n + 1"}}, {"pause": True}, WAIT]},
        [WAIT | {"effects": {"n": "n + 1"}}, WAIT | {"when": "sin(n) > -2"}],
    ]
}
ACTIONS = [
    {"name": "fetch", "targets": "[vec2(1, 1), vec2(2, 2)]", "effects": {"has": True}, "run": WAIT},
    {"name": "use", "when": "has", "effects": {"has": False}, "deltas": {"n": 1}, "run": WAIT},
]
BRAINS = {
    "htn": {"htn": HTN},
    "htn with a budget": {"htn": HTN, "budget": 5},
    "goals": {"goap": {"goals": [{"name": "work", "want": "n > age / 4"}], "actions": ACTIONS, "budget": 5}},
    "needs": {
        "goap": {"needs": {"n": {"target": 99, "kind": "EqualTo"}}, "actions": ACTIONS, "max_depth": 3}
    },
}


@pytest.mark.parametrize("name", BRAINS)
def test_no_tick_after_prepare_calls_a_planners_python(name):
    world, called = gp.World(), set()
    fields, each_tick = (
        {"n": 0, "age": 0, "mood": 0, "has": False},
        {"age": "age + 1", "mood": "age // 7 % 2"},
    )
    world.load({"kind": "bot", "fields": fields, "each_tick": each_tick, "brain": BRAINS[name]})
    bots = world.spawn_many("bot", 3)
    world.prepare()

    def note(frame, event, _):
        if event == "call":
            called.add(f"{frame.f_globals['__name__']}.{frame.f_code.co_name}")

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        world.step(30)
    finally:
        sys.setprofile(earlier)
    assert min(bots["n"]) >= 3
    planners = (
        "gumption.planning",
        "gumption.brains.htn",
        "gumption.brains.goap",
        "gumption.brains.planning",
    )
    assert called
    assert not {function for function in called if function.startswith(planners)}


def test_a_network_with_too_many_steps_to_prepare_still_runs_each_of_them():
    bits = range(7)
    choices = [
        {"select": [{"check": f"code // {2**bit} % 2 == {value}"} for value in (0, 1)]} for bit in bits
    ]
    brain = {"htn": [*choices, {"wait": "1 tick", "effects": {"echo": "code"}}]}
    world = gp.World()
    world.load({"kind": "bot", "fields": {"code": 0, "echo": -1}, "brain": brain})
    bots = world.spawn_many("bot", 2 ** len(bits), code=list(range(2 ** len(bits))))
    world.step(2)
    assert bots["echo"].tolist() == bots["code"].tolist()
