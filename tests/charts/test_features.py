import pytest
from charts.rig import leads, make, make_brain, names, noisy, play, reasons, traced
from support import shared

import gumption as gp

GO = {"go": True}
SWITCH = {"states": {"A": leads({"to": "B", "when": "go"}), "B": leads({"to": "A", "when": "not go"})}}


def test_hysteresis_holds_a_scored_state_until_a_rival_clearly_wins():
    moves = [{"to": "A", "score": "n", "when": "not in_state(A)"}, {"to": "B", "score": "m", "when": "go"}]
    chart = {"hysteresis": 0.25, "any": moves, "states": {"Start": {}, "A": {}, "B": {}}}
    world, bot = make(chart, fields={"m": 0}, spawn={"n": 0.5})
    script = {1: {"go": True, "m": 0.625}, 3: {"m": 0.75}}
    assert play(world, bot, 4, script) == "A A A B"


def test_states_and_tags_select_entities_and_answer_expressions():
    states = {"A": leads({"to": "B", "when": "go"}), "P": {"tags": ["busy"], "states": {"B": {}}}}
    world, idle = make(
        {"states": states}, each_tick={"n": "in_state(busy) + 2 * in_state(B) + 4 * in_state(A)"}
    )
    busy = world.spawn("bot", go=True)
    world.step(2)
    assert (idle.n, busy.n) == (4, 3)
    for name, expected in {"A": [idle], "B": [busy], "P": [busy], "busy": [busy]}.items():
        assert list(world.entities(state=name)) == list(world.entities("bot", state=name)) == expected
    busy.despawn()
    assert len(world.entities(state="busy")) == 0


def test_one_region_can_wait_for_another():
    legs = {"states": {"Stand": leads({"to": "Walk", "when": "go"}), "Walk": {}}}
    arms = {"states": {"Hang": leads({"to": "Swing", "when": "in_state(Walk)"}), "Swing": {}}}
    world, bot = make({"regions": {"legs": legs, "arms": arms}})
    assert play(world, bot, 3, {1: GO}) == "Hang Hang Swing"
    assert bot.states == ["Walk", "Swing"]


def test_a_parallel_states_children_are_states_and_a_transition_may_target_several():
    sides = {side: {"states": {f"{side}1": {}, f"{side}2": {}}} for side in "LR"}
    states = {"A": leads({"to": ["L2", "R2"]}), "P": {"parallel": True, "states": sides}}
    world, _ = make({"states": states})
    assert names(world.step(), "state_entered") == ["A", "P", "L", "L2", "R", "R2"]
    world, _ = make({"states": states, "initial": ["L2", "R1"]})
    assert names(world.step(), "state_entered") == ["P", "L", "L2", "R", "R1"]


def test_a_history_pseudo_state_goes_to_its_default_and_later_to_the_last_child():
    inner = {"A": {}, "B": leads({"to": "C"}), "C": {}, "H": {"recall": "shallow", "initial": "B"}}
    world, bot = make({"states": {"Out": leads({"to": "H"}), "P": leads({"to": "Out"}, states=inner)}})
    assert play(world, bot, 4) == "B C Out C"


def test_a_child_cannot_leave_a_parent_whose_exit_guard_is_false():
    parent = {"exit_when": "go", "states": {"A": leads({"to": "Out"})}}
    world, bot = make({"states": {"P": parent, "Out": {}}})
    assert play(world, bot, 3, {2: GO}) == "A A Out"


def test_a_delays_expression_is_worked_out_on_entry():
    world, bot = make({"states": {"A": leads({"to": "B", "after": "n"}), "B": {}}}, spawn={"n": 0.3})
    assert play(world, bot, 4, {1: {"n": 9}}) == "A A A B"


def test_a_transition_without_a_target_only_runs():
    world, bot = make({"states": {"A": noisy("A", {"when": "go", "run": {"emit": "action"}})}})
    world.step()
    bot.go = True
    assert names(world.step()) == ["action", "run_A"]


def test_chain_all_settles_in_one_tick():
    states = {"A": leads({"to": "B"}), "B": leads({"to": "C"}), "C": {}}
    assert play(*make({"states": states}), 2) == "B C"
    assert play(*make({"states": states, "chain": "all"}), 1) == "C"


def test_scope_parent_lets_a_transition_cross_regions():
    sides = {
        "L": {"states": {"L1": leads({"to": "R2", "when": "go"})}},
        "R": {"states": {"R1": {}, "R2": {}}},
    }
    world, bot = make({"scope": "parent", "states": {"P": {"parallel": True, "states": sides}}})
    world.step()
    bot.go = True
    events = world.step()
    assert names(events, "state_exited") == ["R1", "R", "L1", "L", "P"]
    assert names(events, "state_entered") == ["P", "L", "L1", "R", "R2"]


