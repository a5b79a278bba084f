import pytest
from support import shared

import gumption as gp
from gumption.demos import scenarios

GUARD = "kind: guard\nfields: {ammo: 5}\nbrain:\n  do: shoot\n"
TYPO = "kind: guard\nfields: {ammo: 5}\nbrain:\n  check: amo > 0\n"


def test_what_the_game_must_supply_is_listed_and_is_no_failure(gumption, write):
    code, out, _ = gumption("check", write("guard.yaml", GUARD))
    assert code == 0
    assert 'the action "shoot" (guard.yaml:4:7)' in out
    needs = gumption("check", "guard.yaml", "--json").json["files"][0]["needs"]
    assert needs == [{"role": "action", "key": "shoot", "file": "guard.yaml", "line": 4, "column": 7}]


def test_check_goes_on_through_every_file(gumption, write, camp):
    files = [write("typo.yaml", TYPO), "gone.yaml", ".", write("empty.yaml", ""), camp]
    outcome = gumption("check", *files, "--json")
    assert outcome.code == 1
    assert [file["ok"] for file in outcome.json["files"]] == [False, False, False, False, True]
    [problem] = outcome.json["files"][0]["problems"]
    assert (problem["line"], problem["column"]) == (4, 10)
    assert "ammo" in problem["hint"]
    assert "5 files: 4 with mistakes" in gumption("check", *files).out


def test_a_near_miss_of_a_built_in_is_a_warning(gumption, write):
    code, out, _ = gumption("check", write("a.yaml", TYPO.replace("amo", "clamb(ammo, 0, 1)")))
    assert code == 0
    assert "warning: a.yaml:4" in out
    assert '"clamp"' in out


@pytest.mark.parametrize("command", ["check", "convert"])
def test_dimensions_are_those_of_the_world_to_come(gumption, write, command):
    bird = write("bird.yaml", "kind: bird\nbrain: {check: pos.z > 0}")
    assert gumption(command, bird).code == 1
    assert gumption(command, bird, "--dimensions", 3).code == 0


@pytest.mark.parametrize(("flags", "name"), [([], "copy.yaml"), (["--json"], "copy.json")])
def test_a_converted_scenario_runs_to_the_same_checksum(gumption, write, flags, name):
    copy = write(name, gumption("convert", scenarios()["village"], *flags).out)
    options = ["--count", "villager=100", "--ticks", 30, "--json"]
    assert (
        gumption("run", copy, *options).json["checksum"]
        == gumption("demo", "village", *options).json["checksum"]
    )


def test_a_kind_keeps_the_name_that_its_file_gave_it(gumption, write):
    checksums = set()
    original = write("wolf.toml", 'fields = {x = 0}\nbrain = {set = {x = "uniform(0, 1)"}}')
    for path in original, write("other.yaml", gumption("convert", original).out):
        world = gp.World()
        assert world.load(path) == "wolf"
        world.spawn("wolf")
        world.step()
        checksums.add(world.checksum())
    assert len(checksums) == 1


@pytest.mark.parametrize("extension", ["json", "ron", "yaml"])
def test_another_tools_file_becomes_our_structure(gumption, write, extension):
    original = shared(f"corpus/actionsets/simpleagent.{extension}")
    copy = write("copy.yaml", gumption("convert", original).out)
    assert "action_set" in gumption("convert", copy, "--json").json
    before, after = gumption("check", original, copy, "--json").json["files"]
    assert after["ok"]
    assert [need["key"] for need in after["needs"]] == [need["key"] for need in before["needs"]] != []


def test_a_file_with_mistakes_is_not_converted(gumption, write):
    code, out, err = gumption("convert", write("typo.yaml", TYPO))
    assert (code, out) == (1, "")
    assert "typo.yaml:4:10" in err
