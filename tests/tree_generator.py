"""Seeded random behaviour trees, and random writes for the game to make between ticks."""

import random

from tree_reference import HOOKS, children_of, has_lasting_leaf, type_of

FLAGS = ("a", "b", "c")
# `n` depends on the order of the writes, `k` gives counts and times, and `calls` counts the calls of actions.
START = {**dict.fromkeys(FLAGS, False), "n": 0, "k": 0, "calls": 0, "number": 0, "result": 0, "passed": 0}
CHAINS = ("sequence", "select")
COMPOSITES = (*CHAINS * 3, *("parallel",) * 3, *("if", "switch", "round_robin", "try") * 2, "recover")
DECORATORS = (
    *("invert", "force", "repeat", "retry", "until", "timeout"),
    *("delay", "cooldown", "once", "once", "rate_limit", "guard", "guard"),
)
TYPES = COMPOSITES + DECORATORS


def random_tree(seed, types=TYPES, chance=False):
    """With `chance`, some selects draw their order, which the reference cannot follow."""
    maker = Maker(random.Random(seed), types, chance)
    return maker.node(3, types[seed % len(types)])


def random_inputs(seed, agents, ticks):
    """For each tick and agent, the fields that the game writes."""
    rng = random.Random(f"inputs {seed}")

    def writes(count):
        values = {**{flag: rng.random() < 0.6 for flag in FLAGS}, "k": rng.randint(0, 3)}
        return dict(rng.sample(list(values.items()), count))

    return [[writes(1 if tick else 4) for _ in range(agents)] for tick in range(ticks)]


def never_runs(node):
    plain = type_of(node) in (*CHAINS, "check", "set", "add", "invert") and not node.get("yields")
    return plain and all(map(never_runs, children_of(node)))


class Maker:
    def __init__(self, rng, types, chance):
        self.rng, self.types, self.chance, self.tags = rng, types, chance, 0
        self.pick = lambda *choices: rng.choice(choices)

    def node(self, depth, type_=None):
        if type_ or (depth > 0 and self.rng.random() < 0.65):
            node = self.branch(type_ or self.pick(*self.types), depth - 1)
        else:
            node = self.leaf()
        return node | self.maybe(0.2, when=self.condition())

    def nodes(self, depth, least=1):
        nodes = [self.node(depth) for _ in range(self.pick(least, 2, 2, 3, 3, 4))]
        if "guard" in self.types and self.rng.random() < 0.3:  # Chance alone seldom skips every child.
            return [{"guard": node, **self.pick({"skip_if": "k == 0"}, {"while": "k > 0"})} for node in nodes]
        return nodes

    def maybe(self, chance, **keys):
        return {key: value for key, value in keys.items() if self.rng.random() < chance}

    def option(self, *keys):
        return {key: True} if (key := self.pick(None, *keys)) else {}

    def condition(self):
        one, other = self.rng.sample(FLAGS, 2)
        return self.pick(one, one, f"{one} or {other}", f"not {one}", "k > 0")

    def rare_condition(self):
        one, other = self.rng.sample(FLAGS, 2)
        return self.pick(f"{one} and not {other}", f"k == {self.rng.randint(0, 3)}")

    def time(self):
        return self.pick(f"{self.rng.randint(0, 3)} ticks", "2 ticks", "k")

    def leaf(self):
        self.tags += 1
        action = {"do": "act", "with": {"tag": self.tags}}
        return self.pick(
            *[action] * 10,
            *[{"check": self.condition()}] * 2,
            {"set": {"n": f"(n * 3 + {self.tags}) % 1009"}},
            {"set": self.pick({self.pick(*FLAGS): f"not {self.pick(*FLAGS)}"}, {"k": "(k + 1) % 4"})},
            {"add": {"n": self.tags}},
            {"wait": self.time()},
            {"wait": self.pick(self.time(), {"until": self.condition()})},
            {"force": self.pick("success", "failure", "skipped", "skipped", "running")},
        )

    def branch(self, type_, depth):
        return self.composite(type_, depth) if type_ in COMPOSITES else self.decorator(type_, depth)

    def composite(self, type_, depth):
        pick, maybe = self.pick, self.maybe
        match type_:
            case "sequence":
                options = self.option("reactive", "reactive", "yields", "memory", "memory")
                yields = maybe(0.4, yields=True) if "memory" in options else {}
                return {"sequence": self.nodes(depth, pick(0, 1, 1)), **options, **yields}
            case "select":
                return self.select(self.nodes(depth, pick(0, 1, 1)))
            case "parallel":
                children, options = self.nodes(depth), self.option("reactive", "finish_all")
                counts = [*range(-len(children), 0), *range(1, len(children) + 1), "int(1 + k % 2)"]
                counts = counts if len(children) > 1 else [-1, 1]
                successes = {} if "finish_all" in options else maybe(0.6, successes=pick(*counts))
                return {"parallel": children, **options, **successes, **maybe(0.6, failures=pick(*counts))}
            case "if":
                node = {"if": pick(self.condition(), self.node(depth)), "then": self.node(depth)}
                return node | maybe(0.7, **{"else": self.node(depth)}) | self.option("reactive")
            case "switch":
                runs = self.nodes(depth)[:3]
                values = self.rng.sample(["0", "1", "2", "3", "3 - k", "n % 2"], len(runs))
                mapped = dict(zip(values, runs, strict=True))
                cases = pick(mapped, [{"is": value, "run": run} for value, run in mapped.items()])
                default = maybe(0.6, default=self.node(depth))
                return {"switch": "k", "cases": cases, **default, **self.option("reactive")}
            case "round_robin":
                return {"round_robin": self.nodes(depth), "wrap": pick(True, False)}
            case "try":
                catch = {"catch": self.node(depth), "catch_on_halt": pick(True, False)}
                return {"try": self.nodes(depth)[:3], **catch}
        return {"recover": self.node(depth), "by": self.node(depth), "retries": pick(0, 1, 2, 3, "k")}

    def select(self, children):
        if self.chance and children and self.rng.random() < 0.7:
            weights = [self.pick(0, 1, 3, "k") for _ in children]
            return {"select": children, **self.pick({"random": True}, {"weights": weights})}
        options = self.option("reactive", "reactive", "yields")
        if "reactive" in options:
            for child in children:
                child |= self.maybe(0.4, when=self.condition())
                # Whether `{repeat: 1, run: CHECK}` and its like "can run", and so take over, is left open.
                if not has_lasting_leaf(child) and not never_runs(child):
                    child.pop("when", None)
        return {"select": children, **options}

    def decorator(self, type_, depth):
        pick, child = self.pick, self.node(depth)
        match type_:
            case "invert":
                return {"invert": child}
            case "once":
                return {"once": child, **self.option("skip")}
            case "guard":
                tests = {key: self.rare_condition() for key in ("fail_if", "succeed_if", "skip_if")}
                hooks = {key: self.node(depth - 1) for key in HOOKS}
                holds = {"while": self.condition()}
                return {"guard": child} | self.maybe(0.35, **tests) | self.maybe(0.5, **holds, **hooks)
            case "force":
                value = pick("success", "failure", "skipped")
            case "repeat" | "retry":
                value = pick(0, 1, 2, 2, 3, 3, "k", -1, "forever")
            case "until":
                value = pick("success", "failure", self.rare_condition(), "k == 0")
            case _:
                value = self.time()
        return {type_: value, "run": child}
