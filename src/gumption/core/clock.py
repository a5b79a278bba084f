"""Seconds as whole ticks."""

import math

# 0.1 s at 60 Hz comes to a hair over 6 in floats, and must not round up to 7.
TICK_SLACK = 1e-6


def ticks_in(seconds: float, tick_rate: float) -> int:
    return max(0, math.ceil(seconds * tick_rate - TICK_SLACK))