def test_deactivation_freezes_timers_and_keeps_signals():
    states = {"A": noisy("A", {"to": "B", "signal": "hit"}), "B": leads({"to": "C", "after": 0.3}), "C": {}}
    world, bot = make({"states": states})
    world.step()
    bot.chart.active = False
    bot.signal("hit")
    assert len(world.step(5)) == 0
    assert (bot.states, bot.chart.active) == (["A"], False)
    bot.chart.active = True
    assert play(world, bot, 2) == "B B"
    bot.chart.active = False
    world.step(5)
    bot.chart.active = True
    assert play(world, bot, 2) == "B C"


def test_deactivation_freezes_cooldowns():
    world, bot = make({"states": {"A": leads({"to": "B", "cooldown": 0.4}), "B": leads({"to": "A"})}})
    world.step(2)
    bot.chart.active = False
    world.step(9)
    bot.chart.active = True
    assert play(world, bot, 3) == "A A B"


def test_overrides_belong_to_one_agent_and_to_the_worlds_state():
    chart = {"states": {"A": leads({"to": "B", "name": "dare", "score": 0.6, "min_score": 0.5}), "B": {}}}
    world, bot = make(chart)
    other = world.spawn("bot")
    saved, checksum = world.snapshot(), world.checksum()
    bot.chart.min_scores = {"dare": 0.9}
    bot.chart.evaluate = "on_change"
    assert (bot.chart.min_scores, other.chart.min_scores) == ({"dare": 0.9}, {})
    assert (bot.chart.evaluate, other.chart.evaluate) == ("on_change", "every_tick")
    assert world.checksum() != checksum
    world.step(3)
    assert (bot.states, other.states) == (["A"], ["B"])
    bot.chart.min_scores = {}
    assert play(world, bot, 1) == "B"
    world.restore(saved)
    assert (bot.chart.evaluate, world.checksum()) == ("every_tick", checksum)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("evaluate", "sometimes"),
        ("max_steps", -1),
        ("active", "yes"),
        ("enabled_regions", None),
        ("min_scores", ["A->B"]),
        ("max_stack", 9),
        ("enabled_regions", ["nowhere"]),
        ("min_scores", {"nothing": 1}),
    ],
)
def test_a_senseless_override_is_refused_and_changes_nothing(name, value):
    world, bot = make(SWITCH)
    checksum = world.checksum()
    with pytest.raises(gp.UsageError):
        setattr(bot.chart, name, value)
    assert world.checksum() == checksum


def test_the_stack_lists_its_frames_and_an_agent_may_lower_its_limit():
    states = {"P": {"states": {"A": {}}}, "B": {}}
    world, bot = make({"any": [{"push": "B"}], "states": states})
    bot.chart.max_stack = 2
    world.step(5)
    assert bot.chart.stack == [["P", "A"], ["B"]]


@pytest.mark.parametrize(
    ("go", "result", "seen"),
    [
        (True, "success", "B"),
        (False, "success", "A"),
        (False, "failure", "B"),
        (True, "failure", "A"),
        (False, "any", "B"),
    ],
)
def test_a_transition_sees_its_states_result_on_the_next_tick(go, result, seen):
    a = leads({"to": "B", "result": result}, run=[{"wait": 0.2}, {"check": "go"}])
    world, bot = make({"states": {"A": a, "B": {}}}, spawn={"go": go})
    assert play(world, bot, 4) == f"A A A {seen}"


def with_work(world):
    log = []
    world.action("work")(lambda me: gp.RUNNING).on_halt(lambda me: log.append("halted"))
    world.action("leave")(lambda me: log.append("exit"))
    return log


def test_a_run_is_halted_before_the_exit_hook():
    a = leads({"to": "B", "when": "go"}, run={"do": "work"}, exit={"do": "leave"})
    world, bot = make({"states": {"A": a, "B": {}}})
    log = with_work(world)
    play(world, bot, 3, {1: GO})
    assert log == ["halted", "exit"]


def test_a_hook_that_is_still_running_is_halted():
    world, _ = make({"states": {"A": {"enter": {"do": "work"}}}})
    log = with_work(world)
    world.step(3)
    assert log == ["halted"]


def test_runs_tick_shallowest_first_and_start_again():
    world, _ = make(
        {"states": {"P": {"run": {"emit": "outer"}, "states": {"A": {"run": {"emit": "inner"}}}}}}
    )
    assert names(world.step(2)) == ["outer", "inner"] * 2


