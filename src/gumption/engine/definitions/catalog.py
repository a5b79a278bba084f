"""The definitions that a world has loaded. A catalog never changes; a load makes a new one."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gumption.brains.public import ActionSet, Curve
from gumption.core.errors import Problem
from gumption.core.layout import Layout
from gumption.core.state import State
from gumption.core.types import UNKNOWN, Field, Type
from gumption.engine.definitions.families import families_of
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.reading import Bundle, KindDefinition
from gumption.expressions.fields import add_fields
from gumption.senses.attitudes import StatedAttitude


class _FieldTypes:
    """Shared by a catalog and those made from it, so that a load goes through only the kinds that it adds."""

    def __init__(self) -> None:
        self._latest: tuple[tuple[KindDefinition, ...], dict[str, dict[Type, str]]] = ((), {})

    def of(self, kinds: tuple[KindDefinition, ...], point: Type) -> dict[str, dict[Type, str]]:
        seen, types = self._latest
        start, types = (len(seen), dict(types)) if kinds[: len(seen)] == seen else (0, {})
        for kind in kinds[start:]:
            for declared in kind.fields(point):
                if declared.type != UNKNOWN and declared.type not in (known := types.get(declared.name, {})):
                    types[declared.name] = {**known, declared.type: kind.name}
        self._latest = kinds, types
        return types


@dataclass(frozen=True)
class Catalog:
    """`granted` names, by kind, the action sets that its agents have ever been given.

    `sources` are the loads that made the catalog, and `written_curves` the curves as the game gave them.
    `written` has the kinds as they were read, and `kinds` those that are complete. The rest are `waiting`
    for an ancestor, or descend from one of the `cycles`.
    """

    point: Type
    globals: Layout
    global_fields: Mapping[str, Field] = field(default_factory=dict)
    kinds: Mapping[str, KindDefinition] = field(default_factory=dict)
    action_sets: Mapping[str, ActionSet] = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    granted: Mapping[str, frozenset[str]] = field(default_factory=dict)
    sources: tuple[Load, ...] = ()
    written_curves: Mapping[str, Any] = field(default_factory=dict)
    written: Mapping[str, KindDefinition] = field(default_factory=dict)
    waiting: Mapping[str, Problem] = field(default_factory=dict)
    cycles: tuple[Problem, ...] = ()
    attitudes: Mapping[tuple[str, str], StatedAttitude] = field(default_factory=dict)
    field_types: _FieldTypes = field(default_factory=_FieldTypes, compare=False, repr=False)

    def types_of(self, name: str) -> tuple[tuple[str, Type], ...]:
        """Each type that a field of this name has, with the first kind that gives it that type."""
        return tuple((kind, type_) for type_, kind in self._types.get(name, {}).items())

    def field_names(self) -> set[str]:
        return set(self._types)

    def tags(self) -> set[str]:
        return self._tags

    def offering(self) -> tuple[KindDefinition, ...]:
        return self._offering

    def offering_only(self, kinds: tuple[KindDefinition, ...]) -> Catalog:
        """As if no other kind had offers."""
        vars(narrowed := copy(self))["_offering"] = kinds
        return narrowed

    def after(self, load: Load, state: State, problems: list[Problem]) -> Catalog:
        """With a load's definitions. An earlier load of the same action set is forgotten."""
        outdone = load.subject if not load.bundle.kinds else None
        kept = [earlier for earlier in self.sources if outdone is None or earlier.subject != outdone]
        return replace(self.plus(load.bundle, state, problems), sources=(*kept, load))

    def plus(self, bundle: Bundle, state: State, problems: list[Problem], replaces: bool = False) -> Catalog:
        """An action set replaces the one of its name, whereas a second kind of one name is a mistake."""
        kinds = dict(self.written)
        for kind in bundle.kinds:
            if replaces:
                kinds[kind.name] = kind
            elif (first := kinds.setdefault(kind.name, kind)) is not kind:
                hint = f"The first is at {first.at}."
                problems.append(Problem(kind.at, f'the kind "{kind.name}" is already loaded', hint))
        sets = {**self.action_sets, **{stored.name: stored for stored in bundle.action_sets}}
        fields = dict(self.global_fields)
        for new in bundle.globals:
            if (old := fields.setdefault(new.name, new)).type != new.type and UNKNOWN not in (
                old.type,
                new.type,
            ):
                assert new.at is not None
                message = f'the global "{new.name}" is {new.type} here, and {old.type} at {old.at}'
                problems.append(Problem(new.at, message))
            elif old is not new:  # The first default stands, but a mistake in this one is still a mistake.
                add_fields(state, Layout(), [new], problems)
        layout = self.globals
        if len(fields) > len(self.global_fields):
            layout = Layout()
            add_fields(state, layout, list(fields.values()), problems)
        return replace(
            self,
            written=kinds,
            **families_of(kinds)._asdict(),
            action_sets=sets,
            global_fields=fields,
            globals=layout,
            attitudes=self._attitudes_with(bundle, problems),
        )

    def _attitudes_with(
        self, bundle: Bundle, problems: list[Problem]
    ) -> dict[tuple[str, str], StatedAttitude]:
        attitudes = dict(self.attitudes)
        for new in bundle.attitudes:
            if (old := attitudes.setdefault((new.of, new.towards), new)).attitude != new.attitude:
                message = (
                    f'"{new.of}" is {new.attitude} to "{new.towards}" here, and {old.attitude} at {old.at}'
                )
                problems.append(Problem(new.at, message, "Keep one of them."))
        return attitudes

    @cached_property
    def _tags(self) -> set[str]:
        return {tag for kind in self.kinds.values() for tag in kind.tags}

    @cached_property
    def _offering(self) -> tuple[KindDefinition, ...]:
        return tuple(kind for _, kind in sorted(self.kinds.items()) if kind.offers)

    @cached_property
    def _types(self) -> dict[str, dict[Type, str]]:
        return self.field_types.of(tuple(self.kinds.values()), self.point)
