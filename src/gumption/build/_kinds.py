"""Builders of kinds, their parts, and scenarios."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from gumption.build._making import call, calls, make
from gumption.build.types import (
    ActionSet,
    Avoid,
    Body,
    Duration,
    Expression,
    Field,
    Fields,
    File,
    GoapAction,
    Hearing,
    Influence,
    Kind,
    Memory,
    Names,
    Node,
    Offer,
    Scenario,
    Senses,
    Share,
    Sight,
    Spawn,
    Task,
    Tree,
    UtilityAction,
    Values,
)


def kind(
    name: str,
    *,
    fields: Fields | None = None,
    tags: Names | None = None,
    globals: Fields | None = None,
    body: Body | None = None,
    faction: str | None = None,
    senses: Senses | None = None,
    influence: Mapping[str, Influence] | None = None,
    each_tick: Values | None = None,
    offers: Sequence[UtilityAction | GoapAction | Offer | str] | None = None,
    action_sets: Sequence[ActionSet | File] | None = None,
    tasks: Mapping[str, Tree | Task] | None = None,
    think_every: Mapping[Any, Duration] | None = None,
    brain: Tree | None = None,
    about: str | None = None,
) -> Kind:
    """A kind of entity, for `world.load`."""
    return make(
        Kind,
        {"kind": name},
        fields=fields,
        tags=tags,
        globals=globals,
        body=body,
        faction=faction,
        senses=senses,
        influence=influence,
        each_tick=calls(each_tick),
        offers=offers,
        action_sets=action_sets,
        tasks=tasks,
        think_every=think_every,
        brain=brain,
        about=about,
    )


def field(
    type: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity", "object", "list"] | None = None,
    *,
    one_of: Sequence[str] | None = None,
    of: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity"] | None = None,
    max: int | None = None,
    default: Any = None,
) -> Field:
    """A field whose default does not say its type."""
    return make(Field, {"type": type}, one_of=one_of, of=of, max=max, default=default)


def task(root: Tree, /, *, parameters: Values | None = None, fields: Fields | None = None) -> Task:
    """One of a kind's `tasks` that has parameters, each with a default or None, or fields of its own."""
    made = make(Task, {}, parameters=calls(parameters), fields=fields)
    if isinstance(root, Node):
        made.spot = replace(root.spot, parts={**root.spot.parts, **made.spot.parts})
    made.update(root if isinstance(root, Mapping) else {"sequence": root})
    return made


def body(
    speed: Expression,
    *,
    moved_by: Literal["engine", "game", "player"] | None = None,
    radius: float | None = None,
    acceleration: float | None = None,
    turn_rate: float | None = None,
    avoid: bool | Avoid | None = None,
    repath: Duration | None = None,
    search_limit: int | None = None,
) -> Body:
    """Lets the entities move."""
    return make(
        Body,
        {"speed": call(speed)},
        moved_by=moved_by,
        radius=radius,
        acceleration=acceleration,
        turn_rate=turn_rate,
        avoid=avoid,
        repath=repath,
        search_limit=search_limit,
    )


def avoid(
    *, horizon: Duration | None = None, range: float | None = None, neighbours: int | None = None
) -> Avoid:
    """How a body steers round others."""
    return make(Avoid, {}, horizon=horizon, range=range, neighbours=neighbours)


def senses(
    *,
    attitudes: Mapping[str, Literal["hostile", "neutral", "friendly"]] | None = None,
    notices: Literal["hostile", "neutral", "friendly"]
    | Sequence[Literal["hostile", "neutral", "friendly"]]
    | None = None,
    sight: Sight | None = None,
    hearing: Hearing | None = None,
    memory: Memory | None = None,
    share: Share | None = None,
    aggression: Literal["passive", "defensive", "aggressive"] | None = None,
    every: Duration | None = None,
) -> Senses:
    """Lets the entities see, hear and remember."""
    return make(
        Senses,
        {},
        attitudes=attitudes,
        notices=notices,
        sight=sight,
        hearing=hearing,
        memory=memory,
        share=share,
        aggression=aggression,
        every=every,
    )


def sight(
    range: float, *, cone: float | None = None, build: Duration | None = None, fade: Duration | None = None
) -> Sight:
    """Lets it see."""
    return make(Sight, {"range": range}, cone=cone, build=build, fade=fade)


def hearing(
    range: float | None = None,
    *,
    running_speed: float | None = None,
    running_factor: float | None = None,
    muffling: float | None = None,
) -> Hearing:
    """Lets it hear noises, and entities that are close."""
    return make(
        Hearing,
        {"range": range},
        running_speed=running_speed,
        running_factor=running_factor,
        muffling=muffling,
    )


def memory(*, forget: Duration | None = None, slots: int | None = None) -> Memory:
    """How much it remembers, and for how long."""
    return make(Memory, {}, forget=forget, slots=slots)


def share(range: float | None = None, *, delay: Duration | None = None) -> Share:
    """Passes its sightings to the members of its `squad`."""
    return make(Share, {"range": range}, delay=delay)


def influence(
    *,
    strength: Expression | None = None,
    radius: float,
    falloff: Literal["linear", "quadratic", "none"] | None = None,
    trail: Duration | None = None,
) -> Influence:
    """A source of influence. Its map is its key in the kind's `influence`."""
    return make(Influence, {}, strength=call(strength), radius=radius, falloff=falloff, trail=trail)


def scenario(
    name: str | None = None,
    *,
    seed: int | None = None,
    tick_rate: float | None = None,
    dimensions: int | None = None,
    up: Literal["y", "z"] | None = None,
    map: File | Mapping[str, Any] | None = None,
    path_budget: int | None = None,
    globals: Fields | None = None,
    kinds: Sequence[Kind | File] | None = None,
    action_sets: Sequence[ActionSet | File] | None = None,
    spawn: Sequence[Spawn] | None = None,
    about: str | None = None,
) -> Scenario:
    """A world and its first entities, for `load_scenario`."""
    return make(
        Scenario,
        {"scenario": name},
        seed=seed,
        tick_rate=tick_rate,
        dimensions=dimensions,
        up=up,
        map=map,
        path_budget=path_budget,
        globals=globals,
        kinds=kinds,
        action_sets=action_sets,
        spawn=spawn,
        about=about,
    )


def spawn(
    kind: str, count: int | None = None, *, at: str | None = None, fields: Values | None = None
) -> Spawn:
    """Some of a scenario's first entities."""
    return make(Spawn, {"kind": kind, "count": count}, at=at, fields=calls(fields))
