"""From starting Python to the end of the village's first tick, with a warm cache."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from benchmarks.harness import at_most, duration, seconds

BARE = """
import numba

@numba.njit(cache=True)
def add(a, b):
    return a + b

add(1.0, 2.0)
"""
OURS = f"""
import gumption as gp

gp.load_scenario({str(files("gumption.demos") / "village.yaml")!r}).step()
"""


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        times = {}
        for name, text in (("bare", BARE), ("ours", OURS)):
            script = Path(folder, f"{name}.py")
            script.write_text(text)
            times[script] = []
        for _ in range(8):
            for script, taken in times.items():
                taken.append(
                    seconds(lambda script=script: subprocess.run([sys.executable, script], check=True))
                )
    bare, ours = (statistics.median(taken[1:]) for taken in times.values())
    yield at_most(
        "over a bare program with one kernel", ours / bare, 2, detail=f"{duration(ours)} / {duration(bare)}"
    )
