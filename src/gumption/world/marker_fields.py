"""Fills the fields of a scenario's entities from the properties of the markers that they are spawned at."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.core.arguments import int_if_whole
from gumption.core.codec import encode
from gumption.core.errors import FieldTypeError, Problem, suggest
from gumption.core.layout import Cells
from gumption.core.types import ENTITY, INT, UNKNOWN, Type
from gumption.documents.schemas import Record
from gumption.engine.definitions.kind import Kind
from gumption.engine.simulation import Simulation
from gumption.expressions.values import ExpressionError
from gumption.native.arrays import Rows
from gumption.navigation.base import Marker


class MarkerFields:
    """What a property means goes by its field: for a point, a route or an entity, it may be a marker's id."""

    def __init__(self, simulation: Simulation, entries: Sequence[Record]) -> None:
        self._state, self._map = simulation.state, simulation.world_map
        markers = self._map.map.markers if self._map.map is not None else ()
        self._by_id = {marker.id: marker for marker in reversed(markers) if marker.id is not None}
        self._spawned_at = {marker.id for entry in entries for marker in self._markers(entry)}
        self._entities: dict[int | str | None, Any] = {}  # The first one at each marker.
        self._waiting: list[tuple[Kind, Cells, Rows, Any]] = []
        self._is_early = False  # Whether a value referred to an entity that is not there yet.

    def problems(self, kind: Kind, entry: Record) -> list[Problem]:
        if entry["properties"] and not entry["at"]:
            message = "`properties` are those of markers, so the spawn needs `at`"
            return [Problem(entry.place("properties"), message)]
        problems, markers = [], self._markers(entry)
        known = {name for marker in markers for name in marker.properties}
        for field, name in entry["properties"].items() if markers else ():
            if (cells := kind.layout.fields.get(field)) is None:
                hint = suggest(field, filter(str.isidentifier, kind.layout.fields), "The fields are")
                problems.append(Problem(name.at, f'there is no field "{field}"', hint))
            elif name.value not in known:
                message = f'no marker "{entry["at"].value}" has the property "{name.value}"'
                problems.append(Problem(name.at, message, suggest(name.value, known, "They have")))
            elif cells.type != UNKNOWN:
                for marker in markers:
                    try:
                        self._cells(cells, marker.properties.get(name.value))
                    except FieldTypeError as error:
                        which = f"at {marker.pos}" if marker.id is None else repr(marker.id)
                        message = f'the property "{name.value}" of the marker {which} does not fit: {error}'
                        problems.append(Problem(name.at, message))
                        break
        return problems

    def fill(self, kind: Kind, entry: Record, rows: Rows) -> None:
        """The rows stand at the entry's markers in turn."""
        markers = self._markers(entry)
        for marker, entity in zip(markers, kind.table.ids(rows).tolist(), strict=False):
            self._entities.setdefault(marker.id, self._state.entity(entity))
        for field, name in entry["properties"].items():
            for number, marker in enumerate(markers[: len(rows)]):
                own = rows[number :: len(markers)]
                write = kind, kind.layout.fields[field], own, marker.properties.get(name.value)
                self._is_early = False
                self._write(*write)
                if self._is_early:
                    self._waiting.append(write)

    def finish(self) -> None:
        """Write the references to entities that were spawned after those that hold them."""
        for write in self._waiting:
            self._write(*write)
        if self._waiting:
            self._state.journal.rebase()

    def _markers(self, entry: Record) -> list[Marker]:
        try:
            return self._map.markers(entry["at"].value) if entry["at"] else []
        except ExpressionError:  # It is reported with the spawn's other mistakes.
            return []

    def _write(self, kind: Kind, field: Cells, rows: Rows, value: Any) -> None:
        if (cells := self._cells(field, value)) is not None:
            kind.table.data[field.columns, rows] = np.array(cells)[:, None]

    def _cells(self, field: Cells, value: Any) -> Sequence[float] | None:
        if (value := self._meant(field.type, value)) is None:
            return None
        return encode(self._state, field.type, value, f'"{field.name}"')

    def _meant(self, type_: Type, value: Any) -> Any:
        """None if the editor left it empty."""
        item = type_.item or type_
        if (item.is_vector or item == ENTITY) and type(reference := int_if_whole(value)) in (int, str):
            return self._followed(type_, reference) if value else None  # Tiled's empty reference is 0.
        if type_.item is not None and value is not None:
            is_list = isinstance(value, list | tuple) and not (item.is_vector and _is_point(value))
            meant = [self._meant(item, each) for each in (value if is_list else [value])]
            return [each for each in meant if each is not None]
        if type_.is_vector and _is_point(value):
            return self._map.place(value)
        return int(value) if type_ == INT and isinstance(value, float) and value.is_integer() else value

    def _followed(self, type_: Type, id_: int | str) -> Any:
        if (marker := self._by_id.get(id_)) is None:
            raise FieldTypeError(f"the map has no marker with the id {reprlib.repr(id_)}")
        if (type_.item or type_) != ENTITY:
            points = [self._map.place(point) for point in marker.points]
            return points if type_.item else points[0]
        if id_ not in self._spawned_at:
            raise FieldTypeError(f"nothing is spawned at the marker {reprlib.repr(id_)}, which it refers to")
        if (entity := self._entities.get(id_)) is None:
            self._is_early = True
            return None
        return [entity] if type_.item else entity


def _is_point(value: Any) -> bool:
    """An editor's points are tuples, and its lists, of references for example, are lists."""
    return isinstance(value, tuple) and bool(value) and all(isinstance(part, numbers.Real) for part in value)
