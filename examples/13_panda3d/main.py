"""A game in Panda3D: guards patrol, see, hear and chase on two floors, over a mesh baked from the scene."""

import argparse
import itertools

from direct.showbase.ShowBase import ShowBase
from game import GEM, LEDGE, START, TICK_RATE, Game
from panda3d.core import ClockObject, Filename, load_prc_file_data
from scene import warehouse
from view import View

ARROWS = "arrow_right", "arrow_left", "arrow_up", "arrow_down"


def script(game):
    """The keys that a player holds in each tick."""

    def walk(*corners):
        for x, y, *_ in corners:
            while True:
                east, north = x - game.thief.pos.x, y - game.thief.pos.y
                if not (
                    keys := {
                        key
                        for key, gap in zip(ARROWS, (east, -east, north, -north), strict=True)
                        if gap > 0.1
                    }
                ):
                    break
                yield keys

    yield {"tab"}
    yield from walk((11, 1.5), (8, 4.5), (8, 6), (4.8, 6), (4.8, 8), GEM, (4.8, 9), (4.8, 6), (9, 6), LEDGE)
    yield {"space"}
    yield from walk((16, 5), (21, 5), START)
    yield from itertools.repeat(set())


class App(ShowBase):
    def __init__(self, is_scripted):
        super().__init__()
        scene = warehouse()
        self.game = Game(scene)
        self.view = View(self, scene, self.game)
        self.keys = script(self.game) if is_scripted else None
        self.held, self.message = set(), "Take the gem from the loft, and come back to the green mark."
        for key in (*ARROWS, "space"):
            self.accept(key, self.held.add, [key])
            self.accept(f"{key}-up", self.held.discard, [key])
        self.accept("tab", self.toggle_overlay)
        self.accept("n", self.start_again)
        self.accept("escape", self.userExit)

    def toggle_overlay(self):
        self.view.shows_overlay = not self.view.shows_overlay

    def start_again(self):
        self.game.world.restore(self.game.start)
        self.keys, self.message = None, "A new night."

    def tick(self):
        if self.game.outcome:
            return
        if self.keys:  # The script sends the events that a keyboard would.
            keys = next(self.keys)
            for event in [*(f"{key}-up" for key in self.held - keys), *(keys - self.held)]:
                self.messenger.send(event)
        right, left, up, down = (key in self.held for key in ARROWS)
        for line in self.game.tick(right - left, up - down, "space" in self.held):
            self.message = line
            print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autoplay", action="store_true", help="watch a script play")
    parser.add_argument("--headless", action="store_true", help="let the script play, with no window")
    parser.add_argument("--frames", type=int, metavar="N", help="stop after this many frames")
    parser.add_argument("--screenshot", metavar="PNG", help="save the last frame")
    options = parser.parse_args()
    load_prc_file_data("", "win-size 1200 760\nwindow-title Warehouse\naudio-library-name null")
    if options.headless:  # Panda3D's software renderer needs no display.
        load_prc_file_data("", "window-type offscreen\nload-display p3tinydisplay TinyOffscreenGraphicsPipe")
    app, clock, owed = App(options.headless or options.autoplay), ClockObject.get_global_clock(), 0.0
    for _ in itertools.islice(itertools.count(), options.frames):
        # The world ticks at its own rate, whatever the screen's is.
        ticks, owed = divmod(1 if options.headless else owed + min(clock.dt, 0.1) * TICK_RATE, 1)
        for _ in range(int(ticks)):
            app.tick()
        if not options.headless:
            app.view.update(app.message)
            app.task_mgr.step()
        if app.keys and app.game.outcome:
            print(app.game.outcome)
            break
    app.view.update(app.message)
    if options.screenshot:
        app.graphics_engine.render_frame()
        app.graphics_engine.render_frame()
        if not app.win.save_screenshot(Filename.from_os_specific(options.screenshot)):
            parser.error(f"cannot write {options.screenshot}")


if __name__ == "__main__":
    main()
