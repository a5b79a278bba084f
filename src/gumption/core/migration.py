"""Carries rows over from one layout to another, by the names of the columns."""

from __future__ import annotations

import logging

import numpy as np

from gumption.core.layout import ID, Cells, Layout
from gumption.core.symbols import symbol
from gumption.core.table import TableCopy, default_objects
from gumption.native.arrays import Floats


def migrate(saved: TableCopy, layout: Layout) -> TableCopy:
    """What both layouts have is kept, and the rest takes its default."""
    if saved.layout is layout:
        return saved
    saved, size = saved.in_full(), saved.size
    data = np.repeat(layout.defaults, size, axis=1)
    for index, column in enumerate(layout.columns):
        if column.scratch or column.packed or (source := saved.layout.index.get(column.name)) is None:
            continue
        data[index] = saved.data[source]
        old_labels = saved.layout.columns[source].labels
        if column.labels is not None and old_labels is not None and old_labels != column.labels:
            numbers = {label: number for number, label in enumerate(column.labels, 1)}
            renumbered = np.array([0, *(numbers.get(label, 0) for label in old_labels)])
            data[index] = renumbered[data[index].astype(np.intp)]
    for name, packed in layout.packed.items():
        live, texts = np.flatnonzero(saved.data[ID] > 0).astype(np.uint32), dict[float, str]()
        if name in saved.layout.packed:
            keys = saved.layout.packed[name].keys(saved.data, live, texts)
            data[packed.columns, live] = packed.cells(name, keys, texts)
        elif name in saved.layout.index:
            keys = saved.data[saved.layout.index[name], live]
            data[packed.columns, live] = packed.cells(name, keys, saved.layout.texts)
    for name, cells in layout.fields.items():
        if name in saved.layout.fields and saved.layout.fields[name].type != cells.type:
            old = saved.layout.fields[name]
            if cells.type.key is not None and old.type.stem == cells.type.stem:
                _carry_entries(saved.data[old.columns], data, cells)
            else:
                _reset_invalid(data, cells, layout)
    objects = {
        name: saved.objects[name] if name in saved.objects else default_objects(default, size)
        for name, default in layout.objects.items()
    }
    return TableCopy(layout, data, objects)


def _carry_entries(old: Floats, data: Floats, cells: Cells) -> None:
    """A map keeps the entries whose names it still allows, as far as it has room for them."""
    type_, size = cells.type, data.shape[1]
    entries = old[1:].reshape((len(old) - 1) // type_.stride, type_.stride, size)
    kept = np.arange(len(entries))[:, None] < old[0]
    for part, allowed in enumerate((type_.key, type_.element)):
        if allowed and allowed.names:
            kept &= np.isin(entries[:, part], [symbol(name) for name in allowed.names])
    places = np.cumsum(kept, axis=0) - 1
    kept &= places < type_.limit
    slots, rows = np.nonzero(kept)
    moved = np.zeros((type_.limit, type_.stride, size))
    moved[places[slots, rows], :, rows] = entries[slots, :, rows]
    data[cells.columns] = np.vstack([kept.sum(axis=0), moved.reshape(type_.width - 1, size)])
    if lost := int((old[0] - data[cells.column])[data[ID] > 0].sum()):
        logging.getLogger("gumption").warning(
            '"%s" is now a %s, so entries were dropped: %d in all', cells.name, type_, lost
        )


def _reset_invalid(data: Floats, cells: Cells, layout: Layout) -> None:
    """A name that was dropped from a `one_of`, or a list that outgrows its new limit, cannot be kept."""
    block = data[cells.columns]
    if cells.type.names:
        invalid = ~np.isin(block[0], [symbol(name) for name in cells.type.names])
    elif cells.type.item is not None:
        invalid = block[0] > cells.type.limit
        if cells.type.item.names:
            invalid |= ~np.isin(block[1:], [0, *map(symbol, cells.type.item.names)]).all(axis=0)
    else:
        return
    block[:, invalid] = layout.defaults[cells.columns]
