import base64
import ctypes
import json
import os
import random
import re
import shutil
import struct
import subprocess
import time
from contextlib import closing
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

import msgspec
import numpy as np
import pytest
from clients.scripted_peer import closed_port, peer, replying
from clients.scripted_session import calls, expected_checksum
from serving import serving
from support import ROOT, unavailable

FOLDER = ROOT / "clients" / "c"
TOKEN = 'open "sesame"'
OK, REFUSED, TIMEOUT, CLOSED, INVALID = range(5)
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def build(output, *arguments):
    if os.name != "posix" or not shutil.which("cc"):
        unavailable("there is no C compiler")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    subprocess.run(["cc", *strict, *arguments, FOLDER / "gumption.c", "-o", output], check=True)
    return output


def c_type(declaration):
    if "*" in declaration:
        return c_char_p if declaration.startswith("const char") else c_void_p
    return {"size_t": c_size_t, "double": c_double, "void": None}.get(declaration.split()[0], c_int)


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    """The shared library, with the types that its header declares."""
    lib = ctypes.CDLL(build(tmp_path_factory.mktemp("c") / "libgumption.so", "-shared", "-fPIC"))
    header = (FOLDER / "gumption.h").read_text()
    for result, name, arguments in re.findall(r"^GUMPTION_API (.*?)(\w+)\(([^)]*)\);", header, re.M):
        function = getattr(lib, name)
        function.restype = c_type(result)
        function.argtypes = [c_type(each.strip()) for each in arguments.split(",") if each != "void"]
    return lib


class Client:
    def __init__(self, lib):
        self.lib, self.handle = lib, lib.gumption_new()

    def __getattr__(self, name):
        return lambda *arguments: getattr(self.lib, f"gumption_{name}")(self.handle, *arguments)

    def open(self, port, token=None):
        return self.connect(b"127.0.0.1", port, token and token.encode(), 30_000)

    def python(self, value):
        text = ctypes.create_string_buffer(self.lib.gumption_json(value, None, 0) + 1)
        self.lib.gumption_json(value, text, len(text))
        return json.loads(text.value)

    def ask(self, method, params="{}"):
        assert self.call(method.encode(), params.encode(), 200_000) == OK, self.message()
        return self.python(self.result())


@pytest.fixture(scope="module")
def port():
    with serving("--token", TOKEN) as port:
        yield port


@pytest.fixture
def client(lib):
    with closing(Client(lib)) as client:
        yield client


@pytest.fixture
def server(client, port):
    assert client.open(port, TOKEN) == OK, client.message()
    yield client
    client.call(b"world.delete", None, 30_000)


def framed(payload):
    return b"\xc1" + struct.pack(">I", len(payload)) + payload


def answer(id, result):
    return msgspec.msgpack.encode({"jsonrpc": "2.0", "id": id, "result": result})


def next_request(stream):
    return msgspec.msgpack.decode(stream.read(struct.unpack(">xI", stream.read(5))[0]))


def echo(connection):
    with connection.makefile("rb") as stream:
        request = next_request(stream)
    connection.sendall(framed(answer(request["id"], request["params"])))


def test_the_scripted_session_ends_on_the_checksum_of_the_library(server):
    results = [server.ask(call["method"], json.dumps(call["params"])) for call in calls()]
    assert results[-1] == expected_checksum()


