"""The decorators, `guard` and waiting on a condition. A trace has a word for each tick: the calls, then the result."""

import itertools
import random

import pytest

import gumption as gp

STATUSES = {"S": gp.SUCCESS, "F": gp.FAILURE, "R": gp.RUNNING, "K": gp.SKIPPED}
ACT = {"do": "act"}


def note(letter):
    return {"do": "note", "with": {"letter": {"text": letter}}}


class Rig:
    """The child `act` plays a script. It logs its results in lower case, and `!` for a halt. K is a skip."""

    def __init__(self, node, script="S"):
        self.log, results = [], itertools.cycle(script)
        self.world = world = gp.World(seed=1, tick_rate=1)
        fields = {"on": True, "a": False, "b": False, "n": 0, "two": 2, "foe": {"type": "entity"}}
        watched = {"guard": {"when": "on", "use": "node"}, "on_success": note("S"), "on_failure": note("F")}
        brain = {"select": [{"force": "success", "run": watched}, note("K")]}
        world.load({"kind": "bot", "fields": fields, "tasks": {"node": node}, "brain": brain})
        world.load({"kind": "post", "fields": {"hp": 2}})

        @world.action("act")
        def act(me):
            self.log.append((result := next(results)).lower())
            return STATUSES[result]

        act.on_halt(lambda me: self.log.append("!"))
        world.action("note")(lambda me, *, letter: self.log.append(letter))
        self.bot = world.spawn("bot")

    def trace(self, ticks=1, **fields):
        for name, value in fields.items():
            self.bot[name] = value
        words = []
        for _ in range(ticks):
            self.log.clear()
            self.world.step()
            word = "".join(self.log)
            words.append(word if word[-1:].isupper() else f"{word}R")
        return " ".join(words)


def run(**keys):
    return {**keys, "run": ACT}


TRACES = [
    ({"invert": ACT}, "SFRK", "sF fS rR kK"),
    (run(force="success"), "SFRK", "sS fS rR kK"),
    (run(force="failure"), "SFRK", "sF fF rR kK"),
    (run(force="skipped"), "SFRK", "sK fK rR kK"),
    ({"force": "success"}, "", "S"),
    ({"force": "failure"}, "", "F"),
    ({"force": "skipped"}, "", "K"),
    ({"force": "running"}, "", "R R"),
    ({"once": ACT}, "KRF", "kK rR fF F F"),
    ({"once": ACT, "skip": True}, "RS", "rR sS K K"),
    (run(repeat=3), "S", "sR sR sS sR sR sS"),
    (run(repeat=2), "RS", "rR srR sS rR"),
    (run(repeat=3), "RSS", "rR ssR rR sS"),
    (run(repeat=2), "SFSS", "sR fF sR sS"),
    (run(repeat=2), "SKS", "sR kK sS"),
    (run(repeat=0), "F", "S S"),
    (run(repeat=1), "S", "sS sS"),
    (run(repeat="forever"), "SSSF", "sR sR sR fF"),
    (run(repeat=-1), "SSSF", "sR sR sR fF"),
    (run(repeat="two"), "SKS", "sR kK sS sR"),
    (run(repeat="two - 0.5"), "S", "sR sS"),
    (run(repeat="-two"), "SSSF", "sR sR sR fF"),
    (run(repeat="n"), "F", "S"),
    (run(retry=3), "F", "fR fR fF fR"),
    (run(retry=2), "RFRS", "rR frR sS"),
    (run(retry=0), "S", "F"),
    (run(until="failure"), "SKRSF", "sR kR rR sR fF"),
    (run(until="success"), "FKRFS", "fR kR rR fR sS"),
    (run(until=False), "SFK", "sR fR kR"),
    (run(timeout=0), "RS", "rR !F sS"),
    (run(delay=0), "SF", "sS fF"),
    *(
        case
        for time in ("2 ticks", "two")
        for case in [
            (run(timeout=time), "R", "rR rR !F rR rR !F"),
            (run(timeout=time), "RSRKRR", "rR sS rR kK rR rR !F"),
            (run(delay=time), "RSK", "R R rR sS R R kK R"),
            (run(cooldown=time), "SFKRFS", "sS F fF kK rR fF F sS"),
            (run(rate_limit=time), "SFRRSK", "sS S fF F rR rR sS kK K"),
        ]
    ),
    *(
        (run(**{key: "foe.hp"}), "S", "F F")
        for key in ("repeat", "retry", "timeout", "delay", "cooldown", "rate_limit")
    ),
]


@pytest.mark.parametrize(("node", "script", "expected"), TRACES, ids=str)
def test_results_and_the_order_of_ticks(node, script, expected):
    assert Rig(node, script).trace(len(expected.split())) == expected


