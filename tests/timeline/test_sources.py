import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from support import symlink

import gumption as gp
from gumption.documents import files
from gumption.engine.definitions.loads import Load
from gumption.engine.definitions.sources import catalog_from, pack_sources

TREE = '<root BTCPP_format="4" main_tree_to_execute="A">{}</root>'


@pytest.fixture
def game(tmp_path, monkeypatch):
    (folder := tmp_path / "game" / "kinds").mkdir(parents=True)
    (folder / "guard.yaml").write_text("fields: {hp: 0}\nbrain: [{use: ../kinds/../heal.yaml}, {use: a.xml}]")
    (folder / "a.xml").write_text(
        TREE.format('<include path="b.xml"/><BehaviorTree ID="A"><SubTree ID="B"/></BehaviorTree>')
    )
    (folder / "b.xml").write_text(
        '<root BTCPP_format="4"><BehaviorTree ID="B"><AlwaysSuccess/></BehaviorTree></root>'
    )
    (folder.parent / "heal.yaml").write_text("add: {hp: 2}")
    np.save(folder.parent / "room.npy", np.ones((4, 4)))
    (folder.parent / "camp.yaml").write_text("map: room.npy\nkinds: [kinds/guard.yaml]")
    monkeypatch.chdir(tmp_path)
    return folder.parent


def loaded(definition):
    world = gp.World(globals={"alarm": 3})
    world.load(definition)
    return world


@pytest.mark.parametrize(
    "make",
    [
        lambda game: gp.load_scenario(game / "camp.yaml"),
        lambda game: gp.load_scenario("game/camp.yaml"),
        lambda game: gp.load_scenario({"map": game / "room.npy", "kinds": [game / "kinds/guard.yaml"]}),
        lambda game: gp.load_scenario({"kinds": ["game/kinds/guard.yaml"]}),
        lambda game: loaded(game / "kinds/guard.yaml"),
        lambda game: loaded({"kind": "guard", "fields": {"hp": 0}, "brain": {"use": game / "heal.yaml"}}),
    ],
)
def test_packed_sources_need_no_file_and_name_no_folder_of_the_machine(game, make):
    world = make(game)
    world.curve("gentle", "Linear")
    data = msgspec.msgpack.encode(pack_sources(world._simulation.definitions.catalog))
    assert game.parent.name.encode() not in data
    assert b"NUMPY" not in data
    shutil.rmtree(game)
    other = gp.World()
    other._simulation.definitions.adopt(
        catalog := catalog_from(msgspec.msgpack.decode(data), other._simulation)
    )
    for one in world, other:
        one.spawn("guard")
        one.step(2)
    assert other.entities()["hp"].tolist() == world.entities()["hp"].tolist() == [4]
    assert (list(other.globals), other.files, list(catalog.curves)) == (list(world.globals), [], ["gentle"])
    assert msgspec.msgpack.encode(pack_sources(catalog)) == data


def test_a_dict_is_kept_as_it_was_when_it_was_loaded():
    world = loaded(elf := {"kind": "elf", "fields": {"hp": 1}})
    elf["fields"]["hp"] = 2
    other = gp.World()
    other._simulation.definitions.adopt(
        catalog_from(pack_sources(world._simulation.definitions.catalog), other._simulation)
    )
    assert other.spawn("elf").hp == 1


@pytest.mark.parametrize(
    "damage", [{"given": "{"}, {"given": "3"}, {"role": "x"}, {"files": []}, {"fields": "[]"}, {"files": 1}]
)
def test_damaged_sources_are_refused_and_never_filled_in_from_the_disk(game, damage, monkeypatch):
    monkeypatch.chdir(game)
    packed = pack_sources(gp.load_scenario("camp.yaml")._simulation.definitions.catalog)
    packed["loads"][0] |= damage
    with pytest.raises(gp.DefinitionError):
        catalog_from(packed, gp.World()._simulation)


def test_a_confined_load_reads_within_its_folder(game):
    with files.confined(game):
        assert gp.load_scenario("camp.yaml").kinds == ["guard"]
    with files.confined(None), pytest.raises(gp.DefinitionError, match="cannot be read here"):
        gp.load_scenario(game / "camp.yaml")


@pytest.mark.parametrize("route", ["../{}", "link/{}", "loop/../link/{}"])
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("x.yaml", loaded),
        ("x.xml", loaded),
        ("x.yaml", lambda path: loaded({"kind": "elf", "brain": {"use": path}})),
        ("x.npy", gp.load_map),
        ("x.tmj", gp.load_map),
    ],
)
def test_a_refusal_is_the_same_whether_the_file_exists_or_not(game, route, name, read):
    if "link" in route:
        symlink(game / "link", game.parent)
        symlink(game / "loop", game / "loop")
    said = set()
    for _ in range(2):
        with files.confined(game), pytest.raises(gp.DefinitionError, match="outside the folder") as caught:
            read(route.format(name))
        said.add(str(caught.value))
        Path(name).write_text("wait: 1s")
    assert len(said) == 1


def test_a_kind_that_was_reloaded_from_a_dict_is_the_one_that_is_packed():
    world = gp.load_scenario({"kinds": [{"kind": "elf", "globals": {"mood": 1}, "fields": {"hp": 1}}]})
    world.reload({"kind": "elf", "globals": {"mood": "calm"}, "fields": {"hp": 2}})
    other = gp.World()
    other._simulation.definitions.adopt(
        catalog_from(pack_sources(world._simulation.definitions.catalog), other._simulation)
    )
    assert (other.spawn("elf").hp, other.globals.mood, world.globals.mood) == (2, "calm", "calm")


def test_a_load_reads_the_copies_that_its_caller_reads(game):
    with files.collecting(copies := {}):
        gp.World().load("game/kinds/guard.yaml")
    shutil.rmtree(game)
    world = gp.World()
    with files.reading_from(copies):
        guard = world.spawn(world.load("game/kinds/guard.yaml"))
    world.step()
    assert guard.hp == 2
    assert world.files == [] and not world.reload()


def test_a_reload_reads_only_the_loads_whose_files_were_edited(game, monkeypatch):
    world, read, reads = gp.load_scenario(game / "camp.yaml"), Load.read, []
    monkeypatch.setattr(Load, "read", lambda load, reading: reads.append(load) or read(load, reading))
    assert not world.reload() and not reads
    for amount in 3, 30:
        (game / "heal.yaml").write_text(f"add: {{hp: {amount}}}")
        assert world.reload().kinds == ("guard",)
    assert len(reads) == 2
