"""Races a workload under the present source and under release 0.1.0, which take turns in two processes."""

import gc
import hashlib
import importlib
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, redirect_stdout
from itertools import islice, repeat
from typing import Any, NamedTuple

import gumption as gp
from benchmarks import released
from benchmarks.harness import Inputs, Side, agree, faster, seconds

ROUNDS = 10  # After one that warms up.


class Trial(NamedTuple):
    """Results are not `compared` where a corrected result gives the two releases different courses."""

    side: Side
    inputs: Iterable[Inputs] = repeat({})
    compared: bool = True


class Repeated:
    """Any piece of work, whose result is what it returns."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._work = work

    def feed(self, inputs: Inputs) -> None:
        pass

    def tick(self) -> None:
        self._result = self._work()

    def result(self) -> Any:
        return self._result


def scene(world: gp.World, settling_ticks: int = 0) -> Trial:
    """A demo, which is given no inputs. Its bodies and claims do not act as they did in 0.1.0."""
    world.step(settling_ticks)
    return Trial(Repeated(world.step), compared=False)


class Race:
    """Use it in a `with`. A workload is a function that gives a `Trial`, in a module that 0.1.0 can import."""

    def __enter__(self) -> "Race":
        self._stack = ExitStack()
        self._processes = [
            self._stack.enter_context(released.start(source, "-m", __name__))
            for source in (released.PRESENT, released.release())
        ]
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def line(
        self,
        work: str,
        goal: float,
        block: int,
        workload: Callable[..., Trial],
        *arguments: Any,
        mean: bool = False,
    ) -> str:
        """A time is the median tick, or with `mean` the mean, for work that differs much from tick to tick."""
        times: list[list[float]] = [[], []]
        for process in self._processes:
            compared = _ask(process, [workload.__module__, workload.__name__, arguments])
        for _ in range(1 + ROUNDS):
            answers = [_ask(process, block) for process in self._processes]
            if compared:
                agree(answers[0][1], answers[1][1], f"the present source and {released.VERSION} for {work}")
            for taken, (more, _) in zip(times, answers, strict=True):
                taken += more
        ours, theirs = ((statistics.mean if mean else statistics.median)(taken[block:]) for taken in times)
        return faster(work, ours, released.VERSION, theirs, goal) + (
            "" if compared else "  (results not compared)"
        )


def _ask(process: subprocess.Popen, request: Any) -> Any:
    print(json.dumps(request), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def _answers(requests: Iterable[Any]) -> Iterator[Any]:
    """A request names a workload, or is how many ticks of it to time."""
    for request in requests:
        if isinstance(request, list):
            module, name, arguments = request
            side, inputs, compared = getattr(importlib.import_module(module), name)(*arguments)
            frames = iter(inputs)
            gc.collect()
            yield compared
            continue
        times = []
        for frame in list(islice(frames, request)):
            side.feed(frame)
            times.append(seconds(side.tick))
        yield times, compared and hashlib.sha256(repr(side.result()).encode()).hexdigest()


if __name__ == "__main__":
    output = sys.stdout
    with redirect_stdout(sys.stderr):
        for answer in _answers(map(json.loads, sys.stdin)):
            print(json.dumps(answer), file=output, flush=True)
