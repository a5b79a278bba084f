"""What a picture needs to know of a world's entities. Reading it changes nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gumption.core.symbols import symbol
from gumption.engine.simulation import Simulation
from gumption.movement import route
from gumption.movement.body import Body
from gumption.movement.crowd_memory import VIAS
from gumption.native.arrays import Floats, Rows
from gumption.senses import slots

# Between a cone's rays, in degrees.
_RAY_SPACING = 1.5


def drawn_axes(simulation: Simulation) -> tuple[int, ...]:
    """The world's two axes along the ground, and in 3D then the one that is up."""
    world_map, settings = simulation.world_map, simulation.state.settings
    x, y = world_map.axes[:2] if world_map.headroom else settings.ground
    return (x, y) if settings.dimensions == 2 else (x, y, 3 - x - y)


class KindView:
    """A kind's living entities, or some `rows` of them, as they are now.

    `positions`, `facings` and cones are in the ground plane. Other points have the `drawn_axes`.
    """

    def __init__(self, simulation: Simulation, name: str, rows: Rows | None = None) -> None:
        kind, world_map = simulation.definitions.kinds[name], simulation.world_map
        self._simulation, self._kind = simulation, kind
        self._map, self._axes = world_map, drawn_axes(simulation)
        self._rows = kind.table.live if rows is None else rows
        self.ids: list[int] = kind.table.ids(self._rows).astype(np.int64).tolist()
        self.name, self.count = name, len(self._rows)
        self.moves, self.thinks = kind.body is not None, kind.root is not None
        self.radius = kind.body.radius if kind.body else 0.0
        self.places = self._vectors("pos")
        self.positions = np.ascontiguousarray(self.places[:, :2])
        self.facings = self._vectors("facing")[:, :2] if "facing" in kind.layout.fields else None
        record = kind.definition.record
        self.faction: str | None = record["faction"] if record.has("faction") else None
        self.sees = kind.perception is not None and kind.perception.tuning.sight >= 0

    @cached_property
    def _sight(self) -> Floats:
        """A row of ranges and one of cones."""
        senses = self._kind.perception
        return senses.acuity.of(self._rows)[:2] if senses and self.sees else np.zeros((2, self.count))

    @property
    def sight_range(self) -> float:
        """The longest."""
        return float(self._sight[0].max(initial=0.0))

    @property
    def sight_cone(self) -> float:
        """The widest."""
        return float(self._sight[1].max(initial=0.0))

    def factions(self) -> set[str]:
        return self._kind.factions()

    def are_of(self, faction: str) -> np.ndarray:
        cells = self._kind.layout.fields.get("faction")
        if cells is None or not cells.type.is_text:
            return np.zeros(self.count, np.bool_)
        return np.equal(self._read([cells.column])[:, 0], symbol(faction))

    def subset(self, chosen: np.ndarray) -> KindView:
        return KindView(self._simulation, self.name, self._rows[chosen])

    def awareness(self) -> Floats:
        return self._read([self._kind.layout.fields["awareness"].column])[:, 0]

    def cones(self, reach: float) -> Floats:
        """Shape (count, corners, 2): what each can see as far as `reach`, cut by walls."""
        ranges, cones = self._sight
        count, half = int(self.sight_cone / _RAY_SPACING) + 2, np.radians(cones) / 2
        turns = np.linspace(-half, half, count, axis=1)
        facings = np.tile([1.0, 0.0], (self.count, 1)) if self.facings is None else self.facings
        angles = np.arctan2(facings[:, 1], facings[:, 0])[:, None] + turns
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=2) * np.minimum(ranges, reach)[:, None, None]
        eyes = self.positions[:, None]
        if self._map.has_map and self._map.free_movement:
            starts = np.repeat(self.places[:, : len(self._map.axes)], count, axis=0)
            if self._map.headroom and self._kind.perception is not None:
                starts[:, 2] += self._kind.perception.tuning.eye_rise
            ends = starts.copy()
            ends[:, :2] += rays.reshape(-1, 2)
            shares = self._map.sight(starts, ends)
            rays *= np.minimum(shares, 1.0).reshape(self.count, -1, 1)
        rim, all_round = eyes + rays, (cones == 360)[:, None, None]
        return (
            rim if all_round.all() else np.concatenate([np.where(all_round, rim[:, :1], eyes), rim], axis=1)
        )

    def paths(self) -> dict[int, Floats]:
        """By id, for each moving entity: its position and then the next corners of its detour or path."""
        if (body := self._kind.body) is None:
            return {}
        ordered = np.flatnonzero(self._read([body.owner])[:, 0] > 0)
        lines = self._routes(body, ordered)
        if body.crowd is not None:
            cells = self._read(range(body.crowd.vias, body.crowd.vias + 1 + 2 * VIAS))
            for i in ordered[cells[ordered, 0] > 0]:
                if self.ids[i] in lines:
                    corners = cells[i, 1:].reshape(VIAS, 2)[: int(cells[i, 0])]
                    lines[self.ids[i]] = self._line(i, corners[::-1], (0, 1))
        return lines

    def _routes(self, body: Body, ordered: np.ndarray) -> dict[int, Floats]:
        if body.navigator is None:
            goals = self._read(body.goal)
            return {self.ids[i]: self._line(i, goals[i : i + 1], self._goal_columns) for i in ordered}
        first, axes = body.navigator.first, len(body.goal)
        cells = self._read(range(first, first + route.GOAL + axes * (route.POINTS + 1)))
        corners = cells[:, route.GOAL + axes :].reshape(self.count, route.POINTS, axes)
        left = cells[:, [route.NEXT, route.COUNT]].astype(int)
        return {
            self.ids[i]: self._line(i, corners[i, left[i, 0] : left[i, 1]], self._goal_columns)
            for i in ordered
            if cells[i, route.STATE] == route.FOLLOWING
        }

    @cached_property
    def _goal_columns(self) -> list[int]:
        return [self._map.axes.index(axis) for axis in self._axes if axis in self._map.axes]

    def _line(self, index: int, corners: Floats, columns: Sequence[int]) -> Floats:
        """From an entity through the corners, which are at its height unless they have their own."""
        line = np.repeat(self.places[index : index + 1], len(corners) + 1, axis=0)
        line[1:, : len(columns)] = corners[:, list(columns)]
        return line

    def memories(self) -> Iterator[tuple[int, Floats, Floats]]:
        """For each entity with memories: its index, their last known positions, and its awareness of each."""
        if (senses := self._kind.perception) is None or not senses.slots:
            return
        parts = [slots.WHO, slots.AWARENESS, *(slots.AT + axis for axis in self._axes)]
        cells = np.stack([self._read([slot + part for part in parts]) for slot in senses.slots], axis=1)
        for i in np.flatnonzero((cells[:, :, 0] > 0).any(axis=1)).tolist():
            held = cells[i, cells[i, :, 0] > 0]
            yield i, held[:, 2:], held[:, 1]

    def labels(self) -> list[str | None]:
        """Each one's innermost state, or without a chart its utility choice."""
        return self._kind.activity_labels(self._rows)

    def _vectors(self, field: str) -> Floats:
        column = self._kind.layout.fields[field].column
        return self._read([column + axis for axis in self._axes])

    def _read(self, columns: Sequence[int]) -> Floats:
        return np.ascontiguousarray(self._kind.table.data[np.array(columns)[:, None], self._rows].T)
