import sys
from collections import Counter

import pytest

import gumption as gp
from gumption.demos import scenarios


def python_calls(world, ticks):
    calls = Counter()
    sys.setprofile(lambda frame, event, _: calls.update([frame.f_code.co_qualname] * (event == "call")))
    try:
        world.step(ticks)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    ("demo", "counts"), [("stealth", None), ("crowd", None), ("village", {"villager": 200})]
)
def test_a_tick_without_game_functions_runs_no_python_of_any_node_sense_or_body(demo, counts):
    world = gp.load_scenario(scenarios()[demo], counts=counts)
    world.prepare()
    world.step(200)
    calls = python_calls(world, 200)
    assert calls["Simulation.tick"] == 200
    # Buffers may still grow now and then. The others hand over the tick's events.
    frequent = {name for name, count in calls.items() if count > 20}
    assert frequent <= {
        "Simulation.tick",
        "_WritableScalar.__get__",
        "EventLog.copy",
        "LoggedEvents.__init__",
    }
