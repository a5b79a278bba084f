"""The terms and programs that score the candidates of one action.

Without the game's functions, a candidate's whole score is one program. With them, each consideration is one,
and a candidate is dropped as soon as it cannot win, so that the game is not called in vain.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np

from gumption.brains.utility.action_list import ActionEntry
from gumption.brains.utility.candidates import ActionChoice, BestCandidates
from gumption.brains.utility.compare import Scoring, find_candidates
from gumption.brains.utility.curves import apply_curve
from gumption.brains.utility.definition import Consideration
from gumption.brains.utility.failures import BarredTargets
from gumption.brains.utility.game_considerations import consideration_callee
from gumption.brains.utility.targets import Fetched, Matching, Nearby
from gumption.core.codec import Values
from gumption.core.errors import Problem
from gumption.core.registry import Requirement
from gumption.core.types import ENTITY, OBJECT, UNKNOWN
from gumption.documents.doc import Doc
from gumption.documents.schemas import Record
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, given_quantity, quantity
from gumption.expressions.scope import Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Floats, Rows

# The compensation formula rises with the product, but its rounding may not; a bound must never be too low.
_BOUND_SLACK = 1 + 1e-12
_SAMPLES = 33
_ANY_PRIORITY = 1e300


@dataclass(frozen=True)
class ScoringRules:
    """The settings and columns that all the actions of one node share."""

    options: Record
    current: ActionChoice
    best: BestCandidates
    claim: int | None
    outer_claims: tuple[int, ...]  # The columns with what the nodes above this one hold.

    def holds(self, entity: Term) -> Term:
        assert self.claim is not None
        return t.any_of(t.equal(t.load(column), entity) for column in (self.claim, *self.outer_claims))

    @property
    def threshold(self) -> Term:
        """A weighted draw needs every candidate, however low."""
        return t.ZERO if self.options["pick"] == "weighted" else t.load(self.best.threshold)


class ScoreFactor(NamedTuple):
    """A consideration, or the action's `when`."""

    label: str
    raw: Term
    ok: Term
    y: Term
    consideration: Consideration | None = None


def compensated(product: Term, count: int) -> Term:
    return Term(op.COMPENSATE, product, j=1 - 1 / count) if count > 1 else product


def missing_roles(linker: Linker, requirements: Sequence[Requirement]) -> Iterator[str]:
    """The role of each key that the game has not registered."""
    roles = linker.registry.roles
    for role, key, _ in requirements:
        if role in roles and not linker.ask(("has", role, key), lambda _, r=role, k=key: k in roles[r]):  # type: ignore[misc]
            yield role


