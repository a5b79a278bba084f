"""Columns and values, between the wire and the engine."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, Literal

import msgspec
import numpy as np

from gumption.core.entries import Entries
from gumption.core.handles import Handle, Handles, address_of
from gumption.core.types import LARGEST_INT, Type
from gumption.server.errors import INVALID_PARAMS, RpcError
from gumption.server.ids import HostId, HostIds, checked_id

NON_FINITE = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}
_PLAIN_LISTS = {"float": list[float], "int": list[int], "bool": list[bool]}
_RAW_TYPES = {"f": "f8", "i": "i8", "b": "u1"}


class _Raw(msgspec.Struct, forbid_unknown_fields=True):
    dtype: Literal["f8", "f4", "i8", "i4", "u1"]
    shape: list[int]
    data: bytes


def read_raw(value: Any, what: str) -> Any:
    try:
        raw = msgspec.convert(value, _Raw)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_PARAMS, f"{what} is not a raw column: {error}") from None
    dtype = np.dtype(f"<{raw.dtype}")
    if len(raw.shape) not in (1, 2) or raw.shape[0] < 0 or raw.shape[1:] not in ([], [2], [3]):
        raise RpcError(INVALID_PARAMS, f"the shape of {what} must be [n], [n, 2] or [n, 3]")
    if (size := math.prod(raw.shape) * dtype.itemsize) != len(raw.data):
        raise RpcError(INVALID_PARAMS, f"the shape of {what} needs {size:,} bytes, not {len(raw.data):,}")
    return np.frombuffer(raw.data, dtype).reshape(raw.shape)


def read_ids(value: Any) -> list[HostId]:
    """From a list, a raw column or one id."""
    if isinstance(value, dict):
        value = read_raw(value, "ids").tolist() if value else []
    elif not isinstance(value, list):
        value = [value]
    if set(map(type, value)) == {int} and min(value) > -LARGEST_INT and max(value) < LARGEST_INT:
        return value  # type: ignore[no-any-return]
    return list(map(checked_id, value))


def read_column(type_: Type, value: Any, count: int, what: str, entity: Callable[[HostId], Any]) -> Any:
    """What a group takes for a field of this type. The engine's own check of it is still to come."""
    if type_.name == "object":
        return value
    if type_.key is not None:
        if isinstance(value, list):
            return [read_value(type_, one, entity) for one in value]
    elif isinstance(value, dict) and value:
        array = read_raw(value, what)
        if len(array) != count:
            raise RpcError(INVALID_PARAMS, f"{what} needs a value for each of {count}, not {len(array)}")
        if type_.name == "bool" and array.dtype.kind in "iu" and ((array == 0) | (array == 1)).all():
            return array.astype(bool)
        if type_.is_vector and array.shape[1:] != (type_.width,):
            raise RpcError(INVALID_PARAMS, f"the shape of {what} must be [{count}, {type_.width}]")
        if type_.is_vector or type_.name == "float" or (type_.name == "int" and array.dtype.kind != "f"):
            return array
        value = array.tolist()
    elif isinstance(value, list) and len(value) == count > 0:
        with suppress(
            msgspec.ValidationError, TypeError, OverflowError
        ):  # The slow path gives the error message.
            if type_.name in _PLAIN_LISTS:
                return np.array(msgspec.convert(value, _PLAIN_LISTS[type_.name]))
            if type_.is_vector and (vectors := _float_vectors(value, type_.width)) is not None:
                return vectors
            if type_.is_vector and set(map(len, value)) == {type_.width}:
                flat = msgspec.convert(list(chain.from_iterable(value)), list[float])
                return np.fromiter(flat, np.float64, len(flat)).reshape(count, type_.width)
    return read_value(type_, value, entity)


def _float_vectors(rows: list[Any], width: int) -> Any:
    """None unless each row is `width` floats. MessagePack gives such rows one layout, which NumPy can read."""
    packed, size = msgspec.msgpack.encode(rows), 1 + 9 * width
    header = 1 if len(rows) < 2**4 else 3 if len(rows) < 2**16 else 5
    if len(packed) != header + len(rows) * size:
        return None
    marks = {0: bytes([0x90 + width])} | dict.fromkeys(range(1, size, 9), b"\xcb")
    if any(packed[header + at :: size] != mark * len(rows) for at, mark in marks.items()):
        return None
    return np.ndarray((len(rows), width), ">f8", packed, header + 2, (size, 9)).astype(np.float64)


def read_value(type_: Type, value: Any, entity: Callable[[HostId], Any]) -> Any:
    """Undo what JSON and Lua do to values. What does not fit is left for the engine to refuse."""
    if type_.key is not None:
        return _read_map(type_, type_.key, value, entity)
    leaf = type_.item or type_
    if leaf.name == "object" or value is None:
        return value
    if isinstance(value, list) or value == {}:
        return [read_value(leaf, item, entity) for item in value]
    if leaf.name == "entity":
        return entity(checked_id(value))
    if leaf.name == "int" and type(value) is float and value.is_integer():
        return int(value)
    if type(value) is str and (leaf.name == "float" or leaf.is_vector):
        return NON_FINITE.get(value, value)
    return value


def _read_map(type_: Type, keys: Type, value: Any, entity: Callable[[HostId], Any]) -> Any:
    """From an object, or from pairs of a key and a value. JSON's own keys could not tell the id 7 from "7"."""
    if isinstance(value, dict):
        value = [list(pair) for pair in value.items()]
    if not isinstance(value, list) or not all(
        isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str | int | float) for pair in value
    ):
        return value
    return {read_value(keys, key, entity): read_value(type_.element, item, entity) for key, item in value}


class Writer:
    """Converts the engine's values for one answer."""

    def __init__(self, ids: HostIds | None, binary: bool, withdrawn: bool = False) -> None:
        self._ids, self._binary, self._withdrawn = ids, binary, withdrawn

    def entities(self, engines: list[int]) -> list[Any]:
        if self._ids is None:
            return [-engine or None for engine in engines]
        return self._ids.of(engines, self._withdrawn)

    def column(self, values: Any) -> Any:
        if self._binary and isinstance(values, np.ndarray) and values.dtype.kind in _RAW_TYPES:
            dtype = _RAW_TYPES[values.dtype.kind]
            data = values.astype(f"<{dtype}", copy=False).tobytes()
            return {"dtype": dtype, "shape": list(values.shape), "data": data}
        return self.value(values)

    def records(self, records: Iterable[Any]) -> Any:
        """Named tuples, as objects."""
        return self.value([record._asdict() for record in records])

    def value(self, value: Any) -> Any:
        if value is None or type(value) in (str, int, bool, bytes):
            return value
        if isinstance(value, float):
            return float(value) if self._binary or math.isfinite(value) else str(float(value))
        if isinstance(value, Handle):
            return self.entities([int(address_of(value).id)])[0]
        if isinstance(value, Handles):
            return self.entities(value.ids.tolist())
        if isinstance(value, np.ndarray | np.generic):
            plain = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
            return value.tolist() if plain else self.value(value.tolist())
        if isinstance(value, list | tuple):
            return list(map(self.value, value))
        if isinstance(value, Entries) and value.by_entity:
            return self.value(list(value.items()))
        if isinstance(value, Mapping):
            return {str(key): self.value(item) for key, item in value.items()}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: self.value(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return int(value) if isinstance(value, int) else str(value)
