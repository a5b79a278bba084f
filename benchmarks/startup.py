"""From starting Python to the end of the village's first tick, with a warm cache; then the demo with none."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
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


def cold() -> str:
    with tempfile.TemporaryDirectory() as cache:
        command, settings = [sys.executable, "-m", "gumption", "demo"], os.environ | {"GUMPTION_CACHE": cache}
        before = os.times()
        taken = seconds(lambda: subprocess.run(command, env=settings, capture_output=True, check=True))
        after, kernels = os.times(), len(os.listdir(cache))
    work = after.children_user + after.children_system - before.children_user - before.children_system
    detail = f"{kernels} kernels" + (f", {duration(work)} of CPU" if work else "")  # Windows does not tell.
    return at_most("the demo with an empty cache", taken, 20, " s", detail)


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        # Both sides keep bytecode. Where that is switched off, only what pip installed would have any.
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        times = {}
        for name, text in (("bare", BARE), ("ours", OURS)):
            script = Path(folder, f"{name}.py")
            script.write_text(text)
            times[script] = []
        for _ in range(8):
            for script, taken in times.items():
                start = partial(subprocess.run, [sys.executable, script], env=settings, check=True)
                taken.append(seconds(start))
    bare, ours = (statistics.median(taken[1:]) for taken in times.values())
    yield at_most(
        "over a bare program with one kernel", ours / bare, 2, detail=f"{duration(ours)} / {duration(bare)}"
    )
    yield cold()
