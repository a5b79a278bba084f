"""A tick of the stealth demo in Chromium, over the same tick here. It needs `make web`."""

import statistics
import sys
import time
from collections.abc import Iterator

from benchmarks.harness import Skipped, agree, at_most, duration
from benchmarks.released import ROOT
from benchmarks.stealth import TICKS, scenario_and_map

# The same code runs on both sides. A browser's clock is coarse, so ticks are timed in blocks.
SIDE = """
import time, numpy as np, gumption as gp
world = gp.load_scenario({scenario!r}, map=np.array({cells!r}), tick_rate=60)
world.prepare()
start = world.snapshot()

def timed():
    began = time.perf_counter()
    for _ in range({block}):
        world.step()
    return (time.perf_counter() - began) / {block}
"""


def run() -> Iterator[str]:
    if not (ROOT / "build/web").exists():
        raise Skipped("run `make web` first")
    sys.path.append(str(ROOT / "tests"))
    import browsing
    from browser_python import BrowserPython

    with browsing.browser() as browser, browsing.site(ROOT / "build/web") as site:
        start = time.perf_counter()
        python = BrowserPython(browser.new_page(), site)
        yield f"{'from a blank page to import gumption':<40} {duration(time.perf_counter() - start):>9}"
        for guards, block, ticks in (5, 600, TICKS), (30, 600, TICKS), (500, 60, TICKS), (10_000, 10, 150):
            scenario, cells = scenario_and_map(guards)
            code, native = SIDE.format(scenario=scenario, cells=cells.tolist(), block=block), {}
            exec(code, native)
            python.run(code)
            # The first rounds are not counted: the browser optimises its machine code while it runs.
            for _ in range(3 if guards < 100 else 1):
                python.run("world.restore(start)")
                exec("world.restore(start)", native)
                turns = [(python.value("timed()"), native["timed"]()) for _ in range(ticks // block)]
            agree(python.value("world.checksum()"), native["world"].checksum(), "checksums")
            there, here = map(statistics.mean, zip(*turns, strict=True))
            yield at_most(f"{guards:,} guards", there / here, 4, "x", f"{duration(there)} / {duration(here)}")
