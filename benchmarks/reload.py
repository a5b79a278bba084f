"""An edited guard's brain, reloaded into the running stealth demo up to the end of the next tick."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from numba.core import event

import gumption as gp
from benchmarks.harness import agree, at_most, duration, seconds
from gumption.demos import scenarios

EDITS = 9


def run() -> Iterator[str]:
    text = scenarios()["stealth"].read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "stealth.yaml"
        file.write_text(text, encoding="utf-8")
        world = gp.load_scenario(file)
        world.step(60)
        times = []
        # Numba takes this lock to load a kernel from the disk too, so a warm cache hides nothing.
        with event.install_recorder("numba:compiler_lock") as locks:
            for number in range(EDITS):
                edited = text.replace("when: hp < 50,", f"when: hp < 40 + {number} * sqrt(noise_age),")
                file.write_text(edited, encoding="utf-8")
                reports = []
                times.append(seconds(lambda into=reports: (into.append(world.reload()), world.step())))
                agree("guard" in reports[0].kinds, True, "the edit was not taken up")
    taken = f"reload and tick in {duration(statistics.median(times))}"
    yield at_most("calls of the compiler", len(locks.buffer) // 2, 0, "", taken)
