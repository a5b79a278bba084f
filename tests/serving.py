"""Starts `gumption serve` as a process, the way a game does."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "gumption", "serve"]
# How to ask a process to stop, and the `creationflags` that keep the request from reaching the tests too.
STOP_SIGNAL = signal.CTRL_BREAK_EVENT if os.name == "nt" else signal.SIGTERM
OWN_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP if os.name == "nt" else 0


@contextmanager
def server_process(*arguments, **options):
    """The process, and its port on 127.0.0.1."""
    command = [*COMMAND, "--port", "0", "--json", *map(str, arguments)]
    options.setdefault("env", {name: value for name, value in os.environ.items() if name != "GUMPTION_TOKEN"})
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith(b'{"ok":true'), line + process.stdout.read()
            yield process, json.loads(line)["port"]
        finally:
            process.kill()


@contextmanager
def serving(*arguments, **options):
    """The port of a new server, as in `with serving(folder, "--token", "t") as port`."""
    with server_process(*arguments, **options) as (_, port):
        yield port
