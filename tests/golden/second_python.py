"""Installs a wheel into build/second, with the newest other version of Python on this machine, if any."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / "build" / "second" / "bin" / "python"


def candidates():
    for minor in range(14, 10, -1):
        if minor != sys.version_info.minor:
            yield from filter(None, [shutil.which(f"python3.{minor}")])
            yield from Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python")


if __name__ == "__main__":
    for python in candidates():  # A version manager's shim may be on the path and yet not work.
        if not subprocess.run(
            [python, "-m", "venv", "--clear", PYTHON.parents[1]], capture_output=True
        ).returncode:
            install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", sys.argv[1]]
            sys.exit(subprocess.run([PYTHON, *install]).returncode)
