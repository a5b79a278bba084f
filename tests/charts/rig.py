"""One agent with a chart, in a world of ten ticks a second."""

import gumption as gp

FIELDS = {"go": False, "back": False, "n": 0, "foe": {"type": "entity"}}


def make(chart, **options):
    return make_brain({"chart": chart}, **options)


def make_brain(brain, fields=None, spawn=None, **keys):
    world = gp.World(seed=1, tick_rate=10)
    world.load({"kind": "bot", "fields": {**FIELDS, **(fields or {})}, "brain": brain, **keys})
    return world, world.spawn("bot", **(spawn or {}))


def leads(*transitions, **keys):
    """A state with these transitions."""
    return {"transitions": list(transitions), **keys}


def noisy(name, *transitions, **keys):
    """A state that emits from each of its hooks."""
    hooks = {hook: {"emit": f"{hook}_{name}"} for hook in ("enter", "exit", "run")}
    return {**hooks, **({"transitions": list(transitions)} if transitions else {}), **keys}


def names(events, type="emitted"):
    return [event.name for event in events.of(type)]


def reasons(events):
    return [event.data["reason"] for event in events.of("transition_blocked")]


def traced(bot, type):
    return [entry for entry in bot.trace if entry.type == type]


def play(world, bot, ticks, script=None):
    """The innermost state after each tick. `script` gives, by tick, a signal or the fields to write first."""
    seen = []
    for _ in range(ticks):
        given = (script or {}).get(world.tick, {})
        if isinstance(given, str):
            bot.signal(given)
        else:
            for name, value in given.items():
                bot[name] = value
        world.step()
        seen.append(bot.states[-1] if bot.states else "-")
    return " ".join(seen)
