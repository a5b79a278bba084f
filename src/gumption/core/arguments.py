"""Checks on what a game passes to the public calls."""

from __future__ import annotations

import numbers
from typing import Any

from gumption.core.errors import UsageError


def is_whole(value: object) -> bool:
    """2.0 is whole too, up to the size at which floats begin to skip whole numbers."""
    if type(value) is int or isinstance(value, numbers.Integral):
        return not isinstance(value, bool)
    return isinstance(value, numbers.Real) and abs(number := float(value)) <= 2**53 and number.is_integer()


def int_if_whole(value: Any) -> Any:
    return int(value) if is_whole(value) else value


def is_real(value: object) -> bool:
    return type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))


def require(holds: bool, rule: str, value: object) -> None:
    if not holds:
        raise UsageError(f"{rule}, not {value!r}")


def require_count(name: str, value: Any) -> None:
    require(is_whole(value) and value >= 0, f"{name} must be a whole number of 0 or more", value)
