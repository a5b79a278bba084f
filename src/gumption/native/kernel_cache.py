"""Keeps compiled kernels on disk between runs.

Numba's own cache looks at one file's path and modification time, so it misses an edit to a callee and
starts again whenever a game is moved. This one keys a kernel on its code, the code of everything that it
calls, the constants that they read, the compiler's version and the processor.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
import xxhash
from numba.core import caching, compiler, serialize

_DIGEST_BYTES = 16

# Only a frozen game has this folder. Its kernels were compiled with the game, for any processor of its family.
SHIPPED = Path(__file__).parents[1] / "shipped_kernels"


def cache_folder() -> Path:
    return Path(os.environ.get("GUMPTION_CACHE") or platformdirs.user_cache_dir("gumption", appauthor=False))


def is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """A missing, damaged or unwritable file only costs the time to compile."""

    def __init__(self, dispatcher: Any, on_miss: Callable[[], None]) -> None:
        self._dispatcher = dispatcher
        self._on_miss = on_miss

    @property
    def size(self) -> int:
        """A rough measure of the work of compiling."""
        return len(self._code)

    def is_stored(self) -> bool:
        return any(map(os.path.exists, self._files(self._dispatcher.targetctx)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for file in self._files(context):
            try:
                stored = file.read_bytes()
            except OSError:
                continue
            digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if digest == xxhash.xxh3_128_digest(payload):
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        self._on_miss()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        payload = serialize.dumps(result._reduce())
        file = self._file(self._code, result.target_context)
        draft = file.with_suffix(f".{os.getpid()}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(xxhash.xxh3_128_digest(payload) + payload)
            draft.replace(file)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()

    def enable(self) -> None:
        pass

    def ship(self, folder: Path) -> None:
        """Copy the compiled kernel under the name that it needs in `SHIPPED`, where any processor takes it."""
        context, code = self._dispatcher.targetctx, self._code
        if context.codegen().magic_tuple()[1:] != ("generic", ""):
            raise RuntimeError("kernels that were compiled for one processor may crash another")
        (folder / self._name(code, None)).write_bytes(self._file(code, context).read_bytes())

    @cached_property
    def _code(self) -> str:
        return "\n".join(_describe(self._dispatcher, set()))

    def _files(self, context: Any) -> tuple[Path, Path]:
        return SHIPPED / self._name(self._code, None), self._file(self._code, context)

    def _file(self, code: str, context: Any) -> Path:
        return cache_folder() / self._name(code, context.codegen().magic_tuple())

    def _name(self, code: str, processor: object) -> str:
        machine = (sys.version, numba.__version__, np.__version__, processor)
        settings = repr((machine, numba.config.BOUNDSCHECK, numba.config.OPT))
        key = xxhash.xxh3_128_hexdigest(f"{settings}\n{code}".encode())
        return f"{self._dispatcher.py_func.__name__}-{key}.kernel"


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    """Everything about a value that can change the machine code of a kernel that names it."""
    if hasattr(value, "py_func"):
        yield repr((getattr(value, "declared", None), sorted(value.targetoptions.items())))
    function = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # `_defn`: an intrinsic.
    if isinstance(function, FunctionType):
        if id(function) not in seen:
            seen.add(id(function))
            yield repr((function.__module__, function.__qualname__, function.__defaults__))
            yield from _describe_code(function.__code__, function.__globals__, seen)
            for cell in function.__closure__ or ():
                yield from _describe(cell.cell_contents, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tobytes()))
    elif isinstance(value, type) and value.__module__.startswith("gumption"):
        yield repr([getattr(value, "_fields", ()), list(getattr(value, "__members__", {}).items())])
    elif isinstance(value, bool | int | float | str | tuple | np.generic):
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
                yield from _describe(space[name], seen)
