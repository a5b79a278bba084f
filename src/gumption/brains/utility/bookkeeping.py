"""The conditions and stores with which a utility node starts and ends the chosen action."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.brains.context import NodeContext
from gumption.brains.lod import next_turn
from gumption.brains.node import Node
from gumption.brains.utility.fetched_lists import NEW_BOX
from gumption.brains.utility.scoring import Scorer, ScoringRules
from gumption.core.codec import BOXED
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING
from gumption.core.types import ENTITY
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.terms import Term


class Bookkeeping:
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
        if numbers := [number for number, yes in enumerate(on_entity, 1) if yes]:
            context.linker.layout.references[current.target[0]] = current.action, numbers
        due, turn = ~among(action, [entry.record["commit"] for entry in entries]), {}
        if may_run and (period := context.fixed_ticks(context.spec.value["every"])) > 1:
            # The turn is remembered, because an agent that does not think on every tick may pass over it.
            column = context.tick_column("turn")
            due, turn = due & t.at_most(t.load(column), t.TICK), {column: next_turn(period)}
        if any(on_entity):
            target = t.load(current.target[0])
            outlives = [
                bool(entry.record["outlives_target"]) and yes
                for entry, yes in zip(entries, on_entity, strict=True)
            ]
            if due.constant != 1 or any(outlives):
                is_gone = t.less(0.0, target) & ~access.exists(context.linker, target)
                due = (due | among(action, on_entity) & is_gone) & ~(among(action, outlives) & is_gone)
        self.due = due | ~action if may_run else t.TRUE
        self.displaced = t.less(0.0, action) & ~current.is_on(leader, best_target) if may_run else t.FALSE

        adopted = {current.action: leader, last: leader, current.score: t.load(best.score)}
        adopted |= dict(zip(current.target, best_target, strict=True))
        if current.boxes:
            new_box = among(leader, on_entity) & t.equal(best_target[0], NEW_BOX)
            adopted[current.target[0]] = t.select(new_box, BOXED, best_target[0])
        if claim is not None and best_target:
            adopted[claim] = t.select(
                among(leader, [entry.record["claim"] for entry in entries]), best_target[0], 0.0
            )
        self.adopt = adopted | turn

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
        self.finish = {**ending(~t.equal(status, RUNNING)), STATUS: status}
        self.release = ending(t.TRUE)
