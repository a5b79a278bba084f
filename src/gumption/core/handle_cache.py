"""What the C runtime needs to make handles and to convert cells. `native/compiler/cells.h` mirrors it.

A word that C takes for a Python object is the object's `id`, so whoever writes one also keeps the object.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from gumption.core.directory import Directory
from gumption.core.status import Status
from gumption.core.symbols import Symbols
from gumption.core.table import Table
from gumption.core.types import Type
from gumption.core.vectors import Vec2, Vec3
from gumption.native.structs import Struct, fields_of


class Form(IntEnum):
    """How C converts a value. It leaves `OTHER` to Python."""

    OTHER = 0
    FLOAT = 1
    INT = 2
    BOOL = 3
    VECTOR = 4
    TEXT = 5
    ENTITY = 6
    NONE = 7  # An argument that is always None.
    STATUS = 8  # An action's result.
    RUNNING = 9  # A hook's result, which is ignored.
    LISTED = 10  # A result that Python converts, and that goes to a list.


def address_of_field(struct: Struct, name: str) -> int:
    """Through it, C sees whichever array the field holds at the time."""
    return struct.address + 8 * fields_of(type(struct))[name].offset  # type: ignore[arg-type]


class HandleCache(Struct):
    """One table's handles by row, which C makes as they are needed."""

    data: int
    handles: int
    handle_class: int

    def __init__(self, table: Table, handle_class: type) -> None:
        handles: list[Any] = []
        self._kept = table, handles, handle_class
        self.data, self.handles, self.handle_class = (
            address_of_field(table, "data"),
            id(handles),
            id(handle_class),
        )


class HandleCaches(Struct):
    """`caches` are in the order of the directory's tables."""

    places: int
    caches: Sequence[HandleCache]

    def __init__(self, directory: Directory, symbols: Symbols) -> None:
        self._directory, self._texts = directory, symbols.texts
        self.places, self.caches = address_of_field(directory, "places"), []
        self.by_table: dict[Table, HandleCache] = {}

    def add(self, table: Table, handle_class: type) -> None:
        self.by_table[table] = HandleCache(table, handle_class)
        self.caches = list(self.by_table.values())

    def codec(self, type_: Type | Form, in_python: bool = False) -> tuple[int, int, int, int]:
        """The words of a `Codec`."""
        if isinstance(type_, Form):
            return type_, 0, id(Status), self.address
        form = Form.OTHER if in_python else _FORMS.get(type_.name, Form.OTHER)
        return form, type_.width, id(_VECTORS.get(type_.name, self._texts)), self.address


_VECTORS = {"vec2": Vec2, "vec3": Vec3}
_FORMS = {
    "float": Form.FLOAT,
    "int": Form.INT,
    "bool": Form.BOOL,
    "vec2": Form.VECTOR,
    "vec3": Form.VECTOR,
    "text": Form.TEXT,
    "one_of": Form.TEXT,
    "entity": Form.ENTITY,
}
