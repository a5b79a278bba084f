"""A stealth game in pygame-ce. Edit data/guard.yaml while you play."""

import argparse
import gc
import itertools
import os
import tempfile
from pathlib import Path

import pygame
from autoplay import autoplay
from heist import Heist
from platformdirs import user_data_path
from view import View

DATA = Path(__file__).resolve().parent / "data"
FRAME_RATE = 60
HEADINGS = {
    (-1, 0): {pygame.K_LEFT, pygame.K_a},
    (1, 0): {pygame.K_RIGHT, pygame.K_d},
    (0, -1): {pygame.K_UP, pygame.K_w},
    (0, 1): {pygame.K_DOWN, pygame.K_s},
}


def play_frame(heist: Heist, view: View, held: set[int]) -> bool:
    """Take the player's keys and run one tick, forwards or back. Return False to quit."""
    commands = {
        pygame.K_SPACE: heist.throw,
        pygame.K_F5: heist.save,
        pygame.K_F9: heist.load,
        pygame.K_n: heist.restart,
    }
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            return False
        if event.type == pygame.KEYUP:
            held.discard(event.key)
        elif event.type == pygame.KEYDOWN:
            held.add(event.key)
            if event.key == pygame.K_TAB:
                view.overlay = not view.overlay
            elif event.key in commands:
                commands[event.key]()
    if pygame.K_r in held:
        heist.rewind(2)
    else:
        heading = sum(
            (pygame.Vector2(way) for way, keys in HEADINGS.items() if held & keys), pygame.Vector2()
        )
        heist.tick(heading, running=bool(held & {pygame.K_LSHIFT, pygame.K_RSHIFT}))
    return True


def play(options: argparse.Namespace, save_file: Path) -> None:
    heist, view, clock = Heist(DATA, save_file), View(DATA), pygame.Clock()
    script = autoplay(heist) if options.headless or options.autoplay else None
    held: set[int] = set()
    said = ""
    gc.freeze()  # Spares the collector all that is loaded so far: a full pass over it takes several frames.
    for frame in itertools.count() if options.frames is None else range(options.frames):
        if script:
            next(script)
        if not play_frame(heist, view, held):
            break
        if frame % 30 == 0:
            heist.reload()
        if script and heist.message != said and pygame.K_r not in held:
            print(said := heist.message)
        if not options.headless or frame % 10 == 0:
            view.draw(heist)
        if not options.headless:
            clock.tick(FRAME_RATE)
    if options.screenshot:
        view.draw(heist)
        pygame.image.save(view.screen, options.screenshot)
    state = heist.world.globals
    outcome = "Caught" if state.caught else "Escaped" if state.escaped else "Stopped"
    print(f"{outcome} on tick {heist.world.tick}. Gems left: {state.gems_left}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autoplay", action="store_true", help="watch a script play")
    parser.add_argument(
        "--headless", action="store_true", help="let the script play, at full speed and with no window"
    )
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many frames")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the last frame")
    options = parser.parse_args()
    if options.headless:
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    pygame.font.init()
    with tempfile.TemporaryDirectory() as scratch:  # The script must not overwrite a player's save.
        scripted = options.headless or options.autoplay
        play(options, (Path(scratch) if scripted else user_data_path("gumption-museum")) / "quick.gump")
    pygame.quit()


if __name__ == "__main__":
    main()
