"""Turn-based tactics on hexes in pygame-ce, with terrain, move ranges and the fog of war."""

import argparse
import itertools
import os

import pygame
from game import VISIBLE, Game

SCALE = 56  # Pixels between neighbouring hexes.
SIZE = 924, 560
HELP = "Click a blue unit, then a dot to move or a ringed enemy to strike.    Space: end turn    Esc: quit"
COLORS = {
    "floor": "#a9c47f",
    "forest": "#4f8a54",
    "water": "#4d8fd1",
    "ford": "#9cc7de",
    "bridge": "#b58a55",
    "wall": "#6d6a70",
    "blue": "#2456c4",
    "red": "#c8372d",
}
CORNERS = [pygame.Vector2(0, SCALE / 3**0.5 - 2).rotate(60 * corner) for corner in range(6)]


def draw(screen, font, game, chosen):
    level, fog = game.level, game.world.visible("blue")
    screen.fill("#11141c")
    for x, y in itertools.product(range(level.width), range(level.height)):
        centre = level.centre_of((x, y))
        color = pygame.Color("#1c212e").lerp(COLORS[level.terrain_at(centre)], (0, 0.45, 1)[fog[y, x]])
        pygame.draw.polygon(screen, color, [corner + centre * SCALE for corner in CORNERS])
    if chosen:
        for cell in game.move_range(chosen):
            pygame.draw.circle(screen, "white", level.centre_of(cell) * SCALE, 5)
        for unit in [chosen, *game.targets(chosen)]:
            pygame.draw.circle(screen, "white" if unit == chosen else "gold", unit.pos * SCALE, 24)
    for (x, y), unit in game.units().items():
        if fog[y, x] == VISIBLE:
            pygame.draw.circle(
                screen, "#5b6b8f" if unit in game.struck else COLORS[unit.faction], unit.pos * SCALE, 20
            )
            label = font.render(f"{unit.role[0].upper()}{unit.hp}", True, "white")
            screen.blit(label, label.get_rect(center=unit.pos * SCALE))
    for row, line in enumerate([game.outcome or HELP, "  ".join(game.news[-2:])]):
        screen.blit(font.render(line, True, "white"), (12, SIZE[1] - 48 + 24 * row))
    pygame.display.flip()


def click(game, chosen, pixel):
    """Gives the unit that is chosen afterwards."""
    cell = game.level.cell_of((pixel[0] / SCALE, pixel[1] / SCALE))
    unit = game.units().get(cell)
    if unit and unit.faction == "blue":
        return unit
    if chosen and unit:
        game.strike(chosen, unit)
    elif chosen and cell in game.move_range(chosen):
        game.move(chosen, cell)
    return chosen


def script(game):
    """A player's clicks and keys. Each unit makes for the nearest enemy, and strikes the weakest in reach."""

    def click_on(point):
        return pygame.Event(pygame.MOUSEBUTTONDOWN, pos=point * SCALE, button=1)

    while True:
        for unit in game.world.entities("soldier"):
            yield click_on(unit.pos)
            goal = min(
                (one.pos for one in game.world.entities("raider")), key=lambda at: (at - unit.pos).length
            )
            yield click_on(game.level.centre_of(game.best_cell(unit, goal)))
            if targets := game.targets(unit):
                yield click_on(min(targets, key=lambda one: one.hp).pos)
        yield pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE)


def play(options):
    screen, font, clock = pygame.display.set_mode(SIZE), pygame.font.Font(None, 24), pygame.Clock()
    game, chosen = Game(), None
    clicks = script(game) if options.headless or options.autoplay else None
    for _ in itertools.islice(itertools.count(), options.frames):
        if clicks:
            pygame.event.post(next(clicks))
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                return
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
                chosen = click(game, chosen, event.pos)
            elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
                game.end_turn()
                chosen = None
        draw(screen, font, game, chosen)
        if clicks and game.outcome:
            print(*game.news, game.outcome, sep="\n")
            return
        clock.tick(0 if options.headless else 3 if clicks else 30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autoplay", action="store_true", help="watch a script play")
    parser.add_argument("--headless", action="store_true", help="let the script play, with no window")
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many frames")
    parser.add_argument("--screenshot", metavar="PNG", help="save the last frame")
    options = parser.parse_args()
    if options.headless:
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    pygame.font.init()
    play(options)
    if options.screenshot:
        pygame.image.save(pygame.display.get_surface(), options.screenshot)
    pygame.quit()


if __name__ == "__main__":
    main()
