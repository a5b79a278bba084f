import numpy as np
import pytest

import gumption as gp

COUNTER = {"kind": "counter", "tags": "busy", "fields": {"n": 0}, "brain": {"add": {"n": 1}}}
ACTOR = {"kind": "actor", "fields": {"n": 0}, "brain": [{"do": "act"}, {"add": {"n": 1}}]}


def world_of(*kinds, **options):
    world = gp.World(**options)
    for kind in kinds:
        world.load(kind)
    return world


def test_stale_handles_never_reach_the_entity_that_took_the_slot():
    world = world_of(COUNTER)
    crowd = world.spawn_many("counter", 2)
    old = crowd[0]
    old.despawn()
    new = world.spawn("counter", n=5)
    assert world.entities() == [new, crowd[1]]
    assert (old.alive, old.kind, old == new, new in crowd) == (False, "counter", False, False)
    for use in (
        lambda: old.n,
        lambda: setattr(old, "n", 1),
        lambda: crowd[0].n,
        lambda: crowd["n"],
        lambda: crowd.__setitem__("n", 1),
        lambda: crowd.add("n", 1),
        lambda: world.entity(old.id),
        lambda: world.step(only=old),
        lambda: world.step(only=crowd),
        old.despawn,
        old.why,
        old.random,
        crowd.despawn,
    ):
        with pytest.raises(gp.StaleEntityError):
            use()
    assert world.entities()["n"].tolist() == [5, 0]
    assert crowd[crowd.alive] == [crowd[1]]


def test_entities_are_selected_by_kind_and_tag():
    world = world_of(COUNTER, {"kind": "ant", "tags": ["busy"]}, {"kind": "rock"})
    a, rock, b = map(world.spawn, ("counter", "rock", "ant"))
    assert (world.entities(tag="busy"), world.entities(tag="rock")) == ([a, b], [rock])
    assert (world.entities("rock", tag="busy"), world.entity(b.id)) == ([], b)
    with pytest.raises(gp.UsageError, match='Did you mean "busy"'):
        world.entities(tag="bussy")
    with pytest.raises(gp.UsageError, match='Did you mean "rock"'):
        world.spawn("rok")


def test_an_entity_spawned_in_a_tick_first_thinks_on_the_next():
    world = world_of(ACTOR, COUNTER)
    parents = world.spawn_many("actor", 2)

    @world.action("act")
    def act(me, target):
        if world.tick == 0:
            world.spawn_many("actor", 100)  # Enough to move the table.
            world.spawn("counter")

    world.step()
    assert (parents["n"].tolist(), world.entities()["n"].sum()) == ([1, 1], 2)
    world.step()
    assert world.entities()["n"].sum() == 2 + 204


def test_a_despawn_in_a_tick_waits_for_the_end_of_thinking_and_halts_once():
    world = world_of(ACTOR)
    a, b = world.spawn_many("actor", 2)
    seen, halted = [], []

    @world.action("act")
    def act(me, target):
        seen.append((me, b.alive))
        b.despawn()
        return gp.RUNNING

    act.on_halt(lambda me, target: halted.append((me, me.n)))
    events = world.step()
    assert (seen, halted, world.entities()) == ([(a, True), (b, True)], [(b, 0)], [a])
    assert [event.entity for event in events.of("action_cancelled")] == [b]


def test_an_entity_spawned_into_a_slot_that_the_tick_freed_does_not_move():
    world = world_of(ACTOR | {"body": {"speed": 1}}, {**ACTOR, "kind": "boss"})
    actor, boss = world.spawn("actor"), world.spawn("boss")
    born = []

    @world.action("act")
    def act(me, target):
        me.despawn()
        return gp.RUNNING

    @act.on_halt
    def replace(me, target):
        if me == boss:
            born.append(world.spawn("actor", velocity=(1, 2)))

    world.step()
    assert not actor.alive
    assert born[0].velocity == (1, 2)


def test_expressions_see_globals_as_they_were_when_thinking_began():
    brain = [{"add": {"globals.total": 1}}, {"set": {"seen": "globals.total"}}]
    world = world_of({"kind": "a", "fields": {"seen": 0}, "globals": {"total": 10}, "brain": brain})
    crowd = world.spawn_many("a", 3)
    world.step(2)
    world.load({"kind": "b", "globals": {"alarm": True, "total": 0}})
    assert (crowd["seen"].tolist(), dict(world.globals)) == ([13] * 3, {"total": 16, "alarm": True})


