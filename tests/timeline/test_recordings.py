import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import gumption as gp
from gumption.cli import main
from gumption.demos import scenarios
from gumption.timeline.recordings import file as files
from gumption.timeline.recordings import recording as playing

FIXTURE = Path(__file__).parents[1] / "fixtures" / "recordings" / "format-1.recording"

GUARD = {
    "kind": "guard",
    "fields": {"hp": 50.0, "word": "", "bag": {"type": "object"}, "pos": [1.5, 1.5]},
    "brain": {
        "parallel": [
            {"node": "coin", "children": [{"do": "roam"}, {"add": {"hp": 1}}]},
            {
                "utility": {
                    "actions": [
                        {
                            "name": "fetch",
                            "targets": {"fetcher": "things"},
                            "considerations": [{"function": "whim", "curve": "wobble"}],
                            "run": {"do": "carry"},
                        }
                    ],
                    "sets": [],
                }
            },
            [{"check": "whim() > 0.01 or true"}, {"do": "dance"}],
        ]
    },
}
RESTING = {"action_set": "resting", "actions": [{"name": "rest", "run": {"add": {"hp": 2}}}]}


def unruly_world(**options):
    """Uses every kind of the game's functions, and none of them would do the same twice."""
    dice = random.Random(3)
    world = gp.World(seed=2, map=gp.Grid.from_text("....\n....\n...."), **options)
    world.load(GUARD)
    world.load(RESTING)

    @world.action("roam", locals={"steps": 0})
    def roam(me):
        me.locals.steps += 1
        me.word, me.bag = f"w{dice.randrange(1000)}", [me.id, me.locals.steps]
        return gp.RUNNING if dice.random() < 0.7 else gp.SUCCESS

    @roam.on_halt
    def stop(me):
        me.hp -= dice.random()

    @world.action("carry", batch=True)
    def carry(group, things):
        group["hp"] = group["hp"] + dice.random()
        return gp.RUNNING

    @world.node("coin")
    class Coin(gp.CustomNode):
        fields = {"throws": {"type": "int"}}  # noqa: RUF012

        def tick(self, agents):
            self.write(agents, "throws", self.read(agents, "throws") + 1)
            chosen = dice.randrange(2)
            self.children[1 - chosen].halt(agents)
            self.children[chosen].tick(agents)
            return gp.RUNNING

    world.fetcher("things")(lambda me: [object(), "rope"][: dice.randrange(1, 3)])
    world.function("whim")(lambda me: dice.random())
    world.curve("wobble")(lambda t: t * dice.random())
    world.external_action("dance", lambda me: None, timers=True)
    world.spawn_many("guard", 3)
    return world


def play_game(world, ticks):
    """Gives the checksum after each tick."""
    sums = {}
    for _ in range(ticks):
        guards = world.entities("guard")
        match world.tick % 7:
            case 1:
                world.spawn("guard", hp=world.tick, bag=object())
            case 2:
                world.map.set_cell((world.tick % 4, 0), world.tick % 3)
            case 3:
                guards[0].despawn()
            case 4:
                guards[-1].grant("resting")
            case 5:
                for tracker in guards[0].trackers:
                    world.finish(tracker.run)
        world.step()
        sums[world.tick] = world.checksum()
    return sums


def shown(recording, ticks):
    return {tick: recording.world_at(tick).checksum() for tick in ticks}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.rec"


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    path, world = tmp_path_factory.mktemp("game") / "game.rec", unruly_world()
    with world.record(path, keyframe_every=6):
        sums = play_game(world, 30)
    return path, sums, world


def test_a_game_plays_without_its_functions(game):
    path, _, world = game
    recording = gp.open_recording(path)
    assert (recording.ticks, recording.complete) == (tuple(range(31)), True)
    assert recording.verify() == world.checksum()
    played = recording.world_at(30).entities("guard")
    assert [(one.word, one.hp) for one in played] == [(one.word, one.hp) for one in world.entities("guard")]
    assert [one.bag for one in played] == [None] * len(played)


def test_seeking_in_any_order(game):
    path, sums, _ = game
    order = [*sums, *reversed(sums), *random.Random(1).choices(list(sums), k=40)]
    recording = gp.open_recording(path)
    assert [recording.world_at(tick).checksum() for tick in order] == [sums[tick] for tick in order]


def test_going_forward_plays_each_tick_once(game, monkeypatch):
    played, play = [], playing.play
    monkeypatch.setattr(
        playing,
        "play",
        lambda world, page, admit: (played.append(page.tick), play(world, page, admit=admit)),
    )
    recording = gp.open_recording(game[0])
    shown(recording, recording.ticks)
    assert played == list(range(30))


