import inspect
import re

import pytest
import reference
import typer
from generators.python import docstring
from support import ROOT

import gumption as gp
from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.cli.app import COMMANDS, build_app
from gumption.core.events import EVENT_TYPES

DOCS = ROOT / "docs"
PYTHON = (DOCS / "python.md").read_text("utf-8")
ENTRIES = dict(re.findall(r"(?ms)^### `gp\.(\w+)`$(.*?)(?=^#|\Z)", PYTHON))


def read(name):
    return (DOCS / name).read_text("utf-8")


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


def members(cls):
    inherited = {name for base in cls.__mro__ if "gumption" not in base.__module__ for name in dir(base)}
    return {name for name in [*dir(cls), *inspect.get_annotations(cls)] if name[0] != "_"} - inherited


def test_the_generated_pages_are_current():
    for name, text in reference.pages().items():
        assert read(name) == text, "Run: python docs/reference.py"


def test_the_references_have_every_node_option_and_function():
    sections = dict(re.findall(r"(?ms)^### `(\w+)`$(.*?)^(?=#)", read("node-reference.md")))
    assert sections.keys() == NODE_TYPES.keys()
    for key, node in NODE_TYPES.items():
        assert re.findall(r"(?m)^\| `(\w+)`", sections[key]) == list(node.options)
    assert set(re.findall(r"(?m)^\| `(\w+)\(", read("function-reference.md"))) == FUNCTIONS.keys()


def test_every_public_name_is_listed():
    assert set(re.findall(r"(?m)^(?:### |\| )`gp\.(\w+)", PYTHON)) | {"types", *gp.Status.__members__} == set(
        gp.__all__
    )
    assert set(re.findall(r"(?m)^\| `types\.(\w+)`", PYTHON)) == set(gp.types.__all__)


@pytest.mark.parametrize("name", [name for name in gp.__all__ if inspect.isclass(getattr(gp, name))])
def test_every_public_member_is_listed(name):
    cls = getattr(gp, name)
    rows = re.findall(rf"(?m)^\| `gp\.{name}`.*", PYTHON)
    text = "".join([*rows, *(ENTRIES.get(base.__name__, "") for base in cls.__mro__)])
    assert members(cls) - words_in_code(text) == set()


def test_every_public_name_has_a_docstring():
    things = [getattr(module, name) for module in (gp, gp.types) for name in module.__all__]
    assert [thing for thing in things if not docstring(thing) and not isinstance(thing, gp.Status)] == []


def test_every_type_of_event_is_described():
    assert words_in_code(" ".join(re.findall(r"(?m)^- (`.*?):", ENTRIES["Event"]))) == set(EVENT_TYPES)


def test_every_option_of_a_world_is_described():
    assert inspect.signature(gp.World).parameters.keys() <= words_in_code(gp.World.__doc__)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_all_its_options_described(name):
    sections = dict(re.findall(r"(?ms)^## (\w+)$(.*?)(?=^## |\Z)", read("command-line.md")))
    assert re.search(rf"(?m)^(\$ )?gumption {name} ", sections[name])
    for parameter in typer.main.get_command(build_app([name])).commands[name].params:
        assert parameter.help
        for flag in parameter.opts if parameter.param_type_name == "option" else ():
            assert re.search(rf"(?m)^\| [^|]*`{flag}[ `]|also takes.*`{flag}`", sections[name]), flag
