"""Response curves, which map a normalised input t from 0 to 1 to a score."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gumption.core.errors import Location, mistake
from gumption.core.registry import Requirement
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, REQUIRED, JsonSchema, Key, ReadContext, RecordOf, Schema, Text
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.operators import power
from gumption.expressions.scope import Scope
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Rows


def _exp(x: Term) -> Term:
    return Term(op.EXP, x)


def _peak(x: Term) -> Term:
    return 1 - t.absolute(2 * x - 1)


def _quad_gauss(x: Term) -> Term:
    u = _peak(x)
    return t.select(t.less(u, 0.5), 2 * (u * u), 1 - 2 * ((1 - u) * (1 - u)))


def _exponential_in(x: Term) -> Term:
    # Exactly 1 at the end, or the opposite curve would not quite veto there.
    return t.select(t.at_most(1.0, x), 1.0, (_exp(x * (10 * 0.6931471805599453)) - 1) / 1023)


def _opposites(name: str, opposite: str, curve: Callable[[Term], Term]) -> dict[str, Callable[[Term], Term]]:
    return {name: curve, opposite: lambda x: 1 - curve(x)}


NAMED: dict[str, Callable[[Term], Term]] = {
    **_opposites("ConstZero", "ConstMax", lambda x: t.ZERO),
    "ConstHalf": lambda x: t.const(0.5),
    **_opposites("AtLeast", "LessThan", lambda x: t.at_most(1.0, x)),
    **_opposites("Equals", "NotEquals", lambda x: t.between(x, 0.5 - 1e-9, 0.5 + 1e-9)),
    **_opposites("Linear", "AntiLinear", lambda x: x),
    "Linear25%SoftLeak": lambda x: 0.25 + 0.75 * x,
    "AntiLinear25%SoftLeak": lambda x: 0.25 + 0.75 * (1 - x),
    **_opposites("Square", "AntiSquare", lambda x: x * x),
    **_opposites("ExponentialIn", "AntiExponentialIn", _exponential_in),
    **_opposites("Triangle", "AntiTriangle", _peak),
    **_opposites("QuadGauss", "AntiQuadGauss", _quad_gauss),
}

# Of z = t - c, a slope m and an exponent k. The shift b is added afterwards.
_PARAMETRIC: dict[str, Callable[[Term, float, float], Term]] = {
    "Linear": lambda z, m, k: m * z,
    "Polynomial": lambda z, m, k: m * power(z, t.const(k)),
    "Logistic": lambda z, m, k: m / (1 + _exp(-10 * k * (z - 0.5))),
    "Logit": lambda z, m, k: m * Term(op.LOG, z / (1 - z)) / 5 + 0.5,
    "Normal": lambda z, m, k: m * _exp(-30 * k * ((z - 0.5) * (z - 0.5))),
    "Sine": lambda z, m, k: 0.5 * m * Term(op.SIN, 2 * math.pi * z) + 0.5,
}


@dataclass(frozen=True, eq=False)
class Curve:
    """`form` is `key` (then `name` is the key), `type` (then it is the type) or a combinator."""

    form: str
    at: Location
    name: str = ""
    parts: tuple[Curve, ...] = ()
    numbers: Mapping[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        details = [*map(str, self.parts), *(f"{name}={value:g}" for name, value in self.numbers.items())]
        return (self.name or self.form) + (f"({', '.join(details)})" if details else "")


class AnyCurve(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return BAD if Text().read(doc, reading) is BAD else Curve("key", doc.at, doc.value)
        form = next((key for key in doc.value if key in _FORMS), None)
        if form is None:
            return reading.report(
                doc.at, "this curve does not say what it is", f"Add one of: {', '.join(_FORMS)}."
            )
        if (record := _FORMS[form].read(doc, reading)) is BAD:
            return BAD
        numbers = {key: record[key] for key in _FORMS[form].keys if key != form}
        if form == "type":
            return Curve(form, doc.at, record[form], numbers=numbers)
        parts = record[form] if form == "average" else (record[form],)
        if not parts:
            return reading.report(doc.at, "an average needs at least one curve")
        return Curve(form, doc.at, parts=parts, numbers=numbers)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [{"enum": list(NAMED)}, {"$ref": "#/$defs/curve"}]}


def _combinator(name: str, about: str, shape: Schema | None = None, gain: bool = False) -> RecordOf:
    keys = {name: Key(shape or AnyCurve(), about, REQUIRED)}
    return RecordOf(
        f"a `{name}` curve", keys | ({"gain": Key(schemas.Number(), "The gain g.", REQUIRED)} if gain else {})
    )


_FORMS = {
    "type": RecordOf(
        "a parametric curve",
        {
            "type": Key(schemas.Choice(*_PARAMETRIC), "The family of the curve.", REQUIRED),
            "m": Key(schemas.Number(), "The slope.", 1.0),
            "k": Key(schemas.Number(), "The exponent.", 1.0),
            "c": Key(schemas.Number(), "The shift along t.", 0.0),
            "b": Key(schemas.Number(), "The shift of the result.", 0.0),
        },
    ),
    "inverse": _combinator("inverse", "1 - f(t)."),
    "mirror": _combinator("mirror", "f, rising to the middle of the range and falling back."),
    "average": _combinator("average", "The mean of some curves.", schemas.ListOf(AnyCurve())),
    "soft_leak": _combinator("soft_leak", "g + (1 - g) f(t).", gain=True),
    "hard_leak": _combinator("hard_leak", "g + f(t), kept within 0 and 1.", gain=True),
}


def curve_schema() -> JsonSchema:
    """What `#/$defs/curve` stands for. Any name may be a curve of the game's."""
    return {"anyOf": [Text().json_schema(), *(form.json_schema() for form in _FORMS.values())]}


