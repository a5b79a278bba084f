"""Named kinds of ground, and an agent's own prices for them and for links."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.native.arrays import Floats

# By name, in order. It stands for the map as one kind of agent sees it, so it is a key of caches.
Prices: TypeAlias = tuple[tuple[str, float], ...]

# Between these, the cost of the longest path neither overflows nor vanishes.
LEAST_COST, GREATEST_COST = 1e-30, 1e30
_MOST_TERRAINS = 256
_LONGEST_NAME = 64  # In bytes.


class Terrain(NamedTuple):
    """A named type of ground.

    `cost` is that of a unit of distance, and 0 is impassable. `opaque` ground blocks sight.
    """

    name: str
    cost: float = 1.0
    opaque: bool = False


BUILT_IN = (Terrain("floor"), Terrain("wall", 0.0, True), Terrain("air", 0.0), Terrain("ladder", 0.0))
FLOOR, WALL, AIR, LADDER = range(len(BUILT_IN))


class Terrains:
    """A map's terrains by number, the built-in ones first. `numbers` has that of each key of the legend."""

    def __init__(self, legend: Any = None) -> None:
        self.all = list(BUILT_IN)
        self.numbers: dict[Any, int] = {}
        if legend is not None and not isinstance(legend, Mapping):
            example = '{"~": {"name": "water", "cost": 0, "opaque": False}}'
            raise UsageError(f"terrain must be a mapping such as {example}, not {reprlib.repr(legend)}")
        declared: dict[str, Terrain] = {}
        # A bare name may refer to a terrain that another key describes.
        for key, given in sorted((legend or {}).items(), key=lambda item: isinstance(item[1], str)):
            if isinstance(given, str):
                self.numbers[key] = self.number_of(given, f"terrain {key!r}: ")
                continue
            terrain = _checked_terrain(key, given)
            if declared.setdefault(terrain.name, terrain) != terrain:
                raise UsageError(f'terrain {key!r}: "{terrain.name}" is described twice, in different ways')
            if terrain.name in ("floor", "wall") and terrain not in BUILT_IN:
                raise UsageError(
                    f'terrain {key!r}: "{terrain.name}" is built in, so give this one another name'
                )
            names = self.names
            number = self.numbers[key] = names.index(terrain.name) if terrain.name in names else len(names)
            self.all[number : number + 1] = [terrain]
            if len(self.all) > _MOST_TERRAINS:
                raise UsageError(f"a map has at most {_MOST_TERRAINS - len(BUILT_IN)} terrains of its own")

    @property
    def names(self) -> list[str]:
        return [terrain.name for terrain in self.all]

    def number_of(self, name: str, where: str = "") -> int:
        if name not in (names := self.names):
            raise UsageError(f"{where}there is no terrain {name!r}. {suggest(name, names, 'The map has')}")
        return names.index(name)

    def costs(self, prices: Prices = ()) -> Floats:
        own = dict(prices)
        return np.array([own.get(terrain.name, terrain.cost) for terrain in self.all])

    def relevant(self, prices: Prices) -> Prices:
        """Those that change what some ground costs. A price for `floor` replaces the costs of its cells."""
        usual = {terrain.name: terrain.cost for terrain in self.all}
        return tuple(
            (name, cost) for name, cost in prices if usual.get(name, cost) != cost or name == "floor"
        )


def checked_name(name: Any, what: str) -> str:
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name.encode()) <= _LONGEST_NAME):
        raise UsageError(
            f"{what} must be a line of text of 1 to {_LONGEST_NAME} bytes, not {reprlib.repr(name)}"
        )
    return name


def checked_flag(flag: Any, what: str) -> bool:
    if not isinstance(flag, bool | np.bool_):
        raise UsageError(f"{what} must be True or False, not {reprlib.repr(flag)}")
    return bool(flag)


def checked_price(cost: Any, what: str) -> float:
    """Infinity is 0, as it is in a grid's cells."""
    if not isinstance(cost, int | float | np.number) or not (
        cost in (0, math.inf) or LEAST_COST <= cost <= GREATEST_COST
    ):
        raise UsageError(f"{what} must be a number above 0, or 0 for impassable, not {reprlib.repr(cost)}")
    return 0.0 if cost == math.inf else float(cost)


def checked_prices(costs: Any, known: Collection[str]) -> Prices:
    if not isinstance(costs, Mapping):
        raise UsageError(f'costs must be a mapping such as {{"water": 2}}, not {reprlib.repr(costs)}')
    for name in costs:
        if name not in known:
            hint = suggest(name, known, "The map has")
            raise UsageError(f"costs names {name!r}, which is no terrain or type of link. {hint}")
    return tuple(sorted((name, checked_price(cost, f'the cost of "{name}"')) for name, cost in costs.items()))


def _checked_terrain(key: Any, given: Any) -> Terrain:
    where, given = f"terrain {key!r}", given._asdict() if isinstance(given, Terrain) else given
    if not isinstance(given, Mapping):
        raise UsageError(
            f"{where} must be a name, or have a name, cost and opaque, not {reprlib.repr(given)}"
        )
    for option in given:
        if option not in Terrain._fields:
            raise UsageError(f"{where} has no option {option!r}. {suggest(option, Terrain._fields)}")
    if "name" not in given and not (isinstance(key, str) and len(key) > 1):
        raise UsageError(f"{where} needs a name")
    name = checked_name(given.get("name", key), f"the name of {where}")
    usual = next((terrain for terrain in BUILT_IN if terrain.name == name), Terrain(name))
    opaque = checked_flag(given.get("opaque", usual.opaque), f"opaque of {where}")
    return Terrain(name, checked_price(given.get("cost", usual.cost), f"the cost of {where}"), opaque)
