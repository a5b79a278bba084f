"""`--png` and `--gif`: the pictures of a run."""

from __future__ import annotations

import os
from pathlib import Path

import typer

from gumption.core.errors import UsageError
from gumption.world.world import World

_PNG_SIZE = 1200


class PictureWriter:
    """Pillow is imported only if there is something to draw."""

    def __init__(self, png: Path | None, gif: Path | None, fog: str | None = None) -> None:
        """A file that cannot be written is refused now, and not after a long run."""
        self._png, self._gif, self._fog = png, gif, fog
        if fog is not None and png is None and gif is None:
            raise typer.BadParameter("it goes with --png or --gif", param_hint="--fog")
        for path, ending in (png, "png"), (gif, "gif"):
            if path is not None and path.suffix.lower() != f".{ending}":
                raise typer.BadParameter(f'"{path}" does not end in .{ending}', param_hint=f"--{ending}")
            if path is not None and not os.path.isdir(path.parent):
                raise UsageError(f"cannot write {path}: there is no folder {path.parent}")

    def start(self, world: World, ticks: int) -> None:
        self._world = world
        if self._fog is not None:
            world.visible(self._fog)  # What it explores is kept from here on.
        if self._gif is not None:
            from gumption.drawing.pictures.gif import GifEncoder

            self._encoder = GifEncoder(world, ticks, self._fog)

    def after_tick(self) -> None:
        if self._gif is not None:
            self._encoder.after_tick()

    def save(self) -> None:
        if self._png is not None:
            from gumption.drawing.pictures.canvas import save_png
            from gumption.drawing.pictures.renderer import Renderer

            save_png(Renderer(self._world, _PNG_SIZE, self._fog).render(), self._png)
        if self._gif is not None:
            from gumption.drawing.pictures.canvas import write_file

            write_file(self._gif, self._encoder.gif())
