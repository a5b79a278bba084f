"""The level as a Panda3D scene, and its triangles for the bake. z is up."""

from panda3d.core import CardMaker, GeomVertexReader, NodePath

UPSTAIRS = 3.0
STONE, WOOD, BRICK = (0.55, 0.57, 0.6), (0.72, 0.58, 0.4), (0.66, 0.42, 0.36)


def box(parent, low, high, color):
    node, card = parent.attach_new_node("box"), CardMaker("face")
    card.set_frame(-0.5, 0.5, -0.5, 0.5)
    for turn in (0, 0, 0), (90, 0, 0), (180, 0, 0), (270, 0, 0), (0, 90, 0), (0, -90, 0):
        face = node.attach_new_node(card.generate())
        face.set_hpr(*turn)
        face.set_y(face, -0.5)
    node.set_pos(*((a + b) / 2 for a, b in zip(low, high, strict=True)))
    node.set_scale(*(b - a for a, b in zip(low, high, strict=True)))
    node.set_color(*color)
    node.flatten_strong()
    return node


def warehouse():
    """A yard with a loft over its west half. The loft's back room has one door."""
    level = NodePath("level")
    ground, loft = level.attach_new_node("ground"), level.attach_new_node("loft")
    box(ground, (0, 0, -0.2), (24, 16, 0), STONE)
    box(ground, (17, 7, 0), (17.4, 13, 2.4), BRICK)
    for y in 4, 12:
        box(ground, (11.2, y, 0), (11.8, y + 0.6, UPSTAIRS - 0.2), BRICK)
    for step in range(15):
        box(ground, (12 + step / 2, 0, 0), (12.5 + step / 2, 3, UPSTAIRS - step / 5), WOOD)
    box(loft, (0, 0, UPSTAIRS - 0.2), (12, 16, UPSTAIRS), WOOD)
    for south, north in (0, 5), (7, 16):
        box(loft, (5.8, south, UPSTAIRS), (6.2, north, UPSTAIRS + 2.2), BRICK)
    return level


def triangles_of(scene):
    """The vertices and triangles of everything under a node. It works for a loaded model too."""
    vertices, triangles = [], []
    for path in scene.find_all_matches("**/+GeomNode"):
        matrix = path.get_mat(scene)
        for geom in path.node().get_geoms():
            first, reader = len(vertices), GeomVertexReader(geom.get_vertex_data(), "vertex")
            while not reader.is_at_end():
                vertices.append(tuple(matrix.xform_point(reader.get_data3())))
            for primitive in geom.decompose().get_primitives():
                corners = [first + index for index in primitive.get_vertex_list()]
                triangles += zip(corners[::3], corners[1::3], corners[2::3], strict=True)
    return vertices, triangles
