import json
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

import gumption as gp

# Even with no dashboard, Dask serves a few pages, and would do so on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """Starts one of Dask's programs in an empty folder."""
    started = []

    def start(program, *arguments, **env):
        (folder := tmp_path / f"{program}{len(started)}").mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK]
        env = os.environ | env | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        started.append(subprocess.Popen(command, cwd=folder, env=env))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def address_in(file):
    for _ in range(1200):
        try:
            return json.loads(file.read_text())["address"]
        except (OSError, ValueError):
            time.sleep(0.05)
    pytest.fail("the scheduler did not start")


def test_a_cluster_that_loses_a_worker_and_has_no_files_gives_the_local_results(dask, camp, tmp_path):
    from distributed import Client

    file, stuck = tmp_path / "scheduler.json", tmp_path / "stuck"
    dask("scheduler", "--port", "0", "--scheduler-file", file)
    worker = ["worker", "--scheduler-file", file, "--nthreads", "1", "--no-nanny"]
    # No run ends until this worker is in the middle of one.
    doomed = dask(*worker, HANG_AFTER_MAKING=str(stuck))
    dask(*worker, WAIT_FOR=str(stuck))
    options = {
        "vary": {"guard.hp": [10, 20, 30]},
        "measure": ["mean(guard, hp * luck)", "globals.shots", "events(fired) > 0"],
        "plugins": ["rules.py"],
        "seeds": [99, 100, 101, 102],
        "ticks": 30,
    }
    local = gp.sweep("camp.yaml", **options, workers=1)
    with Client(address := address_in(file)) as client:
        client.wait_for_workers(2, timeout=60)

    def interfere(done, total):
        if done == 0:
            for path in camp.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif done == 1:
            assert stuck.exists()
            doomed.kill()

    remote = gp.sweep("camp.yaml", **options, scheduler=address, timeout=60, progress=interfere)
    assert doomed.poll() is not None
    assert [run.seed for run in remote.failures] == [102] * 3
    assert remote.as_data() == local.as_data()


def test_a_scheduler_that_does_not_answer_is_a_message(monkeypatch):
    monkeypatch.setattr("gumption.sweeps.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(gp.UsageError, match="cannot reach a Dask scheduler"):
            gp.sweep("camp.yaml", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_dask_its_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(gp.UsageError, match="pip install distributed"):
        gp.sweep("camp.yaml", scheduler="unused")
