"""What definitions name and do not hold. It is checked before a tick, so that any order of set-up works."""

from __future__ import annotations

from collections.abc import Iterable

from gumption.brains.utility.curves import NAMED
from gumption.brains.vocabulary import FUNCTIONS
from gumption.core.errors import Problem, suggest
from gumption.core.registry import Registry, Requirement
from gumption.engine.definitions.catalog import Catalog


def unmet(needs: Iterable[Requirement], registry: Registry) -> list[Requirement]:
    return [need for need in dict.fromkeys(needs) if need.key not in registry.roles.get(need.role, ())]


def is_forgiven(need: Requirement, registry: Registry) -> bool:
    lenient = registry.lenient
    if lenient is None or (need.role == "curve" and lenient.curve == "error"):
        return False
    return need.role in registry.roles or need.role == "action set"


def known_names(role: str, registry: Registry, catalog: Catalog) -> list[str]:
    defined: dict[str, Iterable[str]] = {
        "curve": [*NAMED, *catalog.curves],
        "function": FUNCTIONS,
        "field": catalog.field_names(),
        "tag": catalog.tags(),
        "action set": catalog.action_sets,
    }
    return [*defined.get(role, ()), *registry.roles.get(role, ())]


def as_problem(need: Requirement, registry: Registry, catalog: Catalog) -> Problem:
    role, key, at = need
    near = suggest(key, known_names(role, registry, catalog), "Known")
    if role in registry.roles:
        how = f'Register it with @world.{role}("{key}").'
        return Problem(
            at, f'the {role} "{key}" is not registered', f"{near} {how}" if near.startswith("Did") else how
        )
    message = f'there is no action set "{key}"' if role == "action set" else f'no kind has the {role} "{key}"'
    return Problem(at, message, near or "Load the file that defines it.")
