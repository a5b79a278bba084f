"""Builds a C++ driver for Recast and Detour, which are optional peers."""

import ctypes
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import Skipped


@functools.cache
def driver(name: str) -> ctypes.CDLL:
    if (compiler := shutil.which(os.environ.get("CXX", "c++"))) is None:
        raise Skipped("there is no C++ compiler; name one in CXX")
    headers = Path(os.environ.get("RECAST_INCLUDE", "/usr/include/recastnavigation"))
    if not (headers / "DetourCrowd.h").exists():
        raise Skipped(f"no DetourCrowd.h in {headers}; install librecast-dev, or set RECAST_INCLUDE")
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name(f"{name}.cpp"), Path(folder, f"{name}.so")
        command = [compiler, "-std=c++17", "-O2", "-shared", "-fPIC", f"-I{headers}", source, "-o", library]
        subprocess.run([*command, "-lDetourCrowd", "-lDetour", "-lRecast"], check=True)
        return ctypes.CDLL(str(library))
