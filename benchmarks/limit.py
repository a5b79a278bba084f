"""The tree and utility workloads against hand-written C; the time is for one agent."""

import ctypes
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import FIELDS, Inputs, Ours, Skipped, agree, at_most, duration, race, random_inputs

# The last two change no result: one forbids fused multiply-adds, and the other lets a choice be a blend.
FLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-trapping-math"]


def compiled(folder: str) -> ctypes.CDLL:
    if (compiler := shutil.which(os.environ.get("CC", "cc"))) is None:
        raise Skipped("there is no C compiler; name one in CC")
    library = Path(folder, "limit.so")
    command = [compiler, *FLAGS, "-shared", "-fPIC", Path(__file__).with_suffix(".c"), "-o", library]
    # Gumption's kernel uses the widest vectors, so the C must too. Only compilers for x86 know the option.
    if subprocess.run([*command, "-mprefer-vector-width=512"], capture_output=True).returncode:
        subprocess.run(command, check=True)
    return ctypes.CDLL(str(library))


class HandWritten:
    def __init__(self, function: Any, count: int, outputs: int) -> None:
        stride = (count + 7) // 8 * 8 | 8
        block = np.zeros((len(FIELDS) + outputs) * stride + 8)
        aligned = block[-block.ctypes.data // 8 % 8 :][: len(block) - 8]
        self._columns = aligned.reshape(-1, stride)[:, :count]
        self.outputs = self._columns[len(FIELDS) :]
        function.restype = None
        addresses = (ctypes.c_void_p(column.ctypes.data) for column in self._columns)
        self.tick = partial(function, ctypes.c_size_t(count), *addresses)

    def feed(self, inputs: Inputs) -> None:
        for column, name in zip(self._columns, FIELDS, strict=False):
            column[:] = inputs[name]

    def result(self) -> list[int]:
        return self.outputs[0].astype(int).tolist()


def run() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        library = compiled(folder)
    for name, outputs in (("tree", 1), ("utility", 2)):
        count = 100_000
        ours, theirs = Ours(f"{name}.yaml", count), HandWritten(getattr(library, name), count, outputs)
        times = race({"ours": ours, "C": theirs}, random_inputs(count, 60))
        if name == "utility":
            scores = [decision.score for decision in ours.crowd.decide()]
            agree(scores, theirs.outputs[1].tolist(), "the scores of Gumption and C")
        detail = " / ".join(duration(taken / count) for taken in times.values())
        yield at_most(f"{name}, {count:,} agents, over C", times["ours"] / times["C"], 3, detail=detail)
