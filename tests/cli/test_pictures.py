from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gumption.drawing.pictures import gif
from gumption.drawing.pictures.maps import FLOOR, WALL
from gumption.drawing.pictures.renderer import colour_of

ROOMS = """\
scenario: rooms
tick_rate: 30
map:
  text: |
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ..........#.........
    ....................
    ....................
"""
WALKER = """\
kinds:
  - kind: walker
    body: {speed: 3, radius: 0.4}
    brain:
      chart:
        states:
          resting: {transitions: [{to: walking, after: 10 ticks}]}
          walking: {run: {move_to: [16.5, 1.5]}}
  - kind: crate
spawn: [{kind: walker, fields: {pos: [2.5, 1.5]}}, {kind: crate, fields: {pos: [14.5, 8.5]}}]
"""
WATCHER = """\
kinds:
  - kind: guard
    faction: guards
    body: {speed: 1}
    senses: {attitudes: {thieves: hostile}, sight: {range: 9, cone: 90}}
  - {kind: thief, faction: thieves}
spawn: [{kind: guard, fields: {pos: [6, 3]}}, {kind: thief, fields: {pos: THIEF}}]
"""


def colour_at(picture, x, y):
    """In the rooms, which are 20 units wide and have a margin of 12 pixels."""
    scale = (picture.width - 24) / 20
    return picture.convert("RGB").getpixel((round(12 + x * scale), round(12 + y * scale)))


def frames_of(path):
    with Image.open(path) as image:
        return [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]


@pytest.fixture
def photograph(gumption, write):
    def photograph(text, ticks):
        outcome = gumption("run", write("level.yaml", text), "--ticks", ticks, "--png", "out.png")
        assert outcome.code == 0, outcome.err
        with Image.open("out.png") as picture:
            return picture.convert("RGB")

    return photograph


def test_a_picture_shows_walls_and_each_kind_at_its_size(photograph):
    picture = photograph(ROOMS + WALKER, 0)
    assert (colour_at(picture, 10.5, 3), colour_at(picture, 5, 5)) == (WALL, FLOOR)
    assert (colour_at(picture, 2.15, 1.5), colour_at(picture, 2.05, 1.5)) == (colour_of(0), FLOOR)
    assert colour_at(picture, 2.6, 1.5) == (255, 255, 255)
    assert colour_at(picture, 14.5, 8.5) == colour_of(1)


def test_the_kinds_of_a_faction_share_a_hue_that_darkens_with_size(photograph):
    cast = [("a", "north", 0.3), ("b", "north", 0.6), ("c", "south", 0.3), ("d", "south", 0.6)]
    kinds = ", ".join(f"{{kind: {k}, faction: {f}, body: {{speed: 1, radius: {r}}}}}" for k, f, r in cast)
    spawns = ", ".join(f"{{kind: {k}, fields: {{pos: [{2 * n + 2}, 5]}}}}" for n, k in enumerate("abcd"))
    picture = photograph(f"{ROOMS}kinds: [{kinds}]\nspawn: [{spawns}]\n", 0)
    a, b, c, d = (np.array(colour_at(picture, 2 * n + 1.8, 5)) for n in range(4))
    for small, large in (a, b), (c, d):
        assert large.sum() < 0.6 * small.sum()
        assert large / large.sum() == pytest.approx(small / small.sum(), abs=0.01)
    assert a.argmax() != c.argmax()


def test_a_picture_shows_only_the_path_that_is_left(photograph):
    def marked(picture, left, right):
        return any(colour_at(picture, x, 5) != FLOOR for x in np.arange(left, right, 0.01))

    early, late = photograph(ROOMS + WALKER, 15), photograph(ROOMS + WALKER, 125)
    assert (marked(early, 1, 9.9), marked(early, 11.1, 19)) == (True, True)
    assert (marked(late, 1, 9.9), marked(late, 11.1, 19)) == (False, True)


def test_an_agent_is_labelled_with_its_state(photograph):
    one, other = (photograph(ROOMS + WALKER.replace("resting", name), 1) for name in ("resting", "dozing"))
    rows, columns = np.nonzero((np.asarray(one) != np.asarray(other)).any(axis=2))
    assert abs(columns.mean() - (12 + 2.5 * 60)) < 10
    assert 12 + 0.5 * 60 < rows.mean() < 12 + 1.1 * 60


