"""Checks on what a game passes to the public calls."""

from __future__ import annotations

import numbers
from typing import Any

from gumption.core.errors import UsageError


def is_whole(value: object) -> bool:
    return type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))


def is_real(value: object) -> bool:
    return type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))


def require(holds: bool, rule: str, value: object) -> None:
    if not holds:
        raise UsageError(f"{rule}, not {value!r}")


def require_count(name: str, value: Any) -> None:
    require(is_whole(value) and value >= 0, f"{name} must be a whole number of 0 or more", value)
