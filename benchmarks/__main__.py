"""Run as `python -m benchmarks [WORKLOAD ...]`. The exit code is 1 if two sides disagree on a result."""

import argparse
import importlib
import platform

from benchmarks.harness import Disagreement, Skipped

WORKLOADS = [
    "small_games",
    "game_functions",
    "utility",
    "tree",
    "limit",
    "vectors",
    "big_tree",
    "chart",
    "htn",
    "survivor",
    "goap",
    "weighted_path",
    "navmesh",
    "baking",
    "village",
    "crowd",
    "crowd_quality",
    "stealth",
    "skirmish",
    "colony",
    "rollback",
    "reload",
    "path",
    "orders",
    "maps",
    "server",
    "browser",
    "startup",
    "regressions",
]
# These take minutes, so they run only when they are named.
LONG_WORKLOADS = ["endurance", "soak"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS + LONG_WORKLOADS)
    )
    chosen = parser.parse_args().workloads or WORKLOADS
    if unknown := set(chosen) - {*WORKLOADS, *LONG_WORKLOADS}:
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    agreed = True
    for name in chosen:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__.splitlines()[0]}", flush=True)
        try:
            for line in module.run():
                print(f"  {line}", flush=True)
        except Skipped as reason:
            print(f"  skipped: {reason}")
        except Disagreement as error:
            agreed = False
            print(f"  RESULTS DIFFER: {error}")
    return 0 if agreed else 1


raise SystemExit(main())
