import numpy as np
import pytest

import gumption as gp

SHOTS = {"shots": {"type": "int"}}


def range_(brain=None, **options):
    world = gp.World(**options)
    world.load({"kind": "guard", "fields": {"burst": 3, "fired": 0}, "brain": brain or {"do": "shoot"}})
    return world, world.spawn_many("guard", 2, burst=[2, 3])


def one_at_a_time(me):
    me.locals.shots += 1
    me.fired = me.locals.shots
    return gp.RUNNING if me.locals.shots < me.burst else gp.SUCCESS


def together(group):
    group.locals["shots"] += 1
    group["fired"] = group.locals["shots"]
    return np.where(group.locals["shots"] < group["burst"], gp.RUNNING, gp.SUCCESS)


def fired(world, ticks):
    return [(world.step(), world.entities()["fired"].tolist())[1] for _ in range(ticks)]


@pytest.mark.parametrize("shoot", [one_at_a_time, together])
def test_each_run_starts_afresh_and_passes_the_sync_test(shoot):
    world, _ = range_(sync_test=3)
    world.action("shoot", batch=shoot is together, locals=SHOTS)(shoot)
    assert fired(world, 5) == [[1, 1], [2, 2], [1, 3], [2, 1], [1, 2]]


@pytest.mark.parametrize("shoot", [one_at_a_time, together])
def test_they_are_in_recordings_and_saves(shoot, tmp_path):
    (world, _), (other, _) = range_(), range_()
    for each in (world, other):
        each.action("shoot", batch=shoot is together, locals=SHOTS)(shoot)
    with world.record(tmp_path / "run.replay"):
        world.step(4)
    recording = gp.open_recording(tmp_path / "run.replay")
    recording.verify()
    assert recording.world_at(4).checksum() == world.checksum()
    world.save(tmp_path / "slot.gump")
    other.resume(tmp_path / "slot.gump")
    assert fired(other, 2) == [[1, 2], [2, 3]]


def test_two_nodes_of_one_action_keep_their_own():
    world, _ = range_({"parallel": [{"do": "shoot"}, {"do": "shoot"}]})
    world.action("shoot", locals=SHOTS)(one_at_a_time)
    assert fired(world, 2) == [[1, 1], [2, 2]]


def test_hooks_see_them_and_every_type_is_reset():
    world, guards = range_({"do": "shoot", "when": "burst > 0"})
    declared = {"aim": [1, 2], "foe": {"type": "entity"}, "word": "go", "notes": {"type": "object"}}
    shoot, seen = world.action("shoot", locals=declared)(lambda me: gp.RUNNING), []

    @shoot.on_start
    def start(me):
        assert dict(me.locals) == {"aim": (1, 2), "foe": None, "word": "go", "notes": None}
        me.locals.aim, me.locals.foe, me.locals.word, me.locals.notes = (3, 4), me, "stop", {1}

    shoot.on_halt(lambda me: seen.append(dict(me.locals)))
    for burst in (1, 0, 1, 0):
        guards[0].burst = burst
        world.step()
    assert seen == [{"aim": (3, 4), "foe": guards[0], "word": "stop", "notes": {1}}] * 2


def test_an_external_actions_handler_has_them():
    world, _ = range_()
    world.external_action("shoot", one_at_a_time, ticking=True, locals=SHOTS)
    assert fired(world, 4)[-1] == [4, 4]


@pytest.mark.parametrize(
    ("shoot", "message"),
    [
        (lambda me: me.locals.shot, 'no local "shot". Did you mean "shots"'),
        (lambda me: setattr(me.locals, "shots", "many"), 'the local "shots" takes int'),
        (lambda me, target: target.locals.shots, 'tent 3 is not in this run of "shoot"'),
    ],
)
def test_a_mistake_in_an_action_says_what_is_wrong(shoot, message):
    world, _ = range_({"do": "shoot", "target": "nearest('tent', 5)"})
    world.load({"kind": "tent"})
    world.spawn("tent")
    world.action("shoot", locals=SHOTS)(shoot)
    with pytest.raises(gp.CallbackError, match=message):
        world.step()


def test_they_cannot_be_reached_between_steps():
    (world, guards), kept = range_(), []
    world.action("shoot", locals=SHOTS)(lambda me: kept.append(me.locals))
    world.step()
    with pytest.raises(gp.UsageError, match="only inside an action"):
        guards[0].locals  # noqa: B018
    with pytest.raises(gp.UsageError, match="only while it is being called"):
        kept[0].shots = 1


@pytest.mark.parametrize("declared", [{"a b": 0}, {"a": {"type": "int", "default": "x"}}, {"a": None}, ["a"]])
def test_a_bad_declaration_is_refused_when_it_is_made(declared):
    with pytest.raises(gp.DefinitionError, match="locals of shoot"):
        gp.World().action("shoot", locals=declared)
