"""Entities, columns, frames and time, through the service."""

import math

import msgspec
import numpy as np
import pytest

import gumption as gp
from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.methods import METHODS
from gumption.server.service import Service

GUARD = {
    "kind": "guard",
    "fields": {
        "hp": 100,
        "ammo": {"type": "int", "default": 6},
        "alert": False,
        "title": "none",
        "foe": {"type": "entity"},
    },
    "globals": {"alarm": 0, "leader": {"type": "entity"}},
    "body": {"speed": 3},
    "brain": {
        "utility": {"actions": [{"name": "fight", "when": "alert", "run": {"do": "swing", "target": "foe"}}]}
    },
}


def caller(service):
    """Every answer must encode, and fit its method's declared result."""

    def call(method, binary=False, **params):
        result = service.call(method, params, binary)
        codec = msgspec.msgpack if binary else msgspec.json
        codec.decode(data := codec.encode(result), type=METHODS[method].result)
        return codec.decode(data)

    return call


def guards(limits=None, setup=None, **options):
    call = caller(Service(None, setup, limits or Limits()))
    call("world.create", seed=3, **options)
    call("world.load", definition=GUARD)
    call("world.external_action", key="swing")
    call("entities.create", kind="guard", ids=[0, "Zoë", 7], columns={"hp": [1, 2, 3]})
    return call


def refusal(call, method, **params):
    with pytest.raises(RpcError) as caught:
        call(method, **params)
    return caught.value


def raw(values, dtype):
    array = np.array(values, f"<{dtype}")
    return {"dtype": dtype, "shape": list(array.shape), "data": array.tobytes()}


def test_a_frame_does_what_the_same_calls_do_in_process():
    world = gp.World(seed=3)
    world.load(GUARD)
    world.external_action("swing")
    crowd = world.spawn_many("guard", 3, hp=[1, 2, 3])
    first = world.spawn("guard", alert=True, foe=crowd[1])
    second = world.spawn("guard", foe=first)
    crowd[0].foe = second
    crowd[2].despawn()
    first.signal("go")
    world.noise((1, 2), 5, second)
    world.globals.leader = first
    world.step(3)

    answer = guards()(
        "frame",
        create=[
            {"kind": "guard", "ids": ["a"], "columns": {"alert": True, "foe": "Zoë"}},
            {"kind": "guard", "ids": ["b"], "columns": {"foe": ["a"]}},
        ],
        update=[{"ids": [0], "columns": {"foe": "b"}}],
        remove=[7],
        signals=[{"ids": ["a"], "name": "go"}],
        noises=[{"pos": [1, 2], "radius": 5, "source": "b"}],
        globals={"leader": "a"},
        ticks=3,
        read=[{"kind": "guard", "columns": ["foe"]}],
        checksum=True,
    )
    assert answer["checksum"] == world.checksum()
    assert answer["read"] == [{"ids": [0, "Zoë", "a", "b"], "columns": {"foe": ["b", None, "Zoë", "a"]}}]
    started = next(event for event in answer["events"] if event["type"] == "action_started")
    assert (started["entity"], started["target"]) == ("a", "Zoë")


@pytest.mark.parametrize(
    "fault",
    [
        {"create": [{"kind": "guard", "ids": [7]}]},
        {"create": [{"kind": "guard", "ids": [8, 8]}]},
        {"create": [{"kind": "guard", "ids": [-8]}]},
        {"create": [{"kind": "guard", "ids": [8]}, {"kind": "gaurd", "ids": [9]}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": 5, "ammo": [1, 2.5]}}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": [5, True]}}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": [5, 6, 7]}}]},
        {"update": [{"ids": [0, 7], "columns": {"ammo": [1, 2**64 - 1]}}]},
        {"update": [{"ids": [0, 7], "columns": {"pos": [[1, 2], [3]]}}]},
        {"update": [{"ids": [0, 7], "columns": {"pos": raw([1, 2], "f8")}}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": raw([1, 2], "f8") | {"data": b"1"}}}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": 5, "foe": [7, 99]}}]},
        {"update": [{"ids": [0, 7], "columns": {"hp": 5, "hq": 1}}]},
        {"update": [{"ids": [False], "columns": {"hp": 5}}]},
        {"remove": [0, 99]},
        {"remove": [7], "signals": [{"ids": [7], "name": "go"}]},
        {"signals": [{"ids": [7], "name": ""}]},
        {"noises": [{"pos": [0, 0], "radius": -1}]},
        {"finish": [{"run": 1, "status": "done"}]},
        {"globals": {"alarm": "loud"}},
        {"only": [99]},
        {"ticks": 10**6},
        {"read": [{"ids": [0], "columns": ["hq"]}]},
    ],
    ids=str,
)
def test_a_refused_frame_changes_nothing(fault):
    call = guards()
    before = call("world.checksum")
    good = {"create": [{"kind": "guard", "ids": ["new"]}], "update": [{"ids": [0], "columns": {"hp": 9}}]}
    assert refusal(call, "frame", **good | fault).data["type"] != "internal_error"
    assert call("world.checksum") == before
    call("frame", **good)


