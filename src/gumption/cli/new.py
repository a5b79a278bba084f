"""`gumption new`."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
from pathlib import Path
from typing import Annotated

from gumption.cli import options
from gumption.cli.arguments import argument
from gumption.cli.output import print_json, print_text
from gumption.cli.schema import schema_text
from gumption.core.errors import UsageError

_STARTER = Path(__file__).parent / "starter"
_COPIED = ("README.md", "game.py", "guard.yaml", "thief.yaml", "world.yaml")


def new(
    name: Annotated[Path, argument("NAME", "A folder that is new, or empty.")],
    as_json: options.AsJson = False,
) -> None:
    """Write a small working project: two brains, a scenario and a game loop.

    ```sh
    gumption new courtyard
    ```

    The JSON has `ok`, `folder` and `files`.
    """
    files = {file: (_STARTER / file).read_text(encoding="utf-8") for file in _COPIED}
    files["gumption.schema.json"] = schema_text()
    try:
        _write(name, files)
    except OSError as error:
        raise UsageError(f'cannot make "{name}": {error.strerror}') from None
    if as_json:
        print_json({"ok": True, "folder": str(name), "files": list(files)})
    else:
        quoted = (
            json.dumps(name.as_posix(), ensure_ascii=False) if os.name == "nt" else shlex.quote(str(name))
        )
        print_text(f"Wrote {', '.join(files)}. Next:\n\n  cd {quoted}\n  python game.py")


def _write(folder: Path, files: dict[str, str]) -> None:
    """All of the files, or none."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f'"{folder}" already exists, and is not an empty folder. Choose another name.')
    with contextlib.ExitStack() as undo:
        for part in [*reversed(folder.parents), folder]:
            if not part.exists():
                part.mkdir()
                undo.callback(part.rmdir)
        for file, text in files.items():
            with (folder / file).open("x", encoding="utf-8", newline="\n") as stream:
                undo.callback((folder / file).unlink)
                stream.write(text)
        undo.pop_all()
