"""State that kernels keep as numbers, and that is compared, saved and carried over by name.

A chart's active states are bits, whose meaning changes when the chart is edited. Outside the table they are
a value such as `("Idle", "Patrol")`, and one cell stands for that: the hash of its JSON, or 0 for `()`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.grouping import grouped
from gumption.core.symbols import symbol
from gumption.native.arrays import NO_ROWS, Floats, Rows

_JSON = json.JSONEncoder(separators=(",", ":"))


class Packed(NamedTuple):
    """Some columns, and how one agent's cells become nested tuples and back. Zeros are the empty tuple.

    `from_value` may be given anything that a file holds, and gives only cells that kernels can use.
    """

    columns: slice
    to_value: Callable[[list[int]], tuple[Any, ...]]
    from_value: Callable[[tuple[Any, ...]], Sequence[int]]

    def keys(self, data: Floats, rows: Rows, texts: dict[float, str]) -> Floats:
        """The cell that stands for each row's value. The texts behind them are added to `texts`."""
        cells, keys = data[self.columns], np.zeros(len(rows))
        if not cells.any():
            return keys
        order, ends = grouped(np.ascontiguousarray(cells), rows, NO_ROWS)
        found = []
        for own in cells[:, rows[order[ends - 1]]].T.astype(np.int64).tolist():
            text = _JSON.encode(value) if (value := self.to_value(own)) else ""
            found.append(symbol(text))
            texts[found[-1]] = text
        keys[order] = np.array(found)[np.searchsorted(ends, np.arange(len(rows)), "right")]
        return keys

    def cells(self, name: str, keys: Floats, texts: Mapping[float, str]) -> Floats:
        """The reverse of `keys`, with a column for each of them."""
        distinct, places = np.unique(keys, return_inverse=True)
        cells = np.zeros((self.columns.stop - self.columns.start, len(distinct)))
        try:
            for place, key in enumerate(distinct.tolist()):
                if key:
                    cells[:, place] = self.from_value(as_tuples(json.loads(texts[key])))
        except (LookupError, ValueError, TypeError, OverflowError, RecursionError):
            raise UsageError(f'it has a value that is not possible in "{name}"') from None
        return cells[:, places]


def as_tuples(value: Any) -> Any:
    """JSON and recordings give lists for tuples."""
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value
