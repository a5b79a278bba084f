"""Counter-based random numbers: a draw is a hash of who asks, when and where, so it has no state to save.

Each argument in turn picks an output of a SplitMix64 stream, and that output seeds the next stream.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import xxhash

from gumption.native.kernel import kernel

_START = 0x243F6A8885A308D3
_GAMMA = 0x9E3779B97F4A7C15
_FIRST_MIX = 0xBF58476D1CE4E5B9
_SECOND_MIX = 0x94D049BB133111EB
_MASK = (1 << 64) - 1
_UNIT = 1 / (1 << 53)


def key_of(text: str) -> int:
    """A stable hash that a float64 holds exactly. It is never 0, which is left to mean "none"."""
    return xxhash.xxh3_64_intdigest(text.encode("utf-8", "surrogatepass")) >> 12 or 1


@kernel(inline=True)
def _absorb(state: Any, number: float) -> Any:
    state += np.uint64(np.int64(number)) * np.uint64(_GAMMA)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(_FIRST_MIX)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(_SECOND_MIX)
    return state ^ (state >> np.uint64(31))


@kernel(inline=True)
def draw(seed: float, entity: float, tick: float, key: float, ordinal: float) -> float:
    """A uniform number in [0, 1). The arguments are whole numbers below 2**53."""
    # What a batch shares comes first, so that the compiler lifts it out of the loop over entities.
    shared = _absorb(_absorb(_absorb(np.uint64(_START), seed), tick), key)
    state = _absorb(_absorb(shared, ordinal), entity)
    return float(np.int64(state >> np.uint64(11))) * _UNIT


def draw_one(seed: int, entity: int, tick: int, key: int, ordinal: int) -> float:
    """The same number as `draw`, without loading a kernel."""
    state = _START
    for number in (seed, tick, key, ordinal, entity):
        state = (state + int(number) * _GAMMA) & _MASK
        state = (state ^ (state >> 30)) * _FIRST_MIX & _MASK
        state = (state ^ (state >> 27)) * _SECOND_MIX & _MASK
        state ^= state >> 31
    return (state >> 11) * _UNIT
