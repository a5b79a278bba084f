"""The programs with which a utility node starts and ends the chosen action."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.brains.context import NodeContext
from gumption.brains.lod import next_turn
from gumption.brains.node import Node
from gumption.brains.utility.scoring import Scorer, ScoringRules
from gumption.brains.utility.targets import NEW_BOX
from gumption.core.codec import BOXED
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING
from gumption.core.types import ENTITY
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.program import PendingWrites, Program
from gumption.expressions.terms import Term

# Fused runs cost every agent a little for each action, so with many actions sorting the agents wins.
_MAX_FUSED = 32


class ChoicePrograms:
    """`run_contexts` are those of the actions' `runs`, and `last` is the column of the latest choice."""

    def __init__(
        self,
        context: NodeContext,
        rules: ScoringRules,
        scorers: Sequence[Scorer],
        runs: Sequence[Node],
        run_contexts: Sequence[NodeContext],
        last: int,
    ) -> None:
        current, best, claim = rules.current, rules.best, rules.claim
        entries, may_run = [scorer.entry for scorer in scorers], any(run.may_run for run in runs)
        action, leader = t.load(current.action), t.load(best.action)
        best_target = list(map(t.load, best.target))

        def among(column: Term, wanted: Sequence[object]) -> Term:
            return t.any_of(t.equal(column, number) for number, yes in enumerate(wanted, 1) if yes)

        on_entity = [scorer.type == ENTITY for scorer in scorers]
        due, turn = ~among(action, [entry.record["commit"] for entry in entries]), {}
        if may_run and (period := context.fixed_ticks(context.spec.value["every"])) > 1:
            # The turn is remembered, because an agent that does not think on every tick may pass over it.
            column = context.column("turn")
            due, turn = due & t.at_most(t.load(column), t.TICK), {column: next_turn(period)}
        if any(on_entity) and due.constant != 1:
            target = t.load(current.target[0])
            due |= among(action, on_entity) & t.less(0.0, target) & ~access.exists(context.linker, target)
        self.due = context.filter(due | ~action if may_run else t.TRUE)
        self.displaced = context.filter(t.less(0.0, action) & ~current.is_on(leader, best_target))

        adopted = {current.action: leader, last: leader, current.score: t.load(best.score)}
        adopted |= dict(zip(current.target, best_target, strict=True))
        if current.boxes:
            new_box = among(leader, on_entity) & t.equal(best_target[0], NEW_BOX)
            adopted[current.target[0]] = t.select(new_box, BOXED, best_target[0])
        if claim is not None and best_target:
            adopted[claim] = t.select(
                among(leader, [entry.record["claim"] for entry in entries]), best_target[0], 0.0
            )
        self.adopt = context.program(stores=adopted | turn)

        cooldowns = [
            (scorer, ticks(inner.scope, scorer.entry.record["cooldown"]))
            for scorer, inner in zip(scorers, run_contexts, strict=True)
            if scorer.ready_at is not None
        ]

        def ending(over: Term) -> dict[int, Term]:
            held = [current.action, *current.target, *([] if claim is None else [claim])]
            stores = {column: t.select(over, 0.0, t.load(column)) for column in held}
            for scorer, cooldown in cooldowns:
                assert scorer.ready_at is not None
                ended = over & t.equal(action, scorer.number)
                ok, length = t.substitute(cooldown.terms, {}, ended)
                stores[scorer.ready_at] = t.select(ended & ok, t.TICK + length, t.load(scorer.ready_at))
            return stores

        status = t.select(~action, FAILURE, t.load(STATUS))
        self.finish = context.program(stores={**ending(~t.equal(status, RUNNING)), STATUS: status})
        self.release = context.program(stores=ending(t.TRUE))
        self.at_once = None
        if len(runs) <= _MAX_FUSED and all(child.fusable for child in runs):
            self.at_once = _fused_runs(context, runs, current.action, adopted, ending(t.TRUE))


def _fused_runs(
    context: NodeContext, runs: Sequence[Node], action: int, adopted: dict[int, Term], ending: dict[int, Term]
) -> Program:
    """Adopts, runs and ends the choice in one pass, which is quicker than sorting the agents by action."""
    frame, status = PendingWrites(), t.FALSE
    frame.stores.update(adopted)
    for number, child in enumerate(runs, 1):
        chosen = t.equal(adopted[action], number)
        status |= chosen & child.fuse(frame, chosen)
    ended = dict(zip(ending, frame.read(list(ending.values()), t.TRUE), strict=True))
    return context.program(stores={**frame.stores, **ended, STATUS: status})
