"""Random expressions, run for a crowd by the engine and one agent at a time by plain Python."""

import math
import operator
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gumption as gp

FLOATS = [0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 0.1, 7.0, 1e300, math.inf, -math.inf, math.nan]
FIELDS = {
    "x": 0,
    "y": 0,
    "n": {"type": "int"},
    "flag": False,
    "v": [0, 0],
    "foe": {"type": "entity"},
    "xs": {"type": "list", "of": "float", "max": 3},
    "done": False,
}


class Missing(Exception):
    pass


def foe(me):
    if me["foe"] is None:
        raise Missing
    return me if me["foe"] is me["before"] else me["foe"]


def item(xs, index):
    if not -len(xs) <= index < len(xs):
        raise Missing
    return xs[int(index)]


def divide(a, b):
    with np.errstate(all="ignore"):
        return float(np.float64(a) / b)


def whole(function):
    return lambda a: float(function(a)) if math.isfinite(a) else a


def leaf(text, function):
    return st.just((text, function))


def field(name):
    return leaf(name, lambda me: me[name]) | leaf(f"foe.{name}", lambda me: foe(me)[name])


def strict(template, function, *parts):
    """Every operand is worked out."""
    return lazy(template, lambda me, *fs: function(*[f(me) for f in fs]), *parts)


def lazy(template, function, *parts):
    return st.tuples(*parts).map(
        lambda drawn: (
            f"({template.format(*(text for text, _ in drawn))})",
            lambda me: function(me, *(f for _, f in drawn)),
        )
    )


def opaque(strategy):
    """Hypothesis would otherwise spell out every level of the grammar in its notes."""
    return st.composite(lambda draw: draw(strategy))()


