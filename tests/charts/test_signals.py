"""Signals, and the other things that wake a sleeping chart."""

import pytest
from charts.rig import leads, make, make_brain, names, play

import gumption as gp

GO = {"go": True}
LISTENER = {"states": {"A": leads({"to": "B", "signal": "hit"}), "B": {}}}


@pytest.fixture(params=["every_tick", "on_change"])
def build(request):
    """Makes a chart that polls, and again one that sleeps. They must do the same."""
    return lambda chart, **options: make({**chart, "evaluate": request.param}, **options)


def test_a_group_is_signalled_and_nobody_else(build):
    world, bot = build(LISTENER)
    crowd = world.spawn_many("bot", 4)
    world.step(3)
    crowd[1:3].signal("hit")
    world.step()
    assert list(world.entities(state="B")) == list(crowd[1:3])
    assert bot.states == ["A"]


def test_a_signal_that_nobody_listens_for_is_ignored():
    world, bot = make(LISTENER)
    checksum = world.checksum()
    bot.signal("other")
    assert world.checksum() == checksum


def test_a_signal_needs_a_name_and_a_living_entity():
    _, bot = make(LISTENER)
    with pytest.raises(gp.UsageError):
        bot.signal(3)
    bot.despawn()
    with pytest.raises(gp.StaleEntityError):
        bot.signal("hit")


def test_every_region_sees_a_signal(build):
    regions = {r: {"states": {f"{r}1": leads({"to": f"{r}2", "signal": "hit"}), f"{r}2": {}}} for r in "LR"}
    world, bot = build({"regions": regions})
    play(world, bot, 4, {3: "hit"})
    assert bot.states == ["L2", "R2"]


@pytest.mark.parametrize(
    ("trigger", "match", "sent", "state"),
    [
        (["x", "y"], "exact", "y", "B"),
        ("foo", "exact", "foo.bar", "A"),
        ("foo", "prefix", "foo.bar", "B"),
        ("foo", "prefix", "foobar", "A"),
        ("foo.bar", "prefix", "foo", "A"),
        ("*", "exact", "anything", "B"),
    ],
)
def test_a_trigger_matches_names_prefixes_or_everything(trigger, match, sent, state):
    world, bot = make({"match": match, "states": {"A": leads({"to": "B", "signal": trigger}), "B": {}}})
    assert play(world, bot, 2, {1: sent}) == f"A {state}"


def test_queued_signals_come_one_at_a_time_in_order_and_with_repeats(build):
    states = {a: leads({"to": b, "signal": signal}) for a, b, signal in ("ABy", "BCx", "CDx", "DEy")}
    world, bot = build({"signals": "queued", "states": {**states, "E": {}}})
    for signal in "xyxx":
        bot.signal(signal)
    assert play(world, bot, 2) == "D D"


def test_a_signal_waits_while_its_transition_is_pending(build):
    a = leads({"to": "B", "signal": "hit", "mode": "pending"}, min_time=0.4)
    assert play(*build({"states": {"A": a, "B": {}}}), 5, {1: "hit"}) == "A A A A B"


def test_a_signal_to_oneself_arrives_on_the_next_tick(build):
    a = leads({"to": "B", "signal": "hit"}, enter={"signal": "hit"})
    assert play(*build({"states": {"A": a, "B": {}}}), 2) == "A B"


def test_raised_signals_are_handled_in_the_same_tick_in_order(build):
    a = leads(
        {"to": "X", "signal": "two"}, {"to": "B", "signal": "one"}, enter=[{"raise": "one"}, {"raise": "two"}]
    )
    states = {"A": a, "B": leads({"to": "C", "signal": "two"}), "C": {}, "X": {}}
    assert play(*build({"states": states}), 1) == "C"


def test_a_delayed_signal_outlives_the_state_that_sent_it(build):
    a = leads({"to": "B"}, enter={"signal": "hit", "after": "400ms"})
    states = {"A": a, "B": leads({"to": "C", "signal": "hit"}), "C": {}}
    assert play(*build({"states": states}), 5) == "B B B B C"


def test_one_node_keeps_eight_delayed_signals():
    heard = {"select": [{"when": "signalled(hit)", "emit": "heard"}, {"check": True}]}
    send = {"select": [{"signal": "hit", "after": "2s"}, {"emit": "full"}]}
    world, _ = make_brain([heard, {"when": "tick < 9", **send}])
    events = [(event.tick, event.name) for event in world.step(40).of("emitted")]
    assert events == [(8, "full"), *((tick, "heard") for tick in range(20, 28))]


