"""Prints each dependency pinned to its declared floor, as a requirements file. `make floors` installs it."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    pinned, count = re.subn(r"^([\w.-]+)>=([\d.]+)[^;]*", r"\1==\2", requirement)
    if not count:
        raise SystemExit(f"{requirement} declares no floor")
    print(pinned)
