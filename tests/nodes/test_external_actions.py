import itertools

import pytest

import gumption as gp

INITIAL, PROGRESSED, TERMINAL = (
    ("queued", "ready"),
    ("running", "paused"),
    ("succeeded", "failed", "cancelled"),
)
STATES = (*INITIAL, *PROGRESSED, *TERMINAL)


@pytest.fixture
def start(make):
    """Gives a world, its agent and the tracker of a dance that has just started."""

    def start(handler=None, defaults=None, **options):
        dance = {"when": "on", "do": "dance", "target": "foe", "with": {"hp": "foe.hp"}}
        world, bot = make([{"select": [[dance, {"emit": "won"}], {"emit": "lost"}]}])
        bot.foe = world.spawn("post")
        world.tracker_defaults(**defaults or {})
        action = world.external_action("dance", handler, **options)
        action.on_halt(lambda me, hp: me.__setitem__("n", me["n"] + 1))
        (started,) = world.step()
        return world, bot, world.tracker(started.run)

    return start


def story(events):
    return [e.name if e.type == "emitted" else e.data.get("new", e.type) for e in events]


def test_a_new_run_is_ready_and_waits_for_the_game(start):
    world, bot, tracker = start()
    assert not world.step(5)
    assert (tracker.state, tracker.key, tracker.name, tracker.score) == ("ready", "dance", "dance", None)
    assert (tracker.owner, tracker.target, tracker.over) == (bot, bot.foe, False)
    assert f"do dance: waiting for the game (ready) (run = {tracker.run})" in str(bot.why())


def test_a_tracker_knows_the_utility_action_that_led_to_it(make):
    world, _ = make(
        {
            "utility": {
                "actions": [
                    {"name": "party", "considerations": [{"input": "n + 0.5"}], "run": {"do": "dance"}}
                ]
            }
        }
    )
    world.external_action("dance")
    tracker = world.tracker(world.step().of("action_started")[0].run)
    assert (tracker.name, tracker.key, tracker.score) == ("party", "dance", 0.5)


def test_only_the_legal_requests_are_granted(start):
    world, bot, tracker = start()
    saved = world.snapshot()
    for old, new in itertools.product(STATES, STATES):
        world.restore(saved)
        if old != "ready":
            tracker.request(old)
        if old != new and (old in INITIAL or (old in PROGRESSED and new not in INITIAL)):
            tracker.request(new)
            event = world.step(0)[-1]
            assert event == gp.Event("action_state_changed", 1, bot, "dance", None, event.data, tracker.run)
            assert (tracker.state, event.data) == (new, {"old": old, "new": new})
        else:
            with pytest.raises(gp.UsageError, match=f"cannot go from {old} to {new}"):
                tracker.request(new)
            assert tracker.state == old
    with pytest.raises(gp.UsageError, match='Did you mean "paused"'):
        tracker.request("pause")


@pytest.mark.parametrize(
    ("state", "verdict"), [("succeeded", "won"), ("failed", "lost"), ("cancelled", "lost")]
)
def test_a_terminal_state_reaches_the_node_and_only_a_cancellation_is_a_halt(start, state, verdict):
    world, bot, tracker = start()
    tracker.request("running")
    tracker.request(state)
    assert story(world.step()) == ["running", state, f"action_{state}", verdict]
    assert (world.tracker(tracker.run), tracker.over, bot.n) == (None, True, state == "cancelled")
    with pytest.raises(gp.UsageError, match="is over"):
        tracker.request("running")


def test_a_run_that_the_game_finished_succeeds_even_if_its_target_died_of_it(start):
    world, bot, tracker = start()
    bot.foe.despawn()
    world.finish(tracker.run)
    assert story(world.step()) == ["succeeded", "action_succeeded", "won"]


def test_a_run_that_the_game_finished_is_not_cancelled_by_a_later_halt(start):
    world, bot, tracker = start()
    world.finish(tracker.run, gp.FAILURE)
    bot.on = False
    assert (story(world.step()), bot.n) == (["failed", "action_failed", "lost"], 0)


def test_finishing_a_stale_run_is_ignored(start):
    world, bot, old = start()
    bot.on = False
    assert (story(world.step()), bot.n) == (["action_cancelled", "lost"], 1)
    bot.on = True
    (new,) = world.step()
    assert [world.finish(run) for run in (old.run, 0, -1, 2**70, new.run, new.run)] == [0, 0, 0, 0, 1, 0]


def test_a_dead_agents_run_never_reaches_the_agent_in_its_slot(start):
    world, bot, old = start()
    post = bot.foe
    bot.despawn()
    world.spawn("bot", foe=post)
    assert story(world.step()) == ["action_cancelled", "action_started"]
    assert not world.finish(old.run)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("default", "own", "ticks"),
    [(False, None, [0]), (True, False, [0]), (True, None, [0, 1, 3]), (False, True, [0, 1, 3])],
)
def test_ticking_calls_the_handler_while_ready_or_running(start, batch, default, own, ticks):
    calls = []
    world, _, tracker = start(lambda me, hp: calls.append(hp), {"ticking": default}, ticking=own, batch=batch)
    called = [0] * len(calls)
    for state in (None, "queued", "running", "paused", "succeeded"):
        if state:
            tracker.request(state)
        calls.clear()
        world.step()
        called += [world.tick - 1] * len(calls)
    assert called == ticks


def test_one_trackers_options_do_not_outlive_its_run(start):
    calls = []
    world, _, tracker = start(lambda me, hp: calls.append(hp))
    tracker.ticking = tracker.timers = True
    world.step(2)
    assert (len(calls), tracker.times) == (3, (None, None, 2, None))
    world.finish(tracker.run)
    following = world.tracker(world.step(2).of("action_started")[0].run)
    assert (following.ticking, following.timers, following.times) == (False, False, (None,) * 4)


def test_timers_record_the_life_of_a_run(start):
    world, _, tracker = start(defaults={"timers": True}, ticking=True)
    for state in ("running", "paused", "running"):
        tracker.request(state)
        world.step()
    world.finish(tracker.run)
    assert tracker.times._asdict() == {"created": 0, "started": 1, "ticked": 3, "ended": 4}


def test_a_handler_that_raises_fails_its_run(start):
    world, bot, tracker = start(lambda me, hp: 1 / hp, ticking=True)
    bot.foe.hp = 0
    with pytest.raises(gp.CallbackError, match='handler of "dance"') as caught:
        world.step()
    assert (story(caught.value.events), tracker.over) == (["action_failed", "lost"], True)


def test_a_rollback_brings_a_run_back(start):
    world, _, tracker = start(timers=True)
    tracker.request("running")
    saved, checksums = world.snapshot(), set()
    for _ in range(2):
        assert tracker.state == "running"
        assert world.finish(tracker.run)
        world.step(3)
        checksums.add(world.checksum())
        world.restore(saved)
    assert len(checksums) == 1


def test_a_handler_finds_its_own_run(make):
    world, bot = make({"do": "dance"})
    world.external_action("dance", lambda me: me.trackers[0].request("running"))
    (started,) = world.step().of("action_started")
    assert [(tracker.run, tracker.state) for tracker in bot.trackers] == [(started.run, "running")]
