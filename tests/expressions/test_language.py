import math
import re

import pytest

import gumption as gp
from gumption.expressions.functions import FUNCTIONS

INT, ENTITY = {"type": "int"}, {"type": "entity"}
MOOD = {"one_of": ["calm", "angry", "very sad"]}
FIELDS = {
    "x": -2.5,
    "hp": 10,
    "n": {"type": "int", "default": 7},
    "v": [3, 4],
    "alert": True,
    "title": "a # b",
    "mood": MOOD,
    "foe": ENTITY,
    "xs": {"type": "list", "of": "float", "default": [4, 1, 7]},
    "empty": {"type": "list", "of": "float"},
    "route": [[1, 2], [3, 6]],
    "seasons": {"type": "list", "one_of": ["dry", "wet"], "default": ["wet"]},
    "squad": {"type": "list", "of": "entity"},
}
NO_VALUE = object()


def evaluate(text, declared):
    """The squad has two living members, with 20 and 40 hp, and between them one that is gone."""
    world = gp.World(tick_rate=50)
    brain = [{"set": {"out": text}}, {"set": {"done": True}}]
    world.load({"kind": "a", "fields": {**FIELDS, "out": declared, "done": False}, "brain": brain})
    world.load({"kind": "b", "fields": {"hp": 0}})
    squad = world.spawn_many("b", 3, hp=[20, 30, 40], pos=[(0, 2), (9, 9), (4, 0)])
    me = world.spawn("a", squad=squad, foe=squad[1])
    squad[1].despawn()
    world.step()
    return me.out if me.done else NO_VALUE


FLOATS = {
    "abs(x)": 2.5, "float(alert)": 1, "clamp(x, -1, 1)": -1, "sqrt(hp)": math.sqrt(10),
    "exp(x)": math.exp(-2.5), "log(hp)": math.log(10), "sin(x)": math.sin(-2.5), "cos(x)": math.cos(-2.5),
    "tan(x)": math.tan(-2.5), "tanh(x)": math.tanh(-2.5), "atan2(x, hp)": math.atan2(-2.5, 10),
    "radians(hp)": math.radians(10), "degrees(pi)": 180, "lerp(hp, 20, 0.25)": 12.5, "hp ** x": 10**-2.5,
    "n ** -1": 1 / 7, "min(hp, x, 0)": -2.5, "max(xs)": 7, "sum(xs)": 12, "sum(empty)": 0, "mean(xs)": 4,
    "mean(squad.hp)": 30, "min(squad.hp)": 20, "squad[1].hp": 40, "squad.hp[-1]": 40, "xs[-1]": 7,
    "sum(route.y)": 8, "route[1].x": 3, "length(v)": 5, "dot(v, [2, 1])": 10, "distance(v)": 5,
    "distance(squad[0], [0, 5])": 3, "vec3(1, 2, x).z": -2.5, "dt": 0.02, "me.hp": 10, "1 // 0.1": 9,
    "-hp // inf": -1, "hp / 0": math.inf, "[10, 20, 30][n - 6]": 20, "hp  # health\n + 1  # bonus": 11,
}  # fmt: skip
INTS = {
    "bit_and(n, -2)": 6, "bit_or(n, 8)": 15, "bit_xor(n, -1)": -8,
    "sign(x)": -1, "floor(x)": -3, "ceil(x)": -2, "round(x)": -2, "int(x)": -2, "n // -2": -4, "n % -2": -1,
    "n ** 18": 7**18, "n ** 0": 1, "(2 ** 53 - n) // 1": 2**53 - 7, "len(xs)": 3, "len(squad)": 2,
    "len([1, 2])": 2, "len([me, foe, none])": 1, "alert + alert": 2, "tick": 0, "randint(n, n)": 7,
    "len(xs if alert else [])": 3, "nearby(b, 2)": 1,
}  # fmt: skip
TRUTHS = [
    "mood == calm", "calm == mood", "mood != 'very sad'", "mood in [angry, calm]", "mood not in {angry}",
    "title == 'a # b'", "title != mood", "wet in seasons", "dry not in seasons", "seasons == [wet]",
    "(calm if x > 0 else angry) != mood", "7 in xs", "0 not in xs", "xs == [4, 1, 7]", "[4, 1, 7] == xs",
    "empty == []", "squad != []", "[3, 6] in route", "squad[0] in squad", "foe not in squad", "not foe",
    "foe == none", "foe is none", "foe in [me, none]", "foe == none or foe.hp < 5", "any(squad)",
    "all([alert, hp > 1])", "not any([false, x > 0])",
    "chance(1)", "not chance(0)", "0 <= random() < 1", "2 <= uniform(2, 3) < 3", "nearest(b) == squad[0]",
]  # fmt: skip
VECTORS = {
    "normalize(v)": (0.6, 0.8), "normalize(pos)": (0, 0), "-v / 2": (-1.5, -2), "mean(squad.pos)": (2, 1),
    "sum(route)": (4, 8), "lerp(pos, v, 0.5)": (1.5, 2), "vec2(n, x)": (7, -2.5),
}  # fmt: skip


