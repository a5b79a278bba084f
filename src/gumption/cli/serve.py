"""`gumption serve`."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gumption.cli.output import AsJson, print_text
from gumption.cli.stopping import on_stop_signal
from gumption.core.errors import GumptionError
from gumption.world.plugins import Plugin
from gumption.world.world import World

HOST, PORT = "127.0.0.1", 7733


def serve(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]", readable=False, help="The only place where clients may read and save files."
        ),
    ] = None,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Serve one client on standard input and output, and no port.")
    ] = False,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = HOST,
    port: Annotated[
        int, typer.Option("--port", min=0, max=65535, metavar="N", help="0 picks a free one.")
    ] = PORT,
    token: Annotated[
        str | None,
        typer.Option("--token", metavar="TEXT", envvar="GUMPTION_TOKEN", help="What clients must give."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-origin", metavar="ORIGIN", help="Let clients with this Origin call. May be repeated."
        ),
    ] = None,
    plugin: Annotated[
        list[Path] | None,
        typer.Option(
            "--plugin",
            metavar="FILE.py",
            readable=False,
            help="Run this file, and call its setup(world) for each new world. May be repeated.",
        ),
    ] = None,
    idle_timeout: Annotated[
        float | None,
        typer.Option("--idle-timeout", metavar="SECONDS", help="Stop after this long without a call."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Let any engine or language drive worlds, by JSON-RPC over TCP, HTTP, WebSocket or stdio."""
    if idle_timeout is not None and not idle_timeout > 0:
        raise typer.BadParameter("expected more than 0 seconds", param_hint="'--idle-timeout'")
    if token == "":
        raise typer.BadParameter("a token cannot be empty", param_hint="'--token'")
    if stdio and (host != HOST or port != PORT or allow_origin):
        rule = "it opens no port, so leave out --host, --port and --allow-origin"
        raise typer.BadParameter(rule, param_hint="'--stdio'")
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
            data = json.dumps({"ok": True, "host": server.host, "port": port}, separators=(",", ":"))
            print_text(data if as_json else f"Listening on {place} for TCP, HTTP and WebSocket", stdout)
            stdout.flush()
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
