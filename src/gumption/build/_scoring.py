"""Builders of utility choices and their curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from gumption.build._making import call, key_of, make, make_node, targets_of
from gumption.build.types import (
    ActionSet,
    AnyCurve,
    Common,
    Condition,
    Consideration,
    Curve,
    Duration,
    Expression,
    Fetcher,
    Function,
    Node,
    Offer,
    Task,
    Tree,
    UtilityAction,
)
from gumption.documents.built import Built


def utility(
    *actions: UtilityAction,
    sets: Sequence[str] | None = None,
    offers_within: Expression | None = None,
    every: Duration | None = None,
    momentum: float | None = None,
    margin: float | None = None,
    min_score: float | None = None,
    pick: Literal["best", "first", "weighted"] | None = None,
    band: float | None = None,
    default: str | None = None,
    compensation: Literal["product", "each", "none"] | None = None,
    **common: Unpack[Common],
) -> Node:
    """Scores its actions and runs the best. It gives that action's result, or fails if it has no choice."""
    settings = make(
        Built,
        {},
        actions=list(actions) or None,
        sets=sets,
        offers_within=call(offers_within),
        every=every,
        momentum=momentum,
        margin=margin,
        min_score=min_score,
        pick=pick,
        band=band,
        default=default,
        compensation=compensation,
    )
    return make_node("utility", settings, common)


def action(
    name: str,
    run: Tree | None = None,
    *,
    considerations: Sequence[Consideration] | None = None,
    priority: float | None = None,
    targets: Expression | Fetcher | None = None,
    when: Condition | None = None,
    claim: int | None = None,
    commit: bool | None = None,
    cooldown: Duration | Function | None = None,
    lod_min: int | None = None,
    lod_max: int | None = None,
    for_: str | None = None,
) -> UtilityAction:
    """An action for `utility`. `for_` is for one that a kind `offers`."""
    return make(
        UtilityAction,
        {"name": name, "run": run},
        considerations=considerations,
        priority=priority,
        targets=targets_of(targets),
        when=call(when),
        claim=claim,
        commit=commit,
        cooldown=call(cooldown),
        lod_min=lod_min,
        lod_max=lod_max,
        for_=for_,
    )


def action_set(
    name: str,
    /,
    *actions: UtilityAction,
    tasks: Mapping[str, Tree | Task] | None = None,
    about: str | None = None,
) -> ActionSet:
    """Utility actions under one name, which agents can be granted and objects can offer."""
    return make(ActionSet, {"action_set": name}, actions=list(actions), tasks=tasks, about=about)


def offer(action_set: str, *, for_: str | None = None) -> Offer:
    """Offers the action set of this name."""
    return make(Offer, {"action_set": action_set}, for_=for_)


def consideration(
    input: Expression | None = None,
    *,
    function: str | Function | None = None,
    min: float | None = None,
    max: float | None = None,
    curve: AnyCurve | None = None,
) -> Consideration:
    """Scores an input, from `min` to `max`, by a curve."""
    return make(
        Consideration,
        {"input": call(input)},
        function=key_of("function", function),
        min=min,
        max=max,
        curve=key_of("curve", curve),
    )


def fetcher(
    fetcher: str | Function,
    *,
    type: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity"] | None = None,
) -> Fetcher:
    """The game's function that lists an action's targets."""
    return make(Fetcher, {"fetcher": key_of("fetcher", fetcher)}, type=type)


def curve(
    type: Literal["Linear", "Polynomial", "Logistic", "Logit", "Normal", "Sine"],
    *,
    m: float | None = None,
    k: float | None = None,
    c: float | None = None,
    b: float | None = None,
) -> Curve:
    """A parametric curve, with slope `m`, exponent `k`, and shifts `c` and `b`."""
    return make(Curve, {"type": type}, m=m, k=k, c=c, b=b)


def inverse(curve: AnyCurve, /) -> Curve:
    """The curve 1 - f(t)."""
    return make(Curve, {"inverse": key_of("curve", curve)})


def mirror(curve: AnyCurve, /) -> Curve:
    """The curve f, rising to the middle of the range and falling back."""
    return make(Curve, {"mirror": key_of("curve", curve)})


def soft_leak(curve: AnyCurve, /, gain: float) -> Curve:
    """The curve g + (1 - g) f(t)."""
    return make(Curve, {"soft_leak": key_of("curve", curve)}, gain=gain)


def hard_leak(curve: AnyCurve, /, gain: float) -> Curve:
    """The curve g + f(t), kept within 0 and 1."""
    return make(Curve, {"hard_leak": key_of("curve", curve)}, gain=gain)


def average(*curves: AnyCurve) -> Curve:
    """The mean of some curves."""
    return make(Curve, {}, average=[key_of("curve", one) for one in curves])
