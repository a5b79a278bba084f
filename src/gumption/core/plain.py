"""A field's value as JSON can hold it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from gumption.core.entries import Entries
from gumption.core.handles import Handle, Handles, address_of


def plain(value: Any, describe: Callable[[Any], str] = repr) -> Any:
    """Entities become their ids, and a game's own object what `describe` says."""
    if isinstance(value, Handle):
        return int(address_of(value).id)
    if isinstance(value, Entries):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list | Handles):
        return [plain(item, describe) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, int | float | str) else describe(value)
