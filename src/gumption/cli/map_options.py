"""Reads the points and terrains that the commands for maps are given."""

from __future__ import annotations

import math
from typing import Any

import typer


def parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def parse_numbers(text: str, option: str, most: int = 2) -> tuple[float, ...]:
    """Two, or if `most` is 3, two or three."""
    parts = [parse_number(part) for part in text.strip(" ()[]").split(",")]
    numbers = tuple(part for part in parts if part is not None and math.isfinite(part))
    if not 2 <= len(numbers) == len(parts) <= most:
        rule = "two finite numbers, such as 3,4.5" + (", or three on a 3D map" if most == 3 else "")
        raise typer.BadParameter(f'"{text}" is not {rule}', param_hint=option)
    return numbers


def parse_terrain(text: str) -> dict[str, Any] | None:
    """From `NAME`, `NAME,COST` or `NAME,COST,opaque`. None if it is none of those."""
    name, *rest = text.split(",")
    opaque = rest[-1:] == ["opaque"]
    costs = [parse_number(part) for part in rest[: len(rest) - opaque]]
    if not name or len(costs) > 1 or None in costs:
        return None
    return {"name": name} | ({"cost": costs[0]} if costs else {}) | ({"opaque": True} if opaque else {})
