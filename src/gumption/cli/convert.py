"""`gumption convert`."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Annotated

from gumption.cli import options
from gumption.cli.arguments import argument, flag
from gumption.cli.output import write_utf8
from gumption.documents.write import dump
from gumption.world.checking import convert_file


def convert(
    file: Annotated[Path, argument("FILE", "A definition, in any format that Gumption reads.")],
    dimensions: options.Dimensions = 2,
    as_json: Annotated[bool, flag("--json", "Print JSON instead of YAML, for errors too.")] = False,
) -> None:
    """Print a definition in Gumption's own structure, as YAML or JSON.

    ```sh
    gumption convert actions.ron > actions.yaml
    gumption convert village.yaml --json > village.json
    ```

    The file is checked first, as by `gumption check`. The output is UTF-8, and loads to the same checksum. Comments
    are lost. A kind that took its name from its file has the name written out. Paths stay as they are, so save the
    output beside the original.
    """
    text = dump(convert_file(file, dimensions), "json" if as_json else "yaml")
    if as_json:
        text = re.sub(r"[^\n -~]+", lambda found: json.dumps(found[0])[1:-1], text)
    write_utf8(text)
