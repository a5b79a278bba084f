"""Sequences and selects with options, `parallel`, `if` and `switch`."""

import random
from collections import Counter

import pytest

import gumption as gp

LETTERS = "FSRK"  # In the order of their statuses. K is a skip.
FIELDS = {"n": 0, "k": {"type": "int"}, "on": True, "result": {"type": "int"}}


def leaf(name, **keys):
    return {"do": "act", "with": {"tag": {"text": name}}, "name": name, **keys}


A, B, C = map(leaf, "abc")


class Rig:
    """One agent. Each leaf gives the results in its script, and then repeats the last."""

    def __init__(self, node, fields=None, **scripts):
        self.world, self.log = gp.World(seed=1), []
        scripts = {name: list(script) for name, script in scripts.items()}

        @self.world.action("act")
        def act(me, tag):
            self.log.append(tag)
            script = scripts[tag]
            return gp.Status(LETTERS.index(script.pop(0) if len(script) > 1 else script[0]))

        act.on_halt(lambda me, tag: self.log.append(f"-{tag}"))
        self.load(node)
        self.world.load(
            {"kind": "bot", "fields": FIELDS | (fields or {}), "brain": {"utility": {"sets": ["tree"]}}}
        )
        self.bot = self.world.spawn("bot")

    def load(self, node):
        """The tree stands in an action set, because loading one again replaces it."""
        noted = {"guard": node, "on_success": {"set": {"result": 1}}, "on_failure": {"set": {"result": 0}}}
        brain = [noted, {"set": {"result": "1 if result == 1 else 3"}}]
        self.world.load({"action_set": "tree", "actions": [{"name": "all", "run": brain}]})

    def tick(self, **fields):
        """The leaves that were ticked or halted (with a minus), and then the result."""
        for name, value in (fields | {"result": 2}).items():
            self.bot[name] = value
        self.world.step()
        said = " ".join([*self.log, LETTERS[self.bot.result]])
        self.log.clear()
        return said

    def ticks(self, count):
        return ", ".join(self.tick() for _ in range(count))


def parallel(*children, **keys):
    return {"parallel": list(children), **keys}


STORIES = [
    ({"sequence": [A, B]}, "K K", "a b K"),
    ({"select": [A, B]}, "RK RK", "a R, a b R, b K"),
    ({"sequence": [A, B]}, "SK RK", "a b R, b S, a b K"),
    ({"select": [A, B]}, "K F", "a b F"),
    ({"sequence": [A, B], "reactive": True}, "SK RK", "a b R, a b K"),
    ({"select": [A, B], "reactive": True}, "FR R", "a b R, a -b R"),
    ({"sequence": [A, {"check": "on"}]}, "K", "a S"),
    ({"sequence": [A, B, C], "yields": True}, "S RS S", "a R, b R, b c S, a R"),
    ({"select": [A, B, C], "yields": True}, "K F F", "a b R, c F"),
    ({"sequence": [A, B], "yields": True}, "KS K", "a b K, a R, b S"),
    ({"sequence": [A, B], "yields": True}, "S F", "a R, b F, a R"),
    ({"sequence": [A, B, C], "memory": True}, "S FFS S", "a b F, b F, b c S, a b c S"),
    ({"sequence": [A, B], "memory": True, "yields": True}, "S FS", "a R, b F, b S, a R"),
    ({"sequence": [A, B], "memory": True}, "K FK", "a b F, b S, a b K"),
    ({"select": [A, B], "weights": [0, -1]}, "S S", "F"),
    ({"select": [A, B], "weights": ["inf", 1]}, "RF RS", "a R, a b R, b S"),
    ({"select": [A, B], "weights": ["inf", 1]}, "KF K", "a b K, a b F"),
    ({"select": [A, B], "weights": ["inf", 1], "yields": True}, "F F", "a R, b F"),
    (parallel(A, B), "K K", "a b S"),
    (parallel(A, B, successes=1), "K K", "a b K"),
    (parallel(A, B, successes=2), "KKS S", "a b R, a R, a S"),
    (parallel(A, B, C, successes=1), "R S S", "a b -a S"),
    (parallel(A, B, C), "S RS RRS", "a b c R, b c R, c S, a b c S"),
    (parallel(A, B, C), "R RF R", "a b c R, a b -a -c F"),
    (parallel(A, B, C, successes=-2, failures=-1), "F RF R", "a b c R, b -c F"),
    (parallel(A, B, C, successes=1, failures=2), "F R RF", "a b c R, b c -b F"),
    (parallel(A, B, reactive=True), "SRS RS", "a b R, a b R, a b S"),
    (parallel(A, B, C, finish_all=True), "F RS K", "a b c R, b c F"),
    (parallel(A, B, finish_all=True, failures=2), "F RS", "a b R, b S"),
    (parallel(A, B, finish_all=True), "K K", "a b K"),
    ({"if": A, "then": B, "else": C}, "RSF RS F", "a R, a b R, b S, a c F"),
    ({"if": A, "then": B}, "FKS K", "a F, a K, a b K"),
    ({"if": A, "then": B, "else": C, "reactive": True}, "SRFS RS R", "a b R, a R, a -b c R, a -c b S"),
    ({"if": A, "then": B, "reactive": True}, "SFSK R", "a b R, a -b F, a b R, a -b K"),
]


