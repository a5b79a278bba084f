"""Two worlds get the same inputs. One also takes detours through time, which must leave no trace."""

import io
from collections import Counter

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import gumption as gp

HISTORY = 12
LEVEL = "........\n..#..#..\n........\n..#..#..\n........\n"
FLOOR = [(0.5, 0.5), (7.5, 4.5), (3.5, 2.5), (6.5, 0.5), (0.5, 4.5)]
DOORS = [(3.5, 1.5), (4.5, 1.5), (3.5, 3.5), (4.5, 3.5), (1.5, 2.5)]


def guard(edition):
    """Every technique, with a body, senses, a claim and a Python action. Editions differ in numbers and nodes."""
    rest = {"name": "rest", "priority": 0.2, "run": {"wait": f"uniform(0.1, {0.3 + edition})"}}
    work = {
        "name": "work",
        "considerations": [{"input": "hp", "min": 0, "max": 100}],
        "run": [{"move_to": "vec2(uniform(0.3, 7.7), 4.5)"}, {"do": "toil"}],
    }
    plan = {
        "goals": [{"name": "ready", "want": "armed"}],
        "actions": [{"name": "arm", "effects": {"armed": True}, "run": {"wait": "3 ticks"}}],
    }
    return {
        "kind": "guard",
        "fields": {"hp": 100, "armed": False, "toil": 0} | ({"medals": 1} if edition == 1 else {}),
        "body": {"speed": 6, "radius": 0.2, "avoid": True},
        "faction": "guards",
        "senses": {"notices": ["friendly"], "sight": {"range": 4}, "hearing": {"range": 1}},
        "brain": {
            "chart": {
                "initial": "Calm",
                "any": [{"to": "Alert", "signal": "alarm"}],
                "states": {
                    "Calm": {"run": {"utility": {"actions": [rest] if edition == 2 else [work, rest]}}},
                    "Alert": {
                        "run": {"goap": plan},
                        "transitions": [{"to": "Calm", "after": "6 ticks", "run": {"set": {"armed": False}}}],
                    },
                },
            }
        },
    }


def make_world(edition, **options):
    world = gp.World(seed=3, tick_rate=10, map=LEVEL, **options)
    world.load(guard(edition))

    @world.action("toil")
    def toil(me):
        me.toil += me.random()
        me.hp -= 7
        return gp.RUNNING if me.random() < 0.6 else gp.SUCCESS

    return world


def told(events):
    return Counter((event.type, event.tick, event.entity.id, event.name) for event in events)


class Detours(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.edition = 0
        self.plain, self.traveller = make_world(0), make_world(0, history=HISTORY)
        self.frames, self.inputs = [], []  # Since the last thing that a rollback cannot cross.
        self.spawn(FLOOR[0], 2)

    def give(self, act):
        act(self.plain)
        act(self.traveller)
        self.inputs.append(act)

    def give_one(self, number, act):
        if count := len(self.plain.entities()):
            self.give(lambda world: act(world.entities()[number % count]))

    def wander_off(self, ticks):
        world = self.traveller
        world.spawn("guard", pos=FLOOR[2]).signal("alarm")
        world.entities()[0].despawn()
        world.map.set_cell((0.5, 1.5), np.inf)
        world.step(ticks)

    def cut(self):
        """One tick, so that the traveller's history has a clean start."""
        self.step(1)
        self.frames.clear()

    @rule(pos=st.sampled_from(FLOOR), count=st.integers(1, 3))
    def spawn(self, pos, count):
        self.give(lambda world: world.spawn_many("guard", count, pos=np.array([pos] * count)))

    @rule(number=st.integers(0, 20))
    def despawn(self, number):
        self.give_one(number, lambda agent: agent.despawn())

    @rule(number=st.integers(0, 20), hp=st.floats(0, 100))
    def write(self, number, hp):
        self.give_one(number, lambda agent: setattr(agent, "hp", hp))

    @rule(number=st.integers(0, 20))
    def signal(self, number):
        self.give_one(number, lambda agent: agent.signal("alarm"))

    @rule(pos=st.sampled_from(FLOOR))
    def noise(self, pos):
        self.give(lambda world: world.noise(pos, 3))

    @rule(door=st.sampled_from(DOORS), cost=st.sampled_from([1, 4, np.inf]))
    def edit_map(self, door, cost):
        self.give(lambda world: world.map.set_cell(door, cost))

    @rule(ticks=st.integers(1, 9))
    def step(self, ticks):
        for _ in range(ticks):
            assert told(self.traveller.step()) == told(self.plain.step())
            self.frames.append((self.inputs, self.plain.checksum()))
            self.inputs = []

    @rule(ticks=st.integers(0, 6))
    def restore(self, ticks):
        snapshot = self.traveller.snapshot()
        self.wander_off(ticks)
        self.traveller.restore(snapshot)
        self.cut()

    @rule(ticks=st.integers(0, 6), elsewhere=st.booleans())
    def save(self, ticks, elsewhere):
        file = io.BytesIO()
        self.traveller.save(file)
        self.wander_off(ticks)
        if elsewhere:
            self.traveller = make_world(self.edition, history=HISTORY)
        self.traveller.resume(io.BytesIO(file.getvalue()))
        self.cut()

    @rule(edition=st.integers(0, 2))
    def reload(self, edition):
        self.edition = edition
        self.give(lambda world: world.reload(guard(edition)))
        self.cut()

    @rule()
    def reload_what_is_loaded(self):
        self.traveller.reload(guard(self.edition))
        self.cut()

    @rule(ticks=st.integers(1, 5))
    def look_ahead(self, ticks):
        first, second = self.traveller.fork(), self.plain.fork()
        assert told(first.step(ticks)) == told(second.step(ticks))
        assert first.checksum() == second.checksum()

    @precondition(lambda self: self.frames)
    @rule(ticks=st.integers(1, HISTORY))
    def roll_back(self, ticks):
        frames = self.frames[-ticks:]
        self.traveller.rollback(len(frames))
        for inputs, checksum in frames:
            for act in inputs:
                act(self.traveller)
            self.traveller.step()
            assert self.traveller.checksum() == checksum
        for act in self.inputs:
            act(self.traveller)

    @precondition(lambda self: len(self.frames) > 1)
    @rule(ticks=st.integers(1, HISTORY - 1))
    def visit_the_past(self, ticks):
        ticks = min(ticks, len(self.frames) - 1)
        assert self.traveller.at(self.plain.tick - ticks).checksum() == self.frames[-1 - ticks][1]

    @invariant()
    def the_worlds_agree(self):
        assert self.traveller.checksum() == self.plain.checksum()


TestDetours = Detours.TestCase
TestDetours.settings = settings(max_examples=25, stateful_step_count=30)
