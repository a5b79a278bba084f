"""What an HTN's planning costs: the crowd's budget, and calls to the game's functions."""

import json
from collections import Counter

import pytest
from planners.htn_rig import Rig, htn, select, sequence

import gumption as gp
from gumption.world.checking import check_file

ROOT = select("b?x", "a")


def served(game, ticks):
    """The agents that ran an operator on each tick, by their place in the crowd."""
    turns = []
    for _ in range(ticks):
        game.step()
        turns.append([place for place, bot in enumerate(game.crowd) if game.calls[bot.id]])
    return turns


@pytest.mark.parametrize("share", [1, 3])
def test_under_a_budget_agents_take_turns_and_nobody_starves(share):
    search = Rig(htn(ROOT)).bot.plan().expansions
    turns = served(Rig(htn(ROOT, budget=search * share), 9), 27 // share)
    assert turns == [list(range(first, first + share)) for first in range(0, 9, share)] * 3


def test_agents_that_never_find_a_plan_do_not_starve_the_others():
    game = Rig(htn(sequence("a?x"), budget=1), 5)
    game.crowd["x"] = [False, False, False, False, True]
    assert served(game, 10) == [[], [], [], [], [4]] * 2


def test_an_agent_that_waits_for_budget_is_running_and_may_still_be_asked():
    game = Rig({"select": [htn(ROOT, budget=1), {"do": "f"}]}, 3)
    assert served(game, 1) == [[0]]
    assert [plan.steps for plan in game.crowd.plan()] == [["a"]] * 3


def test_an_agent_whose_update_waits_for_budget_carries_on_and_is_not_forgotten():
    game = Rig(htn(ROOT, budget=1), 3)
    game.results |= {"a": gp.RUNNING, "b": gp.RUNNING}
    game.world.step(3)
    game.crowd["x"] = True
    running = []
    for _ in range(3):
        game.step()
        running.append("".join(game.calls[bot.id][-1][1] for bot in game.crowd))
    assert running == ["baa", "bba", "bbb"]


def test_a_restore_brings_back_the_queue():
    game = Rig(htn(ROOT, budget=1), 5)
    served(game, 2)
    saved = game.world.snapshot()
    first = served(game, 6), game.world.checksum()
    game.world.restore(saved)
    assert (served(game, 6), game.world.checksum()) == first


def climbing(goal):
    climb = select({"check": goal}, sequence({"do": "a", "effects": {"n": "n + 1"}}, {"use": "climb"}))
    return {"brain": htn(sequence({"use": "climb"}, "b")), "tasks": {"climb": climb}}


def test_a_game_function_that_follows_no_effect_is_called_once_a_search():
    options = ({"do": "a", "effects": {"n": 1}}, {"do": "b", "when": "height(m) > 0"})
    game, calls = Rig(htn(select(sequence(options[0], "a?x"), options[1])), 3), Counter()
    game.world.function("height")(lambda me, m: calls.update([me.id]) or 1)
    assert [plan.steps for plan in game.crowd.plan()] == [["b"]] * 3
    assert list(calls.values()) == [1, 1, 1]


def test_a_game_function_is_called_once_for_each_planned_state():
    game, calls = Rig(count=3, **climbing("n >= height(m)")), Counter()
    game.world.function("height")(lambda me, m: calls.update([(me.id, me.n)]) or m * 2)
    game.crowd["m"] = [0, 1, 3]
    assert ["".join(plan.steps) for plan in game.crowd.plan()] == ["b", "aab", "aaaaaab"]
    assert set(calls.values()) == {1}


def test_a_game_function_of_planned_state_gets_the_planned_values():
    game = Rig(count=3, **climbing("rung_of(n) >= m"))
    game.world.function("rung_of")(lambda me, n: n * n)
    game.crowd["m"] = [9, 0, 17]
    assert ["".join(plan.steps) for plan in game.crowd.plan()] == ["aaab", "b", "aaaaab"]
    assert (game.ran(4), game.bot.n) == ("a a a b", 3)


@pytest.mark.parametrize(("goal", "warnings"), [("rung_of(n) >= m", 1), ("n >= rung_of(m)", 0)])
def test_check_warns_of_the_slow_path_only(goal, warnings, tmp_path):
    path = tmp_path / "climber.json"
    path.write_text(json.dumps({"kind": "climber", "fields": {"n": 0, "m": 0}, **climbing(goal)}))
    report = check_file(path)
    assert report.problems == []
    assert ['"rung_of"' in each.message and "slow" in each.message for each in report.warnings] == [
        True
    ] * warnings