@pytest.mark.parametrize("sender", ["alpha", "zulu"])
@pytest.mark.parametrize(("to", "reached"), [("foe", 1), ("squad", 2), ("nearby(bot, 2.5)", 3)])
def test_a_signal_to_others_arrives_on_the_next_tick_whoever_thinks_first(build, sender, to, reached):
    world, _ = build(LISTENER)
    world.spawn_many("bot", 3, pos=[[1, 0], [2, 0], [3, 0]])
    bots = world.entities("bot")
    fields = {"foe": {"type": "entity"}, "squad": {"type": "list", "of": "entity"}}
    world.load({"kind": sender, "fields": fields, "brain": {"when": "tick == 3", "signal": "hit", "to": to}})
    world.spawn(sender, foe=bots[0], squad=list(bots[:2]))
    world.step(4)
    assert len(world.entities(state="B")) == 0
    world.step()
    assert list(world.entities(state="B")) == list(bots[:reached])


def test_a_tree_hears_a_signal_for_one_think():
    world, bot = make_brain({"when": "signalled(hit)", "emit": "heard"})
    world.step()
    bot.signal("hit")
    assert [event.tick for event in world.step(3).of("emitted")] == [1]


def test_signalled_works_in_a_guard(build):
    states = {
        "A": leads({"to": "B", "when": "signalled(hit)"}),
        "B": leads({"to": "C", "when": "not signalled(hit)"}),
    }
    assert play(*build({"states": {**states, "C": {}}}), 5, {3: "hit"}) == "A A A B C"


def test_a_coarse_level_of_detail_loses_no_signal(build):
    world, _ = build(LISTENER, think_every={"normal": "500ms"})
    world.spawn_many("bot", 9)
    world.step(6)
    world.entities("bot").signal("hit")
    ticks = [event.tick for event in world.step(5).of("transition_fired")]
    assert ticks == [6, 6, 7, 7, 8, 8, 9, 9, 10, 10]


def test_a_coarse_level_of_detail_does_not_slow_timers(build):
    chart = {"states": {"A": leads({"to": "B", "after": "1s"}), "B": {}}}
    world, _ = build(chart, think_every={"normal": "500ms"})
    first, second = world.step(20).of("state_entered")
    assert second.tick - first.tick == 10


def test_an_agent_that_does_not_think_keeps_its_signals(build):
    world, bot = build(LISTENER)
    other = world.spawn("bot")
    world.step()
    bot.signal("hit")
    world.step(3, only=other)
    bot.lod = 255
    assert play(world, bot, 3, {6: {"lod": 8}}) == "A A B"


def test_a_rollback_brings_back_sent_and_delayed_signals_and_forgets_later_ones(build):
    a = leads({"to": "B", "signal": "hit"}, enter={"signal": "late", "after": 0.4})
    world, bot = build({"states": {"A": a, "B": leads({"to": "C", "signal": "late"}), "C": {}}})
    world.step(2)
    before, checksum = world.snapshot(), world.checksum()
    bot.signal("hit")
    assert world.checksum() != checksum
    after = world.snapshot()
    for saved, expected in ((before, "A A A"), (after, "B B C"), (after, "B B C"), (before, "A A A")):
        world.restore(saved)
        assert play(world, bot, 3) == expected


def waits_for(condition, **keys):
    return {"states": {"A": leads({"to": "B", "when": condition, **keys}), "B": {}}}


def test_a_write_from_python_wakes(build):
    assert play(*build(waits_for("go")), 4, {3: GO}) == "A A A B"


def test_a_groups_writes_wake_its_members(build):
    world, _ = build(waits_for("n > 0"))
    crowd = world.spawn_many("bot", 4)
    world.step(3)
    crowd["n"] = [0, 1, 0, 0]
    crowd[3:].add("n", 1)
    world.step()
    assert list(world.entities(state="B")) == [crowd[1], crowd[3]]


def test_another_agents_write_wakes(build):
    world, bot = build(waits_for("n > 0"))
    brain = {"when": "tick == 3", "add": {"foe.n": 1}}
    world.load({"kind": "imp", "fields": {"foe": {"type": "entity"}}, "brain": brain})
    world.spawn("imp", foe=bot)
    assert play(world, bot, 5) == "A A A A B"


def test_each_tick_wakes(build):
    assert play(*build(waits_for("n > 0"), each_tick={"n": "tick // 3"}), 4) == "A A A B"


def test_a_states_own_run_wakes(build):
    a = leads({"to": "B", "when": "go"}, run=[{"wait": 0.3}, {"set": GO}, {"wait": 9}])
    assert play(*build({"states": {"A": a, "B": {}}}), 5) == "A A A A B"


