"""The part of a world's `State` that handles, events and the codec use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from gumption.core.directory import Directory
from gumption.core.handle_cache import HandleCaches
from gumption.core.symbols import Symbols
from gumption.core.table import Table
from gumption.native.arrays import Floats, Rows


class EntityStore(Protocol):
    symbols: Symbols
    directory: Directory
    handle_caches: HandleCaches
    tables: dict[str, Table]

    @property
    def any_entity_class(self) -> type: ...
    @property
    def handle_classes(self) -> Mapping[str, Callable[[float, int], Any]]: ...
    def handle(self, entity: float) -> Any: ...
    def entity(self, entity: float) -> Any: ...
    def group(self, ids: Floats) -> Any: ...
    def group_of(self, table: Table, rows: Rows) -> Any: ...
    def draw(self, entity: float, node_key: int) -> float: ...
    def id_of(self, entity: Any) -> float: ...
