"""`set_attitude`: changes how two factions regard each other."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.commit import Commit
from gumption.core.errors import mistake
from gumption.core.layout import STATUS
from gumption.core.types import TEXT
from gumption.documents.schemas import REQUIRED, Choice, Flag, Key
from gumption.expressions import terms as t
from gumption.expressions.compiler import checked
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expression
from gumption.expressions.values import blank, stored
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.attitudes import OF, REGARD, TOWARDS, Attitudes, listed_attitude
from gumption.senses.buffer import in_use
from gumption.senses.memory_functions import faction_of
from gumption.senses.slots import ATTITUDES


class AttitudeSetter(Struct):
    """The program gives the two factions, and whether both have a value."""

    program: Program
    attitudes: Attitudes
    commit: Commit
    regard: int
    ways: int
    queue: Annotated[Callable[[Floats], None], "void(f8[:, ::1])"]


@kernel("void(AttitudeSetter, u4[::1])")
def _set_attitudes(setter: AttitudeSetter, rows: Rows) -> None:
    """Setting what is already set calls no Python, unless a change that it may undo is queued."""
    given, changed = outputs_of(setter.program, rows), in_use(setter.attitudes.changed)
    pairs, count = memory.empty((2 * len(rows), 3), np.float64), 0
    matters = setter.commit.has_changes
    for i in range(len(rows)):
        for way in range(setter.ways if given[2, i] != 0.0 else 0):
            of, towards = given[way, i], given[1 - way, i]
            pairs[count, OF], pairs[count, TOWARDS], pairs[count, REGARD] = of, towards, setter.regard
            matters |= listed_attitude(changed, towards, of) != setter.regard
            count += 1
    if matters and count:
        setter.queue(pairs[:count])


class SetAttitude(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec, own = context.spec, context.linker.layout.fields.get("faction")
        if spec["of"] is not None:
            of = checked(context.scope, spec["of"], faction_of, TEXT)
        elif own is not None and own.type.is_text:
            of = stored(own)
        elif context.scope.any_field:
            of = blank(TEXT)
        else:
            raise mistake(
                spec.at, "this kind has no faction", "Give it one, or say whose attitude with `of`."
            )
        towards = checked(context.scope, spec["towards"], faction_of, TEXT)
        ok = of.ok & towards.ok & t.less(0.0, of.term) & t.less(0.0, towards.term)
        self._program = context.program([of.term, towards.term, ok], {STATUS: ok})

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        spec, commit = self.context.spec, self.context.host.commit
        attitudes = self.context.host.surroundings.attitudes
        self._program.assemble()
        setter = AttitudeSetter(
            program=self._program,
            attitudes=attitudes,
            commit=commit,
            regard=ATTITUDES.index(spec.value),
            ways=2 if spec["mutual"] else 1,
            queue=lambda pairs: commit.later(partial(attitudes.change, pairs.tolist())),
        )
        steps.do(partial(_set_attitudes, setter), rows)

    @property
    def label(self) -> str:
        return f"set_attitude {self.context.spec.value} towards {self.context.spec['towards'].text}"


SET_ATTITUDE = NodeType(
    "set_attitude",
    Choice(*reversed(ATTITUDES)),
    "Sets the attitude between two factions when thinking has ended. It fails if either is missing.",
    SetAttitude,
    {
        "towards": Key(Expression(), "A faction, or an entity for its faction.", REQUIRED),
        "of": Key(Expression(), "Whose attitude it is. The default is the agent's faction."),
        "mutual": Key(Flag(), "Whether it holds both ways.", True),
    },
)
