"""Gives keys to the functions in a built definition, after which it is data like any other.

A key depends on names alone, never on line numbers or addresses, so the same program gets the same keys on
every run, and an edited function takes the place of its earlier self.
"""

from __future__ import annotations

import inspect
import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from gumption.brains.public import NAMED, CustomNode
from gumption.brains.vocabulary import FUNCTIONS
from gumption.core.errors import DefinitionError, Location, Source, UsageError, mistake
from gumption.core.registry import Action, Callback, Registry
from gumption.documents.built import Built, CallableRef, LocationTree
from gumption.documents.doc import MAX_DEPTH, Doc, wrap
from gumption.engine.definitions.reading import Definition

_BUILT_IN: dict[str, Mapping[str, Any]] = {"function": FUNCTIONS, "curve": NAMED}
_CATEGORIES = ("kind", "action_set")
_NAMING_MAPS = ("states", "regions", "tasks")


def with_keys(definition: Definition, registry: Registry) -> Definition | Doc:
    """Registers the definition's functions. One that has no function and no built part is given back as it is."""
    if not _has_built(definition, set()):
        return definition
    keying = _Keying(registry)
    doc = keying.doc(definition, LocationTree(Location(Source("<definition>"))), _Context())
    for place, owners in registry.owners.items():
        registry.owners[place] = owners - keying.owners
    for (role, key), (function, users) in keying.taken.items():
        if _function_of(registry.roles[role].get(key)) != function:
            registry.roles[role][key] = _entry(role, function)
            registry.version += 1
        registry.owners[role, key] = registry.owners.get((role, key), frozenset()) | users
    return doc


@contextmanager
def keyed(definition: Definition, registry: Registry) -> Iterator[Definition | Doc]:
    """The same, but a definition that the block refuses leaves no function behind."""
    before = registry.copy()
    given = with_keys(definition, registry)
    try:
        yield given
    except (DefinitionError, UsageError):
        if given is not definition:
            registry.replace_with(before)
        raise


class _Context(NamedTuple):
    """The enclosing kind or action set, the nearest thing in it that has a name, and the last key."""

    category: str = ""
    subject: str = ""
    name: str = ""
    key: str = ""
    trail: str = ""
    depth: int = 0

    @property
    def owner(self) -> str:
        return f"{self.category} {self.subject}"


