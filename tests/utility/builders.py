"""Short ways to write the worlds of the utility tests."""

import gumption as gp

FOREVER = {"wait": "1000s"}


def world_with(*actions, fields=None, kind=None, world=None, **options):
    """A world with the kind `agent`, whose brain is one utility node."""
    world = world or gp.World(seed=1)
    brain = {"utility": {"actions": list(actions), **options}}
    world.load({"kind": "agent", "fields": fields or {}, "brain": brain, **(kind or {})})
    return world


def action(name, *inputs, **keys):
    """An input is an expression scored from 0 to 1, or a whole consideration."""
    considerations = [each if isinstance(each, dict) else {"input": each} for each in inputs]
    return {"name": name, "considerations": considerations, **keys}


def record_runs(world, key="work"):
    """Registers an action that never ends, and gives the list of its starts and halts."""
    seen = []
    work = world.action(key)(lambda me, target: gp.RUNNING)
    work.on_start(lambda me, target: seen.append(("start", target)))
    work.on_halt(lambda me, target: seen.append(("halt", target)))
    return seen


def choices_over(world, agent, ticks):
    return [(world.step(), agent.choice)[1] for _ in range(ticks)]