def test_meddling_with_a_world_does_not_spoil_the_next(game):
    path, sums, _ = game
    recording = gp.open_recording(path)
    recording.world_at(7).entities("guard")[0].hp = -1
    assert recording.world_at(8).checksum() == sums[8]
    recording.world_at(8).load({"kind": "stranger", "fields": {"hp": 1}})
    assert "stranger" not in recording.world_at(9).kinds
    with pytest.raises(gp.CallbackError, match="not the functions"):
        recording.world_at(9).step()
    assert recording.world_at(10).checksum() == sums[10]


@pytest.mark.parametrize("name", scenarios())
def test_every_demo_plays_once_its_files_are_gone(name, tmp_path, path):
    source = scenarios()[name]
    # The default way to copy calls a function that Wine 8 lacks.
    folder = shutil.copytree(source.parent, tmp_path / "demo", copy_function=shutil.copy)
    world = gp.load_scenario(folder / source.name)
    with world.record(path, keyframe_every=15):
        world.step(40)
    shutil.rmtree(folder)
    assert gp.open_recording(path).verify() == world.checksum()
    assert gp.open_recording(path).world_at(40).checksum() == world.checksum()


def test_inputs_to_senses_and_charts_with_a_rollback_on_every_frame(path):
    world = gp.load_scenario(scenarios()["stealth"], history=4)
    guards, (intruder,) = world.entities("guard"), world.entities("intruder")
    with world.record(path):
        for frame in range(12):
            world.noise(guards[frame % 5].pos, 6, intruder)
            world.step(2)
            world.rollback(1)
            guards[frame % 5].hurt_by(intruder)
            guards.decide()
            world.step(only=guards[:3] if frame % 2 else None)
    recording = gp.open_recording(path)
    assert recording.ticks == tuple(range(25)) and recording.verify() == world.checksum()


def test_what_an_action_does_to_the_world(path):
    world = gp.World(map=gp.Grid.from_text("...\n..."), globals={"news": ""})
    brain = {"utility": {"actions": [{"name": "breed", "priority": 0.5, "run": {"do": "breed"}}]}}
    world.load({"kind": "guard", "fields": {"hp": 0}, "brain": brain})
    world.load(RESTING)

    @world.action("breed")
    def breed(me):
        world.globals.news = f"born on {world.tick} \u2603"
        world.spawn("guard", hp=world.tick)
        world.map.set_cell((world.tick % 3, 0), world.tick + 2)
        me.grant("resting") if world.tick % 3 == 2 else me.despawn()

    world.spawn("guard")
    with world.record(path, keyframe_every=1):
        sums = {}
        for tick in range(1, 10):
            world.step()
            sums[tick] = world.checksum()
    recording = gp.open_recording(path)
    assert shown(recording, reversed(sums)) == sums and recording.verify() == sums[9]
    assert recording.world_at(3).globals.news == "born on 2 \u2603"


def test_ticks_that_are_run_again_replace_their_first_runs(path):
    world = unruly_world(history=10)
    with world.record(path, keyframe_every=4):
        first = play_game(world, 14)
        world.rollback(6)
        second = play_game(world, 3)
    recording = gp.open_recording(path)
    assert recording.ticks == tuple(range(12)) and first[9] != second[9]
    assert shown(recording, range(1, 12)) == {tick: (first | second)[tick] for tick in range(1, 12)}
    assert recording.verify() == world.checksum()


def test_a_jump_ahead_leaves_a_gap(path):
    world = unruly_world()
    start = world.snapshot()
    world.step(10)
    later = world.snapshot()
    world.restore(start)
    with world.record(path):
        world.step(2)
        world.restore(later)
        world.step()
    recording = gp.open_recording(path)
    assert list(recording.ticks) == [0, 1, 2, 10, 11] and recording.verify() == world.checksum()
    with pytest.raises(gp.UsageError, match="jumped over"):
        recording.world_at(5)


def counter(step=1, **options):
    world = gp.World(**options)
    world.load({"kind": "clock", "fields": {"n": 0}, "brain": {"add": {"n": step}}})
    return world, world.spawn("clock")


def test_a_reload_in_mid_recording(path):
    world, _ = counter()
    with world.record(path):
        world.step(3)
        world.reload({"kind": "clock", "fields": {"n": 0, "m": 1}, "brain": {"add": {"n": 10}}})
        world.step(3)
    recording = gp.open_recording(path)
    assert [recording.world_at(tick).entities()[0].n for tick in (6, 2, 3, 4)] == [33, 2, 3, 13]
    assert recording.verify() == world.checksum()


