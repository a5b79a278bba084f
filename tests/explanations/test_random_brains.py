"""Random brains: an explanation must agree with what the tick is known to have done."""

import chart_generator
import pytest
import tree_generator
from charts import test_random_charts as charts
from trees import test_random_trees as trees

TICKS = 6


def explained(crowd, inputs):
    """The middle agent's explanation and what it showed, for each tick."""
    world = crowd.world
    world.keep_history(1)
    for tick, row in enumerate(inputs):
        shown = crowd.step(row)[1]
        why = crowd.agents[1].why(tick=tick)
        yield why, shown


@pytest.mark.parametrize("seed", range(150, 162))
def test_a_fused_tree_is_explained_as_one_that_ticks_node_by_node(seed):
    tree, inputs = tree_generator.random_tree(seed), tree_generator.random_inputs(seed, 3, TICKS)

    def reached(tree):
        return [
            [(part.node, part.verdict) for part in why.walk() if part.active]
            for why, _ in explained(trees.Crowd(tree, 3), inputs)
        ]

    assert reached(tree) == reached(trees.unfused(tree))


@pytest.mark.parametrize("seed", range(62, 66))
def test_a_chart_shows_the_transitions_that_fired(seed):
    crowd = charts.Crowd(chart_generator.random_chart(seed), 3)
    for why, shown in explained(crowd, chart_generator.random_inputs(seed, 3, 2 * TICKS)):
        fired = {part.name for part in why.walk() if part.verdict == "fired"}
        assert fired == {name for event, name in shown["moves"] if event == "transition_fired"}
        assert sorted(p.name for p in why.walk() if p.role == "state" and p.active) == shown["states"]
