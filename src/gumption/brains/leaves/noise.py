"""`noise`: a sound that others may hear."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.spec import NodeType
from gumption.core.layout import ID, STATUS
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.values import stored
from gumption.native.arrays import Rows
from gumption.senses.stimuli import make_noises


class Noise(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        radius = quantity(context.scope, context.spec.value, "a noise's radius")
        ok, pos = radius.ok & t.at_most(0.0, radius.term), stored(context.linker.layout.fields["pos"])
        self._program = context.program([ok, radius.term, t.load(ID), *pos.cells], {STATUS: ok})

    def tick_in_python(self, rows: Rows) -> None:
        made = self._program.run(rows)
        made = made[:, made[0] != 0]
        make_noises(self.context.host.state, made[3:], made[1], made[2])


NOISE = NodeType("noise", Expression(), "Makes a noise that is heard within this radius.", Noise)
