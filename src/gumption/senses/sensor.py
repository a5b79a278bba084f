"""A sensor updates some of a kind's fields before brains run. The kind need not have a brain."""

from __future__ import annotations

from gumption.core.explanation import Explanation
from gumption.native.arrays import Rows


class Sensor:
    def sense(self, rows: Rows) -> None:
        """Called on every tick with all the kind's entities, while the view shows the world as it then is."""

    def explain(self, rows: Rows) -> Explanation | None:
        return None
