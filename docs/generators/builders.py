"""The builders' type stub."""

import re
import textwrap

from gumption import build
from gumption.build._derived import derive


def _wrapped(opening, items, closing):
    """Fills lines with whole items, which is far shorter than the formatter's one item to a line."""
    joined = ", ".join(item.replace(" ", "\0") for item in items)
    text = opening.replace(" ", "\0") + joined + closing.replace(" ", "\0")
    return textwrap.fill(text, 120, subsequent_indent="    ", break_long_words=False).replace("\0", " ")


def _stub_entry(builder):
    header = _wrapped(f"def {builder.name}(", builder.parameters, f") -> {builder.result.__name__}:")
    about = textwrap.fill(f'"""{builder.about}"""', 120, initial_indent="    ", subsequent_indent="    ")
    return f"{header}\n{about}"


def stub():
    """The text of the builders' stub."""
    functions = [name for name in build.__all__ if name.islower() and name != "types"]
    handwritten = [name for name in functions if getattr(build, name).__module__ != build.__name__]
    builders = [derive(name) for name in functions if name not in handwritten]
    signatures = " ".join(word for one in builders for word in (*one.parameters, one.result.__name__))
    used = set(re.findall(r"\w+", signatures)) & vars(build.types).keys()
    types = sorted(used - {"Any", "Mapping", "Node", "Sequence"})
    lines = [
        "# Made by `python docs/reference.py`. Edit the declarations, not this file.",
        "# ruff: noqa: E501, I001",
        "# fmt: off",
        "from collections.abc import Mapping, Sequence",
        "from typing import Any, Literal, Unpack",
        "from gumption.brains.tree.custom_node import CustomNode",
        "from gumption.build import types as types",
        _wrapped("from gumption.build._handwritten import (", [f"{n} as {n}" for n in handwritten], ")"),
        _wrapped("from gumption.build.types import (", ["Kind as Kind", "Node as Node", *types], ")"),
        "from gumption.core.registry import Action\n",
        *map(_stub_entry, builders),
    ]
    return "\n".join(lines) + "\n"