def test_movement_wakes(build):
    a = leads({"to": "B", "when": "pos.x > 2.5"}, run={"move_to": [9, 0]})
    assert play(*build({"states": {"A": a, "B": {}}}, body={"speed": 10}), 4) == "A A A B"


def test_the_end_of_a_debounce_cooldown_or_minimum_time_wakes(build):
    assert play(*build(waits_for("go", debounce=0.3)), 6, {2: GO}) == "A A A A A B"
    cooling = {"A": leads({"to": "B", "cooldown": 0.5}), "B": leads({"to": "A"})}
    assert play(*build({"states": cooling}), 6) == "B A A A A B"
    assert play(*build({"states": {"A": leads({"to": "B"}, min_time=0.4), "B": {}}}), 5) == "A A A A B"


def test_guards_that_read_the_world_stay_awake(build):
    assert play(*build(waits_for("tick == 3")), 4) == "A A A B"
    world, bot = build(waits_for("globals.alarm"), globals={"alarm": False})
    world.step(3)
    world.globals.alarm = True
    assert play(world, bot, 1) == "B"
    world, bot = build(waits_for("foe.n > 0"))
    bot.foe = world.spawn("bot")
    world.step(3)
    bot.foe.n = 1
    assert play(world, bot, 1) == "B"


def test_the_despawn_of_an_entity_that_a_guard_holds_wakes(build):
    world, bot = build(waits_for("not foe"))
    bot.foe = world.spawn(world.load({"kind": "post"}))
    assert play(world, bot, 3) == "A A A"
    bot.foe.despawn()
    assert play(world, bot, 1) == "B"


def test_only_a_write_that_changes_a_value_causes_an_evaluation():
    world, bot = make({**waits_for("ask()"), "evaluate": "on_change"})
    asked = []
    world.function("ask")(lambda me: asked.append(world.tick))
    world.step(3)
    bot.n = 0
    world.entities("bot")["go"] = False
    world.step(3)
    bot.n = 1
    world.step(3)
    bot.chart.evaluate = "every_tick"
    world.step(2)
    assert asked == [0, 6, 9, 10]


def test_a_sleeping_states_run_still_ticks():
    world, _ = make({"evaluate": "on_change", "states": {"A": {"run": [{"emit": "beat"}, {"wait": 0.1}]}}})
    assert names(world.step(6)) == ["beat"] * 3


@pytest.mark.parametrize("sender", ["alpha", "zulu"])
def test_a_signal_from_an_action_arrives_on_the_next_tick(build, sender):
    world, bot = build(LISTENER)
    world.load({"kind": sender, "brain": {"when": "tick == 2", "do": "poke"}})
    world.action("poke")(lambda me: bot.signal("hit"))
    world.spawn(sender)
    assert play(world, bot, 4) == "A A A B"


def test_a_mixed_group_signals_those_that_listen_unless_a_member_is_dead():
    world, bot = make(LISTENER)
    post = world.spawn(world.load({"kind": "post"}))
    stale = world.entities()
    post.despawn()
    with pytest.raises(gp.StaleEntityError):
        stale.signal("hit")
    assert play(world, bot, 1) == "A"
    world.spawn("post")
    world.entities().signal("hit")
    assert play(world, bot, 1) == "B"


def test_signals_that_a_rollback_undid_leave_no_mark_on_the_checksum():
    chart = {"states": {"A": leads({"to": "B", "signal": "x"}, {"to": "C", "signal": "y"}), "B": {}, "C": {}}}
    (world, bot), (fresh, twin) = make(chart), make(chart)
    saved = world.snapshot()
    assert play(world, bot, 1, {0: "y"}) == "C"
    world.restore(saved)
    bot.signal("x")
    twin.signal("x")
    assert world.checksum() == fresh.checksum()
    assert play(world, bot, 1) == play(fresh, twin, 1) == "B"
    assert world.checksum() == fresh.checksum()


def test_a_restore_wakes_an_agent_for_its_earlier_deadline(build):
    world, bot = build({"states": {"A": leads({"to": "B", "after": 0.4}), "B": {}}})
    world.step(2)
    saved = world.snapshot()
    world.step(9)
    world.restore(saved)
    assert play(world, bot, 3) == "A A B"


def test_a_body_that_the_game_moves_wakes_a_state_without_a_run(build):
    world, bot = build(waits_for("pos.x > 1"), body={"speed": 10, "moved_by": "game"})
    assert play(world, bot, 4, {3: {"pos": [2, 0]}}) == "A A A B"
