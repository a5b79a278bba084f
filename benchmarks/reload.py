"""An edited guard's brain, reloaded into the running stealth demo up to the end of the next tick, beside 0.1.0."""

import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import gumption as gp
from benchmarks import released
from benchmarks.harness import agree, faster

EDITS = 9


def reload_edits() -> tuple[float, bool]:
    """The least processor time that an edit took, and whether every edit was taken up."""
    text = (files("gumption.demos") / "stealth.yaml").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "stealth.yaml"
        file.write_text(text, encoding="utf-8")
        world = gp.load_scenario(file)
        world.step(60)
        times, reports = [], []
        for number in range(EDITS):
            edited = text.replace("when: hp < 50,", f"when: hp < 40 + {number} * sqrt(noise_age),")
            file.write_text(edited, encoding="utf-8")
            start = time.thread_time()
            reports.append(world.reload())
            world.step()
            times.append(time.thread_time() - start)
    return min(times), all("guard" in report.kinds for report in reports)


def run() -> Iterator[str]:
    results = (released.call(side, reload_edits) for side in (released.PRESENT, released.release()))
    (ours, theirs), taken_up = zip(*results, strict=True)
    agree(all(taken_up), True, "an edit was not taken up")
    yield faster("reload and tick", ours, released.VERSION, theirs)