class _Keying:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.owners: set[str] = set()
        self.taken: dict[tuple[str, str], tuple[Any, set[str]]] = {}

    def doc(self, value: Any, locations: LocationTree, context: _Context) -> Doc:
        key_at = locations.key_at
        locations = value.locations if isinstance(value, Built) else locations
        # The trail is how the inspector finds a value again in order to tune it.
        at = replace(locations.at, trail=context.trail)
        if context.depth > MAX_DEPTH:
            return wrap(None, at, context.depth)
        if isinstance(value, CallableRef):
            key = self._key(value, context, at)
            return Doc(f"{key}()" if value.called else key, at, key_at)
        if isinstance(value, Mapping):
            return Doc(dict(self._entries(value, locations, context)), at, key_at)
        if isinstance(value, list | tuple):
            items = [
                self.doc(
                    item,
                    locations.part(i),
                    context._replace(trail=f"{context.trail}[{i}]", depth=context.depth + 1),
                )
                for i, item in enumerate(value)
            ]
            return Doc(items, at, key_at)
        if callable(value):
            hint = (
                "A function stands where the builders take one, for a key or an expression. "
                "As a node, it is b.do(function) or {'do': function}."
            )
            raise mistake(at, "a function cannot stand here", hint)
        return replace(wrap(value, at), key_at=key_at)

    def _entries(
        self, value: Mapping[Any, Any], locations: LocationTree, context: _Context
    ) -> Iterator[tuple[str, Doc]]:
        if not context.depth or context.key in ("kinds", "action_sets"):
            category = next((key for key in _CATEGORIES if key in value), "scenario")
            context = context._replace(category=category, subject=str(value.get(category, category)))
            self.owners.add(context.owner)
        elif (
            isinstance(value, Built)
            and "name" in value
            and context.key not in ("set", "add", "append", "remove")
        ):
            context = context._replace(name=str(value["name"]))
        for key, item in value.items():
            trail = f"{context.trail}.{key}".lstrip(".")
            inner = context._replace(trail=trail, depth=context.depth + 1)
            if context.key in _NAMING_MAPS and not isinstance(value, Built):
                inner = inner._replace(name=str(key))
            else:
                inner = inner._replace(key=str(key))
            if not isinstance(value, Built) and _has_function(item):
                from gumption.build._marks import marked  # Only such a definition pays for the builders.

                item = marked(context.key, str(key), item)
            yield str(key), self.doc(item, locations.part(str(key)), inner)

    def _key(self, code: CallableRef, context: _Context, at: Location) -> str:
        role, function, registry = code.role, code.function, self._registry
        for key, entry in registry.roles[role].items():
            its_own = function is entry or function == _function_of(entry)
            if its_own and (role, key) not in registry.owners and (_is_name(key) or not code.called):
                return key
        if role == "node" and not (isinstance(function, type) and issubclass(function, CustomNode)):
            raise mistake(at, "a node type is a subclass of CustomNode", "A function is b.do(function).")
        if isinstance(function, Action) and role != "action":
            raise mistake(at, "an action cannot stand for a value", "As a node, it is b.do(action).")
        if isinstance(function, Action) and function.callback is None:
            raise mistake(at, "this external action belongs to another world", "Name it by its key.")
        key = next(key for key in _candidates(function, context) if self._is_free(code, key, context.owner))
        self.taken.setdefault((role, key), (function, set()))[1].add(context.owner)
        return key

    def _is_free(self, code: CallableRef, key: str, owner: str) -> bool:
        place = code.role, key
        if place in self.taken:
            return bool(self.taken[place][0] == code.function)
        if (entry := self._registry.roles[code.role].get(key)) is None:
            return key not in _BUILT_IN.get(code.role, ())
        if (owners := self._registry.owners.get(place)) is None:
            return False
        held = _function_of(entry)
        return owners <= {owner} or code.function in (entry, held) or _is_edit_of(held, code.function)


def _candidates(function: Any, context: _Context) -> Iterator[str]:
    name = getattr(function, "__name__", "")
    if _is_name(name):
        yield name
    words = (context.subject, name) if _is_name(name) else (context.subject, context.name, context.key)
    stem = re.sub(r"\W", "_", unicodedata.normalize("NFKC", "_".join(filter(None, words))))
    stem = stem if _is_name(stem) else "function_" + re.sub(r"[^A-Za-z0-9]", "_", stem)
    yield stem
    yield from (f"{stem}_{number}" for number in count(2))


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _is_edit_of(old: Any, new: Any) -> bool:
    """Whether they are one top-level function from two runs of its module. Closures only share a name."""
    if not all(inspect.isfunction(one) or inspect.isclass(one) for one in (old, new)):
        return False
    same = (old.__module__, old.__qualname__) == (new.__module__, new.__qualname__)
    return same and "<" not in new.__qualname__


def _function_of(entry: Any) -> Any:
    callback = entry.callback if isinstance(entry, Action) else entry
    return callback.function if isinstance(callback, Callback) else entry


def _entry(role: str, function: Any) -> Any:
    if role == "node" or isinstance(function, Action):
        return function
    return Action(Callback(function)) if role == "action" else Callback(function)


def _has_function(value: Any, depth: int = 2) -> bool:
    """Whether it is a function, or one is as near as in a list in a mapping."""
    if depth and isinstance(value, Mapping | list | tuple) and not isinstance(value, Built):
        return any(
            _has_function(one, depth - 1) for one in (value.values() if isinstance(value, Mapping) else value)
        )
    return callable(value)


def _has_built(value: Any, seen: set[int], depth: int = 0) -> bool:
    if isinstance(value, Built | CallableRef) or callable(value):
        return True
    if not isinstance(value, Mapping | list | tuple) or id(value) in seen or depth > MAX_DEPTH:
        return False
    seen.add(id(value))
    items = value.values() if isinstance(value, Mapping) else value
    return any(_has_built(item, seen, depth + 1) for item in items)
