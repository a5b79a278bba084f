"""A faculty is a part of a kind that keeps its fields up to date before thinking, with or without a brain."""

from __future__ import annotations

from gumption.core.explanation import Explanation
from gumption.native.arrays import Rows


class Sensor:
    def sense(self, rows: Rows) -> None:
        """Called on every tick with all the kind's entities, while the view shows the world as it then is."""

    def explain(self, rows: Rows) -> Explanation | None:
        return None
