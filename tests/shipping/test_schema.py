import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from support import ROOT, shared

import gumption as gp
from gumption.brains.vocabulary import NODE_TYPES
from gumption.cli import main
from gumption.demos import scenarios
from gumption.engine.definitions.schema import json_schema

SCHEMA = json_schema()
VALIDATOR = Draft7Validator(SCHEMA)
OURS = re.compile(r"^(kind|scenario|action_set|brain):", re.MULTILINE)


def parsed(text):
    return json.loads(json.dumps(YAML(typ="safe", pure=True).load(text)))


def complaints(text):
    return [f"{error.json_path}: {error.message[:200]}" for error in VALIDATOR.iter_errors(parsed(text))]


def test_the_command_prints_or_writes_a_valid_schema(capsys, tmp_path):
    assert main(["schema"]) == 0
    printed = json.loads(capsys.readouterr().out)
    Draft7Validator.check_schema(printed)
    for definition in printed["$defs"].values():  # Draft 7's meta-schema does not look under `$defs`.
        Draft7Validator.check_schema(definition)
    assert main(["schema", "--output", str(tmp_path / "a.json"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"ok": True, "file": str(tmp_path / "a.json")}
    assert json.loads((tmp_path / "a.json").read_text()) == printed == SCHEMA


def test_a_bad_place_for_the_schema_is_refused(capsys, tmp_path):
    brain = tmp_path / "guard.yaml"
    brain.write_text("kind: guard")
    assert main(["schema", "--output", str(brain)]) == 2
    assert brain.read_text() == "kind: guard"
    assert main(["schema", "--output", str(tmp_path / "absent" / "a.json")]) == 1
    assert "cannot write" in capsys.readouterr().err


def test_every_reference_leads_somewhere():
    references = set(re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(SCHEMA)))
    assert {f"$defs/node.{key}" for key in NODE_TYPES} < references
    for reference in references:
        found = SCHEMA
        for step in reference.split("/"):
            found = found[step]


def test_the_demos_and_examples_are_accepted():
    files = [*scenarios().values(), *ROOT.glob("examples/**/*.yaml"), *ROOT.glob("src/**/starter/*.yaml")]
    assert {file.name: found for file in files if (found := complaints(file.read_text("utf-8")))} == {}


def test_a_file_for_each_technique_is_accepted():
    files = sorted(shared("examples").glob("*.yaml"))
    assert files
    assert {file.name: found for file in files if (found := complaints(file.read_text("utf-8")))} == {}


def test_the_manuals_definitions_are_accepted():
    pages = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    samples = [text for text in re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL) if OURS.search(text)]
    assert len(samples) > 10
    assert {text: found for text in samples if (found := complaints(text))} == {}


@pytest.mark.parametrize(
    ("good", "old", "new"),
    [
        ("fields: {hp: 1}", "fields", "feilds"),
        ("fields: {hp: {type: int}}", "int", "integer"),
        ("body: {speed: 1}", "speed: 1", "radius: 1"),
        ("body: {moved_by: player}", "player", "playr"),
        ("brain: {select: [{wait: 1}]}", "select", "selct"),
        ("brain: {select: [{wait: 1}], reactive: true}", "reactive", "reactiv"),
        ("brain: {select: [{wait: 1}], reactive: true}", "true", "yes"),
        ("brain: [[{wait: 1, name: a}]]", "name: a", "emit: a"),
        ("brain: [{wait: 1, name: a}]", "wait: 1, ", ""),
        ("brain: [{do: shoot}]", "{do: shoot}", "shoot"),
        ("brain: {wait: 1, name: null, when: null}", "name", "nam"),
        ("brain: {if: true, then: {wait: 1}}", "then", "else"),
        ("brain: {chart: {states: {a: null, b: {transitions: [{to: a, after: 1}]}}}}", "after", "aftr"),
        ("brain: {chart: {states: {a: {states: {b: {run: {wait: 1}}}}}}}", "wait", "wiat"),
        (
            "brain: {utility: {actions: [{name: a, considerations: [{input: 1, curve: {mirror: Square}}]}]}}",
            "mirror",
            "miror",
        ),
        ("brain: {htn: {select: [{wait: 1}], max_depth: 4}}", "select", "selct"),
        ("brain: {htn: {select: [{wait: 1}], max_depth: 4}}", "4", "deep"),
        ("brain: {select: [{wait: 1}], name: a}", "name: a", "max_depth: 4"),
        ("brain: {goap: {goals: [{name: a, want: true}]}}", "want", "wants"),
        ("tasks: {rest: {parameters: {time: null}, wait: time}}", "wait", "wiat"),
        ("tasks: {rest: {parameters: {time: 1}, sequence: [{wait: time}]}}", "wait", "wiat"),
    ],
)
def test_the_schema_and_the_loader_agree_on_a_typo(good, old, new):
    good = f"kind: guard\n{good}"
    assert complaints(good) == []
    gp.World().load(parsed(good))
    bad = good.replace(old, new)
    assert complaints(bad)
    with pytest.raises(gp.DefinitionError):
        gp.World().load(parsed(bad))


@pytest.mark.parametrize(
    ("good", "old", "new"),
    [
        ("{scenario: a, spawn: [{kind: b, count: 2}]}", "2", "-2"),
        ("{scenario: a, map: {file: a.tmx, walls: Rocks}}", "walls", "wall"),
        ("{scenario: a, map: {file: a.tmx, y_up: true}}", "y_up: true", "text: a"),
        ("{kinds: [a.yaml, {kind: b, tags: c}]}", "tags", "tag"),
        ("{action_set: a, actions: [{name: b, priority: 2}]}", "priority", "prority"),
        ("{parameters: {time: 1}, wait: time}", "parameters", "params"),
        ("[{wait: 1}]", "wait", "wiat"),
    ],
)
def test_each_category_of_file_is_checked(good, old, new):
    assert complaints(good) == []
    assert complaints(good.replace(old, new))


def test_a_typo_deep_in_a_tree_is_found_once_and_in_its_place():
    (found,) = complaints("brain: " + "{sequence: [{wait: 1}, " * 20 + "{wait: 1, nam: a}" + "]}" * 20)
    assert found.startswith("$.brain" + ".sequence[1]" * 20 + ":")
    assert "'nam'" in found
