"""Arrays and a game's plain values in forms that MessagePack holds, and that come back as they were."""

from __future__ import annotations

import math
from typing import Any, TypeVar

import msgspec
import numpy as np

from gumption.core.vectors import Vec2, Vec3
from gumption.documents.frames import DamageError
from gumption.native.arrays import Floats

Shape = TypeVar("Shape")

_DTYPES = frozenset(np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd")
_SCALARS = (type(None), bool, float, str, bytes)
_COLLECTIONS = {kind.__name__.lower(): kind for kind in (list, tuple, set, frozenset)}
_VECTORS = {"vec2": Vec2, "vec3": Vec3}
_DEEPEST = 100


class NotPlainError(TypeError):
    """A value is, or holds, something that only code could build again."""


def shaped(data: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(data, shape, builtin_types=(bytes,))
    except (msgspec.ValidationError, RecursionError) as error:
        raise DamageError(f"its contents have the wrong shape ({error})") from None


def pack_array(array: Any) -> list[Any]:
    dtype = array.dtype.newbyteorder("<")
    if dtype.str not in _DTYPES:
        raise NotPlainError(f"an array of {array.dtype}")
    return [dtype.str, list(array.shape), array.astype(dtype, copy=False).tobytes()]


def unpack_array(data: Any) -> Any:
    dtype, shape, cells = shaped(data, tuple[str, list[int], bytes])
    if dtype not in _DTYPES or len(shape) > 32 or not all(0 <= length < 2**31 for length in shape):
        raise DamageError("an array has a type or a shape that is not possible")
    if math.prod(shape) * np.dtype(dtype).itemsize != len(cells):
        raise DamageError("an array does not have the size that it gives")
    try:
        return np.frombuffer(cells, dtype).reshape(shape).astype(np.dtype(dtype).newbyteorder("="))
    except ValueError:
        raise DamageError("an array has a shape that is not possible") from None


def unpack_floats(data: Any, *shape: int | None) -> Floats:
    """None in `shape` allows any length."""
    array: Floats = unpack_array(data)
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if array.dtype != np.float64 or not fits:
        raise DamageError("an array has the wrong type or shape for its place")
    return array


def pack_value(value: Any, depth: int = 0) -> Any:
    """A scalar stands for itself, and anything else is a list that starts with what it is."""
    kind = type(value)
    if kind is str and not _is_unicode(value):
        return ["str", value.encode(errors="surrogatepass")]
    if kind in _SCALARS:
        return value
    if kind is int:
        return value if -(2**63) <= value < 2**63 else ["int", hex(value)]
    if kind is np.ndarray or isinstance(value, np.number | np.bool_):
        return ["array" if kind is np.ndarray else "scalar", pack_array(np.asarray(value))]
    if depth > _DEEPEST:
        raise NotPlainError("a value that holds itself, or nests too deeply")
    if kind is dict:
        return ["dict", *(pack_value(part, depth + 1) for item in value.items() for part in item)]
    if kind in _COLLECTIONS.values() or kind in _VECTORS.values():
        return [kind.__name__.lower(), *(pack_value(item, depth + 1) for item in value)]
    raise NotPlainError(f"a value of the type {kind.__name__}")


def or_none(value: Any) -> Any:
    """Packed, or None if it is not plain."""
    try:
        return pack_value(value)
    except NotPlainError:
        return None


def unpack_value(data: Any) -> Any:
    try:
        return _unpacked(data)
    except (TypeError, ValueError, KeyError, IndexError, AttributeError, RecursionError):
        raise DamageError("a value is malformed") from None


def _unpacked(data: Any) -> Any:
    if type(data) in (*_SCALARS, int):
        return data
    tag, *parts = data
    if tag == "str":
        return parts[0].decode(errors="surrogatepass")
    if tag == "int":
        return int(parts[0], 16)
    if tag in ("array", "scalar"):
        return unpack_array(parts[0])[... if tag == "array" else ()]
    items = list(map(_unpacked, parts))
    if tag == "dict":
        return dict(zip(items[::2], items[1::2], strict=True))
    return _VECTORS[tag](*items) if tag in _VECTORS else _COLLECTIONS[tag](items)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