@pytest.mark.parametrize(("text", "value"), FLOATS.items())
def test_floats(text, value):
    assert evaluate(text, 0) == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(("text", "value"), INTS.items())
def test_ints_are_exact(text, value):
    assert evaluate(text, INT) == value


@pytest.mark.parametrize("text", TRUTHS)
def test_conditions(text):
    assert evaluate(text, False) is True


@pytest.mark.parametrize(("text", "value"), VECTORS.items())
def test_vectors(text, value):
    assert tuple(evaluate(text, [9, 9])) == value


@pytest.mark.parametrize(
    ("text", "declared", "value"),
    [
        ("angry if alert else calm", MOOD, "angry"),
        ({"text": "very sad"}, MOOD, "very sad"),
        ("mood", "", "calm"),
        ({"text": "it's {x}"}, "", "it's {x}"),
        ("[hp, n]", FIELDS["empty"], [10, 7]),
        ("[1] if x > 0 else xs", FIELDS["empty"], [4, 1, 7]),
        ([], FIELDS["xs"], []),
        (["v", [0, "hp"]], FIELDS["route"], [(3, 4), (0, 10)]),
    ],
)
def test_text_and_lists_are_written(text, declared, value):
    assert evaluate(text, declared) == value


@pytest.mark.parametrize(
    "text",
    [
        "foe.hp", "not foe.hp > 0", "1 not in [foe.hp]", "xs[3]", "xs[-4]", "squad[2].hp", "mean(empty)",
        "min(empty)", "squad[0].n", "distance(foe)", "sum([foe.hp, 1])", "randint(n, 0)", "xs[n // 0]",
    ],
)  # fmt: skip
def test_what_is_missing_has_no_value(text):
    assert evaluate(f"float({text})", 0) is NO_VALUE


@pytest.mark.parametrize("text", ["n // 0", "n % 0", "int(inf)", "n ** 19", "round(inf - inf)"])
def test_an_int_field_refuses_what_it_cannot_hold(text):
    assert evaluate(text, INT) is NO_VALUE


def test_every_function_is_tested():
    called = set(re.findall(r"(\w+)\(", " ".join([*FLOATS, *INTS, *TRUTHS, *VECTORS])))
    tested_elsewhere = {"in_state", "signalled", "walkable", "line_of_sight", "path_length", "marker"}
    tested_elsewhere |= {"influence", "terrain", "claimed", "claims", "claimant", "reserved"}
    tested_elsewhere |= {"sees", "remembers", "last_pos", "awareness_of", "is_hostile", "remembered"}
    tested_elsewhere |= {"keys", "values", "max_key", "min_key"}
    tested_elsewhere |= {"count", "best", "reachable", "attitude", "signal"}
    tested_elsewhere |= {"join_text", "text_to_number", "times_written"}
    assert FUNCTIONS.keys() - tested_elsewhere <= called


@pytest.mark.parametrize(
    ("duration", "ticks"),
    [("0.1s", 6), ("250ms", 15), ("3 ticks", 3), ("0.01min", 36), (0.05, 3), ("hp / 100", 6), ("-hp", 0)],
)
def test_durations_round_up_to_ticks(duration, ticks):
    world = gp.World()
    world.load(
        {"kind": "a", "fields": {"hp": 10, "at": -1}, "brain": [{"wait": duration}, {"set": {"at": "tick"}}]}
    )
    me = world.spawn("a")
    world.step(ticks + 1)
    assert me.at == ticks
