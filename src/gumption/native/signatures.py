"""The signatures of kernels, such as `i8(Table, const u4[::1], f8)` or `(u4[::1], f8[:, ::1])(i8)`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

_PARAMETER = re.compile(r"(const )?\b(?!void|UniTuple|Tuple)([A-Za-z_]\w*)(?:\[([^\]]*)\])?")
_SCALARS = ("i8", "f8", "b1")


class Parameter(NamedTuple):
    """`element` is a dtype, or a `Struct` class. An array that is not `contiguous` may have any strides."""

    element: Any
    rank: int = 0
    contiguous: bool = True
    readonly: bool = False

    @property
    def is_struct(self) -> bool:
        return isinstance(self.element, type)

    @property
    def slots(self) -> int:
        """How many 64-bit words pass it: a scalar's bits, or an address and then any shape and strides."""
        return 1 + self.rank * (1 if self.contiguous else 2)

    def for_runtime(self, name: str) -> tuple[Any, ...]:
        kind = "s" if self.is_struct else self.element.kind
        return name, self.element, ord(kind), self.rank, self.contiguous, not self.readonly


class Signature(NamedTuple):
    """Several `results` come back as a tuple."""

    parameters: tuple[Parameter, ...]
    results: tuple[Parameter, ...]


def parse(text: str, names: Mapping[str, Any]) -> Signature:
    """An element is one of NumPy's codes, or the name in `names` of a struct or of a structured dtype."""
    result, _, listed = text.removesuffix(")").rpartition("(")
    count = int(result[:-1].rpartition(",")[2]) if result.startswith("UniTuple") else 1
    return Signature(parse_list(listed, names), parse_list(result, names) * count)


def parse_list(text: str, names: Mapping[str, Any]) -> tuple[Parameter, ...]:
    parameters = []
    for readonly, name, axes in _PARAMETER.findall(text):
        element = np.dtype(name) if name.islower() else names[name]
        if not axes and name not in _SCALARS and not isinstance(element, type):
            raise ValueError(f"a scalar is i8, f8 or b1, not {name}: {text}")
        rank = axes.count(",") + 1 if axes else 0
        parameters.append(Parameter(element, rank, not axes or axes.endswith("::1"), bool(readonly)))
    return tuple(parameters)
