"""Shows the game in Panda3D, with an overlay of the mesh and the debug shapes."""

import math

from direct.gui.OnscreenText import OnscreenText
from game import CRATE, GEM, LEDGE, START
from panda3d.core import AmbientLight, DirectionalLight, LineSegs, NodePath, TextNode
from scene import UPSTAIRS, box

HELP = "Arrows: walk and push    Space: jump from the orange mark    Tab: overlay    N: new game    Esc: quit"


def lines(outlines):
    """Each is a color and its points. They are raised a little, to lie clear of the floor."""
    segments = LineSegs()
    for color, points in outlines:
        segments.set_color(*(part / 255 for part in bytes.fromhex(color[1:7])))
        for number, (x, y, z) in enumerate(points):
            (segments.draw_to if number else segments.move_to)(x, y, z + 0.15)
    node = NodePath(segments.create())
    node.set_light_off()
    return node


def outline_of(shape):
    points = [(x, y, z) for (x, y), z in zip(shape.points, shape.heights, strict=True)]
    if shape.type == "circle":
        (x, y, z), turns = points[0], [step * math.tau / 24 for step in range(25)]
        points = [(x + shape.radius * math.cos(a), y + shape.radius * math.sin(a), z) for a in turns]
    return shape.color, points + points[:1] * (shape.type == "polygon")


class View:
    def __init__(self, base, scene, game):
        self.base, self.game, self.shows_overlay = base, game, False
        root = base.render
        scene.reparent_to(root)
        self.loft, self.overlay = scene.find("loft"), NodePath("overlay")
        sun, sky = DirectionalLight("sun"), AmbientLight("sky")
        sun.direction, sun.color, sky.color = (-0.5, 0.3, -1), (0.7, 0.7, 0.65, 1), (0.45, 0.45, 0.5, 1)
        for light in sun, sky:
            root.set_light(root.attach_new_node(light))
        self.figures = {one: self.figure((0.85, 0.2, 0.2)) for one in game.guards}
        self.figures[game.thief] = self.figure((0.2, 0.5, 0.95))
        self.crate = box(root, [-CRATE / 2] * 3, [CRATE / 2] * 3, (0.5, 0.3, 0.12))
        self.gem = box(root, [-0.25] * 3, [0.25] * 3, (0.2, 1, 0.9))
        for place, color in (START, (0.2, 0.8, 0.3)), (LEDGE, (1, 0.5, 0.1)):
            box(root, (-0.6, -0.6, 0), (0.6, 0.6, 0.05), color).set_pos(*place)
        self.text = OnscreenText(
            parent=base.a2dTopLeft, pos=(0.05, -0.07), scale=0.05, fg=(1, 1, 1, 1), align=TextNode.ALeft
        )
        base.set_background_color(0.1, 0.12, 0.17, 1)
        base.disable_mouse()
        base.camera.set_pos(15, -15, 31)
        base.camera.look_at(12, 7.5, 1)

    def figure(self, color):
        node = box(self.base.render, (-0.3, -0.3, 0), (0.3, 0.3, 1.7), color)
        box(node, (0.3, -0.2, 1.3), (0.45, 0.2, 1.5), (1, 1, 1))
        return node

    def update(self, message):
        game = self.game
        x, _, z = game.thief.pos
        # The loft would hide a thief who is under it.
        top = UPSTAIRS - 0.5 if x < 12.5 and z < 1 else math.inf
        for one, node in self.figures.items():
            node.set_pos(*one.pos)
            if one.kind == "guard":
                node.set_h(math.degrees(math.atan2(one.facing.y, one.facing.x)))
            (node.show if one.pos.z < top else node.hide)()
        self.crate.set_pos(*game.crate_pos)
        self.gem.set_pos(*(game.thief.pos if game.thief.has_gem else GEM))
        self.gem.set_z(self.gem, 2.2 if game.thief.has_gem else 0.6)
        for node in self.loft, self.crate:
            (node.show if top > UPSTAIRS else node.hide)()
        self.overlay.remove_node()
        if self.shows_overlay:
            level, vertices = game.level, game.level.vertices.tolist()
            outlines = [("#30e0e0", [vertices[i] for i in (*ring, ring[0])]) for ring in level.polygons]
            outlines += [("#ff8020", [link.start, link.end]) for link in level.links]
            outlines += map(outline_of, game.world.shapes())
            self.overlay = lines(one for one in outlines if min(z for *_, z in one[1]) < top)
            self.overlay.reparent_to(self.base.render)
        self.text.setText(f"{HELP}\n{game.outcome or message}")
