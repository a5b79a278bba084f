import copy
import json
import random

import pytest
from ruamel.yaml import YAML
from support import shared

import gumption as gp

SYNTAXES = {
    "yaml": """
kind: ant
fields: {hp: 3, home: [1, 2], mood: {one_of: [calm, angry]}}
brain:
  - wait: 50ms
  - set: {hp: "hp + uniform(0, 1)", mood: angry}
""",
    "json": """{"brain": [{"wait": "50ms"}, {"set": {"hp": "hp + uniform(0, 1)", "mood": "angry"}}],
"kind": "ant", "fields": {"mood": {"one_of": ["calm", "angry"]}, "hp": 3.0, "home": [1, 2]}}""",
    "toml": """
brain = [{wait = "50ms"}, {set = {hp = "hp + uniform(0, 1)", mood = "angry"}}]
[fields]
hp = 3
home = [1, 2]
mood.one_of = ["calm", "angry"]
""",
    "ron": """(kind: "ant", fields: {"hp": 3, "home": (1, 2), "mood": (one_of: ["calm", "angry"])},
brain: [(wait: "50ms"), (set: {"hp": "hp + uniform(0, 1)", "mood": "angry"})])""",
}


def test_every_syntax_gives_one_checksum(tmp_path):
    for suffix, text in SYNTAXES.items():
        (tmp_path / f"ant.{suffix}").write_text(text)
    checksums = set()
    for definition in (*tmp_path.iterdir(), json.loads(SYNTAXES["json"])):
        world = gp.World()
        ants = world.spawn_many(world.load(definition), 5)
        world.step(20)
        assert len(set(ants["hp"])) == 5
        checksums.add(world.checksum())
    assert len(checksums) == 1


@pytest.fixture
def nest(tmp_path):
    (tmp_path / "kinds").mkdir()
    (tmp_path / "kinds/grow.yaml").write_text("add: {n: 1}")
    (tmp_path / "kinds/ant.yaml").write_text("fields: {n: 0}\nbrain: {use: grow.yaml}")
    (tmp_path / "nest.yaml").write_text("""
seed: 4
tick_rate: 10
kinds: [kinds/ant.yaml]
spawn:
  - {kind: ant, count: 3, fields: {n: index}}
  - {kind: ant, fields: {n: size()}}
""")
    return tmp_path / "nest.yaml"


def sized(world):
    world.function("size")(lambda me: 50)


def test_a_scenario_finds_files_beside_the_file_that_names_them(nest):
    world = gp.load_scenario(nest, setup=sized, seed=5)
    world.step()
    assert (world.entities()["n"].tolist(), world.seed, world.tick_rate) == ([1, 2, 3, 51], 5, 10)


def test_a_count_is_shared_among_the_kinds_spawns(nest):
    world = gp.load_scenario(nest, setup=sized, counts={"ant": 8})
    assert world.entities()["n"].tolist() == [0, 1, 2, 3, 4, 5, 50, 50]
    for counts in ({"aunt": 1}, {"ant": -1}, {"ant": 1.5}, {"ant": True}):
        with pytest.raises(gp.UsageError):
            gp.load_scenario(nest, setup=sized, counts=counts)


def test_a_spawn_names_the_function_that_setup_did_not_register(nest):
    with pytest.raises(gp.DefinitionError, match=r"nest.yaml:7:.*size"):
        gp.load_scenario(nest)


def test_a_scenarios_mistakes_are_reported_together(tmp_path):
    (path := tmp_path / "s.yaml").write_text("""kinds: [{kind: ant, fields: {hp: 1}, brain: {check: hpp > 1}}]
spawn:
  - {kind: aunt}
  - {kind: ant, fields: {hpp: 2}}
  - {kind: and}
""")
    with pytest.raises(gp.DefinitionError) as caught:
        gp.load_scenario(path)
    assert [problem.line for problem in caught.value.problems] == [1, 3, 4, 5]


def test_a_scenario_that_spawns_more_than_a_world_holds_is_refused_before_it_spawns():
    with pytest.raises(gp.DefinitionError, match=r"spawn\[1\].count: a world holds at most"):
        gp.load_scenario({"kinds": [{"kind": "a"}], "spawn": [{"kind": "a", "count": 2**23}] * 2})


def refusal(tmp_path, text):
    """Also checks that the world goes on as if the load had never been tried."""
    (path := tmp_path / "bad.yaml").write_text(f"kind: bad\nglobals: {{extra: 1}}\n{text}\n")
    world, twin = gp.World(), gp.World()
    for each in (world, twin):
        each.load(
            {"kind": "old", "fields": {"n": 0}, "globals": {"alarm": False}, "brain": {"add": {"n": 1}}}
        )
        each.spawn("old")
    with pytest.raises(gp.DefinitionError) as caught:
        world.load(path)
    assert (world.kinds, dict(world.globals)) == (["old"], {"alarm": False})
    for each in (world, twin):
        each.spawn(each.load({"kind": "bad"}))
        each.step()
    assert world.checksum() == twin.checksum()
    return caught.value.problems


