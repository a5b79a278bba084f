"""A process that does runs, one at a time, so that a crash or a hang costs only the run that caused it.

It is started afresh, where `multiprocessing` would fork the caller's threads or run the caller's script again.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import IO, Any

from gumption.sweeps.job import Job, Run


class Workers:
    """Any number of threads may call `perform`, and each gets a process to itself."""

    def __init__(self, job: Job, timeout: float | None) -> None:
        self._job, self._timeout = job, timeout
        self._lock = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._busy: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def perform(self, run: Run) -> Run:
        with self._lock:
            if self._closed:
                return replace(run, error="the sweep was stopped")
            is_new = not self._idle
            self._busy.add(process := _start() if is_new else self._idle.pop())
        late, done = threading.Event(), None

        def stop() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(self._timeout or 0, stop)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if is_new:
                _ask(process, self._job)
            if self._timeout is not None:
                timer.start()
            done = _ask(process, run)
        timer.cancel()
        if timer.is_alive():
            timer.join()
        with self._lock:
            self._busy.remove(process)
            if isinstance(done, Run) and not (self._closed or late.is_set()):
                self._idle.append(process)
                return done
        _end(process)
        if late.is_set():
            return done or replace(run, error=f"it was stopped after {self._timeout:g} s")
        return done or replace(run, error=f"its process ended with the code {process.returncode}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
        self.end_idle()

    def end_idle(self) -> None:
        with self._lock:
            while self._idle:
                _end(self._idle.pop())


def _start() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    # In a session of its own, Ctrl-C reaches only the sweep, which then ends its workers.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, start_new_session=True
    )


def _ask(process: subprocess.Popen[bytes], message: Job | Run) -> Any:
    assert process.stdin is not None and process.stdout is not None
    _send(process.stdin, message)
    return pickle.load(process.stdout)


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
    process.wait()


def serve() -> None:
    """The worker's side. It ends as soon as the sweep's end of the pipe closes, even in mid-run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plugin that prints or reads must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    job: Job = pickle.load(requests)
    runs: SimpleQueue[Run] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                runs.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    _send(replies, None)
    while True:
        _send(replies, job.perform(runs.get()))


def run_locally(job: Job, runs: Sequence[Run], timeout: float | None, count: int | None) -> Generator[Run]:
    """Gives the runs as they finish."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers, threads = Workers(job, timeout), ThreadPoolExecutor(count or cores or 1)
    try:
        for future in as_completed([threads.submit(workers.perform, run) for run in runs]):
            yield future.result()
    finally:
        workers.close()
        threads.shutdown(cancel_futures=True)
