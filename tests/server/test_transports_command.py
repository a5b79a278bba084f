import json
import os
import signal
import socket
import subprocess

import pytest
from serving import COMMAND, OWN_GROUP, STOP_SIGNAL, server_process
from wires import WAIT, Tcp, request

from gumption.cli import main

NOISY = """
import os
import signal
print("loading")
def setup(world):
    print("setting up")
    os.write(1, b"from a C library")
"""


def test_stdio_answers_all_of_its_input_and_keeps_a_plugins_prints_out(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    lines = "\n".join(map(json.dumps, [request("world.create", 1), request("step", 2, ticks=3)]))
    command = [*COMMAND, "--stdio", "--plugin", str(tmp_path / "noisy.py")]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    assert [json.loads(line)["result"]["tick"] for line in done.stdout.splitlines()] == [0, 3]
    assert done.stderr == "loading\nsetting up\nfrom a C library"


def test_stdio_shuts_down_while_its_input_is_still_open():
    with subprocess.Popen([*COMMAND, "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(request("shutdown")).encode() + b"\n")
        process.stdin.flush()
        assert process.wait(WAIT) == 0
        assert "result" in json.loads(process.stdout.read())


def test_the_token_comes_from_the_environment_and_shutdown_ends_the_process():
    with server_process(env=os.environ | {"GUMPTION_TOKEN": "t"}) as (process, port), Tcp(port) as client:
        assert "error" in client.ask(request("shutdown"))
        client.ask(request("auth", token="t"))
        assert "result" in client.ask(request("shutdown"))
        assert process.wait(WAIT) == 0


def test_a_signal_stops_the_server_in_good_order():
    with server_process(creationflags=OWN_GROUP) as (process, _):
        process.send_signal(STOP_SIGNAL)
        assert process.wait(WAIT) == 0


@pytest.mark.skipif(os.name == "nt", reason="the test above sends a real Ctrl-Break")
def test_ctrl_break_stops_the_server_where_there_is_one(tmp_path):
    (plugin := tmp_path / "windows.py").write_text(
        "import signal\nsignal.SIGBREAK = signal.SIGUSR1\ndef setup(world): pass"
    )
    with server_process("--plugin", plugin) as (process, _):
        process.send_signal(signal.SIGUSR1)
        assert process.wait(WAIT) == 0


def test_an_idle_server_stops(capsys):
    assert main(["serve", "--port", "0", "--idle-timeout", "0.05"]) == 0
    assert capsys.readouterr().out.startswith("Listening on 127.0.0.1:")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["no-such-folder"], 1, "not a folder"),
        (["--allow-origin", "*"], 1, "not an origin"),
        (["--plugin", "missing.py"], 1, "cannot be read"),
        (["--token", ""], 2, "empty"),
        (["--idle-timeout", "0"], 2, "more than 0"),
        (["--stdio"], 2, "opens no port"),
        ([], 1, "cannot listen on port"),
    ],
)
def test_mistakes(capsys, arguments, code, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--json", "--port", str(taken.getsockname()[1]), *arguments]) == code
    assert words in json.loads(capsys.readouterr().out)["error"]
