"""A sample's mean, and its confidence interval."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Estimate:
    """A measure's statistics over the seeds of a sweep.

    `n` runs had a value. `low` and `high` bound the mean. A statistic is None if `n` is too small.
    """

    n: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    min: float | None = None
    max: float | None = None


def estimate(sample: Sequence[float], confidence: float) -> Estimate:
    """Student's interval, or for booleans Wilson's, which does not shrink to a point when all agree."""
    if not (n := len(sample)):
        return Estimate(0)
    numbers = [float(one) for one in sample]
    mean, sd = statistics.mean(numbers), statistics.stdev(numbers) if n > 1 else None
    low = high = None
    if all(isinstance(one, bool) for one in sample):
        z = statistics.NormalDist().inv_cdf((1 + confidence) / 2)
        centre = (n * mean + z * z / 2) / (n + z * z)
        half = z * math.sqrt(n * mean * (1 - mean) + z * z / 4) / (n + z * z)
        low, high = centre - half if mean > 0 else 0.0, centre + half if mean < 1 else 1.0
    elif sd is not None:
        half = _student(n - 1, confidence) * sd / math.sqrt(n)
        low, high = mean - half, mean + half
    return Estimate(n, mean, low, high, sd, min(numbers), max(numbers))


@cache
def _student(freedom: int, confidence: float) -> float:
    """The t within which this share of the distribution lies, by bisection on its angle."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _share_within(angle, freedom) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _share_within(angle: float, freedom: int) -> float:
    """Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
