"""Seeded random charts, and the inputs to run them on."""

import itertools
import random

from chart_reference import TICK_RATE, Chart

# The game writes a, b, x and delay. Hooks write n, which guards read, and log, which depends on their order.
FIELDS = {
    "a": False,
    "b": False,
    "x": 0.0,
    "delay": {"type": "int"},
    "n": {"type": "int"},
    "log": {"type": "int"},
}
START = {"a": False, "b": False, "x": 0.0, "delay": 0, "n": 0, "log": 0}
INPUTS = {"a": [False, True], "b": [False, True], "x": [0.0, 0.25, 0.5, 0.75, 1.0], "delay": [0, 1, 2, 5]}
SIGNALS = ["ping", "pong", "bell"]
GUARDS = ["a", "not a", "b", "not b", "a and b", "a or b", "x > 0.4", "x < 0.6", "n < 2", "n != 1", "a != b"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count(1)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def duration(self):
        return f"{self.random.randint(1, 4)} ticks"

    def hook(self, may_raise=True):
        number = next(self.numbers)
        nodes = [{"set": {"log": f"(log * 31 + {number}) % 1000003"}}]
        if self.chance(0.3):
            nodes.append({"set": {"n": "(n + 1) % 4"}})
        if self.chance(0.4):
            nodes.append({"emit": f"note{number}"})
        if self.chance(0.2) and may_raise:
            nodes.append({"raise": self.pick(*SIGNALS)})
        if self.chance(0.08):
            nodes.append({"signal": self.pick(*SIGNALS)})
        return nodes

    def region(self, depth):
        states = {f"S{next(self.numbers)}": self.state(depth) for _ in range(self.pick(2, 2, 3))}
        if self.chance(0.4):
            states[f"F{next(self.numbers)}"] = self.decorated({"final": True})
        return {"states": states} | ({"initial": self.pick(*states)} if self.chance(0.3) else {})

    def regions(self, depth):
        return {"regions": {f"R{next(self.numbers)}": self.region(depth) for _ in range(2)}}

    def state(self, depth):
        if not self.chance({1: 0.55, 2: 0.2}.get(depth, 0)):
            return self.decorated({"transient": True} if self.chance(0.2) else {})
        shape = self.pick("compound", "compound", "regions", "parallel")
        if shape == "parallel":
            children = {f"P{next(self.numbers)}": self.decorated(self.region(depth + 2)) for _ in range(2)}
            state = {"parallel": True, "states": children}
        else:
            state = self.region(depth + 1) if shape == "compound" else self.regions(depth + 1)
        if self.chance(0.6):
            state["history"] = self.pick("shallow", "deep")
        return self.decorated(state)

    def decorated(self, state):
        for key in ("enter", "exit"):
            if self.chance(0.35):
                state[key] = self.hook()
        if self.chance(0.15) and "final" not in state:
            wait = {"wait": self.duration()}
            state["run"] = [*self.hook(may_raise=False), wait, {"check": self.pick(*GUARDS)}]
        if self.chance(0.15):
            state["min_time"] = self.duration()
        if self.chance(0.1):
            state["exit_when"] = self.pick(*GUARDS)
        return state

    def target(self, chart, source):
        states = [state for state in chart.states.values() if state is not chart.root]
        if source is not chart.root:
            states = [state for state in states if not in_sibling_regions(source, state)]
            near = [state for state in states if state.parent is source.parent and state is not source]
            related = [state for state in states if state.holds(source) or source.holds(state)]
            states = self.pick(near, near, near, related, states, states) or states
        return self.pick(*states)

    def trigger(self, chart, source):
        signal = {"signal": self.pick(*SIGNALS, self.random.sample(SIGNALS, 2))}
        if source is chart.root:
            return self.pick(signal, signal, signal, {})
        options = [{}, {}, signal, signal, {"after": self.pick(self.duration(), f"delay / {TICK_RATE}")}]
        options += [{"done": True}] * 3 * bool(source.regions)
        options += [{"result": self.pick("success", "failure", "any")}] * 3 * ("run" in source.spec)
        options += [{}] * 5 * ("transient" in source.spec)
        return self.pick(*options)

    def transition(self, chart, source):
        trigger = self.trigger(chart, source)
        spec = {"name": f"T{next(self.numbers)}", **trigger}
        target = self.target(chart, source)
        operation = self.pick(*["to"] * 10, "push", "pop", "pop", "targetless")
        if operation in ("to", "push"):
            spec[operation] = target.name
        if operation == "pop":
            spec["pop"] = True
        related = source is not chart.root and (source.holds(target) or target.holds(source))
        if operation == "to" and related and self.chance(0.5):
            spec["local"] = True
        if operation == "targetless" or self.chance(0.25):
            spec["run"] = self.hook()
        # An automatic transition always has a guard, since transient states may not form an unguarded cycle.
        if not trigger or self.chance(0.3):
            spec["when"] = self.pick(*GUARDS, f"not in_state({self.target(chart, chart.root).name})")
            if self.chance(0.25):
                spec["debounce"] = self.duration()
        if self.chance(0.25):
            spec["score"] = self.pick("x", "1 - x", "n / 4")
            spec["min_score"] = self.pick(0, 0.25, 0.5)
        # Left alone, these would win on every tick, and the rest of the chart would never run.
        greedy = not trigger and (source is chart.root or source.regions)
        if greedy or self.chance(0.15):
            spec["cooldown"] = f"{self.random.randint(2, 9)} ticks"
        for key, probability, values in [
            ("priority", 0.25, (-1, 1, 2)),
            ("interrupt", 0.3 if source is chart.root else 0.05, (True,)),
            ("mode", 0.4, ("immediate", "pending", "pending", "force")),
        ]:
            if self.chance(probability):
                spec[key] = self.pick(*values)
        return spec

    def chart(self):
        spec = self.regions(1) if self.chance(0.2) else self.region(1)
        spec |= {
            "finishes": self.chance(0.4),
            "max_stack": self.pick(1, 2, 3),
            "max_steps": self.pick(3, 5, 16),
        }
        chart = Chart(spec)
        for state in chart.states.values():
            count = self.pick(0, 1, 2) if state.regions or "final" in state.spec else self.pick(1, 2, 3)
            key = "any" if state is chart.root else "transitions"
            if count:
                state.spec[key] = [self.transition(chart, state) for _ in range(count)]
        return spec


def in_sibling_regions(one, other):
    if one.holds(other) or other.holds(one):
        return False
    while not one.parent.holds(other):
        one = one.parent
    [region] = [children for children, _ in one.parent.regions if one in children]
    return not any(child.holds(other) for child in region)


def random_chart(seed):
    return Generator(seed).chart()


def random_inputs(seed, agents, ticks):
    """For each tick and agent, the fields to write and the signals to send. Some agents are mostly left alone."""
    draw = random.Random(seed)

    def inputs(rate):
        writes = {name: draw.choice(values) for name, values in INPUTS.items() if draw.random() < rate}
        return writes, [draw.choice(SIGNALS) for _ in range(2) if draw.random() < rate * 0.6]

    return [
        [inputs((0.4, 0.2, 0.07)[agent % 3] if tick else 0.8) for agent in range(agents)]
        for tick in range(ticks)
    ]
