"""`gumption graph`."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from gumption.brains.node import Node
from gumption.cli import options
from gumption.cli.arguments import argument, option
from gumption.cli.output import print_json, write_utf8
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
        Path, argument("FILE", "A definition in any format that Gumption reads, or the name of a demo.")
    ],
    kind: Annotated[str | None, option("--kind", "NAME", "Draw only this kind's brain.")] = None,
    language: Annotated[
        Format,
        option("--format", "mermaid|dot", "Use `dot`, for Graphviz, if a brain is too large for Mermaid."),
    ] = Format.MERMAID,
    dimensions: options.Dimensions = 2,
    as_json: options.AsJson = False,
) -> None:
    """Print a brain as a Mermaid or DOT diagram.

    ```sh
    gumption graph guard.yaml > guard.mmd
    gumption graph village --kind villager --format dot | dot -Tsvg > villager.svg
    ```

    The file is checked first, as by `gumption check`. The output is UTF-8, with every `use` written out. Names stay
    text whatever characters they hold, and control characters are spelt out.

    - A node stands above its children, whose edges are numbered in order.
    - A utility action shows its name, where it comes from and what it scores. The offers in a kind's file are drawn
      as "any agent" would see them.
    - A state with children is a frame, and a region is a dashed one. A dot points at the initial state. A dashed box
      with the frame's name holds its details, and takes the transitions between it and its own children.
    - A transition reads `trigger [guard] / run`. One without a target is marked `stay`.
    - A hook that is a single node is written in its state. A larger one hangs from a dashed edge.

    The JSON has `ok`, `format`, `text` (the diagram), `boxes` and `edges`. A box has `id`, `role`, `lines` and the
    `boxes` inside it. Its role is `brain`, `node`, `action`, `chart`, `region`, `state`, `final`, `pseudo`, `start`
    or `junction`. An edge has `from`, `to`, `lines` and a `role`: `child`, `transition` or `hook`.
    """
    diagram = draw(_brains(options.file_or_demo(file), kind, dimensions))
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
