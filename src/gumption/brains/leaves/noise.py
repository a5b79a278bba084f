"""`noise`: a sound that others may hear."""

from __future__ import annotations

from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.layout import ID, STATUS
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expression
from gumption.expressions.values import stored
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.stimuli import Stimuli, make_noises


class NoiseMaker(Struct):
    """The program gives a radius, which is negative if there is no noise, the source and the place."""

    program: Program
    stimuli: Stimuli


@kernel("void(NoiseMaker, u4[::1])")
def _make_noises(maker: NoiseMaker, rows: Rows) -> None:
    made = outputs_of(maker.program, rows)
    make_noises(maker.stimuli, made[2:], made[0], made[1])


class Noise(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        radius = quantity(context.scope, context.spec.value, "a noise's radius")
        ok, pos = radius.ok & t.at_most(0.0, radius.term), stored(context.linker.layout.fields["pos"])
        self._program = context.program(
            [t.select(ok, radius.term, -1.0), t.load(ID), *pos.cells], {STATUS: ok}
        )

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        self._program.assemble()
        steps.do(
            partial(_make_noises, NoiseMaker(program=self._program, stimuli=self.context.host.stimuli)), rows
        )


NOISE = NodeType(
    "noise",
    Expression(),
    "Makes a noise that is heard within this radius, including its edge. Fails if the radius is "
    "negative or has no value.",
    Noise,
)
