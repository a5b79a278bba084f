import json
import subprocess
import sys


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
