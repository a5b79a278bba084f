"""Recursion, limits, partial plans, slots, replanning and halting in an HTN."""

import pytest
from planners.htn_rig import Rig, htn, op, select, sequence

import gumption as gp

PAUSE = {"pause": True}
COUNT_DOWN = select({"check": "n == 0"}, sequence({"do": "a", "effects": {"n": "n - 1"}}, {"use": "count"}))


def counting(root=None, **options):
    return Rig(htn(root or {"use": "count"}, **options), tasks={"count": COUNT_DOWN})


def planned(game, **writes):
    for name, value in writes.items():
        game.bot[name] = value
    plan = game.bot.plan()
    return plan.status, "".join(plan.steps)


@pytest.mark.parametrize(("options", "depth"), [({}, 32), ({"max_depth": 4}, 4)])
def test_a_task_may_use_itself_up_to_the_depth_limit(options, depth):
    game = counting(**options)
    assert planned(game, n=0) == ("already_satisfied", "")
    assert planned(game, n=depth - 1) == ("found", "a" * (depth - 1))
    assert planned(game, n=depth) == ("no_plan", "")


@pytest.mark.parametrize("backtrack", ["local", "full"])
def test_endless_recursion_gives_way_to_the_next_branch(backtrack):
    game = counting(select({"use": "count"}, "b"), backtrack=backtrack)
    assert (game.ran(n=-1), game.bot.n) == ("b", -1)


def test_each_step_of_a_recursive_plan_has_its_effect():
    game = counting(sequence({"use": "count"}, "b"))
    game.bot.n = 3
    assert [state["n"] for state in game.bot.plan().states] == [3, 2, 1, 0, 0]
    assert (game.ran(4), game.bot.n) == ("a a a b", 0)


@pytest.mark.parametrize(
    ("limit", "status"), [({"max_steps": 5}, "out_of_memory"), ({"max_expansions": 40}, "out_of_budget")]
)
def test_a_search_that_meets_a_limit_says_which(limit, status):
    game = counting(**limit)
    assert (planned(game, n=5), planned(game, n=25)) == (("found", "aaaaa"), (status, ""))
    assert game.ran() == "-"
    assert status.replace("_", " ") in str(game.bot.why())


def test_check_and_set_take_no_tick():
    game = Rig(htn(sequence({"set": {"n": 1}}, {"check": "n == 1"}, "a", {"set": {"m": "n + 1"}}, "b")))
    assert (game.ran(), game.bot.n, game.bot.m, game.ran()) == ("a", 1, 2, "b")


def test_the_node_gives_its_plans_result_to_the_tree_around_it():
    game = Rig({"select": [[htn(sequence("a?x", "b")), op("c")], op("d")]})
    assert (game.ran(), game.ran(2, x=True)) == ("d", "a b+c")
    game.results["b"] = gp.FAILURE
    assert game.ran(2) == "a b+d"


@pytest.mark.parametrize(("y", "then"), [(True, "b d"), (False, "c d")])
def test_the_rest_of_a_partial_plan_is_planned_from_the_real_fields(y, then):
    game = Rig(htn(sequence(sequence("a~y", PAUSE, select("b?y", "c")), "d"), replan="on_request"))
    assert (planned(game), game.ran(), game.ran(2, y=y)) == (("found", "a"), "a", then)


def test_a_partial_plan_that_cannot_go_on_starts_from_the_root_in_the_same_tick():
    game = Rig(htn(select(sequence("a?x", PAUSE, "b?y"), "c"), replan="on_request"))
    assert (game.ran(x=True), game.ran(x=False)) == ("a", "c")


def test_a_paused_compound_has_its_effects_only_at_its_real_end():
    game = Rig(htn(sequence("a", PAUSE, "b", PAUSE, "c", effects={"n": "n + 1"})))
    assert [(game.ran(), game.bot.n) for _ in range(4)] == [("a", 0), ("b", 0), ("c", 1), ("a", 1)]


def lending(count=1, **slot):
    tasks = {"sit": sequence("a", "b"), "drink": op("c")}
    return Rig(htn(select({"slot": "pastime", **slot}, "d")), count, tasks=tasks)


def test_a_slot_fails_while_empty_and_refuses_a_second_task():
    game = lending()
    game.results["d"] = gp.RUNNING
    assert game.ran() == "d"
    assert (game.bot.fill_slot("pastime", "sit"), game.bot.fill_slot("pastime", "drink")) == (True, False)
    assert game.ran(3) == "a b a"


def test_clearing_a_slot_halts_and_drops_its_steps():
    game = lending()
    game.results["a"] = gp.RUNNING
    game.bot.fill_slot("pastime", "sit")
    game.step()
    game.calls.clear()
    game.bot.clear_slot("pastime")
    assert [*game.calls[game.bot.id], *game.step()] == [("halt", "a"), ("start", "d"), ("tick", "d")]


def test_each_agent_has_its_own_slot():
    game = lending(3)
    game.bot.fill_slot("pastime", "drink")
    assert game.crowd[:2].fill_slot("pastime", "sit").tolist() == [False, True]
    assert [plan.steps for plan in game.crowd.plan()] == [["c"], ["a", "b"], ["d"]]


@pytest.mark.parametrize(
    ("slot", "task", "named"),
    [("past", "sit", "past"), ("pastime", "nap", "nap"), ("pastime", "drink", "drink")],
)
def test_a_slot_refuses_what_it_does_not_know(slot, task, named):
    game = lending(tasks=["sit"])
    with pytest.raises(gp.UsageError, match=named):
        game.bot.fill_slot(slot, task)
    assert game.ran() == "d"


