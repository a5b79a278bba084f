"""Builders of statecharts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from gumption.build._making import call, make, make_node
from gumption.build.types import (
    Common,
    Condition,
    Duration,
    Expression,
    Function,
    Names,
    Node,
    Region,
    State,
    Transition,
    Tree,
)
from gumption.documents.built import Built


def chart(
    *,
    states: Mapping[str, State] | None = None,
    regions: Mapping[str, Region] | None = None,
    initial: Names | None = None,
    any: Sequence[Transition] | None = None,
    evaluate: Literal["every_tick", "on_change"] | None = None,
    max_steps: int | None = None,
    max_stack: int | None = None,
    hysteresis: float | None = None,
    finishes: bool | None = None,
    chain: Literal["transient", "all"] | None = None,
    signals: Literal["together", "queued"] | None = None,
    match: Literal["exact", "prefix"] | None = None,
    scope: Literal["region", "parent"] | None = None,
    **common: Unpack[Common],
) -> Node:
    """A statechart. It runs until its root regions are final."""
    settings = make(
        Built,
        {},
        states=states,
        regions=regions,
        initial=initial,
        any=any,
        evaluate=evaluate,
        max_steps=max_steps,
        max_stack=max_stack,
        hysteresis=hysteresis,
        finishes=finishes,
        chain=chain,
        signals=signals,
        match=match,
        scope=scope,
    )
    return make_node("chart", settings, common)


def state(
    *,
    states: Mapping[str, State] | None = None,
    regions: Mapping[str, Region] | None = None,
    parallel: bool | None = None,
    initial: Names | None = None,
    history: Literal["shallow", "deep"] | None = None,
    final: bool | Literal["success", "failure"] | None = None,
    transient: bool | None = None,
    recall: Literal["shallow", "deep"] | None = None,
    enter: Tree | None = None,
    exit: Tree | None = None,
    run: Tree | None = None,
    transitions: Sequence[Transition] | None = None,
    min_time: Duration | None = None,
    exit_when: Condition | None = None,
    tags: Names | None = None,
) -> State:
    """A state. Its name is its key in `states`."""
    return make(
        State,
        {},
        states=states,
        regions=regions,
        parallel=parallel,
        initial=initial,
        history=history,
        final=final,
        transient=transient,
        recall=recall,
        enter=enter,
        exit=exit,
        run=run,
        transitions=transitions,
        min_time=min_time,
        exit_when=call(exit_when),
        tags=tags,
    )


def region(*, states: Mapping[str, State] | None = None, initial: Names | None = None) -> Region:
    """A region. Its name is its key in `regions`."""
    return make(Region, {}, states=states, initial=initial)


def transition(
    to: Names | None = None,
    *,
    push: Names | None = None,
    pop: bool | None = None,
    after: Duration | Function | None = None,
    signal: Names | None = None,
    done: bool | None = None,
    result: Literal["success", "failure", "any"] | None = None,
    when: Condition | None = None,
    score: Expression | None = None,
    min_score: Expression | None = None,
    priority: float | None = None,
    order: float | None = None,
    interrupt: bool | None = None,
    cooldown: Duration | Function | None = None,
    debounce: Duration | None = None,
    mode: Literal["immediate", "pending", "force"] | None = None,
    local: bool | None = None,
    run: Tree | None = None,
    name: str | None = None,
) -> Transition:
    """A transition, for a state's `transitions` or a chart's `any`."""
    return make(
        Transition,
        {"to": to},
        push=push,
        pop=pop,
        after=call(after),
        signal=signal,
        done=done,
        result=result,
        when=call(when),
        score=call(score),
        min_score=call(min_score),
        priority=priority,
        order=order,
        interrupt=interrupt,
        cooldown=call(cooldown),
        debounce=debounce,
        mode=mode,
        local=local,
        run=run,
        name=name,
    )
