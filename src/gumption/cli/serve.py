"""`gumption serve`."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from gumption.cli import options
from gumption.cli.arguments import argument, flag, option, wrong
from gumption.cli.output import announce
from gumption.cli.stopping import on_stop_signal
from gumption.core.errors import GumptionError
from gumption.world.plugins import Plugin
from gumption.world.world import World

HOST, PORT = "127.0.0.1", 7733


def serve(
    folder: Annotated[
        Path | None,
        argument("[FOLDER]", "The only place where clients may read and save files. By default, none."),
    ] = None,
    stdio: Annotated[
        bool, flag("--stdio", "Serve one client on standard input and output, and no port.")
    ] = False,
    host: Annotated[
        str, option("--host", "ADDRESS", "Where to listen. Any but loopback needs a token.")
    ] = HOST,
    port: Annotated[int, option("--port", "N", "The port. 0 picks a free one.", min=0, max=65535)] = PORT,
    token: Annotated[
        str | None, option("--token", "TEXT", "The secret that clients must give.", envvar="GUMPTION_TOKEN")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        option("--allow-origin", "ORIGIN", "Let clients with this Origin call. May be repeated."),
    ] = None,
    plugin: options.Plugins = None,
    idle_timeout: Annotated[
        float | None, option("--idle-timeout", "SECONDS", "Stop after this long without a call.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Let any engine or language drive worlds, by JSON-RPC over TCP, HTTP, WebSocket or stdio.

    ```sh
    gumption serve levels --port 0 --json
    gumption serve --stdio --plugin camp.py
    ```

    A plugin's `setup(world)` is called for each new world. The JSON is one line, with `ok`, `host` and `port`.
    """
    if idle_timeout is not None and not idle_timeout > 0:
        raise wrong("--idle-timeout", "expected more than 0 seconds")
    if token == "":
        raise wrong("--token", "a token cannot be empty")
    if stdio and (host != HOST or port != PORT or allow_origin):
        rule = "it opens no port, so leave out --host, --port and --allow-origin"
        raise wrong("--stdio", rule)
    if folder is not None and not os.path.isdir(folder):
        raise GumptionError(f"{folder} is not a folder")
    from gumption.server.listener import Server, serve_pipes
    from gumption.server.service import Service

    if stdio:
        with _private_stdio() as (source, sink):
            service = Service(folder, _setup(plugin or []))
            with on_stop_signal(service.stop), _fewer_collections():
                serve_pipes(service, source, sink, idle_timeout)
        return
    # Whoever started the server may read one line and no more, so a plugin's prints would fill the pipe.
    stdout = sys.stdout
    with redirect_stdout(sys.stderr):
        service = Service(folder, _setup(plugin or []))
        server = Server(service, host, port, token, allow_origin or (), idle_timeout=idle_timeout)
        with on_stop_signal(service.stop), _fewer_collections():
            port = server.listen()
            place = f"[{server.host}]:{port}" if ":" in server.host else f"{server.host}:{port}"
            address = {"host": server.host, "port": port}
            announce(f"Listening on {place} for TCP, HTTP and WebSocket", address, as_json, stdout)
            server.run()


def _setup(paths: list[Path]) -> Callable[[World], None]:
    plugins = [Plugin(path) for path in paths]

    def setup(world: World) -> None:
        for plugin in plugins:
            plugin.setup(world)

    return setup


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A crowd's JSON is thousands of short-lived lists, which would start the collector on every frame."""
    before = gc.get_threshold()
    gc.set_threshold(10_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def _private_stdio() -> Iterator[tuple[int, int]]:
    """Move the descriptors themselves, so that not even a plugin's C library or child process reaches them."""
    sys.stdout.flush()
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield source, sink
    finally:
        sys.stdout.flush()
        os.dup2(source, 0)
        os.dup2(sink, 1)
