"""Saves and recordings that were altered and then given right checksums."""

import io
import subprocess
import sys
from operator import setitem

import numpy as np
import pytest

import gumption as gp
from gumption.documents.frames import frame, read_frame
from gumption.documents.plain import pack_array, unpack_array
from gumption.timeline.recordings import file as files

HEAD = 15
REST, PAUSE = {"wait": "2 ticks"}, {"pause": True}
NETWORK = {"htn": {"select": [{"sequence": [{"check": "n > 9"}, REST]}, {"sequence": [REST, PAUSE, REST]}]}}
BOT = {
    "kind": "bot",
    "fields": {"n": {"type": "int"}, "word": "", "pos": [0.0, 0.0]},
    "senses": {"hearing": {"range": 9}},
    "brain": {
        "parallel": [
            NETWORK,
            {"chart": {"initial": "awake", "states": {"awake": {}}}},
            {"node": "relay", "children": [{"do": "dance"}]},
            {"utility": {"actions": [{"name": "get", "targets": {"fetcher": "things"}, "run": REST}]}},
        ]
    },
}


class Relay(gp.CustomNode):
    def tick(self, agents):
        return self.children[0].tick(agents)


def made(definition=BOT):
    world = gp.World()
    world.node("relay")(Relay)
    world.external_action("dance")
    world.fetcher("things")(lambda me: ["rope"])
    world.load(definition)
    world.spawn_many("bot", 2)
    world.step()
    world.noise((1, 1), 5)
    return world


def forged(world, change):
    file = io.BytesIO()
    world.save(file)
    body = read_frame(io.BytesIO(file.getvalue()[HEAD:]))
    change(body["state"])
    return io.BytesIO(file.getvalue()[:HEAD] + frame(body))


def filling(values):
    def change(state):
        table = state["tables"]["bot"]
        cells = unpack_array(table["cells"])
        for ending, value in values.items():
            (index,) = (i for i, name in enumerate(table["columns"]) if name.endswith(ending))
            cells[index] = value
        table["cells"], table["fields"] = pack_array(cells), {}

    return change


def refusal(change):
    world = made()
    before = world.checksum()
    with pytest.raises(gp.SaveError) as caught:
        world.resume(forged(world, change))
    assert world.checksum() == before
    return str(caught.value)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (".trace0", -1),
        (".trace0", 2.0**60),
        (".trace0", 15),
        (".cursor", 1000),
        (".result", np.nan),
        (".state", 7),
        (".run", 0.5),
        (".settings", 12345),
        ("senses.0.how", 5),
        ("senses.0.who", np.inf),
    ],
)
def test_a_value_that_its_column_cannot_hold_is_refused(column, value):
    assert f'{column}"' in refusal(filling({column: value}))


def test_a_field_is_checked_even_if_the_save_does_not_declare_it():
    assert "bot.n is not int" in refusal(filling({"n:int.0": np.nan}))
    assert "bot.word is not text" in refusal(filling({"word:text.0": 12345}))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("senses:hurts:1", (1, 1)),
        ("senses:noises:1", (0, 8)),
        ("senses:x", (1, 8)),
        ("@influence.a.b", (1, 1)),
    ],
)
def test_state_beside_the_tables_has_its_shape_checked(name, shape):
    assert name in refusal(lambda state: state["extras"].update({name: pack_array(np.ones(shape))}))


def test_plans_that_no_search_made_are_harmless():
    """In a child, since the fault was a kernel that never returned."""
    subprocess.run([sys.executable, __file__], check=True, timeout=120)


def resume_every_short_plan():
    world = made({"kind": "bot", "fields": {"n": 0, "pos": [0.0, 0.0]}, "brain": NETWORK})
    for trace in (*range(8), 0x11, 0x21, 0x77):
        for cursor, paused in (1, 1), (9, 0):
            world.resume(forged(world, filling({".trace0": trace, ".cursor": cursor, ".paused": paused})))
            world.step()


def entries(verb, change):
    def edit(chunk, content):
        for entry in content["entries"] if chunk.type == files.TICK else ():
            if entry[1] == verb:
                change(entry[2], content["entries"])

    return edit


def rows(*numbers):
    return np.array(numbers, np.uint32)


def fetched(place, value):
    def change(arguments, _):
        if "utility" in arguments[0]:
            arguments[1][place] = value

    return entries("return", change)


def keyframe(chunk, content):
    if chunk.type == files.START:
        filling({".trace0": -1})(content)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (keyframe, "not possible"),
        (lambda chunk, content: chunk.type == files.WORLD and content.clear(), "settings cannot be used"),
        (entries("child", lambda arguments, _: setitem(arguments, 2, rows(2**31))), '"child"'),
        (entries("child", lambda arguments, _: setitem(arguments, 2, rows(0, 0))), '"child"'),
        (entries("child", lambda arguments, _: setitem(arguments, 2, rows())), '"child"'),
        (entries("write", lambda arguments, _: setitem(arguments[3], 0, "@id")), '"write"'),
        (entries("write", lambda arguments, _: arguments[4].fill(12345)), '"write"'),
        (entries("spawn", lambda arguments, _: setitem(arguments, 1, -5)), '"spawn"'),
        (entries("child", lambda given, page: setitem(page, 0, [0, "child", given])), '"child"'),
        (entries("tick", lambda arguments, _: setitem(arguments, 0, np.array([np.nan]))), '"tick"'),
        (entries("hurt", lambda arguments, _: arguments[0].fill(1e300)), '"hurt"'),
        (entries("hurt", lambda arguments, _: setitem(arguments, 1, np.inf)), '"hurt"'),
        (entries("noise", lambda arguments, _: arguments[2].fill(np.nan)), '"noise"'),
        (entries("signal", lambda arguments, _: arguments[0].fill(np.inf)), '"signal"'),
        (entries("despawn", lambda arguments, _: arguments[0].fill(np.nan)), '"despawn"'),
        (fetched(0, rows(0, 2**31)), "fit no agents"),
        (fetched(1, np.zeros((1, 1))), "fit no agents"),
    ],
)
def test_a_journal_that_no_game_could_have_made_is_refused(edit, message, tmp_path):
    world, path = made(), tmp_path / "game.recording"
    with world.record(path):
        world.step()
        (bot := world.spawn("bot", word="hello")).signal("hello")
        bot.hurt_by(bot)
        world.noise((1, 1), 5, bot)
        world.spawn("bot").despawn()
        world.step()
    assert gp.open_recording(path).verify() == world.checksum()
    parts = [files.signature()]
    for chunk in files.list_chunks(path):
        edit(chunk, content := files.read_chunk(path, chunk))
        parts.append(files.encode_chunk(chunk.type, content, chunk.tick, chunk.checksum))
    path.write_bytes(b"".join(parts))
    with pytest.raises(gp.ReplayError, match=message):
        gp.open_recording(path).verify()


if __name__ == "__main__":
    resume_every_short_plan()