@pytest.mark.parametrize(("node", "scripts", "story"), STORIES)
def test_children_are_ticked_and_halted_in_order(node, scripts, story):
    rig = Rig(node, **dict(zip("abc", scripts.split(), strict=False)))
    assert rig.ticks(story.count(",") + 1) == story


NESTED = [
    {"sequence": [{"check": True}, A], "memory": True},
    {"sequence": [A, {"check": True}], "yields": True},
    {"select": [A, {"check": False}], "random": True},
    parallel(A, {"check": True}),
    {"if": True, "then": A},
    {"if": A, "then": {"check": True}, "reactive": True},
    {"switch": "k", "cases": {"1": B}, "default": A},
]


@pytest.mark.parametrize("node", NESTED)
def test_a_rechecked_condition_leaves_a_nested_action_its_progress(node):
    rig = Rig({"sequence": [{"check": "on"}, node], "reactive": True}, a="RRRRS")
    assert rig.ticks(5) == "a R, a R, a R, a R, a S"


@pytest.mark.parametrize("node", NESTED)
def test_a_failed_condition_halts_a_nested_action_once(node):
    rig = Rig({"sequence": [{"check": "on"}, parallel(node)], "reactive": True}, a="R")
    assert [rig.tick(), rig.tick(on=False), rig.tick(), rig.tick(on=True)] == ["a R", "-a F", "F", "a R"]


@pytest.mark.parametrize(
    "node",
    [
        {"select": [leaf("a", when="k == 1"), parallel(B)]},
        {"if": "k == 1", "then": A, "else": B},
        {"switch": "k", "cases": [{"is": 1, "run": A}, {"is": 1, "run": C}], "default": B},
    ],
)
def test_the_old_branch_cleans_up_before_the_new_one_starts(node):
    rig = Rig(node | {"reactive": True}, a="R", b="R")
    assert [rig.tick(), rig.tick(k=1)] == ["b R", "-b a R"]
    rig = Rig(node, a="R", b="RS")
    assert [rig.tick(), rig.tick(k=1), rig.tick()] == ["b R", "b S", "a R"]


@pytest.mark.parametrize(("memory", "again"), [(True, "b R"), (False, "a R")])
def test_only_memory_survives_a_halt(memory, again):
    rig = Rig({"sequence": [A, B], "memory": memory, "yields": True, "when": "on"}, a="S", b="R")
    assert [rig.ticks(2), rig.tick(on=False), rig.tick(on=True)] == ["a R, b R", "-b F", again]


def test_a_halt_reaches_both_a_running_test_and_the_waiting_branch():
    rig = Rig({"if": A, "then": B, "reactive": True, "when": "on"}, a="SR", b="R")
    assert [rig.ticks(2), rig.tick(on=False)] == ["a b R, a R", "-a -b F"]


def test_a_count_is_worked_out_when_the_parallel_starts():
    rig = Rig(parallel(A, B, successes="k"), a="S", b="RS")
    assert [rig.tick(k=2), rig.tick(k=3), rig.tick(), rig.tick(k=1)] == ["a b R", "b S", "F", "a S"]


def test_a_switch_takes_names_and_fails_without_a_match():
    fields = {"mood": {"one_of": ["calm", "afraid", "angry"]}}
    rig = Rig({"switch": "mood", "cases": {"calm": A, "afraid": B}}, fields, a="S", b="K")
    assert [rig.tick(mood=mood) for mood in ("calm", "afraid", "angry")] == ["a S", "b K", "F"]


def test_a_switch_asks_the_game_once_when_it_starts():
    rig = Rig({"switch": "mood()", "cases": {"'calm'": A, "'afraid'": B}}, b="RS")
    rig.world.function("mood")(lambda me: rig.log.append("asked") or "afraid")
    assert rig.ticks(2) == "asked b R, b S"


@pytest.mark.parametrize(
    ("keys", "odds"),
    [
        ({"random": True}, dict.fromkeys([123, 132, 213, 231, 312, 321], 1 / 6)),
        ({"weights": [3, "k + 1", "k"]}, {12: 0.75, 21: 0.25}),
        (
            {"weights": [2, 1, 1]},
            {123: 1 / 4, 132: 1 / 4, 213: 1 / 6, 312: 1 / 6, 231: 1 / 12, 321: 1 / 12},
        ),
    ],
)
def test_random_orders_have_the_right_odds_and_replay(keys, odds):
    children = [[{"set": {"n": f"n * 10 + {digit}"}}, {"check": False}] for digit in (1, 2, 3)]
    world = gp.World(seed=3)
    world.load({"kind": "bot", "fields": FIELDS, "brain": {"select": children, **keys}})
    crowd = world.spawn_many("bot", 10_000)
    before = world.snapshot()
    world.step()
    orders = crowd["n"].tolist()
    assert {order: n / 10_000 for order, n in Counter(orders).items()} == pytest.approx(odds, abs=0.02)
    world.restore(before)
    world.step()
    assert crowd["n"].tolist() == orders