def test_a_frame_that_cannot_step_applies_nothing():
    call = guards()
    call("world.load", definition={"kind": "dog", "brain": {"do": "bark"}})
    assert "bark" in refusal(call, "frame", remove=[0]).data["problems"][0]["message"]
    assert call("world.info")["entities"] == 3


def test_raw_columns_go_in_and_come_out():
    call = guards()
    columns = {
        "pos": raw([[0.5, 1], [2, 3]], "f4"),
        "ammo": raw([4, 5], "f8"),
        "alert": raw([0, 1], "u1"),
        "foe": raw([0, 0], "i4"),
    }
    call("entities.update", ids=raw([7, 0], "i8"), columns=columns)
    assert call("entities.get", binary=True, ids=[0, 7], columns=[*columns])["columns"] == {
        "pos": raw([[2, 3], [0.5, 1]], "f8"),
        "ammo": raw([5, 4], "i8"),
        "alert": raw([1, 0], "u1"),
        "foe": [0, 0],
    }


def test_floats_survive_json_and_text_stays_text():
    call = guards()
    values = {"hp": ["-inf", "nan", 0.1 + 0.2], "title": ["inf", "3", "é"]}
    call("entities.update", kind="guard", columns=values)
    assert call("entities.get", kind="guard", columns=[*values])["columns"] == values
    assert call("entity.get", binary=True, id=0, fields=["hp"]) == {"hp": -math.inf}


def test_lua_numbers_and_tables_are_understood():
    call = guards()
    call("entity.create", kind="guard", id=9.0, fields=[])
    answer = call("frame", ticks=2.0, create={}, remove={}, globals=[], events=[], finish=[{"run": 3.0}])
    call("entity.update", id=9, fields={"ammo": 3.0})
    assert (answer["tick"], call("entity.get", id=9)["ammo"]) == (2, 3)


def test_an_external_action_is_finished_by_its_run():
    call = guards()
    call("entity.update", id=7, fields={"alert": True, "foe": 0})
    (started,) = call("step", events={"types": ["action_started"]})["events"]
    assert call("action.finish", run=started["run"], status="failure")
    assert not call("action.finish", run=started["run"])
    assert "action_failed" in [event["type"] for event in call("step", events={"names": ["swing"]})["events"]]
    assert call("step", events=False)["events"] == []


def test_the_last_events_of_a_removed_entity_carry_its_id_even_if_it_is_used_again():
    call = guards()
    call("entity.update", id="Zoë", fields={"alert": True, "foe": 0})
    call("step")
    call("entity.remove", id="Zoë")
    call("entity.create", id="Zoë", kind="guard")
    (event,) = call("step", events={"types": ["action_cancelled"]})["events"]
    assert (event["entity"], call("entity.get", id="Zoë")["hp"]) == ("Zoë", 100)


@pytest.mark.parametrize("way", ["restore", "rollback", "resume"])
def test_ids_go_back_with_the_world(way):
    call = guards(history=8)
    call("step")
    before = call("entities.get", kind="guard", columns=["hp"]), call("world.checksum")
    back = {
        "restore": {"snapshot": call("world.snapshot")["snapshot"]},
        "rollback": {"ticks": 1},
        "resume": {"data": call("world.save")["data"]},
    }[way]
    call("entity.remove", id=7)
    call("entity.create", id="late", kind="guard")
    call("step")
    assert call(f"world.{way}", **back)["tick"] == 1
    assert (call("entities.get", kind="guard", columns=["hp"]), call("world.checksum")) == before
    assert refusal(call, "entity.get", id="late").data == {"type": "not_found", "id": "late"}


