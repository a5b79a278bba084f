"""The signatures of entry points, such as `UniTuple(i8, 2)(f8[:, ::1], const u4[::1], f8)`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

_PARAMETER = re.compile(r"(const )?(\w+)(?:\[([^\]]*)\])?")
_SCALAR = re.compile(r"\b(?:i8|f8|b1)\b")


class Parameter(NamedTuple):
    """A scalar has rank 0. An array that is not `contiguous` may have any strides."""

    dtype: np.dtype[Any]
    rank: int
    contiguous: bool
    readonly: bool

    @property
    def slots(self) -> int:
        """How many 64-bit words pass it: a scalar's bits, or an array's address, shape and any strides."""
        return 1 + self.rank * (1 if self.contiguous else 2)


class Signature(NamedTuple):
    """Several `results` come back as a tuple."""

    parameters: tuple[Parameter, ...]
    results: tuple[np.dtype[Any], ...]


def parse(text: str, names: Mapping[str, Any]) -> Signature:
    """An element type is one of NumPy's codes, or the name in `names` of a structured dtype."""
    result, _, listed = text.removesuffix(")").rpartition("(")
    parameters = []
    for readonly, element, axes in _PARAMETER.findall(listed):
        if not axes and not _SCALAR.fullmatch(element):
            raise ValueError(f"a scalar parameter is i8, f8 or b1, not {element}: {text}")
        dtype = names[element] if element.isupper() else np.dtype(element)
        rank = axes.count(",") + 1 if axes else 0
        parameters.append(Parameter(dtype, rank, not axes or axes.endswith("::1"), bool(readonly)))
    count = int(result[:-1].rpartition(",")[2]) if result.startswith("UniTuple") else 1
    return Signature(tuple(parameters), tuple(map(np.dtype, _SCALAR.findall(result))) * count)
