"""The rules of a statechart for one configuration: what a transition exits, and what it then enters.

Nothing here knows of agents. The results are cached by the node, and applied to whole groups.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from gumption.brains.chart.model import ChartModel, State, Transition

Active: TypeAlias = frozenset[State]
History: TypeAlias = Mapping[str, Sequence[str]]  # From an owner's key to the keys of its last leaves.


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


def finals_of(state: State, active: Active) -> list[State] | None:
    """The final state of each of its active regions, or None unless all are done."""
    finals = []
    for region in [child for child in state.children if child in active] if state.parallel else [state]:
        if region.parallel:
            inner = finals_of(region, active)
        else:
            inner = [
                child for child in region.children or [region] if child in active and child.final
            ] or None
        if inner is None:
            return None
        finals += inner
    return finals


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


def winners_among(model: ChartModel, ready: Iterable[Transition], active: Active) -> list[Transition]:
    """`ready` is in rank order."""
    winners: list[Transition] = []
    leaving: set[State] = set()
    for transition in ready:
        source, exits = transition.source, exits_of(model, transition, active)
        if not exits & leaving and not any(
            w.source.contains(source) or source.contains(w.source) for w in winners
        ):
            winners.append(transition)
            leaving |= exits
    return winners


def exit_order(model: ChartModel, state: State) -> tuple[int, int]:
    return (0, -state.order) if model.options["scope"] == "parent" else (-state.depth, state.order)


def remembering(history: History, exits: Active, active: Active) -> History:
    owners = (state for state in exits if state.history or state.recalls)
    return {
        **history,
        **{owner.key: leaves_of(frozenset(filter(owner.contains, active))) for owner in owners},
    }


class ConfigurationBuilder:
    """Completes a configuration: adds the targets, their ancestors and a default for each empty region."""

    def __init__(
        self, model: ChartModel, staying: Iterable[State], history: History, regions: Collection[str]
    ) -> None:
        self._model, self._history, self._regions = model, history, regions
        self._active = {model.root, *staying}

    def to(self, targets: Iterable[State]) -> Active:
        self._reach(targets)
        self._fill(self._model.root)
        return frozenset(self._active)

    def _reach(self, targets: Iterable[State]) -> None:
        for target in targets:
            if target.recall and (owner := target.parent) is not None:
                default = [state for state in target.initial if state is not target]
                self._reach(self._recalled(owner, owner, target.recall) or default or [owner])
            else:
                self._active.update(target.lineage())

    def _fill(self, state: State) -> None:
        if state.children and not self._active.intersection(state.children):
            self._reach(self._default(state))
        if state.parallel:
            self._active.update(c for c in state.children if not self._regions or c.name in self._regions)
        elif state.children and not self._active.intersection(state.children):
            self._active.add(state.children[0])
        for child in state.children:
            if child in self._active:
                self._fill(child)

    def _default(self, state: State) -> Sequence[State]:
        if state.parallel:  # Its regions each look up its history for themselves.
            return () if state.history and state.key in self._history else state.initial
        for owner in (state.parent if state.parent and state.parent.parallel else None, state):
            if owner and owner.history and (recalled := self._recalled(owner, state, owner.history)):
                return recalled
        return state.initial

    def _recalled(self, owner: State, region: State, depth: str) -> list[State]:
        known = (self._model.states.get(key) for key in self._history.get(owner.key, ()))
        leaves = [leaf for leaf in known if leaf and not leaf.recall and _below(region, leaf)]
        if depth == "shallow":
            leaves = [
                next(s for s in reversed(leaf.lineage()) if s is leaf or (_below(region, s) and not s.silent))
                for leaf in leaves
            ]
        # An edit may have made siblings of states that were once active together.
        lineages = {state for leaf in leaves for state in leaf.lineage()}
        return (
            leaves if all(s.parallel or len(lineages.intersection(s.children)) < 2 for s in lineages) else []
        )