def languages(depth):
    """Strategies of (text, meaning) for ints, floats, conditions and vectors."""
    ints = field("n") | st.integers(-3, 3).map(lambda k: (f"({k})", lambda me: float(k)))
    ints |= leaf("len(xs)", lambda me: float(len(me["xs"])))
    constants = st.sampled_from(FLOATS).map(
        lambda k: (f"({k})".replace("nan", "inf - inf"), lambda me: k),
    )
    floats = st.one_of(field("x"), field("y"), constants)
    truths = field("flag") | leaf("foe != none", lambda me: me["foe"] is not None).map(
        lambda pair: (f"({pair[0]})", pair[1])
    )
    vectors = field("v")
    if not depth:
        return ints, floats, truths, vectors
    i, f, b, v = map(opaque, languages(depth - 1))

    def either(kind):
        return lazy("{1} if {0} else {2}", lambda me, c, yes, no: yes(me) if c(me) else no(me), b, kind, kind)

    signs = {"+": operator.add, "-": operator.sub, "*": operator.mul}
    orders = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
    orders |= {"==": operator.eq, "!=": operator.ne}
    ints = st.one_of(i, either(i), *(strict(f"{{}} {s} {{}}", op, i, i) for s, op in signs.items()))
    floats = st.one_of(
        f,
        either(f),
        *(strict(f"{{}} {s} {{}}", op, f, f | i) for s, op in signs.items()),
        # Adding 0.0 hides the sign of a zero, which an int does not have in Python.
        strict("{} / ({} + 0.0)", lambda a, c: divide(a, c + 0.0), f, f),
        strict("{} % {}", lambda a, c: a % c if c else math.nan, f, f),
        strict("{} // {}", lambda a, c: a // c if c else math.nan, f, f),
        strict("-{}", operator.neg, f),
        strict("abs({})", abs, f),
        strict("min({}, {})", min, f, f),
        strict("max({}, {})", max, f, f),
        strict("clamp({}, {}, {})", lambda a, low, high: min(max(a, low), high), f, f, f),
        strict("sqrt({})", lambda a: math.sqrt(a) if a >= 0 else math.nan, f),
        *(strict(f"{g.__name__}({{}})", whole(g), f) for g in (math.floor, math.ceil, round, int)),
        strict("{}.y", lambda a: a[1], v),
        strict("dot({}, {})", lambda a, c: a[0] * c[0] + a[1] * c[1], v, v),
        lazy("xs[{}]", lambda me, k: item(me["xs"], k(me)), i),
        lazy("foe.xs[{}]", lambda me, k: item(foe(me)["xs"], k(me)), i),
    )
    truths = st.one_of(
        b,
        either(b),
        *(strict(f"{{}} {s} {{}}", op, f | i, f | i) for s, op in orders.items()),
        lazy("{} < {} <= {}", lambda me, a, c, d: a(me) < c(me) <= d(me), f, f, f),
        lazy("{} and {}", lambda me, a, c: a(me) and c(me), b, b),
        lazy("{} or {}", lambda me, a, c: a(me) or c(me), b, b),
        strict("not {}", operator.not_, b),
        strict("{} not in [{}, {}]", lambda a, c, d: a != c and a != d, f, f, f),
        lazy("{} in xs", lambda me, a: (lambda k: any(k == x for x in me["xs"]))(a(me)), f),
    )
    vectors = st.one_of(
        v,
        either(v),
        strict("vec2({}, {})", lambda a, c: (a, c), f, f),
        strict("{} - {}", lambda a, c: (a[0] - c[0], a[1] - c[1]), v, v),
        strict("{} * {}", lambda k, a: (k * a[0], k * a[1]), f, v),
    )
    return ints, floats, truths, vectors


INTS, NUMBERS, TRUTHS, VECTORS = map(opaque, languages(3))
WRITES = st.one_of(
    st.tuples(st.just(name), kind)
    for name, kind in {"x": NUMBERS, "y": NUMBERS, "n": INTS, "flag": TRUTHS, "v": VECTORS}.items()
)
SETS = st.lists(WRITES, min_size=1, max_size=3, unique_by=lambda write: write[0])


def crowd_and_model(world, size):
    """Of 330, the first chunk has no gaps, and the second has."""
    pick = random.Random(1)
    columns = {
        "x": pick.choices(FLOATS, k=size),
        "y": pick.choices(FLOATS, k=size),
        "n": pick.choices(range(-3, 4), k=size),
        "flag": pick.choices([True, False], k=size),
        "v": [tuple(pick.choices(FLOATS, k=2)) for _ in range(size)],
        "xs": [pick.choices(FLOATS, k=pick.randrange(4)) for _ in range(size)],
    }
    crowd = list(world.spawn_many("a", size, **columns))
    model = [{name: column[i] for name, column in columns.items()} for i in range(size)]
    gone = range(size - size * 7 // 33, size, 3)
    for i, me in enumerate(model):
        other = pick.choice([None, i, pick.choice(gone), pick.randrange(size), pick.randrange(size)])
        crowd[i].foe = None if other is None else crowd[other]
        me.update(n=float(me["n"]), done=False, foe=None if other is None or other in gone else model[other])
    for i in gone:
        crowd[i].despawn()
    return [me for i, me in enumerate(model) if i not in gone]


def think(before, first, check, second):
    me = {**before, "before": before}
    try:
        for step in (first, check, second):
            if step is check:
                if not check[1](me):
                    return me
                continue
            trial = dict(me)
            for name, (_, meaning) in step:
                trial[name] = meaning(trial)
            me = trial
    except Missing:
        return me
    return {**me, "done": True}


# Up to 32 agents have a machine of their own, with a separate loop for up to 4.
@pytest.mark.parametrize("size", [5, 33, 330])
@settings(max_examples=60)
@given(SETS, TRUTHS, SETS)
def test_a_crowd_computes_what_python_does_for_each_agent(size, first, check, second):
    sets = [{"set": {name: text for name, (text, _) in step}} for step in (first, second)]
    world = gp.World()
    brain = [sets[0], {"check": check[0]}, sets[1], {"set": {"done": True}}]
    world.load({"kind": "a", "fields": FIELDS, "brain": brain})
    expected = [think(me, first, check, second) for me in crowd_and_model(world, size)]
    world.step()
    for name in ("done", "x", "y", "n", "flag", "v"):
        np.testing.assert_array_equal(world.entities("a")[name], [me[name] for me in expected], str(brain))
