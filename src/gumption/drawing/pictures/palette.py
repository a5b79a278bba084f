"""The colours of terrains and links, for pictures and for the inspector."""

from __future__ import annotations

import colorsys
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from gumption.navigation.terrain import Terrain

Colour: TypeAlias = tuple[int, int, int]

WALL, FLOOR = (52, 58, 70), (240, 238, 230)
OBSTACLE, LOWER, HIGHER = (176, 122, 70), (96, 108, 132), (150, 128, 100)

# By the words of a terrain's name.
_NATURAL: dict[str, Colour] = {
    "water river lake sea ocean pond pool moat stream": (112, 172, 226),
    "ford shallow": (172, 214, 232),
    "grass meadow field lawn plain": (166, 208, 130),
    "forest wood tree bush hedge jungle": (88, 152, 98),
    "swamp marsh bog": (136, 156, 116),
    "mud dirt earth": (146, 116, 92),
    "sand desert beach dune": (236, 214, 150),
    "road path trail street": (212, 198, 178),
    "bridge plank door gate crate": (210, 144, 92),
    "hill rubble gravel": (194, 178, 140),
    "mountain rock stone cliff": (140, 134, 130),
    "lava fire magma spike": (236, 112, 60),
    "ice snow": (214, 240, 246),
    "window glass": (150, 220, 220),
    "smoke fog mist": (190, 190, 200),
    "pit chasm hole void": (104, 88, 118),
    "air sky": (204, 226, 246),
    "ladder rope vine stair": (214, 170, 96),
}
_BY_WORD = {word: colour for words, colour in _NATURAL.items() for word in words.split()}
_LINKS: dict[str, Colour] = {"jump": (150, 90, 210), "drop": (222, 110, 40), "ladder": (150, 104, 40)}
_LEAST_DIFFERENCE = 30  # Summed over red, green and blue.
_TRIES = 24


def terrain_colours(terrains: Iterable[Terrain]) -> dict[str, Colour]:
    """A name such as `deep_water` gets a natural colour, in another shade if that one is taken."""
    found = {"floor": FLOOR, "wall": WALL}
    for terrain in terrains:
        if terrain.name not in found:
            choices = list(itertools.islice(_choices(terrain, len(found)), _TRIES))
            free = (one for one in choices if all(_differ(one, other) for other in found.values()))
            found[terrain.name] = next(free, choices[-1])
    return found


def link_colours(types: Iterable[str]) -> dict[str, Colour]:
    """In order of first appearance, so that a new type changes no other's colour."""
    others = (from_hsv(0.47 + 0.41 * number, 0.85, 0.7) for number in itertools.count())
    return {name: _LINKS.get(name) or next(others) for name in dict.fromkeys(types)}


def at_night(terrain: str, colour: Colour) -> Colour:
    """For a dark background. Air must recede behind the walls, which are lighter there."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in colour))
    return (20, 38, 68) if terrain == "air" else from_hsv(hue, min(1.4 * saturation, 0.85), 0.55 * value)


def shaded(colour: Colour, rise: float) -> Colour:
    """For ground that is `rise` above the floor that is shown, in units of what counts as one floor."""
    return mixed(
        colour, HIGHER if rise > 0 else LOWER, abs(rise) / (abs(rise) + 1.2) if abs(rise) < 1e9 else 1
    )


def mixed(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def _choices(terrain: Terrain, number: int) -> Iterator[Colour]:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", terrain.name)]
    # The last word is the noun: a forest road is a road.
    known = (_BY_WORD.get(word) or _BY_WORD.get(word.removesuffix("s")) for word in reversed(words))
    if natural := next(filter(None, known), None):
        towards = (255, 255, 255) if "shallow" in words else (0, 0, 0)
        first = bool({"deep", "tall", "dense", "shallow"} & set(words[:-1]))
        yield from (mixed(natural, towards, 0.14 * step) for step in range(first, 4))
    saturation, value = (0.4, 0.55) if terrain.opaque else (0.28, 0.9) if terrain.cost else (0.45, 0.8)
    yield from (from_hsv(0.382 * turn, saturation, value) for turn in itertools.count(number))


def _differ(one: Colour, other: Colour) -> bool:
    return sum(abs(a - b) for a, b in zip(one, other, strict=True)) >= _LEAST_DIFFERENCE


def from_hsv(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))
    return red, green, blue
