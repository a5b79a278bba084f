"""How an HTN decomposes its tasks and runs the plan, when it replans only on request."""

import pytest
from planners.htn_rig import Rig, htn, op, select, sequence
from support import shared

import gumption as gp


def rig(root, **options):
    return Rig(htn(root, replan="on_request", **options))


def test_nested_sequences_run_one_operator_a_tick_with_no_gap_between_plans():
    assert rig(sequence(sequence("a", "b"), "c")).ran(4) == "a b c a"


@pytest.mark.parametrize("root", [sequence("a", "b?x"), sequence(), select()])
def test_nothing_runs_without_a_whole_plan(root):
    game = rig(root)
    assert game.ran(3) == "- - -"
    assert (game.bot.plan().status, game.bot.plan().steps) == ("no_plan", [])


def test_an_effect_counts_in_planning_and_is_real_only_on_success():
    game = rig(sequence("a!x", "b?x"))
    game.results["a"] = gp.RUNNING
    assert (game.bot.plan().steps, game.ran(2), game.bot.x) == (["a", "b"], "a a", False)
    game.results.clear()
    assert (game.ran(), game.bot.x, game.ran()) == ("a", True, "b")


def test_the_next_plan_sees_the_effects_of_the_last():
    assert rig(select("a?x", "b!x")).ran(3) == "b a a"


def test_a_failed_branch_leaves_no_effects():
    assert rig(select(sequence("a!x", "b?y"), "c?x", "d")).bot.plan().steps == ["d"]


def test_a_select_that_has_succeeded_is_reopened_only_with_full_backtracking():
    root = sequence(select("a!x", "b!y"), "c?y")
    assert rig(root).bot.plan().status == "no_plan"
    assert rig(root, backtrack="full").ran(2) == "b c"


def test_what_is_only_expected_never_becomes_real():
    game = rig(sequence("a~x", "b?x"))
    assert (game.ran(3), game.bot.x) == ("a - a", False)


def test_a_step_whose_condition_fails_drops_the_plan_and_loses_the_tick():
    game = rig(select(sequence("a", "b?x"), "c"))
    assert (game.ran(x=True), game.ran(2, x=False)) == ("a", "- c")


@pytest.mark.parametrize(("result", "then"), [(gp.SUCCESS, "b c"), (gp.RUNNING, "- c")])
def test_a_compounds_condition_matters_only_during_its_first_step(result, then):
    game = rig(select(sequence("a", "b", when="x"), "c"))
    game.results["a"] = result
    assert (game.ran(x=True), game.ran(2, x=False)) == ("a", then)


@pytest.mark.parametrize("result", [gp.SUCCESS, gp.FAILURE])
def test_a_compounds_effects_come_with_the_success_of_its_last_step(result):
    game = rig(sequence("a", "b", effects={"x": True}))
    game.results["b"] = result
    assert (game.ran(), game.bot.x) == ("a", False)
    assert (game.ran(), game.bot.x) == ("b", result == gp.SUCCESS)


def test_effects_apply_from_the_operator_outwards():
    inner = sequence({"do": "a", "effects": {"n": "n + 1"}}, effects={"n": "n * 10"})
    game = rig(sequence(sequence(inner, effects={"n": "n + 2"}), "b?n == 12"))
    assert (game.ran(2), game.bot.n) == ("a b", 12)


def test_a_failure_is_not_remembered():
    game = rig(select("a", "b"))
    game.results["a"] = gp.FAILURE
    assert game.ran(4) == "a a a a"


def test_a_failed_branch_leaves_no_conditions_on_its_sibling():
    game = rig(select(sequence("a", "b?y", when="x"), "c"))
    game.results["c"] = gp.RUNNING
    assert (game.ran(x=True), game.step(x=False)) == ("c", [("tick", "c")])


def test_an_update_that_finds_the_same_plan_does_not_restart_it():
    game = rig(sequence("a", "b"))
    game.step()
    game.bot.replan()
    assert game.ran() == "b"


@pytest.mark.parametrize(("others", "then"), [(["c"], "b c"), ([], "b -")])
def test_an_update_that_finds_a_worse_plan_or_none_keeps_the_running_one(others, then):
    game = rig(select(sequence("a?x", "b"), *others))
    game.step(x=True)
    game.bot.replan()
    assert game.ran(2, x=False) == then


