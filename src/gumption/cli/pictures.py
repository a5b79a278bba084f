"""`--png` and `--gif`: the options that choose a picture, and the pictures of a run."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from gumption.cli.arguments import require_output, wrong
from gumption.world.world import World

if TYPE_CHECKING:
    from gumption.drawing.pictures.renderer import Renderer

_PNG_SIZE = 1200


def require_picture(png: Path | None, floor: float | None) -> None:
    """Check the options of a command that draws a map and no world."""
    if floor is not None and png is None:
        raise wrong("--floor", "it goes with --png")
    if floor is not None and not math.isfinite(floor):
        raise wrong("--floor", f"{floor} is not a finite height")
    require_output("--png", png, ".png")


class PictureWriter:
    """Pillow is imported only if there is something to draw."""

    def __init__(
        self,
        png: Path | None,
        gif: Path | None,
        fog: str | None = None,
        floor: float | None = None,
        follow: str | None = None,
    ) -> None:
        self._png, self._gif, self._fog = png, gif, fog
        self._floor = floor
        self._follow = int(follow) if follow and follow.isdecimal() and len(follow) < 20 else follow
        for name, value in {"--fog": fog, "--floor": floor, "--follow": follow}.items():
            if value is not None and png is None and gif is None:
                raise wrong(name, "it goes with a picture, such as --png")
        if floor is not None and follow is not None:
            raise wrong("--follow", "it cannot be used with --floor")
        require_output("--png", png, ".png")
        require_output("--gif", gif, ".gif")

    def start(self, world: World, ticks: int) -> None:
        self._world = world
        self._renderer: Renderer | None = None
        if self._fog is not None:
            world.visible(self._fog)  # What it explores is kept from here on.
        if self._png is not None and (self._floor, self._follow) != (None, None):
            self._renderer = self._new_renderer()  # It refuses a mistake before the run.
        if self._gif is not None:
            from gumption.drawing.pictures.gif import GifEncoder

            self._encoder = GifEncoder(world, ticks, self._fog, self._floor, self._follow)

    def after_tick(self) -> None:
        if self._gif is not None:
            self._encoder.after_tick()

    def save(self) -> None:
        if self._png is not None:
            from gumption.drawing.pictures.canvas import save_png

            save_png((self._renderer or self._new_renderer()).render(), self._png)
        if self._gif is not None:
            from gumption.drawing.pictures.canvas import write_file

            write_file(self._gif, self._encoder.gif())

    def _new_renderer(self) -> Renderer:
        from gumption.drawing.pictures.renderer import Renderer

        return Renderer(self._world, _PNG_SIZE, self._fog, self._floor, self._follow)
