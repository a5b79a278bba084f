import json
import subprocess
import sys

PROBE = """
import gc, json, sys
import gumption
{then}
from numba.core.dispatcher import Dispatcher
ready = [item for item in gc.get_objects() if issubclass(type(item), Dispatcher) and item.signatures]
print(json.dumps([len(ready), list(sys.modules)]), file=sys.stderr)
"""


def probe(then=""):
    """How many kernels a new process compiled or loaded, and the modules that it imported."""
    done = subprocess.run([sys.executable, "-c", PROBE.format(then=then)], capture_output=True, check=True)
    kernels, modules = json.loads(done.stderr.splitlines()[-1])
    return kernels, set(modules)


def test_importing_loads_no_command_line_library_and_no_kernel():
    kernels, modules = probe()
    assert kernels == 0
    assert not modules & {"typer", "click", "rich", "ruamel", "gumption.cli"}


def test_a_json_run_loads_kernels_but_not_the_terminal_library():
    kernels, modules = probe("from gumption.cli import main; main(['demo', '--ticks', '0', '--json'])")
    assert kernels > 0
    assert "typer" in modules
    assert not modules & {"rich", "gumption.cli.check"}
