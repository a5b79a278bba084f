"""The `utility` node: decides, and sees the chosen action through."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from gumption.brains.detail import next_turn
from gumption.brains.leaves.action import Do
from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.brains.tree.chain import FusedChain
from gumption.brains.utility.ballot import Ballot, Choice
from gumption.brains.utility.chooser import Chooser
from gumption.brains.utility.definition import UTILITY_KEYS
from gumption.brains.utility.menu import Dish, dishes, joined, separated, takes_grants
from gumption.brains.utility.reasons import Scoring, explain_action, judge
from gumption.brains.utility.scoring import Rules, Scorer
from gumption.brains.utility.targets import NEW_BOX, Fetched
from gumption.brains.witness import Witness
from gumption.core.arrays import Rows
from gumption.core.codec import BOXED, Values, decode_each
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.types import ENTITY
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.program import Frame, Program
from gumption.expressions.terms import Term
from gumption.expressions.values import Value

# Fused runs cost every agent a little for each action, so with many actions sorting the agents wins.
_MOST_FUSED = 32


@dataclass(frozen=True, slots=True)
class Decision:
    """What an agent would choose now. It is false, and has a `reason`, if there is no action.

    `key` is the key of the action's `do` node, if that is all it runs. `request` is the caller's own.
    """

    action: str | None = None
    key: str | None = None
    target: Any = None
    score: float = 0.0
    reason: Literal["not_a_controller", "inactive", "no_actions", "no_candidate"] | None = None
    request: Any = None

    def __bool__(self) -> bool:
        return self.action is not None


class ChosenBy(NamedTuple):
    """Handed down to an action's nodes: its name, and the column with its score."""

    name: str
    score: int