def test_a_restore_brings_back_slots_and_paused_plans():
    game = Rig(htn(select({"slot": "job"}, "d")), tasks={"work": sequence("a", PAUSE, "b", "c")})
    game.bot.fill_slot("job", "work")
    game.step()
    saved = game.world.snapshot()
    game.bot.clear_slot("job")
    assert game.ran(2) == "d d"
    game.world.restore(saved)
    assert game.ran(3) == "b c a"


@pytest.mark.parametrize(("options", "then"), [({}, "a"), ({"replan": "on_request"}, "b")])
def test_by_default_a_change_lets_a_better_plan_take_over(options, then):
    game = Rig(htn(select("a?x", "b"), **options))
    game.results["b"] = gp.RUNNING
    assert (game.ran(2), game.ran(x=True)) == ("b b", then)


def test_a_change_to_a_global_is_noticed():
    world, calls = gp.World(globals={"alarm": False}), []
    world.load({"kind": "bot", "brain": htn(select("a?globals.alarm", {"wait": 100}))})
    world.action("a")(calls.append)
    bot = world.spawn("bot")
    world.step(2)
    world.globals.alarm = True
    world.step()
    assert calls == [bot]


def test_a_plans_own_effects_and_unread_fields_cause_no_update():
    game = Rig(htn(select("a?x", sequence("b!x", "c", "d"))))
    assert (game.ran(2), game.ran(2, m=5)) == ("b c", "d a")


def test_what_an_operator_writes_itself_causes_an_update():
    assert Rig(htn(select("a?n > 0", sequence({"add": {"n": 1}}, "b")))).ran(2) == "- a"


def test_a_replacement_is_an_event_and_the_plan_is_in_the_explanation():
    game = Rig({"name": "mind", **htn(select(select("a?x", sequence("b", "c", "d"))))})
    game.step()
    facts = next(part.facts for part in game.bot.why().walk() if "record" in part.facts)
    assert (facts["record"], list(facts["plan"]), list(facts["remaining"])) == ("0.1", [*"bcd"], [*"cd"])
    game.step(x=True)
    (event,) = game.events.of("plan_replaced", "mind")
    assert event.data == {"steps": ["c", "d"], "record": "0.1", "new_steps": ["a"], "new_record": "0.0"}


INTERRUPTIONS = {
    "a better plan": lambda bot: setattr(bot, "x", True),
    "its condition": lambda bot: setattr(bot, "y", True),
    "the node above": lambda bot: setattr(bot, "z", True),
    "clearing": lambda bot: bot.clear_plan(),
    "despawning": lambda bot: bot.despawn(),
}


@pytest.mark.parametrize("cause", INTERRUPTIONS)
def test_an_operator_is_halted_exactly_once_and_has_no_effect(cause):
    busy = {"do": "b", "when": "not y", "effects": {"n": 1}}
    game = Rig({"when": "not z", "sequence": [htn(select("a?x", sequence(busy, "c")))]}, 2)
    game.results["b"] = gp.RUNNING
    game.step()
    game.calls.clear()
    INTERRUPTIONS[cause](game.bot)
    events = game.world.step(3)
    assert [[call for call in game.calls[bot.id] if call[0] == "halt"] for bot in game.crowd] == [
        [("halt", "b")],
        [],
    ]
    assert [(event.entity, event.name) for event in events.of("action_cancelled")] == [(game.bot, "b")]
    assert not game.crowd[game.crowd.alive]["n"].any()


def test_a_halted_node_starts_a_new_plan():
    game = Rig({"when": "not z", "sequence": [htn(sequence("a", "b", "c"))]})
    assert (game.ran(2), game.ran(z=True), game.ran(z=False)) == ("a b", "-", "a")


def test_an_operator_that_raises_drops_the_plan_without_its_effects():
    game = Rig(htn(sequence("a!x", "g!y", "b")))
    game.world.action("g")(lambda me: 1 / 0)
    game.step()
    with pytest.raises(gp.CallbackError):
        game.step()
    assert (game.bot.x, game.bot.y, game.ran()) == (True, False, "a")


def test_an_operator_that_comes_twice_in_a_row_starts_afresh():
    game = Rig(htn([{"use": "nap"}, {"use": "nap"}, op("a")]), tasks={"nap": {"wait": "2 ticks"}})
    assert game.ran(7) == "- - - - - - a"


@pytest.mark.parametrize("ticks", [1, 2])
@pytest.mark.parametrize("better", [False, True])
def test_an_update_at_or_after_a_pause_needs_a_better_plan_too(ticks, better):
    game = Rig(htn(select("e?x", sequence("a", PAUSE, "b", "c")), replan="on_request"))
    game.ran(ticks)
    game.bot.replan()
    assert game.ran(x=better) == ("e" if better else "abc"[ticks])


def test_a_pause_within_recursion_keeps_the_tasks_that_are_still_to_come():
    walk = select(
        {"check": "n == 0"}, sequence({"do": "a", "effects": {"n": "n - 1"}}, PAUSE, {"use": "walk"}, "b")
    )
    assert Rig(htn(sequence({"use": "walk"}, "c")), tasks={"walk": walk}).ran(7, n=3) == "a a a b b b c"


def test_an_operator_may_despawn_its_own_agent():
    game = Rig(htn(sequence("g", "a")), 2)
    halts = []
    act = game.world.action("g")(lambda me: (me.despawn() if me == game.bot else None) or gp.RUNNING)
    act.on_halt(lambda me: halts.append(me.id))
    assert (len(game.world.step(3).of("action_cancelled")), halts) == (1, [game.bot.id])
