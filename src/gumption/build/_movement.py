"""Builders of the nodes that move and fight."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Unpack

from gumption.build._making import call, make_node
from gumption.build.types import (
    Common,
    Condition,
    Consideration,
    Duration,
    Expression,
    Function,
    Node,
    Tree,
)


def move_to(
    target: Expression,
    /,
    *,
    within: Expression | None = None,
    speed: Expression | None = None,
    partial: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Walks to a point or an entity, following it if it moves.

    Fails if the entity is gone or out of reach.
    """
    return make_node("move_to", call(target), common, within=call(within), speed=call(speed), partial=partial)


def seek(
    target: Expression,
    /,
    *,
    within: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Heads straight for a point or an entity at full speed."""
    return make_node("seek", call(target), common, within=call(within), speed=call(speed))


def arrive(
    target: Expression,
    /,
    *,
    slow_within: Expression | None = None,
    within: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Heads straight for a point or an entity, and slows as it nears."""
    return make_node(
        "arrive", call(target), common, slow_within=call(slow_within), within=call(within), speed=call(speed)
    )


def chase(
    target: Expression,
    /,
    *,
    within: Expression | None = None,
    speed: Expression | None = None,
    partial: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs after an entity, by paths. Fails if the entity is gone or out of reach."""
    return make_node("chase", call(target), common, within=call(within), speed=call(speed), partial=partial)


def pursue(
    target: Expression,
    /,
    *,
    look_ahead: Duration | Function | None = None,
    within: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Heads straight for where an entity is going to be."""
    return make_node(
        "pursue", call(target), common, look_ahead=call(look_ahead), within=call(within), speed=call(speed)
    )


def flee(
    threat: Expression,
    /,
    *,
    safe: Expression,
    every: Duration | Function | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs from a point or an entity until it is safe."""
    return make_node("flee", call(threat), common, safe=call(safe), every=call(every), speed=call(speed))


def evade(
    threat: Expression,
    /,
    *,
    safe: Expression,
    every: Duration | Function | None = None,
    speed: Expression | None = None,
    look_ahead: Duration | Function | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs from where an entity is going to be until it is safe."""
    return make_node(
        "evade",
        call(threat),
        common,
        safe=call(safe),
        every=call(every),
        speed=call(speed),
        look_ahead=call(look_ahead),
    )


def patrol(
    route: Expression,
    /,
    *,
    mode: Literal["loop", "back_and_forth"] | None = None,
    pause: Duration | Function | None = None,
    within: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Walks a list of points or entities until it is halted, and later resumes where it was."""
    return make_node(
        "patrol", call(route), common, mode=mode, pause=call(pause), within=call(within), speed=call(speed)
    )


def wander(
    distance: Expression,
    /,
    *,
    every: Duration | Function | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Walks to one point after another, each this far away in a random direction, until it is halted."""
    return make_node("wander", call(distance), common, every=call(every), speed=call(speed))


def orbit(
    target: Expression,
    /,
    *,
    radius: Expression,
    clockwise: bool | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Circles a point or an entity until it is halted."""
    return make_node(
        "orbit", call(target), common, radius=call(radius), clockwise=clockwise, speed=call(speed)
    )


def flock(
    tag: str,
    /,
    *,
    radius: Expression,
    separation: Expression | None = None,
    alignment: Expression | None = None,
    cohesion: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Moves with the others nearby that have this tag or kind, until it is halted."""
    return make_node(
        "flock",
        tag,
        common,
        radius=call(radius),
        separation=call(separation),
        alignment=call(alignment),
        cohesion=call(cohesion),
        speed=call(speed),
    )


def formation(
    leader: Expression,
    /,
    *,
    slot: Expression | None = None,
    shape: Literal["line", "column", "wedge", "circle"] | None = None,
    spacing: Expression | None = None,
    slots: int | None = None,
    offset: Expression | None = None,
    speed: Expression | None = None,
    **common: Unpack[Common],
) -> Node:
    """Keeps a place beside a leader, which turns as the leader does. Fails if the leader is gone."""
    return make_node(
        "formation",
        call(leader),
        common,
        slot=call(slot),
        shape=shape,
        spacing=call(spacing),
        slots=slots,
        offset=call(offset),
        speed=call(speed),
    )


def face(target: Expression, /, *, turn_rate: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Turns on the spot towards a point or an entity, and succeeds when it faces it."""
    return make_node("face", call(target), common, turn_rate=call(turn_rate))


def attack(
    target: Expression,
    /,
    *,
    range: Expression,
    windup: Duration | Function | None = None,
    active: Duration | Function | None = None,
    cooldown: Duration | Function | None = None,
    tokens: int | None = None,
    on_hit: Tree | None = None,
    **common: Unpack[Common],
) -> Node:
    """Winds up and strikes at an entity, hitting at most once.

    Fails if it is out of reach or no token is free.
    """
    return make_node(
        "attack",
        call(target),
        common,
        range=call(range),
        windup=call(windup),
        active=call(active),
        cooldown=call(cooldown),
        tokens=tokens,
        on_hit=on_hit,
    )


def find_position(
    field: str,
    /,
    *,
    around: Expression | None = None,
    radius: Expression | None = None,
    min_radius: Expression | None = None,
    points: int | None = None,
    pattern: Literal["rings", "grid", "random"] | None = None,
    when_point: Condition | None = None,
    considerations: Sequence[Consideration] | None = None,
    **common: Unpack[Common],
) -> Node:
    """Scores points that the agent can reach, and writes the best to this field. Fails if none is left."""
    return make_node(
        "find_position",
        field,
        common,
        around=call(around),
        radius=call(radius),
        min_radius=call(min_radius),
        points=points,
        pattern=pattern,
        when_point=call(when_point),
        considerations=considerations,
    )
