"""`noise`: a sound that others may hear."""

from __future__ import annotations

from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.core.arrays import Rows
from gumption.core.layout import ID, STATUS
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.values import stored
from gumption.senses.stimuli import make_noises


class Noise(Node):
    may_run = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        radius = quantity(site.scope, site.spec.value, "a noise's radius")
        ok, pos = radius.ok & t.at_most(0.0, radius.term), stored(site.linker.layout.fields["pos"])
        self._program = site.program([ok, radius.term, t.load(ID), *pos.cells], {STATUS: ok})

    def tick(self, rows: Rows) -> None:
        made = self._program.run(rows)
        made = made[:, made[0] != 0]
        make_noises(self.site.host.state, made[3:], made[1], made[2])

    @property
    def label(self) -> str:
        return f"noise {self.site.spec.value.text}"


NOISE = NodeType("noise", Expression(), "Makes a noise that is heard within this radius.", Noise)
