"""The types of fields, and how many float64 cells each takes.

A bool is 0 or 1, an int is whole and at most 2**53, and an entity is its id, or 0 for none. Text and
`one_of` names are hashes of their characters, so that equal worlds hold equal numbers whatever order
their texts were first seen in. A list is its length and then `limit` items, padded with zeros. A map is
laid out likewise, with a key and a value for each item, in the order of the keys' cells.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import Location

LARGEST_INT = 2**53


@dataclass(frozen=True, slots=True)
class Type:
    name: str
    names: tuple[str, ...] = ()
    item: Type | None = None
    limit: int = 0
    key: Type | None = None  # A map has `key` and `value`, and no `item`.
    value: Type | None = None
    missing: float = 0.0  # What a map of numbers or bools gives for a key that it lacks.

    @property
    def is_collection(self) -> bool:
        return self.item is not None or self.value is not None

    @property
    def element(self) -> Type:
        """The type of a list's items or of a map's values. Any other type is its own."""
        return self.item or self.value or self

    @property
    def stride(self) -> int:
        """The cells of one item of a list, or one entry of a map."""
        return self.element.width + (self.key is not None)

    @property
    def stem(self) -> str:
        """What the names of a field's columns say of its type."""
        return " ".join(part.name for part in (self, self.item, self.key, self.value) if part)

    @property
    def all_names(self) -> tuple[str, ...]:
        return self.element.names + (self.key.names if self.key else ())

    @property
    def width(self) -> int:
        if self.is_collection:
            return 1 + self.limit * self.stride
        return {"vec2": 2, "vec3": 3, "object": 0}.get(self.name, 1)

    @property
    def is_number(self) -> bool:
        return self.name in ("float", "int")

    @property
    def is_vector(self) -> bool:
        return self.name in ("vec2", "vec3")

    @property
    def is_text(self) -> bool:
        return self.name in ("text", "one_of")

    def __str__(self) -> str:
        if self.item is not None:
            return f"list of at most {self.limit} {self.item}"
        if self.key is not None:
            missing = f" (missing: {self.missing:g})" if self.missing else ""
            return f"map of at most {self.limit} from {self.key} to {self.value}{missing}"
        return f"one_of [{', '.join(self.names)}]" if self.names else self.name


FLOAT, INT, BOOL, TEXT = Type("float"), Type("int"), Type("bool"), Type("text")
VEC2, VEC3, ENTITY, OBJECT = Type("vec2"), Type("vec3"), Type("entity"), Type("object")
SIMPLE_TYPES = {type_.name: type_ for type_ in (FLOAT, INT, BOOL, TEXT, VEC2, VEC3, ENTITY, OBJECT)}

# Stands for a mistake that was already reported, or for a field of a kind that is not loaded yet.
UNKNOWN = Type("unknown")


def one_of(*names: str) -> Type:
    return Type("one_of", names)


def list_of(item: Type, limit: int) -> Type:
    return Type("list", item=item, limit=limit)


def map_of(key: Type, value: Type, limit: int, missing: float = 0.0) -> Type:
    return Type("map", limit=limit, key=key, value=value, missing=missing)


def vector(width: int) -> Type:
    return VEC2 if width == 2 else VEC3


@dataclass(frozen=True, slots=True)
class Field:
    """A default of None means zero, false, empty, none or the first name."""

    name: str
    type: Type
    default: Any = None
    at: Location | None = field(default=None, compare=False)
