"""How a world looks: its map, its entities, what they can see and where they are going."""

from __future__ import annotations

import itertools

import numpy as np
from PIL import Image

from gumption.core.drawing import Shape
from gumption.core.errors import UsageError, suggest
from gumption.drawing.pictures.canvas import Canvas
from gumption.drawing.pictures.legend import LegendEntry, side_by_side, with_legend
from gumption.drawing.pictures.maps import FAINT, MapPainter, floors_to_draw, size_of_each
from gumption.drawing.pictures.palette import FLOOR, Colour, from_hsv
from gumption.engine.fog import VISIBLE
from gumption.native.arrays import Floats
from gumption.navigation.mesh.baked import BakedMesh
from gumption.world.debugging.kind_view import KindView
from gumption.world.debugging.shapes import ALERT, CALM, SUSPICIOUS, awareness_colours
from gumption.world.view import view_of
from gumption.world.world import World

# Colour-blind viewers can tell these from each other, and from the yellow to red of the cones.
_COLOURS = [(0, 104, 178), (190, 60, 150), (0, 150, 105), (120, 80, 40), (70, 170, 225), (105, 75, 190)]
_TEAM_COLOURS = [(45, 135, 240), (240, 80, 45), (20, 175, 120), (175, 100, 220)]
_WHITE = (255, 255, 255)

# Past these numbers a detail would hide more than it shows.
_MOST_LABELS, _MOST_PATHS, _MOST_CONES = 40, 100, 600
# Where more than this many look at one place, their cones are drawn fainter.
_MOST_OVERLAPS = 6
# The radius in pixels from which there is room to show a facing.
_DETAILED = 3.0
_FARTHEST = 1e12


def colour_of(number: int) -> Colour:
    return _COLOURS[number] if number < len(_COLOURS) else from_hsv(number * 0.382, 0.7, 0.65)


def _colours(kinds: list[KindView]) -> list[Colour]:
    """A colour for each kind. Where a faction has several kinds, each faction has one, darker for larger bodies."""
    factions = [kind.faction for kind in kinds if kind.faction]
    teams = list(dict.fromkeys(factions))
    if not 1 < len(teams) < len(factions):
        return [colour_of(number) for number in range(len(kinds))]
    others = itertools.count(len(_COLOURS))
    hues = {
        team: _TEAM_COLOURS[n] if n < len(_TEAM_COLOURS) else colour_of(next(others))
        for n, team in enumerate(teams)
    }
    colours = []
    for kind in kinds:
        if kind.faction:
            radii = {other.radius for other in kinds if other.faction == kind.faction and other.radius}
            shade = 1 - 0.55 * sum(radius < kind.radius for radius in radii) / max(len(radii) - 1, 1)
            red, green, blue = (round(part * shade) for part in hues[kind.faction])
            colours.append((red, green, blue))
        else:
            colours.append(colour_of(next(others)))
    return colours