@pytest.mark.parametrize(
    ("node", "script", "before", "halting", "after"),
    [
        ({"invert": ACT}, "R", "rR", "!F", "rR"),
        (run(force="success"), "R", "rR", "!F", "rR"),
        ({"once": ACT}, "RS", "rR", "!F", "sS S"),
        ({"once": ACT}, "S", "sS", "F", "S"),
        (run(repeat=2), "SRSS", "sR rR", "!F", "sR sS"),
        (run(repeat=2), "S", "sR", "F", "sR sS"),
        (run(repeat=2), "SKS", "sR kK", "F", "sS"),
        (run(until="a"), "R", "rR", "!F", "rR"),
        (run(timeout=2), "R", "rR", "!F", "rR rR !F"),
        (run(delay=2), "S", "R", "F", "R R sS"),
        (run(cooldown=3), "R", "rR", "!F", "F F rR"),
        (run(cooldown=3), "F", "fF", "F", "fF"),
        (run(rate_limit=3), "SR", "sS S S rR", "!F", "S sS"),
    ],
    ids=str,
)
def test_what_a_halt_leaves(node, script, before, halting, after):
    rig = Rig(node, script)
    assert rig.trace(len(before.split())) == before
    assert rig.trace(on=False) == halting
    assert rig.trace(len(after.split()), on=True) == after


@pytest.mark.parametrize(
    ("key", "script", "rest"),
    [("repeat", "S", "sS"), ("timeout", "R", "rR !F"), ("delay", "S", "R sS"), ("cooldown", "RS", "sS F rR")],
)
def test_counts_and_times_are_worked_out_at_the_start(key, script, rest):
    rig = Rig(run(**{key: "two"}), script)
    rig.trace()
    assert rig.trace(len(rest.split()), two=9) == rest


def test_an_endless_retry_succeeds_on_the_tick_that_its_child_does():
    rig = Rig({"retry": "forever", "run": {"check": "a"}})
    assert rig.trace(3) == "R R R"
    assert rig.trace(a=True) == "S"


def test_a_cooldown_runs_out_while_it_is_not_visited():
    rig = Rig({"select": [{"check": "a"}, run(cooldown="60 ticks")]})
    assert rig.trace(2) == "sS F"
    rig.trace(100, a=True)
    assert rig.trace(a=False) == "sS"


def test_until_a_condition_tests_first_and_halts_its_child():
    rig = Rig(run(until="a"), "SR")
    assert rig.trace(2) == "sR rR"
    assert rig.trace(2, a=True) == "!S S"


def test_waiting_on_a_condition():
    rig = Rig({"wait": {"until": "foe.hp > 0"}})
    assert rig.trace(2) == "R R"
    assert rig.trace(foe=rig.world.spawn("post")) == "S"


HOOKS = {"on_success": note("+"), "on_failure": note("-"), "on_halt": note("#")}


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ((True, True, True, False), "-F"),
        ((False, True, True, False), "+S"),
        ((False, False, True, True), "K"),
        ((False, False, False, False), "K"),
        ((False, False, False, True), "s+S f-F kK"),
    ],
)
def test_the_first_condition_that_applies_replaces_the_tick(conditions, expected):
    keys = dict(zip(("fail_if", "succeed_if", "skip_if", "while"), conditions, strict=True))
    assert Rig({"guard": ACT, **keys, **HOOKS}, "SFK").trace(len(expected.split())) == expected


def test_only_while_is_tested_on_a_running_node():
    rig = Rig({"guard": ACT, "fail_if": "a", "while": "not b", **HOOKS}, "R")
    assert rig.trace() + rig.trace(a=True) == "rRrR"
    assert rig.trace(2, b=True) == "!#K -F"


def test_later_conditions_do_not_call_the_game():
    rig = Rig({"guard": ACT, "fail_if": "a", "skip_if": "asked()"}, "RS")
    rig.world.function("asked")(lambda me: bool(rig.log.append("?")))
    assert rig.trace(2) == "?rR sS"
    assert rig.trace(a=True) == "F"


def test_a_hook_changes_no_result_and_is_halted_if_it_runs_on():
    assert (
        Rig({"guard": {"force": "success"}, "on_success": ACT, "on_failure": ACT}, "FR").trace(2) == "fS r!S"
    )
    assert Rig({"timeout": 1, "run": {"guard": ACT, "on_halt": ACT}}, "RS").trace(2) == "rR !sF"


def test_a_despawn_runs_the_halt_hook_of_a_running_node():
    rig = Rig({"guard": ACT, **HOOKS}, "R")
    rig.trace()
    rig.bot.despawn()
    assert rig.log == ["r", "!", "#"]


