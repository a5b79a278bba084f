"""A hash of all that decides an entry point's machine code: its code, its helpers' and their constants."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

from gumption.native.kernel import KernelSource
from gumption.native.signatures import Signature
from gumption.native.structs import fields_of


def fingerprint(entry: KernelSource, settings: str) -> str:
    code = list(_describe(entry.function, set()))
    # A field that the code never names cannot change it, so adding one to the end of a struct compiles nothing.
    layouts = _describe_structs(entry.signature, set(re.findall(r"\w+", " ".join(code))), set())
    parts = [settings, entry.name, repr(entry.signature), *code, *layouts]
    return xxhash.xxh3_128_hexdigest("\n".join(parts).encode())


def _describe_structs(signature: Signature, named: set[str], seen: set[type]) -> Iterator[str]:
    for parameter in (*signature.parameters, *signature.results):
        if parameter.is_struct and parameter.element not in seen:
            seen.add(parameter.element)
            for field in fields_of(parameter.element).values():
                if field.name in named:
                    yield repr((parameter.element.__mro__, field))
                    inner = field.type if field.form == "function" else Signature((field.type,), ())
                    yield from _describe_structs(inner, named, seen)


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(value, KernelSource):
        if value.declared:  # It is compiled by itself, and only its signature matters to a caller.
            yield repr((value.name, value.signature))
        else:
            yield repr((value.inline, value.form))
            yield from _describe(value.function, seen)
    elif isinstance(value, FunctionType):
        yield repr((value.__qualname__, value.__defaults__))
        if id(value) not in seen:
            seen.add(id(value))
            yield from _describe_code(value.__code__, value.__globals__, seen)
            for cell in value.__closure__ or ():
                yield from _describe(cell.cell_contents, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tobytes()))
    elif isinstance(value, type):
        yield repr(
            [value.__name__, getattr(value, "_fields", ()), *getattr(value, "__members__", {}).items()]
        )
    elif isinstance(value, bool | int | float | str | tuple | np.generic | np.dtype):
        yield repr(value)


def _describe_code(code: CodeType, names: dict[str, Any], seen: set[int]) -> Iterator[str]:
    yield code.co_code.hex() + repr(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, names, seen)
        else:
            yield repr(sorted(constant) if isinstance(constant, frozenset) else constant)
    modules = [names[name] for name in code.co_names if isinstance(names.get(name), ModuleType)]
    for space in (names, *(vars(module) for module in modules if module.__name__.startswith("gumption"))):
        for name in code.co_names:
            if name in space:
                yield name
                yield from _describe(space[name], seen)
