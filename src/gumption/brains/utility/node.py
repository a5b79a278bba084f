"""The `utility` node: chooses an action and runs it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gumption.brains.claims import ClaimColumn
from gumption.brains.context import NodeContext
from gumption.brains.decision import Decision
from gumption.brains.diagram import Box, Diagram, scalar_lines
from gumption.brains.leaves.action import Do
from gumption.brains.node import Node
from gumption.brains.roles import ActionColumn, NodeRoles
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.utility.action_list import ActionEntry, action_entries, joined, separated, takes_grants
from gumption.brains.utility.bookkeeping import Bookkeeping
from gumption.brains.utility.candidates import ActionChoice, BestCandidates
from gumption.brains.utility.chooser import Chooser
from gumption.brains.utility.compare import Scoring
from gumption.brains.utility.definition import UTILITY_KEYS
from gumption.brains.utility.failures import FailureStreaks, is_watched
from gumption.brains.utility.reasons import ScoringTrace, curves_of, explain_action, set_verdicts
from gumption.brains.utility.scoring import Scorer, ScoringRules
from gumption.brains.utility.targets import Fetched
from gumption.core.codec import BOXED, Values, decode_each
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import SUCCESS
from gumption.core.table import boxed
from gumption.core.types import ENTITY
from gumption.documents.doc import Doc
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.syntax import Duration
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import NO_ROWS, Objects, Rows

_FRESH = "worked out afresh"


class ChosenBy(NamedTuple):
    """Handed down to an action's nodes: its name, and the column with its score."""

    name: str
    score: int


class NoRun(Node):
    """Stands in for the `run` of an action that has none."""

    may_run = False

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.fill(STATUS, SUCCESS, rows)


@dataclass
class ChoiceRecord:
    """The traced agent's last comparison of the actions, if it made one."""

    actions: list[Explanation] = field(default_factory=list)
    chosen: tuple[int, Any] | None = None