class Utility(Node):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        options, self._menu = site.spec.value, list(dishes(site))
        menu, labels = self._menu, [dish.site.id for dish in self._menu]
        width = max((dish.targets.type.width for dish in menu if dish.targets), default=0)
        fetchers = [d.targets for d in menu if isinstance(d.targets, Fetched) and d.targets.type == ENTITY]
        self._current = Choice(site, "", labels, width, bool(fetchers))
        self._ballot = Ballot(site, width, bool(fetchers), options["pick"] == "first")
        for fetcher in fetchers:
            fetcher.held = self._current.boxes
        self._last = site.column("last", labels=labels)
        claims = any(dish.record["claim"] for dish in menu)
        self.claim = site.column("claim") if claims else None
        starting = site.host.state.symbols.add(
            joined(list(dict.fromkeys(n.value for n in options["sets"] or ())))
        )
        self.sets = site.column("sets", starting) if takes_grants(site) else None
        barred = site.column("barred", scratch=True) if claims else None
        rules = Rules(options, self._current, self._ballot, self.claim, barred)
        self._scorers = [Scorer(number, dish, rules) for number, dish in enumerate(menu, 1)]
        in_use = self.sets if any(dish.action_set for dish in menu) else None
        self._chooser = Chooser(site, rules, self._scorers, in_use)
        sites = [self._site_of_run(dish) for dish in menu]
        self.children = [
            inner.child(dish.record["run"]) if dish.record["run"] else FusedChain(inner, [], SUCCESS)
            for inner, dish in zip(sites, menu, strict=True)
        ]
        self.may_run = any(child.may_run for child in self.children)
        self.may_skip = any(child.may_skip for child in self.children)
        self._compile_bookkeeping(sites)

    def tick(self, rows: Rows) -> None:
        table = self.table
        if len(deciding := self._due.split(rows)[0]):
            self._chooser.choose_and_claim(deciding)
            if self.may_run and len(displaced := self._displaced.split(deciding)[0]):
                self.halt(displaced)
            if self._at_once is not None:
                self._at_once.run(deciding)
                return
            self._adopt.run(deciding)
            if self._current.boxes and self._ballot.boxes:
                table.objects[self._current.boxes][deciding] = table.objects[self._ballot.boxes][deciding]
        for number, batch in self._by_action(rows).items():
            if number:
                self.children[number - 1].tick(batch)
        self._finish.run(rows)

    def halt(self, rows: Rows) -> None:
        for number, batch in self._by_action(rows).items():
            if number:
                self.children[number - 1].halt(batch)
                self._release.run(batch)

    def hand_over(self, successor: Node, rows: Rows) -> None:
        assert isinstance(successor, Utility)
        kept = set(map(_identity, successor._scorers))
        for number, batch in self._by_action(rows).items():
            if number and _identity(self._scorers[number - 1]) not in kept:
                self.halt(batch)

    def action_sets(self, row: int) -> list[str]:
        return (
            []
            if self.sets is None
            else separated(self.site.host.state.symbols.texts[self.table.cells[self.sets, row]])
        )

    def change_sets(self, rows: Rows, name: str, granted: bool) -> None:
        """Add a set to the end of the agents' lists, or take it out and halt whatever they run from it."""
        assert self.sets is not None
        symbols, lists = self.site.host.state.symbols, self.table.data[self.sets, rows]
        for old in np.unique(lists).tolist():
            names = separated(symbols.texts[old])
            names = (
                list(dict.fromkeys([*names, name]))
                if granted
                else [other for other in names if other != name]
            )
            self.table.fill(self.sets, symbols.add(joined(names)), rows[lists == old])
        for number, batch in self._by_action(rows).items():
            if number and not granted and self._menu[number - 1].action_set == name:
                self.halt(batch)

    def decide(self, rows: Rows, request: Any) -> list[Decision]:
        boxes = self._ballot.boxes
        waiting = self.table.objects[boxes][rows] if boxes else None
        self._chooser.choose(rows)
        decisions = []
        for row in rows.tolist():
            if number := int(self.table.cells[self._ballot.action, row]):
                run, score = self.children[number - 1], self.table.cells[self._ballot.score, row]
                name, target = self._menu[number - 1].record["name"], self._target(self._ballot, number, row)
                decisions.append(
                    Decision(name, run.key if isinstance(run, Do) else None, target, score, None, request)
                )
            else:
                decisions.append(
                    Decision(reason="no_candidate" if self._available(row) else "no_actions", request=request)
                )
        if boxes:
            self.table.objects[boxes][rows] = waiting
        return decisions

    def latest_actions(self, rows: Rows) -> list[str | None]:
        names = [None, *(dish.record["name"] for dish in self._menu)]
        return [names[number] for number in self.table.data[self._last, rows].astype(np.intp).tolist()]

    def explain(self, rows: Rows) -> Explanation:
        running = int(self.table.cells[self._current.action, int(rows[0])])
        return self._explained(rows, running, self._options(rows, running))

    def _options(self, rows: Rows, running: int) -> list[Explanation]:
        actions = [explain_action(scorer, rows) for scorer in self._available(int(rows[0]))]
        judge(actions, self._menu[running - 1].site.id if running else None, decided=False, drawn=False)
        return actions

    def testify(self, witness: Witness) -> None:
        row, seen = int(witness.rows[0]), {scorer: Scoring(scorer, witness) for scorer in self._scorers}
        actions: list[Explanation] = []
        chosen: list[tuple[int, Any]] = []

        def vote(vote: Callable[[Rows], None], rows: Rows) -> None:
            if not witness.is_among(rows):
                vote(rows)
                return
            for scoring in seen.values():
                scoring.forget()
            vote(rows)
            number = int(self.table.cells[self._ballot.action, row])
            chosen[:] = [(number, self._target(self._ballot, number, row) if number else None)]
            with witness.on_arrival(self):
                actions[:] = [explain_action(one, witness.rows, seen[one]) for one in self._available(row)]
            drawn = self.site.spec.value["pick"] == "weighted"
            judge(actions, self._menu[number - 1].site.id if number else None, True, drawn)

        def at_once(run: Callable[[Rows], object], rows: Rows) -> object:
            if witness.is_among(rows) and (number := chosen[0][0]):
                with witness.aside():
                    self._adopt.run(witness.rows)
                    witness.foresee(self.children[number - 1])
            return run(rows)

        def explain(_: object, rows: Rows) -> Explanation:
            with witness.on_arrival(self):
                before = int(self.table.cells[self._current.action, row])
                kept = before, self._target(self._current, before, row) if before else None
                options = actions if chosen else self._options(rows, before)
            number, target = chosen[0] if chosen else kept
            part = self._explained(rows, number, options)
            if number:
                name = self._menu[number - 1].record["name"]
                part.verdict = f"chose {name}" if chosen else f"kept to {name}, as no choice was due"
                part.facts |= {} if target is None else {"target": target}
            if before and before != number:
                part.children.insert(bool(number), self.children[before - 1].explain(rows))
            return part

        witness.tap(self._chooser, "_vote", vote)
        witness.tap(self, "explain", explain)
        if self._at_once is not None:
            witness.tap(self._at_once, "run", at_once)

    def _explained(self, rows: Rows, shown: int, actions: Sequence[Explanation]) -> Explanation:
        row, cells = int(rows[0]), self.table.cells
        running, (latest,) = int(cells[self._current.action, row]), self.latest_actions(rows)
        facts = {"score": cells[self._current.score, row]} if latest else {}
        if running and (target := self._target(self._current, running, row)) is not None:
            facts["target"] = target
        children = [self.children[shown - 1].explain(rows), *actions] if shown else actions
        verdict = f"{'running' if running else 'last chose'} {latest}" if latest else "no choice"
        return self.explanation(verdict, facts, children)

    def _available(self, row: int) -> list[Scorer]:
        return self._chooser.available(0.0 if self.sets is None else self.table.cells[self.sets, row])

    def _target(self, choice: Choice, number: int, row: int) -> Any:
        if (targets := self._menu[number - 1].targets) is None:
            return None
        cells = self.table.data[choice.target[: targets.type.width], row].reshape(-1, 1)
        boxes = (
            self.table.objects[choice.boxes][row : row + 1]
            if choice.boxes and targets.type == ENTITY
            else None
        )
        return decode_each(self.site.host.state, Values(targets.type, cells, boxes))[0]

    def _by_action(self, rows: Rows) -> dict[int, Rows]:
        return self.table.partition(self._current.action, len(self._menu) + 1, rows)

    def _site_of_run(self, dish: Dish) -> Site:
        site = dish.site.given(choice=ChosenBy(dish.record["name"], self._current.score))
        if dish.targets is None:
            return site
        cells = tuple(map(t.load, self._current.target[: dish.targets.type.width]))
        boxes = dish.targets.held if isinstance(dish.targets, Fetched) else None
        return site.given({"target": Value(dish.targets.type, cells)}, boxes=boxes)

    def _compile_bookkeeping(self, sites: Sequence[Site]) -> None:
        site, current, ballot = self.site, self._current, self._ballot
        action, best = t.load(current.action), t.load(ballot.action)
        best_target = list(map(t.load, ballot.target))

        def among(column: Term, wanted: Sequence[object]) -> Term:
            return t.any_of(t.equal(column, number) for number, yes in enumerate(wanted, 1) if yes)

        on_entity = [scorer.type == ENTITY for scorer in self._scorers]
        due, turn = ~among(action, [d.record["commit"] for d in self._menu]), {}
        if self.may_run and (period := site.fixed_ticks(site.spec.value["every"])) > 1:
            # The turn is remembered, because an agent that does not think on every tick may pass over it.
            column = site.column("turn")
            due, turn = due & t.at_most(t.load(column), t.TICK), {column: next_turn(period)}
        if any(on_entity) and due.constant != 1:
            target = t.load(current.target[0])
            due |= among(action, on_entity) & t.less(0.0, target) & ~access.exists(site.linker, target)
        self._due = site.filter(due | ~action if self.may_run else t.TRUE)
        self._displaced = site.filter(t.less(0.0, action) & ~current.is_on(best, best_target))

        adopted = {current.action: best, self._last: best, current.score: t.load(ballot.score)}
        adopted |= dict(zip(current.target, best_target, strict=True))
        if current.boxes:
            new_box = among(best, on_entity) & t.equal(best_target[0], NEW_BOX)
            adopted[current.target[0]] = t.select(new_box, BOXED, best_target[0])
        if self.claim is not None and best_target:
            adopted[self.claim] = t.select(
                among(best, [d.record["claim"] for d in self._menu]), best_target[0], 0.0
            )
        self._adopt = site.program(stores=adopted | turn)

        rests = [
            (scorer, ticks(inner.scope, scorer.dish.record["cooldown"]))
            for scorer, inner in zip(self._scorers, sites, strict=True)
            if scorer.ready_at is not None
        ]

        def ending(over: Term) -> dict[int, Term]:
            held = [current.action, *current.target, *([] if self.claim is None else [self.claim])]
            stores = {column: t.select(over, 0.0, t.load(column)) for column in held}
            for scorer, rest in rests:
                assert scorer.ready_at is not None
                ended = over & t.equal(action, scorer.number)
                ok, length = t.substitute(rest.terms, {}, ended)
                stores[scorer.ready_at] = t.select(ended & ok, t.TICK + length, t.load(scorer.ready_at))
            return stores

        status = t.select(~action, FAILURE, t.load(STATUS))
        self._finish = site.program(stores={**ending(~t.equal(status, RUNNING)), STATUS: status})
        self._release = site.program(stores=ending(t.TRUE))
        self._at_once = None
        if len(self.children) <= _MOST_FUSED and all(child.fusable for child in self.children):
            self._at_once = self._fused_runs(adopted, ending(t.TRUE))

    def _fused_runs(self, adopted: dict[int, Term], ending: dict[int, Term]) -> Program:
        """Adopts, runs and ends the choice in one pass, which is quicker than sorting the agents by action."""
        frame, status = Frame(), t.FALSE
        frame.stores.update(adopted)
        for number, child in enumerate(self.children, 1):
            chosen = t.equal(adopted[self._current.action], number)
            status |= chosen & child.fuse(frame, chosen)
        ended = dict(zip(ending, frame.read(list(ending.values()), t.TRUE), strict=True))
        return self.site.program(stores={**frame.stores, **ended, STATUS: status})


def _identity(scorer: Scorer) -> Hashable:
    """An agent carries on with a rebuilt action only if this is the same."""
    return scorer.dish.site.id, scorer.type, bool(scorer.dish.record["claim"])


UTILITY = NodeType(
    "utility",
    UTILITY_KEYS,
    "Scores its actions and runs the best. It gives that action's result, or fails if it has no choice.",
    Utility,
)
