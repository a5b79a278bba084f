"""Trees of checks and writes become one program, which must keep every bit of what plain Python gives."""

import math
import random

import numpy as np
import pytest

import gumption as gp

VALUES = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, math.inf, -math.inf, math.nan]
FIELDS = ["x", "y", "z"]
CHECKS = ["{} < 1", "{} >= 0", "{} == 2", "{} != 0", "{} < {}", "not {} <= 0", "{} > 0 or {} == {}"]
CHECKS += ["{} < 2 and not {} > {}", "({} if {} < 1 else 2) > 0", "(1 if {} > 0 else 2) == 2"]
WRITES = ["0", "1", "2", "{}", "{} if {} < 1 else 0", "-0.0 if {} >= 1 else 0.0"]


def random_tree(chance, depth=2):
    def text(forms):
        return chance.choice(forms).format(*chance.choices(FIELDS, k=3))

    def option():
        steps = [{"check": text(CHECKS)} for _ in range(chance.choice([0, 1, 1, 1, 1, 1, 2, 2]))]
        if depth and chance.random() < 0.25:
            return [*steps, random_tree(chance, depth - 1)]
        steps.append({"set": {"x" if chance.random() < 0.9 else "y": text(WRITES)}})
        return steps + [{"check": text(CHECKS)}] * (chance.random() < 0.1)

    return {"select": [option() for _ in range(chance.randint(2, 4))]}


def run(node, me):
    if isinstance(node, list):
        return all(run(step, me) for step in node)
    if "select" in node:
        return any(run(option, me) for option in node["select"])
    if "check" in node:
        return eval(node["check"], {}, me)
    me.update({name: float(eval(text, {}, me)) for name, text in node["set"].items()})
    return True


@pytest.mark.parametrize("seed", range(40))
def test_a_fused_select_agrees_with_python(seed):
    tree = random_tree(random.Random(seed))
    agents = [{"x": x, "y": y, "z": z} for x in VALUES for y in VALUES for z in VALUES]
    world = gp.World()
    world.load({"kind": "agent", "fields": dict.fromkeys(FIELDS, 0), "brain": tree})
    crowd = world.spawn_many("agent", len(agents), **{f: np.array([me[f] for me in agents]) for f in FIELDS})
    resting = range(600, len(agents), 7) if seed % 2 else ()  # So that the last chunk has gaps.
    for number in resting:
        crowd[number].lod = gp.Lod.INACTIVE
    world.step()
    for number, me in enumerate(agents):
        if number not in resting:
            run(tree, me)
    for field in FIELDS:
        assert list(map(repr, crowd[field].tolist())) == [repr(me[field]) for me in agents]
