"""How a chart chooses and fires transitions. The first tick is tick 0, and a tick lasts 100 ms."""

import pytest
from charts.rig import leads, make, names, noisy, play, reasons, traced

import gumption as gp

GO = {"go": True}


def test_the_first_tick_enters_and_then_runs_the_initial_state():
    world, bot = make({"states": {"Idle": noisy("Idle", {"to": "Run", "when": "go"}), "Run": {}}})
    assert names(world.step()) == ["enter_Idle", "run_Idle"]
    assert bot.states == ["Idle"]


def test_a_spawned_value_is_seen_by_the_first_evaluation():
    world, bot = make({"states": {"Idle": leads({"to": "Run", "when": "go"}), "Run": {}}}, spawn=GO)
    assert play(world, bot, 1) == "Run"


def test_a_firing_exits_then_acts_then_enters_then_runs():
    idle = noisy("Idle", {"to": "Run", "when": "go", "run": {"emit": "action"}})
    world, bot = make({"states": {"Idle": idle, "Run": noisy("Run")}})
    world.step()
    bot.go = True
    assert names(world.step()) == ["exit_Idle", "action", "enter_Run", "run_Run"]


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ({"priority": 1, "score": 0.9}, {"priority": 10, "score": 0.1}, "C"),
        ({"score": 0.2}, {"score": 0.8}, "C"),
        ({"score": 0.8}, {"score": 0.2}, "B"),
        ({"score": "n + 0.2"}, {"score": "n + 0.8"}, "C"),
        ({"score": 0.5}, {"score": 0.5}, "B"),
        ({}, {}, "B"),
        ({"order": 2}, {"order": 1}, "C"),
        ({"priority": 10}, {"interrupt": True}, "C"),
    ],
)
def test_rivals_rank_by_interrupt_priority_score_and_order(first, second, winner):
    world, bot = make({"states": {"A": leads({"to": "B", **first}, {"to": "C", **second}), "B": {}, "C": {}}})
    assert play(world, bot, 1) == winner


def test_the_deepest_source_wins_whatever_the_priority():
    inner = {"A": leads({"to": "B"}), "B": {}}
    states = {"P": leads({"to": "X", "priority": 50}, states=inner), "X": {}, "Y": {}}
    world, bot = make({"any": [{"to": "Y", "priority": 100}], "states": states})
    assert names(world.step(), "transition_fired") == ["A->B"]
    assert bot.states == ["P", "B"]


@pytest.mark.parametrize(
    ("score", "override", "state"), [(0.5, None, "B"), (0.49, None, "A"), (0.8, 0.9, "A"), (0.3, 0.2, "B")]
)
def test_a_score_must_reach_its_threshold(score, override, state):
    chart = {"states": {"A": leads({"to": "B", "score": "n", "min_score": 0.5}), "B": {}}}
    world, bot = make(chart, spawn={"n": score})
    world.trace(bot)
    if override is not None:
        bot.chart.min_scores = {"A->B": override}
    assert reasons(world.step()) == (["UtilityBelowThreshold"] if state == "A" else [])
    assert bot.states == [state]


def test_a_delay_counts_from_entry():
    world, bot = make({"states": {"A": leads({"to": "B", "after": "200ms"}), "B": {}}})
    assert play(world, bot, 3) == "A A B"


def test_a_delay_starts_again_on_each_entry():
    a = leads({"to": "C", "after": "400ms"}, {"to": "B", "when": "go"})
    world, bot = make({"states": {"A": a, "B": leads({"to": "A", "when": "not go"}), "C": {}}})
    assert play(world, bot, 10, {3: GO, 5: {"go": False}}) == "A A A B B A A A A C"


def test_a_cooldown_runs_in_every_state():
    world, bot = make({"states": {"A": leads({"to": "B", "cooldown": 0.3}), "B": leads({"to": "A"})}})
    world.trace(bot)
    assert play(world, bot, 4) == "B A A B"
    assert [(entry.tick, entry.reason) for entry in traced(bot, "blocked")] == [(2, "CooldownActive")]


def test_a_false_guard_resets_the_debounce():
    world, bot = make({"states": {"A": leads({"to": "B", "when": "go", "debounce": 0.2}), "B": {}}})
    world.trace(bot)
    assert play(world, bot, 6, {1: GO, 2: {"go": False}, 3: GO}) == "A A A A A B"
    assert [entry.tick for entry in traced(bot, "blocked") if entry.reason == "DebounceActive"] == [1, 3, 4]


def slow_to_leave(mode):
    a = leads({"to": "B", "when": "go", "mode": mode}, min_time=0.5)
    world, bot = make({"states": {"A": a, "B": {}}})
    world.trace(bot)
    return world, bot