def apply_curve(scope: Scope, curve: Curve, x: Term, reached: Term, trail: tuple[str, ...] = ()) -> Term:
    def inner(part: Curve, at: Term = x) -> Term:
        return apply_curve(scope, part, at, reached, trail)

    numbers, gain = curve.numbers, curve.numbers.get("gain", 0.0)
    match curve.form:
        case "type":
            z = x - numbers["c"] if numbers["c"] else x
            y = _PARAMETRIC[curve.name](z, numbers["m"], numbers["k"])
            y = y + numbers["b"] if numbers["b"] else y
            return t.select(~t.finite(y), 0.0, y)
        case "inverse":
            return 1 - inner(curve.parts[0])
        case "mirror":
            return inner(curve.parts[0], _peak(x))
        case "average":
            return t.total(map(inner, curve.parts)) / len(curve.parts)
        case "soft_leak":
            return gain + (1 - gain) * inner(curve.parts[0])
        case "hard_leak":
            return t.clamp(gain + inner(curve.parts[0]), 0.0, 1.0)
    key = curve.name
    if key in NAMED:
        return NAMED[key](x)
    if key in trail:
        raise mistake(curve.at, f'the curve "{key}" is built from itself')
    if (defined := scope.linker.ask(("curve", key), lambda known: known.curves.get(key))) is not None:
        return apply_curve(scope, defined, x, reached, (*trail, key))
    return _game_curve(scope, key, curve.at, x, reached)


def _game_curve(scope: Scope, key: str, at: Location, x: Term, reached: Term) -> Term:
    """A curve that raises gives NaN, which rejects the candidate."""
    linker, origin = scope.linker, scope.origin(at)
    linker.requirements.append(Requirement("curve", key, at))

    def ask(rows: Rows, inputs: Floats) -> Floats:
        callback, out = linker.registry.curves[key], np.full((1, len(rows)), np.nan)
        for part in [np.s_[:]] if callback.batch else (np.s_[i : i + 1] for i in range(len(rows))):
            try:
                out[0, part] = callback.function(
                    inputs[0].copy() if callback.batch else inputs[0, part].item()
                )
            except Exception as error:
                linker.caller.record_failure(origin, f'curve "{key}"', rows[part], error)
        return out

    def run(rows: Rows, inputs: Floats) -> Floats:
        return linker.caller.state.journal.call(origin.node, lambda: ask(rows, inputs))

    return t.call(t.Callee(run, 1, game=key), reached, [x])[0]
