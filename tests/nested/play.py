"""Plays random nested brains, and lists all that a game can see of them. It runs under release 0.1.0 too.

With that release first on PYTHONPATH, and then the tests' folder:

    python -m nested.play > tests/nested/release-0.1.0.json
    python -m nested.play SEED    # The whole list, to compare with another release's.
"""

import hashlib
import json
import random
import sys

import chart_generator
from nested.brains import FIELDS, random_kinds

import gumption as gp

SEEDS, TICKS = range(60), 30
RESULTS = (gp.SUCCESS, gp.RUNNING, gp.FAILURE, gp.RUNNING, gp.SUCCESS)


def register(world, note):
    def result(id_, tag):
        return RESULTS[(7 * id_ + 3 * int(tag) + world.tick * world.tick // 2) % len(RESULTS)]

    def act(me, target=None, *, tag):
        note("act", me.id, tag)
        me.calls += 1
        return result(me.id, tag)

    def act_all(group, targets=None, *, tag):
        note("act_all", group.ids.tolist(), tag.tolist())
        return list(map(result, group.ids.tolist(), tag))

    def asks(me, number):
        note("asks", me.id, number)
        return result(me.id, number) != gp.FAILURE

    def rates(me):
        note("rates", me.id)
        return (me.id + me.k) % 4 / 3

    def rates_all(group):
        note("rates_all", group.ids.tolist())
        return (group["k"] + 1) / 4

    action = world.action("act")(act)
    action.on_start(lambda me, target=None, *, tag: note("start", me.id, tag))
    action.on_halt(lambda me, target=None, *, tag: note("halt", me.id, tag))
    world.action("act_all", batch=True)(act_all)
    world.external_action("outside")
    world.function("asks")(asks)
    world.function("rates")(rates)
    world.function("rates_all", batch=True)(rates_all)


def give_inputs(world, agents, rng):
    for agent in agents:
        name, values = rng.choice([*chart_generator.INPUTS.items(), ("k", range(4)), ("c", (False, True))])
        agent[name] = rng.choice(values)
        if rng.random() < 0.2:
            agent.signal(rng.choice(chart_generator.SIGNALS))
        for tracker in agent.trackers:
            if rng.random() < 0.3:
                world.finish(tracker.run, rng.choice((gp.SUCCESS, gp.FAILURE)))
    if rng.random() < 0.1:
        (gone := agents.pop(rng.randrange(len(agents)))).despawn()
        agents.append(world.spawn(gone.kind))


def play(seed):
    """Lines of text, by what they are about."""
    seen = {"calls": [], "events": [], "state": [], "why": []}
    scenario = {"scenario": "nested", "globals": {"total": 0, "last": 0}, "kinds": random_kinds(seed)}
    world, rng = (
        gp.load_scenario(scenario, seed=seed, tick_rate=chart_generator.TICK_RATE),
        random.Random(seed),
    )
    register(world, lambda *call: seen["calls"].append(f"{world.tick} {call}"))
    posts = [world.spawn("post", pos=(3 * number, 2), worth=0.3 * number) for number in range(1, 4)]
    agents = [*world.spawn_many("red", (1, 3, 9)[seed % 3]), *world.spawn_many("blue", 2)]
    if explains := seed % 2:  # Without a history, the game is called in a quicker way.
        world.keep_history(2)
    for tick in range(TICKS):
        give_inputs(world, agents, rng)
        # Only the order of each entity's own events is promised.
        for e in sorted(world.step(), key=lambda event: event.entity.id):
            seen["events"].append(
                f"{e.tick} {e.entity.id} {e.type} {e.name} {e.target} {dict(e.data)} {e.run}"
            )
        seen["state"].append(f"{tick} {dict(world.globals)} {[post.hits for post in posts]}")
        for agent in agents:
            fields = [agent[name] for name in ("pos", *FIELDS)]
            seen["state"].append(f"{tick} {agent.id} {agent.states} {agent.choice} {fields}")
        if tick % 7 == 3:
            agent = rng.choice(agents)
            for explanation in (agent.why(), *([agent.why(tick)] if explains else [])):
                marks = [(part.active, part.decisive) for part in explanation.walk()]
                seen["why"] += [*str(explanation).splitlines(), str(marks)]
    return seen


def digests(seed):
    return {
        about: hashlib.sha256("\n".join(lines).encode()).hexdigest()[:10]
        for about, lines in play(seed).items()
        if about != "why"  # Explanations may say more in a later release, but asking must change nothing.
    }


if __name__ == "__main__":
    if sys.argv[1:]:
        print(
            "\n".join(f"{about}: {line}" for about, lines in play(int(sys.argv[1])).items() for line in lines)
        )
    else:
        print("[\n" + ",\n".join(json.dumps(digests(seed)) for seed in SEEDS) + "\n]")