class Scorer:
    def __init__(self, number: int, entry: ActionEntry, rules: ScoringRules) -> None:
        self.number, self.entry, self.rules = number, entry, rules
        context, record, linker = entry.context, entry.record, entry.context.linker
        self.type = entry.targets.type if entry.targets else OBJECT
        self._target = [t.argument(part) for part in range(self.type.width)]
        has_boxes = isinstance(entry.targets, Fetched) and entry.targets.held is not None
        self._arguments = [t.argument(part) for part in range(self.type.width + has_boxes)]
        self._scope = (
            context.scope.with_names(target=Value(self.type, tuple(self._target)))
            if entry.targets
            else context.scope
        )
        if record["claim"] and self.type not in (ENTITY, UNKNOWN):
            context.report(
                record.place("claim"), "only an entity can be claimed", "Give the action `targets`."
            )
        self.ready_at = context.tick_column("ready_at") if record["cooldown"] else None
        self.bars = BarredTargets(context) if record["retry_after"] else None
        self.priority = given_quantity(self._scope, record["priority"], "priority")
        self.in_lod_range = t.between(
            t.load(linker.layout.fields["lod"].column), record["lod_min"], record["lod_max"]
        )
        self.cooled_down = t.TRUE
        if self.ready_at is not None:
            # A change of target ends one run, and its cooldown must not stop the run that took over.
            self.cooled_down = t.at_most(t.load(self.ready_at), t.TICK) | t.equal(
                t.load(rules.current.action), number
            )
        self.open = self.in_lod_range & self.cooled_down
        if record["lod_min"] > record["lod_max"]:
            message = "lod_min is above lod_max, so this action is never considered"
            linker.warnings.append(Problem(record.place("lod_min"), message))
        self.skipped = self._lacks(entry.requirements)
        self.ticks_barred = t.ZERO if self.bars is None else self.bars.ticks_left(self._target)
        self.has_room = self._has_room()
        if isinstance(entry.targets, Matching):
            is_running = t.equal(t.load(rules.current.action), number)
            entry.targets.count_only(
                self._target[0],
                self.has_room & ~t.less(0.0, self.ticks_barred),
                t.select(is_running, t.load(rules.current.target[0]), 0.0),
            )
        self.factors = [
            factor for c in record["considerations"] if c.low < c.high and (factor := self._factor(c))
        ]
        self._samples: dict[int, tuple[float, ...]] = {}
        self._count = len(self.factors)
        if rules.options["compensation"] == "each":
            self.factors = [factor._replace(y=compensated(factor.y, self._count)) for factor in self.factors]
        if record["when"] is not None:
            known = len(linker.requirements)
            holds = condition(self._scope, record["when"])
            self.skipped |= self._lacks(linker.requirements[known:])
            self.factors.insert(0, ScoreFactor(f"when {record['when'].text}", holds, holds, t.TRUE))
        self.calls_game = any(t.calls_game([f.ok, f.y]) for f in self.factors)
        self.score = self._final(
            _product(self.factors), self.allowed() & t.all_of(f.ok for f in self.factors)
        )
        self.is_plain = not (entry.targets or self.calls_game)

    @cached_property
    def scoring(self) -> Scoring:
        return self.new_scoring(traced=False)

    def new_scoring(self, traced: bool) -> Scoring:
        """If `traced`, the stage of a factor also gives its `ok`, `raw` and `y`."""
        entry, best, context = self.entry, self.rules.best, self.entry.context
        gate, outputs = self._could_win(), [[self.score]]
        if self.calls_game:
            outputs = [self._stage(factor, traced) for factor in self.factors]
            if entry.targets or entry.vicinity:
                outputs.insert(0, [self.score_with(t.TRUE), t.TRUE])
            else:
                gate &= t.less(self.rules.threshold, self.score_with(t.TRUE))
        sources = [source for source in (entry.vicinity, entry.targets) if source]
        stages, filter_ = list(map(context.program, outputs)), context.filter(gate)
        programs = [*stages, *(program for source in sources for program in source.programs)]
        for program in filter_, *programs:
            program.assemble()
        only_draws = all(callee.counted for one in programs for callee in t.callees(one.outputs))
        return Scoring(
            table=context.table,
            action=self.number,
            gate=filter_,
            vicinity=entry.vicinity,
            targets=entry.targets,
            stages=stages,
            calls_game=self.calls_game,
            is_batched=partial(self._is_batched, {callee.game for callee in t.callees([self.score])}),
            thread_safe=only_draws
            and not (traced or self.asks_the_game or isinstance(entry.targets, Matching)),
            indexes=[source.index for source in sources if isinstance(source, Nearby)],
            threshold=best.threshold,
            width=self.type.width,
            best_width=len(best.target),
            has_boxes=bool(best.boxes),
            first_wins=best.first_wins,
            prunes=self.rules.options["pick"] != "weighted",
        )

    @property
    def asks_the_game(self) -> bool:
        """For its scores or for its targets."""
        sources = self.entry.targets, self.entry.vicinity
        return self.calls_game or any(source and source.calls_game for source in sources)

    def _is_batched(self, keys: set[str]) -> bool:
        """A batch function is given all the targets together, and so one cannot prune another."""
        host = self.entry.context.host
        known = host.registry.functions, host.registry.curves
        return host.batches_targets and any(one[key].batch for one in known for key in keys if key in one)

    def _stage(self, factor: ScoreFactor, traced: bool) -> list[Term]:
        y = t.select(factor.ok, factor.y, 0.0)
        product = t.argument(len(self._arguments)) * y
        # A constant score makes no calls, and showing its input must not add one.
        shown = [factor.ok, factor.raw, y] if y.constant is None else [t.TRUE, t.const(np.nan), y]
        return [self.score_with(product), product, *(shown if traced else ())]

    @property
    def is_running(self) -> Term:
        """Whether the agent runs this action on this target."""
        return self.rules.current.is_on(self.number, self._target)

    def score_with(self, product: Term) -> Term:
        """The score if the factors came to this."""
        return self._final(product, self.allowed())

    def samples(self, stage: int) -> tuple[float, ...]:
        """A consideration's curve at even steps from 0 to 1, unless it is the game's."""
        if stage not in self._samples and (written := self.factors[stage].consideration):
            requirements = self._scope.linker.requirements
            known = len(requirements)
            y = t.clamp(apply_curve(self._scope, written.curve, t.argument(0), t.TRUE), 0.0, 1.0)
            del requirements[known:]
            y = compensated(y, self._count) if self.rules.options["compensation"] == "each" else y
            rows, steps = (
                self.entry.context.table.live[:1].repeat(_SAMPLES),
                np.linspace(0, 1, _SAMPLES)[None],
            )
            found = () if t.calls_game([y]) else self.entry.context.program([y]).run(rows, steps)[0].tolist()
            self._samples[stage] = tuple(found)
        return self._samples.get(stage, ())

    def targets_of(self, rows: Rows) -> Values:
        """Whether or not the action could win."""
        return self.values(find_candidates(self.scoring, rows)[1])

    def values(self, cells: Floats) -> Values:
        return self.entry.targets.values(cells) if self.entry.targets else Values(self.type, cells)

    def _ask(self, function: Doc) -> Term:
        """What the game's consideration says of the candidate, or NaN."""
        self._scope.linker.requirements.append(Requirement("function", function.value, function.at))
        callee = consideration_callee(self._scope, function, self.entry.targets)
        ok, raw = t.call(callee, t.TRUE, self._arguments)
        return t.select(ok, raw, np.nan)

    def _factor(self, consideration: Consideration) -> ScoreFactor | None:
        """None if the rules for unknown keys leave it out."""
        linker, function = self._scope.linker, consideration.function
        known = len(linker.requirements)
        value = quantity(self._scope, consideration.input, "a consideration") if consideration.input else None
        raw = self._ask(function) if function is not None else value.term  # type: ignore[union-attr]
        ok = t.between(raw, -np.inf, np.inf) & (value.ok if value else t.TRUE)
        low, high = consideration.low, consideration.high
        inside = t.clamp(raw, low, high)
        y = apply_curve(
            self._scope, consideration.curve, (inside - low if low else inside) / (high - low), ok
        )
        requirements, lenient = linker.requirements[known:], linker.registry.lenient
        self.skipped |= self._lacks([need for need in requirements if need.role != "curve"])
        if self._lacks([need for need in requirements if need.role == "curve"]):
            if lenient and lenient.curve == "skip_consideration":
                return None
            self.skipped = True
        return ScoreFactor(
            f"{consideration.label} by {consideration.curve}",
            raw,
            ok,
            t.clamp(y, 0.0, 1.0),
            consideration,
        )

    def _lacks(self, requirements: Sequence[Requirement]) -> bool:
        """Only a lenient world gets as far as scoring with a key missing."""
        linker = self.entry.context.linker
        return linker.registry.lenient is not None and any(missing_roles(linker, requirements))

    def allowed(self) -> Term:
        return self.open & self.has_room & ~t.less(0.0, self.ticks_barred)

    def capacity(self, target: Term) -> Term:
        """How many agents may hold this target."""
        scope = self.entry.context.scope.with_names(target=Value(ENTITY, (target,)))
        return t.floor(given_quantity(scope, self.entry.record["claim"], "claim"))

    def _has_room(self) -> Term:
        if not self.entry.record["claim"] or self.type != ENTITY:
            return t.TRUE
        (target,), rules, claims = self._target, self.rules, self.entry.context.host.claims
        mine = rules.holds(target)
        room = t.less(claims.holders(target) - mine, self.capacity(target)) & t.less(0.0, target)
        return room | (mine & rules.current.is_on(self.number, self._target))

    def _final(
        self, product: Term, ok: Term, running: Term | None = None, priority: Term | None = None
    ) -> Term:
        options = self.rules.options
        raised = compensated(product, self._count) if options["compensation"] == "product" else product
        score = raised * (priority or self.priority)
        if options["momentum"] != 1 or options["margin"]:
            running = running or self.is_running
            score = t.select(
                running & t.less(0.0, score), score * options["momentum"] + options["margin"], score
            )
        if options["min_score"]:
            ok &= t.at_most(options["min_score"], score)
        return t.select(ok, score, 0.0)

    def _ceiling(self, product: Term, ok: Term) -> Term:
        """No less than the score of any candidate whose product is at most this."""
        maybe = t.equal(t.load(self.rules.current.action), self.number)
        most = self.priority if _is_free([self.priority]) else t.const(_ANY_PRIORITY)
        return t.maximum(self._final(product, ok, maybe, most), self._final(product, ok, t.FALSE, most))

    def _could_win(self) -> Term:
        """Whether the action could still win for the agent, before any target is fetched."""
        known = [factor for factor in self.factors if _is_free([factor.ok, factor.y])]
        ok = self.open & t.all_of(factor.ok for factor in known)
        product = t.minimum(_product(known) * _BOUND_SLACK, 1.0)
        return t.less(self.rules.threshold, self._ceiling(product, ok))


def _product(factors: Sequence[ScoreFactor]) -> Term:
    return reduce(Term.__mul__, (factor.y for factor in factors), t.TRUE)


def _is_free(terms: Sequence[Term]) -> bool:
    """Whether they need no target and make no call."""
    return not any(term.op in (op.INPUT, op.CALL) for term in t.walk(terms))
