"""Recoveries, pipelines, loops over lists, and watching for writes."""

import numpy as np
import pytest

import gumption as gp

RESULTS = {"S": gp.SUCCESS, "F": gp.FAILURE, "R": gp.RUNNING, "K": gp.SKIPPED}
FIELDS = {"n": 0, "on": True, "result": "R", "spot": [0, 0], "foe": {"type": "entity"}}


def act(name, results):
    """A leaf that gives these results, one a call, and then repeats the last."""
    return {"do": "act", "with": {"name": {"text": name}, "results": {"text": results}}}


def said(result):
    return {"set": {"result": {"text": result}}}


class Rig:
    """One agent. A tick reads as the leaves that were called, `-a` for a halt, and the node's result."""

    def __init__(self, node, fields=None, spawn=None, **keys):
        self.world, self.log = gp.World(seed=1, tick_rate=10), []

        brain = [said("R"), {"select": [[node, said("S")], said("F")]}]
        calls = {f"calls_{name}": {"type": "int"} for name in "abc"}

        @self.world.action("act")
        def perform(me, *, name, results):
            self.log.append(name)
            me[f"calls_{name}"] += 1
            return RESULTS[results[min(me[f"calls_{name}"], len(results)) - 1]]

        @perform.on_halt
        def halt(me, *, name, results):
            self.log.append(f"-{name}")

        declared = FIELDS | calls | (fields or {})
        self.world.load({"kind": "bot", "fields": declared, "brain": brain, **keys})
        self.bot = self.world.spawn("bot", **spawn or {})

    def tick(self):
        self.log.clear()
        self.world.step()
        return "".join(self.log) + ":" + self.bot.result

    def run(self, ticks):
        """Every tick is also replayed from a snapshot, and must come out the same."""
        lines = []
        for _ in range(ticks):
            before = self.world.snapshot()
            first = self.tick(), self.world.checksum()
            self.world.restore(before)
            self.bot.why()
            assert (self.tick(), self.world.checksum()) == first
            lines.append(first[0])
        return " ".join(lines)


def throttled(results, period="3 ticks"):
    return {"throttle": period, "run": act("a", results)}


CASES = {
    "recover retries in the same tick": ({"recover": act("a", "FS"), "by": act("b", "S")}, "aba:S a:S"),
    "recover has one retry a run": ({"recover": act("a", "F"), "by": act("b", "S")}, "aba:F aba:F"),
    "recover counts across ticks": (
        {"recover": act("a", "RFRF"), "by": act("b", "RS"), "retries": "n + 2"},
        "a:R ab:R ba:R aba:F",
    ),
    "recover without retries": ({"recover": act("a", "F"), "by": act("b", "S"), "retries": 0}, "a:F"),
    "a failed or skipped recovery fails": ({"recover": act("a", "F"), "by": act("b", "FK")}, "ab:F ab:F"),
    "retries without a value": ({"recover": act("a", "S"), "by": act("b", "S"), "retries": "foe.n"}, ":F"),
    "try succeeds": ({"try": [act("a", "S"), act("b", "RS")], "catch": act("c", "S")}, "ab:R b:S"),
    "try fails whatever catch gives": (
        {"try": [act("a", "F"), act("b", "S")], "catch": act("c", "RSF")},
        "ac:R c:F ac:F",
    ),
    "pipeline ticks instant children again": (
        {"pipeline": [act("a", "S"), act("b", "RRS")]},
        "ab:R ab:R ab:S",
    ),
    "pipeline keeps a long action's result": (
        {"pipeline": [act("a", "RS"), act("b", "RRS")]},
        "a:R ab:R b:R b:S ab:S",
    ),
    "pipeline keeps a wait's result": (
        {"pipeline": [{"wait": "1 ticks"}, act("b", "RRS")]},
        ":R b:R b:R b:S :R",
    ),
    "pipeline restarts composites": (
        {"pipeline": [[act("a", "RSR")], act("b", "RRS")]},
        "a:R ab:R ab:R ab-a:S",
    ),
    "pipeline fails with any child": ({"pipeline": [act("a", "SF"), act("b", "R")]}, "ab:R a-b:F"),
    "throttle limits a running pipeline": (
        {"pipeline": [throttled("S"), act("b", "RRRRSR")]},
        "ab:R b:R b:R ab:R b:S ab:R b:R",
    ),
    "throttle counts from the success": (
        {"pipeline": [throttled("SRRS", "200ms"), act("b", "R")]},
        "ab:R b:R ab:R ab:R ab:R b:R ab:R",
    ),
    "throttle is reset by other parents": ([throttled("S")], "a:S a:S"),
    "throttle is reset by a sequence in a pipeline": (
        {"pipeline": [[throttled("S")], act("b", "R")]},
        "ab:R ab:R",
    ),
    "round robin fails at its end": (
        {"round_robin": [act("a", "S"), act("b", "RS"), act("c", "S")]},
        "a:S b:R b:S c:F a:S",
    ),
    "round robin wraps": (
        {"round_robin": [act("a", "S"), act("b", "SF"), act("c", "K")], "wrap": True},
        "a:S b:S ca:S bca:S",
    ),
    "round robin rewinds when all failed": (
        {"round_robin": [act("a", "SRF"), act("b", "F"), act("c", "F")], "wrap": True},
        "a:S bca:R a:F abc:F",
    ),
    "for_each refills": ({"for_each": [1, 2], "into": "n", "run": act("a", "S")}, "a:R a:R :S a:R"),
    "for_each stops at a failure": (
        {"for_each": [1, 2, 3], "into": "n", "run": act("a", "RKFS")},
        "a:R a:R a:F a:R a:R a:R :S",
    ),
    "for_each of nothing": ({"for_each": [], "into": "n", "run": act("a", "S"), "if_empty": "failure"}, ":F"),
}


