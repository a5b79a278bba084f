"""Checks newly loaded offers against the kinds that take offers, without building the earlier ones again."""

from __future__ import annotations

from collections.abc import Mapping

from gumption.brains.context import MAX_NODES
from gumption.brains.host import Host
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.definitions.kind import Kind

_OFFERS = "offers"  # The topic under which a kind asks for them.


def trials(host: Host, kinds: Mapping[str, Kind], before: Catalog, after: Catalog) -> dict[str, Kind]:
    """Each kind whose building can wait, built with only the new offers. It has no entities, and only gains offers.

    A planner cannot wait, since its limits hold for all its actions together.
    """
    takers = [
        kind
        for name, kind in kinds.items()
        if _OFFERS in kind.linker.answers
        and not (kind.table.size or kind.planners)
        and kind.definition is after.kinds.get(name)
    ]
    if not takers or not (earlier := set(before.offering())) < set(after.offering()):
        return {}
    narrowed = after.offering_only(tuple(kind for kind in after.offering() if kind not in earlier))
    found = {}
    for kind in takers:
        others = (asked for topic, asked in kind.linker.answers.items() if topic != _OFFERS)
        if all(question(after) == answer for question, answer in others):
            trial = Kind(host, narrowed, kind.definition)
            if not (trial.linker.problems or trial.planners) and kind.size + trial.size <= MAX_NODES:
                found[kind.name] = trial
    return found


def postpone(kind: Kind, trial: Kind) -> None:
    """Add the trial's size and its dependencies on other definitions to the kind, until that is built again."""
    kind.size += trial.size
    kind.linker.answers = trial.linker.answers | kind.linker.answers
