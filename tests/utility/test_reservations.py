import logging

import numpy as np
import pytest

import gumption as gp

WAIT = {"wait": "1s"}


def world_of(brain, **options):
    world = gp.World(tick_rate=10, **options)
    world.load({"kind": "thing", "fields": {"count": {"type": "int", "default": 5}, "worth": 1}})
    fields = {"item": {"type": "entity"}, "slot": {"type": "entity"}, "got": 0}
    world.load({"kind": "worker", "fields": fields, "brain": brain})
    return world


def held(world):
    return [(claim.holder, claim.entity) for claim in world.claims()]


def test_all_are_held_or_none():
    world = world_of({"reserve": ["item", "slot"], "run": WAIT}, history=5)
    a, b, c = world.spawn_many("thing", 3)
    first, second = world.spawn("worker", item=a, slot=b), world.spawn("worker", item=c, slot=b)
    world.step()
    assert held(world) == [(first, a), (first, b)]
    assert f"failed, as {b} is held by {first}" in str(second.why(0))
    assert f"would fail, as {b} is held by {first}" in str(second.why())
    assert "holds" in str(first.why())
    first.despawn()
    world.step()
    assert held(world) == [(second, c), (second, b)]
    assert world.claims(b) == world.claims(holder=second)[1:]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda node: {"when": "got == 0", **node},
        lambda node: {"utility": {"actions": [{"name": "a", "when": "got == 0", "run": node}]}},
        lambda node: {
            "chart": {
                "states": {"A": {"run": node, "transitions": [{"to": "B", "when": "got > 0"}]}, "B": {}}
            }
        },
        lambda node: {"htn": {"when": "got == 0", **node}},
    ],
)
def test_a_halt_frees_them_under_any_technique(wrap):
    world = world_of(wrap({"reserve": "item", "run": WAIT}))
    worker = world.spawn("worker", item=world.spawn("thing"))
    world.step(2)
    assert held(world) == [(worker, worker.item)]
    worker.got = 1
    world.step(2)
    assert held(world) == []


def test_an_agent_is_not_in_its_own_way():
    inner = [{"reserve": "target", "run": {"add": {"got": 1}}}] * 2
    action = {"name": "a", "targets": "item", "claim": 1, "run": [*inner, {"reserve": "target", "run": WAIT}]}
    world = world_of({"reserve": "item", "run": {"utility": {"actions": [action]}}})
    workers = world.spawn_many("worker", 2, item=world.spawn("thing"))
    world.step(3)
    assert workers["got"].tolist() == [2, 0]
    assert len(world.claims()) == 1


def test_it_shares_claims_with_utility_actions():
    world = world_of({"reserve": "item", "run": WAIT})
    action = {"name": "use", "targets": "nearby(thing, 9)", "claim": 1, "run": WAIT}
    world.load({"kind": "user", "brain": {"utility": {"actions": [action]}}})
    a, b = world.spawn_many("thing", 2)
    worker = world.spawn("worker", item=a)
    world.step()
    user, late = world.spawn("user"), world.spawn("worker", item=b)
    world.step()
    assert sorted(held(world), key=str) == [(user, b), (worker, a)]
    assert world.claims(holder=late) == []


def test_a_stack_is_never_overdrawn():
    item = {
        "entity": "item",
        "as": "stack",
        "amount": "min(2, it.count - reserved(it, count))",
        "of": "count",
    }
    take = {"add": {"stack.count": "-stack_amount", "got": "stack_amount"}}
    world = world_of({"reserve": item, "run": [WAIT, take]}, sync_test=3)
    stack = world.spawn("thing")
    workers = world.spawn_many("worker", 4, item=stack)
    world.step()
    assert [(claim.amount, claim.of) for claim in world.claims(stack)] == [
        (2, "count"),
        (2, "count"),
        (1, "count"),
    ]
    assert "which has 5 with 5 reserved" in str(workers[3].why())
    world.step(40)
    assert (stack.count, workers["got"].tolist()) == (0, [2, 2, 1, 0])


def test_the_whole_and_an_amount_exclude_each_other():
    part = {"reserve": {"entity": "item", "amount": 1, "of": "count"}, "run": WAIT}
    for first, second in (0, 1), (1, 0):
        world = world_of({"if": "got > 0", "then": part, "else": {"reserve": "item", "run": WAIT}})
        holder = world.spawn("worker", item=(stack := world.spawn("thing")), got=first)
        world.step()
        world.spawn("worker", item=stack, got=second)
        world.step()
        assert held(world) == [(holder, stack)]


def test_expressions_read_claims_even_before_thinking():
    world = world_of({"reserve": {"entity": "item", "claim": "it.count"}, "run": WAIT}, sync_test=2)
    reads = {"number": "claims(me)", "taken": "claimed(me)", "by": "claimant(me)"}
    fields = {"count": {"type": "int", "default": 2}, "number": 0, "taken": False, "by": {"type": "entity"}}
    world.load({"kind": "bench", "fields": fields, "each_tick": reads})
    bench = world.spawn("bench")
    workers = world.spawn_many("worker", 3, item=bench)
    world.step(3)
    assert (bench.number, bench.taken, bench.by) == (2, True, workers[0])