def test_force_ignores_the_minimum_time():
    assert play(*slow_to_leave("force"), 2, {1: GO}) == "A B"


def test_an_immediate_transition_is_blocked_until_the_minimum_time():
    world, bot = slow_to_leave("immediate")
    assert play(world, bot, 6, {1: GO}) == "A A A A A B"
    assert [entry.reason for entry in traced(bot, "blocked")] == ["GuardFalse"] + ["ExitNotReady"] * 4


def test_a_pending_transition_waits_and_is_traced_once():
    world, bot = slow_to_leave("pending")
    world.step()
    assert bot.chart.waiting is None
    bot.go = True
    assert reasons(world.step(4)) == []
    assert (bot.states, bot.chart.waiting) == (["A"], "A->B")
    assert play(world, bot, 1) == "B"
    assert bot.chart.waiting is None
    assert [(entry.tick, entry.name) for entry in traced(bot, "pending")] == [(1, "A->B")]


def test_a_pending_transition_lapses_with_its_guard():
    world, bot = slow_to_leave("pending")
    assert play(world, bot, 8, {1: GO, 3: {"go": False}}) == "A A A A A A A A"
    assert bot.chart.waiting is None


def test_a_signal_sent_twice_counts_once():
    states = {"A": leads({"to": "B", "signal": "hit"}), "B": leads({"to": "C", "signal": "hit"}), "C": {}}
    world, bot = make({"states": states})
    bot.signal("hit")
    bot.signal("hit")
    assert play(world, bot, 3) == "B B B"


def test_a_signal_whose_guard_is_false_is_dropped():
    world, bot = make({"states": {"A": leads({"to": "B", "signal": "hit", "when": "go"}), "B": {}}})
    assert play(world, bot, 8, {1: "hit", 4: GO, 7: "hit"}) == "A A A A A A A B"


def test_an_outranked_signal_waits_for_the_next_tick():
    states = {"A": leads({"to": "B", "after": 0.2}), "B": {}, "C": {}}
    world, bot = make({"any": [{"to": "C", "signal": "hit"}], "states": states})
    assert play(world, bot, 4, {2: "hit"}) == "A A B C"


def region(name, **transition):
    return {"states": {name: leads({"to": f"{name}End", **transition}), f"{name}End": {"final": True}}}


def test_two_regions_finish_and_their_parent_is_done_in_one_tick():
    both = leads({"to": "Out", "done": True}, regions={"left": region("L"), "right": region("R")})
    world, bot = make({"states": {"P": both, "Out": {}}})
    assert names(world.step(), "transition_fired") == ["L->LEnd", "R->REnd", "P->Out"]
    assert bot.states == ["Out"]


def test_a_final_grandchild_does_not_make_a_state_done():
    outer = leads({"to": "Out", "done": True}, states={"Inner": {"states": {"End": {"final": True}}}})
    world, bot = make({"states": {"P": outer, "Out": {}}})
    assert play(world, bot, 3) == "End End End"


def test_leaving_one_region_leaves_all_and_entering_one_enters_all():
    left = {"states": {"L1": {}, "L2": leads({"to": "Out", "when": "go"})}, "initial": "L2"}
    right = {"states": {"R1": {}, "R2": {}}}
    states = {"P": {"regions": {"left": left, "right": right}}, "Out": leads({"to": "R2", "when": "back"})}
    world, bot = make({"states": states})
    world.step()
    bot.go = True
    assert names(world.step(), "state_exited") == ["L2", "R1", "P"]
    bot.go, bot.back = False, True
    assert names(world.step(), "state_entered") == ["P", "L2", "R2"]


def test_a_transient_state_is_passed_through_without_running():
    states = {"Idle": leads({"to": "T"}), "T": noisy("T", {"to": "End"}, transient=True), "End": {}}
    world, bot = make({"states": states})
    assert names(world.step()) == ["enter_T", "exit_T"]
    assert bot.states == ["End"]


def spinning(**keys):
    states = {a: leads({"to": b, "when": "n == 0"}, transient=True) for a, b in ("AB", "BA")}
    return make({"states": states, **keys})


def test_a_chain_that_never_settles_stops_and_the_trace_names_its_states():
    world, bot = spinning()
    world.trace(bot, capacity=200)
    for _ in range(2):
        assert names(world.step(), "transition_fired") == ["A->B", "B->A"] * 8
    assert [(entry.tick, entry.name) for entry in traced(bot, "step_limit")] == [(0, "A->B"), (1, "A->B")]


