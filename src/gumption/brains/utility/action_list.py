"""Every action that one utility node may consider: its own, those of action sets, and those on offer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gumption.brains.context import NodeContext
from gumption.brains.utility.definition import ActionSet, is_for_planners
from gumption.brains.utility.targets import Nearby, Targets, targets_from
from gumption.core.errors import DefinitionError, Location
from gumption.core.registry import Requirement
from gumption.documents.schemas import Record
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.senses.nearby import around_agent
from gumption.senses.neighbourhood import kind_tag

_SEPARATOR = "\n"


@dataclass
class ActionEntry:
    """An action and where it comes from. `needs` are the callbacks that its targets require."""

    context: NodeContext
    record: Record
    action_set: str | None = None
    offered: bool = False
    targets: Targets | None = None
    vicinity: Nearby | None = None  # For an offer with its own targets: objects, one of which must be near.
    requirements: tuple[Requirement, ...] = ()


def joined(names: list[str]) -> str:
    """An agent's action sets as one text, so that they fit one column and equal lists are equal numbers."""
    return _SEPARATOR.join(names)


def separated(text: str) -> list[str]:
    return text.split(_SEPARATOR) if text else []


def takes_grants(context: NodeContext) -> bool:
    return context.spec.value["sets"] is not None or context.depth == 1


def action_entries(context: NodeContext) -> Iterator[ActionEntry]:
    """Sets and offers come by name, so that the order of loading and granting changes nothing."""
    options = context.spec.value
    for record in options["actions"]:
        yield _entry(context, record, record["name"])
    names = {name.value: name.at for name in options["sets"] or ()}
    if takes_grants(context):
        kind = context.table.name
        granted = context.linker.ask("granted", lambda known: known.granted.get(kind, frozenset()))
        names = dict.fromkeys(granted, context.spec.at) | names
    for name in sorted(names):
        for inner, record in _actions_of(context, name, names[name]):
            entry = _entry(inner, record, f"{name}.{record['name']}")
            entry.action_set = name
            yield entry
    if options["offers_within"] is not None:
        yield from _offers(context)


def offers_near(context: NodeContext) -> Iterator[tuple[Any, Nearby, Record]]:
    """Each offer that is open to the agent, with its kind and those of that kind within `offers_within`."""
    radius = quantity(context.scope, context.spec.value["offers_within"], "offers_within")
    for kind in context.linker.ask("offers", lambda known: known.offering()):
        neighbourhood, query = around_agent(context.linker, t.select(radius.ok, radius.term, -1.0))
        objects = Nearby(context, neighbourhood.index(kind_tag(kind.name)), query)
        for offer in kind.offers:
            if offer["for"] is not None:
                context.linker.need_tag(offer["for"].value, offer["for"].at)
                if offer["for"].value not in context.inherited["tags"]:
                    continue
            yield kind, objects, offer


def _offers(context: NodeContext) -> Iterator[ActionEntry]:
    for kind, objects, offer in offers_near(context):
        if is_for_planners(offer.doc):
            continue
        if offer.has("action_set"):
            actions = list(_actions_of(context, offer["action_set"].value, offer["action_set"].at))
        else:
            actions = [
                (inner.given(tasks=kind.tasks), offer)
                for inner in entered(context, offer, offer["name"], offer.at)
            ]
        for inner, record in actions:
            entry = _entry(inner, record, f"{kind.name}.{record['name']}")
            entry.offered = True
            entry.targets, entry.vicinity = (
                (objects, None) if entry.targets is None else (entry.targets, objects)
            )
            yield entry


def _actions_of(context: NodeContext, name: str, at: Location) -> Iterator[tuple[NodeContext, Record]]:
    stored: ActionSet | None = context.linker.ask(("set", name), lambda known: known.action_sets.get(name))
    if stored is None:
        context.linker.requirements.append(Requirement("action set", name, at))
        return
    for inner in entered(context, stored, name, at):
        yield from ((inner.given(tasks=stored.tasks), record) for record in stored.actions)


def entered(context: NodeContext, part: object, name: str, at: Location) -> Iterator[NodeContext]:
    try:
        yield context.entering(part, name, at)
    except DefinitionError as error:
        context.linker.problems += error.problems


def _entry(context: NodeContext, record: Record, step: str) -> ActionEntry:
    context, requirements = context.below(step), context.linker.requirements
    known = len(requirements)
    targets = None if record["targets"] is None else targets_from(context, record["targets"])
    return ActionEntry(context, record, targets=targets, requirements=tuple(requirements[known:]))