@pytest.mark.parametrize(("node", "expected"), CASES.values(), ids=list(CASES))
def test_the_order_of_ticks_and_halts(node, expected):
    assert Rig(node).run(len(expected.split())) == expected


@pytest.mark.parametrize("node", [node for node, _ in CASES.values()], ids=list(CASES))
def test_an_agent_in_a_crowd_acts_as_it_would_alone(node):
    def play(numbers):
        rig = Rig(node | {"when": "on"} if isinstance(node, dict) else node)
        crowd = rig.world.spawn_many("bot", len(numbers))
        for tick in range(12):
            crowd["on"] = (tick + numbers) % (numbers + 3) > 0
            rig.tick()
            yield list(zip(*(crowd[name] for name in ("result", "n", "calls_a", "calls_b")), strict=True))

    together = list(play(np.arange(4)))
    for number in range(4):
        assert [tick[number] for tick in together] == [tick[0] for tick in play(np.array([number]))]


@pytest.mark.parametrize(
    ("node", "before", "halt", "after"),
    [
        ({"recover": act("a", "F"), "by": act("b", "SRS"), "retries": 2}, "abab:R", "-b:F", "ababa:F"),
        ({"try": [act("a", "R")], "catch": act("c", "S")}, "a:R", "-a:F", "a:R"),
        ({"try": [act("a", "R")], "catch": act("c", "S"), "catch_on_halt": True}, "a:R", "-ac:F", "a:R"),
        ({"try": [act("a", "R")], "catch": act("c", "R"), "catch_on_halt": True}, "a:R", "-ac-c:F", "a:R"),
        ({"try": [act("a", "F")], "catch": act("c", "R"), "catch_on_halt": True}, "ac:R", "-c:F", "ac:R"),
        ({"pipeline": [throttled("S", "9s"), act("b", "R")]}, "ab:R", "-b:F", "ab:R"),
        ({"round_robin": [act("a", "S"), act("b", "R")]}, "a:S b:R", "-b:F", "a:S"),
        ({"round_robin": [act("a", "S"), act("b", "R")]}, "a:S", ":F", "b:R"),
        ({"for_each": [1, 2], "into": "n", "run": act("a", "SRS")}, "a:R a:R", "-a:F", "a:R a:R :S"),
    ],
)
def test_a_halt_reaches_the_running_child_and_rewinds(node, before, halt, after):
    rig = Rig(node | {"when": "on"})
    for rig.bot.on, expected in ((True, before), (False, halt), (True, after)):
        assert rig.run(len(expected.split())) == expected


