"""Runs code under release 0.1.0 or under the present source, each in a process of its own."""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import Skipped

VERSION, COMMIT = "0.1.0", "7e9bf32"
ROOT = Path(__file__).resolve().parents[1]
PRESENT = ROOT / "src"

_CALL = """
import contextlib, importlib, json, sys
module, name, arguments = json.loads(sys.argv[1])
with contextlib.redirect_stdout(sys.stderr):
    result = getattr(importlib.import_module(module), name)(*arguments)
print(json.dumps(result))
"""


@cache
def release() -> Path:
    """The release's source folder, unpacked into build/ at the first use. It needs Numba to run."""
    folder = ROOT / "build" / f"release-{VERSION}"
    if not folder.exists():
        try:
            command = ["git", "archive", "--format=zip", COMMIT, "src"]
            archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            raise Skipped(f"release {VERSION} needs git, and a clone that has the commit {COMMIT}") from None
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            zipfile.ZipFile(io.BytesIO(archive)).extractall(draft)
            Path(draft, "src").rename(folder)
    return folder


def start(source: Path, *arguments: object) -> subprocess.Popen:
    """Python, with these arguments and the Gumption in `source`: `release()` or `PRESENT`."""
    # Both sides keep their bytecode, as an installed package does.
    settings = {"PYTHONPATH": os.pathsep.join([str(source), str(ROOT)]), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=os.environ | settings, stdin=pipe, stdout=pipe, text=True)


def python(source: Path, *arguments: object) -> str:
    """What it prints."""
    with start(source, *arguments) as process:
        printed, _ = process.communicate()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return printed


def call(source: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """The arguments and result travel as JSON. The function's module must import under that Gumption too."""
    return json.loads(
        python(source, "-c", _CALL, json.dumps([function.__module__, function.__name__, arguments]))
    )