def test_the_step_limit_is_the_charts_or_the_agents():
    world, bot = spinning(max_steps=3)
    assert len(world.step().of("transition_fired")) == bot.chart.max_steps == 3
    bot.chart.max_steps = 5
    assert len(world.step().of("transition_fired")) == 5


@pytest.mark.parametrize(("history", "leaf"), [("deep", "B"), ("shallow", "A"), (None, "Melee")])
def test_history_restores_the_child_or_the_leaves(history, leaf):
    phase = {"states": {"A": {}, "B": {}}}
    inner = {"Melee": leads({"to": "B", "signal": "on"}), "Phase": phase}
    combat = leads({"to": "Out", "signal": "off"}, states=inner, **({"history": history} if history else {}))
    world, bot = make({"states": {"Combat": combat, "Out": leads({"to": "Combat"})}})
    assert play(world, bot, 4, {1: "on", 2: "off"}) == f"Melee B Out {leaf}"


def test_a_pop_resumes_the_timers():
    patrol = leads({"to": "Rest", "after": "1s"}, {"push": "Stunned", "signal": "stun"})
    states = {"Patrol": patrol, "Stunned": leads({"pop": True, "after": "200ms"}), "Rest": {}}
    world, bot = make({"states": states})
    assert play(world, bot, 13, {4: "stun"}).split() == [
        *["Patrol"] * 4,
        *["Stunned"] * 2,
        *["Patrol"] * 6,
        "Rest",
    ]


@pytest.mark.parametrize(
    ("move", "reason"), [({"push": "B"}, "StackOverflow"), ({"pop": True}, "StackEmpty")]
)
def test_a_full_or_empty_stack_blocks_and_runs_no_hook(move, reason):
    states = {"A": noisy("A", {**move, "run": {"emit": "action"}}), "B": noisy("B")}
    world, bot = make({"max_stack": 0, "states": states})
    world.trace(bot)
    events = world.step()
    assert (names(events), reasons(events)) == (["enter_A", "run_A"], [reason])


@pytest.mark.parametrize("how", ["local", "external", "any"])
def test_only_a_local_self_transition_keeps_the_state_and_its_timer(how):
    loop = {"to": "A", "signal": "again", "run": {"emit": "action"}, "local": how == "local"}
    own, anywhere = ([], [loop]) if how == "any" else ([loop], [])
    states = {"A": noisy("A", {"to": "B", "after": 0.3}, *own), "B": {}}
    world, bot = make({"any": anywhere, "states": states})
    world.step()
    bot.signal("again")
    if how == "local":
        assert names(world.step()) == ["action", "run_A"]
        assert play(world, bot, 3) == "A B B"
    else:
        assert names(world.step()) == ["exit_A", "action", "enter_A", "run_A"]
        assert play(world, bot, 3) == "A A B"


def test_a_sleeping_chart_wakes_for_its_delay():
    world, bot = make({"evaluate": "on_change", "states": {"A": leads({"to": "B", "after": 0.3}), "B": {}}})
    assert play(world, bot, 4) == "A A A B"


def test_a_disabled_region_is_not_entered_and_done_ignores_it():
    regions = {"left": region("L", when="go"), "right": region("R", when="back")}
    main = {"states": {"P": leads({"to": "Out", "done": True}, regions=regions), "Out": {}}}
    world, bot = make({"regions": {"main": main}})
    bot.chart.enabled_regions = ["main", "left"]
    world.step()
    assert bot.states == ["P", "L"]
    assert sorted(bot.chart.enabled_regions) == ["left", "main"]
    assert play(world, bot, 1, {1: GO}) == "Out"


def test_all_of_a_charts_mistakes_are_reported_together():
    with pytest.raises(gp.DefinitionError) as caught:
        make({"any": [{"to": "A", "after": 1}], "states": {"A": leads({"pop": True, "to": "A"})}})
    assert sorted(problem.code for problem in caught.value.problems) == [
        "after_on_any_state",
        "pop_has_target",
    ]


def test_a_delayed_exit_beats_a_longer_timeout_which_then_never_fires():
    inner = {
        "Calm": leads({"to": "Leaving", "signal": "bored"}),
        "Leaving": leads({"to": "Left", "after": "4s"}),
    }
    states = {"Here": leads({"to": "TimedOut", "after": "8s"}, states=inner), "Left": {}, "TimedOut": {}}
    world, bot = make({"states": states})
    world.step(10)
    bot.signal("bored")
    fired = world.step(100).of("transition_fired")
    assert [(event.tick, event.name) for event in fired] == [(10, "Calm->Leaving"), (50, "Leaving->Left")]
