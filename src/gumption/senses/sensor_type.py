"""How a key of a kind declares a sensor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gumption.core.types import Field, Type
from gumption.documents.schemas import Schema
from gumption.expressions.scope import Scope
from gumption.senses.linker import SpatialLinker
from gumption.senses.sensor import Sensor


@dataclass(frozen=True)
class SensorType:
    """The declaration of a kind's key. `fields` gives the built-in fields that it adds, and `build` may be None."""

    key: str
    schema: Schema
    about: str
    fields: Callable[[Any, Type], list[Field]] = lambda value, point: []
    build: Callable[[Scope[SpatialLinker], Any], Sensor] | None = None
