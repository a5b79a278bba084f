import pytest
from utility.builders import FOREVER, action, choices_over, record_runs, world_with

import gumption as gp


def stored(name, *actions):
    return {"action_set": name, "actions": list(actions)}


def armoury():
    world = world_with(action("idle", priority=0.1, run={"wait": "uniform(0, 0.1)"}), fields={"x": 0})
    world.load(stored("sword", action("slash", run={"do": "work"})))
    world.load(stored("bow", action("shoot", targets="pos", cooldown="1s", run=FOREVER)))
    return world, record_runs(world)


def test_a_set_is_granted_to_one_agent_and_withdrawing_it_halts_its_action():
    world, seen = armoury()
    crowd = world.spawn_many("agent", 2)
    crowd[1].grant("sword")
    world.step()
    assert (crowd.choices, crowd[1].action_sets) == (["idle", "slash"], ["sword"])
    crowd.withdraw("sword")
    assert seen == [("start", None), ("halt", None)]
    world.step()
    assert crowd.choices == ["idle", "idle"]


def test_the_order_of_an_agents_sets_breaks_ties():
    world, _ = armoury()
    crowd = world.spawn_many("agent", 2)
    crowd[0].grant("sword")
    crowd.grant("bow")
    crowd.grant("sword")
    world.step()
    assert crowd.choices == ["slash", "shoot"]


def test_a_first_grant_to_one_agent_leaves_the_others_running():
    world, seen = armoury()
    first, second = world.spawn_many("agent", 2)
    first.grant("sword")
    world.step()
    second.grant("bow")
    world.step()
    assert (seen, first.choice, second.choice) == ([("start", None)], "slash", "shoot")


def test_loading_a_set_again_replaces_it_and_keeps_the_actions_that_remain():
    world, seen = armoury()
    agent = world.spawn("agent")
    agent.grant("sword")
    world.step()
    world.load(stored("sword", action("parry", "x"), action("slash", "0.5", run={"do": "work"})))
    world.step()
    assert seen == [("start", None)]
    world.load(stored("sword", action("parry")))
    assert (choices_over(world, agent, 1), seen[1:]) == (["parry"], [("halt", None)])


def test_an_action_can_grant_and_withdraw_sets_during_a_tick():
    world = gp.World()
    world.load(stored("hands", action("pick_up", run={"do": "pick_up"})))
    world.load(stored("bomb", action("throw", run={"do": "throw"})))
    world_with(sets=["hands"], world=world)

    @world.action("pick_up")
    def pick_up(me):
        me.grant("bomb")
        me.withdraw("hands")

    @world.action("throw")
    def throw(me):
        me.withdraw("bomb")
        return gp.RUNNING

    halted = []
    throw.on_halt(halted.append)
    crowd = world.spawn_many("agent", 2)
    assert choices_over(world, crowd[1], 3) == ["pick_up", "throw", None]
    assert halted == list(crowd)


@pytest.mark.parametrize("name", ["sword", "bow"])
def test_a_rollback_across_a_first_grant_equals_never_granting(name):
    (world, _), (untouched, _) = armoury(), armoury()
    crowd = world.spawn_many("agent", 5, pos=(1, 2))
    untouched.spawn_many("agent", 5, pos=(1, 2))
    world.step(3)
    untouched.step(3)
    saved = world.snapshot()
    crowd.grant(name)
    world.step(4)
    world.restore(saved)
    for _ in range(12):
        assert world.checksum() == untouched.checksum()
        world.step()
        untouched.step()


def test_an_unknown_set_is_refused_with_a_suggestion():
    with pytest.raises(gp.UsageError, match=r'"swrod".*"sword"'):
        armoury()[0].spawn("agent").grant("swrod")


def test_a_set_that_does_not_fit_the_kind_is_refused_and_changes_nothing():
    world, _ = armoury()
    world.load(stored("magic", action("cast", "mana")))
    agent = world.spawn("agent")
    with pytest.raises(gp.DefinitionError, match="mana"):
        agent.grant("magic")
    assert (agent.action_sets, choices_over(world, agent, 1)) == ([], ["idle"])


def test_the_name_of_a_set_is_one_line():
    with pytest.raises(gp.DefinitionError, match="one line"):
        gp.World().load(stored("a\nb"))