def instant_tree(rng, ask, depth=3):
    def below():
        return instant_tree(rng, ask, depth - 1)

    holds = ask.format(f"n % {rng.randint(2, 4)} > 0")
    if not depth:
        return [{"set": {"n": f"(n * 7 + {rng.randint(1, 99)}) % 1009"}}, {"check": holds}]
    counts = {"successes": rng.choice([-3, -1, 0, 1, 2, "k"]), "failures": rng.choice([-1, 0, 1, 2, "k"])}
    return rng.choice(
        [
            lambda: {"sequence": [below(), below()], "memory": True},
            lambda: parallel(below(), below(), **counts),
            lambda: parallel(below(), below(), finish_all=True, failures=counts["failures"]),
            lambda: {"if": below(), "then": below()},
            lambda: {"if": holds, "then": below(), "else": below()},
            lambda: {"switch": "n % 3", "cases": {"0": below(), "k": below()}},
        ]
    )()


def test_nodes_that_share_a_program_behave_as_those_that_do_not():
    for seed in range(30):
        outcomes = []
        for ask in ("{}", "same({})"):
            world = gp.World()
            world.function("same")(lambda me, holds: holds)
            brain = [instant_tree(random.Random(seed), ask), {"add": {"result": 1}}]
            world.load({"kind": "bot", "fields": FIELDS, "brain": brain})
            crowd = world.spawn_many("bot", 12, n=list(range(12)), k=[-1, 0, 1, 2, 3, 1] * 2)
            world.step(4)
            outcomes.append((crowd["n"].tolist(), crowd["result"].tolist()))
        assert outcomes[0] == outcomes[1], seed


@pytest.mark.parametrize(
    ("before", "after", "story"),
    [
        (parallel(A, B), parallel(C, A, B), "c b R"),
        (parallel(A, B), parallel(A), "-b S"),
        ({"sequence": [A, B], "memory": True}, {"sequence": [C, A, B], "memory": True}, "b R"),
        ({"select": [B, A], "weights": [1, 0]}, {"select": [C, A, B], "weights": [1, 1, 0]}, "b R"),
        ({"switch": "k", "cases": {"0": B}}, {"switch": "k", "cases": {"k": C, "0": B}}, "b R"),
        ({"if": False, "then": A, "else": B}, {"if": True, "then": A, "else": B}, "b R"),
        ({"if": False, "then": A, "else": B}, {"if": True, "then": A}, "-b a S"),
    ],
)
def test_progress_survives_an_edit(before, after, story):
    rig = Rig(before, a="S", b="R", c="S")
    assert rig.tick().endswith("b R")
    rig.load(after)
    assert rig.tick() == story


@pytest.mark.parametrize(
    ("node", "line"),
    [
        (parallel(A, B), "parallel: running (children_succeeded = (1))"),
        ({"sequence": [A, B], "memory": True}, "sequence with memory: running (at_child = 2)"),
        (
            {"select": [A, B], "weights": [1, "inf"]},
            "select by weight: running (at_child = 2, untried = (1))",
        ),
        ({"if": "k > 0", "then": A, "else": B}, "if k > 0: running (k = 0, branch = else)"),
        ({"switch": "k", "cases": {"0": B}}, "switch k: running (k = 0, branch = case 0)"),
    ],
)
def test_a_composite_explains_where_it_stands(node, line):
    rig = Rig(node, a="S", b="R")
    rig.tick()
    assert line in str(rig.bot.why())


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"sequence": [A], "reactive": True, "memory": True}, "both `reactive` and `memory`"),
        ({"select": [A], "memory": True}, 'no key "memory"'),
        ({"select": [A, B], "weights": [1]}, "one weight for each child: 2, not 1"),
        ({"select": [A], "weights": ["me"]}, "a weight needs a number"),
        (parallel(), "at least one child"),
        (parallel(A, successes=2), "more than the number of children"),
        (parallel(A, failures=0.5), "`failures` takes"),
        (parallel(A, successes=1, finish_all=True), "both `finish_all` and `successes`"),
        ({"if": "on"}, 'needs "then"'),
        ({"if": "n", "then": A}, "expected a condition"),
        ({"switch": "n", "cases": 3}, "a mapping from values to nodes"),
        ({"switch": "n", "cases": [{"is": 1}]}, 'needs "run"'),
        ({"switch": "n", "cases": {"'x'": A}}, "cannot be compared"),
        ({"switch": "n +", "cases": {"1 +": A}}, "not an expression"),
    ],
)
def test_mistakes_are_named(node, message):
    with pytest.raises(gp.DefinitionError, match=message):
        Rig(node)
