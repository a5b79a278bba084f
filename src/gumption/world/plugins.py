"""Runs the Python files that supply a game's functions, and points at their lines when they fail."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from gumption.core.errors import CallbackError, DefinitionError, Location, Problem, Source, mistake
from gumption.documents.text import normalise
from gumption.world.world import World


class Plugin:
    """`copy` is the `file` and `code` of a plugin that another process read. The disk is then not read."""

    def __init__(self, path: Path, copy: tuple[str, bytes] | None = None) -> None:
        try:
            self.file, self.code = copy or (os.path.realpath(path), path.read_bytes())
        except OSError as error:
            at = Location(Source(str(path)))
            raise mistake(at, f"the plugin cannot be read: {error.strerror}") from None
        self._source = Source(str(path), normalise(self.code.decode("utf-8-sig", "replace")), path)
        # Dataclasses look their module up by name, and a plugin called random.py must not replace Python's.
        module = ModuleType(f"gumption_plugin_{path.stem}")
        module.__file__, sys.modules[module.__name__] = self.file, module
        if copy is None and (folder := str(Path(self.file).parent)) not in sys.path:
            sys.path.append(folder)
        with self._locating_errors():
            exec(compile(self.code, self.file, "exec", dont_inherit=True), module.__dict__)
        if not callable(getattr(module, "setup", None)):
            hint = "Define setup(world), and register the game's functions in it."
            raise mistake(Location(self._source), "the plugin has no function called setup", hint)
        self._setup = module.setup

    def setup(self, world: World) -> None:
        definition = getattr(self._setup, "__code__", None)
        with self._locating_errors(
            definition.co_firstlineno if definition and definition.co_filename == self.file else 0
        ):
            self._setup(world)

    def place_of(self, error: BaseException, otherwise: int = 0) -> Location:
        """The last of the plugin's lines that the exception passed through."""
        lines = [
            n for frame, n in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == self.file
        ]
        if isinstance(error, SyntaxError) and error.filename == self.file and error.lineno:
            return Location(self._source, error.lineno, error.offset or 1)
        line = lines[-1] if lines else otherwise
        text = Location(self._source, line).text
        return Location(
            self._source, line, len(text) - len(text.lstrip()) + 1 if line else 0, len(text.strip())
        )

    @contextmanager
    def _locating_errors(self, line: int = 0) -> Iterator[None]:
        try:
            yield
        except DefinitionError as error:
            own = Problem(self.place_of(error, line), "the plugin loads a definition that has mistakes")
            raise DefinitionError([own, *error.problems]) from error
        except (Exception, SystemExit) as error:
            detail = (
                error.msg if isinstance(error, SyntaxError) and error.filename == self.file else str(error)
            )
            message = f"the plugin raised {type(error).__name__}" + (f": {detail}" if detail else "")
            raise mistake(self.place_of(error, line), message) from error


@contextmanager
def plugin_setup(paths: Sequence[Path]) -> Iterator[Callable[[World], None]]:
    """Gives a `setup` that loads and runs each plugin. A `CallbackError` in the block gains the plugin's line."""
    plugins: list[Plugin] = []

    def setup(world: World) -> None:
        for path in paths:
            plugins.append(Plugin(path))
            plugins[-1].setup(world)

    try:
        yield setup
    except CallbackError as error:
        note_origin(error, plugins)
        raise


def note_origin(error: CallbackError, plugins: Sequence[Plugin]) -> None:
    """The error names the node that made the call. Add the plugin's line, since no traceback is shown."""
    for plugin in plugins:
        if (at := plugin.place_of(error.__cause__ or error)).line:
            error.add_note("\n  ".join([f"It was raised at {at}", *at.excerpt()]))
