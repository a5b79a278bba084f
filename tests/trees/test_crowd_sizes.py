"""A tree is run in different ways for batches of different sizes, and none of that may show."""

import numpy as np
import pytest

import gumption as gp

FIELDS = ("a", "b", "c")


def random_tree(generator, depth):
    def pick(options):
        return options[generator.integers(len(options))]

    def test():
        return f"{pick(FIELDS)} {pick('<>')} {generator.integers(20, 80)}"

    if not depth:
        mark = {"set": {"marks": f"(marks * 7 + {generator.integers(1, 7)}) % 1000003"}}
        wait = {"wait": f"{generator.integers(0, 6)} ticks"}
        return pick([{"check": test()}, mark, mark, wait, wait, wait, {"wait": {"until": test()}}])
    kind = pick(["sequence", "select", "sequence", "select", "timeout", "invert", "force", "when"])
    if kind in ("sequence", "select"):
        children = [random_tree(generator, depth - 1) for _ in range(generator.integers(2, 4))]
        if kind == "sequence" and generator.random() < 0.5:
            children[0] = {"check": test()}
        return {kind: children, "reactive": bool(generator.random() < 0.5)}
    child = random_tree(generator, depth - 1)
    return {
        "timeout": {"timeout": f"{generator.integers(1, 6)} ticks", "run": child},
        "invert": {"invert": child},
        "force": {"force": pick(["success", "failure"]), "run": child},
        "when": {"when": test(), "sequence": [child]},
    }[kind]


@pytest.mark.parametrize("seed", range(25))
def test_a_few_agents_do_what_they_do_in_a_large_crowd(seed):
    generator = np.random.default_rng(seed)
    brain = {"select": [random_tree(generator, 3) for _ in range(4)], "reactive": seed % 4 != 0}
    kind = {"kind": "bot", "fields": {**dict.fromkeys(FIELDS, 0), "marks": {"type": "int"}}, "brain": brain}
    worlds = [gp.World(), gp.World()]
    few, many = (w.spawn_many(w.load(kind), n) for w, n in zip(worlds, (100, 4000), strict=True))
    inputs = generator.uniform(0, 100, (3, 4000))
    for _ in range(30):
        inputs = np.where(
            generator.random(inputs.shape) < 0.15, generator.uniform(0, 100, inputs.shape), inputs
        )
        for name, column in zip(FIELDS, inputs, strict=True):
            few[name], many[name] = column[:100], column
        for world in worlds:
            world.step()
        assert few["marks"].tolist() == many["marks"][:100].tolist()
    many[100:].despawn()
    assert [str(agent.why()) for agent in few[:5]] == [str(agent.why()) for agent in many[:5]]
