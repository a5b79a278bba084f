import itertools

import jsonschema
import pytest

import gumption as gp
from gumption import build as b
from gumption.engine.definitions.schema import json_schema
from gumption.inspector.editor import Editor
from gumption.inspector.tunables import edit_of, tunables
from gumption.world.checking import check_file
from gumption.world.view import view_of

GUARD = {
    "kind": "guard",
    "tags": ["soldier"],
    "faction": "red",
    "fields": {"hp": 100, "ammo": {"type": "int", "default": 6}, "work": 0, "spare": 1},
    "body": {"speed": 3, "radius": 0.4},
    "senses": {"attitudes": {"blue": "hostile"}, "sight": {"range": 10, "cone": 90}, "hearing": {"range": 5}},
    "each_tick": {"hp": "hp + 1"},
    "tasks": {"job": {"add": {"work": 1}}, "rest": {"wait": "3 ticks"}},
    "brain": [{"use": "rest"}, {"use": "job"}],
}
ARCHER = {
    "kind": "archer",
    "extends": "guard",
    "fields": {"ammo": 20, "spare": None},
    "senses": {"sight": {"range": 30}, "hearing": None},
    "tasks": {"job": {"add": {"work": 10}}},
}
CAPTAIN = {"kind": "captain", "extends": "archer", "tags": "officer", "each_tick": {"hp": None}}


def world_of(*kinds):
    world = gp.World(tick_rate=10)
    for kind in kinds:
        world.load(kind)
    return world


@pytest.mark.parametrize("order", list(itertools.permutations([GUARD, ARCHER, CAPTAIN])))
def test_a_family_merges_in_any_order_of_loading(order):
    world = world_of(*order)
    guard, archer, captain = (world.spawn(name) for name in ("guard", "archer", "captain"))
    world.step(4)
    assert [(one.work, one.hp, one.ammo) for one in (guard, archer, captain)] == [
        (1, 104, 6),
        (10, 104, 20),
        (10, 100, 20),
    ]
    assert type(captain.ammo) is int and guard.spare == 1 and not hasattr(archer, "spare")


def test_ancestors_and_their_tags_are_tags():
    counts = {tag: f"nearby({tag}, 5)" for tag in ("guard", "archer", "soldier", "officer")}
    world = world_of(
        GUARD, ARCHER, CAPTAIN, {"kind": "eye", "fields": dict.fromkeys(counts, 0), "each_tick": counts}
    )
    eye, *_ = (world.spawn(name) for name in ("eye", "guard", "archer", "captain"))
    world.step()
    assert [eye[tag] for tag in counts] == [3, 2, 3, 1]


def test_senses_merge_deeply_and_null_removes():
    world = world_of(GUARD, ARCHER, {"kind": "foe", "faction": "blue"})
    guard, archer = world.spawn("guard"), world.spawn("archer")
    ahead, behind = world.spawn("foe", pos=(20, 0)), world.spawn("foe", pos=(-2, 0))
    world.step()
    assert [[memory.entity for memory in one.memories] for one in (guard, archer)] == [[behind], [ahead]]


def test_a_brain_is_replaced_whole_or_removed():
    idle = b.kind("idle", extends="guard", brain=b.add({"work": 2}))
    world = world_of(GUARD, idle, {"kind": "statue", "extends": "guard", "brain": None, "body": None})
    one, statue = world.spawn("idle"), world.spawn("statue")
    world.step(4)
    assert (one.work, statue.work, hasattr(statue, "velocity")) == (8, 0, False)


def test_a_reload_reaches_heirs_with_their_running_state():
    world = world_of(CAPTAIN, ARCHER, GUARD, {"kind": "crate"}, {"kind": "box", "extends": "crate"})
    captain = world.spawn("captain")
    world.step(2)
    report = world.reload(GUARD | {"fields": GUARD["fields"] | {"rank": 7}})
    assert sorted(report.kinds) == ["archer", "captain", "guard"]
    world.step(2)
    assert (captain.rank, captain.work) == (7, 10)


