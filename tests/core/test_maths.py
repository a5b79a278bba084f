import functools
import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest
import xxhash
from compiling import compiled

from gumption.native.maths import acos, asin, atan2, cos, exp, log, power, sin, tan, tanh

NAMES = ["exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "pow", "atan2"]
SIZES = [0.0, 5e-324, 1e-310, 1e-20, 0.5, 1.0, 2.0, 2.5, 3.0, 709.7, 710.0, 745.1, 746.0, 1e13]
HUGE = [2.0**53 - 1, 2.0**53, 1e300, sys.float_info.max]
SPECIAL = [math.nan, *(sign * size for size in [*SIZES, *HUGE, math.inf] for sign in (1, -1))]


@compiled("void(i8, f8[::1], f8[::1], f8[::1])")
def apply(which, a, b, out):
    """One loop for each function, so that it is the vectorised code that gets tested."""
    if which == 0:
        for i in range(len(a)):
            out[i] = exp(a[i])
    elif which == 1:
        for i in range(len(a)):
            out[i] = log(a[i])
    elif which == 2:
        for i in range(len(a)):
            out[i] = sin(a[i])
    elif which == 3:
        for i in range(len(a)):
            out[i] = cos(a[i])
    elif which == 4:
        for i in range(len(a)):
            out[i] = tan(a[i])
    elif which == 5:
        for i in range(len(a)):
            out[i] = tanh(a[i])
    elif which == 6:
        for i in range(len(a)):
            out[i] = asin(a[i])
    elif which == 7:
        for i in range(len(a)):
            out[i] = acos(a[i])
    elif which == 8:
        for i in range(len(a)):
            out[i] = power(a[i], b[i])
    else:
        for i in range(len(a)):
            out[i] = atan2(a[i], b[i])


def ours(name, a, b=0.0):
    a, b = (np.array(side, float, ndmin=1) for side in np.broadcast_arrays(a, b))
    out = np.empty_like(a)
    apply(NAMES.index(name), a, b, out)
    return out


def libm(name, *arguments):
    arguments = arguments[: 2 if name in ("pow", "atan2") else 1]
    try:
        return getattr(math, name)(*arguments)
    except (ValueError, OverflowError):
        with np.errstate(all="ignore"):
            return getattr(np, name)(*arguments)


@functools.cache
def inputs():
    """Made with exact operations only, so that every platform has the same ones."""
    size = 2000
    raw = np.random.PCG64(1).random_raw((2, size))
    u, v = (raw >> 11) / 2**52 - 1
    anything = raw.view(float)
    pairs = [
        (u, v),
        (10 * u, 10 * v),
        (750 * u, np.floor(100 * v)),
        (1 + 0.4 * u, 2000 * v),
        (1 + 1e-12 * u, 1e14 * v),
        (3e13 * u, v),
        (np.arange(size) * (math.pi / 2), v),
        (anything[0], v),
        np.where(np.isnan(anything), 0, anything),
        np.array(list(itertools.product(SPECIAL, SPECIAL))).T,
    ]
    both = np.concatenate(pairs, axis=1)
    return np.where(np.isnan(both), math.nan, both)


def bits(values):
    return np.where(np.isnan(values), math.nan, values).tobytes()


def fingerprint():
    return xxhash.xxh3_64_hexdigest(b"".join(bits(ours(name, *inputs())) for name in NAMES))


@pytest.mark.parametrize("name", NAMES)
def test_results_are_within_four_ulp_of_libm_and_special_values_match(name):
    a, b = inputs()
    if name in ("sin", "cos", "tan"):
        a = b = a[~np.isfinite(a) | (abs(a) < 2**45)]
    expected = np.array([libm(name, *pair) for pair in zip(a.tolist(), b.tolist(), strict=True)])
    found = ours(name, a, b)
    special = ~np.isfinite(expected) | (expected == 0)
    assert bits(found[special]) == bits(expected[special])
    np.testing.assert_array_max_ulp(found[~special], expected[~special], 4)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("exp", 0, 1),
        ("log", 1, 0),
        ("log", math.e, 1),
        ("cos", 0, 1),
        ("cos", math.pi, -1),
        ("sin", math.pi / 2, 1),
        ("sin", -math.pi / 2, -1),
        ("tanh", 30, 1),
        ("asin", 1, math.pi / 2),
        ("acos", 0, math.pi / 2),
        ("acos", -1, math.pi),
    ],
)
def test_the_usual_points_are_exact(name, x, expected):
    assert ours(name, x) == expected


def test_angles_of_axes_and_diagonals_are_exact():
    for y, x in itertools.product([-math.inf, -3.0, -0.0, 0.0, 3.0, math.inf], repeat=2):
        assert bits(ours("atan2", y, x)) == bits([math.atan2(y, x)])


def test_powers_that_a_float_can_hold_are_exact():
    cases = [(x, y, x**y) for x in range(-1000, 1001) for y in range(54) if abs(x**y) <= 2**53]
    cases += [(x / 8, y, x**y / 8**y) for x in range(-99, 100) for y in range(8)]
    cases += [(2, k, math.ldexp(1, k)) for k in range(-1074, 1024)]
    cases += [(10, k, float(10**k)) for k in range(23)]
    cases += [(x**4, 0.75, x**3) for x in range(1000)]
    x, y, expected = np.array(cases).T
    np.testing.assert_array_equal(ours("pow", x, y), expected)


def test_powers_agree_with_the_plain_ways_to_write_them():
    x = inputs()[0]
    with np.errstate(all="ignore"):
        for y, expected in [(0, np.ones_like(x)), (1, x), (2, x * x), (-1, 1 / x)]:
            assert bits(ours("pow", x, y)) == bits(expected)
    assert bits(ours("pow", abs(x), 0.5)) == bits(np.sqrt(abs(x)))


def test_huge_angles_stay_on_the_unit_circle():
    angles = inputs()[0][np.isfinite(inputs()[0])]
    np.testing.assert_allclose(ours("sin", angles) ** 2 + ours("cos", angles) ** 2, 1, rtol=1e-15)
    assert np.isfinite(ours("tan", angles)).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_value_gives_the_same_bits_alone_and_in_a_batch(name):
    a, b = inputs()[:, ::37]
    assert bits(np.concatenate([ours(name, *pair) for pair in zip(a, b, strict=True)])) == bits(
        ours(name, a, b)
    )


def test_bits_are_the_same_on_every_platform():
    assert fingerprint() == "2404e3299b507b72"


def test_bits_are_the_same_without_the_processors_vector_features():
    expected = fingerprint()  # First, as it skips where nothing can be compiled.
    generic = os.environ | {"GUMPTION_CPU": "baseline", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, __file__], env=generic, text=True)
    assert printed.strip() == expected


if __name__ == "__main__":
    print(fingerprint())