def instant_tree(rng, wrap, depth=4):
    def below():
        return instant_tree(rng, wrap, depth - 1)

    def test():
        return wrap(f"n % {rng.randint(2, 4)} == 0")

    if not depth:
        return {"check": test()} if rng.random() < 0.4 else {"add": {"n": wrap(rng.randint(1, 99))}}
    makers = [
        lambda: {"invert": below()},
        lambda: {"force": rng.choice(["success", "failure"]), "run": below()},
        lambda: {"once": below()},
        lambda: {
            "guard": below(),
            "fail_if": test(),
            "succeed_if": test(),
            "on_success": below(),
            "on_failure": below(),
        },
        lambda: {rng.choice(["sequence", "select"]): [below(), below()]},
    ]
    return rng.choice(makers + makers[3:])()


@pytest.mark.parametrize("seed", range(25))
def test_sharing_one_program_changes_nothing(seed):
    def history(wrap):
        world = gp.World()
        world.function("same")(lambda me, value: value)
        world.load({"kind": "bot", "fields": {"n": 0}, "brain": instant_tree(random.Random(seed), wrap)})
        crowd = world.spawn_many("bot", 12, n=list(range(12)))
        for _ in range(4):
            world.step()
            yield crowd["n"].tolist()

    assert list(history(str)) == list(history("same({})".format))


def test_a_crowd_replays_from_any_tick_and_each_agent_acts_as_if_alone():
    work = [{"wait": "k % 3"}, {"add": {"n": 1}}, {"check": "n % 4 != 0"}]
    timed = {"timeout": "k + 1", "run": {"delay": 1, "run": {"repeat": "k", "run": work}}}
    guarded = {"guard": timed, "while": "n % 7 != 6", "on_halt": {"add": {"n": 100}}}
    rest = {"rate_limit": 3, "run": {"add": {"n": 1000}}}
    tried = {"retry": 2, "run": {"cooldown": "k", "run": guarded}}
    brain = [{"once": {"wait": 2}}, {"force": "success", "run": tried}, rest, {"add": {"n": 1}}]

    def start(ks):
        world = gp.World(tick_rate=1)
        world.load({"kind": "bot", "fields": {"n": 0, "k": 0}, "brain": brain})
        return world, world.spawn_many("bot", len(ks), k=ks)

    world, crowd = start(list(range(6)))
    snapshots = []
    for _ in range(30):
        snapshots.append(world.snapshot())
        world.step()
    checksum, totals = world.checksum(), crowd["n"].tolist()
    assert len(set(totals)) > 3
    for snapshot in snapshots:
        world.restore(snapshot)
        world.step(30 - world.tick)
        assert world.checksum() == checksum
    for k, total in enumerate(totals):
        alone, one = start([k])
        alone.step(30)
        assert one["n"].tolist() == [total]


@pytest.mark.parametrize(
    ("node", "script", "line"),
    [
        (run(repeat=3), "S", "repeat 3: running (successes = 1, limit = 3)"),
        (run(retry="two"), "F", "retry two: running (failures = 1, limit = 2)"),
        (run(retry="forever"), "F", "retry forever: running"),
        (run(until="n > 0"), "S", "until n > 0: false now (n = 0)"),
        (run(timeout="5s"), "R", "timeout 5s: running (ticks_left = 4)"),
        (run(delay="5s"), "R", "delay 5s: running (ticks_left = 4)"),
        (run(cooldown="5s"), "S", "cooldown 5s: cooling down (ticks_left = 4)"),
        (run(rate_limit="5s"), "S", "rate_limit 5s: holding (result = success, ticks_left = 4)"),
        ({"once": ACT}, "F", "once: done (result = failure)"),
        ({"guard": ACT, "skip_if": "n == 0"}, "S", "skip_if n == 0: true now (n = 0)"),
        ({"wait": {"until": "n > 0"}}, "", "wait until n > 0: false now (n = 0)"),
    ],
)
def test_explanations(node, script, line):
    rig = Rig(node, script)
    rig.trace()
    assert line in map(str.strip, str(rig.bot.why()).splitlines())


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"repeat": 3}, 'needs "run"'),
        ({"repeat": ACT}, "under `run`"),
        (run(retry=2.5), "expected a whole number"),
        (run(retry="foe"), "a count"),
        (run(until=3), "`success`, `failure` or a condition"),
        (run(force="sucess"), "success"),
        (run(force="running"), "cannot be forced"),
        (run(timeout="-2s"), "0 or more"),
        ({"wait": {"untill": "a"}}, 'no key "untill"'),
        ({"guard": ACT, "on_halt": {"check": "nonsense"}}, "nonsense"),
    ],
)
def test_mistakes_are_refused(node, message):
    with pytest.raises(gp.DefinitionError, match=message):
        Rig(node)