class Renderer:
    """Every picture has the same size. Without a map, its view widens to keep everyone in.

    With `fog`, it shows the fog of war of that faction, and of others only those in the cells that it sees.
    Of a baked mesh it shows the `floor` at a height, or that of the entity to `follow`, which is an id or the first
    of a kind. With neither, it shows the floors side by side.
    """

    def __init__(
        self,
        world: World,
        size: int,
        fog: str | None = None,
        floor: float | None = None,
        follow: int | str | None = None,
    ) -> None:
        self._floors = floors_to_draw(world.map, floor)
        if follow is not None:
            if not isinstance(world.map, BakedMesh):
                raise UsageError("only a baked mesh has floors to follow an entity through")
            if isinstance(follow, str) and follow not in world.kinds:
                raise UsageError(
                    f'there is no kind "{follow}" to follow. {suggest(follow, world.kinds, "The kinds are")}'
                )
            if isinstance(follow, int) and view_of(world).entity(follow) is None:
                raise UsageError(f"there is no entity {follow} to follow")
            self._floors = self._floors[:1]
        size = size_of_each(size, len(self._floors))
        self._world, self._size, self._fog, self._follow = world, size, fog, follow
        ground = view_of(world).settings.ground
        self._painter = None if world.map is None else MapPainter(world.map, size, ground)
        self._map_legend = self._painter.legend() if self._painter else []
        self._kind_count = len(world.kinds)
        self._unlisted = view_of(world).empty_parent_kinds
        self._box: Floats | None = None
        self._map_images: dict[float | None, tuple[Floats, Canvas]] = {}

    def render(self) -> Image.Image:
        world, view = self._world, view_of(self._world)
        kinds = [view.kind_view(name) for name in world.kinds]
        for kind in kinds if self._follow is not None else ():
            rows = [row for row, id_ in enumerate(kind.ids) if self._follow in (id_, kind.name)]
            if rows and np.isfinite(height := kind.places[rows[0], 2]) and height != self._floors[0]:
                self._floors, self._map_images = [float(height)], {}
        colours = _colours(kinds)
        picture = side_by_side([self._scene(kinds, colours, floor) for floor in self._floors], self._floors)
        clock = f"tick {world.tick:,}   {world.tick / world.tick_rate:,.1f} s"
        return with_legend(picture, self._legend(kinds, colours), clock)

    def _scene(self, kinds: list[KindView], colours: list[Colour], floor: float | None) -> Image.Image:
        world, view, painter = self._world, view_of(self._world), self._painter
        canvas, everyone = self._background(kinds, floor), kinds
        if self._fog is not None:
            kinds = self._under_fog(canvas, kinds, self._fog)
            everyone = kinds
        if painter and floor is not None:
            kinds = [kind.subset(painter.shows(floor, kind.places)) for kind in kinds]
        coloured = list(zip(kinds, colours, strict=True))
        movers = sum(kind.count for kind in kinds if kind.moves)
        sighted = [kind for kind in kinds if kind.sight_range and kind.count]
        # The fog shows what is seen, and cones would cover it.
        if self._fog is None and sum(kind.count for kind in sighted) <= _MOST_CONES:
            for kind in sighted:
                _draw_cones(canvas, kind, np.concatenate([one.positions for one in sighted]))
        for kind, colour in zip(everyone, colours, strict=True):
            if 0 < kind.count <= _MOST_PATHS:
                for path in kind.paths().values():
                    for leg, shown in (legs := painter.legs(floor, path) if painter else [(path, True)]):
                        opacity = (150 if movers <= _MOST_LABELS else 70) // (1 if shown else 4)
                        canvas.path(leg, (*colour, opacity), 1.5)
                    if legs[-1][1]:
                        canvas.points(path[-1:], (*colour, 150), 4)
        # The radius in pixels of an entity that has none. It shrinks as the population grows.
        least = float(np.clip(self._size / 7 / (sum(kind.count for kind in kinds) + 1) ** 0.5, 1.25, 5.5))
        if painter and floor is not None:
            for kind, colour in zip(everyone, colours, strict=True):
                hidden = kind.positions[~painter.shows(floor, kind.places)]
                canvas.points(hidden, (*colour, FAINT), 2 * _radius(kind, canvas, least))
        sizes = {kind: _radius(kind, canvas, least) for kind in kinds}
        aloft = {kind for kind in kinds if (body := view.kind(kind.name).body) and body.layer != "ground"}
        for kind, colour in sorted(coloured, key=lambda pair: (pair[0].moves, pair[0] in aloft)):
            if kind in aloft:
                canvas.points(kind.positions, _WHITE, 2 * sizes[kind] + min(sizes[kind], 3))
            _draw_entities(canvas, kind, colour, sizes[kind])
        for shape in world.shapes(layers="game"):
            if (
                not (painter and shape.heights)
                or painter.shows(floor, np.c_[shape.points, shape.heights]).any()
            ):
                _draw_shape(canvas, shape)
        if sum(kind.count for kind in kinds if kind.thinks) <= _MOST_LABELS:
            for kind, colour in coloured:
                for point, label in zip(kind.positions, kind.labels(), strict=False):
                    if label:
                        canvas.label(point, label, colour, _WHITE, sizes[kind] + 2)
        return canvas.image()

    def _legend(self, kinds: list[KindView], colours: list[Colour]) -> list[LegendEntry]:
        entries = [
            LegendEntry(kind.name, f"{kind.count:,}", colour, "disc" if kind.moves else "square")
            for kind, colour in zip(kinds[: self._kind_count], colours, strict=False)
            if kind.name not in self._unlisted
        ]
        if self._fog is None and any(kind.sees for kind in kinds[: self._kind_count]):
            legend = {"unaware": CALM, "suspicious": SUSPICIOUS, "aware": ALERT}
            entries += [LegendEntry(name, "", tint, "cone") for name, tint in legend.items()]
        return entries + self._map_legend

    def _under_fog(self, canvas: Canvas, kinds: list[KindView], faction: str) -> list[KindView]:
        """Draws the fog, and gives those who are not hidden by it."""
        fog = self._world.visible(faction)
        assert self._painter is not None
        self._painter.draw_fog(canvas, fog)
        in_sight, cells = np.append(fog == VISIBLE, False), self._painter.cells
        return [kind.subset(kind.are_of(faction) | in_sight[cells.at(kind.positions)]) for kind in kinds]

    def _background(self, kinds: list[KindView], floor: float | None) -> Canvas:
        if self._painter is not None and (edits := view_of(self._world).map_edits) is not None:
            if floor not in self._map_images or not np.array_equal(self._map_images[floor][0], edits):
                self._map_images[floor] = edits, self._painter.draw(floor)
            return self._map_images[floor][1].copy()
        points = np.concatenate([np.empty((0, 2)), *(kind.positions for kind in kinds)])
        points = points[(np.abs(points) < _FARTHEST).all(axis=1)]
        box = self._box
        if box is None or (points < box[0]).any() or (points > box[1]).any():
            points = points if box is None else np.concatenate([points, box])
            low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
            # Widening by more than is needed keeps the view from changing on every frame.
            half = max(float((high - low).max()) * (0.52 if box is None else 0.6), 5.0)
            box = self._box = (low + high) / 2 + np.array([[-half], [half]])
        return Canvas(box[0], box[1], background=FLOOR, size=self._size)


