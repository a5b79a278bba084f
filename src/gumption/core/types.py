"""The types of fields, and how many float64 cells each takes.

A bool is 0 or 1, an int is whole and at most 2**53, and an entity is its id, or 0 for none. Text and
`one_of` names are hashes of their characters, so that equal worlds hold equal numbers whatever order
their texts were first seen in. A list is its length and then `limit` items, padded with zeros.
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

    @property
    def width(self) -> int:
        if self.item is not None:
            return 1 + self.limit * self.item.width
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


def vector(width: int) -> Type:
    return VEC2 if width == 2 else VEC3


@dataclass(frozen=True, slots=True)
class Field:
    """A default of None means zero, false, empty, none or the first name."""

    name: str
    type: Type
    default: Any = None
    at: Location | None = field(default=None, compare=False)
