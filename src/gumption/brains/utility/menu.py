"""Every action that one utility node may consider: its own, those of action sets, and those on offer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gumption.brains.site import Site
from gumption.brains.utility.definition import ActionSet, is_for_planners
from gumption.brains.utility.targets import Nearby, Targets, targets_from
from gumption.core.errors import DefinitionError, Location
from gumption.core.registry import Need
from gumption.documents.shapes import Record
from gumption.expressions.compiler import quantity
from gumption.senses.neighbourhood import kind_tag

_SEPARATOR = "\n"


@dataclass
class Dish:
    """An action and where it comes from. `needs` are the game's keys that finding its targets takes."""

    site: Site
    record: Record
    action_set: str | None = None
    offered: bool = False
    targets: Targets | None = None
    vicinity: Nearby | None = (
        None  # For an offer with targets of its own: the objects, one of which must be near.
    )
    needs: tuple[Need, ...] = ()


def joined(names: list[str]) -> str:
    """An agent's action sets as one text, so that they fit one column and equal lists are equal numbers."""
    return _SEPARATOR.join(names)


def separated(text: str) -> list[str]:
    return text.split(_SEPARATOR) if text else []


def takes_grants(site: Site) -> bool:
    return site.spec.value["sets"] is not None or site.depth == 1


def dishes(site: Site) -> Iterator[Dish]:
    """Sets and offers come by name, so that the order of loading and granting changes nothing."""
    options = site.spec.value
    for record in options["actions"]:
        yield _dish(site, record, record["name"])
    names = {name.value: name.at for name in options["sets"] or ()}
    if takes_grants(site):
        kind = site.table.name
        granted = site.linker.ask("granted", lambda known: known.granted.get(kind, frozenset()))
        names = dict.fromkeys(granted, site.spec.at) | names
    for name in sorted(names):
        for inner, record in _actions_of(site, name, names[name]):
            dish = _dish(inner, record, f"{name}.{record['name']}")
            dish.action_set = name
            yield dish
    if options["offers_within"] is not None:
        yield from _offers(site)


def offers_near(site: Site) -> Iterator[tuple[Any, Nearby, Record]]:
    """Each offer that is open to the agent, with its kind and those of that kind within `offers_within`."""
    radius = quantity(site.scope, site.spec.value["offers_within"], "offers_within")
    for kind in site.linker.ask("offers", lambda known: known.offering()):
        objects = Nearby(site, kind_tag(kind.name), radius)
        for offer in kind.offers:
            if offer["for"] is not None:
                site.linker.need_tag(offer["for"].value, offer["for"].at)
                if offer["for"].value not in site.context["tags"]:
                    continue
            yield kind, objects, offer


def _offers(site: Site) -> Iterator[Dish]:
    for kind, objects, offer in offers_near(site):
        if is_for_planners(offer.doc):
            continue
        if offer.has("action_set"):
            actions = list(_actions_of(site, offer["action_set"].value, offer["action_set"].at))
        else:
            actions = [
                (inner.given(tasks=kind.tasks), offer)
                for inner in entered(site, offer, offer["name"], offer.at)
            ]
        for inner, record in actions:
            dish = _dish(inner, record, f"{kind.name}.{record['name']}")
            dish.offered = True
            dish.targets, dish.vicinity = (objects, None) if dish.targets is None else (dish.targets, objects)
            yield dish


def _actions_of(site: Site, name: str, at: Location) -> Iterator[tuple[Site, Record]]:
    stored: ActionSet | None = site.linker.ask(("set", name), lambda known: known.action_sets.get(name))
    if stored is None:
        site.linker.needs.append(Need("action set", name, at))
        return
    for inner in entered(site, stored, name, at):
        yield from ((inner.given(tasks=stored.tasks), record) for record in stored.actions)


def entered(site: Site, part: object, name: str, at: Location) -> Iterator[Site]:
    try:
        yield site.entering(part, name, at)
    except DefinitionError as error:
        site.linker.problems += error.problems


def _dish(site: Site, record: Record, step: str) -> Dish:
    site, needs = site.below(step), site.linker.needs
    known = len(needs)
    targets = None if record["targets"] is None else targets_from(site, record["targets"])
    return Dish(site, record, targets=targets, needs=tuple(needs[known:]))
