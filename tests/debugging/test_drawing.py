import io
import math

import pytest
from PIL import Image

import gumption as gp
from gumption.cli import main


def writer(ticks=1, **options):
    world = gp.World(**options)
    world.load({"kind": "scribe", "brain": {"do": "write"}})
    world.action("write")(lambda me, target: world.draw.text(me, world.tick, ticks=ticks))
    world.spawn("scribe", pos=(1, 2))
    return world


def texts(world):
    return [shape.text for shape in world.shapes()]


def test_each_shape_as_data():
    world = writer()
    me = world.entities()[0]
    world.draw.circle(me, 3, color="teal")
    world.draw.line((0, 0), me, color=(1, 2, 3, 4))
    world.draw.path([(0, 0), (1, 1)], color="#F00", entity=me)
    world.draw.path([])
    world.draw.polygon([(0, 0), (1, 1), (1, 0)], color="#ABCDEF")
    own = {"layer": "game", "entity": me.id}
    assert [shape.as_data() for shape in world.shapes()] == [
        {"type": "circle", "points": [[1, 2]], "radius": 3, "color": "#008080", **own},
        {"type": "line", "points": [[0, 0], [1, 2]], "color": "#01020304", **own},
        {"type": "path", "points": [[0, 0], [1, 1]], "color": "#ff0000", **own},
        {"type": "polygon", "points": [[0, 0], [1, 1], [1, 0]], "color": "#abcdef", "layer": "game"},
    ]
    assert len(world.shapes(me)) == 3


@pytest.mark.parametrize(("ticks", "shown"), [(1, ["4"]), (3, ["2", "3", "4"])])
def test_a_shape_lasts_for_its_ticks(ticks, shown):
    world = writer(ticks)
    world.step(5)
    assert texts(world) == shown
    world.entities()[0].despawn()
    world.step(ticks)
    assert texts(world) == []


@pytest.mark.parametrize("draws_first", [True, False])
def test_a_game_that_draws_on_every_frame_sees_each_shape_once(draws_first):
    world = writer()
    for frame in range(3):
        world.step(0 if draws_first else 1)
        world.draw.text((0, 0), f"frame {frame}")
        world.step(1 if draws_first else 0)
        assert sorted(texts(world)) == [str(frame), f"frame {frame}"]


def test_drawing_is_in_no_checksum_and_can_be_turned_off():
    drawing, quiet = writer(sync_test=2), writer()
    quiet.draw.enabled = False
    drawing.step(6), quiet.step(6)
    assert (texts(drawing), texts(quiet)) == (["5"], [])
    assert drawing.checksum() == quiet.checksum()


def test_the_past_and_a_recording_show_what_was_shown(tmp_path):
    world, shown = writer(3, history=20), {}
    with world.record(tmp_path / "run.rec", keyframe_every=4):
        for tick in range(12):
            world.draw.text((0, 0), "between \ud800", ticks=2)
            if tick == 6:
                world.draw.clear()
            world.step()
            shown[world.tick] = world.shapes()
    assert [shape.text for shape in shown[7]] == ["6"]
    recording = gp.open_recording(tmp_path / "run.rec")
    for tick in [*shown, *reversed(shown)]:
        assert world.at(tick).shapes() == recording.world_at(tick).shapes() == shown[tick]
    past = world.at(2)
    past.step(3)
    assert past.shapes() == shown[5]
    world.rollback(4)
    assert world.shapes() == world.fork().shapes() == shown[8]


def test_a_save_keeps_shapes():
    world, other, file = writer(2), writer(), io.BytesIO()
    world.step(3)
    world.save(file)
    other.resume(io.BytesIO(file.getvalue()))
    assert texts(other) == ["1", "2"]


@pytest.mark.parametrize(("up", "point"), [("y", (1, 3)), ("z", (1, 2))])
def test_a_3d_point_drops_onto_the_ground(up, point):
    world = gp.World(dimensions=3, up=up)
    world.draw.circle((1, 2, 3), 1)
    assert world.shapes()[0].points == (point,)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda draw: draw.circle((0, 0), -1), "radius"),
        (lambda draw: draw.circle("12", 1), "a place is"),
        (lambda draw: draw.circle((1, 2, 3), 1), "a place is"),
        (lambda draw: draw.line((0, 0), None), "draw.line: a place is"),
        (lambda draw: draw.line((0, 0), (math.nan, 0)), "finite"),
        (lambda draw: draw.path(3), "list of points"),
        (lambda draw: draw.polygon([(0, 0)]), "three points"),
        (lambda draw: draw.text((0, 0), "a", color="oragne"), "orange"),
        (lambda draw: draw.text((0, 0), "a", color="rgb(300,0,0)"), "CSS"),
        (lambda draw: draw.text((0, 0), "a", color=(0, 0, 256)), "color must"),
        (lambda draw: draw.text((0, 0), "a", color=3), "color must"),
        (lambda draw: draw.text((0, 0), "a", ticks=0), "ticks must"),
        (lambda draw: draw.text((0, 0), "a", entity=1), "entity must"),
    ],
)
def test_a_mistake_is_named_and_draws_nothing(mistake, message):
    world = gp.World()
    with pytest.raises(gp.UsageError, match=message):
        mistake(world.draw)
    assert world.shapes() == []


def test_a_picture_has_the_games_shapes(tmp_path):
    plugin, picture = tmp_path / "plugin.py", tmp_path / "last.png"
    plugin.write_text("def setup(world):\n    world.draw.line((3, 3), (30, 3), color=(1, 250, 2), ticks=2)\n")

    def has_line(ticks):
        main(["demo", "--ticks", ticks, "--plugin", str(plugin), "--png", str(picture), "--json"])
        with Image.open(picture) as image:
            return (1, 250, 2) in {colour for _, colour in image.convert("RGB").getcolors(1 << 20)}

    assert has_line("2")
    assert not has_line("3")
