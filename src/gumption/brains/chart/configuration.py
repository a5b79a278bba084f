"""Sets of a chart's states, as Python needs them to build the tables and to name what is active."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TypeAlias

from gumption.brains.chart.model import ChartModel, State, Transition

Active: TypeAlias = frozenset[State]


def in_order(states: Iterable[State]) -> list[State]:
    return sorted(states, key=lambda state: state.order)


def names_of(active: Iterable[State]) -> tuple[str, ...]:
    """Outermost first."""
    return tuple(s.name for s in sorted(active, key=lambda s: (s.depth, s.order)) if not s.silent)


def leaves_of(active: Collection[State]) -> tuple[str, ...]:
    """The form in which a configuration is stored. It is sorted by name, so that reordering a file keeps it."""
    return tuple(sorted(s.key for s in active if not any(child in active for child in s.children)))


def from_leaves(model: ChartModel, keys: Iterable[str]) -> Active | None:
    """None if the chart has been edited so that these are no longer a whole configuration."""
    leaves = [model.states.get(key) for key in keys]
    active = frozenset(state for leaf in leaves if leaf for state in leaf.lineage())
    whole = all(s.parallel or not s.children or sum(c in active for c in s.children) == 1 for s in active)
    return active if whole and all(leaf and not leaf.recall for leaf in leaves) else None


def exits_of(model: ChartModel, transition: Transition, active: Active) -> Active:
    source, targets = transition.source, transition.targets
    if transition.operation != "replace" or (targets and source is model.root):
        return active - {model.root}
    if not targets:
        return frozenset()
    if model.options["scope"] == "parent":
        inward = transition.local and not source.parallel and all(_below(source, t) for t in targets)
        holders = (s for s in source.lineage()[1:] if not s.parallel and all(_below(s, t) for t in targets))
        domain = source if inward else next(holders, model.root)
        return frozenset(state for state in active if _below(domain, state))
    lineage = source.lineage()
    common = next(state for state in lineage if all(map(state.contains, targets)))
    if common is not source and common not in targets:
        return frozenset(filter(lineage[lineage.index(common) - 1].contains, active))
    return frozenset(s for s in active if common.contains(s) and not (transition.local and s is common))


def _below(outer: State, inner: State) -> bool:
    return outer is not inner and outer.contains(inner)


def exit_order(model: ChartModel, state: State) -> tuple[int, int]:
    return (0, -state.order) if model.options["scope"] == "parent" else (-state.depth, state.order)
