"""Each layout is checked against the polygons that Tiled draws for its tiles."""

import itertools

import numpy as np
import pytest

import gumption as gp

TILESET = '<tileset firstgid="1" tilewidth="{}" tileheight="{}">{}</tileset>'
WIDTH, HEIGHT = 5, 4


class Drawn:
    def __init__(self, orientation, axis="y", index="odd", side=0, tile=(32, 16)):
        self.orientation, self.axis, self.index, self.side, self.tile = orientation, axis, index, side, tile

    def __repr__(self):
        return f"{self.orientation}-{self.axis}-{self.index}-{self.side}"

    def polygon(self, column, row):
        (w, h), side = self.tile, self.side
        if self.orientation == "isometric":
            corner, side = ((column - row - 1) * w / 2, (column + row) * h / 2), 0
        elif self.axis == "y":
            corner = (column + (row % 2 == (self.index == "odd")) / 2) * w, row * (h + side) / 2
        else:
            corner = column * (w + side) / 2, (row + (column % 2 == (self.index == "odd")) / 2) * h
        x, y = (side / 2, 0) if self.axis == "x" else (0, side / 2)
        ring = [
            (-x, -h / 2),
            (x, -h / 2),
            (w / 2, -y),
            (w / 2, y),
            (x, h / 2),
            (-x, h / 2),
            (-w / 2, y),
            (-w / 2, -y),
        ]
        return np.array(list(dict.fromkeys(ring))) + corner + (w / 2, h / 2)

    def shared(self, a, b):
        return sorted({*map(tuple, self.polygon(*a).tolist())} & {*map(tuple, self.polygon(*b).tolist())})

    def stored(self, pixel):
        (x, y), (w, h) = map(float, pixel), self.tile
        return (y + x * h / w, y - x * h / w) if self.orientation == "isometric" else (x, y)

    def point(self, pixel, name="p"):
        return '<object name="{}" x="{}" y="{}"><point/></object>'.format(name, *self.stored(pixel))

    def shape(self, tag, pixels):
        points = " ".join("{},{}".format(*self.stored(pixel)) for pixel in pixels)
        return f'<object type="thing"><{tag} points="{points}"/></object>'

    def load(self, folder, objects="", marked=(), first=None, shapes="", layer="", **options):
        """Gives the map, and the grid's cell for each tile."""
        left, top = first or (0, 0)
        tiles = [(left + x, top + y) for y in range(HEIGHT) for x in range(WIDTH)]
        data = ",".join(str(int(tile in marked)) for tile in tiles)
        if first:
            data = f'<chunk x="{left}" y="{top}" width="{WIDTH}" height="{HEIGHT}">{data}</chunk>'
        centres = "".join(self.point(self.polygon(*tile).mean(axis=0), "centre") for tile in tiles)
        (folder / "m.tmx").write_text(
            f'<map orientation="{self.orientation}" staggeraxis="{self.axis}" staggerindex="{self.index}"'
            f' hexsidelength="{self.side}" width="{WIDTH}" height="{HEIGHT}" infinite="{int(bool(first))}"'
            f' tilewidth="{self.tile[0]}" tileheight="{self.tile[1]}">{TILESET.format(*self.tile, shapes)}'
            f'<layer name="Rock" width="{WIDTH}" height="{HEIGHT}" {layer}><data encoding="csv">{data}</data></layer>'
            f"<objectgroup>{centres}{objects}</objectgroup></map>"
        )
        level = gp.load_map(folder / "m.tmx", **{"walls": "Rock"} | options)
        return level, {tile: marker.pos for tile, marker in zip(tiles, level.markers, strict=False)}


STAGGERS = list(itertools.product("xy", ("odd", "even")))
LAYOUTS = [
    Drawn("isometric"),
    *(Drawn("staggered", *stagger) for stagger in STAGGERS),
    *(Drawn("hexagonal", *stagger, side, (28, 24)) for stagger in STAGGERS for side in (4, 12, 20)),
]
each_layout = pytest.mark.parametrize("drawn", LAYOUTS, ids=repr)


def walls(level, centres):
    return {tile for tile, centre in centres.items() if not level.is_walkable(centre)}


@each_layout
@pytest.mark.parametrize("first", [None, (-3, -5), (2, 4)])
@pytest.mark.parametrize("y_up", [False, True])
def test_tiles_that_touch_are_neighbours_and_points_are_in_their_tiles(tmp_path, drawn, first, y_up):
    left, top = first or (0, 0)
    marked = {(left + 1, top), (left + 4, top + 3), (left + 2, top + 1)}
    polygons = {tile: drawn.polygon(*tile) for tile in sorted(marked)}
    probes = [(tile, 0.97 * at + 0.03 * ring.mean(axis=0)) for tile, ring in polygons.items() for at in ring]
    objects = "".join(drawn.point(pixel) for _, pixel in probes)
    level, centres = drawn.load(tmp_path, objects, marked, first, cell_size=2, origin=(7, -3), y_up=y_up)
    assert isinstance(level, gp.HexGrid if drawn.orientation == "hexagonal" else gp.Grid)
    assert walls(level, centres) == marked
    assert (level.costs > 0).sum() == WIDTH * HEIGHT - len(marked)
    for centre in centres.values():
        assert level.centre_of(level.cell_of(centre)) == pytest.approx(centre)
    for a, b in itertools.combinations(centres, 2):
        gap = np.hypot(*np.subtract(centres[a], centres[b]))
        assert (gap == pytest.approx(2)) == (len(drawn.shared(a, b)) == 2)
    for (tile, _), marker in zip(probes, level.markers[len(centres) :], strict=True):
        assert level.cell_of(marker.pos) == level.cell_of(centres[tile])


