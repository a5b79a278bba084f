"""`gumption schema`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli.output import AsJson, print_json
from gumption.core.errors import UsageError
from gumption.engine.definitions.schema import json_schema


def schema(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="Write it to this .json file instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the JSON Schema of definitions, for completion in an editor."""
    if output is None:
        print_json(json_schema())
        return
    if output.suffix.lower() != ".json":
        raise typer.BadParameter("the name must end in .json", param_hint="--output")
    try:
        output.write_text(schema_text(), encoding="utf-8", newline="\n")
    except OSError as error:
        raise UsageError(f'cannot write "{output}": {error.strerror}') from None
    if as_json:
        print_json({"ok": True, "file": str(output)})


def schema_text() -> str:
    """On one line, since indented it is over twenty thousand lines, and the file sits in a game's repository."""
    return json.dumps(json_schema(), separators=(",", ":"), allow_nan=False) + "\n"
