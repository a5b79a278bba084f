"""Agents with an HTN whose operators report every call."""

from collections import defaultdict

from htn_reference import START

import gumption as gp


def op(text):
    """`a?x` needs x, `a!x` sets x, and `a~x` only expects it."""
    name, mark, field = text[0], text[1:2], text[2:]
    keys = {"": {}, "?": {"when": field}, "!": {"effects": {field: True}}, "~": {"expects": {field: True}}}
    return {"do": name, **keys[mark]}


def sequence(*tasks, **keys):
    return {"sequence": [op(task) if isinstance(task, str) else task for task in tasks], **keys}


def select(*tasks, **keys):
    return {"select": sequence(*tasks)["sequence"], **keys}


def htn(root, **options):
    return {"htn": root, **options}


class Rig:
    """`results` gives an operator's result by name, and `calls` holds the last tick's calls by agent."""

    def __init__(self, brain, count=1, names="abcdef", fields=None, **keys):
        self.world = gp.World(seed=1, tick_rate=1)
        self.results, self.calls = {}, defaultdict(list)
        kind = self.world.load({"kind": "bot", "fields": START | (fields or {}), "brain": brain, **keys})
        for name in names:
            self.register(name)
        self.crowd = self.world.spawn_many(kind, count)
        self.bot = next(iter(self.crowd))

    def register(self, name):
        @self.world.action(name)
        def act(me):
            self.calls[me.id].append(("tick", name))
            return self.outcome(me, name)

        act.on_start(lambda me: self.calls[me.id].append(("start", name)))
        act.on_halt(lambda me: self.calls[me.id].append(("halt", name)))

    def outcome(self, me, name):
        return self.results.get(name, gp.SUCCESS)

    def step(self, **writes):
        """The first agent's calls."""
        for name, value in writes.items():
            self.crowd[name] = value
        self.calls.clear()
        self.events = self.world.step()
        return self.calls[self.bot.id]

    def ran(self, ticks=1, **writes):
        """The first agent's operator on each tick, or a dash."""
        calls = [self.step(**(writes if tick == 0 else {})) for tick in range(ticks)]
        return " ".join("+".join(name for what, name in made if what == "tick") or "-" for made in calls)
