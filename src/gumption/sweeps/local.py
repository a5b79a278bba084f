"""Runs on this machine's cores."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from gumption.sweeps.job import Job, Run
from gumption.sweeps.worker import Workers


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
