"""Finds every entry point, compiles those that the cache lacks on all cores, and links the extension."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import xxhash
from filelock import FileLock

from gumption.native.clone import PACKAGE, cache_folder
from gumption.native.compiler import linker
from gumption.native.compiler.fingerprint import fingerprint
from gumption.native.compiler.targets import Target
from gumption.native.kernel import ENTRY_POINTS, KernelSource

_HERE = Path(__file__).parent
_MOST_PROCESSES = (
    4  # With more, the wait is for the largest kernel, and each takes some hundreds of megabytes.
)


class Job(NamedTuple):
    """One entry point: the file for its IR, which all targets share, and an object file for each processor."""

    name: str
    ir: Path
    objects: tuple[Path, ...]

    @property
    def is_done(self) -> bool:
        return all(path.exists() for path in self.objects)


@cache
def entry_points() -> dict[str, KernelSource]:
    for file in sorted(PACKAGE.rglob("*.py")):
        if b"\n@kernel" in file.read_bytes():
            import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))
    return dict(sorted((source.name, source) for source in ENTRY_POINTS.values()))


def build(sources: Mapping[str, KernelSource], target: Target, bounds: bool) -> Path:
    (folder := cache_folder()).mkdir(parents=True, exist_ok=True)
    front = repr(
        (
            bounds,
            metadata.version("numba"),
            _hash_of(
                "frontend.py",
                "calling.py",
                "builtins.py",
                "struct_access.py",
                "struct_types.py",
                "fast_compile.py",
            ),
        )
    )
    back = _hash_of("backend.py", "targets.py")
    jobs = []
    for name, source in sources.items():
        stem = f"{source.function.__name__}-{fingerprint(source, front)}"
        objects = (folder / f"{stem}-{back}-{target.name}-{cpu}.o" for cpu in target.processors)
        jobs.append(Job(name, folder / f"{stem}.bc", tuple(objects)))
    runtime = _hash_of("linker.py", *sorted(path.name for path in _HERE.glob("*.[ch]")))
    key = xxhash.xxh3_128_hexdigest(repr((runtime, [job.objects[0].name for job in jobs])).encode())
    built = folder / f"{key}-{target.file_name}"
    if not built.exists():
        _compile_all([job for job in jobs if not job.is_done], sources, target, bounds)
        write_whole(built, linker.link(target, {job.name: job.objects for job in jobs}))
    return built


def _compile_all(
    jobs: Sequence[Job], sources: Mapping[str, KernelSource], target: Target, bounds: bool
) -> None:
    # A module's kernels share helpers, so they stay together. Small modules come last, to even out the end.
    modules: dict[str, list[Job]] = {}
    for job in jobs:
        modules.setdefault(job.name.rpartition(".")[0], []).append(job)
    batches = sorted(modules.values(), key=lambda batch: -_size_of(sources[batch[0].name]))
    if jobs:
        print(f"Compiling {len(jobs)} of Gumption's kernels for {target.name}.", file=sys.stderr)
    if (processes := min(len(batches), os.cpu_count() or 1, _MOST_PROCESSES)) < 2:
        _compile(jobs, target, bounds, sources)
        return
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        list(pool.map(partial(_compile, target=target, bounds=bounds), batches))


def _compile(
    jobs: Sequence[Job], target: Target, bounds: bool, sources: Mapping[str, KernelSource] | None = None
) -> None:
    for job in jobs:
        from gumption.native.compiler import backend

        with FileLock(job.ir.with_suffix(".lock")):  # Another build may be at the same kernel.
            if not job.ir.exists():
                from gumption.native.compiler import frontend

                source = (sources := sources or entry_points())[job.name]
                write_whole(job.ir, frontend.bitcode_of(source, bounds))
            for build_number, path in enumerate(job.objects):
                if not path.exists():
                    write_whole(path, backend.object_of(job.ir.read_bytes(), target, build_number))


def write_whole(path: Path, content: bytes) -> None:
    """Another process sees all of the file or none."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


def _hash_of(*names: str) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join((_HERE / name).read_bytes() for name in names))


def _size_of(source: KernelSource) -> int:
    return os.path.getsize(source.function.__code__.co_filename)
