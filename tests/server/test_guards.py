import json

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from wires import Http, Rigged, Tcp, WebSocket, codec, request

from gumption import GumptionError
from gumption.server.guards import Guards
from gumption.server.listener import Server

GAME = "http://game.test:8000"


@pytest.fixture
def service():
    return Rigged(message_bytes=300_000, nesting=10, batch=3, connections=4)


@pytest.fixture
def port(service):
    with Server(service, port=0, origins=[GAME], pages={"/": ("text/html", b"<p>hi")}) as server:
        yield server.port


@pytest.fixture
def locked(service):
    with Server(service, port=0, token="sésame", origins=[GAME]) as server:
        yield server.port


def test_only_loopback_goes_without_a_token():
    with pytest.raises(GumptionError, match="a token is needed"):
        Guards("0.0.0.0", "0.0.0.0")
    assert Guards("0.0.0.0", "0.0.0.0", "t").accepts_host("studio.test:7733")
    assert not Guards("::1", "::1").needs_token


@pytest.mark.parametrize("wire", [Tcp, WebSocket])
def test_nothing_runs_before_auth_and_a_connection_has_one_guess(locked, service, wire):
    with wire(locked) as client:
        client.send(request("echo", None))
        assert client.ask(request("ping"))["error"]["code"] == -32001
        answers = client.ask([request("auth", token="x"), request("auth", token="sésame"), request("echo")])
        assert [one["error"]["code"] for one in answers] == [-32001] * 3
    assert service.heard == []
    with wire(locked) as client:
        assert client.ask(request("auth", token="sésame"))["result"] is True
        assert client.ask(request("ping"))["result"] == "pong"


def test_each_http_request_needs_the_token(locked, service):
    with Http(locked, {"Authorization": "Bearer sésame".encode()}) as client:
        assert client.ask(request("ping"))["result"] == "pong"
        for client.headers in {}, {"Authorization": "Bearer no"}:
            assert client.ask(request("echo"))["error"]["code"] == -32001
            assert client.response.status == 401
    assert service.heard == []


def test_a_client_without_the_token_loses_its_place_and_one_with_it_may_pause(service):
    with Server(service, port=0, token="t", patience=0.5) as server, Tcp(server.port) as known:
        known.ask(request("auth", token="t"))
        with Tcp(server.port) as silent:
            assert silent.file.read() == b""
        assert known.ask(request("ping"))["result"] == "pong"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Origin": GAME + "0"},
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Host": "127.0.0.1.other.test"},
    ],
)
def test_foreign_pages_are_refused(port, service, headers):
    with Http(port, headers) as client:
        assert client.ask(request("echo"))["error"]["code"] == -32001
        assert client.response.status == 403
        assert client.response.getheader("Access-Control-Allow-Origin") is None
        client.connection.request("GET", "/", headers=headers)
        assert b"<p>" not in client.receive_bytes(False)
    assert service.heard == []


def test_websockets_check_the_origin(port):
    with pytest.raises(InvalidStatus, match="403"):
        WebSocket(port, origin="http://other.test")
    for origin in GAME, f"http://127.0.0.1:{port}":
        with WebSocket(port, origin=origin) as client:
            assert client.ask(request("ping"))["result"] == "pong"


def test_an_allowed_page_passes_the_preflight_without_a_token(locked):
    with Http(locked) as client:
        client.connection.request("OPTIONS", "/rpc", headers={"Origin": GAME})
        client.receive_bytes(False)
        assert client.response.getheader("Access-Control-Allow-Origin") == GAME
        assert "Authorization" in client.response.getheader("Access-Control-Allow-Headers")


def test_pages_are_served_with_a_strict_policy(port):
    with Http(port) as client:
        for method, content in ("HEAD", b""), ("GET", b"<p>hi"):
            client.connection.request(method, "/?world=a")
            assert client.receive_bytes(False) == content
            assert "default-src 'none'" in client.response.getheader("Content-Security-Policy")
        client.connection.request("GET", "/missing")
        assert (client.receive()["id"], client.response.status) == (None, 404)


@pytest.mark.parametrize(
    "start",
    [
        b"POST /" + b"a" * 100_000 + b" HTTP/1.1\r\n\r\n",
        b"POST / HTTP/1.1\r\nbroken\r\n\r\n",
        b"\x16\x03\x01\n",
    ],
    ids=["long", "malformed", "tls"],
)
def test_what_a_browser_sends_is_never_read_as_lines(port, service, start):
    with Tcp(port) as client:
        client.send(start + json.dumps(request("echo")).encode())
        assert b'"error"' in client.file.read()
    assert service.heard == []


