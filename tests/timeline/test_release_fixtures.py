"""A save and a recording that release 0.1.0 wrote go on as they did there. Only the public API is used."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import gumption as gp

FIXTURES = Path(__file__).parents[1] / "fixtures/release-0.1.0"
game = SimpleNamespace(**runpy.run_path(str(FIXTURES / "game.py")))
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
TICKS = {row["tick"]: row for row in EXPECTED["ticks"]}
# After this tick 0.1.0 let one porter drive the other backwards for two seconds. Now they pass.
LAST_ALIKE = 144


@pytest.fixture
def world():
    world = game.new_world()
    report = world.resume(FIXTURES / "keep.gump")
    assert report.exact, str(report)
    assert world.tick == game.SAVE_TICK
    return world


@pytest.fixture
def recording():
    return gp.open_recording(FIXTURES / "keep.rec")


def part(agent, label):
    return next(part for part in agent.why().walk() if part.label.startswith(label))


def assert_looks_as_it_did(world):
    seen, expected = game.seen(world), TICKS[world.tick]
    if "seen" in expected:
        assert seen == expected["seen"], f"tick {world.tick}"
    assert game.digest(seen) == expected["digest"], f"tick {world.tick}"


def play(world, until=LAST_ALIKE):
    while world.tick < until:
        game.give_inputs(world)
        yield world.step()


def test_the_save_holds_running_trees(world):
    porter = world.entities("porter")[0]
    running = {
        "shift": {},
        "round": {"items_taken": 2},
        "queue": {"job": 4},
        "hauling": {},
        "fallback": {},
        "steps": {},
        "deadline": {"ticks_left": 20},
        "long_wait": {"ticks_left": 120},
        "drum": {"successes": 5},
        "attempts": {"failures": 2},
        "late": {"ticks_left": 10},
        "round_robin": {"turn": 2},
        "shuffled": {"at_child": 2},
        "tally": {},
    }
    for label, facts in running.items():
        found = part(porter, label)
        assert found.verdict == "running", label
        assert facts.items() <= found.facts.items(), label
    assert part(porter, "carrying").facts["trips"] == 2
    assert part(porter, "breather").facts["ticks_left"] == 21
    assert part(porter, "rate_limit").facts["ticks_left"] == 8
    assert part(porter, "once").verdict == "done"


def test_the_save_holds_utility_choices_claims_cooldowns_and_sets(world):
    villagers = world.entities("villager")
    assert villagers.choices == ["sleep", "drink", "drink", "drink"]
    assert part(villagers[0], "utility").facts["target"] == world.entities("bed")[0]
    assert part(villagers[1], "utility").facts["target"] == world.entities("well")[1]
    assert part(villagers[1], "sleep").verdict == "fully claimed"
    assert part(villagers[1], "yawn").verdict == "cooling down"
    assert villagers[3].action_sets == ["chores", "music"]


def test_the_save_holds_regions_a_stack_and_overrides(world):
    resting, stunned, busy = world.entities("guard")
    assert resting.states == ["Duty", "Pause", "Idle", "Calm"]
    assert resting.choice == "hum"
    assert (stunned.states, stunned.chart.stack) == (["Stunned"], [["Duty", "Pause", "Idle", "Calm"]])
    assert (busy.chart.min_scores, busy.chart.max_stack) == ({"rouse": 0.9}, 2)


def test_the_save_holds_history_timers_and_signals(world):
    resting, stunned, busy = world.entities("guard")
    entered = {
        (event.entity.id, event.name, event.tick)
        for events in play(world, until=81)
        for event in events.of("state_entered")
    }
    assert (busy.id, "Stunned", 60) in entered  # A signal that was waiting.
    assert (resting.id, "Keen", 65) in entered  # A debounce that had begun.
    assert (resting.id, "Helmet", 75) in entered  # A delayed signal, and deep history.
    assert (resting.id, "South", 80) in entered  # A timer, and shallow history.
    assert (stunned.id, "Pause", 75) in entered  # A pop.


def test_the_save_holds_plans_under_way(world):
    chopping, singing = world.entities("woodcutter")
    assert list(part(chopping, "htn").facts["plan"]) == ["fetch_axe", "chop", "chop", "stack"]
    assert list(part(chopping, "htn").facts["remaining"]) == ["chop", "stack"]
    assert list(part(singing, "htn").facts["remaining"]) == ["singing"]
    assert not singing.fill_slot("pastime", "sing")
    assert list(part(world.entities("villager")[3], "htn").facts["remaining"]) == ["draw", "sip"]
    assert list(part(world.entities("guard")[2], "goap").facts["plan"]) == ["polish", "polish"]
    cook = world.entities("cook")[0]
    assert list(part(cook, "goap").facts["plan"]) == ["kindle", "boil", "boil"]
    assert cook.states == ["Sparking"]


def test_the_save_holds_memories_paths_and_attacks(world):
    waiting, striking = world.entities("brute")
    assert [memory.visible for memory in striking.memories] == [True, False]
    assert part(striking, "punch").facts["phase"] == "active"
    assert part(waiting, "punch").facts["free_tokens"] == 0
    porter = world.entities("porter")[0]
    assert porter.move_status == "found"
    assert porter.velocity.length > 0
    world.step()
    assert striking.noise_pos == (14.5, 8.5)  # A noise that was waiting.


def test_the_save_holds_the_games_values_runs_and_edits(world):
    first, second = world.entities("porter")
    assert first.note == "set at run time: \N{SNOWMAN}"
    assert (first.jobs, first.words[0]) == ([1, 5], "crate 3 of tick 0")
    assert (world.globals.alarm, world.globals.motto) == (True, "stay awake")
    assert [(t.key, t.state) for t in (*first.trackers, *second.trackers)] == [
        ("dance", "ready"),
        ("dance", "running"),
    ]
    assert not world.map.is_walkable((6.5, 1.5))
    assert world.map.costs[3, 9] == 3
    for _ in play(world, until=90):
        pass
    name, _, began = first.words[-2].rpartition(" ")  # It was kept in the action's locals.
    assert name == "crate 4 of tick"
    assert int(began) < game.SAVE_TICK


def test_the_save_goes_on_as_it_did(world):
    assert_looks_as_it_did(world)
    for events in play(world):
        assert game.heard(events) == TICKS[world.tick]["events"], f"tick {world.tick}"
        assert_looks_as_it_did(world)


def test_the_save_goes_on_with_the_same_checksums(world):
    assert world.checksum() == EXPECTED["saved_checksum"]
    for _ in play(world):
        assert world.checksum() == TICKS[world.tick]["checksum"], f"tick {world.tick}"


def test_a_new_world_runs_as_it_did():
    world = game.new_world()
    for events in play(world):
        assert game.heard(events) == TICKS[world.tick]["events"], f"tick {world.tick}"
        assert_looks_as_it_did(world)
        if world.tick == game.SAVE_TICK:
            game.before_saving(world)


def test_the_recording_plays_as_it_did(recording):
    assert (recording.release, recording.complete) == ("0.1.0", True)
    assert recording.ticks == tuple(range(game.LAST_TICK + 1))
    for tick in range(min(TICKS), LAST_ALIKE + 1):
        world = recording.world_at(tick)
        assert world.tick == tick
        assert_looks_as_it_did(world)


def test_the_recording_plays_on_from_each_keyframe(recording):
    assert list(recording.keyframes) == [0, 30, 80, 130, 180]
    for tick in 180, 140, 130, 100, 80, 50, 10:
        world = recording.world_at(tick)
        assert world.tick == tick
        assert_looks_as_it_did(world)


def test_the_recording_verifies_until_a_corrected_result_changes_its_course(recording):
    assert [recording.checksum_at(tick) for tick in TICKS] == [row["checksum"] for row in TICKS.values()]
    with pytest.raises(
        gp.ReplayError, match=rf"at tick {LAST_ALIKE + 1} the checksum .* Gumption 0.1.0 made it"
    ):
        recording.verify()


def test_only_the_porters_go_on_otherwise_than_they_did(world):
    compared = []
    for _ in play(world, until=game.LAST_TICK):
        seen, expected = game.seen(world), TICKS[world.tick].get("seen", {})
        compared += [(seen[key], expected[key]) for key in expected if not key.startswith("porter")]
    assert len(compared) > 50
    assert all(now == then for now, then in compared)
