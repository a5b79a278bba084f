"""A faculty is a part of a kind that keeps its fields up to date before thinking, with or without a brain."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gumption.core.explanation import Explanation
from gumption.core.types import Field, Type
from gumption.documents.schemas import Schema
from gumption.expressions.scope import Scope
from gumption.native.arrays import Rows


class Sensor:
    def sense(self, rows: Rows) -> None:
        """Called on every tick with all the kind's entities, while the view shows the world as it then is."""

    def explain(self, rows: Rows) -> Explanation | None:
        return None


@dataclass(frozen=True)
class SensorType:
    """The declaration of a kind's key. `fields` gives the built-in fields that it adds, and `build` may be None."""

    key: str
    shape: Schema
    about: str
    fields: Callable[[Any, Type], list[Field]] = lambda value, point: []
    build: Callable[[Scope, Any], Sensor] | None = None
