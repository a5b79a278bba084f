import io
import os
import random
import subprocess
import sys
from contextlib import nullcontext

import pytest
from support import ROOT

import gumption as gp
from gumption.documents.frames import DamageError, frame, read_frame

FIXTURES = ROOT / "tests/fixtures/saves"
HEAD = 15


@pytest.fixture
def world():
    world = gp.load_scenario(FIXTURES / "camp.yaml")
    world.step(3)
    return world


@pytest.fixture
def data():
    return (FIXTURES / "format-1.gump").read_bytes()


def refusal(world, data):
    before = world.checksum()
    with pytest.raises(gp.SaveError) as caught:
        world.resume(io.BytesIO(data))
    assert world.checksum() == before
    return str(caught.value)


def test_any_cut_or_flipped_bit_is_refused(world, data):
    for end in (*range(1, 60), *range(60, len(data), 37)):
        assert "cut short" in refusal(world, data[:end])
        refusal(world, data[:end] + bytes([data[end] ^ 4]) + data[end + 1 :])


def test_other_files_are_named_for_what_they_are(world, data):
    assert "empty" in refusal(world, b"")
    assert "not a Gumption save" in refusal(world, b"kind: guard")
    assert "format 3, from a newer" in refusal(world, data[: HEAD - 2] + b"\3\0" + data[HEAD:])
    assert "more follows" in refusal(world, data + b"\n")
    assert "tick_rate=60, and this world has tick_rate=30" in refusal(gp.World(tick_rate=30), data)
    assert "load them first" in refusal(gp.World(), data)
    for wrong in 3, None, io.StringIO():
        with pytest.raises(gp.UsageError, match="binary mode"):
            world.resume(wrong)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_malformed_contents_with_a_right_checksum_are_refused_or_harmless(world, data):
    chance, start, refused = random.Random(1), world.snapshot(), 0
    for _ in range(250):
        body = read_frame(io.BytesIO(data[HEAD:]))
        holder, key = chance.choice(list(places(body)))
        holder[key] = chance.choice([None, -1, 2**62, 0.5, "x", b"", [], {}, [[]], {"a": 1}])
        before = world.checksum()
        try:
            world.resume(io.BytesIO(data[:HEAD] + frame(body)))
        except gp.SaveError:
            refused += 1
            assert world.checksum() == before
        world.step()
        world.restore(start)
    assert refused > 150


def test_a_frame_is_not_inflated_beyond_its_limit():
    with pytest.raises(DamageError, match="above 1,000 bytes"):
        read_frame(io.BytesIO(frame(bytes(100_000))), limit=1000)


def test_a_failure_in_mid_resume_leaves_the_world_as_it_was():
    def made(brain, set_score):
        world = gp.World()
        world.load({"kind": "guard", "fields": {"n": 0}, "brain": brain})
        world.attach_state("score", lambda: world.tick, set_score)
        world.spawn("guard")
        return world

    old, new = made({"wait": "1s"}, print), made({"add": {"n": 1}}, lambda score: 1 / score)
    old.save(file := io.BytesIO())
    new.step(2)
    assert '"score" could not be set' in refusal(new, file.getvalue())
    new.step()
    assert new.entities()[0].n == 3


def test_a_failed_save_leaves_the_old_file_and_no_other(world, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    slot = tmp_path / "slot.gump"
    slot.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(gp.SaveError, match="No space"):
        world.save(slot)
    assert (list(tmp_path.iterdir()), slot.read_bytes()) == ([slot], b"old")
    with pytest.raises(gp.SaveError, match="is a folder"):
        world.save(tmp_path)


def test_a_kill_in_mid_save_leaves_the_old_file_whole(tmp_path, data):
    slot = tmp_path / "slot.gump"
    slot.write_bytes(data)
    script = "import os, sys, gumption; os.fsync = lambda _: os._exit(9); gumption.World().save(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", script, slot], check=False).returncode == 9
    assert slot.read_bytes() == data


@pytest.mark.parametrize(
    ("winerror", "refusals", "saved"), [(5, 1, True), (32, 3, True), (32, 1000, False), (None, 1, False)]
)
def test_a_save_waits_a_while_for_a_file_that_windows_says_is_in_use(
    world, tmp_path, monkeypatch, winerror, refusals, saved
):
    path, replace, pauses = tmp_path / "slot.gump", os.replace, []
    path.write_bytes(b"older")

    def refuse_at_first(draft, target):
        if len(pauses) < refusals:
            error = PermissionError(13, "in use")
            error.winerror = winerror
            raise error
        replace(draft, target)

    monkeypatch.setattr("os.replace", refuse_at_first)
    monkeypatch.setattr("time.sleep", pauses.append)
    with nullcontext() if saved else pytest.raises(gp.SaveError, match="in use"):
        world.save(path)
    assert (path.read_bytes() != b"older") == saved
    assert list(tmp_path.iterdir()) == [path]
    assert sum(pauses) <= 1
