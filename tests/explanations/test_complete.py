"""An explanation shows all that decided, and nothing that did not."""

import math
import random

import pytest

import gumption as gp
from gumption.demos import scenarios


def make(brain, fields=None, *others, history=300):
    world = gp.World(history=history, tick_rate=10)
    for kind in [*others, {"kind": "bot", "fields": fields or {"hp": 100}, "brain": brain}]:
        world.load(kind)
    return world


def parts(why):
    return {part.label: part for part in why.walk()}


CURVES = {"Linear": lambda x: x, "Square": lambda x: x * x, "AntiLinear25%SoftLeak": lambda x: 1 - 0.75 * x}


def random_utility(rng):
    def action(number):
        targets = rng.random() < 0.5
        inputs = ["a", "b", "a + b", "luck()"] + ["target"] * 2 * targets
        considerations = [
            {
                "input": text,
                "min": rng.uniform(-3, 1),
                "max": rng.uniform(5, 20),
                "curve": rng.choice(list(CURVES)),
            }
            for text in rng.sample(inputs, rng.randrange(4))
        ]
        priority = rng.choice([1, 0.6, 1.5, "0.5 + a / 10"])
        own = {
            "name": f"act{number}",
            "considerations": considerations,
            "priority": priority,
            "run": {"wait": 9},
        }
        return own | ({"targets": "[2.0, 7.0, 4.0, 3.0]"} if targets else {})

    return {
        "actions": [action(number) for number in range(3)],
        "momentum": rng.choice([1, 1.25]),
        "margin": rng.choice([0, 0.1]),
        "compensation": rng.choice(["product", "each", "none"]),
        "pick": rng.choice(["best", "best", "first", "weighted"]),
        "every": rng.choice(["1 ticks", "3 ticks"]),
    }


def recomputed(part):
    score = 1.0
    for one in part.children:
        low, high = one.details["min"], one.details["max"]
        x = min(max((one.facts["input"] - low) / (high - low), 0), 1)
        assert one.facts["score"] == pytest.approx(
            CURVES[one.facts["curve"]](x) * one.details.get("compensation", 1)
        )
        score *= one.facts["score"]
    factors = (part.details.get(name, 1) for name in ("compensation", "priority", "momentum"))
    return score * math.prod(factors) + part.details.get("margin", 0)


@pytest.mark.parametrize("seed", range(16))
def test_every_score_can_be_recomputed_and_the_winners_is_the_one_that_the_agent_holds(seed):
    rng = random.Random(seed)
    world = make({"utility": random_utility(rng)}, {"a": 0, "b": 0})
    world.function("luck")(lambda me: me.b / 2 + 1)
    bot = world.spawn("bot")
    for tick in range(5):
        bot.a, bot.b = rng.uniform(2, 9), rng.uniform(2, 9)
        world.step()
        (utility,) = (why := bot.why(tick=tick)).children
        scored = [p for p in why.walk() if p.role in ("action", "candidate") and p.facts.get("score")]
        assert scored
        for part in scored:
            if "targets" not in part.facts:
                assert recomputed(part) == pytest.approx(part.facts["score"])
        (winner,) = (part for part in scored if part.active)
        assert winner.facts["score"] == pytest.approx(utility.facts["score"])


NEEDS = {
    "utility": {
        "every": "2s",
        "momentum": 1.25,
        "actions": [
            {"name": "idle", "priority": 0.05, "run": {"wait": 60}},
            {"name": "heal", "considerations": [{"input": "100 - hp", "max": 100}], "run": {"wait": 60}},
        ],
    }
}


@pytest.mark.parametrize("recorded", [False, True])
def test_between_thinks_it_shows_the_think_that_chose(recorded, tmp_path):
    world = make(NEEDS)
    bot, chose = world.spawn("bot", hp=60), []
    with world.record(tmp_path / "run.gumrec"):
        for _ in range(50):
            bot.hp -= 1
            world.step()
    ask = gp.open_recording(tmp_path / "run.gumrec").why if recorded else lambda _, tick: bot.why(tick)
    for tick in (0, 1, 19, 30, 49):
        (utility,) = (why := ask(1, tick)).children
        chose.append(at := utility.details["chosen_at"])
        assert bot.why(tick=at).children[0].verdict == "chose heal" and 0 <= tick - at < 20
        assert parts(why)["100 - hp by Linear"].facts["input"] == 41 + at
        assert why.summary.startswith(f"On tick {at} it chose heal")
        assert str(why).index("heal: chosen") < str(why).index("idle: outscored by heal")
    assert len(set(chose)) > 2 and "with momentum, against 0.05 for idle" in why.summary


def test_a_choice_that_is_older_than_the_history_is_not_passed_off_as_the_reason():
    world = make({"utility": {"actions": [{"name": "nap", "commit": True, "run": {"wait": 60}}]}}, history=3)
    bot = world.spawn("bot")
    world.step(9)
    why = bot.why(tick=8)
    assert why.children[0].details == {"scores": "worked out afresh"}
    assert why.summary == "It is running nap." and not any(part.decisive for part in why.walk())


