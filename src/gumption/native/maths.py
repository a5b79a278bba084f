"""Elementary functions that give the same bits on every platform, which libm and NumPy do not.

They use only operations that IEEE 754 rounds exactly, and no branches, so a loop over one vectorises.
Results are within a few units in the last place, and special values follow C: nothing raises.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.native.kernel import intrinsic, kernel

# Adding this rounds a number to a whole one, which the low bits of the sum then hold.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_SMALLEST_NORMAL = 2.2250738585072014e-308
_TWO_TO_60 = float(1 << 60)

_LOG2_E = 1.4426950408889634
_LN2_HIGH = 0.6931471803691238  # Only 32 bits long, so its product with any exponent is exact.
_LN2_LOW = 1.9082149292705877e-10
_TWO_THIRDS_LOW = 3.700743415417188e-17
_HALF_PI = math.pi / 2
_HALF_PI_MIDDLE = 6.123233995736766e-17
_HALF_PI_LOW = -1.4973849048591698e-33
_TAN_EIGHTH_PI = 0.41421356237309503
_HUGE_ANGLE = float(1 << 45)

# Taylor series without their first terms, which are added last to keep the rounding error small.
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
_COS = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 9))
_ATAN = tuple((-1) ** n / (2 * n + 1) for n in range(1, 21))
_LOG = tuple(2 / (2 * n + 1) for n in range(1, 11))
_LONG_LOG = tuple(2 / (2 * n + 1) for n in range(2, 13))
# (exp(r) - 1 - r) / r**2 for |r| <= 0.3466: the Taylor series, shortened by Chebyshev economisation.
_EXP = (
    0.5000000000000001,
    0.1666666666666667,
    0.04166666666662413,
    0.008333333333326136,
    0.001388888891721154,
    0.00019841269874817515,
    2.4801521299750923e-05,
    2.75572554044176e-06,
    2.7620086491464503e-07,
    2.510521516564936e-08,
)


@intrinsic
def _bits(types: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.int64))

    return types.int64(types.float64), emit


@intrinsic
def _from_bits(types: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), emit


@intrinsic
def select(types: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return types.float64(types.boolean, types.float64, types.float64), emit


@intrinsic
def _polynomial(types: Any, x: Any, coefficients: Any) -> Any:
    """Estrin's scheme, unrolled: its chains of dependent steps are far shorter than Horner's."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor = arguments[0]
        terms = [builder.extract_value(arguments[1], i) for i in range(len(signature.args[1]))]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            sums = [builder.fadd(even, builder.fmul(odd, factor)) for even, odd in pairs]
            terms = sums + terms[2 * len(sums) :]
            factor = builder.fmul(factor, factor)
        return terms[0]

    return types.float64(types.float64, coefficients), emit


@kernel(inline=True)
def _product(a: float, b: float) -> tuple[float, float]:
    """The rounded product and exactly what the rounding lost, by Dekker's method."""
    a_high = _from_bits((_bits(a) + (1 << 26)) & -(1 << 27))
    b_high = _from_bits((_bits(b) + (1 << 26)) & -(1 << 27))
    a_low, b_low = a - a_high, b - b_high
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


@kernel(inline=True)
def _split_exp(x: float, x_low: float) -> tuple[int, float, float]:
    """(k, head, tail) such that exp(x + x_low) = 2**k * (1 + head + tail)."""
    rounded = x * _LOG2_E + _ROUNDER
    k = rounded - _ROUNDER
    head = x - k * _LN2_HIGH
    low = x_low - k * _LN2_LOW
    r = head + low
    return _bits(rounded) - _ROUNDER_BITS, head, low + r * r * _polynomial(r, _EXP)


@kernel(inline=True)
def _scale(value: float, k: int, x: float) -> float:
    """value * 2**k, or the limit of exp(x) where x is so large that the other two mean nothing."""
    # A last factor is left to a real product, which rounds properly at either end of the range.
    factor = select(x < 0.0, 1 / _TWO_TO_60, 2.0)
    value = _from_bits(_bits(value) + (((k + 1023) << 52) - _bits(factor)))
    result: float = select(x <= 710.0, select(x < -746.0, 0.0, value) * factor, x + math.inf)
    return result


@kernel(inline=True)
def exp(x: float) -> float:
    # Shorter than `_split_exp`, whose last half bit of accuracy is not worth its time here.
    rounded = x * _LOG2_E + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return _scale(1.0 + (r + r * r * _polynomial(r, _EXP)), _bits(rounded) - _ROUNDER_BITS, x)


@kernel(inline=True)
def tanh(x: float) -> float:
    k, head, tail = _split_exp(select(abs(x) > 20.0, 40.0, 2.0 * abs(x)), 0.0)
    scale = _from_bits((k + 1023) << 52)
    exp_less_one = scale - 1.0 + scale * head + scale * tail
    return math.copysign(exp_less_one / (exp_less_one + 2.0), x)


@kernel(inline=True)
def _split_log(x: float) -> tuple[float, float]:
    """(k, f) such that x = 2**k * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2)."""
    subnormal = x < _SMALLEST_NORMAL
    bits = _bits(x * select(subnormal, _TWO_TO_60, 1.0))
    k = (bits - _SQRT_HALF_BITS) >> 52
    exponent = _from_bits(_ROUNDER_BITS + k) - _ROUNDER - select(subnormal, 60.0, 0.0)
    return exponent, _from_bits(bits - (k << 52)) - 1.0


