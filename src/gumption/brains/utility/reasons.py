"""Explains a utility node's scores, and why each action won or lost."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from gumption.brains.probe import ASKS_THE_GAME, fields_in
from gumption.brains.tracing import Tracer
from gumption.brains.utility.scoring import ScoreFactor, Scorer
from gumption.brains.utility.targets import Matching
from gumption.core.codec import Values, decode_each
from gumption.core.explanation import Explanation
from gumption.expressions import terms as t
from gumption.native.arrays import Floats, Rows

_TARGETS_SHOWN = 5
_DROPPED = "dropped, as it could not win"


class ScoringTrace:
    """What one agent's scoring of one action fetched, and what it got from the game."""

    def __init__(self, scorer: Scorer, tracer: Tracer) -> None:
        self._scorer, self._tracer = scorer, tracer
        self.scoring = scorer.new_scoring(traced=True)
        self.scoring.on_found, self.scoring.on_stage = self._note_targets, self._note_stage
        self.forget()

    def forget(self) -> None:
        self.targets: Values | None = None
        self._keys: list[bytes] = []
        self._factors: dict[bytes, list[list[float]]] = {}

    def factors(self) -> list[list[list[float]]]:
        """For each target, the `ok`, `raw` and `y` of each factor that was worked out."""
        return [self._factors.get(key, []) for key in self._keys]

    def _note_targets(self, agents: Rows, rows: Rows, targets: Floats) -> None:
        if self._tracer.is_among(agents):
            own = targets[:, rows == self._tracer.rows[0]]
            self.targets, self._keys = self._scorer.values(own), [cells.tobytes() for cells in own.T]

    def _note_stage(self, stage: int, rows: Rows, given: Floats, results: Floats) -> None:
        number = stage - (len(self.scoring.stages) - len(self._scorer.factors))
        for place in np.flatnonzero(rows == self._tracer.rows[0]).tolist():
            factors = self._factors.setdefault(given[:-1, place].tobytes(), [])
            if len(factors) == number:  # A target may be listed twice.
                factors.append(results[2:, place].tolist())


def explain_action(scorer: Scorer, rows: Rows, seen: ScoringTrace | None = None) -> Explanation:
    entry, context, name = scorer.entry, scorer.entry.context, scorer.entry.record["name"]
    whole = Explanation(name, node=context.id, role="action", name=name)
    in_lod_range, cooled_down = context.program([scorer.in_lod_range, scorer.cooled_down]).run(rows)[:, 0]
    if scorer.skipped or not in_lod_range or not cooled_down:
        whole.verdict = (
            "has an unknown key" if scorer.skipped else "cooling down" if in_lod_range else "out of detail"
        )
        return whole
    if not scorer.asks_the_game:
        targets = scorer.targets_of(rows)
    elif seen is None or seen.targets is None:
        whole.verdict = ASKS_THE_GAME if seen is None else _DROPPED
        return whole
    else:
        targets = seen.targets
    if not (found := _candidates(scorer, rows, targets, seen)):
        whole.verdict = "no targets"
        if isinstance(entry.targets, Matching) and not entry.targets.calls_game:
            whole.facts = entry.targets.tally(rows)
            if whole.facts.get("matching") and entry.vicinity is None:
                whole.verdict = "every match is fully claimed or barred"
    elif entry.targets is None:
        whole.verdict, whole.facts, whole.children = found[0].verdict, found[0].facts, found[0].children
    else:
        best = found[0].facts["score"]
        whole.facts, whole.children = {"score": best, "targets": len(found)}, found[:_TARGETS_SHOWN]
        whole.verdict = "" if best else found[0].verdict
        for other in found[1:]:
            if not other.verdict and other.facts["score"] < best:
                other.verdict = "outscored by another target"
    return whole


def set_verdicts(actions: Sequence[Explanation], chosen: str | None, decided: bool, drawn: bool) -> None:
    """`chosen` is the id of the agent's action, which it has just `decided` on or else is still running."""
    scored = [action for action in actions if action.facts.get("score", 0) > 0 and not action.verdict]
    winner = next((action for action in actions if action.node == chosen), None)
    best = winner if decided else max(scored, key=lambda action: action.facts["score"], default=None)
    top = 0.0 if best is None else best.facts.get("score", 0.0)
    for action in scored:
        if action is best:
            action.verdict = "chosen" if decided else "scores best"
        elif best is None or (decided and drawn):
            action.verdict = "not drawn"
        elif action.facts["score"] < top:
            action.verdict = f"outscored by {best.name}"
        else:
            action.verdict = f"ties with {best.name}, which wins ties"
    if winner is not None:
        winner.active, winner.decisive = True, decided
        if decided and not top:
            winner.verdict = "chosen as the default"


def _candidates(scorer: Scorer, rows: Rows, targets: Values, seen: ScoringTrace | None) -> list[Explanation]:
    context, count = scorer.entry.context, targets.cells.shape[1]
    if not count:
        return []
    rows = rows.repeat(count)
    if seen is not None and scorer.calls_game:
        weighed = seen.factors()
        products = np.array([np.prod([y for _, _, y in factors]) for factors in weighed])
        so_far = context.program([scorer.score_with(t.argument(len(targets.cells)))])
        scores = so_far.run(rows, np.vstack([targets.cells, products]))[0]
    else:
        details = (term for factor in scorer.factors for term in (factor.ok, factor.raw, factor.y))
        table = context.program([scorer.score, *details]).run(rows, targets.cells)
        scores, weighed = table[0], table[1:].T.reshape(count, len(scorer.factors), 3).tolist()
    limits = (
        context.program([scorer.has_room, scorer.ticks_barred, scorer.priority])
        .run(rows, targets.cells)
        .T.tolist()
    )
    names = decode_each(context.host.state, targets) if scorer.entry.targets else [None] * count
    found = []
    for target, score, (free, barred, priority), factors in zip(
        names, scores.tolist(), limits, weighed, strict=True
    ):
        children = [
            _consideration(scorer, rows[:1], stage, *values)
            for stage, values in enumerate(factors[: len(scorer.factors)])
        ]
        part = Explanation(f"on {target}", "", {"score": score}, children, role="candidate")
        veto = next((child for child in children if child.verdict or not child.facts["score"]), None)
        if scorer.priority.constant is None:
            part.facts["priority"] = priority
        if barred:
            part.verdict, part.facts["ticks_left"] = "barred since it failed", int(barred)
        elif not free:
            part.verdict = "fully claimed"
        elif veto is not None:
            part.verdict, veto.decisive = f"vetoed by {veto.label.removeprefix('when ')}", True
        elif len(children) < len(scorer.factors):
            part.verdict, part.facts["score"] = _DROPPED, 0.0
        elif not score:
            part.verdict = "below min_score" if scorer.rules.options["min_score"] else "scores nothing"
        found.append(part)
    return sorted(found, key=lambda candidate: -candidate.facts["score"])


def _consideration(scorer: Scorer, rows: Rows, stage: int, ok: float, raw: float, y: float) -> Explanation:
    factor: ScoreFactor = scorer.factors[stage]
    part = partial(Explanation, factor.label, node=scorer.entry.context.id, role="consideration")
    if not ok:
        when = None if factor.consideration else scorer.entry.record["when"]
        return part("rejects", fields_in(scorer.entry.context, when, rows) if when else {})
    if (written := factor.consideration) is None:
        return part("", {"input": raw, "score": y})
    normalised = min(max((raw - written.low) / (written.high - written.low), 0.0), 1.0)
    facts = {"input": raw, "normalised": normalised, "score": y, "curve": str(written.curve)}
    return part("", facts, points=scorer.samples(stage))
