"""Builders of composites and decorators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

from gumption.build._making import call, calls, make_node, make_parent
from gumption.build.types import (
    Common,
    Condition,
    Duration,
    Expression,
    Function,
    Node,
    Tree,
)


def sequence(
    *children: Tree,
    reactive: bool | None = None,
    yields: bool | None = None,
    memory: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs its children in order until one fails. A list of nodes is also a sequence."""
    return make_parent("sequence", children, common, reactive=reactive, yields=yields, memory=memory)


def select(
    *children: Tree,
    reactive: bool | None = None,
    yields: bool | None = None,
    random: bool | None = None,
    weights: Sequence[Expression] | None = None,
    **common: Unpack[Common],
) -> Node:
    """Tries its children in order until one succeeds."""
    return make_parent(
        "select", children, common, reactive=reactive, yields=yields, random=random, weights=calls(weights)
    )


def parallel(
    *children: Tree,
    successes: Expression | None = None,
    failures: Expression | None = None,
    reactive: bool | None = None,
    finish_all: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs its children side by side, until enough have succeeded or failed."""
    return make_parent(
        "parallel",
        children,
        common,
        successes=call(successes),
        failures=call(failures),
        reactive=reactive,
        finish_all=finish_all,
    )


def if_(
    test: Condition | Tree,
    /,
    then: Tree,
    *,
    else_: Tree | None = None,
    reactive: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs `then` if a condition holds or a node succeeds, and otherwise `else`."""
    return make_node(
        "if", call(test) if callable(test) else test, common, then=then, else_=else_, reactive=reactive
    )


def switch(
    value: Expression,
    /,
    *,
    cases: Mapping[Any, Tree],
    default: Tree | None = None,
    reactive: bool | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs the first of its `cases` that equals the value."""
    return make_node("switch", call(value), common, cases=cases, default=default, reactive=reactive)


def invert(child: Tree, /, **common: Unpack[Common]) -> Node:
    """Exchanges its child's success and failure."""
    return make_node("invert", child, common)


def force(
    result: Literal["success", "failure", "skipped", "running"],
    /,
    run: Tree | None = None,
    **common: Unpack[Common],
) -> Node:
    """Gives this result when its child finishes, or at once if it has no child."""
    return make_node("force", result, common, run=run)


def once(child: Tree, /, *, skip: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs its child until it has finished once, and gives that result from then on."""
    return make_node("once", child, common, skip=skip)


def repeat(times: int | str | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Succeeds when its child has succeeded this many times, and fails as soon as it fails."""
    return make_node("repeat", call(times), common, run=run)


def retry(times: int | str | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Fails when its child has failed this many times, and succeeds as soon as it succeeds."""
    return make_node("retry", call(times), common, run=run)


def until(ending: Condition, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Keeps running its child until it gives this result, or a condition holds."""
    return make_node("until", call(ending), common, run=run)


def timeout(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Halts its child and fails if the child is still running after this time."""
    return make_node("timeout", call(time), common, run=run)


def delay(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Waits for this time and then runs its child."""
    return make_node("delay", call(time), common, run=run)


def cooldown(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Fails for this time after its child has succeeded, failed after running, or been halted."""
    return make_node("cooldown", call(time), common, run=run)


def rate_limit(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """Starts its child at most once in this time, and in between gives the child's last result."""
    return make_node("rate_limit", call(time), common, run=run)


def guard(
    child: Tree,
    /,
    *,
    fail_if: Condition | None = None,
    succeed_if: Condition | None = None,
    skip_if: Condition | None = None,
    while_: Condition | None = None,
    on_success: Tree | None = None,
    on_failure: Tree | None = None,
    on_halt: Tree | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs its child, with conditions before it and hooks after it."""
    return make_node(
        "guard",
        child,
        common,
        fail_if=call(fail_if),
        succeed_if=call(succeed_if),
        skip_if=call(skip_if),
        while_=call(while_),
        on_success=on_success,
        on_failure=on_failure,
        on_halt=on_halt,
    )


def recover(child: Tree, /, *, by: Tree, retries: Expression | None = None, **common: Unpack[Common]) -> Node:
    """Runs a node, and when it fails, runs `by` and then tries again."""
    return make_node("recover", child, common, by=by, retries=call(retries))


def try_(child: Tree, /, *, catch: Tree, catch_on_halt: bool | None = None, **common: Unpack[Common]) -> Node:
    """Runs a sequence. If that fails, it runs `catch` to its end and then fails."""
    return make_node("try", child, common, catch=catch, catch_on_halt=catch_on_halt)


def pipeline(*children: Tree, **common: Unpack[Common]) -> Node:
    """A sequence that keeps ticking its earlier children while a later one runs."""
    return make_parent("pipeline", children, common)


def throttle(time: Duration | Function, /, run: Tree, **common: Unpack[Common]) -> Node:
    """In a running `pipeline`, waits this long after each success before it runs its child again."""
    return make_node("throttle", call(time), common, run=run)


def round_robin(*children: Tree, wrap: bool | None = None, **common: Unpack[Common]) -> Node:
    """Tries its children in turn until one succeeds, and starts next time from the one after it."""
    return make_parent("round_robin", children, common, wrap=wrap)


def for_each(
    items: Expression,
    /,
    run: Tree,
    *,
    into: str,
    consume: bool | None = None,
    if_empty: Literal["success", "failure", "skipped", "running"] | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs its child for each item of a list, at most one item a tick, until the child fails."""
    return make_node("for_each", call(items), common, into=into, run=run, consume=consume, if_empty=if_empty)
