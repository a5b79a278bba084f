"""Loads the extension that holds every kernel.

A wheel ships it. A clone has none in the package, and builds one whenever its source has changed.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, repeat
from typing import Any

import numpy as np

from gumption.native.signatures import Signature

NAME = "gumption.native._kernels"
# The compiler imports the modules that declare kernels, before there is any extension.
COMPILING = os.environ.get("GUMPTION_COMPILING") == "1"


@cache
def module() -> Any:
    if find_spec(NAME) is not None:
        return configured(import_module(NAME))
    from gumption.native.clone import load_current

    return configured(load_current(NAME))


def configured(extension: Any) -> Any:
    # As NumPy's headers get it.
    functions = vars(import_module("numpy._core._multiarray_umath"))["_ARRAY_API"]
    extension.configure(np.ndarray, np.dtype(np.intp), np.dtype("i8"), functions, _raise)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=extension.forget_workers)
    return extension


@cache
def addresses(extension: Any) -> dict[str, int]:
    """Of each entry point's machine code, in the best build that this processor runs."""
    found: dict[str, int] = extension.addresses(os.environ.get("GUMPTION_CPU") != "baseline")
    return found


def bind(
    extension: Any, name: str, signature: Signature, parameter_names: Sequence[str]
) -> Callable[..., Any]:
    """A function that checks its arguments, and runs the kernel without the GIL."""
    return extension.bind(addresses(extension)[name], name, *described(signature, parameter_names))  # type: ignore[no-any-return]


def described(signature: Signature, names: Sequence[str]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Its parameters and its results, as the C runtime reads them."""
    named = zip(signature.parameters, chain(names, repeat("an argument")), strict=False)
    results = tuple(one.for_runtime("the result") for one in signature.results)
    return tuple(one.for_runtime(name) for one, name in named), results


def _raise(name: str, pickled: bytes) -> None:
    """Numba compiles a `raise`, such as a failed bounds check's, to a constant of the extension."""
    error_class, arguments, _ = pickle.loads(pickled)
    error = error_class(*arguments or ())
    error.add_note(f"in the kernel {name}")
    raise error