def test_a_withdrawn_event_names_the_entity_that_it_was_about():
    call = guards(history=8)
    call("step")
    fighter = {"kind": "guard", "fields": {"alert": True, "foe": 0}}
    call("entity.create", id="first", **fighter)
    call("step")
    call("world.rollback", ticks=1)
    call("entity.create", id="second", kind="guard")
    (event,) = call("step", events={"types": ["action_started"]})["events"]
    assert (event["entity"], event["status"]) == ("first", "withdrawn")


def test_a_games_own_save_has_no_host_ids_and_a_bad_one_keeps_them(tmp_path):
    world = gp.World()
    world.load(GUARD)
    engine_id = world.spawn("guard").id
    world.save(tmp_path / "own.gump")
    data = (tmp_path / "own.gump").read_bytes()
    call = guards()
    assert refusal(call, "world.resume", data=data[:-5]).data["type"] == "bad_save"
    assert call("entities.get", kind="guard")["ids"] == [0, "Zoë", 7]
    call("world.resume", data=data)
    assert call("entities.get", kind="guard")["ids"] == [-engine_id]
    assert call("entity.get", id=-engine_id)["hp"] == 100


def test_the_ids_of_the_dead_do_not_pile_up():
    call = guards()
    sizes = []
    for turn in range(12):
        ids = [f"{turn} {n}" for n in range(300)]
        call("frame", create=[{"kind": "guard", "ids": ids}], remove=ids)
        sizes.append(len(call("world.save")["data"]))
    assert sizes[-1] < 1.5 * sizes[0]
    assert call("entities.get", kind="guard")["ids"] == [0, "Zoë", 7]


def test_questions_are_answered_with_host_ids_and_change_nothing():
    call = guards(history=4)
    call("step")
    call("entity.update", id="Zoë", fields={"alert": True, "foe": 7})
    call("step")
    before = call("world.checksum")
    idle, fighting = call("entities.decide", ids=[0, "Zoë"])
    assert (idle["reason"], fighting["id"], fighting["action"]) == ("no_candidate", "Zoë", "fight")
    assert call("entity.why", id="Zoë")["text"].startswith("guard Zoë: at tick 2")
    assert call("entity.why", id="Zoë", tick=1)["verdict"] == "at tick 1"
    assert call("world.checksum") == before


def test_a_formation_and_the_slowest_speed_are_given_for_ids():
    call = guards()
    kinds = [{"kind": "ant", "body": {"speed": 2}}]
    call("world.create", world="ants", scenario={"kinds": kinds})
    call("entities.create", world="ants", kind="ant", ids=[1, 2], columns={"pos": [[0, 1], [0, -1]]})
    places = call("entities.formation", world="ants", ids=[2, 1], to=[9, 0], shape="line", spacing=4)
    assert places == [[9, -2], [9, 2]]
    assert call("entities.slowest_speed", world="ants", ids=[1, 2]) == 2


def test_claims_are_given_by_id():
    call, brain = guards(), {"reserve": "nearest(log)", "run": {"wait": 9}}
    call("world.create", world="ants", scenario={"kinds": [{"kind": "log"}, {"kind": "ant", "brain": brain}]})
    call("entity.create", world="ants", kind="log", id="oak")
    call("entity.create", world="ants", kind="ant", id=7)
    call("step", world="ants")
    assert call("world.claims", world="ants") == [{"holder": 7, "entity": "oak", "amount": None, "of": None}]


def test_brains_cannot_spawn_past_the_limit_of_entities():
    call = guards(Limits(entities=9))
    scenario = {"kinds": [{"kind": "ant", "brain": {"spawn": "ant"}}], "spawn": [{"kind": "ant"}]}
    call("world.create", world="ants", scenario=scenario)
    call("step", world="ants", ticks=8)
    assert call("world.info", world="ants")["entities"] == 9


def test_limits_name_themselves():
    limits = Limits(worlds=2, entities=4, snapshots=1, events=1, inflated_save_bytes=20_000)
    call = guards(limits)
    scenario = {"kinds": [{"kind": "ant"}], "spawn": [{"kind": "ant", "count": 5}]}
    call("world.snapshot")
    large, crowded = guards(), guards()
    large("entity.update", id=0, fields={"title": "x" * 30_000})
    crowded("entities.create", kind="guard", ids=[1, 2])
    for limit, method, params in [
        ("entities", "entities.create", {"kind": "guard", "ids": [1, 2]}),
        ("entities", "world.create", {"world": "ants", "scenario": scenario}),
        ("entities", "world.resume", {"data": crowded("world.save")["data"]}),
        ("history", "world.create", {"world": "long", "history": 10**6}),
        ("threads", "world.create", {"world": "wide", "threads": 100}),
        ("snapshots", "world.snapshot", {}),
    ]:
        assert refusal(call, method, **params).data["limit"] == limit
    assert refusal(call, "world.resume", data=large("world.save")["data"]).data["type"] == "bad_save"
    assert call("world.create", world="ants", scenario=scenario, counts={"ant": 4})["entities"] == 4
    assert refusal(call, "world.create", world="third").data["limit"] == "worlds"
    call("entities.update", kind="guard", columns={"alert": True, "foe": 0})
    answer = call("step", events={"types": ["action_started"]})
    assert (len(answer["events"]), answer["events_dropped"]) == (1, 2)