@kernel(inline=True)
def log(x: float) -> float:
    k, f = _split_log(x)
    s = f / (2.0 + f)
    z = s * s
    # log(1 + f) = 2 atanh(s), and 2 s = f - s f.
    value = k * _LN2_HIGH + (f - (s * (f - z * _polynomial(z, _LOG)) - k * _LN2_LOW))
    special = select(x == 0.0, -math.inf, select(x < 0.0, math.nan, x))
    result: float = select((x > 0.0) & (x < math.inf), value, special)
    return result


@kernel(inline=True)
def _long_log(x: float) -> tuple[float, float]:
    """log(x) as a sum of two floats, because a power magnifies its error up to 700 times."""
    k, f = _split_log(x)
    divisor = 2.0 + f
    s = f / divisor
    back, back_low = _product(s, divisor)
    s_low = (f - back - back_low - s * (2.0 - divisor + f)) / divisor
    z, z_low = _product(s, s)
    cube, cube_low = _product(z, s)
    third, third_low = _product(cube, 2 / 3)
    low = third_low + cube * _TWO_THIRDS_LOW + (cube_low + z_low * s) * (2 / 3) + k * _LN2_LOW
    low += 2.0 * s_low * (1.0 + z + z * z) + cube * z * _polynomial(z, _LONG_LOG)
    first = k * _LN2_HIGH + 2.0 * s
    second = first + third
    low += (k * _LN2_HIGH - first + 2.0 * s) + (first - second + third)
    high = second + low
    return high, second - high + low


@kernel(inline=True)
def power(x: float, y: float) -> float:
    """x**y, exact whenever a float can hold the answer. A negative x needs a whole y, or gives NaN."""
    size = abs(x)
    high, low = _long_log(size)
    high = select(size == 0.0, -math.inf, select(size < math.inf, high, size))
    exponent, exponent_low = _product(y, high)
    k, head, tail = _split_exp(exponent, exponent_low + y * low)
    first = 1.0 + head
    value = _scale(first + (1.0 - first + head + tail), k, exponent)
    value = select((y == 0.0) | (size == 1.0) & ((y == y) | (x == 1.0)), 1.0, value)

    whole = np.floor(y) == y
    odd = whole & (np.floor(0.5 * y) != 0.5 * y)
    value = select(odd, math.copysign(value, x), value)
    value = select((x < 0.0) & (size < math.inf) & (not whole), math.nan, value)
    # Correctly rounded, so that the usual ways to write a square, a root or a reciprocal agree.
    value = select((y == 0.5) & (x > 0.0), math.sqrt(size), value)
    result: float = select(y == 2.0, x * x, select(y == -1.0, 1.0 / x, value))
    return result


@kernel(inline=True)
def _sin_cos(x: float) -> tuple[float, float]:
    # Huge angles lose accuracy here, by about the gap between neighbouring floats.
    turns = x * (1 / math.tau)
    x = select(abs(x) < _HUGE_ANGLE, x, (turns - np.trunc(turns)) * math.tau)
    rounded = x * (1 / _HALF_PI) + _ROUNDER
    quarters = rounded - _ROUNDER
    high, high_low = _product(quarters, _HALF_PI)
    middle, middle_low = _product(quarters, _HALF_PI_MIDDLE)
    r = x - high - high_low - middle - (middle_low + quarters * _HALF_PI_LOW)
    z = r * r
    sine = select(x == 0.0, x, r + r * z * _polynomial(z, _SIN))
    cosine = 1.0 + z * _polynomial(z, _COS)
    odd = (_bits(rounded) & 1) != 0
    sign = select((_bits(rounded) & 2) != 0, -1.0, 1.0)
    return sign * select(odd, cosine, sine), sign * select(odd, -sine, cosine)


@kernel(inline=True)
def sin(x: float) -> float:
    return _sin_cos(x)[0]


@kernel(inline=True)
def cos(x: float) -> float:
    return _sin_cos(x)[1]


@kernel(inline=True)
def tan(x: float) -> float:
    sine, cosine = _sin_cos(x)
    return sine / cosine


@kernel(inline=True)
def atan2(y: float, x: float) -> float:
    steep = abs(y) > abs(x)
    short, long = select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x))
    slope = select(short == long, select(long == 0.0, 0.0, 1.0), short / long)
    turned = slope > _TAN_EIGHTH_PI
    t = select(turned, (slope - 1.0) / (slope + 1.0), slope)
    z = t * t
    tail = t * z * _polynomial(z, _ATAN)
    angle = select(turned, _HALF_PI / 2 + t + (tail + _HALF_PI_MIDDLE / 2), t + tail)
    angle = select(steep, _HALF_PI - angle, angle)
    return math.copysign(select(_bits(x) < 0, math.pi - angle, angle), y)


@kernel(inline=True)
def asin(x: float) -> float:
    return atan2(x, math.sqrt((1.0 - x) * (1.0 + x)))


@kernel(inline=True)
def acos(x: float) -> float:
    return atan2(math.sqrt((1.0 - x) * (1.0 + x)), x)


@kernel("UniTuple(f8, 2)(f8)")
def cos_and_sin(angle: float) -> tuple[float, float]:
    """For Python to call."""
    return cos(angle), sin(angle)