def test_a_hook_that_is_added_in_mid_recording(path):
    world = gp.World()
    world.load({"kind": "clock", "fields": {"n": 0}, "brain": {"do": "chime"}})
    chime = world.action("chime")(lambda me: None)
    with world.record(path):
        world.step(2)
        chime.on_start(lambda me: setattr(me, "n", me.n + 1))
        world.spawn("clock")
        world.step(2)
    assert gp.open_recording(path).verify() == world.checksum()


def test_functions_that_raise_or_are_missing(path):
    world = gp.World(lenient=gp.Lenient(curve=lambda key: "Square"), on_error="log")
    score = [{"input": "n", "curve": "odd"}]
    choice = {"utility": {"actions": [{"name": "a", "considerations": score, "run": {"do": "trip"}}]}}
    world.load({"kind": "mod", "fields": {"n": 0.5}, "brain": {"select": [{"do": "absent"}, choice]}})
    world.action("trip")(lambda me: (setattr(me, "n", me.n + 0.1), 1 / 0))
    mod = world.spawn("mod")
    with world.record(path):
        world.step(3)
    assert mod.n == pytest.approx(0.8) and gp.open_recording(path).verify() == world.checksum()


def test_beside_the_sync_test(path):
    world, clock = counter(sync_test=3, history=5)
    with world.record(path):
        for _ in range(8):
            clock.n *= 2
            world.step()
    assert gp.open_recording(path).verify() == world.checksum()


def _mesh():
    room, pillar = [(0, 0), (9, 0), (9, 9), (0, 9)], [(3, 2), (6, 2), (6, 7), (3, 7)]
    return gp.NavMesh.from_polygons([room], [pillar], radius=0.3, links=[((2.9, 4), (6.1, 4), 1)])


def _fenced():
    corners = [(0, 0), (4, 0), (9, 0), (9, 9), (4, 9), (0, 9)]
    return gp.NavMesh._with_walls(corners, [(0, 1, 4, 5), (1, 2, 3, 4)], [(1, 4)])


def _grid():
    grid = gp.Grid(np.arange(20).reshape(4, 5) % 7, neighbours=4, cell_size=2, origin=(-1, 0.5), y_up=True)
    grid.set_cell((3, 3), 0)
    return grid


def _graph():
    return gp.WaypointGraph(
        [(0, 0), (9, 0), (9, 9), (0, 9)], [(0, 1), (1, 2, 40)], one_way=[(2, 3), (3, 0, 1)]
    )


@pytest.mark.parametrize("make", [_grid, _graph, _mesh, _fenced])
def test_maps_give_the_same_paths(make, path):
    original = make()
    original.markers = (gp.Marker("door", "exit", ((1.0, 2.0), (3.0, 4.0)), "top", {"locked": True}),)
    gp.World(map=original).record(path).close()
    copy = gp.open_recording(path).world_at(0).map
    assert copy.markers == original.markers and np.array_equal(copy._edits(), original._edits())
    for start, goal in np.random.default_rng(1).uniform(0, 9, (30, 2, 2)):
        one, other = (map_.find_path(start, goal, radius=0.1) for map_ in (original, copy))
        assert (one.status, one.points, one.cost, one.steps) == (
            other.status,
            other.points,
            other.cost,
            other.steps,
        )


def test_a_recording_that_is_never_closed_plays(path):
    world, _ = counter()
    recorder = world.record(path)
    world.step(5)
    recording = gp.open_recording(path)
    assert not recording.complete and recording.verify() == world.checksum()
    recorder.close()
    recorder.close()
    world.step()
    assert gp.open_recording(path).ticks == tuple(range(6))


@pytest.mark.parametrize("tail", [b"", bytes(500)])
def test_what_a_crash_leaves_plays(game, path, tail):
    data, chunks = game[0].read_bytes(), files.list_chunks(game[0])
    last = next(chunk for chunk in chunks if chunk.type == files.TICK and chunk.tick == 9)
    for extra in (0,) if tail else (0, 1, 44, 50):
        path.write_bytes(data[: last.offset + last.stored + extra] + tail)
        assert gp.open_recording(path).verify() == game[1][9]