@pytest.mark.parametrize("workers", [100, 130])
def test_every_job_is_taken_in_one_tick(workers):
    near = [{"input": "distance(target)", "max": 200, "curve": "AntiLinear"}]
    action = {
        "name": "work",
        "targets": "nearby(thing, 200)",
        "claim": 1,
        "considerations": near,
        "run": WAIT,
    }
    world = world_of({"utility": {"actions": [action, {"name": "idle", "priority": 0.01}]}})
    world.spawn_many("thing", 100, pos=[(20 + i, 0) for i in range(100)])
    world.spawn_many("worker", workers, pos=np.random.default_rng(0).uniform(0, 5, (workers, 2)))
    world.step()
    assert len({entity for _, entity in held(world)}) == len(held(world)) == 100


def test_priority_and_claim_may_depend_on_the_target():
    action = {"name": "a", "targets": "nearby(thing, 9)", "priority": "target.worth", "claim": "target.count"}
    world = world_of(
        {"utility": {"actions": [{"name": "idle", "priority": 2, "run": WAIT}, action | {"run": WAIT}]}}
    )
    _, good, best = world.spawn_many("thing", 3, worth=[1, 3, 7], count=[9, 1, 2])
    workers = world.spawn_many("worker", 4)
    world.step()
    assert [entity for _, entity in held(world)] == [best, best, good]
    assert workers[3].choice == "idle"
    assert "priority = 7" in str(workers[0].why())


def failing(sealed, **keys):
    run = [{"add": {"target.count": 1}}, {"check": "target.worth > 0"}, WAIT]
    world = world_of(
        {"utility": {"actions": [{"name": "work", "targets": "nearby(thing, 9)", "run": run, **keys}]}}
    )
    return (
        world,
        world.spawn_many("thing", sealed + 1, worth=[0] * sealed + [1], count=0),
        world.spawn("worker"),
    )


@pytest.mark.parametrize("sealed", [1, 60])
def test_a_target_that_failed_is_barred_for_that_agent_and_that_long(sealed):
    world, things, worker = failing(sealed, retry_after="20s")
    world.step(sealed + 1)
    snapshot = world.snapshot()
    world.step(199 - sealed)
    assert things["count"][:-1].tolist() == [1] * sealed
    assert things[sealed].count > 5
    world.step()
    assert things[0].count == 2
    world.restore(snapshot)
    assert "barred since it failed" in str(worker.why())
    world.spawn("worker")
    world.step()
    assert things[0].count == 2


def test_an_action_with_no_target_can_be_barred():
    action = {"name": "try", "retry_after": "1s", "run": [{"add": {"got": 1}}, {"check": False}]}
    world = world_of({"utility": {"actions": [action]}})
    worker = world.spawn("worker")
    world.step(25)
    assert worker.got == 3


def test_failing_again_and_again_gives_one_warning_with_the_cause(caplog):
    world, things, worker = failing(1)
    world.spawn("worker")
    with caplog.at_level(logging.WARNING, "gumption"):
        world.step(200)
    (message,) = caplog.messages
    assert f'{worker} has picked and failed "work" on {things[0]}' in message
    assert "`target.worth > 0` is false" in message


def test_the_warning_names_a_target_that_cannot_be_reached(caplog):
    world = gp.World(map=["..#."])
    action = {"name": "go", "run": {"move_to": [3.5, 0.5]}}
    world.load({"kind": "worker", "body": {"speed": 1}, "brain": {"utility": {"actions": [action]}}})
    world.spawn("worker", pos=(0.5, 0.5))
    world.step(100)
    (message,) = caplog.messages
    assert "unreachable" in message


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize("outlives", [False, True])
def test_an_action_may_outlive_its_target(outlives, commit):
    action = {"name": "haul", "targets": "nearby(thing, 9)", "run": [WAIT, {"add": {"got": 1}}]}
    world = world_of({"utility": {"actions": [action | {"outlives_target": outlives, "commit": commit}]}})
    thing, worker = world.spawn("thing"), world.spawn("worker")
    world.step(3)
    thing.despawn()
    world.step(20)
    assert worker.got == outlives


@pytest.mark.parametrize(
    ("reserve", "message"),
    [
        ({"entity": "item", "amount": 1}, "both `amount` and `of`"),
        ("got", "a reservation"),
        ([], "from 1 to 16"),
        ({"entity": "item", "as": "a b"}, "cannot be a name"),
        ({"entity": "item", "amount": 1, "of": "pos"}, "`of`"),
        ({"entity": "item", "claim": "seats()"}, "cannot call"),
    ],
)
def test_mistakes(reserve, message):
    with pytest.raises(gp.DefinitionError, match=message):
        world_of({"reserve": reserve, "run": WAIT})
