"""`gumption convert`."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli.check import Dimensions
from gumption.cli.output import AsJson, write_utf8
from gumption.documents.write import dump
from gumption.world.checking import convert_file


def convert(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", readable=False, help="Any file that Gumption reads.")
    ],
    dimensions: Dimensions = 2,
    as_json: AsJson = False,
) -> None:
    """Print a definition in Gumption's own structure, as YAML or JSON."""
    text = dump(convert_file(file, dimensions), "json" if as_json else "yaml")
    if as_json:
        text = re.sub(r"[^\n -~]+", lambda found: json.dumps(found[0])[1:-1], text)
    write_utf8(text)
