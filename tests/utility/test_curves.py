import math

import numpy as np
import pytest
from utility.builders import action, world_with

import gumption as gp

TS = [0, 0.1, 0.25, 0.3, 0.5, 0.5 + 1e-10, 0.5 + 1e-8, 0.75, 0.999, 1]


def peak(t):
    return 1 - abs(2 * t - 1)


def gauss(t):
    return 2 * peak(t) ** 2 if peak(t) < 0.5 else 1 - 2 * (1 - peak(t)) ** 2


NAMED = {
    "ConstZero": lambda t: 0,
    "ConstMax": lambda t: 1,
    "ConstHalf": lambda t: 0.5,
    "AtLeast": lambda t: t >= 1,
    "LessThan": lambda t: t < 1,
    "Equals": lambda t: abs(t - 0.5) <= 1e-9,
    "NotEquals": lambda t: abs(t - 0.5) > 1e-9,
    "Linear": lambda t: t,
    "AntiLinear": lambda t: 1 - t,
    "Linear25%SoftLeak": lambda t: 0.25 + 0.75 * t,
    "AntiLinear25%SoftLeak": lambda t: 1 - 0.75 * t,
    "Square": lambda t: t * t,
    "AntiSquare": lambda t: 1 - t * t,
    "ExponentialIn": lambda t: (2 ** (10 * t) - 1) / 1023,
    "AntiExponentialIn": lambda t: 1 - (2 ** (10 * t) - 1) / 1023,
    "Triangle": peak,
    "AntiTriangle": lambda t: 1 - peak(t),
    "QuadGauss": gauss,
    "AntiQuadGauss": lambda t: 1 - gauss(t),
}
PARAMETRIC = {
    "Linear": lambda z, m, k: m * z,
    "Polynomial": lambda z, m, k: m * math.pow(z, k),
    "Logistic": lambda z, m, k: m / (1 + math.exp(-10 * k * (z - 0.5))),
    "Logit": lambda z, m, k: m * math.log(z / (1 - z)) / 5 + 0.5,
    "Normal": lambda z, m, k: m * math.exp(-30 * k * (z - 0.5) ** 2),
    "Sine": lambda z, m, k: 0.5 * m * math.sin(2 * math.pi * z) + 0.5,
}


def scores(curve, xs=TS, world=None, **limits):
    world = world_with(action("a", {"input": "x", "curve": curve, **limits}), fields={"x": 0}, world=world)
    return [decision.score for decision in world.spawn_many("agent", len(xs), x=np.array(xs, float)).decide()]


def expected(curve):
    return pytest.approx([min(max(float(curve(t)), 0), 1) for t in TS], abs=1e-12)


@pytest.mark.parametrize("name", NAMED)
def test_a_named_curve_follows_its_formula(name):
    assert scores(name) == expected(NAMED[name])


@pytest.mark.parametrize("name", NAMED)
def test_a_named_curve_is_exact_at_and_beyond_the_ends_of_any_range(name):
    low, high = float(NAMED[name](0)), float(NAMED[name](1))
    assert scores(name, [-math.inf, 0.1, 49.1, math.inf], min=0.1, max=49.1) == [low, low, high, high]


@pytest.mark.parametrize("family", PARAMETRIC)
@pytest.mark.parametrize(
    "numbers", [(1, 1, 0, 0), (-0.8, 3, 0.3, 0.4), (2, 0.5, 0.25, 0.1), (0.1, -1, 0.5, 0.5)]
)
def test_a_parametric_curve_follows_its_formula_and_is_zero_where_undefined(family, numbers):
    m, k, c, b = numbers

    def curve(t):
        try:
            return PARAMETRIC[family](t - c, m, k) + b
        except (ValueError, ZeroDivisionError):
            return 0

    assert scores({"type": family, "m": m, "k": k, "c": c, "b": b}) == expected(curve)


@pytest.mark.parametrize(
    ("written", "curve"),
    [
        ({"inverse": "Square"}, lambda t: 1 - t * t),
        ({"mirror": "Square"}, lambda t: peak(t) ** 2),
        ({"average": ["Square", "AntiLinear"]}, lambda t: (t * t + 1 - t) / 2),
        ({"soft_leak": "Square", "gain": 0.2}, lambda t: 0.2 + 0.8 * t * t),
        ({"soft_leak": "Linear", "gain": -0.5}, lambda t: -0.5 + 1.5 * t),
        ({"hard_leak": "Linear", "gain": -0.3}, lambda t: t - 0.3),
        ({"average": [{"hard_leak": "Linear", "gain": 0.5}, "ConstZero"]}, lambda t: min(t + 0.5, 1) / 2),
    ],
)
def test_combinators_build_curves_from_curves(written, curve):
    assert scores(written) == expected(curve)


@pytest.mark.parametrize("batch", [False, True])
def test_the_games_curve_is_clamped_and_can_be_combined(batch):
    world = gp.World()
    world.curve("steep", batch=batch)(lambda t: 3 * t - 1)
    world.curve("hill", {"mirror": "steep"})
    assert scores("hill", world=world) == expected(lambda t: 3 * peak(t) - 1)


@pytest.mark.parametrize("written", ["broken", {"inverse": "broken"}, {"hard_leak": "broken", "gain": 0.5}])
def test_a_curve_that_raises_rejects_only_that_candidate(written):
    world = gp.World(on_error="log")
    world.curve("broken")(lambda t: 0.25 / t)
    broken, sound = scores(written, [0, 1], world)
    assert broken == 0 < sound


def test_a_built_in_curve_cannot_be_replaced():
    with pytest.raises(gp.UsageError, match="built-in"):
        gp.World().curve("Linear", "Square")


def test_a_curve_cannot_be_built_from_itself():
    world = gp.World()
    world.curve("loop", {"inverse": "loop"})
    with pytest.raises(gp.DefinitionError, match="built from itself"):
        scores("loop", world=world)