@pytest.mark.parametrize("binary", [False, True])
def test_a_large_message_is_refused_before_it_ends_and_then_skipped(port, binary):
    with Tcp(port) as client:
        client.socket.sendall((b"\xc1" + (400_000).to_bytes(4, "big") if binary else b"") + b"x" * 350_000)
        assert client.receive(binary)["error"]["data"]["limit"] == "message_bytes"
        client.socket.sendall(b"x" * 49_999 + b"\n")
        assert client.ask(request("ping"))["result"] == "pong"


def test_large_messages_by_http_and_websocket(port):
    with Http(port) as client:
        for body in b"x" * 400_000, iter([b"x" * 200_000] * 2):
            client.send_bytes(body, False)
            assert client.receive()["error"]["data"]["limit"] == "message_bytes"
            assert client.response.status == 413
    with WebSocket(port) as client, pytest.raises(ConnectionClosedError, match="1009"):
        client.ask(b"x" * 400_000)


@pytest.mark.parametrize("binary", [False, True])
def test_nesting_is_limited_exactly_and_brackets_in_text_do_not_count(port, binary):
    def nested(levels):
        inner = codec(False).decode("[" * (levels - 2) + "]" * (levels - 2))
        return request("echo", 5, text='\\"' + "[" * 50 + "\\", wide=[[1, 2]] * 50, inner=inner)

    with Tcp(port) as client:
        assert "result" in client.ask(nested(10), binary)
        answer = client.ask(nested(11), binary)
        assert (answer["id"], answer["error"]["data"]["limit"]) == (5, "nesting")
        assert (
            client.ask((b"\x91" if binary else b"[") * 100_000, binary)["error"]["data"]["limit"] == "nesting"
        )


def test_a_long_batch_is_refused_whole(port, service):
    with Tcp(port) as client:
        answers = client.ask([request("echo", n) for n in range(4)])
        assert [(one["id"], one["error"]["data"]["limit"]) for one in answers] == [
            (n, "batch") for n in range(4)
        ]
        assert client.ask([request("echo", n) for n in range(400)])["error"]["data"]["limit"] == "batch"
    assert service.heard == []


@pytest.mark.parametrize("wire", [Tcp, Http])
def test_a_client_too_many_is_told_so(port, wire):
    with Tcp(port) as first, Tcp(port), Tcp(port), Tcp(port), wire(port) as last:
        assert last.ask(request("ping"))["error"]["data"]["limit"] == "connections"
        assert first.ask(request("ping"))["result"] == "pong"


@pytest.mark.parametrize("origin", ["127.0.0.1", "localhost:7733", "http://127.0.0.1", "file://"])
def test_a_native_clients_origin_can_be_allowed_and_admits_no_other(service, origin):
    with Server(service, port=0, origins=[origin]) as server:
        with WebSocket(server.port, origin=origin) as client:
            assert client.ask(request("ping"))["result"] == "pong"
        for page in "http://127.0.0.1:1", "http://localhost:7733", "null":
            with pytest.raises(InvalidStatus, match="403"):
                WebSocket(server.port, origin=page)


@pytest.mark.parametrize(
    ("target", "status"),
    [("localhost:1/rpc?a", 200), ("127.0.0.1", 200), ("localhost/no", 404), ("other.test/rpc", 403)],
)
def test_an_absolute_target_names_the_host_and_the_path(port, target, status):
    body = json.dumps(request("ping"))
    head = f"POST http://{target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with Tcp(port) as client:
        client.socket.sendall(f"{head}\r\n\r\n{body}".encode())
        assert int(client.file.readline().split()[1]) == status


@pytest.mark.parametrize(
    "start",
    [
        b"",
        b'{"id"',
        b"\xc1\0",
        b"POST / HT",
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n",
    ],
)
def test_an_unfinished_message_times_out_and_a_pause_between_messages_does_not(service, start):
    with (
        Server(service, port=0, patience=0.5) as server,
        Tcp(server.port) as lines,
        WebSocket(server.port) as socket,
        Tcp(server.port) as stalled,
    ):
        lines.ask(request("ping"))
        stalled.socket.sendall(start)
        assert stalled.file.read() == b""
        assert lines.ask(request("ping"))["result"] == socket.ask(request("ping"))["result"] == "pong"
