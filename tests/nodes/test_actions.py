from collections import Counter

import numpy as np
import pytest

import gumption as gp

both_forms = pytest.mark.parametrize("batch", [False, True])


def types(events):
    return [event.type.removeprefix("action_") for event in events]


@both_forms
@pytest.mark.parametrize(
    ("result", "ending"),
    [
        (None, ["succeeded"]),
        (True, ["succeeded"]),
        (np.False_, ["failed"]),
        (gp.SUCCESS, ["succeeded"]),
        (gp.FAILURE, ["failed"]),
        (gp.SKIPPED, ["skipped"]),
        (gp.RUNNING, []),
    ],
)
def test_the_result_decides_how_a_run_ends(make, batch, result, ending):
    world, _ = make({"do": "act"})
    world.action("act", batch=batch)(lambda me: result)
    assert types(world.step()) == ["started", *ending]


@pytest.mark.parametrize(
    ("results", "winners"),
    [
        (np.array([False, True]), [2]),
        ([None, gp.RUNNING], [1]),
        (np.array([2, 1]), [2]),
        (np.array(1), [1, 2]),
    ],
)
def test_a_batch_gives_a_result_for_each_or_one_for_all(make, results, winners):
    world, _ = make({"do": "act"})
    world.spawn("bot")
    world.action("act", batch=True)(lambda group: results)
    assert [event.entity.id for event in world.step().of("action_succeeded")] == winners


@pytest.mark.parametrize(
    ("batch", "result"),
    [
        (False, "done"),
        (False, 7),
        (False, [True]),
        (True, [1, 1]),
        (True, np.array([9])),
        (True, np.ones((1, 1))),
    ],
)
def test_any_other_result_is_an_error_and_fails_the_node(make, batch, result):
    world, _ = make({"do": "act"})
    world.action("act", batch=batch)(lambda me: result)
    with pytest.raises(gp.CallbackError, match="action returns") as caught:
        world.step()
    assert types(caught.value.events) == ["started", "failed"]


def test_agents_act_in_entity_order_on_live_values(make):
    world, first = make([{"do": "hit", "target": "foe", "with": {"power": "n + 10"}}, {"add": {"n": 1}}])
    first.foe = post = world.spawn("post")
    second, seen = world.spawn("bot", foe=post, n=5), []

    @world.action("hit")
    def hit(me, target, power):
        target.hp -= power
        me.n = target.hp
        seen.append(me)

    world.step()
    assert (seen, post.hp, first.n, second.n) == ([first, second], 75, 91, 76)


def test_a_batch_action_gets_groups_and_arrays(make):
    world, first = make({"do": "hit", "target": "foe", "with": {"power": "n + 10"}})
    first.foe = post = world.spawn("post")
    second, seen = world.spawn("bot", foe=post, n=5), []

    @world.action("hit", batch=True)
    def hit(group, targets, power):
        targets.add("hp", -power)
        seen.append((list(group), list(targets), power.tolist()))

    world.step()
    assert (seen, post.hp) == ([([first, second], [post, post], [10, 15])], 75)


@pytest.mark.parametrize(
    ("function", "expected"),
    [(lambda me, target: target, None), (lambda me, power=3: power, 3), (lambda *given: len(given), 2)],
)
def test_without_a_target_the_second_parameter_is_none_or_its_default(make, function, expected):
    world, _ = make({"do": "act"})
    seen = []

    def spy(*given):
        seen.append(function(*given))

    spy.__wrapped__ = function
    world.action("act")(spy)
    world.step()
    assert seen == [expected]


def test_one_function_serves_two_keys_and_stays_callable(make):
    world, bot = make([{"do": "one"}, {"do": "two"}])

    @world.action("one")
    @world.action("two")
    def count(me):
        me.n += 1

    world.step()
    count(bot)
    assert (bot.n, count.__name__) == (3, "count")


@both_forms
def test_hooks_mark_the_start_and_the_halt_of_a_run(make, batch):
    world, bot = make({"when": "on", "do": "act"})
    log = []
    act = world.action("act", batch=batch)(lambda me: log.append("tick") or gp.RUNNING)
    act.on_start(lambda me, target: log.append("start"))
    act.on_halt(lambda me, target: log.append("halt"))
    (started,) = world.step(2)
    assert f"do act: running (run = {started.run})" in str(bot.why())
    bot.on = False
    assert world.step(2) == [gp.Event("action_cancelled", 2, bot, "act", run=started.run)]
    assert log == ["start", "tick", "tick", "halt"]


def test_a_run_whose_arguments_lose_their_value_is_halted_and_fails(make):
    world, bot = make(
        {"select": [{"do": "act", "target": "foe", "with": {"hp": "foe.hp"}}, {"emit": "lost"}]}
    )
    bot.foe, halted = world.spawn("post"), []
    world.action("act")(lambda me, target, hp: gp.RUNNING).on_halt(lambda me, *rest, hp: halted.append(rest))
    world.step()
    bot.foe.despawn()
    assert (types(world.step()), halted) == (["cancelled", "emitted"], [(None,)])


