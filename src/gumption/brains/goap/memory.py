"""The columns that hold each agent's plan."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.brains.context import NodeContext
from gumption.brains.goap.actions import PlannerAction
from gumption.brains.goap.goals import GoapGoal
from gumption.core.types import ENTITY
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.planning.plan import STATUSES

# Beside the statuses of a search, `outcome` can hold these.
UNPLANNED, WAITING, STEP_FAILED = -1.0, -2.0, -3.0


class GoapColumns:
    """`action` and `target` are the running operator's, which can outlast the plan that started it.

    `length` is 0 without a plan. `cursor` is the step that is running, or else the one that is next.
    """

    def __init__(
        self, context: NodeContext, actions: Sequence[PlannerAction], goals: Sequence[GoapGoal]
    ) -> None:
        self._context, self._labels = context, [action.label for action in actions]
        self.action = context.column("action", labels=self._labels)
        self.target = [
            context.column(f"target{i}") for i in range(max((a.width for a in actions), default=0))
        ]
        # The values of a column of actions for which the target is an entity.
        self._on_entities = [
            number for number, one in enumerate(actions, 1) if one.targets and one.targets.type == ENTITY
        ]
        self._note_references(self.action)
        # `replan` relies on the order of these four.
        self.outcome = context.column("outcome", UNPLANNED)
        self.length, self.cursor = context.column("length"), context.column("cursor")
        context.linker.layout.restrict(self.outcome, least=STEP_FAILED, most=len(STATUSES) - 1)
        context.linker.layout.restrict(self.length, self.cursor)
        self.goal = context.column("goal", labels=[goal.name or "" for goal in goals])
        self.ranks = [context.column(f"rank{number}", scratch=True) for number in range(len(goals))]
        self.stride = 1 + len(self.target)

    def reserve(self, depth: int) -> None:
        self.depth, self.first = depth, len(self._context.linker.layout.columns)
        for step in range(depth):
            self._note_references(self._context.column(f"step{step}", labels=self._labels))
            for part in range(len(self.target)):
                self._context.column(f"step{step}.target{part}")

    def _note_references(self, action: int) -> None:
        """A target's columns follow its action's."""
        if self._on_entities:
            self._context.linker.layout.references[action + 1] = action, self._on_entities

    def step_at_cursor(self) -> list[Term]:
        """The action and then the target's cells."""
        offset, span = t.load(self.cursor) * self.stride, (self.depth - 1) * self.stride + 1
        return [Term(op.LOAD_AT, offset, j=self.first + part, k=span) for part in range(self.stride)]

    def steps_left(self, row: int) -> list[list[float]]:
        cells = self._context.table.data[:, row]
        steps = cells[self.first : self.first + self.depth * self.stride].reshape(self.depth, -1)
        return steps[int(cells[self.cursor]) : int(cells[self.length])].tolist()  # type: ignore[no-any-return]
