"""Explains a utility node's scores, and why each action won or lost."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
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
_CLAIMED = "fully claimed"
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

    def answers(self) -> dict[str, object]:
        """What the game's functions said. With targets, it is not known about which."""
        entry = self._scorer.entry
        return {} if entry.targets else self._tracer.answers(entry.context.id)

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


def explain_action(
    scorer: Scorer, rows: Rows, seen: ScoringTrace | None = None, taken: object = None
) -> Explanation:
    """`taken` is the target that was chosen, which need not score best unless the best is picked."""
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
    if not (found := _candidates(scorer, rows, targets, seen, taken)):
        whole.verdict = "no targets"
        if isinstance(entry.targets, Matching) and not entry.targets.calls_game:
            whole.facts = entry.targets.tally(rows)
            if whole.facts.get("matching") and entry.vicinity is None:
                whole.verdict = "every match is fully claimed or barred"
    elif entry.targets is None:
        whole.verdict, whole.facts, whole.children = found[0].verdict, found[0].facts, found[0].children
        whole.details = found[0].details
    else:
        best = found[0].facts["score"]
        whole.facts, whole.children = {"score": best, "targets": len(found)}, found[:_TARGETS_SHOWN]
        if claimed := sum(one.verdict == _CLAIMED for one in found):
            whole.details["fully_claimed"] = claimed
        whole.verdict = "" if best else found[0].verdict
        for other in found[1:]:
            if not other.verdict and other.facts["score"] != best:
                other.verdict = "outscored by another target" if other.facts["score"] < best else "not picked"
    return whole


def set_verdicts(actions: Sequence[Explanation], chosen: str | None, decided: bool, pick: str) -> None:
    """`chosen` is the id of the agent's action, which it has just `decided` on or else is still running."""
    scored = [action for action in actions if action.facts.get("score", 0) > 0 and not action.verdict]
    winner = next((action for action in actions if action.node == chosen), None)
    best = winner if decided else max(scored, key=lambda action: action.facts["score"], default=None)
    if pick == "first" and not decided:
        best = next(iter(scored), None)
    top = 0.0 if best is None else best.facts.get("score", 0.0)
    for action in scored:
        if action is best:
            action.verdict = "chosen" if decided else "comes first" if pick == "first" else "scores best"
        elif best is None or (decided and pick == "weighted"):
            action.verdict = "not drawn"
        elif pick == "first":
            action.verdict = f"comes after {best.name}"
        elif action.facts["score"] < top:
            action.verdict = f"outscored by {best.name}"
        else:
            action.verdict = f"ties with {best.name}, which wins ties"
    if winner is not None:
        winner.active, winner.decisive = True, decided
        if decided and not top:
            winner.verdict = "chosen as the default"


