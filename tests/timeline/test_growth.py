"""Saves, snapshots and memory follow what is alive."""

import io
import tracemalloc

import pytest

import gumption as gp

NPC = {"kind": "npc", "fields": {"heard": "nothing", "first": ""}}


def saved(world):
    world.save(file := io.BytesIO())
    return file.getvalue()


def chatter(world, npc, ticks):
    for _ in range(ticks):
        for line in range(100):
            npc.heard = f"line {line} of tick {world.tick}"
        world.step()


def test_overwritten_texts_stay_out_of_saves():
    world = gp.World()
    npc = world.spawn(world.load(NPC))
    size = len(saved(world))
    for line in range(200):
        npc.heard = f"line {line}"
    data = saved(world)
    assert len(data) < size + 50
    other = gp.World()
    other.load(NPC)
    other.resume(io.BytesIO(data))
    assert other.entity(npc.id).heard == "line 199"


@pytest.mark.parametrize("rolls_back", [False, True])
def test_overwritten_texts_are_freed_although_a_snapshot_is_kept(rolls_back):
    world = gp.World(history=4 * rolls_back)
    npc = world.spawn(world.load(NPC), heard="long ago")
    snapshot = world.snapshot()
    chatter(world, npc, 5)
    if rolls_back:
        world.at(4)
    tracemalloc.start()
    for _ in range(60):
        chatter(world, npc, 3)
        if rolls_back:
            assert world.at(world.tick - 1).entity(npc.id).heard.startswith("line 99")
            world.rollback(2)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 600_000
    world.restore(snapshot)
    del snapshot
    assert npc.heard == "long ago"
    assert world.spawn("npc").heard == "nothing"


def test_texts_in_maps_and_lists_outlast_the_chatter():
    world = gp.World()
    fields = {"said": {"type": "map", "keys": "text", "of": "text"}, "seen": {"type": "list", "of": "text"}}
    npc = world.spawn(world.load({"kind": "npc", "fields": NPC["fields"] | fields}))
    npc.said, npc.seen = {"Ann": "hello"}, ["a fox"]
    chatter(world, npc, 10)
    assert (dict(npc.said), list(npc.seen)) == ({"Ann": "hello"}, ["a fox"])


def test_the_history_and_a_recording_keep_their_texts(tmp_path):
    world = gp.World(history=20)
    npc = world.spawn(world.load(NPC))
    with world.record(tmp_path / "chat.rec", keyframe_every=4):
        for _ in range(6):
            npc.first = "again"
            npc.first = ""
            chatter(world, npc, 2)
            npc.first = "again"
            chatter(world, npc, 1)
    recording = gp.open_recording(tmp_path / "chat.rec")
    for tick in (17, 3, 9, 10, 18):
        for past in (world.at(tick), recording.world_at(tick)):
            then = past.entity(npc.id)
            assert (then.heard, then.first) == (f"line 99 of tick {tick - 1}", "" if tick % 3 else "again")
    world.rollback(15)
    assert npc.heard == "line 99 of tick 2"


def test_events_that_are_read_late_keep_their_texts():
    world = gp.World()
    brain = {"emit": "said", "with": {"line": "heard"}}
    npc = world.spawn(world.load(NPC | {"brain": brain}), heard="early")
    events = world.step().of(name="said")
    chatter(world, npc, 20)
    assert events[0].data["line"] == "early"


def test_a_snapshot_after_a_wave_is_small_and_restores_everything():
    world = gp.World()
    kind = {"kind": "k", "fields": {"own": {"type": "object"}}, "body": {"speed": 1}, "brain": {"wander": 1}}
    first = world.spawn(world.load(kind), own="mine")
    world.spawn_many("k", 9)
    world.step()
    before = world.snapshot().nbytes
    wave = world.spawn_many("k", 5000)
    last = world.spawn("k")
    world.step()
    wave.despawn()
    world.step()
    snapshot, data = world.snapshot(), saved(world)
    assert snapshot.nbytes < 2 * before

    def carry_on():
        ids = [one.id for one in world.spawn_many("k", 6000)]
        world.step(3)
        return ids, world.checksum(), tuple(last.pos)

    expected = carry_on()
    world.restore(snapshot)
    assert first.own == "mine"
    assert carry_on() == expected
    world.resume(io.BytesIO(data))
    assert carry_on() == expected
