"""Runs on a Dask cluster. Each of its threads hands its runs to the same kind of process as a local sweep."""

from __future__ import annotations

import logging
import pickle
import threading
import time
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from gumption.core.errors import GumptionError, UsageError, log
from gumption.sweeps.job import Job, Run
from gumption.sweeps.worker import Workers

_CONNECT_SECONDS, _IDLE_SECONDS = 10, 60

# On a Dask worker, the processes of each sweep that is under way.
_sweeps: dict[str, Workers] = {}
_finished: set[str] = set()
_lock = threading.Lock()


def run_on_cluster(job: Job, runs: Sequence[Run], timeout: float | None, address: str) -> Generator[Run]:
    """Gives the runs as they finish. Dask reassigns a lost worker's runs."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UsageError("a scheduler needs Dask. Install it with: pip install distributed") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    sweep = uuid.uuid4().hex
    futures: dict[Any, Run] = {}
    try:
        if not client.nthreads():
            log.warning("The scheduler has no workers yet. The sweep waits for one.")
        # Sent as a task, since scattered data would be lost with the worker that held it.
        packed = client.submit(bytes, pickle.dumps(job), key=f"job-{sweep}")
        for number, run in enumerate(runs):
            key = f"run-{sweep}-{number}"
            futures[client.submit(_perform, sweep, packed, timeout, pickle.dumps(run), key=key)] = run
        for future in distributed.as_completed(list(futures), loop=client.loop):
            run = futures.pop(future)
            try:
                run = pickle.loads(future.result())
            except (CancelledError, distributed.comm.CommClosedError):
                raise GumptionError(f"the scheduler at {address} was lost, or cancelled the sweep") from None
            except Exception as error:
                run = replace(run, error=f"the cluster could not run it: {type(error).__name__}: {error}")
            future.release()
            yield run
    finally:
        if client.status == "running" and client.scheduler is not None:
            with suppress(OSError):
                client.cancel(list(futures))
                client.run(_finish, sweep, on_error="ignore")
        # Or else Dask logs the traceback of its attempt to reconnect to a lost scheduler.
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
            client.close()


def _perform(sweep: str, job: bytes, timeout: float | None, run: bytes) -> bytes:
    with _lock:
        if sweep in _finished:
            raise GumptionError("the sweep is over")
        if sweep not in _sweeps:
            _sweeps[sweep] = Workers(pickle.loads(job), timeout)
            threading.Thread(target=_end_when_idle, args=(sweep, _sweeps[sweep]), daemon=True).start()
        workers = _sweeps[sweep]
    return pickle.dumps(workers.perform(pickle.loads(run)))


def _end_when_idle(sweep: str, workers: Workers) -> None:
    """A sweep that was killed never says that it has finished."""
    while sweep in _sweeps:
        time.sleep(_IDLE_SECONDS)
        workers.end_idle()


def _finish(sweep: str) -> None:
    with _lock:
        _finished.add(sweep)
        workers = _sweeps.pop(sweep, None)
    if workers is not None:
        workers.close()