@pytest.mark.parametrize(
    "node",
    [
        {"recover": act("a", "K"), "by": act("b", "S")},
        {"try": [act("a", "K")], "catch": act("b", "S")},
        {"pipeline": [act("a", "K"), act("b", "K")]},
        {"round_robin": [act("a", "K"), act("b", "K")], "wrap": True},
        {"for_each": [], "into": "n", "run": act("a", "S"), "if_empty": "skipped"},
    ],
)
def test_a_skip_is_passed_on(node):
    """A select goes on after a skip as after a failure, and a sequence as after a success."""
    assert Rig({"select": [node, act("c", "S")]}).run(1).endswith("c:S")
    assert Rig([node, act("c", "S")]).run(1).endswith("c:S")


def test_endless_recoveries_are_spread_over_ticks():
    rig = Rig({"recover": {"check": "n == 250"}, "by": {"add": {"n": 1}}, "retries": -1})
    assert (rig.run(2), rig.bot.n) == (":R :R", 200)
    assert (rig.run(1), rig.bot.n) == (":S", 250)


@pytest.mark.parametrize(
    "stage", [{"use": "plan"}, {"use": "plan", "when": "on"}, {"guard": {"use": "scoped"}, "while": "on"}]
)
def test_a_pipeline_sees_through_wrappers(stage):
    node = {"pipeline": [stage, act("b", "RRRRSR")]}
    scoped = {"scoped": {"fields": {"tries": 0}, "use": "plan"}}
    assert Rig(node, tasks=scoped | {"plan": throttled("S")}).run(7) == "ab:R b:R b:R ab:R b:S ab:R b:R"
    assert Rig(node, tasks=scoped | {"plan": act("a", "RS")}).run(3) == "a:R ab:R b:R"


def test_a_finished_stage_still_answers_to_its_when():
    rig = Rig({"pipeline": [act("a", "RS") | {"when": "on"}, act("b", "R")]})
    assert rig.run(3) == "a:R ab:R b:R"
    rig.bot.on = False
    assert rig.run(1) == "-b:F"


def test_for_each_goes_through_the_list_as_it_was_at_the_start():
    node = {"for_each": "route", "into": "spot", "run": {"set": {"route": "[[9, 9]]"}}}
    rig = Rig(node, {"route": [[1, 2], [3, 4]]})
    seen = [(rig.run(1), tuple(rig.bot.spot)) for _ in range(4)]
    assert seen == [(":R", (1, 2)), (":R", (3, 4)), (":S", (3, 4)), (":R", (9, 9))]


def test_for_each_consumes_a_queue_and_can_wait_for_more():
    node = {"for_each": "route", "into": "spot", "run": act("a", "S"), "consume": True, "if_empty": "running"}
    rig = Rig(node, {"route": [[1, 2], [3, 4]]})
    assert (rig.run(1), rig.bot.spot, rig.bot.route) == ("a:R", (1, 2), [(3, 4)])
    assert (rig.run(3), rig.bot.route) == ("a:R :R :R", [])
    rig.bot.route = [[5, 6]]
    assert (rig.run(1), rig.bot.spot) == ("a:R", (5, 6))


@pytest.mark.parametrize("consume", [False, True])
def test_for_each_passes_over_entities_that_are_gone(consume):
    node = {"for_each": "foes", "into": "foe", "run": act("a", "S"), "consume": consume}
    rig = Rig(node, {"foes": {"type": "list", "of": "entity", "max": 4}})
    rig.world.load({"kind": "post"})
    rig.bot.foes = posts = list(rig.world.spawn_many("post", 4))
    assert (rig.run(1), rig.bot.foe) == ("a:R", posts[0])
    posts[1].despawn()
    assert [(rig.run(1), rig.bot.foe) for _ in range(3)] == [
        ("a:R", posts[2]),
        ("a:R", posts[3]),
        (":S", posts[3]),
    ]
    assert len(rig.bot.foes) == (0 if consume else 3)


def everyone(rig):
    return rig.world.entities("bot")