def test_an_agent_that_idles_is_told_that_every_table_is_claimed():
    eat = {"name": "eat", "targets": "nearby(table, 9)", "claim": 1, "run": {"wait": 60}}
    brain = {
        "utility": {"every": "2s", "actions": [{"name": "idle", "priority": 0.1, "run": {"wait": 60}}, eat]}
    }
    world = make(brain, {"pos": [0, 0]}, {"kind": "table", "fields": {"pos": [1, 1]}})
    world.spawn_many("table", 2)
    bots = world.spawn_many("bot", 3)
    world.step(6)
    (idler,) = (why.summary for why in (bot.why(tick=5) for bot in bots) if "chose idle" in why.summary)
    assert idler.endswith("Not eat: all 2 targets are fully claimed.")


SQUAD = {"kind": "squad", "fields": {"alarm": 0}}
FIELDS = {"squad": {"type": "entity"}, "hp": 100}


@pytest.mark.parametrize("form", ["tree", "chart", "utility"])
def test_the_values_that_were_tested_are_shown(form):
    test = "max(hp, 7) > 0 and squad.alarm > 5 and abs(hp) > 1"
    brain = {
        "tree": {"when": test, "wait": 1},
        "chart": {"chart": {"states": {"A": {"transitions": [{"to": "B", "when": test}]}, "B": {}}}},
        "utility": {
            "utility": {
                "actions": [{"name": "a", "targets": "squad", "when": test.replace("squad", "target")}]
            }
        },
    }[form]
    world = make(brain, FIELDS, SQUAD)
    bot = world.spawn("bot", squad=world.spawn("squad", alarm=2))
    world.step(2)
    for why in bot.why(), bot.why(tick=1):
        (facts,) = (part.facts for part in why.walk() if "hp" in part.facts)
        assert facts["target.alarm" if form == "utility" else "squad.alarm"] == 2
        assert facts["max(hp, 7)"] == 100 and "abs(hp)" not in facts


CHART = {
    "chart": {
        "states": {
            "A": {
                "exit": {"add": {"hp": 1}},
                "transitions": [{"name": "go", "to": "B", "after": "1s", "run": {"emit": "went"}}],
            },
            "B": {"enter": {"add": {"hp": 2}}, "run": {"wait": 9}},
        }
    }
}


def test_a_timer_says_when_it_is_due_and_hooks_show_on_the_tick_that_ran_them():
    world = make(CHART)
    bot = world.spawn("bot")
    world.step(14)
    (due,) = {parts(bot.why(tick=tick))["go"].details["due_at"] for tick in (0, 1, 6)}
    why = bot.why(tick=due)
    assert why.summary.startswith("It took the transition go because its time (1s) had come.\nIt is in B")
    hooks = [(part.name, part.children[0].label, part.result) for part in why.walk() if part.role == "hook"]
    assert hooks == [
        ("run", "emit went", "succeeded"),
        ("exit", "hp += 1", "succeeded"),
        ("enter", "hp += 2", "succeeded"),
    ]
    assert not any(part.role == "hook" for part in bot.why(tick=due + 1).walk())


def test_each_part_has_its_result():
    world = make(
        {
            "select": [
                [{"check": "hp > 0"}, {"check": "hp < 5"}],
                {"when": "hp > 9", "sequence": [{"wait": "1 ticks"}, {"wait": 9}]},
            ]
        }
    )
    bot = world.spawn("bot")
    world.step(4)
    first, later = ([part.result for part in bot.why(tick=tick).walk()][1:] for tick in (0, 3))
    assert first == ["running", "failed", "succeeded", "failed", "running", "running", "running", ""]
    assert later == ["running", "failed", "running", "running", "succeeded", "running"]
    assert bot.why(tick=0).summary == "It is running wait 1 ticks because hp > 9 is true (hp is 100)."


def test_the_conditions_that_shut_other_branches_follow_what_it_does():
    world = make(
        {"select": [{"when": "hp < 5", "wait": 1}, {"when": "shy", "wait": 2}, {"wait": 9}]},
        {"hp": 9, "shy": False},
    )
    bot = world.spawn("bot")
    world.step()
    assert (
        bot.why(tick=0).summary
        == "It is running wait 9.\nRuled out: hp < 5 is false (hp is 9); shy is false."
    )


def test_a_removed_agent_says_when_and_by_whom():
    world = make([{"wait": "2 ticks"}, {"despawn": "squad"}, {"despawn": "me"}], FIELDS, SQUAD)
    squad, other = world.spawn_many("squad", 2)
    bot = world.spawn("bot", squad=squad)
    world.step(5)
    other.despawn()
    world.step(20)
    assert bot.why(tick=2).summary.startswith("It removed itself on tick 2")
    with pytest.raises(gp.UsageError, match=r"removed on tick 2 by a `despawn` node of .* 3"):
        squad.why(tick=20)
    with pytest.raises(gp.UsageError, match="The game removed it before tick 5"):
        other.why(tick=20)


def test_the_summary_says_what_was_perceived():
    world = gp.load_scenario(scenarios()["stealth"])
    guard = world.entities("guard")[0]
    while not guard.memories and world.tick < 3000:
        world.step(10)
    assert "\nIt knows of " in guard.why().summary
