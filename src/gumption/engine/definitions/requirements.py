"""Names that definitions use but do not define. They are checked before a tick, so set-up may be in any order."""

from __future__ import annotations

from collections.abc import Iterable

from gumption.brains.public import NAMED
from gumption.brains.vocabulary import FUNCTIONS
from gumption.core.errors import Problem, suggest
from gumption.core.registry import Registry, Requirement
from gumption.engine.definitions.catalog import Catalog


def unmet(required: Iterable[Requirement], registry: Registry) -> list[Requirement]:
    return [item for item in dict.fromkeys(required) if item.key not in registry.roles.get(item.role, ())]


def may_stay_unmet(item: Requirement, registry: Registry) -> bool:
    lenient = registry.lenient
    if lenient is None or (item.role == "curve" and lenient.curve == "error"):
        return False
    return item.role in registry.roles or item.role == "action set"


def known_names(role: str, registry: Registry, catalog: Catalog) -> list[str]:
    defined: dict[str, Iterable[str]] = {
        "curve": [*NAMED, *catalog.curves],
        "function": FUNCTIONS,
        "field": catalog.field_names(),
        "tag": catalog.tags(),
        "kind": catalog.kinds,
        "action set": catalog.action_sets,
    }
    return [*defined.get(role, ()), *registry.roles.get(role, ())]


def as_problem(item: Requirement, registry: Registry, catalog: Catalog) -> Problem:
    role, key, at = item
    near = suggest(key, known_names(role, registry, catalog), "Known")
    if role in registry.roles:
        how = f'Register it with @world.{role}("{key}").'
        return Problem(
            at, f'the {role} "{key}" is not registered', f"{near} {how}" if near.startswith("Did") else how
        )
    is_defined = role in ("action set", "kind")
    message = f'there is no {role} "{key}"' if is_defined else f'no kind has the {role} "{key}"'
    return Problem(at, message, near or "Load the file that defines it.")
