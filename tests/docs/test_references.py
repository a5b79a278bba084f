import inspect
import re
import runpy

import pytest
from support import ROOT

import gumption as gp
from gumption.brains.vocabulary import FUNCTIONS, NODE_TYPES
from gumption.cli.app import COMMANDS
from gumption.core.events import EVENT_TYPES

DOCS = ROOT / "docs"
PYTHON = (DOCS / "python.md").read_text("utf-8")
NAMES = PYTHON.partition("## Every public name")[2]
SECTIONS = {"World": ["The world", "Globals"], "Entity": ["Entities"], "Group": ["Groups"]}


def read(name):
    return (DOCS / name).read_text("utf-8")


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


def members(cls):
    inherited = {name for base in cls.__mro__ if "gumption" not in base.__module__ for name in dir(base)}
    return {name for name in [*dir(cls), *inspect.get_annotations(cls)] if name[0] != "_"} - inherited


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(DOCS / "reference.py"))["pages"]().items():
        assert read(name) == text, "Run: python docs/reference.py"


def test_the_references_have_every_node_option_and_function():
    sections = dict(re.findall(r"(?ms)^### `(\w+)`$(.*?)^(?=#)", read("node-reference.md")))
    assert sections.keys() == NODE_TYPES.keys()
    for key, node in NODE_TYPES.items():
        assert re.findall(r"(?m)^\| `(\w+)`", sections[key]) == list(node.options)
    assert set(re.findall(r"(?m)^\| `(\w+)\(", read("function-reference.md"))) == FUNCTIONS.keys()


def test_every_public_name_is_listed():
    errors = PYTHON.partition("## Errors")[2]
    assert set(gp.__all__) - words_in_code(errors) == set()
    listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (`.*?) \|", NAMES)))
    assert set(listed) <= set(gp.__all__)
    assert set(gp.types.__all__) <= words_in_code(NAMES)


@pytest.mark.parametrize("name", [name for name in gp.__all__ if inspect.isclass(getattr(gp, name))])
def test_every_public_member_is_described(name):
    if name in SECTIONS:
        text = "".join(
            PYTHON.partition(f"\n## {title}\n")[2].partition("\n## ")[0] for title in SECTIONS[name]
        )
    else:
        row = "".join(re.findall(rf"(?m)^\|[^|]*`{name}`.*", NAMES))
        pages = re.findall(r"\(([\w-]+\.md)", row)
        text = "".join([NAMES, *map(read, pages)]) if pages else PYTHON
    assert members(getattr(gp, name)) - words_in_code(text) == set()


def test_every_type_of_event_is_described():
    rows = re.findall(r"(?m)^\| (`.*?) \|", PYTHON.partition("## Events")[2].partition("\n## ")[0])
    assert words_in_code(" ".join(rows)) == set(EVENT_TYPES)


def test_every_option_of_a_world_is_described():
    options = re.findall(r"(?m)^\| (`.*?) \|", PYTHON.partition("| Call |")[0])
    assert words_in_code(" ".join(options)) == inspect.signature(gp.World).parameters.keys()


def test_every_command_is_listed():
    assert set(re.findall(r"(?m)^\| `gumption (\w+)", read("command-line.md"))) == set(COMMANDS)
