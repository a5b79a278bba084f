"""`gumption schema`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from gumption.cli import options
from gumption.cli.arguments import option, require_output
from gumption.cli.output import print_json
from gumption.core.errors import UsageError
from gumption.engine.definitions.schema import json_schema


def schema(
    output: Annotated[
        Path | None, option("--output -o", "FILE.json", "Write it to this file instead.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the JSON Schema of definitions, for completion in an editor.

    ```sh
    gumption schema --output gumption.schema.json
    ```
    """
    if output is None:
        print_json(json_schema())
        return
    require_output("--output", output, ".json")
    try:
        output.write_text(schema_text(), encoding="utf-8", newline="\n")
    except OSError as error:
        raise UsageError(f'cannot write "{output}": {error.strerror}') from None
    if as_json:
        print_json({"ok": True, "file": str(output)})


def schema_text() -> str:
    """On one line, since indented it is over twenty thousand lines, and the file sits in a game's repository."""
    return json.dumps(json_schema(), separators=(",", ":"), allow_nan=False) + "\n"
