"""`gumption graph`."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gumption.brains.node import Node
from gumption.cli.check import Dimensions
from gumption.cli.output import AsJson, print_json, write_utf8
from gumption.core.errors import DefinitionError, UsageError, printable, suggest
from gumption.drawing.diagrams.dot import write_dot
from gumption.drawing.diagrams.drawing import draw
from gumption.drawing.diagrams.mermaid import write_mermaid
from gumption.world.checking import check_file
from gumption.world.view import view_of


class Format(StrEnum):
    MERMAID = "mermaid"
    DOT = "dot"


def graph(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", readable=False, help="Any file that Gumption reads.")
    ],
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="NAME", help="Draw only this kind's brain.")
    ] = None,
    language: Annotated[Format, typer.Option("--format", help="The diagram language.")] = Format.MERMAID,
    dimensions: Dimensions = 2,
    as_json: AsJson = False,
) -> None:
    """Print a brain as a Mermaid or DOT diagram."""
    diagram = draw(_brains(file, kind, dimensions))
    text = write_dot(diagram) if language is Format.DOT else write_mermaid(diagram)
    if as_json:
        print_json({"ok": True, "format": language.value, "text": text, **diagram.as_data()})
    else:
        write_utf8(text)


def _brains(file: Path, wanted: str | None, dimensions: int) -> dict[str, Node]:
    report = check_file(file, dimensions)
    if report.problems or report.world is None:
        raise DefinitionError(report.problems)
    kinds = view_of(report.world).kinds
    brains = {name: kind.root for name, kind in kinds.items() if kind.root is not None}
    if report.category in ("subtree", "action set"):
        brains = {file.stem: brains.popitem()[1]}
    if wanted is not None and wanted not in brains:
        fault = f'the kind "{wanted}" has no brain' if wanted in kinds else f'there is no kind "{wanted}"'
        raise UsageError(printable(f"{fault} in {file}. {suggest(wanted, brains)}".strip()))
    if not brains:
        raise UsageError(printable(f"{file} has no brain to draw"))
    return brains if wanted is None else {wanted: brains[wanted]}
