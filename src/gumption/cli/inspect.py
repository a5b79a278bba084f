"""`gumption inspect`."""

from __future__ import annotations

import sys
import threading
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli import options
from gumption.cli.arguments import argument, flag, option
from gumption.cli.output import announce, print_text
from gumption.cli.stopping import on_stop_signal
from gumption.core.errors import printable
from gumption.inspector.inspector import Inspector
from gumption.inspector.recording import RecordingSession
from gumption.inspector.saving import Saving
from gumption.inspector.scenario import ScenarioSession
from gumption.inspector.session import RealTimeSession
from gumption.timeline.recordings.file import is_recording
from gumption.world.plugins import Plugin
from gumption.world.scenario import load_scenario
from gumption.world.world import World


def inspect(
    what: Annotated[Path, argument("SCENARIO", "A scenario's file, a recording, or the name of a demo.")],
    port: Annotated[int, option("--port", "N", "The page's port. 0 picks a free one.", min=0, max=65535)] = 0,
    no_browser: Annotated[bool, flag("--no-browser", "Only print the page's address.")] = False,
    plugin: options.Plugins = None,
    count: options.Counts = None,
    seed: options.Seed = None,
    history: Annotated[
        int | None,
        option(
            "--history",
            "N",
            "How many ticks to keep.",
            min=0,
            show_default="two minutes, or less for a crowd",
        ),
    ] = None,
    read_only: Annotated[bool, flag("--read-only", "Never write the edits to files.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Watch, rewind, question and edit a scenario or a recording in the browser.

    ```sh
    gumption inspect stealth
    gumption inspect camp.yaml --plugin camp.py --no-browser
    ```

    It serves this machine only, until Ctrl+C. The JSON is one line, with `ok`, `url`, `port`, and `page`, which is
    the address to open, with the token that lets it save.
    """
    path, counts, stdout = options.file_or_demo(what), options.parse_counts(count), sys.stdout

    def setup(world: World) -> None:
        for file in plugin or ():
            Plugin(file).setup(world)

    def load() -> World:
        world = load_scenario(path, counts=counts, setup=setup, **({} if seed is None else {"seed": seed}))
        world.prepare()
        return world

    session: RealTimeSession
    # Whoever started it may read one line and no more, so a plugin's prints would fill the pipe.
    with redirect_stdout(sys.stderr):
        if not is_recording(path):
            session = ScenarioSession(path, load, history)
            if not read_only:
                session.saving = Saving(None)
        elif plugin or counts or seed is not None or history is not None:
            raise typer.BadParameter("a recording takes no --plugin, --count, --seed or --history")
        else:
            session = RecordingSession(path)
        for problem in session.problems:
            print_text(str(problem), sys.stderr)
        stopped = threading.Event()
        with (
            on_stop_signal(stopped.set),
            Inspector(session, port, not no_browser) as page,
            suppress(KeyboardInterrupt),
        ):
            session.start()
            addresses = {"url": page.url.partition("#")[0], "port": page.port, "page": page.url}
            announce(f"Inspecting {printable(session.title)} at {page.url}", addresses, as_json, stdout)
            while not stopped.wait(0.2):  # On Windows, Ctrl+C does not end a wait.
                pass
