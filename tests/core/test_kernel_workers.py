import os
import subprocess
import sys

import pytest

# There is no `__main__` guard, so a worker that imported this would print twice, or never end.
GAME = """
import sys
from gumption.core import commit, rows
from gumption.native import kernel_workers
from gumption.native.kernel import prepare

kernel_workers._WORTH_A_PROCESS = 1
started = []
sys.addaudithook(lambda event, _: started.append(1) if event == "subprocess.Popen" else None)
{before}
kernels = [rows.fill_rows, commit.apply_writes]
prepare(kernels)
assert all(len(kernel.signatures) == 1 for kernel in kernels)
print(len(started), "started,", sum(len(kernel.stats.cache_hits) for kernel in kernels), "loaded")
"""
# The game's process takes no job from the queue, as if the workers were always quicker.
IDLE = "kernel_workers._take = lambda queue: ()\n"


@pytest.fixture
def play(tmp_path):
    def play(before="", cores=2):
        script = tmp_path / "game.py"
        script.write_text(GAME.format(before=before))
        settings = os.environ | {"GUMPTION_CACHE": str(tmp_path / "cache"), "NUMBA_NUM_THREADS": str(cores)}
        done = subprocess.run([sys.executable, script], env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return play


def test_the_game_loads_what_a_worker_compiled_and_a_warm_start_has_no_worker(play):
    assert play(IDLE) == "1 started, 2 loaded"
    assert play() == "0 started, 2 loaded"


@pytest.mark.parametrize(
    "trouble",
    ["kernel_workers._WORKER = 'import os; os.read(0, 9); os._exit(1)'", "sys.executable += '-is-gone'"],
    ids=["dies with its jobs", "cannot start"],
)
def test_the_game_compiles_what_a_worker_did_not(play, trouble):
    assert play(IDLE + trouble) == "1 started, 0 loaded"


@pytest.mark.parametrize(
    "host", ["sys.frozen = True", "sys.executable = 'game.exe'"], ids=["frozen", "embedded"]
)
def test_a_program_that_is_not_python_is_never_started_again(play, host):
    assert play(host) == "0 started, 0 loaded"


def test_an_unwritable_cache_has_no_use_for_workers(play, tmp_path):
    (tmp_path / "cache").write_text("A file in the folder's place stops even the superuser.")
    assert play() == "0 started, 0 loaded"


def test_one_core_means_one_process(play):
    assert play(cores=1) == "0 started, 0 loaded"