def test_a_cycle_or_a_lost_parent_changes_nothing():
    world = world_of(GUARD, ARCHER, CAPTAIN)
    world.spawn("captain")
    before = world.checksum()
    with pytest.raises(gp.DefinitionError, match="archer -> guard -> captain -> archer"):
        world.reload(GUARD | {"extends": "captain"})
    with pytest.raises(gp.DefinitionError, match='Did you mean "guard"'):
        world.reload(ARCHER | {"extends": "gaurd"})
    with pytest.raises(gp.DefinitionError, match="loop -> loop"):
        world.load({"kind": "loop", "extends": "loop"})
    assert world.checksum() == before and world.kinds == ["guard", "archer", "captain"]
    world.step()


def test_a_missing_parent_is_an_error_once_it_is_needed():
    world = world_of(ARCHER)
    for needs_it in (
        world.step,
        lambda: world.spawn("archer"),
        lambda: gp.load_scenario({"kinds": [ARCHER]}),
    ):
        with pytest.raises(gp.DefinitionError, match='"archer" extends "guard", and there is no such kind'):
            needs_it()
    world.load(GUARD)
    world.step()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/heal.yaml").write_text("add: {hp: 1}\n")
    (tmp_path / "base/guard.yaml").write_text("fields: {hp: 1}\nbody: {speed: 1}\nbrain: {use: heal.yaml}\n")
    (tmp_path / "archer.yaml").write_text("extends: guard\nfields: {hp: 50}\n")
    return tmp_path


def test_mistakes_point_at_the_file_with_the_value(folder):
    (folder / "archer.yaml").write_text("extends: guard\nfields: {hp: null}\nbody: {radius: -1}\n")
    with pytest.raises(gp.DefinitionError) as caught:
        world_of(folder / "base/guard.yaml", folder / "archer.yaml")
    own, inherited = caught.value.problems
    assert own.file.endswith("archer.yaml") and own.line == 3
    assert inherited.file.endswith("heal.yaml") and '"archer", which extends "guard"' in inherited.hint


def test_edited_files_and_recordings(folder):
    world = world_of(folder / "archer.yaml", folder / "base/guard.yaml")
    archer = world.spawn("archer")
    with world.record(folder / "game.rec"):
        world.step(2)
        (folder / "base/heal.yaml").write_text("add: {hp: 100}\n")
        world.reload()
        world.step(2)
    (folder / "base/heal.yaml").unlink()
    assert archer.hp == 252
    assert gp.open_recording(folder / "game.rec").world_at(4).checksum() == world.checksum()


def test_check_finds_a_parent_beside_its_heir(folder):
    assert [need[:2] for need in check_file(folder / "archer.yaml").needs] == [("kind", "guard")]
    (folder / "base/scout.yaml").write_text("extends: guard\neach_tick: {hp: hq}\n")
    assert [problem.message for problem in check_file(folder / "base/scout.yaml").problems] == [
        'unknown name "hq"'
    ]


def test_tuning_an_inherited_value_changes_the_parent():
    world = world_of(GUARD, ARCHER)
    speed = next(one for one in tunables(view_of(world).kind("archer")) if one.id == "archer:body.speed")
    editor = Editor(world)
    document, edit, _ = edit_of(editor.documents, view_of(world).kind("archer"), speed.id, 5)
    editor.edit(document.id, [edit])
    assert [
        view_of(world).kind(name).definition.record["body"].doc.plain()["speed"] for name in world.kinds
    ] == [5, 5]


def test_the_schema_lets_only_an_heir_give_a_mapping_in_part():
    validator = jsonschema.Draft7Validator(json_schema())
    part = {
        "kind": "scout",
        "senses": {"sight": {"cone": 30}},
        "fields": {"hp": None},
        "tasks": {"job": None},
    }
    assert validator.is_valid(part | {"extends": "guard"}) and not validator.is_valid(part)
