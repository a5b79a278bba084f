"""Feeds damaged files to the readers: `python tests/fuzzing/fuzz.py [READER ...] --seconds N`.

A finding is an exception that is not a `GumptionError`, a warning, a crash, a slow refusal, or a world that a
refused file has changed. The file of each finding is kept. `--first CASE --cases 1` runs one case again.
"""

import argparse
import faulthandler
import logging
import multiprocessing
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from fuzzing.readers import READERS, damaged_file

import gumption as gp

SLOW = 3  # Seconds of processor time.
STUCK = 45  # Seconds by the clock, after which the process is ended.
MOST_MEMORY = 3 * 2**30


def run_case(reader, path, slow=SLOW):
    """Whether the file loaded, and the finding if there is one. A finding's first line identifies it."""
    loaded, before, start = False, reader.state(), time.process_time()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            result, loaded = reader.load(path), True
            reader.use(result)
        except gp.GumptionError as error:
            if not loaded and reader.state() != before:
                return loaded, f"a refused file changed the world\n{error}"
            if not loaded and time.process_time() - start > slow:
                return loaded, f"a slow refusal: {str(error)[-60:]}\n{time.process_time() - start:.0f} s"
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            trace = "".join(traceback.format_exception(error, limit=-5, chain=False))
            return (
                loaded,
                f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}\n{trace[:2000]}",
            )
    for one in warned:
        return loaded, f"{one.category.__name__} at {one.filename}:{one.lineno}\n{one.message}"
    return loaded, None


def run_cases(reader, folder, seed, cases, slow=SLOW):
    """Yields each case's file, whether it loaded, and its finding."""
    reader.reset()
    for case in cases:
        suffix, data = damaged_file(reader, Random(f"{seed}/{case}"))
        (path := folder / f"case{case}{suffix}").write_bytes(data)
        loaded, finding = run_case(reader, path, slow)
        yield path, loaded, finding
        if loaded or finding:
            reader.reset()


def _work(name, folder, options, tally):
    """Runs in a process of its own. `tally` holds the cases tried and loaded, the findings, and the seconds."""
    faulthandler.enable()
    logging.disable()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    reader, seen = READERS[name](folder), set()
    cases = range(options.first + int(tally[0]), options.first + options.cases)
    start = time.monotonic() - tally[3]
    faulthandler.dump_traceback_later(STUCK, exit=True)
    for path, loaded, finding in run_cases(reader, folder, options.seed, cases):
        faulthandler.dump_traceback_later(STUCK, exit=True)
        is_new = finding is not None and finding.partition("\n")[0] not in seen
        tally[:] = tally[0] + 1, tally[1] + loaded, tally[2] + is_new, time.monotonic() - start
        if is_new:
            seen.add(finding.partition("\n")[0])
            print(f"{path}: {finding}", flush=True)
        else:
            path.unlink()
        if tally[3] > options.seconds:
            break


def fuzz(name, folder, options):
    """Gives the number of findings. After a crash, a new process carries on with the next case."""
    context = multiprocessing.get_context("spawn")
    tally = context.Array("d", 4, lock=False)
    while tally[3] <= options.seconds and tally[0] < options.cases:
        start, spent = time.monotonic(), tally[3]
        (worker := context.Process(target=_work, args=(name, folder, options, tally))).start()
        worker.join()
        if worker.exitcode:
            print(f"{folder}: case {options.first + tally[0]:.0f} ended the process: {worker.exitcode}")
            tally[:] = tally[0] + 1, tally[1], tally[2] + 1, spent + time.monotonic() - start
    print("{}: {:.0f} cases, {:.0f} loaded, {:.0f} findings, {:.0f} s".format(name, *tally), flush=True)
    return int(tally[2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"any of {', '.join(READERS)}")
    parser.add_argument("--seconds", type=float, default=60, help="for each reader")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--cases", type=int, default=10**9, help="the most cases for each reader")
    options = parser.parse_args()
    if unknown := set(options.readers) - READERS.keys():
        parser.error(f"there is no reader {', '.join(sorted(unknown))}")
    findings = 0
    for name in options.readers or READERS:
        findings += fuzz(name, Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-")), options)
    return int(findings > 0)


if __name__ == "__main__":
    sys.exit(main())