def test_maps_and_searches_have_limits():
    call = caller(Service(None, None, Limits(map_cells=4)))
    for source in {"cells": [[1] * 5]}, {"text": "...\n..."}:
        assert refusal(call, "world.create", map=source).data["limit"] == "map_cells"
    call("world.create", map={"cells": [[1] * 4]})
    goap = {"goals": [{"name": "more", "want": "n > 0"}], "actions": [{"name": "add", "effects": {"n": 1}}]}
    for limit, brain in [
        ("search_nodes", {"goap": goap | {"max_nodes": 10**9}}),
        ("search_expansions", {"goap": goap | {"max_expansions": 10**9}}),
        ("search_expansions", {"htn": {"sequence": [{"wait": "1s"}], "max_expansions": 10**9}}),
    ]:
        kind = {"kind": "ant", "fields": {"n": 0}, "brain": brain}
        assert refusal(call, "world.load", definition=kind).data["limit"] == limit
        scenario = {"kinds": [kind], "spawn": []}
        assert refusal(call, "world.create", world="ants", scenario=scenario).data["limit"] == limit
    assert (call("world.list"), call("world.info")["kinds"]) == (["default"], [])


def test_a_plugin_that_raises_still_gives_the_ticks_events():
    call = guards(setup=lambda world: world.action("bark")(lambda me, target: 1 / 0))
    call("world.load", definition={"kind": "dog", "brain": {"do": "bark"}})
    call("entity.create", id="rex", kind="dog")
    error = refusal(call, "step", ticks=5)
    assert (error.data["type"], error.data["tick"]) == ("callback_failed", 1)
    assert error.data["events"][0]["entity"] == "rex"


def test_worlds_are_apart():
    call = guards()
    call("world.create", world="other")
    assert refusal(call, "entity.get", world="other", id=0).data["type"] == "not_found"
    assert refusal(call, "world.create").data["type"] == "refused"
    call("world.delete")
    assert call("world.list") == ["other"]


def test_a_games_own_world_can_be_adopted():
    world, service = gp.World(globals={"alarm": 1}), Service()
    service.adopt("game", world)
    service.call("globals.set", {"world": "game", "fields": {"alarm": 2}})
    assert world.globals.alarm == 2
    assert service.call("globals.get", {"world": "game"}) == {"alarm": 2}
    assert service.lane("step", {"world": "game"}) not in (None, service.lane("step", {}))
    assert service.lane("ping", {}) is None


def test_no_value_of_any_parameter_is_an_internal_error():
    odd = [
        None,
        True,
        -1,
        2**63,
        1.5,
        "",
        "nan",
        "a\0",
        [],
        [[]],
        [None],
        [0, 0],
        {"text": 1},
        {"hp": {"a": 1}},
    ]
    usual = {"id": 0, "ids": [0], "kind": "guard", "fields": {}, "columns": {}, "name": "go", "key": "k"}
    usual |= {"pos": [0, 0], "start": [0, 0], "goal": [1, 1], "radius": 1, "cost": 1, "definition": GUARD}
    faults = []
    for name, method in METHODS.items():
        call = guards(map="..\n..\n")
        fields = msgspec.structs.fields(method.params)
        base = {field.name: usual.get(field.name, 1) for field in fields if field.required}
        base |= {"replace": True, "world": "other"} if name == "world.create" else {}
        for params in (base | {field.name: value} for field in fields for value in odd):
            try:
                call(name, **params)
            except RpcError as error:
                faults += [(name, params)] * (error.data["type"] == "internal_error")
    assert faults == []


def test_attitudes_are_set_and_read():
    call = guards()
    call("attitude.set", of="red", towards="blue", attitude="hostile", mutual=False)
    assert call("attitude.get", of="red", towards="blue") == "hostile"
    assert call("attitude.get", of="blue", towards="red") == "neutral"
