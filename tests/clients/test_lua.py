import json
import os
import random
import shutil
import struct
import subprocess
import time

import pytest
from clients.scripted_peer import closed_port, peer, replying
from clients.scripted_session import SESSION, expected_checksum
from serving import serving
from support import ROOT, unavailable

FOLDER = ROOT / "clients" / "lua"
TOKEN = "open sesame"
PRELUDE = """
package.path = os.getenv("FOLDER") .. "/?.lua;" .. package.path
local gumption = require("gumption")
local port = tonumber(os.getenv("PORT"))
local function connect()
  return assert(gumption.connect({ port = port, token = os.getenv("GUMPTION_TOKEN") }))
end
local function show(...) print(gumption.encode({ ... })) end
"""


@pytest.fixture(scope="module", params=["lua5.4", *filter(shutil.which, ["luajit"])])
def interpreter(request):
    name = request.param
    if (
        not shutil.which(name)
        or subprocess.run([name, "-e", "require 'socket'"], capture_output=True).returncode
    ):
        unavailable(f"{name} with lua-socket is not installed")
    return name


@pytest.fixture(scope="module")
def port():
    with serving("--token", TOKEN) as port:
        yield port


def run(command, port=0, token=None, stdin=""):
    env = {name: value for name, value in os.environ.items() if name != "GUMPTION_TOKEN"}
    env |= {"FOLDER": str(FOLDER), "PORT": str(port)} | ({"GUMPTION_TOKEN": token} if token else {})
    done = subprocess.run(command, env=env, input=stdin, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def lua(interpreter):
    """Run a script, and give the arguments of each `show` in it."""

    def run_script(script, *arguments, **options):
        output = run([interpreter, "-e", PRELUDE + script], *arguments, **options)
        return [json.loads(line) for line in output.split("\n")[:-1]]

    return run_script


def test_the_scripted_session_ends_on_the_checksum_of_the_library(lua, port):
    script = """
    local server, result, err = connect()
    for _, call in ipairs(gumption.decode(io.read("*a"))) do
      result, err = server:call(call.method, call.params, 200)
      if err then error(call.method .. ": " .. err) end
    end
    show(result)
    assert(server:call("world.delete"))
    """
    assert lua(script, port, TOKEN, SESSION.read_text("utf-8")) == [[expected_checksum()]]


def test_the_example_runs(interpreter, port):
    output = run([interpreter, FOLDER / "example.lua", str(port)], token=TOKEN)
    for guard in ("north", "south"):
        assert f"{guard} shouts at" in output
        assert f"{guard} reports all_clear" in output


def test_a_refusal_is_a_value_and_the_connection_goes_on(lua, port):
    script = """
    local server = connect()
    local result, err = server:call("step", { world = "nowhere" })
    show(result == nil, err.kind, err.code, err.data.type, tostring(err):find("nowhere") ~= nil)
    show(select(2, server:call("ping", { text = "\\255" })).code)
    show((server:call("ping")))
    show(select(2, gumption.connect({ port = port, token = "wrong" })).data.type)
    """
    expected = [[True, "refused", -32003, "not_found", True], [-32700], ["pong"], ["unauthorized"]]
    assert lua(script, port, TOKEN) == expected


def test_large_messages_cross_in_both_directions_and_only_poll_runs_callbacks(lua, port):
    script = """
    local server, text, seen = connect(), ("é"):rep(3e6), {}
    assert(server:call("world.create", { world = "large", globals = { note = "" } }))
    local function keep(result, err) seen[#seen + 1] = err and err.message or result end
    server:send("globals.set", { world = "large", fields = { note = text } })
    server:send("globals.get", { world = "large" }, keep)
    assert(server:call("world.delete", { world = "large" }))
    show(#seen, server:poll(), #seen, seen[1].note == text)
    """
    assert lua(script, port, TOKEN) == [[0, True, 1, True]]


def test_json_keeps_every_bit_of_numbers_and_text(lua):
    rng = random.Random(1)
    floats = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(300)]
    value = {
        "numbers": [*(x for x in floats if x == x), 5e-324, 0.1 + 0.2, 2**53 - 1, -7],
        "text": "".join(map(chr, [*range(300), 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF])),
        "mixed": [None, False, True, [[1], {"a": False}]],
    }
    script = 'show(gumption.decode(io.read("*a")), 1 / 0, -1 / 0, 0 / 0, 1 / gumption.decode("-0.0"))'
    for text in (json.dumps(value), json.dumps(value, ensure_ascii=False, indent=1)):
        assert lua(script, stdin=text) == [[value, "inf", "-inf", "nan", "-inf"]]


def test_what_json_cannot_hold_is_an_error(lua):
    script = """
    local loop = {}
    loop[1] = loop
    for _, value in ipairs({ { print }, { 1, nil, 3 }, { 1, a = 2 }, loop }) do
      show(pcall(gumption.encode, value))
    end
    for _, text in ipairs({ "", "[1,", '{"a" 1}', '"abc', "1 2", "0x10", '"\\\\q"', ("["):rep(9999) }) do
      show(pcall(gumption.decode, text))
    end
    """
    causes = ["function", "hole", "mixes", "itself", *["at byte"] * 8]
    for (ok, message), cause in zip(lua(script), causes, strict=True):
        assert not ok
        assert cause in message


def test_answers_find_their_requests_when_late_reordered_and_in_pieces(lua):
    def backwards(connection):
        with connection.makefile("rb") as lines:
            requests = [json.loads(lines.readline()) for _ in range(3)]
        for request in (requests[1], requests[2], requests[0]):
            line = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": request["method"]}) + "\n"
            for start in range(0, len(line), 7):
                connection.sendall(line[start : start + 7].encode())
                time.sleep(0.001)

    script = """
    local server = connect()
    local first = server:send("first")
    show(server:poll(), first.done)
    show(select(2, server:call("second", nil, 0.02)).kind)
    show((server:call("third")))
    while not first.done do server:poll(30) end
    show(first.result)
    """
    with peer(backwards) as port:
        assert lua(script, port) == [[True, False], ["timeout"], ["third"], ["first"]]


@pytest.mark.parametrize(
    ("reply", "cause"), [(b'{"jsonrpc":"2.0","id":1,"res', "lost"), (b"SSH-2.0\n", "not JSON-RPC")]
)
def test_a_broken_connection_fails_every_request_once(lua, reply, cause):
    script = """
    local server = connect()
    local function report(_, err) show(err.kind, err.message) end
    server:send("ping", nil, report)
    server:send("ping", nil, report)
    while server:poll(30) do end
    server:poll()
    report(server:call("ping"))
    """
    with peer(replying(reply)) as port:
        failures = lua(script, port)
    assert [(kind, cause in message) for kind, message in failures] == [("closed", True)] * 3


def test_connecting_to_nothing_names_the_address(lua):
    with closed_port() as port:
        [[message]] = lua("show(select(2, gumption.connect({ port = port })).message)", port)
    assert f"cannot connect to 127.0.0.1:{port}" in message
