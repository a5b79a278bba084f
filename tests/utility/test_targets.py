import numpy as np
import pytest
from utility.builders import action, record_runs, world_with

import gumption as gp


def fetching(found, *considerations, world=None, **fetcher):
    go = action("go", *considerations, targets={"fetcher": "t", **fetcher}, run={"do": "work"})
    world = world_with(go, fields={"hp": 0}, world=world)
    world.fetcher("t")(found)
    return world, record_runs(world)


def test_a_fetcher_lists_entities_and_those_that_are_gone_drop_out():
    world, _ = fetching(lambda me: others, "target.hp")
    others = [world.spawn("agent", hp=hp) for hp in (0.2, 0.9, 0.5)]
    assert others[0].decide().target == others[1]
    others[1].despawn()
    assert others[0].decide().target == others[2]


def test_a_fetcher_may_give_a_group():
    world, _ = fetching(lambda me: world.entities("agent"), "target.hp", {"input": "target.hp - hp"})
    weak, strong = world.spawn("agent", hp=0.1), world.spawn("agent", hp=0.9)
    assert [decision.target for decision in world.entities().decide()] == [strong, None]
    assert weak.choice is None


def test_a_fetcher_lists_points():
    near = {"input": "distance(pos, target)", "max": 10, "curve": "AntiLinear"}
    world, seen = fetching(lambda me: [(5, 5), (1, 2), (1, 3)], near, type="vec2")
    world.spawn("agent")
    world.step(3)
    assert seen == [("start", (1, 2))]


@pytest.mark.parametrize("make", [lambda n: {"door": n}, lambda n: (n, "x"), lambda n: np.ones(n)])
def test_the_games_own_value_keeps_its_run_while_it_stays_equal(make):
    world, seen = fetching(lambda me: [make(1 if world.tick < 3 else 2)])
    world.spawn("agent")
    world.step(6)
    assert repr(seen) == repr([("start", make(1)), ("halt", make(1)), ("start", make(2))])


def test_entities_and_the_games_own_values_can_stand_in_one_list():
    world, seen = fetching(lambda me: ["door", me], {"function": "f"})
    world.function("f")(lambda me, target: float((target == "door") == (world.tick != 1)))
    agent = world.spawn("agent")
    world.step(3)
    assert [target for what, target in seen if what == "start"] == ["door", agent, "door"]


@pytest.mark.parametrize("found", [lambda me: "door", lambda me: {1, 2}, lambda me: me, lambda me: 1 / 0])
def test_a_fetcher_that_fails_or_gives_no_list_has_its_action_skipped(found):
    world, seen = fetching(found)
    world.spawn("agent")
    with pytest.raises(gp.CallbackError, match='fetcher "t"'):
        world.step()
    assert (seen, world.tick) == ([], 1)


def test_one_controller_drives_a_squad():
    world = gp.World()
    world.load({"kind": "soldier", "fields": {"hp": 100}})
    hurt = {"input": "target.hp", "max": 100, "curve": "AntiLinear"}
    heal = action("heal", hurt, targets="pawn", run={"set": {"target.hp": 100}})
    world_with(heal, fields={"pawn": {"type": "list", "of": "entity"}}, world=world)
    squad = world.spawn_many("soldier", 4, hp=np.array([60, 10, 30, 5]))
    world.spawn("agent", pawn=list(squad)[:3])
    world.step(2)
    assert squad["hp"].tolist() == [60, 100, 100, 5]


def test_controllers_share_a_pawn_and_do_nothing_once_it_is_gone():
    world = gp.World()
    world.load({"kind": "tank", "fields": {"fuel": 0.5, "orders": 0}})
    world_with(action("drive", "pawn.fuel", run={"add": {"pawn.orders": 1}}), world=world)
    tank = world.spawn("tank")
    crew = world.spawn_many("agent", 2, pawn=tank)
    world.step()
    assert tank.orders == 2
    tank.despawn()
    world.step()
    assert crew.choices == [None, None]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("answer", "chosen"), [(np.True_, "a"), (np.float32(0.75), "a"), (np.nan, "b"), (None, "b")]
)
def test_a_consideration_of_the_games_own_values_may_give_any_number_or_none(answer, chosen, batch):
    world, _ = fetching(lambda me: ["a", "b"], {"function": "f"})
    answers = {"a": answer, "b": 0.5}
    world.function("f", batch=batch)(
        (lambda _, targets: list(map(answers.get, targets))) if batch else lambda _, target: answers[target]
    )
    assert world.spawn("agent").decide().target == chosen


def test_a_fetcher_that_is_registered_again_replaces_the_old_one():
    world, _ = fetching(lambda me: ["old"])
    agent = world.spawn("agent")
    assert agent.decide().target == "old"
    world.fetcher("t")(lambda me: ["new"])
    assert agent.decide().target == "new"
