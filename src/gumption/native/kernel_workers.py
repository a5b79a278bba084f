"""Compiles kernels on several cores. Numba has one lock, so that takes processes.

A worker is a new interpreter that imports only Gumption, never the game's script, and all that it does is fill
the cache. Whatever a worker fails to do, the game's own process does afterwards.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numba

from gumption.native.kernel_cache import cache_folder, is_writable

# With more, the wait is for the largest kernel, and each costs some hundreds of megabytes.
_MOST_PROCESSES = 4
# A `KernelCache.size` that takes about as long to compile as a worker takes to start.
_WORTH_A_PROCESS = 40_000
_PATIENCE_SECONDS = 120.0
_WORKER = f"""
import sys
sys.path[:] = sys.argv[2:]
from gumption.native.kernel import prepare
from {__name__} import work
work(sys.argv[1], prepare)
"""


def compile_together(kernels: Sequence[Any], compile_one: Callable[[Any], object]) -> None:
    """Get some or all of these entry points into the cache, if other cores can help."""
    modules: dict[str, list[Any]] = {}
    for kernel in kernels:
        if kernel.py_func.__module__.startswith("gumption."):
            modules.setdefault(kernel.py_func.__module__, []).append(kernel)
    # A module's kernels share helpers, so they stay together. Small jobs come last, to even out the end.
    jobs = sorted(modules.values(), key=_size, reverse=True)[:256]
    worthwhile = 1 + sum(map(_size, jobs[1:])) // _WORTH_A_PROCESS
    processes = min(numba.config.NUMBA_NUM_THREADS, _MOST_PROCESSES, len(jobs), worthwhile)
    if processes < 2 or not _may_start_workers():
        return
    names = [(job[0].py_func.__module__, [kernel.py_func.__name__ for kernel in job]) for job in jobs]
    command = [sys.executable, "-c", _WORKER, json.dumps(names), *map(str, sys.path)]
    with ExitStack() as stack, suppress(OSError, subprocess.TimeoutExpired):
        # The queue is a pipe with a byte for each job, since only one reader can get any byte.
        queue, inlet = os.pipe()
        stack.callback(os.close, queue)
        with open(inlet, "wb") as file:
            file.write(bytes(range(len(jobs))))
        workers = [_start(command, queue, stack) for _ in range(processes - 1)]
        for index in _take(queue):
            for kernel in jobs[index]:
                compile_one(kernel)
        for worker in workers:
            worker.wait(_PATIENCE_SECONDS)


def work(jobs: str, prepare: Callable[[list[Any]], None]) -> None:
    listed = json.loads(jobs)
    for index in _take(sys.stdin.fileno()):
        module, names = listed[index]
        for name in names:
            prepare([getattr(import_module(module), name, None)])
    os._exit(0)  # Taking Numba's objects apart would keep the game waiting.


def _take(queue: int) -> Iterator[int]:
    while byte := os.read(queue, 1):
        yield byte[0]


def _size(job: list[Any]) -> int:
    return sum(kernel._cache.size for kernel in job)


def _may_start_workers() -> bool:
    """In a frozen game, or a program that embeds Python, `sys.executable` would start that program again."""
    frozen = getattr(sys, "frozen", False) or "__compiled__" in globals()
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    in_a_pool = multiprocessing.parent_process() is not None
    return is_python and not frozen and not in_a_pool and is_writable(cache_folder())


def _start(command: list[str], queue: int, stack: ExitStack) -> subprocess.Popen[bytes]:
    worker = subprocess.Popen(
        command,
        stdin=queue,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    stack.enter_context(worker)
    stack.callback(worker.kill)
    return worker