def test_damage_is_never_played(game, path):
    data, dice = game[0].read_bytes(), random.Random(4)
    for place in [0, 9, 14, *dice.sample(range(len(data) - 20), 12)]:
        path.write_bytes(data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :])
        with pytest.raises(gp.ReplayError, match=r"damaged|not a recording|format"):
            gp.open_recording(path).verify()


def rewritten(source, target, change):
    parts = [files.signature()]
    for chunk in files.list_chunks(source):
        content = files.read_chunk(source, chunk)
        change(chunk, content)
        parts.append(files.encode_chunk(chunk.type, content, chunk.tick, chunk.checksum))
    target.write_bytes(b"".join(parts))
    return gp.open_recording(target)


@pytest.mark.parametrize("release", [gp.__version__, "0.0.1"])
def test_a_tick_that_goes_otherwise(release, path):
    def change(chunk, content):
        if chunk.type == files.WORLD:
            content["release"] = release
        elif chunk.type == files.TICK and chunk.tick == 7:
            content["entries"].insert(0, [0, "spawn", ["clock", 1]])

    world, _ = counter()
    with world.record(path, keyframe_every=5):
        world.step(12)
    recording = rewritten(path, path, change)
    with pytest.raises(gp.ReplayError, match="at tick 7 the checksum"):
        recording.verify()
    if release == gp.__version__:
        with pytest.raises(gp.ReplayError, match="at tick 7"):
            recording.world_at(8)
    else:
        assert [recording.world_at(tick).entities()[0].n for tick in (6, 8, 9, 11)] == [6, 5, 5, 11]


def test_a_full_disk_does_not_stop_the_game(path, monkeypatch, caplog):
    def full(_):
        raise OSError(28, "No space left on device")

    world, clock = counter()
    recorder = world.record(path)
    world.step(2)
    monkeypatch.setattr(recorder._writer._file, "write", full)
    world.step(2)
    assert clock.n == 4 and "No space" in caplog.text
    with pytest.raises(gp.ReplayError, match="No space"):
        recorder.close()
    assert gp.open_recording(path).ticks == tuple(range(3))


def two_recordings(folder):
    for name, nudge in ("a.rec", 0), ("b.rec", 0.5):
        world, clock = counter()
        with world.record(folder / name):
            world.step(4)
            clock.n += nudge
            world.step(3)
    return folder / "a.rec", folder / "b.rec"


def test_first_difference(tmp_path):
    one, other = map(gp.open_recording, two_recordings(tmp_path))
    tick, found = one.first_difference(other)
    assert (tick, found.kind, found.column, found.first, found.second) == (5, "clock", "n", 5, 5.5)
    assert one.first_difference(one) is None


def test_the_commands(tmp_path, path, capsys):
    def gumption(*words):
        return main([*map(str, words), "--json"]), json.loads(capsys.readouterr().out)

    ran = gumption("demo", "--ticks", 20, "--record", path)[1]
    code, played = gumption("replay", path)
    assert (code, played["checksum"], played["last_tick"]) == (0, ran["checksum"], 20)
    assert (
        gumption("replay", path, "--seek", 9)[1]["checksum"] == gumption("demo", "--ticks", 9)[1]["checksum"]
    )
    one, other = two_recordings(tmp_path)
    code, compared = gumption("replay", one, "--diff", other)
    assert (code, compared["difference"]["tick"], compared["difference"]["column"]) == (1, 5, "n")
    assert gumption("replay", one, "--diff", one)[0] == 0
    assert gumption("replay", one, "--diff", other, "--seek", 1)[0] == 2
    for words, message in [
        (("replay", path, "--seek", 21), "ticks 0 to 20"),
        (("replay", tmp_path / "absent"), "cannot read"),
        (("replay", __file__), "not a recording"),
        (("demo", "--record", tmp_path / "absent" / "a.rec"), "cannot write"),
    ]:
        code, refusal = gumption(*words)
        assert code == 1 and message in refusal["error"]


def test_later_releases_open_format_1(monkeypatch):
    """The file is never made again. It holds 12 ticks of a game like `unruly_world`."""
    monkeypatch.setattr(playing, "release", lambda: "99.0")
    recording = gp.open_recording(FIXTURE)
    assert (recording.release, recording.ticks, recording.keyframes) == (
        "0.1.0",
        tuple(range(13)),
        [0, 4, 11],
    )
    world = recording.world_at(11)
    guards = {guard.id: guard.word for guard in world.entities("guard")}
    assert guards == {2: "w195", 3: "w856", 4: "w187"}
    assert world.map.costs[0].tolist() == [1, 0, 2, 1]
    assert recording.world_at(9).tick in (4, 9)
