"""goap-ai's survivor in Traditional/Best at depth 10; the time is for one plan."""

import json
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

import gumption as gp
from benchmarks.harness import SHARED, Skipped, agree, duration, faster, seconds

SOURCE = SHARED / "corpus" / "goap" / "survivor.yaml"
WORK = "Traditional, Best, depth 10"
ROUNDS, PLANS_A_ROUND = 9, 5

_ROW = re.compile(r"\((\d+\.\d\d)\) (\S+)$", re.MULTILINE)


def write(folder: Path, configuration: dict[str, Any], depth: int) -> Path:
    """The crate reads `config.yml` from the folder that it runs in. JSON is YAML, and keeps the order."""
    folder.mkdir()
    settings = {"max_depth": depth, "algorithm": "Traditional", "solution": "Best"}
    file = folder / "config.yml"
    file.write_text(json.dumps(configuration | settings, indent=1), encoding="utf-8")
    return file


def run_crate(program: str, file: Path) -> str:
    return subprocess.run([program], cwd=file.parent, capture_output=True, text=True, check=True).stdout


def outcome(table: str, configuration: dict[str, Any]) -> tuple[float, float]:
    """The discontentment and the duration. The steps are not compared, as the crate breaks ties at random."""
    rows = _ROW.findall(re.sub(r"\x1b\[[\d;]*m", "", table))
    if not rows:
        raise Skipped("the `goap` on PATH does not print goap-ai's table")
    return float(rows[-1][0]), sum(configuration["actions"][name]["duration"] for _, name in rows[1:])


def run() -> Iterator[str]:
    if not SOURCE.exists():
        raise Skipped(f"{SOURCE} is absent")
    configuration, program = YAML(typ="safe").load(SOURCE), shutil.which("goap")
    with tempfile.TemporaryDirectory() as folder:
        deep, shallow = (write(Path(folder, str(depth)), configuration, depth) for depth in (10, 0))
        world = gp.World()
        agent = world.spawn(world.load(deep))
        plan = agent.plan()
        ours, whole, start_up = [], [], []
        if program:
            theirs = outcome(run_crate(program, deep), configuration)
            agree((plan.discontentment, plan.cost), theirs, "discontentment and duration")
        for _ in range(ROUNDS):
            ours += [seconds(agent.plan) for _ in range(PLANS_A_ROUND)]
            if program:
                whole.append(seconds(partial(run_crate, program, deep)))
                start_up.append(seconds(partial(run_crate, program, shallow)))
    if program:
        searching = statistics.median(whole) - statistics.median(start_up)
        yield faster(WORK, statistics.median(ours), "goap-ai", searching, 10)
    else:
        skipped = "goap-ai skipped: `cargo install goap-ai` puts `goap` on PATH"
        yield f"{WORK:<40} {duration(statistics.median(ours)):>9}  {skipped}"
