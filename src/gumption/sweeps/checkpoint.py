"""The finished runs of a sweep, on disk: a line of JSON that names the job, then a line for each run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from gumption.core.errors import UsageError
from gumption.sweeps.job import Job, Run

_OPENING = b'{"gumption_sweep": '


class Checkpoint:
    """A line that was cut off or damaged is skipped, and so its run is done again."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path = path
        self.runs: dict[str, Run] = {}
        head = _OPENING + f'"{job.fingerprint()}"}}\n'.encode()
        with self._blamed():
            if path.exists() and not path.is_file():
                raise UsageError(f"the checkpoint {path} is not an ordinary file")
            data = path.read_bytes() if path.exists() else b""
        if head.startswith(data):
            self._append(head[len(data) :])
            return
        if not data.startswith(_OPENING):
            raise UsageError(f"{path} is not a sweep's checkpoint, and was left as it is. Name another file.")
        if not data.startswith(head.rstrip()):
            raise UsageError(
                f"the checkpoint {path} is of a sweep with other files, measures or ticks, or of another release. "
                "Delete it, or name another file."
            )
        for line in data.splitlines()[1:]:
            with suppress(ValueError, RecursionError, msgspec.MsgspecError):
                run = msgspec.convert(json.loads(line), Run)
                if run.measures.keys() == job.measures.keys():
                    self.runs[run.key] = run
        self._append(b"" if data.endswith(b"\n") else b"\n")

    def add(self, run: Run) -> None:
        """A run that failed is left out, to be tried again."""
        if run.error is None:
            self._append(json.dumps(asdict(run)).encode() + b"\n")

    def _append(self, data: bytes) -> None:
        with self._blamed(), self.path.open("ab") as file:
            file.write(data)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(f"cannot use the checkpoint {self.path}: {error.strerror}") from None
