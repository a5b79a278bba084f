"""Finds the call to a builder in the game's source, so that an error can point at the wrong argument."""

from __future__ import annotations

import ast
import inspect
import linecache
import warnings
from functools import lru_cache
from itertools import islice

from gumption.core.errors import Location, Source
from gumption.documents.built import LocationTree


def call_site(*positional: str) -> LocationTree:
    """Locate the call and its arguments, or only its line if there is no source text.

    `positional` has the key of each positional argument.
    """
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    name = frame.f_code.co_filename
    linecache.checkcache(name)
    source, calls = _parsed(name, "".join(linecache.getlines(name, frame.f_globals)))
    _, end_line, _, end_column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    if (call := calls.get((end_line, end_column))) is None:
        return LocationTree(Location(source, frame.f_lineno, 1))
    parts: dict[str | int, LocationTree] = {
        key: _spot(source, argument) for key, argument in zip(positional, call.args, strict=False)
    }
    for keyword in call.keywords:
        if keyword.arg is not None:
            parts[keyword.arg.removesuffix("_")] = _spot(source, keyword.value, _location(source, keyword))
    return LocationTree(_location(source, call.func), parts)


@lru_cache(maxsize=16)
def _parsed(name: str, text: str) -> tuple[Source, dict[tuple[int | None, int | None], ast.Call]]:
    """Index a file's calls by their end position, which is unique."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):  # The file is being edited.
        nodes = []
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return Source(name, text), {(call.end_lineno, call.end_col_offset): call for call in calls}


def _spot(source: Source, node: ast.expr, key_at: Location | None = None) -> LocationTree:
    parts: dict[str | int, LocationTree] = {}
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant):
                parts[str(key.value)] = _spot(source, value, _location(source, key))
    elif isinstance(node, ast.List | ast.Tuple) and not any(isinstance(x, ast.Starred) for x in node.elts):
        parts = {index: _spot(source, item) for index, item in enumerate(node.elts)}
    return LocationTree(_location(source, node), parts, key_at)


def _location(source: Source, node: ast.expr | ast.keyword) -> Location:
    line = source.lines[node.lineno - 1].encode()  # The parser counts bytes.
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    before, span = (
        part.decode(errors="ignore") for part in (line[: node.col_offset], line[node.col_offset : end])
    )
    return Location(source, node.lineno, len(before) + 1, len(span))