@pytest.mark.parametrize(("up", "end"), [("y", (3, 7, 4)), ("z", (3, 4, 7))])
def test_in_3d_an_agent_moves_in_the_ground_plane(up, end):
    goal = [9 if part == 7 else part for part in end]
    fields = {"goal": goal, "gap": 0}
    kind = {"kind": "a", "fields": fields, "body": {"speed": 5}, "brain": {"move_to": "goal"}}
    world = world_of(kind | {"each_tick": {"gap": "distance(pos, goal)"}}, dimensions=3, up=up, tick_rate=10)
    agent = world.spawn("a", pos=[7 if part == 7 else 0 for part in end])
    world.step(12)
    assert (agent.pos, agent.gap) == (end, 2)
    with pytest.raises(gp.FieldTypeError):
        agent.pos = (1, 2)


@pytest.mark.parametrize("frames", [7, 60, 144, 1000])
def test_advance_keeps_the_remainder(frames):
    world = gp.World(tick_rate=60)
    for _ in range(3 * frames):
        world.advance(1 / frames)
    assert world.tick == 180


def test_advance_still_owes_the_ticks_that_an_error_left_unrun():
    world = world_of(ACTOR, tick_rate=10)
    world.spawn("actor")
    world.action("act")(lambda me, target: 1 / (world.tick - 2) != 0)
    with pytest.raises(gp.CallbackError):
        world.advance(1)
    assert world.tick == 3
    world.advance(0)
    assert world.tick == 10


def test_a_tick_rate_gives_the_same_dt_whatever_its_type():
    kind = {"kind": "a", "fields": {"t": 0}, "each_tick": {"t": "dt"}}
    world = world_of(kind, tick_rate=np.float32(30))
    agent = world.spawn("a")
    world.step()
    assert agent.t == 1 / 30


def test_only_the_chosen_think_and_move_but_each_tick_runs_for_all():
    kind = {"kind": "a", "fields": {"age": 0}, "each_tick": {"age": "age + 1"}, "body": {"speed": 1}}
    world = world_of(kind | {"brain": {"move_to": "vec2(100, 0)"}}, COUNTER, tick_rate=1)
    crowd, counter = world.spawn_many("a", 3), world.spawn("counter")
    world.step()
    world.step(2, only=crowd[[2, 0, 2]])
    world.step(only=counter)
    world.step(only=crowd[:0])
    assert (crowd["pos"][:, 0].tolist(), crowd["age"].tolist(), counter.n) == ([3, 1, 3], [5] * 3, 2)


def test_events_say_who_what_and_when():
    world = world_of({"kind": "a", "brain": {"emit": "hello"}})
    a, b = world.spawn_many("a", 2)
    events = world.step(2)
    a.despawn()
    assert [(event.tick, event.entity) for event in events] == [(0, a), (0, b), (1, a), (1, b)]
    assert (events.counts(), len(events.of(name="other"))) == ({("emitted", "hello"): 4}, 0)
    assert world.step(0) == []


def test_an_error_in_the_game_is_raised_after_the_tick_or_logged(caplog):
    for on_error in ("raise", "log"):
        world = world_of(ACTOR, on_error=on_error)
        crowd = world.spawn_many("actor", 2, n=[0, 1])
        world.action("act")(lambda me, target: 1 / me.n > 0)
        if on_error == "raise":
            with pytest.raises(gp.CallbackError) as caught:
                world.step(5)
            assert isinstance(caught.value.__cause__, ZeroDivisionError)
            assert caught.value.entity == crowd[0].id
            assert len(caught.value.events.of("action_failed")) == 1
        else:
            world.step()
            assert "ZeroDivisionError" in caplog.text
        assert (world.tick, crowd["n"].tolist()) == (1, [0, 2])


@pytest.mark.parametrize("verb", ["step", "advance", "snapshot", "restore", "load"])
def test_the_world_cannot_be_stepped_or_replaced_from_inside_a_tick(verb):
    world = world_of(ACTOR)
    world.spawn("actor")
    arguments = {"advance": [1], "restore": [world.snapshot()], "load": [COUNTER]}.get(verb, [])
    world.action("act")(lambda me, target: getattr(world, verb)(*arguments))
    with pytest.raises(gp.CallbackError, match=f"{verb} cannot be called during a tick"):
        world.step()


@pytest.mark.parametrize(
    "option",
    [{"seed": 1.5}, {"tick_rate": 0}, {"threads": 0}, {"dimensions": 4}, {"up": "x"}, {"on_error": ""}],
)
def test_a_senseless_option_is_refused(option):
    with pytest.raises(gp.UsageError, match=next(iter(option))):
        gp.World(**option)
