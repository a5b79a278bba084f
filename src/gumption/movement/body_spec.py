"""What a body's motor and navigator read of it."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from gumption.expressions.terms import Term
from gumption.senses.world_map import WorldMap


class Avoidance(NamedTuple):
    """`horizon` is in seconds. Without a `range`, it looks as far as it can walk in that time."""

    horizon: float
    range: float | None
    neighbours: int


class BodySpec(Protocol):
    """Each int is a column, and each list has a column for every axis of the map."""

    whole_map: WorldMap  # At the usual prices.
    owner: int
    pace: int
    reach: int
    receding: int
    partial: int
    goal: list[int]
    pos: list[int]
    velocity: list[int]
    facing: list[int]
    speed: Term
    radius: float
    mass: float
    arrival: float
    acceleration: float
    turn_rate: float
    integrates: bool
    is_driven: bool
    is_player: bool
    avoid: Avoidance | None
