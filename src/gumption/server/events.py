"""A step's events as an answer lists them. No `Event` is made, and a batch that is not wanted costs nothing."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from gumption.core.codec import Values
from gumption.core.events import EventBatch, Events, EventStatus, decode_event_column, marked_batches_of
from gumption.core.store import EntityStore
from gumption.core.types import ENTITY
from gumption.server.columns import Writer
from gumption.server.ids import HostIds


def list_events(
    events: Events,
    ids: HostIds,
    binary: bool,
    types: Collection[str] | None,
    names: Collection[str] | None,
    most: int,
) -> dict[str, Any]:
    listed: list[dict[str, Any]] = []
    dropped = 0
    state, marked = marked_batches_of(events)
    for status, batch in marked:
        if (types is None or batch.type in types) and (names is None or batch.name in names):
            if (excess := len(listed) + len(batch.ids) - most) > 0:
                dropped += excess
                batch = batch.take(slice(most - len(listed)))
            listed += _rows(state, status, batch, Writer(ids, binary, status == "withdrawn"))
    return {"events": listed, "events_dropped": dropped} if dropped else {"events": listed}


def _rows(state: EntityStore, status: EventStatus, batch: EventBatch, writer: Writer) -> list[dict[str, Any]]:
    def column(values: Any) -> Any:
        if isinstance(values, Values) and values.type == ENTITY and values.boxes is None:
            return writer.entities(np.maximum(values.cells[0], 0).astype(np.int64).tolist())
        return writer.value(decode_event_column(state, values, len(rows)))

    type_, tick, name = batch.type, int(batch.tick), batch.name
    entities = writer.entities(batch.ids.astype(np.int64).tolist())
    rows: list[dict[str, Any]] = [
        {"type": type_, "tick": tick, "entity": entity, "name": name} for entity in entities
    ]
    extras = {}
    if batch.targets is not None:
        extras["target"] = column(batch.targets)
    if batch.data:
        cells = zip(*map(column, batch.data.values()), strict=True)
        extras["data"] = [dict(zip(batch.data, values, strict=True)) for values in cells]
    if batch.runs is not None:
        extras["run"] = batch.runs.astype(np.int64).tolist()
    if status != "new":
        extras["status"] = [status] * len(rows)
    for key, values in extras.items():
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[key] = value
    return rows
