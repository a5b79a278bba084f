"""`gumption check`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from gumption.cli.output import AsJson, counted, print_json, print_text
from gumption.core.errors import printable
from gumption.world.checking import CheckReport, check_file

Dimensions = Annotated[
    int,
    typer.Option(
        "--dimensions",
        min=2,
        max=3,
        metavar="N",
        help="Of the world that will load it. A scenario has its own.",
    ),
]


def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", readable=False, help="Scenarios, kinds, action sets or subtrees."),
    ],
    dimensions: Dimensions = 2,
    as_json: AsJson = False,
) -> None:
    """Find the mistakes in files, and list what the game must supply."""
    results = []
    for path in files:
        report = check_file(path, dimensions)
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