def test_a_better_choice_in_an_inner_select_takes_over():
    game = rig(select(select("a?x", "b?y"), "c"))
    game.results["b"] = gp.RUNNING
    assert (game.ran(y=True), game.ran(x=True)) == ("b", "b")
    game.bot.replan()
    assert game.step() == [("halt", "b"), ("start", "a"), ("tick", "a")]


def test_records_compare_outer_choices_first():
    game = rig(select(select("a?false", "b?x"), select("c", "d")))
    game.results |= {"b": gp.RUNNING, "c": gp.RUNNING}
    game.step()
    game.bot.replan()
    assert game.ran(x=True) == "b"


def thumper():
    fight = sequence({"do": "approach", "when": "x", "effects": {"location": "enemy"}}, {"do": "slam"})
    patrol = sequence({"do": "choose"}, {"do": "walk", "effects": {"location": "bridge"}}, {"do": "inspect"})
    return Rig(
        htn(select(fight, patrol), replan="on_request"),
        names=["approach", "slam", "choose", "walk", "inspect"],
        fields={"location": {"one_of": ["home", "enemy", "bridge"]}},
    )


@pytest.mark.parametrize(
    ("update", "then"), [(False, "walk inspect approach"), (True, "approach slam approach")]
)
def test_a_troll_finishes_its_patrol_unless_an_update_comes(update, then):
    game = thumper()
    assert game.ran() == "choose"
    if update:
        game.bot.replan()
    assert game.ran(3, x=True) == then


def test_a_troll_that_has_reached_its_enemy_slams_without_seeing_it():
    game = thumper()
    assert (game.ran(x=True), game.ran(x=False), game.bot.location) == ("approach", "slam", "enemy")


@pytest.mark.parametrize(
    ("field", "effect", "value"),
    [("n", "n + 2", 2), ("n", "n - 2", -2), ("n", "n * 2", 0), ("x", "not x", True)],
)
def test_fields_that_were_never_written_have_their_defaults(field, effect, value):
    game = rig({"do": "a", "when": "n == 0 and x == false", "effects": {field: effect}})
    assert (game.ran(), game.bot[field]) == ("a", value)


@pytest.mark.parametrize("replan", ["on_request", "on_change"])
def test_an_agent_says_why_it_has_no_plan_and_finds_one_unprompted(replan):
    game = Rig(htn(sequence("a", "b?medkits > 0"), replan=replan), fields={"medkits": 0})
    assert set(game.ran(50).split()) == {"-"}
    assert game.bot.plan().unmet == ["medkits > 0"]
    assert "no plan" in str(game.bot.why()) and "medkits > 0" in str(game.bot.why())
    assert game.ran(2, medkits=1) == "a b"


@pytest.mark.parametrize("replan", ["on_request", "on_change"])
def test_a_plan_of_one_step_has_its_effect_once_a_tick(replan):
    game = Rig(htn(select({**op("a?n >= 0"), "effects": {"n": "n + 1"}}), replan=replan))
    assert [(game.ran(), game.bot.n) for _ in range(5)] == [("a", n) for n in range(1, 6)]


ATTACK = ["NavigateToEnemy", "DoTrunkSlam"]
REARM = ["FindTrunk", "NavigateToTrunk", "UprootTrunk"]
CHASE = ["NavToLastEnemyLoc", "RegainLOSRoar"]
PATROL = ["ChooseBridge", "NavigateToBridge", "CheckBridge"]


def test_the_troll_example_fights_rearms_chases_and_patrols():
    world = gp.World()
    world.load(shared("examples/troll.yaml"))
    for name in [*ATTACK, *REARM, *CHASE, *PATROL]:
        world.action(name)(lambda me: None)
    trolls = world.spawn_many(
        "troll",
        4,
        can_see=[True, True, False, False],
        seen_recently=[False, False, True, False],
        trunk_health=[1, 0, 3, 3],
    )
    assert [plan.steps for plan in trolls.plan()] == [ATTACK, REARM + ATTACK, CHASE, PATROL]
    events = world.step(7).of("action_succeeded")
    assert [[event.name for event in events if event.entity == troll] for troll in trolls] == [
        ATTACK + REARM + ATTACK,
        REARM + ATTACK + ATTACK,
        CHASE[:1] * 4,
        (PATROL * 3)[:7],
    ]
    assert trolls["trunk_health"].tolist() == [2, 1, 3, 3]
    assert trolls["location"].tolist() == ["enemy", "enemy", "last_seen", "bridge"]
