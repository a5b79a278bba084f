"""Starts a frozen game from two folders as a new player would, and checks its size. `make game` runs it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MEGABYTES = 110


def start(program, frames, cache):
    began = time.perf_counter()
    done = subprocess.run(
        [program, "--headless", "--frames", str(frames)],
        cwd=program.parents[1],
        env=os.environ | {"GUMPTION_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )
    if done.returncode or cache.exists():
        sys.exit(f"{program} failed, or wrote a cache:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began, done.stdout


def main(built):
    size = sum(file.lstat().st_size for file in built.rglob("*") if not file.is_dir())
    print(f"{built} is {size / 1e6:.0f} MB")
    if size > MOST_MEGABYTES * 1e6:
        sys.exit(f"That is over the limit of {MOST_MEGABYTES} MB.")
    plays = set()
    with tempfile.TemporaryDirectory() as scratch:
        for place in "first", "sécond folder":
            program = shutil.copytree(built, Path(scratch, place), symlinks=True) / built.name
            seconds, _ = start(program, 1, Path(scratch, "cache"))
            plays.add(start(program, 1200, Path(scratch, "cache"))[1])
            print(f'From "{place}": the first frame took {seconds:.2f} s')
    if len(plays) != 1:
        sys.exit("The two copies played differently:\n" + "\n".join(plays))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
