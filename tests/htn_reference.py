"""A slow, obvious HTN planner and executor for one agent, and random domains to give it.

It reads the same definitions as the engine, and hands their expressions to Python.
"""

import random
import re
from dataclasses import dataclass, replace

import gumption as gp

START = {"x": False, "y": False, "z": False, "n": 0.0, "m": 0.0}
MAX_DEPTH = 3


def value(expression, state):
    return eval(expression, {}, state) if isinstance(expression, str) else expression


def written(state, writes):
    state = dict(state)
    for name, expression in writes:
        state[name] = value(expression, state)
    return state


@dataclass(frozen=True)
class Step:
    name: str
    conditions: tuple = ()
    effects: tuple = ()


def decompositions(task, state, agent, depth=0):
    """Every (steps, record, state) that the task can give, best first."""
    if "when" in task and not value(task["when"], state):
        return
    if "do" in task:
        ways = [([Step(task["do"])], [], state)]
    elif "use" in task:
        agent.seen["too deep" if depth == MAX_DEPTH else f"depth {depth + 1}"] += 1
        ways = decompositions(agent.tasks[task["use"]], state, agent, depth + 1) if depth < MAX_DEPTH else []
    elif "sequence" in task:
        ways = _in_order(task["sequence"], state, agent, depth)
    else:
        ways = _choices(task["select"], state, agent, depth)
    for steps, record, after in ways:
        steps, effects = list(steps), tuple(task.get("effects", {}).items())
        if "when" in task:
            steps[0] = replace(steps[0], conditions=(task["when"], *steps[0].conditions))
        steps[-1] = replace(steps[-1], effects=steps[-1].effects + effects)
        yield steps, record, written(after, [*effects, *task.get("expects", {}).items()])


def _in_order(tasks, state, agent, depth):
    if not tasks:
        yield [], [], state
        return
    for steps, record, middle in decompositions(tasks[0], state, agent, depth):
        for more, rest, after in _in_order(tasks[1:], middle, agent, depth):
            yield steps + more, record + rest, after


def _choices(tasks, state, agent, depth):
    for index, task in enumerate(tasks):
        for steps, record, after in decompositions(task, state, agent, depth):
            yield steps, [index, *record], after
            if not agent.full:
                return
            agent.seen["select reopened"] += 1


def watched(task, tasks):
    """The words in every condition that planning can reach."""
    words = set(re.findall(r"\w+", task.get("when", "")))
    if task.get("use") in tasks:
        words |= watched(tasks[task["use"]], {})
    return words.union(*(watched(child, tasks) for child in task.get("select", task.get("sequence", []))))


def better(record, running):
    return next((new < old for new, old in zip(record, running, strict=False) if new != old), False)


class Agent:
    """`outcome(name)` is what an operator returns, and `seen` counts what happened."""

    def __init__(self, root, tasks, full, outcome, seen):
        self.tasks, self.watched = tasks, watched(root, tasks)
        self.root, self.full, self.outcome, self.seen = root, full, outcome, seen
        self.fields, self.steps, self.record, self.started = dict(START), [], [], False

    def plan(self):
        return next(decompositions(self.root, self.fields, self), None)

    def tick(self, update):
        """The calls that the game gets."""
        calls = []
        if not self.steps or update:
            found = self.plan()
            if found and (not self.steps or better(found[1], self.record)):
                self.seen["replaced" if self.steps else "planned"] += 1
                calls += self.drop()
                self.steps, self.record = found[:2]
            else:
                self.seen["kept" if self.steps else "no plan"] += 1
        if not self.steps:
            return calls
        step = self.steps[0]
        if not all(value(condition, self.fields) for condition in step.conditions):
            self.seen["condition failed"] += 1
            return calls + self.drop()
        if not self.started:
            calls.append(("start", step.name))
        result = self.outcome(step.name)
        self.seen[result.name] += 1
        self.started = result == gp.RUNNING
        if result == gp.SUCCESS:
            self.fields, self.steps = written(self.fields, step.effects), self.steps[1:]
        elif result == gp.FAILURE:
            self.drop()
        return [*calls, ("tick", step.name)]

    def drop(self):
        halts = [("halt", self.steps[0].name)] if self.started else []
        self.seen["halted"] += len(halts)
        self.steps, self.record, self.started = [], [], False
        return halts


CONDITIONS = [
    "x",
    "y",
    "z",
    "not x",
    "not y",
    "not z",
    "n < 2",
    "n > m",
    "m == 0",
    "x or n >= 1",
    "y and m < 2",
]
WRITES = {
    "x": [True, False, "not x"],
    "y": [True, False, "n > 0"],
    "z": [True, "x"],
    "n": [0, "n + 1", "n - 1", "m"],
    "m": [0, 2, "n + 1"],
}


def random_domain(seed):
    """The root task, the named tasks (for odd seeds, one that may use itself), and the names of its operators."""
    chance, names = random.Random(seed), []

    def writes():
        fields = chance.sample(list(WRITES), chance.randint(1, 2))
        return {field: chance.choice(WRITES[field]) for field in fields}

    def task(depth, parent):
        leaf = depth == 0 or (parent and chance.random() < 0.3)
        if leaf and seed % 2 and chance.random() < 0.25:
            node = {"use": "again"}
        elif leaf:
            names.append(f"op{len(names)}")
            node = {"do": names[-1]}
        else:
            kind = chance.choice([kind for kind in ("select", "sequence") * 2 if kind != parent] + ["select"])
            node = {kind: [task(depth - 1, kind) for _ in range(chance.choice([1, 2, 2, 3, 3]))]}
        if chance.random() < (0.5 if parent else 0.1):
            node["when"] = chance.choice(CONDITIONS)
        if chance.random() < 0.6:
            node["effects" if chance.random() < 0.75 else "expects"] = writes()
        return node

    root = task(chance.randint(2, 4), None)
    return root, {"again": task(2, None)} if seed % 2 else {}, names


def random_writes(chance, rate):
    return {
        name: chance.random() < 0.5 if isinstance(start, bool) else float(chance.randrange(3))
        for name, start in START.items()
        if chance.random() < rate
    }
