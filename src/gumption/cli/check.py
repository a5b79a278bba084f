"""`gumption check`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli import options
from gumption.cli.arguments import argument, with_options_of
from gumption.cli.map_options import for_file, map_options
from gumption.cli.output import counted, print_json, print_text
from gumption.core.errors import printable
from gumption.world.checking import CheckReport, check_file


@with_options_of(map_options)
def check(
    files: Annotated[
        list[Path], argument("FILE...", "Scenarios, kinds, action sets, subtrees, maps or tilesets.")
    ],
    dimensions: options.Dimensions = 2,
    as_json: options.AsJson = False,
    **reading: Any,
) -> None:
    """Find the mistakes in files, and list what the game must supply.

    It follows the files that they name, reports on every one, and exits with 1 if any has a mistake. It runs no
    tick and no Python of yours.

    ```console
    $ gumption check guard.yaml
    guard.yaml: ok (kind)
      The game must supply:
        the action "shoot" (guard.yaml:4:7)
    ```

    Warnings and needs are not failures. A need is an action, function, fetcher or curve that the game registers.
    For a file that is not a scenario, it may also be a field, tag or action set from another file.

    Tiled's `.json` files are told from definitions by their keys. A map that does not say what is a wall needs
    `walls`, and a warning lists the choices. A 3D level that does not bake with the default sizes gets a warning.
    The options for reading a map apply to the maps among the files, and not to one that a scenario names.

    The JSON has `ok` and `files`. Each file has `file`, `ok`, `category`, `problems`, `warnings` and `needs`. A need
    has `role`, `key`, `file`, `line` and `column`.
    """
    results, given = [], map_options(**reading)
    for path in files:
        report = check_file(path, dimensions, for_file(path, given))
        results.append(_as_data(path, report))
        if not as_json:
            _show(path, report)
    failed = sum(not result["ok"] for result in results)
    if as_json:
        print_json({"ok": not failed, "files": results})
    elif len(files) > 1:
        print_text(f"Checked {len(files):,} files: {failed or 'none'} with mistakes.")
    if failed:
        raise typer.Exit(1)


def _as_data(path: Path, report: CheckReport) -> dict[str, Any]:
    return {
        "file": str(path),
        "ok": not report.problems,
        "category": report.category,
        "problems": [problem.as_data() for problem in report.problems],
        "warnings": [warning.as_data() for warning in report.warnings],
        "needs": [
            {"role": role, "key": key, "file": at.source.name, "line": at.line, "column": at.column}
            for role, key, at in report.needs
        ],
    }


def _show(path: Path, report: CheckReport) -> None:
    for problem in report.problems:
        print_text(str(problem))
    for warning in report.warnings:
        print_text(f"warning: {warning}")
    verdict = counted(len(report.problems), "mistake") if report.problems else f"ok ({report.category})"
    print_text(f"{printable(path)}: {verdict}")
    if report.needs:
        print_text("  The game must supply:")
    for role, key, at in report.needs:
        print_text(printable(f'    the {role} "{key}" ({at})'))