class Utility(Node):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        options, self.entries = context.spec.value, list(action_entries(context))
        entries, labels = self.entries, [entry.context.id for entry in self.entries]
        width = max((entry.targets.type.width for entry in entries if entry.targets), default=0)
        fetchers = [d.targets for d in entries if isinstance(d.targets, Fetched) and d.targets.type == ENTITY]
        self.current = ActionChoice(context, "", labels, width, bool(fetchers))
        self.best = BestCandidates(context, width, bool(fetchers), options["pick"] == "first")
        for fetcher in fetchers:
            fetcher.held, fetcher.boxes = self.current.boxes, self.best.box_list
        self._last = context.column("last", labels=labels)
        claims = any(entry.record["claim"] for entry in entries)
        self.claim = context.entity_column("claim") if claims else None
        starting = context.host.state.symbols.add(
            joined(list(dict.fromkeys(n.value for n in options["sets"] or ())))
        )
        self.sets = context.column("sets", starting) if takes_grants(context) else None
        if self.sets is not None:
            context.linker.layout.rules[self.sets] = context.host.state.symbols.knows
        if self.claim is not None:
            context.linker.holdings.add(ClaimColumn(self.claim))
        rules = ScoringRules(
            options, self.current, self.best, self.claim, context.inherited.get("claims", ())
        )
        self.scorers = [Scorer(number, entry, rules) for number, entry in enumerate(entries, 1)]
        in_use = self.sets if any(entry.action_set for entry in entries) else None
        self._chooser = Chooser(context, rules, self.scorers, in_use)
        contexts = [self._context_of_run(entry) for entry in entries]
        self.children = [
            inner.child(entry.record["run"]) if entry.record["run"] else NoRun(inner)
            for inner, entry in zip(contexts, entries, strict=True)
        ]
        self.may_run = any(child.may_run for child in self.children)
        self.may_skip = any(child.may_skip for child in self.children)
        self._bookkeeping = Bookkeeping(context, rules, self.scorers, self.children, contexts, self._last)
        self._retry_after = [
            _ticks_or_0(inner, entry.record["retry_after"])
            for inner, entry in zip(contexts, entries, strict=True)
        ]
        self._streaks = (
            FailureStreaks(self, entries, self.children, self.current)
            if any(map(is_watched, entries))
            else None
        )

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        bookkeeping = self._bookkeeping
        steps.temporary(*self.best.columns)
        deciding = steps.filter(bookkeeping.due, rows)[0]
        self._chooser.lower(steps, deciding, None if self.tracer is None else _ChoiceTrace(self, self.tracer))
        steps.halt(self, steps.filter(bookkeeping.displaced, deciding)[0])
        steps.store(bookkeeping.adopt, deciding)
        if self.current.boxes:
            steps.do(self._adopt_boxes, deciding)
        for scorer, wait, (run, batch) in zip(
            self.scorers, self._retry_after, self._runs(steps, rows), strict=True
        ):
            steps.tick(run, batch)
            if scorer.bars is not None:
                scorer.bars.lower(
                    steps, batch, list(map(t.load, self.current.target[: scorer.type.width])), wait
                )
        steps.store(bookkeeping.finish | (self._streaks.stores() if self._streaks else {}), rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        release = steps.schedule.routine(lambda steps, rows: steps.store(self._bookkeeping.release, rows))
        for run, batch in self._runs(steps, rows):
            steps.halt(run, batch)
            steps.call(release, batch)

    def _runs(self, steps: Steps, rows: RowSet) -> Iterator[tuple[Node, RowSet]]:
        _, *batches = steps.partition(self.current.action, len(self.entries) + 1, rows)
        return zip(self.children, batches, strict=True)

    def _adopt_boxes(self, rows: Rows) -> None:
        assert self.current.boxes and self.best.boxes
        self.table.objects[self.current.boxes][rows] = self.table.objects[self.best.boxes][rows]

    def hand_over(self, successor: Node, rows: Rows) -> None:
        assert isinstance(successor, Utility)
        kept = set(map(_identity, successor.scorers))
        for number, batch in self._by_action(rows).items():
            if number and _identity(self.scorers[number - 1]) not in kept:
                self.halt(batch)

    def register(self, roles: NodeRoles) -> None:
        roles.choosers.append(self)
        roles.failure_watches += [self._streaks.watch] if self._streaks else []
        names = [entry.record["name"] for entry in self.entries]
        running = self.current.action
        roles.action_columns += ActionColumn(self._last, names, running), ActionColumn(running, names)

    def written_parts(self) -> Iterator[tuple[Doc, str]]:
        yield from super().written_parts()
        yield from ((entry.record.doc, entry.context.id) for entry in self.entries)

    def draw_children(self, diagram: Diagram, frame: Box, box: Box) -> None:
        for entry, run in zip(self.entries, self.children, strict=True):
            action = diagram.box(frame, "action", *_action_lines(entry)).written_as(entry.record.doc)
            diagram.edge(box, action.marked(node=entry.context.id, action=entry.record["name"]), "child")
            if entry.record["run"]:
                diagram.edge(action, run.draw(diagram, frame), "child")

    def boxed_targets(self) -> tuple[Rows, Objects]:
        """The agents whose chosen action targets one of the game's own objects, and those objects."""
        table, choice, rows = self.table, self.current, self.table.live
        if not choice.boxes:
            return NO_ROWS, boxed([])
        rows = rows[(table.data[choice.action, rows] != 0) & (table.data[choice.target[0], rows] <= BOXED)]
        return rows, table.objects[choice.boxes][rows]

    def action_sets(self, row: int) -> list[str]:
        return (
            []
            if self.sets is None
            else separated(self.context.host.state.symbols.texts[self.table.cells[self.sets, row]])
        )

    def change_sets(self, rows: Rows, name: str, granted: bool) -> None:
        """Add a set to the end of the agents' lists, or take it out and halt whatever they run from it."""
        assert self.sets is not None
        symbols, lists = self.context.host.state.symbols, self.table.data[self.sets, rows]
        for old in np.unique(lists).tolist():
            names = separated(symbols.texts[old])
            names = (
                list(dict.fromkeys([*names, name]))
                if granted
                else [other for other in names if other != name]
            )
            self.table.fill(self.sets, symbols.add(joined(names)), rows[lists == old])
        for number, batch in self._by_action(rows).items():
            if number and not granted and self.entries[number - 1].action_set == name:
                self.halt(batch)

    def decide(self, rows: Rows, request: Any) -> list[Decision]:
        with self.best.set_aside(rows):
            self._chooser.choose(rows)
            return [self._decision(row, request) for row in rows.tolist()]

    def _decision(self, row: int, request: Any) -> Decision:
        number, target = self.choice_in(self.best, row)
        if not number:
            return Decision(reason="no_candidate" if self.available(row) else "no_actions", request=request)
        run, name = self.children[number - 1], self.entries[number - 1].record["name"]
        score = self.table.cells[self.best.score, row]
        return Decision(name, run.key if isinstance(run, Do) else None, target, score, None, request)

    def latest_actions(self, rows: Rows) -> list[str | None]:
        names = [None, *(entry.record["name"] for entry in self.entries)]
        return [names[number] for number in self.table.data[self._last, rows].astype(np.intp).tolist()]

    def last_choice(self, row: int) -> tuple[float, ...]:
        """Cells that change when the agent makes a choice or ends an action."""
        return tuple(self.table.data[list(self._bookkeeping.adopt), row].tolist())

    def curves(self) -> list[Explanation]:
        return [part for scorer in self.scorers for part in curves_of(scorer)]

    def explain_now(self, rows: Rows) -> Explanation:
        running = int(self.table.cells[self.current.action, int(rows[0])])
        part = self._explained(rows, running, self._options(rows, running))
        if running:
            part.details["scores"] = _FRESH
        return part

    def _options(self, rows: Rows, running: int) -> list[Explanation]:
        actions = [explain_action(scorer, rows) for scorer in self.available(int(rows[0]))]
        chosen = self.entries[running - 1].context.id if running else None
        set_verdicts(actions, chosen, False, self.context.spec.value["pick"])
        return actions

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        record = tracer.record(self, ChoiceRecord)
        with tracer.on_arrival(self):
            before, target = self.choice_in(self.current, int(rows[0]))
            options = record.actions if record.chosen else self._options(rows, before)
        number, target = record.chosen or (before, target)
        part = self._explained(rows, number, options)
        part.details = {"chosen_at": self.context.host.state.tick} if record.chosen else {"scores": _FRESH}
        if number:
            name = self.entries[number - 1].record["name"]
            part.verdict = f"chose {name}" if record.chosen else f"kept to {name}, as no choice was due"
            part.facts |= {} if target is None else {"target": target}
        if before and before != number:
            part.children.insert(bool(number), self.children[before - 1].explain(rows))
        return part

    def _explained(self, rows: Rows, shown: int, actions: Sequence[Explanation]) -> Explanation:
        row, cells = int(rows[0]), self.table.cells
        running, (latest,) = int(cells[self.current.action, row]), self.latest_actions(rows)
        facts = {"score": cells[self.current.score, row]} if latest else {}
        if (target := self.choice_in(self.current, row)[1]) is not None:
            facts["target"] = target
        children = [self.children[shown - 1].explain(rows), *actions] if shown else actions
        verdict = f"{'running' if running else 'last chose'} {latest}" if latest else "no choice"
        return self.explanation(verdict, facts, children)

    def available(self, row: int) -> list[Scorer]:
        return self._chooser.available(0.0 if self.sets is None else self.table.cells[self.sets, row])

    def choice_in(self, choice: ActionChoice, row: int) -> tuple[int, Any]:
        """The action's number, or 0, and its target."""
        number = int(self.table.cells[choice.action, row])
        if not number or (targets := self.entries[number - 1].targets) is None:
            return number, None
        cells = self.table.data[choice.target[: targets.type.width], row].reshape(-1, 1)
        boxes = (
            self.table.objects[choice.boxes][row : row + 1]
            if choice.boxes and targets.type == ENTITY
            else None
        )
        return number, decode_each(self.context.host.state, Values(targets.type, cells, boxes))[0]

    def _by_action(self, rows: Rows) -> dict[int, Rows]:
        return self.table.partition(self.current.action, len(self.entries) + 1, rows)

    def _context_of_run(self, entry: ActionEntry) -> NodeContext:
        context = entry.context.given(choice=ChosenBy(entry.record["name"], self.current.score))
        if entry.targets is None:
            return context
        if entry.record["claim"]:
            context = context.given(claims=(*context.inherited.get("claims", ()), self.claim))
        cells = tuple(map(t.load, self.current.target[: entry.targets.type.width]))
        boxes = entry.targets.held if isinstance(entry.targets, Fetched) else None
        return context.given({"target": Value(entry.targets.type, cells)}, boxes=boxes)


class _ChoiceTrace:
    def __init__(self, node: Utility, tracer: Tracer) -> None:
        self._node, self._tracer = node, tracer
        self._seen = {scorer: ScoringTrace(scorer, tracer) for scorer in node.scorers}

    def scoring(self, scorer: Scorer) -> Scoring:
        return self._seen[scorer].scoring

    def before(self, rows: Rows) -> None:
        if self._tracer.is_among(rows):
            for seen in self._seen.values():
                seen.forget()

    def after(self, rows: Rows) -> None:
        node, tracer = self._node, self._tracer
        if not tracer.is_among(rows):
            return
        record, row = tracer.record(node, ChoiceRecord), int(tracer.rows[0])
        number, target = record.chosen = node.choice_in(node.best, row)
        with tracer.on_arrival(node):
            record.actions = [
                explain_action(s, tracer.rows, self._seen[s], target if s.number == number else None)
                for s in node.available(row)
            ]
        pick = node.context.spec.value["pick"]
        set_verdicts(record.actions, node.entries[number - 1].context.id if number else None, True, pick)


def _ticks_or_0(context: NodeContext, duration: Duration | None) -> Term:
    if duration is None:
        return t.ZERO
    length = ticks(context.scope, duration)
    return t.select(length.ok, length.term, 0.0)


def _action_lines(entry: ActionEntry) -> list[str]:
    record = entry.record
    origin = f"from {entry.action_set}" if entry.action_set else "on offer" if entry.offered else ""
    lines = [
        record["name"],
        origin,
        *scalar_lines(record.doc, "priority", "targets", "when", "cooldown", "retry_after"),
    ]
    lines += (f"score: {consideration.label}" for consideration in record["considerations"])
    return [line for line in lines if line]


def _identity(scorer: Scorer) -> Hashable:
    """An agent carries on with a rebuilt action only if this is the same."""
    return scorer.entry.context.id, scorer.type, bool(scorer.entry.record["claim"])


UTILITY = NodeType(
    "utility",
    UTILITY_KEYS,
    "Scores its actions and runs the best. It gives that action's result, or fails if it has no choice.",
    Utility,
)