def test_despawning_exits_every_state():
    inner = {"A": {"run": {"do": "work"}, "exit": {"do": "leave"}}}
    world, bot = make({"states": {"P": {"states": inner}}})
    log = with_work(world)
    world.step()
    bot.despawn()
    assert names(world.step(), "state_exited") == ["A", "P"]
    assert log == ["halted", "exit"]


def test_a_new_agent_in_a_freed_slot_starts_clean():
    states = {"A": leads({"push": "B", "signal": "hit", "cooldown": 9}), "B": {}}
    world, bot = make({"states": states})
    assert play(world, bot, 1, {0: "hit"}) == "B"
    world.trace(bot)
    bot.signal("hit")
    bot.chart.active = False
    bot.despawn()
    heir = world.spawn("bot")
    assert (heir.states, heir.chart.stack, heir.chart.active, heir.trace) == ([], [], True, [])
    assert play(world, heir, 2, {2: "hit"}) == "A B"


def errand(final=True, **keys):
    return {"states": {"A": leads({"to": "End", "when": "go"}), "End": {"final": final}}, **keys}


@pytest.mark.parametrize(("final", "emitted"), [(True, "won"), ("failure", "lost")])
def test_a_chart_in_a_tree_finishes_and_exits_its_states(final, emitted):
    world, bot = make_brain({"select": [[{"chart": errand(final)}, {"emit": "won"}], {"emit": "lost"}]})
    assert names(world.step(2)) == []
    bot.go = True
    events = world.step()
    assert (names(events), names(events, "state_exited"), bot.states) == ([emitted], ["A", "End"], [])


def test_a_chart_that_does_not_finish_stays_in_its_final_state():
    world, bot = make_brain([{"chart": errand(finishes=False)}, {"emit": "won"}], spawn=GO)
    assert names(world.step(3)) == []
    assert bot.states == ["End"]


def test_a_whole_brain_keeps_its_final_state_until_it_starts_again():
    world, bot = make(errand(), spawn=GO)
    assert play(world, bot, 1) == "End"
    bot.go = False
    events = world.step()
    assert (names(events, "state_exited"), names(events, "state_entered")) == (["End"], ["A"])


def test_a_halted_chart_exits_its_states_and_starts_afresh():
    chart = {"states": {"A": leads({"to": "B", "after": 0.1}), "B": {"exit": {"emit": "left"}}}}
    world, bot = make_brain({"reactive": True, "select": [{"check": "go"}, {"chart": chart}]})
    assert play(world, bot, 2) == "A B"
    bot.go = True
    assert (names(world.step()), bot.states) == (["left"], [])
    assert play(world, bot, 2, {3: {"go": False}}) == "A B"


def test_a_chart_in_a_utility_action_sees_the_target_and_is_halted_by_a_rival():
    states = {"Near": leads({"to": "Hit", "when": "target.n > 0"}), "Hit": {"exit": {"emit": "left"}}}
    fight = {"name": "fight", "targets": "nearby(post, 5)", "run": {"chart": {"states": states}}}
    flee = {"name": "flee", "priority": 5, "when": "go", "run": {"wait": 9}}
    world, bot = make_brain({"utility": {"actions": [fight, flee]}})
    world.load({"kind": "post", "fields": {"n": 0}})
    post = world.spawn("post")
    assert play(world, bot, 2) == "Near Near"
    post.n = 1
    assert play(world, bot, 1) == "Hit"
    bot.go = True
    assert (names(world.step()), bot.states) == (["left"], [])


def test_a_state_can_run_another_chart():
    world, bot = make(
        {"states": {"P": leads({"to": "Q", "result": "success"}, run={"chart": errand()}), "Q": {}}}
    )
    world.step()
    assert bot.states == ["P", "A"]
    assert play(world, bot, 2, {1: GO}) == "P Q"


def test_events_tell_exits_then_firings_then_entries():
    states = {"P": {"states": {"A": leads({"push": "B", "when": "go"})}}, "B": leads({"pop": True})}
    world, bot = make({"states": states})
    world.step()
    bot.go = True
    change = {"before": ["P", "A"], "after": ["B"]}
    assert [(event.type, event.name, event.data) for event in world.step()] == [
        ("state_exited", "A", change),
        ("state_exited", "P", change),
        ("transition_fired", "A->B", {"operation": "push", "source": "A", "target": "B"}),
        ("state_entered", "B", change),
    ]
    events = world.step()
    assert [event.data["operation"] for event in events.of("transition_fired")] == ["pop"]
    assert names(events, "state_entered") == ["P", "A"]


