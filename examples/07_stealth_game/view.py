"""Draws the world, and never changes it."""

from pathlib import Path
from xml.etree import ElementTree

import pygame
from heist import Heist

import gumption as gp

TILE = 32
PANEL = 56
HELP = (
    "Arrows or WASD: sneak    Shift: run    Space: pebble    R (hold): rewind    "
    "Tab: overlay    F5: save    F9: load    N: new game    Esc: quit"
)
MOODS = {"Patrol": ("#6f9ceb", ""), "Chase": ("#ff5c5c", "!")}
PUZZLED = ("#f2b84b", "?")


class View:
    def __init__(self, data: Path) -> None:
        self.level = draw_tiles(data / "museum.tmx", data / "tiles.png")
        self.screen = pygame.display.set_mode((self.level.width, self.level.height + PANEL))
        self.glass = pygame.Surface(self.level.size, pygame.SRCALPHA)
        self.small, self.medium, self.large = (pygame.font.Font(None, size) for size in (20, 26, 48))
        self.overlay = False
        pygame.display.set_caption("A night at the museum")

    def draw(self, heist: Heist) -> None:
        world = heist.world
        self.screen.fill("#11141c")
        self.screen.blit(self.level)
        self.draw_shapes(world.shapes() if self.overlay else world.shapes(layers=["cones", "game"]))
        self.draw_things(world)
        self.draw_person(heist.thief.pos, heist.thief.aim, "#7be0a3")
        for guard in world.entities("guard"):
            state = guard.states[-1] if guard.states else "Patrol"
            color, mark = MOODS.get(state, PUZZLED)
            self.draw_person(guard.pos, guard.facing, color)
            label = f"{state} {guard.awareness:.0%}" if self.overlay else mark
            self.write(label, self.small, color, midbottom=pixels(guard.pos + gp.Vec2(0, -0.4)))
        self.draw_panel(heist)
        pygame.display.flip()

    def draw_shapes(self, shapes: list[gp.Shape]) -> None:
        self.glass.fill((0, 0, 0, 0))
        for shape in shapes:
            points = [pixels(point) for point in shape.points]
            if shape.type == "circle":
                pygame.draw.circle(self.glass, shape.color, points[0], shape.radius * TILE, 2)
            elif shape.type == "text":
                self.glass.blit(self.small.render(shape.text, True, shape.color), points[0])
            elif shape.type == "polygon":
                pygame.draw.polygon(self.glass, shape.color[:7] + "38", points)
            else:
                pygame.draw.lines(self.glass, shape.color, False, points, 2)
        self.screen.blit(self.glass)

    def draw_things(self, world: gp.World) -> None:
        for way_out in world.entities("way_out"):
            pygame.draw.rect(self.screen, "#2f7d54", square(way_out), border_radius=4)
            self.write("OUT", self.small, "white", center=pixels(way_out.pos))
        for door in world.entities("door"):
            pygame.draw.rect(self.screen, "#c9a227", square(door), width=1 if door.open else 0)
        for gem in world.entities("gem"):
            if not gem.taken:
                box = square(gem).inflate(-14, -8)
                pygame.draw.polygon(
                    self.screen, "#d98cff", [box.midtop, box.midright, box.midbottom, box.midleft]
                )
        for key in world.entities("key"):
            if not key.taken:
                x, y = pixels(key.pos)
                pygame.draw.circle(self.screen, "#ffd84d", (x - 6, y), 6, 3)
                pygame.draw.lines(self.screen, "#ffd84d", False, [(x, y), (x + 10, y), (x + 10, y + 6)], 3)

    def draw_person(self, pos: gp.Vec2, facing: gp.Vec2, color: str) -> None:
        pygame.draw.circle(self.screen, color, pixels(pos), 10)
        pygame.draw.circle(self.screen, "#11141c", pixels(pos + facing * 0.18), 3)

    def draw_panel(self, heist: Heist) -> None:
        state, top, right = heist.world.globals, self.level.height, self.level.width - 10
        status = f"Gems left: {state.gems_left}    Pebbles: {heist.thief.pebbles}"
        self.write(heist.message, self.medium, "#ff8080" if heist.broken else "white", topleft=(10, top + 8))
        if not heist.broken:
            self.write(status, self.medium, "#d98cff", topright=(right, top + 8))
        self.write(HELP, self.small, "#8a93a8", topleft=(10, top + 35))
        if heist.over:
            banner = self.level.get_rect().inflate(0, 80 - top)
            self.screen.fill("#11141c", banner)
            ending = "Caught! Hold R to rewind." if state.caught else "You got away! Press N to play again."
            self.write(ending, self.large, "white", center=banner.center)

    def write(self, text: str, font: pygame.font.Font, color: str, **place: tuple[float, float]) -> None:
        image = font.render(text, True, color)
        self.screen.blit(image, image.get_rect(**place))


def draw_tiles(level: Path, tileset: Path) -> pygame.Surface:
    """Paint the tile layers, which must be CSV and use a tileset of one row."""
    root, tiles = ElementTree.parse(level).getroot(), pygame.image.load(tileset)
    width, height = int(root.attrib["width"]), int(root.attrib["height"])
    picture = pygame.Surface((width * TILE, height * TILE))
    for layer in root.iterfind("layer"):
        for index, tile in enumerate(map(int, layer.findtext("data", "").split(","))):
            if tile:
                place = pixels((index % width, index // width))
                picture.blit(tiles, place, ((tile - 1) * TILE, 0, TILE, TILE))
    return picture


def pixels(point: tuple[float, ...]) -> tuple[float, float]:
    return point[0] * TILE, point[1] * TILE


def square(entity: gp.Entity) -> pygame.Rect:
    return pygame.Rect(0, 0, TILE, TILE).move_to(center=pixels(entity.pos))
