"""A tree of 100 nodes with long-running leaves and decorators; the time is for one agent's tick.

A reactive select guards six behaviours. Each is a resuming sequence with checks, waits, a time-out, an
inverter and a forced success. The inputs drift, so agents finish some behaviours and are torn from others.
With Python leaves, every check, write and wait is a function of one agent on both sides.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import gumption as gp
from benchmarks.harness import FIELDS, Agent, Inputs, Ours, Peer, faster, race

TRIGGERS = [("hp", "lt", 15), ("dist", "lt", 15), ("noise", "gt", 80), ("ammo", "lt", 20), ("dist", "lt", 50)]
SIGNS = {"lt": "<", "gt": ">"}


def behaviour(number: int) -> tuple:
    first, second, act = FIELDS[number % 4], FIELDS[(number + 1) % 4], 10 * number
    hurried = [("check", first, "gt", 60), ("timeout", 8, ("wait", 2 * number + 1)), ("set", act + 1)]
    careful = [("invert", ("check", second, "gt", 50)), ("wait", 6 + number), ("set", act + 2)]
    options = ("select", [("sequence", hurried), ("sequence", careful)])
    return "sequence", [
        ("set", act),
        ("succeed", options) if number <= len(TRIGGERS) else options,
        ("wait", 3),
    ]


GUARDED = [("reactive_sequence", [("check", *test), behaviour(n)]) for n, test in enumerate(TRIGGERS, 1)]
TREE = "reactive_select", [*GUARDED, behaviour(6)]


def size(node: tuple) -> int:
    below = node[-1] if isinstance(node[-1], list) else [node[-1]] if isinstance(node[-1], tuple) else []
    return 1 + sum(map(size, below))


def drifting_inputs(count: int, ticks: int) -> Iterator[Inputs]:
    """Each field moves up to 2 a tick, and bounces off 0 and 100."""
    generator = np.random.default_rng(1)
    starts, paces = generator.uniform(0, 200, (4, count)), generator.uniform(-2, 2, (4, count))
    return (
        dict(zip(FIELDS, 100 - np.abs((starts + tick * paces) % 200 - 100), strict=True))
        for tick in range(ticks)
    )


def condition(field: str, sign: str, limit: float) -> Any:
    holds = getattr(operator, sign)
    return lambda agent: holds(getattr(agent, field), limit)


def ours(count: int, python_leaves: bool = False) -> Ours:
    actions = {}

    def leaf(kind: str, *details: Any) -> dict:
        def write(me: Any) -> None:
            me.act = details[0]

        def wait(me: Any) -> Any:
            me.left = left = me.left - 1
            return gp.RUNNING if left >= 0 else gp.SUCCESS

        def start(me: Any) -> None:
            me.left = details[0]

        key = " ".join(map(str, (kind, *details)))
        actions[key] = (
            (condition(*details), None)
            if kind == "check"
            else (write, None)
            if kind == "set"
            else (wait, start)
        )
        return {"do": key}

    def build(node: tuple) -> dict:
        match node:
            case ("check" | "set" | "wait", *_) if python_leaves:
                return leaf(*node)
            case ("check", field, sign, limit):
                return {"check": f"{field} {SIGNS[sign]} {limit}"}
            case ("set", act):
                return {"set": {"act": act}}
            case ("wait", ticks):
                return {"wait": f"{ticks} ticks"}
            case ("timeout", ticks, child):
                return {"timeout": f"{ticks} ticks", "run": build(child)}
            case ("invert", child):
                return {"invert": build(child)}
            case ("succeed", child):
                return {"force": "success", "run": build(child)}
        kind, children = node
        return {
            kind.removeprefix("reactive_"): list(map(build, children)),
            "reactive": kind.startswith("reactive"),
        }

    fields = {**dict.fromkeys(FIELDS, 0), "act": {"type": "int"}, "left": {"type": "int"}}
    side = Ours({"kind": "agent", "fields": fields, "brain": build(TREE)}, count)
    for key, (function, start) in actions.items():
        action = side.world.action(key)(function)
        if start is not None:
            action.on_start(start)
    return side


class Bonsai(Peer):
    """A tick is one second. bonsai-bt's reactive composites restart their running child on every tick, so
    each behaviour is a tree of its own, which a leaf of the reactive part ticks."""

    def __init__(self, count: int) -> None:
        import bonsai_bt as bt

        success, failure, running = (bt.Status.Success, 0.0), (bt.Status.Failure, 0.0), bt.Status.Running

        def resumable(tree: Any) -> Any:
            def tick(a: Any) -> Any:
                if a.owner is not tree:
                    a.owner, a.tree = tree, bt.BT(tree, a)
                result = a.tree.tick(1.0, _dispatch)
                if result[0] != running:
                    a.tree.reset_bt()
                return result

            return bt.Action(tick)

        def build(node: tuple, under_reactive: bool = False) -> Any:
            match node:
                case ("check", field, sign, limit):
                    holds = getattr(operator, sign)
                    return bt.Action(lambda a: success if holds(getattr(a, field), limit) else failure)
                case ("set", act):

                    def write(a: Any) -> Any:
                        a.act = act
                        return success

                    return bt.Action(write)
                case ("wait", ticks):
                    return bt.Wait(ticks)
                case ("timeout", ticks, child):
                    return bt.Timeout(ticks, build(child))
                case ("invert", child):
                    return bt.Invert(build(child))
                case ("succeed", child):
                    return bt.AlwaysSucceed(build(child))
            kind, children = node
            composite = bt.Select if kind.endswith("select") else bt.Sequence
            reactive = kind.startswith("reactive")
            made = composite([build(child, reactive) for child in children], memory=not reactive)
            return resumable(made) if under_reactive and not reactive else made

        self.crowd = [Resuming() for _ in range(count)]
        root = build(TREE)
        self.trees = [bt.BT(root, agent) for agent in self.crowd]
        self._running = running

    def tick(self) -> None:
        running = self._running
        for tree in self.trees:
            if tree.tick(1.0, _dispatch)[0] != running:
                tree.reset_bt()


@dataclass(slots=True)
class Resuming(Agent):
    owner: Any = None
    tree: Any = None


def _dispatch(arguments: Any, agent: Any) -> Any:
    return arguments.action(agent)


class PyTrees(Peer):
    """Leaves hold their agent directly, with no blackboard or visitors. Its own timers read the wall clock."""

    def __init__(self, count: int) -> None:
        from py_trees import behaviour, composites, decorators
        from py_trees.common import Status

        class Check(behaviour.Behaviour):
            def update(self) -> Any:
                return Status.SUCCESS if self.holds(self.agent) else Status.FAILURE

        class Set(behaviour.Behaviour):
            def update(self) -> Any:
                self.agent.act = self.number
                return Status.SUCCESS

        class Wait(behaviour.Behaviour):
            def initialise(self) -> None:
                self.left = self.number

            def update(self) -> Any:
                self.left -= 1
                return Status.RUNNING if self.left >= 0 else Status.SUCCESS

        class Timeout(decorators.Decorator):
            initialise = Wait.initialise

            def update(self) -> Any:
                self.left -= 1
                return self.decorated.status if self.left >= 0 else Status.FAILURE

        def build(node: tuple, agent: Any) -> Any:
            match node:
                case ("check", *test):
                    made = Check("check")
                    made.holds = condition(*test)
                case ("set" | "wait", _):
                    made = (Set if node[0] == "set" else Wait)(node[0])
                case ("timeout", _, child):
                    made = Timeout("timeout", build(child, agent))
                case ("invert" | "succeed", child):
                    kind = decorators.Inverter if node[0] == "invert" else decorators.FailureIsSuccess
                    return kind(node[0], build(child, agent))
                case (kind, children):
                    composite = composites.Selector if kind.endswith("select") else composites.Sequence
                    return composite(
                        kind, not kind.startswith("reactive"), [build(child, agent) for child in children]
                    )
            made.agent, made.number = agent, node[1]
            return made

        super().__init__(count)
        self.roots = [build(TREE, agent) for agent in self.crowd]

    def tick(self) -> None:
        for root in self.roots:
            root.tick_once()


def run() -> Iterator[str]:
    yield f"{size(TREE)} nodes"
    for count, ticks in ((30, 300), (1000, 40)):
        sides = {"ours": ours(count), "bonsai-bt": Bonsai(count), "py_trees": PyTrees(count)}
        sides["python"] = ours(count, python_leaves=True)
        times = {name: taken / count for name, taken in race(sides, drifting_inputs(count, ticks)).items()}
        for work, side, goal in (("Python leaves", "python", 1.5), ("expressions", "ours", None)):
            yield faster(f"{count:,} agents, {work}", times[side], "bonsai-bt", times["bonsai-bt"], goal)
            yield faster(f"{count:,} agents, {work}", times[side], "py_trees", times["py_trees"])
    # py_trees is left out here: it is the slower peer by far, and its trees would take over 10 GB.
    count = 100_000
    times = race({"ours": ours(count), "peer": Bonsai(count)}, drifting_inputs(count, 20), warm_up=5)
    yield faster(
        f"{count:,} agents, expressions", times["ours"] / count, "bonsai-bt", times["peer"] / count, 30
    )