def overlap(a, b):
    sides = np.concatenate([ring - np.roll(ring, 1, axis=0) for ring in (a, b)])
    one, other = (ring @ (sides[:, ::-1] * (1, -1)).T for ring in (a, b))
    return ((one.max(axis=0) > other.min(axis=0)) & (other.max(axis=0) > one.min(axis=0))).all()


@each_layout
def test_a_shape_blocks_the_tiles_that_it_overlaps(tmp_path, drawn):
    for corners in [*np.random.default_rng(2).uniform(-40, 150, (6, 3, 2)), drawn.polygon(2, 1)]:
        level, centres = drawn.load(tmp_path, drawn.shape("polygon", corners), walls="thing")
        assert walls(level, centres) == {tile for tile in centres if overlap(corners, drawn.polygon(*tile))}


def parted(level, centres):
    tiles = {level.cell_of(centre): tile for tile, centre in centres.items()}
    return {frozenset(tiles[level.cell_of(end)] for end in wall[:2]) for wall in level.thin_walls}


@each_layout
def test_a_line_round_a_tile_shuts_it_in_and_costs_no_floor(tmp_path, drawn):
    def ring(tile):
        return [*drawn.polygon(*tile), drawn.polygon(*tile)[0]]

    level, centres = drawn.load(tmp_path, drawn.shape("polyline", ring((2, 1))), walls="thing", y_up=True)
    expected = {frozenset([(2, 1), tile]) for tile in centres if len(drawn.shared((2, 1), tile)) == 2}
    assert (walls(level, centres), parted(level, centres)) == (set(), expected)
    assert not level.find_path(centres[2, 1], centres[0, 0])
    points = " ".join(f"{x},{y}" for x, y in (ring((0, 0)) - drawn.polygon(0, 0).min(axis=0)).tolist())
    shapes = f'<tile id="0"><objectgroup><object><polyline points="{points}"/></object></objectgroup></tile>'
    level, centres = drawn.load(tmp_path, marked={(2, 1)}, shapes=shapes, walls="collision")
    assert (walls(level, centres), parted(level, centres)) == (set(), expected)


@each_layout
def test_an_upright_tile_object_is_where_it_stands(tmp_path, drawn):
    ring = drawn.polygon(2, 1)
    x = ring[:, 0].mean() if drawn.orientation == "isometric" else ring[:, 0].min()
    x, y = drawn.stored((x, ring[:, 1].max()))
    tree = f'<object type="tree" gid="1" x="{x}" y="{y}" width="{drawn.tile[0]}" height="90"/>'
    level, centres = drawn.load(tmp_path, tree, walls="tree")
    assert walls(level, centres) == {(2, 1)}
    assert level.markers[-1].pos == pytest.approx(centres[2, 1])


@each_layout
def test_a_layers_offset_moves_its_tiles_and_their_shapes(tmp_path, drawn):
    x, y = drawn.polygon(2, 2).mean(axis=0) - drawn.polygon(1, 1).mean(axis=0)
    box = '<tile id="0"><objectgroup><object width="{}" height="{}"/></objectgroup></tile>'.format(
        *drawn.tile
    )
    for choice in "Rock", "collision":
        options = {"shapes": box, "layer": f'offsetx="{x}" offsety="{y}"', "walls": choice}
        assert walls(*drawn.load(tmp_path, marked={(1, 1)}, **options)) == {(2, 2)}


@each_layout
def test_a_world_on_it_records_and_replays(tmp_path, drawn):
    fence = drawn.shape("polyline", drawn.polygon(2, 1)[:3])
    terrain = {"Rock": {"name": "mud", "cost": 3}}
    level, centres = drawn.load(tmp_path, fence, {(1, 1)}, walls="thing", terrain=terrain, cell_size=1)
    kind = {"kind": "scout", "body": {"speed": 5, "radius": 0.2}, "brain": {"move_to": list(centres[4, 3])}}
    world = gp.load_scenario({"kinds": [kind], "spawn": [{"kind": "scout", "at": "centre"}]}, map=level)
    with world.record(tmp_path / "a.rec"):
        world.step(20)
    recording = gp.open_recording(tmp_path / "a.rec")
    assert recording.verify() == world.checksum()
    played = recording.world_at(20).map
    assert played.thin_walls == level.thin_walls != []
    assert played.terrain_at(centres[1, 1]) == "mud"


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        (Drawn("oblique"), "oblique maps are not supported"),
        (Drawn("hexagonal", side=17), '"hexsidelength" must be at most the tiles\' height, 16'),
        (Drawn("hexagonal", side=-1), '"hexsidelength" must be a whole number'),
        (Drawn("hexagonal", axis="z"), '"staggeraxis" must be x or y'),
        (Drawn("staggered", index="all"), '"staggerindex" must be odd or even'),
        (Drawn("staggered", tile=(1, 8)), '"tilewidth" must be 2 or more'),
    ],
)
def test_a_bad_layout_is_refused(tmp_path, drawn, message):
    with pytest.raises(gp.DefinitionError, match=message):
        drawn.load(tmp_path)
