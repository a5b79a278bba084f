"""Builders of task networks and goal planners."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from gumption.build._making import call, calls, make, make_node, targets_of
from gumption.build.types import (
    Common,
    Condition,
    Expression,
    Fetcher,
    Goal,
    GoapAction,
    Need,
    Node,
    Tree,
    Values,
)
from gumption.documents.built import Built


def htn(
    root: Tree,
    /,
    *,
    replan: Literal["on_change", "on_request"] | None = None,
    backtrack: Literal["local", "full"] | None = None,
    max_depth: int | None = None,
    max_steps: int | None = None,
    max_expansions: int | None = None,
    budget: int | None = None,
    **common: Unpack[Common],
) -> Node:
    """Plans by decomposing `select`, `sequence` and `use`, and runs the other nodes as the plan's steps."""
    return make_node(
        "htn",
        root,
        common,
        replan=replan,
        backtrack=backtrack,
        max_depth=max_depth,
        max_steps=max_steps,
        max_expansions=max_expansions,
        budget=budget,
    )


def pause(**common: Unpack[Common]) -> Node:
    """In `htn`: plan what follows only when the steps before it have run."""
    return make_node("pause", True, common)


def slot(slot: str, /, *, tasks: Sequence[str] | None = None, **common: Unpack[Common]) -> Node:
    """In `htn`: the task that the game has put in the agent's slot of this name. An empty slot fails."""
    return make_node("slot", slot, common, tasks=tasks)


def fill_slot(slot: str, /, *, task: str, **common: Unpack[Common]) -> Node:
    """Puts a task in the agent's slot of this name. It fails if the slot is already filled."""
    return make_node("fill_slot", slot, common, task=task)


def goap(
    *,
    goals: Sequence[Goal] | None = None,
    needs: Mapping[str, Need] | None = None,
    actions: Sequence[GoapAction] | None = None,
    offers_within: Expression | None = None,
    max_targets: int | None = None,
    replan: Literal["on_change", "on_failure", "each_step"] | None = None,
    algorithm: Literal["Traditional", "Efficient", "Hybrid"] | None = None,
    solution: Literal["Fast", "Best"] | None = None,
    beam_width: int | None = None,
    max_depth: int | None = None,
    max_expansions: int | None = None,
    max_nodes: int | None = None,
    budget: int | None = None,
    **common: Unpack[Common],
) -> Node:
    """Finds the actions that meet a goal or ease its needs, and runs them. It fails if there is no plan."""
    settings = make(
        Built,
        {},
        goals=goals,
        needs=needs,
        actions=actions,
        offers_within=call(offers_within),
        max_targets=max_targets,
        replan=replan,
        algorithm=algorithm,
        solution=solution,
        beam_width=beam_width,
        max_depth=max_depth,
        max_expansions=max_expansions,
        max_nodes=max_nodes,
        budget=budget,
    )
    return make_node("goap", settings, common)


def goap_action(
    name: str,
    run: Tree | None = None,
    *,
    when: Condition | None = None,
    effects: Values | None = None,
    expects: Values | None = None,
    deltas: Values | None = None,
    cost: Expression | None = None,
    targets: Expression | Fetcher | None = None,
    walk: bool | None = None,
    for_: str | None = None,
) -> GoapAction:
    """An action for `goap`. `for_` is for one that a kind `offers`."""
    return make(
        GoapAction,
        {"name": name, "run": run},
        when=call(when),
        effects=calls(effects),
        expects=calls(expects),
        deltas=calls(deltas),
        cost=call(cost),
        targets=targets_of(targets),
        walk=walk,
        for_=for_,
    )


def goal(
    name: str, want: Condition, *, priority: Expression | None = None, when: Condition | None = None
) -> Goal:
    """A condition for `goap` to bring about."""
    return make(Goal, {"name": name, "want": call(want)}, priority=call(priority), when=call(when))


def need(
    target: Expression,
    kind: Literal["GreaterThanOrEqualTo", "LessThanOrEqualTo", "EqualTo"],
    *,
    weight: Expression | None = None,
) -> Need:
    """A value for `goap` to come close to. Its field is its key in `needs`."""
    return make(Need, {"target": call(target), "kind": kind}, weight=call(weight))
