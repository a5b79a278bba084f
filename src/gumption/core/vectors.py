"""The values of `vec2` and `vec3` fields: tuples with named parts and vector arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Self


class _Vector(tuple[float, ...]):
    __slots__ = ()

    def _like(self, parts: Iterable[float]) -> Self:
        return tuple.__new__(type(self), parts)

    @property
    def x(self) -> float:
        return self[0]

    @property
    def y(self) -> float:
        return self[1]

    @property
    def length(self) -> float:
        total = 0.0
        for part in self:  # Not `sum`, whose rounding differs between Python versions.
            total += part * part
        return math.sqrt(total)

    def __add__(self, other: Iterable[float]) -> Self:  # type: ignore[override]
        return self._like(a + b for a, b in zip(self, other, strict=True))

    __radd__ = __add__

    def __sub__(self, other: Iterable[float]) -> Self:
        return self._like(a - b for a, b in zip(self, other, strict=True))

    def __rsub__(self, other: Iterable[float]) -> Self:
        return self._like(b - a for a, b in zip(self, other, strict=True))

    def __mul__(self, factor: float) -> Self:  # type: ignore[override]
        return self._like(part * factor for part in self)

    __rmul__ = __mul__  # type: ignore[assignment]

    def __truediv__(self, divisor: float) -> Self:
        return self._like(part / divisor for part in self)

    def __neg__(self) -> Self:
        return self * -1.0

    def __getnewargs__(self) -> tuple[float, ...]:
        return tuple(self)


class Vec2(_Vector):
    """The value of a `vec2` field: a tuple with named parts and vector arithmetic."""

    __slots__ = ()

    def __new__(cls, x: float, y: float) -> Self:
        return tuple.__new__(cls, (x, y))


class Vec3(_Vector):
    """The value of a `vec3` field: a tuple with named parts and vector arithmetic."""

    __slots__ = ()

    def __new__(cls, x: float, y: float, z: float) -> Self:
        return tuple.__new__(cls, (x, y, z))

    @property
    def z(self) -> float:
        return self[2]
