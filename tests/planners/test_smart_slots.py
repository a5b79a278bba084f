import pytest

import gumption as gp

BENCH = {
    "kind": "bench",
    "tasks": {"pastime": [{"emit": "sat_down"}]},
    "offers": [{"name": "notice", "run": {"fill_slot": "pastime", "task": "bench"}}],
}
NETWORK = {"htn": {"select": [{"slot": "pastime"}, {"emit": "stood"}]}}
WALKER = {
    "kind": "walker",
    "brain": [{"force": "success", "run": {"utility": {"offers_within": 5}}}, NETWORK],
}


@pytest.mark.parametrize("kinds", [(BENCH, WALKER), (WALKER, BENCH)])
def test_a_smart_object_lends_its_task_to_the_agents_near_it(kinds):
    world = gp.World()
    for kind in kinds:
        world.load(kind)
    world.spawn("bench")
    near, far = world.spawn("walker", pos=(1, 0)), world.spawn("walker", pos=(50, 0))
    assert {(e.entity, e.name) for e in world.step().of("emitted")} == {(near, "sat_down"), (far, "stood")}


def test_a_task_that_the_slot_does_not_take_is_refused_at_load():
    with pytest.raises(gp.DefinitionError, match='no slot "pastime" that takes "nap"'):
        gp.World().load({"kind": "walker", "brain": [{"fill_slot": "pastime", "task": "nap"}, NETWORK]})
