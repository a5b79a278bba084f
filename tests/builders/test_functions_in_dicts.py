import pytest

import gumption as gp


def test_functions_stand_in_dicts_where_builders_take_them():
    seen = []
    action = {
        "name": "look",
        "targets": lambda me: [me],
        "considerations": [{"input": lambda me: 0.5, "curve": lambda t: t}],
        "run": {"do": lambda me, target: seen.append(target)},
    }
    brain = [
        {"check": lambda me: me.hp == 4},
        {"set": {"do": lambda me: me.hp * 2}, "when": lambda me: True},
        {"wait": {"until": lambda me: True}},
        {"utility": {"actions": [action]}},
    ]
    world = gp.World()
    world.load({"kind": "a", "fields": {"hp": 0, "do": 0}, "each_tick": {"hp": lambda me: 4}, "brain": brain})
    agent = world.spawn("a")
    world.step()
    assert (agent.do, seen) == (8, [agent])


@pytest.mark.parametrize("part", [{"brain": [len]}, {"fields": {"check": len}}, {"brain": {"emit": len}}])
def test_a_function_elsewhere_points_to_the_builders(part):
    with pytest.raises(gp.DefinitionError, match="where the builders take one"):
        gp.World().load({"kind": "a", **part})
