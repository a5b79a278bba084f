"""A sensor updates some of a kind's fields before brains run. The kind need not have a brain."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from gumption.core.explanation import Explanation
from gumption.native.arrays import Rows
from gumption.native.structs import Struct


class Sensor(Struct):
    """`sense` is called on every tick with all the kind's entities, while the view shows the world as it then is."""

    sense: Annotated[Callable[[Rows], None], "void(u4[::1])"]

    def prepare(self) -> None:
        """Do what the first tick would otherwise have to."""

    def explain(self, rows: Rows) -> Explanation | None:
        return None