def _radius(kind: KindView, canvas: Canvas, least: float) -> float:
    # A body is enlarged less than a point, so that sizes can be told apart in a crowd.
    return max(kind.radius * canvas.scale, min(max(0.6 * least, 1.25), _DETAILED) if kind.radius else least)


def _draw_cones(canvas: Canvas, kind: KindView, eyes: Floats) -> None:
    awareness, cones = np.nan_to_num(kind.awareness()).clip(0, 1), kind.cones(canvas.diagonal)
    # All-round sight is drawn fainter, or it would hide the narrower cones.
    weights = np.full(kind.count, 0.3 if kind.sight_cone > 270 else 1.0)
    with np.errstate(all="ignore"):
        gaps = np.linalg.norm(kind.positions[:, None] - eyes, axis=2)
    weights *= _MOST_OVERLAPS / np.maximum((gaps <= kind.sight_range).sum(axis=1), _MOST_OVERLAPS)
    colours = awareness_colours(awareness)
    for i in np.argsort(awareness, kind="stable"):
        (red, green, blue), weight = colours[i], weights[i]
        opacity = max(round(weight * (80 - 25 * awareness[i])), 1)
        canvas.polygon(cones[i], (red, green, blue, opacity), (red, green, blue, round(170 * weight)))


def _draw_shape(canvas: Canvas, shape: Shape) -> None:
    red, green, blue, opacity = bytes.fromhex(shape.color[1:].ljust(8, "f"))
    paint = red, green, blue, opacity
    if shape.radius is not None:
        canvas.circles(shape.points, shape.radius, paint)
    elif shape.text is not None:
        canvas.label(np.array(shape.points[0]), shape.text, (red, green, blue), _WHITE, 6)
    elif shape.type == "polygon":
        canvas.polygon(shape.points, (red, green, blue, opacity // 4), paint)
    else:
        canvas.path(shape.points, paint, 1.5)


def _draw_entities(canvas: Canvas, kind: KindView, colour: Colour, radius: float) -> None:
    if not kind.moves:
        canvas.squares(kind.positions, colour, 1.8 * radius)
        return
    canvas.points(kind.positions, colour, 2 * radius)
    if radius >= _DETAILED and kind.facings is not None:
        ahead = kind.facings * radius / canvas.scale
        aside = ahead[:, ::-1] * (0.5, -0.5)
        for corners in (
            np.stack([ahead * 0.95, aside - ahead * 0.2, -aside - ahead * 0.2], axis=1)
            + (kind.positions[:, None])
        ):
            canvas.polygon(corners, _WHITE)
