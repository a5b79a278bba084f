"""3D levels for tests, with y up."""

import functools

import numpy as np

import gumption as gp

_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def joined(*boxes):
    """Each is its least corner and its greatest."""
    vertices = [(x, y, z) for a, b in boxes for x in (a[0], b[0]) for y in (a[1], b[1]) for z in (a[2], b[2])]
    triangles = [
        [8 * k + corner for corner in half]
        for k in range(len(boxes))
        for a, b, c, d in _FACES
        for half in ((a, b, c), (a, c, d))
    ]
    return np.array(vertices, float), np.array(triangles)


def house_boxes():
    """A yard of 24 by 16. Its west half has an upper floor at 3, up stairs along the south side.

    Upstairs a wall at x = 6 has a door 1.6 wide at z = 10.
    """
    steps = [((12 + 0.5 * k, 0, 0), (12.5 + 0.5 * k, 3 - 0.2 * k, 3)) for k in range(15)]
    walls = [((5.9, 3, 0), (6.1, 6, 9.2)), ((5.9, 3, 10.8), (6.1, 6, 16))]
    return [((0, -0.2, 0), (24, 0, 16)), ((0, 2.8, 0), (12, 3, 16)), *steps, *walls]


@functools.cache
def _house(up):
    vertices, triangles = joined(*house_boxes())
    terrain = {"water": {"cost": 0}, "mud": {"cost": 5}, "grass": {"opaque": True}}
    vertices = vertices if up == "y" else vertices[:, [0, 2, 1]]
    return gp.NavMesh.bake(vertices, triangles, radius=0.3, height=1.8, climb=0.4, up=up, terrain=terrain)


def house(up="y"):
    return _house(up).copy()


def floor_under(boxes, point):
    """The highest top of a box that is not above the point's knees."""
    x, y, z = point
    return max(b[1] for a, b in boxes if a[0] <= x <= b[0] and a[2] <= z <= b[2] and b[1] <= y + 0.5)


def hills(side=40):
    """The vertices and triangles of rolling ground, and its height as a function of x and z."""

    def height(x, z):
        return 2 * np.sin(x / 5) + 1.5 * np.cos(z / 4)

    x, z = np.mgrid[: side + 1, : side + 1].reshape(2, -1).astype(float)
    cells = np.flatnonzero((x < side) & (z < side))[:, None]
    triangles = np.vstack([cells + np.array([0, 1, side + 1]), cells + np.array([1, side + 2, side + 1])])
    return np.column_stack([x, height(x, z), z]), triangles, height
