"""Every numbered example runs as a user would run it, from another folder and with no display."""

import os
import subprocess
import sys

import pytest
from support import ROOT

FOLDER = ROOT / "examples"
EXAMPLES = sorted(FOLDER.glob("[0-9][0-9]_*"))

# What an example must print, in this order, to have shown its idea.
STORIES = {
    "01_behaviour_tree": ["Halt!", "gives up", "back on patrol"],
    "02_utility": ["it plays", "it eats", "it naps", "outscored by"],
    "03_statechart": ["Open > Sweeping", "Open > Serving", "Hiding", "Open > Serving", "sale", "Closed"],
    "04_htn": ["light_stove", "serves omelette", "serves bread", "Coins: 2. Plan: buy_egg, buy_egg, fry"],
    "05_goap": ["fetch_axe, chop, chop", "gathered sticks", "lit a fire", "Unmet: warm, has_matches"],
    "06_senses_and_steering": ["seeing 0, remembering 0, bolting 0", "bolting 10", "bolting 0"],
    "07_stealth_game": ["Saved", "Loaded", "A new night", "The key", "The door", "A gem", "Escaped"],
    "08_roguelike": ["The rat bites", "You kill the zombie", "You reach the stairs"],
    "09_rollback": ["Peer 0", "Peer 1", "No lag"],
    "10_pettingzoo": ["Passed API test", "Passed Parallel API test", "wary"],
    "11_platformer": ["goblin takes a drop", "takes a jump", "takes a ladder", "You reach the flag"],
    "12_hex_tactics": ["the red archer across the water", "The red knight hits", "wins"],
    "13_panda3d": ["hears a noise", "You take the gem", "You jump down", "You escape"],
    "14_web_page": ["The dog is among the sheep"],
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
def test_an_example_runs_headless(example, tmp_path):
    script = example / "main.py" if example.is_dir() else example
    options = ["--headless"] if '"--headless"' in script.read_text(encoding="utf-8") else []
    done = subprocess.run(
        [sys.executable, script, *options],
        cwd=tmp_path,
        env=os.environ | {"SDL_VIDEODRIVER": "dummy"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    rest = done.stdout
    assert rest
    for line in STORIES.get(example.stem, []):
        _, found, rest = rest.partition(line)
        assert found, f"{line!r} is missing or out of order in:\n{done.stdout}"
    assert not list(tmp_path.iterdir())


def test_every_example_is_found_and_listed():
    readme = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert set(STORIES) <= {example.stem for example in EXAMPLES}
    assert [example.name for example in EXAMPLES if f"]({example.name}" not in readme] == []
