"""Spares Numba work that kernels do not need. Most of a compilation is Python, not LLVM."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import types
from numba.core.registry import cpu_target
from numba.core.types.containers import BaseTuple

_operator_signatures: dict[tuple[Any, ...], Any] = {}


@contextmanager
def fast_compile() -> Iterator[None]:
    """Hold Numba's compiler lock around this, so that nobody else's functions are compiled meanwhile."""
    context = cpu_target.typing_context
    if "resolve_function_type" in vars(context):
        yield
        return
    resolve = context.resolve_function_type

    def resolve_once(function: Any, args: Any, kws: Any) -> Any:
        """Numba tries dozens of templates for each `+` or `[]`, again on every round of inference."""
        operator = getattr(function, "typing_key", function)
        if kws or getattr(operator, "__module__", None) != "_operator" or not all(map(_is_plain, args)):
            return resolve(function, args, kws)
        key = (function, *args)
        if _operator_signatures.get(key) is None:
            _operator_signatures[key] = resolve(function, args, kws)
        return _operator_signatures[key]

    collecting = gc.isenabled()
    context.resolve_function_type = resolve_once
    gc.disable()
    try:
        yield
    finally:
        del context.resolve_function_type
        if collecting:
            gc.enable()


def _is_plain(type_: Any) -> bool:
    if isinstance(type_, BaseTuple):
        return all(map(_is_plain, type_))
    return isinstance(type_, types.Number | types.Boolean | types.Array)
