"""Choose the reader for a file. Readers are imported on demand, to keep start-up short."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from gumption.core.collector import collector_paused
from gumption.core.errors import Location, Source, UsageError, mistake, suggest
from gumption.documents.doc import Doc
from gumption.documents.text import normalise, read_source

EXTENSIONS = {".yaml": "yaml", ".yml": "yaml", ".json": "json", ".toml": "toml", ".ron": "ron"}


def read_document(path: str | os.PathLike[str]) -> Doc:
    """Read a file in the syntax that its extension names."""
    source = read_source(path)
    extension = Path(path).suffix.lower()
    if extension not in EXTENSIONS:
        refuse_added_txt(Path(path))
        cause = f'"{extension}" is not a known extension' if extension else "the file has no extension"
        raise mistake(Location(source), f"{cause}, so the syntax is unknown", suggest(extension, EXTENSIONS))
    return parse_document(source, EXTENSIONS[extension])


def refuse_added_txt(path: Path) -> None:
    """Refuse a name like "a.yaml.txt". Notepad and browsers add the ".txt", and Windows hides it."""
    if path.suffix.lower() == ".txt" and Path(path.stem).suffix.lower() in (*EXTENSIONS, ".xml", ".scxml"):
        at = Location(Source(str(path), path=path))
        raise mistake(at, 'the name ends in ".txt", after its real extension', f'Rename it to "{path.stem}".')


@collector_paused()
def parse_document(source: Source, syntax: str) -> Doc:
    """Parse text as "yaml", "json", "toml" or "ron"."""
    if syntax not in EXTENSIONS.values():
        raise UsageError(f'unknown syntax "{syntax}". {suggest(syntax, EXTENSIONS.values())}')
    if (text := normalise(source.text)) != source.text:
        source = replace(source, text=text)
    if text.lstrip().startswith("```"):
        at = Location(source, text.count("\n", 0, text.index("`")) + 1, 1, 3)
        hint = "Remove the lines that start with ```."
        raise mistake(at, "the file starts with a Markdown code fence", hint)
    if syntax == "yaml":
        from gumption.documents.yaml_reader import parse
    elif syntax == "json":
        from gumption.documents.json_reader import parse
    elif syntax == "toml":
        from gumption.documents.toml_reader import parse
    else:
        from gumption.documents.ron_reader import parse
    try:
        return parse(source)
    except RecursionError:
        # The readers stop at MAX_DEPTH, but the caller may have used most of Python's stack already.
        raise mistake(Location(source), "the file nests too deeply to be read", "Flatten it.") from None
