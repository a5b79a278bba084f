"""The extension of a clone, which is found by a hash of the package's source and so is never stale."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import xxhash

PACKAGE = Path(__file__).parents[1]


def cache_folder() -> Path:
    """It holds compiled kernels and linked extensions, and can be deleted at any time."""
    return Path(os.environ.get("GUMPTION_CACHE") or PACKAGE.parents[1] / "build" / "kernels")


def checks_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


def pointer_file() -> Path:
    """The file that names the extension for the source as it is now."""
    digest = xxhash.xxh3_128(repr((sys.platform, checks_bounds())).encode())
    for folder, _, names in sorted(os.walk(PACKAGE)):
        for name in sorted(name for name in names if name.endswith((".py", ".c", ".h"))):
            with open(os.path.join(folder, name), "rb") as file:
                digest.update(name.encode() + file.read())
    return cache_folder() / f"source-{digest.hexdigest()}"


def load_current(name: str) -> ModuleType:
    if (path := _built()) is None:
        settings = {"GUMPTION_COMPILING": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        command = [sys.executable, "-m", "gumption.native.compiler"]
        done = subprocess.run(
            command, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )
        if done.returncode:
            raise ImportError("Gumption's kernels did not compile. The compiler's message is above.")
        path = Path(os.fsdecode(done.stdout.strip()))
    return load(name, path)


def load(name: str, path: Path) -> ModuleType:
    spec = spec_from_file_location(name, path)
    assert spec is not None
    return module_from_spec(spec)


def _built() -> Path | None:
    pointer = pointer_file()
    path = pointer.with_name(pointer.read_text("ascii")) if pointer.exists() else None
    return path if path is not None and path.is_file() else None
