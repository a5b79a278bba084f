"""Blackboard entries, and the names and types of the fields that they become."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import DefinitionError, Location
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext
from gumption.engine.formats.btcpp.literals import LIST_OF, literal, type_like
from gumption.engine.formats.btcpp.script import Script
from gumption.engine.formats.btcpp.script_types import TentativeType

_RESERVED = ("true", "false", "none", "dt", "tick", "globals")
_BUILT_IN = ("pos", "lod", "pawn", "velocity", "facing")
_QUEUE_LENGTH = 32
_DECLARE = "To settle it, declare the field: world.load(path, fields={...})."


@dataclass(eq=False)
class BlackboardEntry:
    """`uses` are the types of its ports, and `texts` the literals that it is set to or compared with."""

    wanted_name: str
    at: Location
    private: bool
    name: str = ""
    type: str | None = None
    declared: bool = False
    compared: bool = False
    # Whether anything in the file can create it, and where a port first reads it.
    created: bool = False
    read_at: Location | None = None
    # For an entry that is both unset and switched on: holds how often it had been written when it was last unset.
    unset_mark: BlackboardEntry | None = None
    is_unset: bool = False
    is_switched: bool = False
    initial: Doc | None = None
    uses: list[tuple[str, Location]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Blackboard:
    """The blackboard of one use of a tree."""

    entries: EntryTable
    label: str = ""
    parent: Blackboard | None = None
    autoremap: bool = False
    shared: bool = False
    own: dict[str, BlackboardEntry] = field(default_factory=dict)
    aliases: dict[str, BlackboardEntry] = field(default_factory=dict)

    def entry(self, key: str, at: Location) -> BlackboardEntry:
        if key.startswith("@"):
            return self.parent.entry(key, at) if self.parent else self.entry(key.lstrip("@"), at)
        if (found := self.own.get(key) or self.aliases.get(key)) is not None:
            return found
        if self.parent and (self.shared or (self.autoremap and not key.startswith("_"))):
            return self.parent.entry(key, at)
        return self.create(key, at)

    def create(self, key: str, at: Location) -> BlackboardEntry:
        name = f"{self.label}_{key.lstrip('_')}" if self.parent else key
        self.own[key] = self.entries.add(name, at, private=self.parent is not None)
        return self.own[key]


@dataclass(eq=False)
class BoundScript:
    script: Script
    entries: dict[str, BlackboardEntry]
    at: Location

    def field_of(self, key: str) -> str:
        return self.entries[key].name

    def types(self) -> dict[str, str]:
        return {key: entry.type for key, entry in self.entries.items() if entry.type}

    def condition(self) -> Doc:
        return self.script.as_condition(self.field_of, self.types())

    def node(self, test: bool = False) -> Doc:
        return self.script.as_node(self.field_of, self.types(), test=test)


class EntryTable:
    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.all: list[BlackboardEntry] = []
        self.scripts: list[BoundScript] = []
        self.same_type: list[tuple[BlackboardEntry, BlackboardEntry]] = []

    def add(self, name: str, at: Location, private: bool = True) -> BlackboardEntry:
        self.all.append(BlackboardEntry(name, at, private))
        return self.all[-1]

    def resolve(self) -> None:
        """Name and type every entry. Declared fields take priority, then ports, scripts and literals."""
        declared = _declared_types(self.context.root)
        for entry in [entry for entry in self.all if entry.is_unset and entry.is_switched]:
            entry.unset_mark = self.add(f"{entry.wanted_name}_unset_at", entry.at)
            entry.unset_mark.uses.append(("int", entry.at))
        self._name(declared)
        for entry in self.all:
            entry.declared = entry.name in declared
            entry.type = declared[entry.name] if entry.declared else self._port_type(entry)
        self._propagate_types(comparisons=False)
        self._propagate_types()
        for entry in self.all:
            if entry.type is None and entry.texts:
                entry.type = type_like(entry.texts)
            elif isinstance(entry.type, TentativeType) and entry.texts and entry.type != "float":
                like = type_like(entry.texts)
                entry.type = entry.type if like == "text" else TentativeType(like)
        self._propagate_types()
        for pair in self.same_type:
            for entry in pair:
                entry.type = entry.type or ("text" if entry.compared else None)
        self._propagate_types()
        for script in self.scripts:
            for entry in script.entries.values():
                entry.type = entry.type or "float"
        self._propagate_types()
        for entry in self.all:
            entry.type = str(entry.type or "object")

    def fields(self) -> dict[str, Doc]:
        return {entry.name: wrap(self._field(entry), entry.at) for entry in self.all if not entry.declared}

    def _field(self, entry: BlackboardEntry) -> dict[str, Any]:
        assert entry.type is not None
        declaration: dict[str, Any] = {"type": entry.type}
        if entry.type.startswith(LIST_OF):
            longest = max([_QUEUE_LENGTH, *(text.count(";") + 1 for text in entry.texts)])
            declaration = {"type": "list", "of": entry.type.removeprefix(LIST_OF), "max": longest}
        if entry.initial is not None:
            try:
                declaration["default"] = literal(entry.initial, entry.type)
            except DefinitionError as error:
                self.context.problems += error.problems
        return declaration

    def _name(self, declared: dict[str, str]) -> None:
        taken: set[str] = set()
        counts: Counter[str] = Counter()
        bases = {entry: _identifier(entry.wanted_name, declared) for entry in self.all}
        # Entries of the main tree whose keys are valid field names go first, so they are never renamed.
        for entry in sorted(self.all, key=lambda entry: (entry.private, bases[entry] != entry.wanted_name)):
            entry.name = base = bases[entry]
            while entry.name in taken:
                counts[base] += 1
                entry.name = f"{base}_{counts[base] + 1}"
            taken.add(entry.name)

    def _port_type(self, entry: BlackboardEntry) -> str | None:
        found: tuple[str, Location] | None = None
        for type_, at in entry.uses:
            if found is None or found[0] == "text":
                found = type_, at
            elif type_ != found[0]:
                message = f'the entry "{entry.wanted_name}" is {type_} here, but {found[0]} at {found[1]}'
                self.context.report(at, message, _DECLARE)
        return found[0] if found else None

    def _propagate_types(self, comparisons: bool = True) -> None:
        changed = True
        while changed:
            changed = False
            for one, other in self.same_type:
                if (one.type is None) != (other.type is None):
                    one.type = other.type = one.type or other.type
                    changed = True
            for script in self.scripts:
                before = script.types()
                script.script.infer(types := dict(before), comparisons)
                # Two keys may be one entry, so only what is new is taken over.
                for key, type_ in types.items():
                    if type_ is not before.get(key):
                        script.entries[key].type, changed = type_, True


def _identifier(key: str, declared: dict[str, str]) -> str:
    name = "".join(c if f"a{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", key))
    if not name.isidentifier() or name.startswith("_"):
        return f"entry_{name.lstrip('_')}".rstrip("_")
    clashes = name in _RESERVED or keyword.iskeyword(name) or (name in _BUILT_IN and name not in declared)
    return name + "_" * clashes


def snake_case(name: str) -> str:
    return re.sub(r"\W+|(?<=[a-z0-9])(?=[A-Z])", "_", name).strip("_").lower()[:40]


def _declared_types(outer: Doc | None) -> dict[str, str]:
    """The field types of the including definition. Its mistakes are reported when it is read itself."""
    fields = outer.value.get("fields") if outer is not None and isinstance(outer.value, dict) else None
    if fields is None or not isinstance(fields.value, dict):
        return {}
    return {name: _declared_type(doc.plain()) for name, doc in fields.value.items()}


def _declared_type(written: Any) -> str:
    if isinstance(written, dict):
        if written.get("type") == "list":
            return f"{LIST_OF}{written.get('of', 'text')}"
        return str(written.get("type", "text"))
    if isinstance(written, list):
        item = _declared_type(written[0]) if written else "float"
        return f"vec{len(written)}" if item == "float" and len(written) in (2, 3) else LIST_OF + item
    return "bool" if isinstance(written, bool) else "text" if isinstance(written, str) else "float"
