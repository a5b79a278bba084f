"""The tests and considerations that a candidate point is scored by."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.utility.curves import apply_curve
from gumption.brains.utility.definition import Consideration
from gumption.brains.utility.scoring import missing_roles
from gumption.core.caller import GameCall
from gumption.core.codec import Values
from gumption.core.registry import Requirement
from gumption.core.types import FLOAT
from gumption.documents.doc import Doc
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.game_calls import call_for_values
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, scalar
from gumption.native.arrays import Floats, Rows


class PointFactor(NamedTuple):
    """`score` is 0 where it rejects the point."""

    label: str
    input: Term
    score: Term


def factors_of(context: NodeContext, point: Value, usable: Term) -> list[PointFactor]:
    """A factor makes its calls only for the `usable` points that no earlier one has rejected."""
    context, spec = context.given({"point": point}), context.spec
    written = [_factor(context, point, one) for one in spec["considerations"] if one.low < one.high]
    if (test := spec["when_point"]) is not None:
        holds = condition(context.scope, test)
        written.insert(0, PointFactor(f"when_point {test.text}", holds, holds))
    factors = []
    for label, *terms in filter(None, written):
        factors.append(PointFactor(label, *t.substitute(terms, {}, usable)))
        usable &= t.less(0.0, factors[-1].score)
    return factors


def _factor(context: NodeContext, point: Value, consideration: Consideration) -> PointFactor | None:
    """None if the rules for unknown keys leave it out."""
    linker, low, high = context.linker, consideration.low, consideration.high
    known, label = len(linker.requirements), f"{consideration.label} by {consideration.curve}"
    if consideration.function is not None:
        value = _callback_value(context, point, consideration.function)
    else:
        assert consideration.input is not None
        value = quantity(context.scope, consideration.input, "a consideration")
    ok = value.ok & t.between(value.term, -math.inf, math.inf)
    y = apply_curve(
        context.scope, consideration.curve, (t.clamp(value.term, low, high) - low) / (high - low), ok
    )
    if (lenient := linker.registry.lenient) and (
        missing := set(missing_roles(linker, linker.requirements[known:]))
    ):
        skipped = missing == {"curve"} and lenient.curve == "skip_consideration"
        return None if skipped else PointFactor(f"{label} has an unknown key", t.ZERO, t.ZERO)
    return PointFactor(label, value.term, t.select(ok & t.less(0.0, y), t.minimum(y, 1.0), 0.0))


def _callback_value(context: NodeContext, point: Value, function: Doc) -> Value:
    host, origin, key = context.host, context.scope.origin(function.at), function.value
    context.linker.requirements.append(Requirement("function", key, function.at))

    def run(rows: Rows, cells: Floats) -> Floats:
        callback = host.registry.functions[key]
        passed = [Values(point.type, cells.copy())] if callback.takes_target else []
        call = GameCall(origin, f'consideration "{key}"', callback, rows, passed)
        ok, raw = call_for_values(host.caller, call, FLOAT)
        return np.where(ok != 0, raw, np.nan)

    return scalar(FLOAT, t.call(t.Callee(run, 1, game=key), t.TRUE, point.cells)[0])