def _candidates(
    scorer: Scorer, rows: Rows, targets: Values, seen: ScoringTrace | None, taken: object
) -> list[Explanation]:
    context, count = scorer.entry.context, targets.cells.shape[1]
    if not count:
        return []
    rows = rows.repeat(count)
    # One program, so that a random number in the score is the one that is shown.
    limits = [scorer.has_room, scorer.ticks_barred, scorer.priority, scorer.is_running]
    if seen is not None and scorer.calls_game:
        weighed = seen.factors()
        products = np.array([np.prod([y for _, _, y in factors]) for factors in weighed])
        so_far = context.program([scorer.score_with(t.argument(len(targets.cells))), *limits])
        table = so_far.run(rows, np.vstack([targets.cells, products]))
    else:
        details = (term for factor in scorer.factors for term in (factor.ok, factor.raw, factor.y))
        table = context.program([scorer.score, *limits, *details]).run(rows, targets.cells)
        weighed = table[1 + len(limits) :].T.reshape(count, len(scorer.factors), 3).tolist()
    heads = table[: 1 + len(limits)].T.tolist()
    names = decode_each(context.host.state, targets) if scorer.entry.targets else [None] * count
    found = []
    for place, (target, head, factors) in enumerate(zip(names, heads, weighed, strict=True)):
        score, free, barred, priority, running = head
        children = [
            _consideration(scorer, stage, *values)
            for stage, values in enumerate(factors[: len(scorer.factors)])
        ]
        part = Explanation(f"on {target}", "", {"score": score}, children, role="candidate")
        is_whole = len(children) == len(scorer.factors) and not any(child.verdict for child in children)
        if is_whole and free and not barred:
            part.details = _working(scorer, [y for _, _, y in factors], priority, bool(running))
        veto = next((child for child in children if child.verdict or not child.facts["score"]), None)
        if scorer.priority.constant is None:
            part.facts["priority"] = priority
        if barred:
            part.verdict, part.facts["ticks_left"] = "barred since it failed", int(barred)
        elif not free:
            part.verdict = _CLAIMED
        elif veto is not None:
            part.verdict, veto.decisive = f"vetoed by {veto.label.removeprefix('when ')}", True
        elif len(children) < len(scorer.factors):
            part.verdict, part.facts["score"] = _DROPPED, 0.0
        elif not score:
            part.verdict = "below min_score" if scorer.rules.options["min_score"] else "scores nothing"
        found.append((part, targets.cells[:, place : place + 1].copy() if scorer.entry.targets else None))
    found.sort(key=lambda pair: (taken is None or pair[0].label != f"on {taken}", -pair[0].facts["score"]))
    for part, cells in found[:_TARGETS_SHOWN] if (when := scorer.entry.record["when"]) else ():
        if part.children and part.children[0].verdict:
            part.children[0].facts = fields_in(context, when, rows[:1], target=cells)
            part.children[0].facts |= seen.answers() if seen else {}
    return [part for part, _ in found]


def _working(scorer: Scorer, scores: list[float], priority: float, running: bool) -> dict[str, float]:
    """What makes a score of its considerations' scores. Whatever changes nothing is left out."""
    options, product = scorer.rules.options, math.prod(scores)
    share = _share(scorer) if options["compensation"] == "product" else 0.0
    boosted = running and product * priority > 0
    factors = {
        "compensation": 1 + (1 - product) * share if product else 1.0,
        "priority": priority,
        "momentum": options["momentum"] if boosted else 1.0,
    }
    others = {"margin": options["margin"] if boosted else 0.0, "min_score": options["min_score"]}
    return {name: value for name, value in factors.items() if value != 1} | {
        name: value for name, value in others.items() if value
    }


def _share(scorer: Scorer) -> float:
    """How much of what a score lacks is made up to it."""
    return 1 - 1 / max(sum(factor.consideration is not None for factor in scorer.factors), 1)


def curves_of(scorer: Scorer) -> Iterator[Explanation]:
    """Each consideration's curve, without an input."""
    for stage, factor in enumerate(scorer.factors):
        if factor.consideration:
            facts, points = {"curve": str(factor.consideration.curve)}, scorer.samples(stage)
            yield Explanation(
                factor.label, "", facts, [], scorer.entry.context.id, "consideration", points=points
            )


def _consideration(scorer: Scorer, stage: int, ok: float, raw: float, y: float) -> Explanation:
    factor: ScoreFactor = scorer.factors[stage]
    part = partial(Explanation, factor.label, node=scorer.entry.context.id, role="consideration")
    if not ok:
        return part("rejects")
    if (written := factor.consideration) is None:
        return part("", {"input": raw, "score": y})
    normalised = min(max((raw - written.low) / (written.high - written.low), 0.0), 1.0)
    facts = {"input": raw, "normalised": normalised, "score": y, "curve": str(written.curve)}
    details = {"min": written.low, "max": written.high}
    if scorer.rules.options["compensation"] == "each" and (share := _share(scorer)) and 0 < y < 1:
        # From y = a + (1 - a) * share * a, where a is what the curve gave.
        details["compensation"] = (1 + share + math.sqrt((1 + share) ** 2 - 4 * share * y)) / 2
    return part("", facts, points=scorer.samples(stage), details=details)