@pytest.mark.parametrize(
    ("field", "write"),
    [
        ("n", lambda rig: setattr(rig.bot, "n", 0.0)),
        ("spot", lambda rig: setattr(rig.bot, "spot", (0, 0))),
        ("thing", lambda rig: setattr(rig.bot, "thing", None)),
        ("n", lambda rig: everyone(rig).__setitem__("n", 0)),
        ("thing", lambda rig: everyone(rig).__setitem__("thing", None)),
        ("me.n", lambda rig: everyone(rig).add("n", 0)),
    ],
)
def test_written_notices_python_writing_the_same_value(field, write):
    rig = Rig({"written": field}, {"thing": {"type": "object"}})
    assert rig.run(1) == ":F"
    write(rig)
    assert rig.run(2) == ":S :F"


@pytest.mark.parametrize(
    "write", [{"set": {"spot.x": 0}}, {"add": {"spot": [0, 0]}}, {"set": {"foe.spot": "spot"}}]
)
def test_written_notices_a_write_that_stands_before_it_in_the_brain(write):
    rig = Rig([{"select": [write | {"when": "tick == 1"}, {"check": True}]}, {"written": "spot"}])
    rig.bot.foe = rig.bot
    assert rig.run(4) == (":F :F :S :F" if "foe" in str(write) else ":F :S :F :F")


def test_written_counts_spawn_values_and_each_node_looks_for_itself():
    assert Rig([{"written": "n"}, {"written": "n"}], spawn={"n": 0}).run(2) == ":S :F"
    assert Rig({"written": "n"}, spawn={"on": True}).run(1) == ":F"
    assert Rig({"written": "n"}, each_tick={"n": "n"}).run(2) == ":S :S"


def test_parameters_and_subtree_fields_can_be_filled_and_watched():
    loop = {
        "for_each": [7],
        "into": "out",
        "run": [{"written": "out"}, {"set": {"own": 0}}, {"written": "own"}],
    }
    task = {"parameters": {"out": None}, "fields": {"own": 0}, **loop}
    rig = Rig([{"use": "fill", "with": {"out": "n"}}, {"written": "n"}], tasks={"fill": task})
    assert (rig.run(2), rig.bot.n) == (":R :S", 7)


def test_a_write_that_fails_is_not_counted():
    assert Rig({"select": [{"set": {"n": "foe.n"}}, {"written": "n"}]}).run(2) == ":F :F"


def test_explanations_say_how_far_each_node_has_got():
    mend = {"round_robin": [act("c", "F"), {"for_each": [4, 5], "into": "n", "run": {"wait": "1s"}}]}
    stages = [throttled("S"), {"recover": {"written": "on"}, "by": mend, "retries": 3}]
    rig = Rig({"try": {"pipeline": stages}, "catch": []})
    rig.run(1)
    lines = {line.strip() for line in str(rig.bot.why()).splitlines()}
    assert lines >= {
        "try: running",
        "pipeline: running (furthest = 2)",
        "recover, retries 3: recovering (retries_left = 3)",
        "written on: false now",
        "round_robin: running (turn = 2)",
        "for_each n in [4, 5]: running (n = 4, items_taken = 1)",
    }
    assert any(line.startswith("throttle") and line.endswith("waiting (ticks_left = 2)") for line in lines)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"recover": []}, "by"),
        ({"recover": [], "by": [], "retries": "spot"}, "needs a number"),
        ({"try": []}, "catch"),
        ({"pipeline": []}, "at least one child"),
        ({"round_robin": []}, "at least one child"),
        ({"for_each": "n", "into": "n", "run": []}, "expected a list"),
        ({"for_each": [1, 2], "into": "m", "run": []}, '"m"'),
        ({"for_each": [1, 2], "into": "n + 1", "run": []}, "can be written"),
        ({"for_each": [1, 2], "into": "on", "run": []}, "takes bool"),
        ({"for_each": [1, 2], "into": "n", "run": [], "consume": True}, "only a list field"),
        ({"written": "m"}, '"m"'),
        ({"written": "foe.n"}, "of the agent's own"),
    ],
)
def test_mistakes_are_refused_at_load(node, message):
    with pytest.raises(gp.DefinitionError, match=message):
        Rig(node)
