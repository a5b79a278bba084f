"""Which column of a table holds what.

Columns are known by name, so that state carries over to a changed definition, and so that a checksum does
not depend on the order in which they were declared. Names that start with `@` are the engine's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from gumption.core.packed import Packed
from gumption.core.types import ENTITY, LARGEST_INT, OBJECT, Field, Type
from gumption.native.arrays import Floats

ID = 0  # The entity's id, negated once it is gone, so that the row remembers its generation.
RUNS = 1  # How many actions have started in this row. It outlives the entity, to keep run ids unique.
STATUS = 2  # What the node that last ticked the row reported.
FLAG = 3  # A condition's result, which a program writes and `Table.split` reads.
FIRST_RESET = 2


@dataclass(frozen=True, slots=True)
class Column:
    """A `scratch` column holds nothing between ticks, so checksums and saves leave it out.

    In a column with `labels`, 0 means none and n means `labels[n - 1]`. It is carried over by label.
    One that is not `hashed` is saved and restored, but checksums leave it out. That suits the engine's notes about
    something older, such as how long a body has been held up: earlier recordings keep their checksums, and a
    difference shows in the other columns as soon as it has any effect.
    A `packed` one is part of a value in `Layout.packed`, and is compared and saved only as that.
    """

    name: str
    default: float = 0.0
    scratch: bool = False
    labels: tuple[str, ...] | None = None
    packed: bool = False
    hashed: bool = True


class OnArrival(Enum):
    """What happens to a column's cell when its agent is restored in another world, whose tick differs."""

    RESET = auto()  # It gets its default.
    SHIFT = auto()  # The difference in ticks is added.
    SHIFT_IF_SET = auto()  # Likewise, unless it has its default. It stays above that.


class Cells(NamedTuple):
    """A field's place in a table: `type.width` columns from `column`."""

    name: str
    type: Type
    column: int

    @property
    def columns(self) -> slice:
        return slice(self.column, self.column + self.type.width)


def all_whole(cells: Floats, least: float, most: float) -> bool:
    """Whether they are all whole numbers in the range."""
    return bool(((cells >= least) & (cells <= most) & np.isfinite(cells) & (cells == np.floor(cells))).all())


class Layout:
    """Grows while a kind is being built, and never changes once a table uses it."""

    def __init__(self, counted: Iterable[str] = ()) -> None:
        self.columns: list[Column] = []
        self.index: dict[str, int] = {}
        self.fields: dict[str, Cells] = {}
        self.entity_maps: list[Cells] = []  # The fields whose keys are entities.
        self.objects: dict[str, Any] = {}
        self.counters: dict[str, int] = {}  # By field, for the few whose writes a node watches.
        self.rules: dict[int, Callable[[Floats], bool]] = {}  # By column: whether a file's cells can be used.
        # Nodes' columns that hold an entity: always, or while another column has one of some values.
        self.references: dict[int, tuple[int, Sequence[int]] | None] = {}
        self.on_arrival: dict[int, OnArrival] = {}
        self.packed: dict[str, Packed] = {}
        self.texts: Mapping[float, str] = {}  # In a layout read from a file: those of its packed values.
        self.wake: int | None = None  # If agents can sleep: the column with the tick until which they do.
        self.add(Column("@id"))
        self.add(Column("@runs"))
        self.add(Column("@status", scratch=True))
        self.add(Column("@flag", scratch=True))
        self._defaults: Floats = np.empty((0, 1))
        for name in counted:
            self.count_writes(name)

    def add(self, column: Column) -> int:
        assert column.name not in self.index, column.name
        self.index[column.name] = len(self.columns)
        self.columns.append(column)
        return len(self.columns) - 1

    def add_packed(
        self,
        name: str,
        width: int,
        to_value: Callable[[list[int]], tuple[Any, ...]],
        from_value: Callable[[tuple[Any, ...]], Sequence[int]],
    ) -> int:
        """Add the columns of a packed value, and give the first."""
        first = len(self.columns)
        for part in range(width):
            self.add(Column(f"{name}[{part}]", packed=True))
        self.packed[name] = Packed(slice(first, first + width), to_value, from_value)
        return first

    def restrict(self, *columns: int, least: float = 0, most: float = LARGEST_INT) -> None:
        """A save or a recording is refused unless these columns hold whole numbers in the range."""
        self.rules |= dict.fromkeys(columns, lambda cells: all_whole(cells, least, most))

    def require_finite(self, *columns: int) -> None:
        """A save or a recording is refused if these columns hold an infinity or a NaN."""
        self.rules |= dict.fromkeys(columns, lambda cells: bool(np.isfinite(cells).all()))

    def add_field(self, field: Field, default: Sequence[float]) -> Cells:
        """The type is part of each column's name, so that a field whose type changes starts afresh."""
        cells = self.fields[field.name] = Cells(field.name, field.type, len(self.columns))
        if field.type.key == ENTITY:
            self.entity_maps.append(cells)
        if field.type == OBJECT:
            self.objects[field.name] = field.default
        for part, value in enumerate(default):
            self.add(Column(f"{field.name}:{field.type.stem}.{part}", value))
        return cells

    def count_writes(self, field: str) -> int:
        """The column that rises whenever the field is written."""
        if field not in self.counters:
            self.counters[field] = self.add(Column(f"@writes:{field}"))
        return self.counters[field]

    @property
    def defaults(self) -> Floats:
        """Shape (columns, 1)."""
        if len(self._defaults) != len(self.columns):
            self._defaults = np.array([[column.default] for column in self.columns])
        return self._defaults
