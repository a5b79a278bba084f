import sys
from pathlib import Path

import numpy as np
import pytest
from utility.builders import FOREVER, action, world_with

import gumption as gp


def python_calls(world):
    """How many Python functions one tick runs."""
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code) if event == "call" else None)
    try:
        world.step()
    finally:
        sys.setprofile(None)
    return len(calls)


def fetching(type_, lists, count, batch):
    """`lists` is given three jobs, of which the last is gone, and gives one agent's targets."""
    go = action("go", "uniform(0, 1)", targets={"fetcher": "t", "type": type_}, run=FOREVER)
    world = world_with(go, momentum=2)
    world.load({"kind": "job"})
    jobs = world.spawn_many("job", 3)
    found = lists(jobs)
    jobs[2].despawn()
    world.fetcher("t", batch=batch)((lambda group: [found] * len(group)) if batch else lambda me: found)
    return world, world.spawn_many("agent", count)


LISTS = {
    "entities": ("entity", list),
    "a group": ("entity", lambda jobs: jobs[:2]),
    "own values": ("entity", lambda jobs: ["inn", ("well", 2), jobs[0], None, jobs[2]]),
    "nothing": ("entity", lambda _: None),
    "points": ("vec2", lambda _: [(1, 2.5), [3, 4], gp.Vec2(5, 6)]),
    "an array of points": ("vec2", lambda _: np.arange(6).reshape(3, 2)),
    "floats": ("float", lambda _: (1, 2.5, np.float32(3))),
    "ints": ("int", lambda _: np.arange(3)),
    "bools": ("bool", lambda _: [True, False]),
    "texts": ("text", lambda _: ["north", "south"]),
}
RARE_LISTS = {
    "a range": ("int", lambda _: range(3)),
    "own arrays": ("entity", lambda _: [np.ones(2), np.zeros(2)]),
}


@pytest.mark.parametrize(("type_", "lists"), (LISTS | RARE_LISTS).values(), ids=LISTS | RARE_LISTS)
def test_a_batch_fetcher_gives_the_targets_that_one_for_each_agent_does(type_, lists):
    def played(batch):
        world, agents = fetching(type_, lists, 8, batch)
        return [(len(world.step()), world.checksum(), repr(agents.decide())) for _ in range(4)]

    assert played(batch=True) == played(batch=False)


@pytest.mark.parametrize(("type_", "lists"), LISTS.values(), ids=LISTS)
def test_a_batch_fetcher_runs_no_python_for_each_agent(type_, lists):
    def calls(count):
        world, _ = fetching(type_, lists, count, batch=True)
        world.step(3)
        return python_calls(world)

    assert calls(500) < calls(10) + 50


@pytest.mark.parametrize(
    ("type_", "found"),
    [("float", [1.0, True]), ("int", [1, 1.5]), ("vec2", [(1, 2), (3,)]), ("text", [1]), ("entity", {1})],
)
def test_a_batch_fetcher_that_lists_the_wrong_type_is_reported(type_, found):
    world, _ = fetching(type_, lambda _: found, 2, batch=True)
    with pytest.raises(gp.CallbackError, match=r'fetcher "t" raised \w*TypeError'):
        world.step()


def test_targets_sets_claims_and_draws_add_no_python_to_a_tick():
    def calls(*actions, **options):
        world = gp.World()
        world.load({"kind": "chair", "offers": [action("sit", "uniform(0, 1)", claim=1, cooldown="2 ticks")]})
        world.load({"action_set": "s", "actions": [action("look", "uniform(0, 1)", targets="pos")]})
        world_with(action("idle", "0.3"), *actions, world=world, **options)
        world.spawn_many("chair", 2), world.spawn_many("agent", 6)
        world.step(3)
        return python_calls(world)

    assert calls(offers_within=5, sets=["s"], pick="weighted") == calls(offers_within=5) == calls()


def test_a_crowd_chooses_the_nearest_target_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    posts, places = rng.uniform(0, 100, (60, 2)), rng.uniform(0, 100, (5000, 2))
    distances = np.linalg.norm(places[:, None] - posts, axis=2)
    near = {"input": "distance(pos, target.pos)", "max": 10, "curve": "AntiLinear"}
    for threads in 1, 2:
        world = world_with(action("go", near, targets="nearby(post, 10)"), world=gp.World(threads=threads))
        world.load({"kind": "post"})
        ids = world.spawn_many("post", len(posts), pos=posts).ids
        decisions = world.spawn_many("agent", len(places), pos=places).decide()
        expected = np.where(distances.min(axis=1) < 10, ids[distances.argmin(axis=1)], 0)
        assert [decision.target.id if decision else 0 for decision in decisions] == expected.tolist()


def test_a_consideration_may_ask_for_another_agents_decision():
    world = world_with(action("go", {"function": "f"}, targets={"fetcher": "t"}), fields={"asks": False})
    world.fetcher("t")(lambda me: ["a", "bbb", "cc"] if me.asks else ["dddd"])
    world.function("f")(lambda me, target: len(target) / (len(other.decide().target) if me.asks else 4))
    asking, other = world.spawn("agent", asks=True), world.spawn("agent")
    assert asking.decide() == gp.Decision("go", None, "bbb", 0.75)


def test_a_recording_from_0_1_0_of_functions_over_targets_plays_and_explains():
    recording = gp.open_recording(Path(__file__).parents[1] / "fixtures/release-0.1.0/targets.rec")
    assert (recording.release, recording.verify()) == ("0.1.0", recording.checksum_at(12))
    worker = recording.world_at(6).entities("worker")[0]
    assert f"chose {worker.choice}" in str(recording.why(worker.id, 5))


def test_a_batch_consideration_is_called_once_for_all_the_targets_that_can_win(tmp_path):
    work = action("work", {"function": "pay"}, "pay(target)", targets="nearby(job, 9)", run=FOREVER)
    world, calls = world_with(action("rest", "0.25"), work, compensation="none"), []
    world.load({"kind": "job", "fields": {"pay": 0.0}})

    @world.function("pay", batch=True)
    def pay(agents, jobs):
        calls.append(list(zip(agents.ids.tolist(), jobs["pay"].tolist(), strict=True)))
        return jobs["pay"]

    jobs, agents = world.spawn_many("job", 3, pay=[0.9, 0.2, 0.6]), world.spawn_many("agent", 2)
    with world.record(tmp_path / "work.rec"):
        world.step()
    assert calls == [
        [(id_, pay) for id_ in agents.ids.tolist() for pay in pays] for pays in ((0.9, 0.2, 0.6), (0.9, 0.6))
    ]
    assert [decision.target for decision in agents.decide()] == [jobs[0]] * 2
    recording = gp.open_recording(tmp_path / "work.rec")
    assert recording.verify() == world.checksum()
    offered = [part for part in recording.why(agents[1].id, 0).walk() if part.role == "candidate"]
    assert [part.facts["score"] for part in offered] == [0.9 * 0.9, 0.6 * 0.6, 0]
