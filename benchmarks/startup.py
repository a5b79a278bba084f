"""From starting Python to the first tick of `stealth`, and to the end of `gumption check`, beside 0.1.0."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import released
from benchmarks.harness import Skipped, at_most, faster

ROUNDS = 9
SMALL_FILE = released.ROOT / "examples" / "02_utility" / "cat.yaml"

FIRST_TICK = """
import os, time
import gumption as gp
gp.load_scenario(os.path.join(os.path.dirname(gp.__file__), "demos", "stealth.yaml")).step()
print(time.thread_time())
"""
# Not `getrusage`, whose peak starts at that of the parent process.
PEAK_KILOBYTES = """
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def first_tick(source: Path) -> float:
    return float(released.python(source, "-c", FIRST_TICK))


def check(source: Path) -> float:
    """The whole process, since the user waits for it to end."""
    before = os.times()
    released.python(source, "-m", "gumption", "check", SMALL_FILE)
    after = os.times()
    if not (
        taken := after.children_user + after.children_system - before.children_user - before.children_system
    ):
        raise Skipped("this platform does not give a child's processor time")
    return taken


def run() -> Iterator[str]:
    sides = released.PRESENT, released.release()
    for work, measure in ("start to the first tick of stealth", first_tick), ("gumption check", check):
        # Processor time, which a busy machine disturbs less. The first round may compile, and is then not the best.
        rounds = [[measure(side) for side in sides] for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        yield faster(work, ours, released.VERSION, theirs, 3)
    if os.path.exists("/proc/self/status"):
        printed = (released.python(side, "-c", FIRST_TICK + PEAK_KILOBYTES) for side in sides)
        ours, theirs = (int(text.split()[-1]) * 1024 / 1e6 for text in printed)
        yield at_most(
            "peak memory to the first tick", ours, 70, " MB", f"{released.VERSION} takes {theirs:.0f} MB"
        )
