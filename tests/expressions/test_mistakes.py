import os
import random

import pytest

import gumption as gp
from gumption.expressions.functions import FUNCTIONS

FIELDS = {
    "hp": 1,
    "n": {"type": "int"},
    "alert": False,
    "title": "",
    "up": [0, 0, 1],
    "mood": {"one_of": ["calm", "angry"]},
    "foe": {"type": "entity"},
    "thing": {"type": "object"},
    "route": [[1, 2]],
    "ns": {"type": "list", "of": "int", "max": 2, "default": [1]},
    "squad": {"type": "list", "of": "entity", "max": 2},
}


def problems(node):
    with pytest.raises(gp.DefinitionError) as caught:
        gp.World().load({"kind": "a", "fields": FIELDS, "brain": node})
    return caught.value.problems


def test_a_files_mistakes_come_together_with_place_cause_and_suggestion(tmp_path):
    path = tmp_path / "guard.yaml"
    lines = [
        "fields: {health: 1, mood: {one_of: [calm, angry]}}",
        "brain:",
        "  - check: 1 < helth",
        "  - check: \"'é' != 'e' and mood == angy\"",
        "  - check: health > 1 && true",
        "  - set: {heath: 1, pos: [0, helt]}",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    world = gp.World()
    with pytest.raises(gp.DefinitionError) as caught:
        world.load(path)
    expected = [
        (3, "helth", "unknown name", '"health"'),
        (4, "angy", "unknown name", '"angry"'),
        (5, "& true", "not an expression", "`and`"),
        (6, "heath", "no field", '"health"'),
        (6, "helt]", "unknown name", '"health"'),
    ]
    for problem, (line, word, cause, hint) in zip(caught.value.problems, expected, strict=True):
        assert (problem.file, problem.line, problem.column) == (
            str(path),
            line,
            lines[line - 1].index(word) + 1,
        )
        assert cause in problem.message
        assert hint in problem.hint
    assert world.kinds == []


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ({"check": "hp"}, "expected a condition, not a float"),
        ({"check": "hp = 1"}, "Write == to compare"),
        ({"check": "hp ^ 2 > 1"}, "no bitwise operators"),
        ({"check": "mood == 'sad'"}, '"sad" is not one_of [calm, angry]'),
        ({"check": "-title"}, "- needs a number"),
        ({"check": "pos.z > 0"}, 'a vec2 has no "z"'),
        ({"check": "clamp(hp) > 0"}, "Write clamp(x, low, high)"),
        ({"check": "squad.hp > 0"}, "Use sum()"),
        ({"check": "sum([pos, 1]) == pos"}, "must have one type"),
        ({"check": "n in ns == true"}, "cannot be chained"),
        ({"check": "squad == squad"}, "cannot be compared"),
        ({"check": "thing == none"}, "Only Python can use it"),
        ({"check": "globals.alarm"}, 'no global "alarm"'),
        ({"check": "hp" + " + 1" * 200}, "nests deeper"),
        ({"check": "hp + " * 2000 + "1"}, "longer than"),
        ({"set": {"n": 10**5000}}, "at most 2**53"),
        ({"set": {"n": "hp"}}, "Use int()"),
        ({"set": {"title": "hello"}}, "{text: hello}"),
        ({"set": {"ns": [1, 2, 3]}}, "Raise its `max`"),
        ({"set": {"route.x": 1}}, "Write the whole list"),
        ({"set": {"ns[0] + 1": 1}}, "not something that can be written"),
        ({"add": {"alert": True}}, "only numbers and vectors"),
        ({"wait": "2 hours"}, "not a unit of time"),
        ({"wait": "-2s"}, "0 or more"),
        ({"wait": "9" * 400 + "s"}, "finite"),
    ],
)
def test_a_mistake_is_explained_once(node, words):
    (problem,) = problems(node)
    assert words in str(problem)


@pytest.mark.parametrize(
    "text",
    [
        "open({}, 'w').close()",
        "__import__('os').mkdir({})",
        "(lambda: open({}, 'w'))()",
        "[open({}, 'w') for x in ns]",
    ],
)
def test_python_in_a_file_is_refused_and_never_run(text, tmp_path):
    assert problems({"check": text.format(repr(str(tmp_path / "made")))})
    assert os.listdir(tmp_path) == []


def test_deep_nesting_is_compiled_once_a_level():
    text = "len([" * 25 + "hp" + "])" * 25
    world = gp.World()
    world.load({"kind": "a", "fields": FIELDS, "brain": {"set": {"n": text}}})
    me = world.spawn("a")
    world.step()
    assert me.n == 1


ATOMS = [
    *FIELDS,
    "pos",
    "me",
    "none",
    "true",
    "calm",
    "a",
    "0",
    "2",
    "-1",
    "0.5",
    "inf",
    "'x'",
    "[]",
    "(n // 0)",
]
ATOMS += ["globals.g", "f()", "foe.later"]
FORMS = [
    f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "**", "<", "==", "in", "and", "or")
]
FORMS += [
    "(-{})",
    "(not {})",
    "({} if {} else {})",
    "[{}]",
    "[{}, {}]",
    "{}[{}]",
    "f({})",
    "({} < {} == {})",
] * 2


def nonsense(pick, depth):
    if not depth or pick.random() < 0.25:
        return pick.choice(ATOMS)
    parts = [nonsense(pick, depth - 1) for _ in range(3)]
    if (roll := pick.random()) < 0.2:
        return f"({parts[0]}).{pick.choice([*FIELDS, 'x', 'pos'])}"
    if roll < 0.5:
        function = pick.choice(list(FUNCTIONS.values()))
        return f"{function.name}({', '.join(parts[: pick.randint(1, function.parameters.count(',') + 1)])})"
    return pick.choice(FORMS).format(*parts)


def survives(pick):
    """Whether a random node loaded and ran. Anything but a clear refusal is raised."""
    text, place = nonsense(pick, pick.randint(1, 3)), pick.choice([*FIELDS, nonsense(pick, 1)])
    nodes = [{"check": text}, {"check": f"f({text})"}, {"set": {place: text}}, {"add": {place: text}}]
    node = pick.choice([*nodes, {"wait": text}, {"do": "act", "with": {"value": text}}])
    world = gp.World(globals={"g": 1})
    world.function("f")(lambda me, *_: None)
    world.action("act")(lambda me, target, value: None)
    try:
        world.load({"kind": "a", "fields": FIELDS, "brain": node})
        world.prepare()
    except gp.DefinitionError:
        return False
    first = world.spawn("a")
    second = world.spawn("a", foe=first, squad=[first])
    try:
        world.step(2)
        for name in FIELDS:
            first[name], second[name]
    except Exception as error:
        raise AssertionError(node) from error
    return True


def test_nonsense_is_refused_at_load_or_runs_without_raising():
    pick = random.Random(1)
    assert sum(survives(pick) for _ in range(800)) > 80
