"""The strip below a picture that says what is in it, and when."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from PIL import Image, ImageDraw

from gumption.drawing.pictures.canvas import caption, font
from gumption.drawing.pictures.palette import FLOOR, Colour

OUTSIDE = (28, 31, 38)
_LEAST_WIDTH, _LINE, _MARGIN, _SWATCH, _TEXT = 480, 22, 12, 12, 14
_DIM = (160, 166, 178)


class LegendEntry(NamedTuple):
    name: str
    note: str
    colour: Colour
    shape: Literal["disc", "square", "cone", "arrow"]


def side_by_side(pictures: Sequence[Image.Image], floors: Sequence[float | None]) -> Image.Image:
    """Pictures of one size, each under the height of its floor. That of a flat map is left as it is."""
    if floors[0] is None:
        return pictures[0]
    columns = columns_for(len(pictures))
    width, height = pictures[0].width, pictures[0].height + _LINE
    whole = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * height), OUTSIDE)
    for number, (picture, floor) in enumerate(zip(pictures, floors, strict=True)):
        x, y = number % columns * width, number // columns * height
        whole.paste(picture, (x, y + _LINE))
        ImageDraw.Draw(whole).text(
            (x + _MARGIN, y + 3), f"height {round(floor or 0, 2) + 0.0:g}", FLOOR, font(_TEXT)
        )
    return whole


def columns_for(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def with_legend(picture: Image.Image, entries: Sequence[LegendEntry], clock: str = "") -> Image.Image:
    """The layout depends only on the names, so that it does not move from frame to frame."""
    face, width = font(_TEXT), max(picture.width, _LEAST_WIDTH)
    places, x, y = (
        [],
        _MARGIN + face.getlength("tick 000,000   0,000.0 s" if clock else ""),
        picture.height + 4,
    )
    for entry in entries:
        room = _SWATCH + face.getlength(caption(entry.name) + (" 00,000 " if entry.note else "      "))
        if x + room > width:
            x, y = _MARGIN, y + _LINE
        places.append((x, y))
        x += room + 14
    whole = Image.new("RGB", (width, y + _LINE + 4), OUTSIDE)
    whole.paste(picture, ((width - picture.width) // 2, 0))
    draw = ImageDraw.Draw(whole)
    draw.text((_MARGIN, picture.height + 4), clock, FLOOR, face)
    for entry, (x, y) in zip(entries, places, strict=True):
        box = (x, y + 3, x + _SWATCH, y + 3 + _SWATCH)
        if entry.shape == "cone":
            draw.polygon([(x, y + 3 + _SWATCH / 2), (box[2], box[1]), box[2:]], entry.colour)
        elif entry.shape == "arrow":
            middle, neck = y + 3 + _SWATCH / 2, x + _SWATCH / 2
            draw.line([(x, middle), (neck, middle)], entry.colour, 3)
            draw.polygon([(neck, middle - 4), (box[2], middle), (neck, middle + 4)], entry.colour)
        else:
            (draw.ellipse if entry.shape == "disc" else draw.rectangle)(box, entry.colour, FLOOR)
        name = caption(entry.name)
        draw.text((x + _SWATCH + 6, y), name, FLOOR, face)
        draw.text((x + _SWATCH + 11 + face.getlength(name), y), entry.note, _DIM, face)
    return whole
