"""Seeded random brains in which every technique nests in every other."""

import random

import chart_generator
import tree_generator

TECHNIQUES = ("tree", "chart", "utility", "htn", "goap")
FIELDS = {
    **tree_generator.START,
    **chart_generator.FIELDS,
    "n": {"type": "int"},
    "hits": 0,
    "stock": {"type": "int"},
}


def random_kinds(seed):
    """Two kinds with brains of their own, and one that is their target."""
    kinds = [{"kind": "post", "fields": {"hits": 0, "worth": 0.5}}]
    for number, name in enumerate(("red", "blue")):
        maker = Maker(random.Random(f"{seed} {name}"))
        brain = maker.technique(TECHNIQUES[(seed + number * (1 + seed // 5)) % len(TECHNIQUES)], 2)
        kinds.append({"kind": name, "fields": FIELDS, "body": {"speed": 20}, "brain": brain})
    return kinds


class Maker(tree_generator.Maker):
    def __init__(self, rng):
        super().__init__(rng, tree_generator.TYPES, chance=True)
        self.nesting = 0

    def technique(self, name, nesting):
        outer, self.nesting = self.nesting, nesting
        node = self.node(2, self.pick(*self.types)) if name == "tree" else {name: getattr(self, name)()}
        self.nesting = outer
        return node

    def inner(self):
        if self.nesting and self.rng.random() < 0.4:
            return self.technique(self.pick(*TECHNIQUES), self.nesting - 1)
        return self.node(self.pick(0, 0, 1))

    def condition(self):
        return f"asks({self.rng.randint(0, 9)})" if self.rng.random() < 0.15 else super().condition()

    def leaf(self):
        chance = self.rng.random()
        if self.nesting and chance < 0.12:
            return self.technique(self.pick(*TECHNIQUES[1:]), self.nesting - 1)
        if chance < 0.6:
            return super().leaf()
        self.tags += 1
        return self.pick(
            {"do": "act_all", "with": {"tag": self.tags}},
            {"do": "outside", "with": {"tag": self.tags}},
            {"emit": f"note{self.tags}", "with": {"n": "n"}},
            {"add": {"nearest(post).hits": self.tags, "globals.total": 1}},
            {"set": {"globals.last": "n"}},
            {"set": {"x": "random()"}},
            {"move_to": self.pick("nearest(post)", "vec2(k, 1)"), "within": 0.5},
            {"wait": self.time()},
        )

    def chart(self):
        spec = chart_generator.Generator(self.rng.random()).chart()

        def fill(holder):
            for region in holder.get("regions", {}).values():
                fill(region)
            for state in holder.get("states", {}).values():
                if "final" not in state and self.rng.random() < 0.2:
                    state["run"] = self.inner()
                if self.rng.random() < 0.2:
                    state[self.pick("enter", "exit")] = {"do": "act", "with": {"tag": 0}}
                fill(state)

        fill(spec)
        return spec

    def utility(self):
        actions = [self.utility_action(number) for number in range(self.pick(1, 2, 3, 4))]
        options = {"momentum": 1.5, "margin": 0.1, "min_score": 0.1, "every": "2 ticks", "default": "a0"}
        options |= {"pick": self.pick("first", "weighted"), "compensation": self.pick("each", "none")}
        actions[0].pop("targets", None), actions[0].pop("claim", None)
        actions[0]["considerations"] = [{"input": "x"}]
        return {"actions": actions} | self.maybe(0.25, **options)

    def utility_action(self, number):
        inputs = [{"input": "x"}, {"input": "k", "max": 3}, {"input": "1 - x"}]
        inputs += [{"function": "rates"}, {"function": "rates_all"}]
        action = {"name": f"a{number}", "run": self.inner()}
        if self.rng.random() < 0.35:
            inputs = [
                *inputs[:3],
                {"input": "target.worth"},
                {"input": "distance(pos, target.pos)", "max": 9},
            ]
            action |= {"targets": "nearby(post, 9)"} | self.maybe(0.5, claim=self.pick(1, 2))
        curves = ("Linear", "AntiLinear", "Square")
        chosen = self.rng.sample(inputs, self.pick(0, 1, 2, 3))
        action["considerations"] = [one | {"curve": self.pick(*curves)} for one in chosen]
        options = {"priority": self.pick(0.5, 2), "commit": True, "cooldown": "3 ticks", "when": "a or k > 1"}
        return action | self.maybe(0.2, **options)

    def step(self):
        """A node that a planner runs whole, and does not decompose."""
        return (
            {"force": "success", "run": self.inner()} if self.rng.random() < 0.5 else {"invert": self.inner()}
        )

    def htn(self, depth=2):
        if depth and (depth == 2 or self.rng.random() < 0.5):
            children = [self.htn(depth - 1) for _ in range(self.pick(2, 2, 3))]
            task = {self.pick("select", "sequence"): children}
        else:
            effects = self.pick({"c": "not c"}, {"a": True}, {"stock": "(stock + 1) % 4"})
            task = self.step() | self.maybe(0.5, **{self.pick("effects", "expects"): effects})
        return task | self.maybe(0.3, when=self.pick("a", "not b", "c", "stock < 2", "k > 0"))

    def goap(self):
        recipes = [
            {"effects": {"c": True}},
            {"when": "c", "deltas": {"stock": 1}, "effects": {"c": False}},
            {"when": "a", "deltas": {"stock": 2}, "cost": "1 + k"},
            {"when": "stock >= 2", "effects": {"stock": 0}},
            {"targets": "nearby(post, 9)", "when": "b", "deltas": {"stock": 1}},
        ]
        actions = [recipe | {"name": f"g{n}", "run": self.step()} for n, recipe in enumerate(recipes)]
        goals = [{"name": "fill", "want": "stock >= 3"}, {"name": "drain", "want": "stock == 0", "when": "b"}]
        options = {"replan": self.pick("on_failure", "each_step"), "budget": 20}
        return {"goals": goals, "actions": actions, "max_depth": 8} | self.maybe(0.3, **options)
