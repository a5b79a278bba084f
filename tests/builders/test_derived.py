"""Builders follow the declarations, and the stub follows the builders."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from generators.builders import stub

from gumption import build as b

STUB = Path(b.__file__).with_suffix(".pyi")

NEW_OPTION = """
import inspect
from gumption import build as b
from gumption.brains.vocabulary import NODE_TYPES
from gumption.documents.schemas import Key
from gumption.expressions.syntax import Expression

NODE_TYPES["face"].options["slack"] = Key(Expression(), "The angle that counts as facing.")
assert inspect.signature(b.face).parameters["slack"].annotation == "Expression | None"
assert "slack: The angle that counts as facing." in b.face.__doc__
assert b.face("foe", slack=5) == {"face": "foe", "slack": 5}
assert b.face("foe", slack=print)["slack"].called
"""


def test_an_option_added_to_a_declaration_reaches_its_builder():
    subprocess.run([sys.executable, "-c", NEW_OPTION], check=True)


def test_the_stub_is_current():
    assert STUB.read_text("utf-8") == stub(), "Run: python docs/reference.py"


def test_the_stub_exports_the_public_names():
    nodes = list(ast.walk(ast.parse(STUB.read_text("utf-8"))))
    defined = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
    imported = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(defined + imported) == sorted(b.__all__)


def test_every_builder_is_listed_and_documented():
    assert set(b.__all__) <= set(dir(b))
    assert all(inspect.getdoc(getattr(b, name)) for name in b.__all__)


def test_a_wrong_call_is_refused_by_the_builders_name():
    with pytest.raises(TypeError, match=r"flee\(\) missing .* 'safe'"):
        b.flee("foe")
    with pytest.raises(AttributeError, match="'fle'"):
        b.fle("foe")
