"""A platformer in pygame-ce: goblins walk, jump, drop and climb after you, and a bat flies."""

import argparse
import itertools
import os

import pygame
from game import ROWS, TICK_RATE, Game
from pygame import K_DOWN, K_LEFT, K_RIGHT, K_SPACE, K_TAB, K_UP

TILE = 30
HELP = "Arrows: run and climb    Space: jump    Tab (hold): links    N: new game    Esc: quit"
LINK_COLORS = {"jump": "#f2b84b", "drop": "#ff7b7b", "ladder": "#7be0a3"}


def draw(screen, font, game, shows_links):
    screen.fill("#1b2238")
    for y, row in enumerate(ROWS):
        for x, glyph in enumerate(row):
            cell = pygame.Rect(x * TILE, y * TILE, TILE, TILE)
            if glyph == "#":
                pygame.draw.rect(screen, "#4a5578", cell)
            elif glyph == "H":
                for top in cell.top, cell.centery:
                    pygame.draw.rect(screen, "#b58a55", (cell.left + 4, top, TILE - 8, TILE / 2), 2)
            elif glyph == "F":
                pygame.draw.line(screen, "white", cell.topleft, cell.bottomleft, 3)
                pygame.draw.polygon(screen, "gold", [cell.topleft, (cell.right, cell.top + 8), cell.midleft])
    for link in game.world.map.links if shows_links else []:
        pygame.draw.aaline(screen, LINK_COLORS[link.type], link.start * TILE, link.end * TILE)
    for one in game.world.entities():
        x, y = one.pos * TILE
        if one.kind == "bat":
            flap = 8 if game.world.tick // 8 % 2 else -4
            wings = [(x - 16, y - flap), (x, y - 4), (x + 16, y - flap), (x, y + 8)]
            pygame.draw.polygon(screen, "#c792ea", wings)
        else:
            color = "#6fc3ff" if one == game.hero else "#8fd14f"
            pygame.draw.rect(screen, color, (x - 9, y - 9, 18, 24), border_radius=6)
    screen.blit(font.render(f"Lives: {game.hero.lives}    {game.outcome or HELP}", True, "white"), (TILE, 8))
    pygame.display.flip()


def script(hero):
    """The keys that a player holds in each frame."""
    for x in 8.8, 13.6, 20.8:
        while hero.pos.x < x:
            yield {K_RIGHT}
        yield from [{K_RIGHT, K_SPACE}] * 10
    while hero.pos.x < 27.4:
        yield {K_RIGHT}
    while hero.pos.y > 4.5:
        yield {K_UP}
    for x in 23.2, 15.2, 8.2:
        while hero.pos.x > x:
            yield {K_LEFT}
        yield from [{K_LEFT, K_SPACE}] * 10
    yield from itertools.repeat({K_LEFT})


def play(options):
    screen = pygame.display.set_mode((len(ROWS[0]) * TILE, len(ROWS) * TILE))
    game, font, clock, held = Game(), pygame.font.Font(None, 22), pygame.Clock(), set()
    keys = script(game.hero) if options.headless or options.autoplay else None
    for _ in itertools.islice(itertools.count(), options.frames):
        for event in pygame.event.get():
            if event.type == pygame.KEYUP:
                held.discard(event.key)
            elif event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                return
            elif event.type == pygame.KEYDOWN:
                held.add(event.key)
                if event.key == pygame.K_n:
                    game, keys = Game(), None
        if not game.outcome:
            now = next(keys) if keys else held
            across, down = (K_RIGHT in now) - (K_LEFT in now), (K_DOWN in now) - (K_UP in now)
            for event in game.tick(across, down, K_SPACE in now).of("link_entered"):
                if keys:
                    print(f"Tick {event.tick}: a {event.entity.kind} takes a {event.name}.")
        draw(screen, font, game, K_TAB in held)
        if keys and game.outcome:
            print(game.outcome)
            return
        clock.tick(0 if options.headless else TICK_RATE)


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
