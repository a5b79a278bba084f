import json
import subprocess
import sys

import pytest

import gumption as gp


def modules_after(code):
    probe = f"import json, sys, gumption\n{code}\nprint(json.dumps(list(sys.modules)), file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, check=True)
    return set(json.loads(done.stderr.splitlines()[-1]))


def test_importing_loads_no_command_line_library():
    assert not modules_after("") & {"typer", "click", "rich", "ruamel", "gumption.cli"}


def test_a_json_run_loads_neither_a_compiler_nor_the_terminal_library():
    modules = modules_after("from gumption.cli import main; main(['demo', '--ticks', '2', '--json'])")
    assert "typer" in modules
    assert not modules & {"rich", "gumption.cli.check", "numba", "llvmlite", "gumption.native.compiler"}


def test_the_tools_are_listed_but_not_imported_until_they_are_used():
    tools = {"gumption.build", "gumption.inspector", "gumption.sweeps", "gumption.types"}
    assert not modules_after("assert set(gumption.__all__) <= set(dir(gumption))") & tools
    assert modules_after("from gumption import *") >= tools


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'gumption' has no attribute 'swep'"):
        gp.swep  # noqa: B018
