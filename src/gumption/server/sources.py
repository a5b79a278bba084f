"""Definitions and maps as a request gives them: a path, a file's text, or the structure itself."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from gumption.core.errors import UsageError
from gumption.documents import files
from gumption.engine.definitions.reading import Definition
from gumption.navigation.base import Map
from gumption.navigation.files.loading import load_map
from gumption.world.view import view_of
from gumption.world.world import World

_SENT_AS_TEXT = re.compile(r"[\w-]+\.text-[0-9a-f]{12}\.[a-z0-9.]+")


@contextmanager
def definition_from(given: Any, world: World | None = None) -> Iterator[Definition]:
    """Text is read as a file in the folder would be, so its mistakes have lines and its paths work.

    The texts that `world` was loaded from can be read again too.
    """
    loads = () if world is None else view_of(world).catalog.sources
    texts = {
        name: data for load in loads for name, data in load.contents.items() if _SENT_AS_TEXT.fullmatch(name)
    }
    if isinstance(given, dict) and "text" in given:
        if extra := given.keys() - {"text", "format", "name"}:
            raise UsageError(
                f'a definition\'s text goes with `format` and `name`, and not with "{min(extra)}"'
            )
        given, data = _as_file(given["text"], given.get("format", "yaml"), given.get("name", "inline"))
        texts[given] = data
    with files.alongside(texts):
        yield given


def map_from(given: Any) -> Map:
    """The other keys beside `file`, `text` or `cells` are `load_map`'s options."""
    if not isinstance(given, dict):
        return load_map(given)
    options = dict(given)
    if len(keys := options.keys() & {"file", "text", "cells"}) != 1:
        raise UsageError("a map needs one of `file`, `text` and `cells`")
    source = options.pop(keys.pop())
    if "source" in options:
        raise UsageError('a map has no option "source"')
    if "text" not in given:
        return load_map(source, **options)
    name, data = _as_file(source, options.pop("format", "txt"), "map")
    with files.alongside({name: data}):
        return load_map(Path(name), **options)


def _as_file(text: Any, extension: Any, name: Any) -> tuple[str, bytes]:
    if not all(isinstance(part, str) for part in (text, extension, name)):
        raise UsageError("`text`, `format` and `name` must be strings")
    data = text.encode(errors="surrogatepass")
    file = f"{name}.text-{xxhash.xxh3_64_hexdigest(data)[:12]}.{extension.lower().lstrip('.')}"
    if not _SENT_AS_TEXT.fullmatch(file):
        raise UsageError('`format` is an extension such as "yaml", and `name` has letters, digits, - and _')
    return file, data