def test_every_start_is_matched_by_exactly_one_ending(make):
    world, _ = make(
        {"reactive": True, "select": [{"when": "uniform(0, 1) < 0.3", "do": "act"}, {"do": "act"}]}
    )
    halts = []

    @world.action("act")
    def act(me):
        if me.random() < 0.1:
            me.despawn()
            world.spawn("bot")
        return (gp.RUNNING, gp.RUNNING, gp.SUCCESS, gp.FAILURE)[int(me.random() * 4)]

    act.on_halt(lambda me: halts.append(me.alive))
    world.spawn_many("bot", 30)
    events = list(world.step(40))
    world.entities("bot").despawn()
    events += world.step()
    starts = Counter((e.run, e.entity) for e in events if e.type == "action_started")
    assert starts == Counter((e.run, e.entity) for e in events if e.type != "action_started")
    assert len({run for run, _ in starts}) == starts.total() > 500
    assert halts == [True] * types(events).count("cancelled") != []


def test_a_halt_hook_may_despawn_its_own_agent_again(make):
    world, bot = make({"do": "act"})
    world.action("act")(lambda me: gp.RUNNING).on_halt(lambda me: me.despawn())
    world.step()
    bot.despawn()
    assert (types(world.step()), len(world.entities("bot"))) == (["cancelled"], 0)


def test_an_action_may_outgrow_the_table_that_it_is_running_in(make):
    world, bot = make([{"do": "breed"}, {"add": {"n": 1}}])
    world.action("breed")(lambda me: bool(world.spawn_many("bot", 500)))
    world.step()
    assert (bot.n, world.entities("bot")["n"].sum()) == (1, 1)


def test_draws_and_run_ids_replay_and_are_the_same_in_either_form(make):
    outcomes = []
    for batch in (False, True):
        world, _ = make({"do": "roll"})
        world.spawn("bot")
        draws = []
        world.action("roll", batch=batch)(lambda me, d=draws: d.extend(np.ravel([me.random(), me.random()])))
        saved = world.snapshot()
        events = list(world.step(3))
        world.restore(saved)
        assert world.step(3) == events
        assert draws[:12] == draws[12:]
        outcomes.append(set(draws))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0]) == 12


def test_an_exception_fails_one_node_and_is_raised_when_the_tick_is_complete(tmp_path):
    (tmp_path / "bot.yaml").write_text("fields: {n: 0}\nbrain:\n  - do: divide\n  - set: {n: 9}\n")
    world = gp.World()
    crowd = world.spawn_many(world.load(tmp_path / "bot.yaml"), 3, n=[1, 0, 0])
    world.action("divide")(lambda me: 1 / me.n > 0)
    with pytest.raises(
        gp.CallbackError, match=r"bot\.yaml:3:9.*for bot 2, at node bot/sequence#0/do#0"
    ) as caught:
        world.step(5)
    error = caught.value
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert (error.entity, error.count, world.tick, crowd["n"].tolist()) == (2, 2, 1, [9, 0, 0])
    crowd["n"] = 1
    assert len(world.step().of("action_succeeded")) == 3


@both_forms
def test_on_error_log_carries_on(make, caplog, batch):
    world, _ = make({"do": "act"}, world=gp.World(on_error="log"))
    world.action("act", batch=batch)(lambda me: 1 / 0)
    assert types(world.step(2)) == ["started", "failed"] * 2
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 2


def test_a_start_hook_that_raises_fails_only_its_own_run(make):
    world, _ = make({"do": "act"})
    other, acted = world.spawn("bot", n=1), []
    world.action("act")(lambda me: acted.append(me)).on_start(lambda me: 1 / me.n)
    with pytest.raises(gp.CallbackError, match='start hook of action "act"') as caught:
        world.step()
    assert (acted, len(caught.value.events.of("action_failed"))) == ([other], 1)


def test_a_halt_hook_that_raises_does_not_keep_an_agent_alive(make):
    world, bot = make({"do": "act"})
    world.action("act")(lambda me: gp.RUNNING).on_halt(lambda me: 1 / 0)
    world.step()
    with pytest.raises(gp.CallbackError, match="halt hook"):
        bot.despawn()
    assert not bot.alive


def test_missing_keys_are_reported_together_at_the_first_step(make):
    world, _ = make([{"do": "shot"}, {"do": "hide"}])
    world.action("shoot")(lambda me: None)
    with pytest.raises(gp.DefinitionError, match=r'(?s)"shot" is not.*Did you mean "shoot".*"hide" is not'):
        world.step()
    assert world.tick == 0
    for key in ("shot", "hide"):
        world.action(key)(lambda me: None)
    assert len(world.step().of("action_succeeded")) == 2