def test_the_trace_lists_what_happened_in_order():
    world, bot = make(SWITCH)
    world.trace(bot)
    play(world, bot, 2, {1: GO})
    assert [(entry.tick, entry.type, entry.name, entry.reason) for entry in bot.trace] == [
        (0, "entered", "A", None),
        (0, "blocked", "A->B", "GuardFalse"),
        (1, "exited", "A", None),
        (1, "fired", "A->B", None),
        (1, "entered", "B", None),
    ]
    assert (bot.trace[0].fired, bot.trace[-1].fired) == (0, 1)


def test_the_trace_keeps_the_latest_entries_and_may_leave_out_blocks():
    world, bot = make(SWITCH)
    quiet, untraced = world.spawn("bot"), world.spawn("bot")
    world.trace(bot, capacity=2)
    world.trace(quiet, blocked=False)
    assert [event.entity for event in world.step(5).of("transition_blocked")] == [bot, quiet] * 5
    assert [entry.tick for entry in bot.trace] == [3, 4]
    assert ([entry.type for entry in quiet.trace], untraced.trace) == (["entered"], [])
    world.untrace(world.entities("bot"))
    assert reasons(world.step()) == []


def test_tracing_a_kind_covers_later_spawns():
    world, _ = make(SWITCH)
    world.trace("bot")
    late = world.spawn("bot")
    assert reasons(world.step()) == ["GuardFalse"] * 2
    assert len(traced(late, "blocked")) == 1


def test_an_unmet_trigger_is_no_block_and_only_the_best_block_is_reported():
    moves = [
        {"to": "B", "signal": "hit", "priority": 9},
        {"to": "B", "when": "go"},
        {"pop": True, "priority": 1},
    ]
    world, bot = make({"states": {"A": leads(*moves), "B": {}}})
    world.trace(bot)
    assert reasons(world.step()) == ["StackEmpty"]


def test_why_gives_each_transitions_verdict_and_changes_nothing():
    a = leads({"to": "B", "when": "go"}, {"to": "C", "score": "n", "min_score": 1})
    world, bot = make({"states": {"A": a, "B": {}, "C": {}}})
    world.step()
    checksum = world.checksum()
    lines = str(bot.why()).splitlines()
    assert any("A->B" in line and "its condition is false" in line for line in lines)
    assert any("A->C" in line and "its score is too low" in line for line in lines)
    assert world.checksum() == checksum


def sentry(evaluate):
    inner = {
        "Watch": leads({"to": "Rest", "after": "uniform(0.1, 0.4)"}),
        "Rest": leads({"to": "Watch", "result": "success", "cooldown": 1}, run={"wait": 0.5}),
    }
    duty = leads(
        {"to": "Chase", "when": "go", "debounce": 0.2, "mode": "pending"}, history="deep", states=inner
    )
    chase = leads({"to": "Duty", "when": "not go", "mode": "pending"}, min_time=0.8)
    states = {"Duty": duty, "Chase": chase, "Stunned": leads({"pop": True, "after": 0.4})}
    stun = {"push": "Stunned", "signal": "stun", "interrupt": True, "mode": "force"}
    return make({"evaluate": evaluate, "any": [stun], "states": states})


SHIFT = {3: GO, 6: "stun", 11: {"go": False}, 25: "stun", 26: "stun"}


def record(world, bot, ticks):
    return [(play(world, bot, 1, SHIFT), world.checksum()) for _ in range(ticks)]


@pytest.mark.parametrize("evaluate", ["every_tick", "on_change"])
def test_a_restore_inside_a_pushed_state_brings_back_the_stack_and_history(evaluate):
    world, bot = sentry(evaluate)
    record(world, bot, 8)
    saved = world.snapshot()
    expected = record(world, bot, 40)
    assert [state for state, _ in expected[:10]] == ["Stunned"] * 2 + ["Chase"] * 7 + ["Rest"]
    for other in (world, sentry(evaluate)[0]):
        other.restore(saved)
        twin = other.entity(bot.id)
        assert (twin.states, twin.chart.stack) == (["Stunned"], [["Chase"]])
        assert record(other, twin, 40) == expected


@pytest.mark.parametrize("evaluate", ["every_tick", "on_change"])
def test_tracing_changes_no_checksum(evaluate):
    world, bot = sentry(evaluate)
    world.trace("bot")
    assert record(world, bot, 40) == record(*sentry(evaluate), 40)
    assert traced(bot, "fired")


def test_the_watchman_example_runs():
    world = gp.World()
    bot = world.spawn(world.load(shared("examples/chart.yaml")))
    script = {1: {"noise": 90}, 2: {"dist": 5}, 4: {"hp": 10}, 5: {"hp": 50}}
    assert play(world, bot, 6, script) == "Idle Patrol Chase Attack Flee Idle"
    assert bot.states == ["Alive", "Calm", "Idle"]
