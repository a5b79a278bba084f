"""Whether cells that come from a file are ones that the engine could have written."""

from __future__ import annotations

import numpy as np

from gumption.core.layout import Layout, all_whole
from gumption.core.symbols import Symbols
from gumption.core.types import INT, LARGEST_INT, Type
from gumption.native.arrays import Floats, Rows


def are_of_type(type_: Type, cells: Floats, symbols: Symbols) -> bool:
    """Whether the cells, of shape (width, entities), are values of the type."""
    if type_.key is not None:
        entries = cells[1 : type_.width].reshape(type_.limit, type_.stride, cells.shape[1])
        keys, unused = entries[:, 0], np.arange(type_.limit, dtype=np.int64)[:, None] >= cells[0]
        return (
            all_whole(cells[0], 0, type_.limit)
            and bool(((keys[1:] > keys[:-1]) | unused[1:]).all())
            and not (entries.any(axis=1) & unused).any()
            and are_of_type(type_.key, keys, symbols)
            and are_of_type(type_.element, entries[:, 1:], symbols)
        )
    if type_.item is not None:
        return all_whole(cells[0], 0, type_.limit) and are_of_type(type_.item, cells[1:], symbols)
    if type_.is_text:
        return symbols.knows(cells)
    if type_ == INT:
        return bool(np.isfinite(cells).all())
    return type_.name != "entity" or all_whole(cells, -LARGEST_INT, LARGEST_INT)


def fault_in_rows(kind: str, layout: Layout, data: Floats, rows: Rows, symbols: Symbols) -> str | None:
    """What is wrong with the first field or column that has an impossible value in these rows."""
    for name, cells in layout.fields.items():
        if not are_of_type(cells.type, data[cells.columns].take(rows, axis=1), symbols):
            return f"{kind}.{name} is not {cells.type}"
    for index, column in enumerate(layout.columns):
        if column.scratch:
            continue
        rule = layout.rules.get(index)
        if (rule is not None and not rule(data[index].take(rows))) or (
            column.labels is not None and not all_whole(data[index].take(rows), 0, len(column.labels))
        ):
            return f'"{kind}" has a value that is not possible in "{column.name}"'
    return None
