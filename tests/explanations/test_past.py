import json

import pytest

import gumption as gp
from gumption.demos import scenarios


def make(brain, fields=None, **options):
    world = gp.World(history=300, **options)
    world.load({"kind": "bot", "fields": fields or {"hp": 100, "n": 0}, "brain": brain})
    return world


def parts(why):
    return {part.label: part for part in why.walk()}


def decisive(why):
    return [part.label for part in why.walk() if part.decisive]


FLEE_OR_FIGHT = {
    "select": [
        {"when": "hp < 30", "name": "flee", "wait": 9},
        [{"check": "hp < 60"}, {"add": {"hp": 1}}, {"wait": 9}],
        {"name": "idle", "wait": 9},
    ],
    "reactive": True,
}


@pytest.mark.parametrize("crowd", [1, 3000])
@pytest.mark.parametrize("fused", [True, False])
def test_the_branch_taken_is_given_with_the_values_of_that_moment(crowd, fused):
    brain = FLEE_OR_FIGHT | {"select": FLEE_OR_FIGHT["select"] + ([] if fused else [{"emit": "stuck"}])}
    world = make(brain)
    bot = world.spawn_many("bot", crowd)[crowd // 2]
    world.step(3)
    bot.hp = 59
    world.step(2)
    bot.hp = 10
    world.step(3)
    assert decisive(bot.why(tick=0)) == ["when hp < 30", "check hp < 60"]
    found = parts(why := bot.why(tick=3))
    assert decisive(why) == ["check hp < 60"]
    assert (found["check hp < 60"].verdict, found["check hp < 60"].facts) == ("true", {"hp": 59})
    assert (found["when hp < 30"].verdict, found["idle (wait 9)"].verdict) == ("false", "halted")
    assert decisive(bot.why(tick=5)) == decisive(bot.why()) == ["when hp < 30"]
    assert parts(bot.why(tick=5))["flee (wait 9)"].active


def test_a_condition_sees_the_writes_before_it_in_the_same_tick():
    world = make([{"add": {"n": 5}}, {"check": "n > 7"}, {"set": {"n": 0}}])
    bot = world.spawn("bot")
    world.step(2)
    checks = [parts(bot.why(tick=tick))["check n > 7"] for tick in (0, 1)]
    assert [(check.verdict, check.facts) for check in checks] == [("false", {"n": 5}), ("true", {"n": 10})]


def test_the_games_answers_come_from_the_journal_even_for_an_agent_that_is_gone():
    world, calls = make({"select": [{"when": "danger() > 2", "do": "hide"}, {"wait": 1}]}), []
    world.function("danger")(lambda me: calls.append(me) or me.n)
    world.action("hide")(lambda me: calls.append(me) or me.despawn())
    calm, scared = world.spawn("bot", n=1), world.spawn("bot", n=3)
    world.step(3)
    calls.clear()
    guards = [parts(bot.why(tick=0))["when danger() > 2"] for bot in (calm, scared)]
    assert [(g.verdict, g.facts) for g in guards] == [("false", {"danger()": 1}), ("true", {"danger()": 3})]
    assert not calls and not scared.alive
    with pytest.raises(gp.UsageError, match="did not exist when tick 2 began"):
        scared.why(tick=2)


def test_a_chart_shows_what_fired_and_what_held_the_others_back():
    ways = [
        {"to": "Flee", "when": "hp < 10"},
        {"to": "Flee", "when": "haunted()"},
        {"to": "Chase", "when": "n > 0"},
        {"to": "Flee", "when": "n > 1"},
        {"to": "Flee", "signal": "boo"},
    ]
    named = [way | {"name": f"t{number}"} for number, way in enumerate(ways)]
    world = make(
        {
            "chart": {
                "states": {"Idle": {"transitions": named}, "Chase": {"enter": {"set": {"n": 0}}}, "Flee": {}}
            }
        }
    )
    world.function("haunted")(lambda me: False)
    bot = world.spawn("bot")
    world.step(120)
    bot.n = 2
    world.step(80)
    why = bot.why(tick=120)
    assert [(p.name, p.verdict, p.active) for p in why.walk() if p.role == "state"] == [
        ("Idle", "left", False),
        ("Chase", "entered", True),
    ]
    assert [(p.verdict, p.facts) for p in why.walk() if p.role == "transition"] == [
        ("its condition is false", {"hp": 100}),
        ("not ready", {"haunted()": 0}),
        ("fired", {"n": 2}),
        ("ready, but t2 came first", {"n": 2}),
        ("waiting for the signal boo", {}),
    ]
    assert decisive(why) == ["t2 when n > 0"]


def praying(world):
    calls = []
    world.function("faith")(lambda me, target: calls.append(me) or target / 10)
    world.fetcher("shrines")(lambda me: calls.append(me) or [4, 8])
    return calls


CHOICES = {
    "utility": {
        "actions": [
            {"name": "rest", "considerations": [{"input": "hp", "max": 200, "curve": "Square"}]},
            {"name": "heal", "when": "hp < 50"},
            {
                "name": "pray",
                "targets": {"fetcher": "shrines", "type": "float"},
                "considerations": [{"function": "faith"}],
                "run": {"set": {"hp": 0}},
            },
        ]
    }
}


def test_a_utility_shows_the_scores_that_it_chose_by():
    world = make(CHOICES)
    calls, bot = praying(world), world.spawn_many("bot", 3)[1]
    world.step(2)
    calls.clear()
    found = parts(why := bot.why(tick=0))
    assert [found[name].verdict for name in ("utility", "rest", "heal", "pray")] == [
        "chose pray",
        "outscored by pray",
        "vetoed by hp < 50",
        "chosen",
    ]
    assert found["when hp < 50"].facts == {"hp": 100}
    assert [(c.label, c.facts["score"]) for c in found["pray"].children] == [("on 8.0", 0.8), ("on 4.0", 0.4)]
    curve = found["hp by Square"]
    assert curve.facts == {"input": 100, "normalised": 0.5, "score": 0.25, "curve": "Square"}
    assert len(curve.points) == 33 and curve.points[::16] == (0, 0.25, 1)
    assert found["hp = 0"].verdict == "succeeded"
    assert parts(bot.why(tick=1))["pray"].verdict == "dropped, as it could not win"
    assert not calls and json.dumps(why.as_data())


def test_an_htn_says_what_ruled_out_the_better_methods():
    methods = [
        {"name": "shoot", "sequence": [{"wait": 1, "effects": {"n": "n + 1"}}, {"check": "n > 5"}]},
        {"name": "punch", "when": "hp > 50", "wait": 1},
        {"name": "run", "wait": 1},
    ]
    world = make({"htn": {"select": methods}})
    bot = world.spawn("bot", n=2)
    world.step(2)
    options = [part for part in bot.why(tick=0).walk() if part.role == "alternative"]
    assert [(part.name, part.verdict) for part in options] == [
        ("shoot", "ruled out"),
        ("punch", "taken"),
        ("run", "not needed, as punch comes first"),
    ]
    assert [(part.label, part.facts) for part in options[0].children] == [("n > 5", {"n": 3})]
    assert bot.n == 2 and "n > 5: false now" in str(bot.why())


def test_goap_says_why_other_goals_and_actions_lost():
    goals = [
        {"name": "fly", "want": "n > 50", "priority": 3},
        {"name": "mend", "want": "hp > 100", "priority": 2},
        {"name": "count", "want": "n == 1", "priority": 1},
    ]
    actions = [
        {"name": "bandage", "effects": {"hp": 101}, "run": {"wait": 1}},
        {"name": "surgery", "effects": {"hp": 150}, "cost": 9},
        {"name": "potion", "when": "n < 0", "effects": {"hp": 150}},
        {"name": "tally", "effects": {"n": 1}},
    ]
    world = make({"goap": {"goals": goals, "actions": actions}})
    bot = world.spawn("bot")
    world.step(2)
    found = parts(bot.why(tick=0))
    assert found["goap"].facts["planned"] == ["bandage"] and found["goal mend"].decisive
    assert found["goal fly"].verdict == "wanted, but no plan was found"
    assert found["goal count"].verdict == "outranked by mend"
    assert found["surgery"].facts == {"cost": 9} and found["surgery"].verdict.startswith("possible")
    assert [(part.label, part.verdict) for part in found["potion"].children] == [("n < 0", "false")]


def test_an_agent_that_did_not_think_says_so():
    world = make({"wait": 1})
    asleep, waiting, moving = world.spawn("bot", lod=255), world.spawn("bot"), world.spawn("bot")
    world.step()
    world.step(only=moving)
    assert asleep.why(tick=0).verdict == "at tick 0, inactive, did not think"
    assert waiting.why(tick=1).verdict == "at tick 1, not its turn"
    assert moving.why(tick=1).verdict == "at tick 1"


@pytest.mark.parametrize(
    ("tick", "words"), [(2, "has not run yet"), (-1, "not in the history"), (0.5, "whole")]
)
def test_a_tick_that_cannot_be_explained_is_refused(tick, words):
    world = make({"wait": 1})
    bot = world.spawn("bot")
    world.step(2)
    with pytest.raises(gp.UsageError, match=words):
        bot.why(tick=tick)
    world.keep_history(0)
    with pytest.raises(gp.UsageError, match="history=N"):
        bot.why(tick=1)


def test_a_past_world_never_calls_the_game():
    world = make(CHOICES)
    calls, bot = praying(world), world.spawn("bot")
    world.step(3)
    bot.hp = 100
    world.step(2)
    calls.clear()
    past = world.at(4)
    then = past.entity(bot.id)
    then.hp = 100
    assert parts(then.why())["pray"].verdict == "depends on the game's function"
    with pytest.raises(gp.UsageError, match="the past never calls"):
        then.decide()
    assert parts(then.why(tick=0))["pray"].verdict == "chosen"
    assert past.tick == 4 and not calls
    assert past.fork().entity(bot.id).decide().action == "pray"
    past.step()
    assert past.checksum() == world.checksum()


def test_the_past_does_not_ask_the_games_fallback_for_curves():
    asked, odd = [], {"name": "odd", "considerations": [{"input": "hp", "curve": "Odd"}]}
    world = make({"utility": {"actions": [odd]}}, lenient=gp.Lenient(curve=asked.append))
    bot = world.spawn("bot")
    world.step(2)
    asked.clear()
    assert parts(bot.why(tick=1))["odd"].verdict == "has an unknown key"
    assert not world.at(1).entity(bot.id).decide() and not asked


def test_a_recording_explains_as_the_history_does_across_a_reload(tmp_path):
    world = make(CHOICES)
    praying(world)
    bot = world.spawn("bot")
    with world.record(tmp_path / "run.rec"):
        world.step(3)
        world.reload({"kind": "bot", "fields": {"hp": 100, "n": 0}, "brain": FLEE_OR_FIGHT})
        world.step(3)
    recording = gp.open_recording(tmp_path / "run.rec")
    shown = recording.world_at(5)
    for tick in (4, 0, 3, 2, 2, 5):
        assert recording.why(bot.id, tick).as_data() == bot.why(tick=tick).as_data()
    assert str(shown.entity(bot.id).why(tick=0)) == str(bot.why(tick=0)) and shown.tick == 5
    with pytest.raises(gp.UsageError, match="does not hold its run"):
        recording.why(bot.id, 6)


def test_watching_changes_no_checksum_in_the_world_or_in_the_replay(tmp_path):
    watched, alone = (gp.load_scenario(scenarios()["stealth"]) for _ in range(2))
    watched.keep_history(2)
    cast = [watched.entities(kind)[0] for kind in ("guard", "intruder")]
    with watched.record(tmp_path / "run.rec"):
        for tick in range(40):
            watched.step()
            alone.step()
            cast[tick % 2].why(tick=tick)
            assert watched.checksum() == alone.checksum()
    recording = gp.open_recording(tmp_path / "run.rec")
    for tick in range(40):  # It raises if the watched tick ends on another checksum.
        assert recording.why(cast[tick % 2].id, tick).verdict.startswith(f"at tick {tick}")


def test_the_steps_that_a_sequence_has_left_behind_are_told_from_those_ahead():
    world = gp.World(history=8)
    world.load({"kind": "guard", "brain": [{"emit": "off"}, {"wait": "1s"}, {"emit": "back"}]})
    guard = world.spawn("guard")
    world.step(4)
    steps = guard.why(tick=2).children[-1].children
    assert [step.verdict for step in steps] == ["succeeded earlier", "running", "not reached"]
