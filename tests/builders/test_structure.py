"""The builders are held against the declarations that files are read by."""

import inspect
import keyword
import typing

import pytest
from builders.typed_game import play
from ruamel.yaml import YAML

import gumption as gp
from gumption import build as b
from gumption.brains.chart import definition as charts
from gumption.brains.goap.definition import AnyOffer, GoapSchema
from gumption.brains.spec import COMMON_KEYS
from gumption.brains.utility import definition as utility
from gumption.brains.vocabulary import NODE_TYPES
from gumption.documents.schemas import REQUIRED, Choice
from gumption.engine.definitions.reading import SCENARIO, KindSchema
from gumption.expressions.syntax import Expression, Time

KIND = KindSchema.record.keys
SENSES, GOAP = KIND["senses"].schema.keys, GoapSchema.record.keys
SETTINGS = {"utility": utility.UTILITY_KEYS.keys, "chart": charts.CHART.record.keys, "goap": GOAP}
PARTS = {
    "kind": KIND,
    "scenario": SCENARIO.keys,
    "spawn": SCENARIO.keys["spawn"].schema.item.keys,
    "body": KIND["body"].schema.keys,
    "avoid": KIND["body"].schema.keys["avoid"].schema.keys,
    "senses": SENSES,
    **{name: SENSES[name].schema.keys for name in ("sight", "hearing", "memory", "share")},
    "influence": KIND["influence"].schema.item.keys,
    "state": charts.STATE.keys,
    "region": charts.STATE.keys["regions"].schema.item.keys,
    "transition": charts.TRANSITION.keys,
    "action": utility.OfferSchema.action.keys,
    "offer": utility.OfferSchema.of_set.keys,
    "consideration": utility.ConsiderationSchema.record.keys,
    "fetcher": utility.TargetsSchema.fetcher.keys,
    "goap_action": AnyOffer.to_planners.keys,
    "goal": GOAP["goals"].schema.item.keys,
    "need": GOAP["needs"].schema.item.keys,
}
NODES = {"spawn_node" if key == "spawn" else key: type_ for key, type_ in NODE_TYPES.items()}
DECLARED = {key: SETTINGS.get(key, type_.options) for key, type_ in NODES.items()} | PARTS


def spelt(key):
    return f"{key}_" if keyword.iskeyword(key) else key


def options_of(name):
    left_out = {"format", "$schema", *({"actions"} if name == "utility" else ())}
    named = {"kind": "name", "scenario": "name"}.get(name)
    return {
        named if named and key == name else spelt(key): (key, declared)
        for key, declared in DECLARED[name].items()
        if key not in left_out
    }


def built(name, value_of, /, **common):
    builder = getattr(b, spelt(name))
    first = next(iter(inspect.signature(builder).parameters.values()))
    leading = [{"hp": 1}] if first.kind == first.POSITIONAL_ONLY else []
    return builder(*leading, **{word: value_of(key) for word, (key, _) in options_of(name).items()}, **common)


@pytest.mark.parametrize("name", DECLARED)
def test_every_option_is_a_typed_keyword(name):
    builder = getattr(b, spelt(name))
    parameters, hints = inspect.signature(builder).parameters, typing.get_type_hints(builder)
    keywords = {key for key, p in parameters.items() if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)}
    writes = {key: set(COMMON_KEYS) for key in ("set", "add", "append", "remove")}
    further = {"wait": {"until"}, **writes}.get(name, set())
    assert spelt(name) in b.__all__
    assert keywords == options_of(name).keys() | further
    for word, (key, declared) in options_of(name).items():
        assert hints[word] is not typing.Any
        assert (parameters[word].default is not None) == (
            declared.default is REQUIRED or key == name == "kind"
        )
        if isinstance(declared.schema, Choice):
            literal = hints[word] if declared.default is REQUIRED else typing.get_args(hints[word])[0]
            assert set(typing.get_args(literal)) == set(declared.schema.names)


@pytest.mark.parametrize("name", DECLARED)
def test_every_option_reaches_its_key(name):
    common = {key: key for key in COMMON_KEYS} if name in NODES else {}
    made = built(name, str, **common)
    holder = made[name] if name in SETTINGS else made
    assert all(holder[key] == key for key, _ in options_of(name).values())
    assert common.items() <= made.items()
    assert name in PARTS or NODES[name].key in made
    assert b.types.Common.__annotations__.keys() == COMMON_KEYS.keys()


@pytest.mark.parametrize("name", DECLARED)
def test_a_function_may_stand_for_every_expression(name):
    made = built(name, lambda _: print)
    holder = made[name] if name in SETTINGS else made
    for key, declared in options_of(name).values():
        computed = isinstance(declared.schema, Expression) or declared.schema == Time()
        if computed and key != "into":
            assert holder[key].called, key


