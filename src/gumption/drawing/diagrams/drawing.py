"""Has brains draw themselves, and prepares their text for a diagram language."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from gumption.brains.diagram import Diagram
from gumption.brains.node import Node

_WIDTH = 44


def draw(brains: Mapping[str, Node]) -> Diagram:
    """A frame for each brain, under its title."""
    diagram = Diagram()
    for title, root in brains.items():
        root.draw_as_root(diagram, diagram.box(None, "brain", title))
    return diagram


def shown(lines: Sequence[str], wrap: bool = True) -> Iterator[str]:
    """The lines as they are drawn: control characters spelt out, and long ones wrapped."""
    for line in lines:
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
        if wrap and len(text) > _WIDTH:
            yield from textwrap.wrap(text, _WIDTH, break_on_hyphens=False)
        else:
            yield text