@pytest.mark.parametrize(
    ("text", "column", "cause", "hint"),
    [
        ("feilds: {}", 1, 'no key "feilds"', 'Did you mean "fields"'),
        ("brain: {chek: true}", 9, "chek", 'Did you mean "check"'),
        ("brain: {check: poss.x > 1}", 16, "poss", 'Did you mean "pos"'),
        ("fields: [hp]", 9, "expected a mapping", "hp: 100"),
        ("fields: {a: {type: integer}}", 20, "integer", "int"),
        ("fields: {a: {type: }}", 13, "needs `type` or `one_of`", "{type: int}"),
        ("fields: {a: {one_of: [1]}}", 23, "expected a name", "quotes"),
        ("fields: {a: {type: int, default: 1.5}}", 13, '"a" takes int', ""),
        ("fields: {a: {one_of: [calm], default: clam}}", 13, "clam", 'Did you mean "calm"'),
        ("fields: {a: {type: int, default: Mr. X}}", 13, "'Mr. X'", ""),
        ("fields: {dt: 1}", 10, "reserved", "something else"),
        ("fields: {pos: [1, 2, 3]}", 15, "built in", "dimensions"),
        ("fields: {a: 1, a: 2}", 16, 'duplicate key "a"', "rename"),
        ("think_every: {normal: 1s, 8: 2s}", 27, "same level", "Keep one"),
        ("brain: {use: bad.yaml}", 14, "bad.yaml -> bad.yaml", "Remove"),
        ("brain: {use: bat.yaml}", 14, "no file", 'Did you mean "bad.yaml"'),
        (f"action_sets: [{'x' * 300}/a.yaml]", 15, "no file", ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_says_where_why_and_what_to_do(tmp_path, text, column, cause, hint):
    (problem,) = refusal(tmp_path, text)
    assert (problem.file, problem.line, problem.column) == (str(tmp_path / "bad.yaml"), 3, column)
    assert cause in problem.message
    assert hint in problem.hint


def test_a_files_mistakes_are_reported_together(tmp_path):
    text = "tag: a\nfields: {hp: {type: flot}}\nbrain:\n  - check: amo > 1\n  - wait: [1]\n  - use: no.yaml"
    assert [problem.line for problem in refusal(tmp_path, text)] == [3, 4, 6, 7, 8]


def test_definitions_that_clash_with_loaded_ones_are_refused():
    world = gp.World(globals={"alarm": False})
    world.load({"kind": "a"})
    for definition, cause in (
        ({"kind": "a"}, "already loaded"),
        ({"kind": "b", "globals": {"alarm": 1}}, "float here, and bool"),
        ({"kind": "b", "globals": {"alarm": {"type": "bool", "default": 3}}}, "takes bool"),
        ({"spawn": []}, "is a scenario"),
        ("no such file.yaml", "no such file.yaml"),
    ):
        with pytest.raises(gp.DefinitionError, match=cause):
            world.load(definition)


ODDITIES = [
    *(None, True, 0, -1, 3, 1.5, 1e308, 10**400, float("nan"), float("inf")),
    *("", " ", "x", "pos", "lod", "none", "target", "1 +", "1 / 0", "2s", "a.yaml", "\0", "\ud800"),
    *([], {}, [[]], [None], [1, 2], ["a"], {"type": None}, {"type": "object"}, {"type": "list", "of": "int"}),
]


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def mutated(original, rng):
    structure = copy.deepcopy(original)
    for _ in range(rng.randint(1, 3)):
        spots = list(places(structure))
        (parent, key), (donor, other) = rng.choice(spots), rng.choice(spots)
        value = copy.deepcopy(rng.choice([donor[other], rng.choice(ODDITIES)]))
        if (roll := rng.random()) < 0.15 and len(spots) > 20:
            del parent[key]
        elif roll < 0.35 and isinstance(parent, dict):
            parent[rng.choice([str(other), "pos", "lod", "pawn", "velocity", "when", "name"])] = value
        else:
            parent[key] = value
        if not structure:
            break
    return structure


def load_and_step(structure, name):
    if name == "village":
        world = gp.load_scenario(structure)
    else:
        world = gp.World()
        world.spawn_many(world.load(structure), 2)
    list(world.step(2))


def example(name):
    structure = YAML(typ="safe").load(shared(f"examples/{name}.yaml"))
    for entry in structure.get("spawn", ()):
        entry["count"] = 2
    return structure


@pytest.mark.parametrize("name", ["tree", "utility", "village"])
def test_a_mutated_example_runs_or_raises_a_definition_error(name):
    original, rng, refused = example(name), random.Random(1), 0
    for _ in range(80):
        try:
            load_and_step(mutated(original, rng), name)
        except gp.DefinitionError:
            refused += 1
    assert 0 < refused < 80
