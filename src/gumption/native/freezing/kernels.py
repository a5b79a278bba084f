"""Compiles every kernel ahead of time, so that a player's machine compiles none."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from gumption.native.kernel import prepare
from gumption.native.kernel_cache import cache_folder, is_writable

_PACKAGE = Path(__file__).parents[2]


def entry_points() -> list[Any]:
    """Only modules that define a kernel are imported, since others may need an extra that is not installed."""
    found: dict[int, Any] = {}
    for file in sorted(_PACKAGE.rglob("*.py")):
        if b"\n@kernel" in file.read_bytes():
            module = import_module(".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts))
            kernels = (value for value in vars(module).values() if hasattr(value, "py_func"))
            found |= {id(kernel): kernel for kernel in kernels if kernel.declared}
    return list(found.values())


def compile_portable(folder: Path) -> None:
    """Fill a folder with the kernels. That takes another process, as Numba picks its processor on import."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.kernel"):
        stale.unlink()
    with tempfile.TemporaryDirectory() as spare:
        settings = {
            "NUMBA_CPU_NAME": "generic",
            "NUMBA_CPU_FEATURES": "",
            "GUMPTION_CACHE": str(cache_folder()) if is_writable(cache_folder()) else spare,
        }
        subprocess.run([sys.executable, "-m", __name__, folder], env=os.environ | settings, check=True)


if __name__ == "__main__":
    prepare(entry_points())
    for entry_point in entry_points():
        entry_point._cache.ship(Path(sys.argv[1]))