def test_a_cone_stops_at_walls_and_reddens_with_awareness(photograph):
    calm, alert = (photograph(ROOMS + WATCHER.replace("THIEF", at), 5) for at in ("[1, 8]", "[9, 2]"))
    assert colour_at(calm, 9.5, 6) != FLOOR
    assert colour_at(calm, 12, 3) == colour_at(calm, 4, 3) == colour_at(calm, 8, 5.5) == FLOOR
    assert colour_at(alert, 9, 4)[1] < colour_at(calm, 9, 4)[1] - 20


def test_a_film_keeps_time_leaves_no_trail_and_changes_nothing(gumption, write):
    run = "run", write("level.yaml", ROOMS + WALKER), "--ticks", 31, "--json"
    filmed = gumption(*run, "--gif", "out.gif", "--png", "out.png").json
    assert filmed["checksum"] == gumption(*run).json["checksum"]
    frames = frames_of("out.gif")
    assert len(frames) == 17
    assert sum(delay for _, delay in frames[:15]) == 1000
    assert [colour_at(frames[n][0], 2.2, 1.5) for n in (0, -1)] == [colour_of(0), FLOOR]


def test_a_long_film_skips_ticks(gumption, write, monkeypatch):
    monkeypatch.setattr(gif, "MOST_FRAMES", 5)
    assert gumption("run", write("level.yaml", ROOMS + WALKER), "--ticks", 99, "--gif", "out.gif").code == 0
    assert len(frames_of("out.gif")) == 5


@pytest.mark.parametrize(
    "text",
    [
        "",
        "kinds: [{kind: dot}]\nspawn: [{kind: dot, fields: {pos: 'vec2(inf, 1e300)'}}, {kind: dot}]",
        'kinds: [{kind: "a\\nb", body: {speed: 1, radius: 1e30}}]\nspawn: [{kind: "a\\nb"}]',
        "dimensions: 3\nkinds: [{kind: dot, body: {speed: 900}, brain: {move_to: [500, 0, 9]}}]\n"
        "spawn: [{kind: dot}]",
    ],
)
def test_odd_worlds_are_drawn(gumption, write, text):
    level = write("odd.yaml", f"scenario: odd\n{text}")
    assert gumption("run", level, "--ticks", 4, "--gif", "out.gif", "--png", "out.png").code == 0
    assert len(frames_of("out.gif")) == 2


def test_without_a_map_the_view_keeps_everyone_in(gumption, write):
    text = "kinds: [{kind: dot, body: {speed: 900}, brain: {move_to: [500, 9]}}]\nspawn: [{kind: dot}]"
    gumption("run", write("open.yaml", text), "--ticks", 12, "--gif", "out.gif")
    for frame, _ in frames_of("out.gif"):
        assert (np.asarray(frame)[: frame.width] == colour_of(0)).all(axis=2).any()


@pytest.mark.parametrize(
    ("flag", "name", "code", "cause"),
    [
        ("--png", "level.yaml", 2, "does not end in .png"),
        ("--gif", "out.png", 2, "does not end in .gif"),
        ("--gif", "gone/out.gif", 1, "there is no folder gone"),
        ("--png", "folder.png", 1, "cannot write folder.png"),
    ],
)
def test_a_file_that_cannot_be_written_is_reported(gumption, write, flag, name, code, cause):
    level = write("level.yaml", ROOMS)
    Path("folder.png").mkdir()
    outcome = gumption("run", level, "--ticks", 1, flag, name)
    assert (outcome.code, Path(level).read_text()) == (code, ROOMS)
    assert cause in outcome.err


def test_the_summary_has_the_share_of_time_in_each_state(gumption, write):
    run = "run", write("level.yaml", ROOMS + WALKER), "--ticks", 40
    shares = [{"state": "walking", "share": 0.75}, {"state": "resting", "share": 0.25}]
    assert gumption(*run, "--json").json["states"] == {"walker": shares}
    assert "75.0%" in gumption(*run).out
