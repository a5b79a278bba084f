import sys
from pathlib import Path

import pytest

FILES = {
    "camp.yaml": """\
scenario: camp
map: camp.txt
globals: {shots: {type: int}, wind: 1}
kinds: [parts/guard.yaml, {kind: tent, fields: {size: {type: int, default: 2}, label: plain}}]
spawn:
  - {kind: guard, count: 3, fields: {pos: [1.5, 1.5], luck: "uniform(0, 1)"}}
  - {kind: tent, count: 2}
""",
    "camp.txt": "....\n....\n....\n",
    "parts/guard.yaml": """\
fields: {hp: 100, luck: 0}
each_tick: {hp: hp - globals.wind}
brain: {use: drill.yaml}
""",
    "parts/drill.yaml": """\
- {name: pause, wait: 2 ticks}
- add: {globals.shots: 1}
- emit: fired
""",
    "rules.py": """\
import os
import time

from tables import calls

def setup(world):
    print("setting up")
    calls.append(world.seed)
    world.globals.shots = 100 * len(calls) + int(1000 * world.map.find_path((0, 0), (3, 2)).length)
    if marker := os.environ.get("HANG_AFTER_MAKING"):
        open(marker, "w").close()
        time.sleep(300)
    while (marker := os.environ.get("WAIT_FOR")) and not os.path.exists(marker):
        time.sleep(0.02)
    if world.seed == 102:
        raise RuntimeError("unlucky")
    if world.seed == 103:
        os._exit(7)
    if world.seed == 104:
        time.sleep(300)
    world.load(os.path.join(os.path.dirname(__file__), "parts", "crate.yaml"))
""",
    "parts/crate.yaml": "fields: {weight: 4}",
    "tables.py": "calls = []\n",
}


@pytest.fixture(autouse=True)
def camp(tmp_path, monkeypatch):
    """The working folder, with a scenario that is spread over several files."""
    folder = tmp_path / "camp"
    (folder / "parts").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("gumption.sweeps.sweep.cache_folder", lambda: tmp_path / "cache")
    for name, text in FILES.items():
        Path(name).write_text(text)
    yield folder
    sys.modules.pop("tables", None)