def test_the_example_runs_clean_under_the_sanitizers(port, tmp_path):
    example = build(tmp_path / "example", *SANITIZERS, FOLDER / "example.c")
    env = os.environ | {"GUMPTION_TOKEN": TOKEN}
    done = subprocess.run([example, str(port)], env=env, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    for guard in (0, 1):
        assert f"guard {guard} shouts at" in done.stdout
        assert f"guard {guard} reports all_clear" in done.stdout


def test_a_crowd_travels_as_raw_columns(lib, server):
    count, rng = 200_000, np.random.default_rng(1)
    columns = {
        "pos": rng.normal(size=(count, 2)),
        "hp": rng.normal(size=count).astype("f4"),
        "ammo": rng.integers(-99, 99, count).astype("i4"),
        "awake": rng.integers(0, 2, count).astype("u1"),
    }
    server.ask("world.create")
    fields = {"hp": 1, "ammo": {"type": "int"}, "awake": False}
    server.ask("world.load", json.dumps({"definition": {"kind": "dot", "fields": fields}}))
    for data in (np.arange(count, dtype="i8"), *columns.values()):
        assert server.bind_column(data.dtype.str[1:].encode(), data.ctypes.data, count, data.ndim) == OK
    params = b"""{"create": [{"kind": "dot", "ids": ?,
                              "columns": {"pos": ?, "hp": ?, "ammo": ?, "awake": ?}}],
                  "read": [{"kind": "dot", "columns": ["pos", "hp", "ammo", "awake"]}]}"""
    assert server.call(b"frame", params, 200_000) == OK, server.message()
    read = lib.gumption_get(lib.gumption_at(lib.gumption_get(server.result(), b"read"), 0), b"columns")
    for name, data in columns.items():
        column, out = lib.gumption_get(read, name.encode()), np.zeros(data.shape)
        assert lib.gumption_count(column) == count
        assert lib.gumption_doubles(column, out.ctypes.data, out.size) == data.size
        assert np.array_equal(out, data)
    few = np.zeros(4, "f4")
    assert lib.gumption_floats(lib.gumption_get(read, b"hp"), few.ctypes.data, 3) == count
    assert few.tolist() == [*columns["hp"][:3], 0]


def test_a_save_resumes_from_its_bytes(lib, server):
    server.ask("world.create")
    server.ask("step", '{"ticks": 3}')
    data = base64.b64decode(server.ask("world.save")["data"])
    assert lib.gumption_count(lib.gumption_get(server.result(), b"data")) == len(data)
    server.ask("step", '{"ticks": 3}')
    server.bind_bytes(data, len(data))
    server.ask("world.resume", '{"data": ?}')
    assert server.ask("world.info")["tick"] == 3


def test_a_refusal_is_a_value_and_the_connection_goes_on(server, port):
    assert server.open(port, "wrong") == REFUSED
    assert server.python(server.error())["data"]["type"] == "unauthorized"
    assert server.call(b"ping", None, 0) == CLOSED
    assert server.open(port, TOKEN) == OK
    assert server.call(b"step", b'{"world": "nowhere"}', 30_000) == REFUSED
    assert b"nowhere" in server.message()
    assert (server.result(), server.python(server.error())["code"]) == (None, -32003)
    assert server.call(b"ping", b'{"text": "\xff"}', 30_000) == REFUSED
    assert server.ask("ping") == "pong"


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("[]", "an object at byte 1"),
        ('{"a": 1,}', "a string at byte 9"),
        ('{"a" 1}', "a colon"),
        ('{"a": [1 2]}', "a comma or ]"),
        ('{"a": 1e}', "a value"),
        ('{"a": "b', "a closing quote"),
        ('{"a": "\\', "an escape"),
        ('{"a": "\\ud800"}', "a surrogate pair"),
        ('{"a": ?}', "a bound value"),
        ("{} x", "the end"),
        ('{"a":' + "[" * 300, "less nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_params_says_where_and_sends_nothing(server, params, cause):
    assert server.call(b"ping", params.encode(), 30_000) == INVALID
    assert f"expected {cause}" in server.message().decode()
    assert server.ask("ping") == "pong"


def test_a_bad_or_spare_binding_fails_only_the_next_request(server):
    assert server.bind_column(b"f2", b"12345678", 1, 1) == INVALID
    assert server.call(b"ping", None, 30_000) == INVALID
    assert server.bind_number(1) == OK
    assert server.call(b"ping", None, 30_000) == INVALID
    assert server.ask("ping") == "pong"


def test_values_keep_every_bit_on_the_way_out_and_back(lib, client):
    rng = random.Random(1)
    floats = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(300)]
    value = {
        "floats": [*(x for x in floats if x == x), 5e-324, 0.1 + 0.2],
        "ints": [sign * (2**bits - less) for bits in range(54) for sign in (1, -1) for less in (0, 1)],
        "text": [
            "".join(map(chr, [*range(300), 0x7FF, 0x800, 0x10000, 0x10FFFF])),
            "",
            "?" * 40,
            "x" * 70_000,
        ],
        "mixed": [None, False, True, [], {}, {str(key): key for key in range(20)}],
    }
    with peer(echo, echo) as port:
        for ensure_ascii in (True, False):
            assert client.open(port) == OK
            assert client.ask("echo", json.dumps(value, ensure_ascii=ensure_ascii, indent=1)) == value
    short = ctypes.create_string_buffer(b"#" * 8)
    assert lib.gumption_json(client.result(), short, 5) > 70_000
    assert short.raw == b'{"fl\0###\0'
    assert lib.gumption_name_at(client.result(), 1) == b"ints"
    assert lib.gumption_number(lib.gumption_at(lib.gumption_get(client.result(), b"absent"), 3), -1) == -1


def test_answers_find_their_requests_when_late_reordered_and_in_pieces(client):
    def backwards(connection):
        with connection.makefile("rb") as stream:
            requests = [next_request(stream) for _ in range(3)]
        for request in (requests[1], requests[0], requests[2]):
            data = framed(answer(request["id"], request["method"]))
            for start in range(0, len(data), 3):
                connection.sendall(data[start : start + 3])
                time.sleep(0.001)

    sent, got = c_int64(), c_int64()
    with peer(backwards) as port:
        assert client.open(port) == OK
        assert client.send(b"first", None, byref(sent)) == OK
        assert client.poll(0, None) == TIMEOUT
        assert client.call(b"second", None, 20) == TIMEOUT
        assert client.ask("third") == "third"
        assert client.poll(30_000, byref(got)) == OK
        assert (got.value, client.python(client.result())) == (sent.value, "first")
        assert client.poll(30_000, None) == CLOSED


def test_a_server_that_turns_the_connection_away_in_json_is_heard(client):
    with peer(replying(b'{"jsonrpc":"2.0","id":null,"error":{"code":-32002,"message":"full"}}\n')) as port:
        assert client.open(port) == OK
        assert (client.call(b"ping", None, 30_000), client.message()) == (REFUSED, b"full")
        assert client.poll(30_000, None) == CLOSED


def test_a_damaged_answer_closes_the_connection(client):
    whole = answer(
        1, {"list": [1.5, "text", 70_000], "column": {"dtype": "f4", "shape": [1], "data": b"1234"}}
    )
    replies = [framed(whole[:size]) for size in range(len(whole))]
    replies += [framed(whole)[:-1], framed(b"\xdd\xff\xff\xff\xff"), framed(b"\x91" * 9999), b"SSH-2.0\n"]
    with peer(*map(replying, replies)) as port:
        for _ in replies:
            assert client.open(port) == OK
            assert client.call(b"ping", None, 30_000) == CLOSED


def test_connecting_to_nothing_names_the_address(client):
    with closed_port() as port:
        assert client.open(port) == CLOSED
    assert client.message().decode() == f"cannot connect to 127.0.0.1:{port}"
    assert client.send(b"ping", None, None) == CLOSED