FILED = """
seed: 4
globals: {meals: 0}
kinds:
  - kind: villager
    fields:
      hunger: 50
      wood: {type: int}
      warm: false
      mood: {one_of: [calm, cross]}
      word: hello
      route: [[0, 0], [4, 1]]
    body: {speed: 6, radius: 0.3, avoid: {neighbours: 4}}
    each_tick: {hunger: hunger + 20 * dt}
    tasks:
      rest: {parameters: {time: 1}, wait: time}
      stroll: {fields: {laps: 0}, sequence: [{add: {laps: 1}}, {timeout: 200ms, run: {patrol: route}}]}
    brain:
      chart:
        states:
          Eat:
            run:
              utility:
                offers_within: 30
                actions:
                  - name: idle
                    run: {use: rest, with: {time: 100ms}}
                    considerations: [{input: hunger, max: 99, curve: {soft_leak: {inverse: Square}, gain: 0.1}}]
            transitions: [{to: Work, after: 1500ms}]
          Work:
            run:
              goap:
                goals: [{name: heat, want: warm}]
                actions:
                  - {name: chop, deltas: {wood: 1}, run: {wait: "uniform(0, 0.2)"}}
                  - {name: burn, when: wood > 1, effects: {warm: true}}
            transitions: [{to: Play, when: warm}]
          Play:
            run:
              htn:
                select:
                  - [{check: hunger > 500}, {emit: starving}]
                  - [{force: success, run: {use: stroll}}, {pause: true}, {set: {mood: cross, word: {text: bye}}}]
            transitions: [{to: Done, result: success}]
          Done:
            run:
              switch: mood
              cases: {cross: {if: warm, then: {wander: 3}, else: {wait: {until: warm}}}}
  - kind: table
    offers:
      - {name: eat, claim: 2, run: [{move_to: target, within: 1}, {set: {hunger: 0}}, {add: {globals.meals: 1}}]}
spawn:
  - {kind: villager, count: 5, fields: {pos: "vec2(uniform(0, 5), index)"}}
  - {kind: table}
"""


def village():
    tired = b.consideration("hunger", max=99, curve=b.soft_leak(b.inverse("Square"), 0.1))
    idle = b.action("idle", b.use("rest", with_={"time": "100ms"}), considerations=[tired])
    work = b.goap(
        goals=[b.goal("heat", "warm")],
        actions=[
            b.goap_action("chop", b.wait("uniform(0, 0.2)"), deltas={"wood": 1}),
            b.goap_action("burn", when="wood > 1", effects={"warm": True}),
        ],
    )
    games = b.select(
        [b.check("hunger > 500"), b.emit("starving")],
        [b.force("success", b.use("stroll")), b.pause(), b.set(mood="cross", word=b.text("bye"))],
    )
    states = {
        "Eat": b.state(
            run=b.utility(idle, offers_within=30), transitions=[b.transition("Work", after="1500ms")]
        ),
        "Work": b.state(run=work, transitions=[b.transition("Play", when="warm")]),
        "Play": b.state(run=b.htn(games), transitions=[b.transition("Done", result="success")]),
        "Done": b.state(
            run=b.switch("mood", cases={"cross": b.if_("warm", b.wander(3), else_=b.wait(until="warm"))})
        ),
    }
    villager = b.kind(
        "villager",
        fields={
            "hunger": 50,
            "wood": b.field("int"),
            "warm": False,
            "mood": b.field(one_of=["calm", "cross"]),
            "word": "hello",
            "route": [[0, 0], [4, 1]],
        },
        body=b.body(6, radius=0.3, avoid=b.avoid(neighbours=4)),
        each_tick={"hunger": "hunger + 20 * dt"},
        tasks={
            "rest": b.task(b.wait("time"), parameters={"time": 1}),
            "stroll": b.task([b.add(laps=1), b.timeout("200ms", b.patrol("route"))], fields={"laps": 0}),
        },
        brain=b.chart(states=states),
    )
    meal = [b.move_to("target", within=1), b.set(hunger=0), b.add({"globals.meals": 1})]
    return b.scenario(
        seed=4,
        globals={"meals": 0},
        kinds=[villager, b.kind("table", offers=[b.action("eat", meal, claim=2)])],
        spawn=[b.spawn("villager", 5, fields={"pos": "vec2(uniform(0, 5), index)"}), b.spawn("table")],
    )


def test_a_built_scenario_is_its_file_and_runs_alike(tmp_path):
    assert village() == YAML(typ="safe", pure=True).load(FILED)
    (file := tmp_path / "village.yaml").write_text(FILED)
    filed, made = gp.load_scenario(file), gp.load_scenario(village())
    for _ in range(200):
        filed.step()
        made.step()
        assert made.checksum() == filed.checksum()
    assert len(made.entities(state="Done")) == 5
    assert made.globals.meals > 0


def test_the_typed_game_runs():
    world = play()
    world.step(2)
    assert [list(guard.states) for guard in world.entities("guard")] == [["Calm"]] * 3
