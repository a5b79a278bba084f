import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from wires import WAIT, Http, Rigged, Tcp, WebSocket, codec, request

from gumption.server.listener import Server

every_wire = pytest.mark.parametrize("wire", [Tcp, Http, WebSocket])
duplex_wires = pytest.mark.parametrize("wire", [Tcp, WebSocket])
both_encodings = pytest.mark.parametrize("binary", [False, True])


@pytest.fixture
def service():
    return Rigged()


@pytest.fixture
def port(service):
    with Server(service, port=0) as server:
        yield server.port
        service.release.set()


@every_wire
def test_one_connection_mixes_encodings_and_keeps_values_exact(port, wire):
    values = {"text": 'Åsa 🎲\n"', "number": 0.1 + 0.2, "long": list(range(40_000))}
    with wire(port) as client:
        for binary in False, True, False:
            answer = client.ask(request("echo", "é", **values), binary)
            assert answer == {"jsonrpc": "2.0", "id": "é", "result": values}


@every_wire
@both_encodings
def test_a_batch_answers_each_id_once_whatever_its_neighbours_do(port, service, wire, binary):
    batch = [request("echo", 0, n=0), request("echo", None, n=1), request("nope", None), 7]
    batch += [request("nope", 2), request("crash", 3), {"id": 4}, request("ping") | {"id": None}]
    with wire(port) as client:
        answers = client.ask(batch, binary)
    seen = [(one["id"], one["error"]["code"] if "error" in one else one["result"]) for one in answers]
    assert seen == [(0, {"n": 0}), (None, -32600), (2, -32601), (3, -32603), (4, -32600), (None, "pong")]
    assert service.heard == [{"n": 0}, {"n": 1}]


@duplex_wires
def test_notifications_get_no_answer(port, service, wire):
    with wire(port) as client:
        client.send(request("echo", None, n=1))
        client.send([request("echo", None, n=2), request("nope", None)])
        assert client.ask(request("echo", 9))["id"] == 9
    assert service.heard == [{"n": 1}, {"n": 2}, {}]


def test_a_notification_by_http_gets_no_content(port):
    with Http(port) as client:
        client.send(request("ping", None))
        assert (client.receive_bytes(False), client.response.status) == (b"", 204)
        assert client.ask(request("ping"))["result"] == "pong"


@every_wire
@pytest.mark.parametrize(
    ("rubbish", "binary", "code"),
    [
        (b"hello", False, -32700),
        (b'{"a": "\xff"}', False, -32700),
        (b"[1e999]", False, -32700),
        (b"[]", False, -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', False, -32600),
        (b"\xdd\xff\xff\xff\xff", True, -32700),
        (b"\x81\x80\x01", True, -32700),
        (b"", True, -32700),
    ],
)
def test_rubbish_gets_an_error_and_the_connection_lives(port, wire, rubbish, binary, code):
    with wire(port) as client:
        answer = client.ask(rubbish, binary)
        assert (answer["id"], answer["error"]["code"]) == (None, code)
        assert client.ask(request("ping"))["result"] == "pong"


def test_lines_may_come_in_pieces_with_windows_habits_and_no_last_newline(port):
    line, packed = json.dumps(request("ping")).encode(), codec(True).encode(request("ping"))
    with Tcp(port) as client:
        client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in b"\xef\xbb\xbf" + line + b"\r\n\r\n\xc1" + len(packed).to_bytes(4, "big") + packed + line:
            client.socket.sendall(bytes([byte]))
        client.socket.shutdown(socket.SHUT_WR)
        assert [client.receive(binary)["result"] for binary in (False, True, False)] == ["pong"] * 3
        assert client.file.read() == b""


def test_old_and_chunked_http_and_fragmented_websocket_messages(port):
    line = json.dumps(request("ping")).encode()
    with Tcp(port) as client:
        client.socket.sendall(b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(line), line))
        assert client.file.read().endswith(b'"pong"}')
    with Http(port) as client:
        client.send_bytes(iter([line[:9], line[9:]]), False)
        assert client.receive()["result"] == "pong"
    with WebSocket(port) as client:
        client.send_bytes([line[:9], line[9:]], False)
        assert client.receive()["result"] == "pong"


@duplex_wires
def test_a_long_call_holds_up_its_world_but_no_ping_and_no_other_world(port, service, wire):
    with wire(port) as client, Tcp(port) as other, Tcp(port) as same_world:
        client.send(request("hold", "long", n=0))
        assert service.holding.wait(WAIT)
        same_world.send(request("echo", n=1))
        for number in range(3):
            client.send(request("echo", number))
        assert client.ask(request("ping", "ping"))["id"] == "ping"
        assert other.ask(request("echo", world="b"))["result"] == {"world": "b"}
        assert service.heard == [{"world": "b"}]
        service.release.set()
        assert [client.receive()["id"] for _ in range(4)] == ["long", 0, 1, 2]
        assert same_world.receive()["result"] == {"n": 1}
        assert client.ask(request("echo", 3))["id"] == 3


def test_a_backlog_longer_than_the_queue_is_answered_in_order_after_the_client_stops_sending(port, service):
    with Tcp(port) as client:
        client.send(request("hold", 0))
        for number in range(1, 1200):
            client.send(request("echo", number))
            if number == 900:
                assert client.ask(request("ping"))["result"] == "pong"
        client.socket.shutdown(socket.SHUT_WR)
        service.release.set()
        assert [json.loads(line)["id"] for line in client.file] == list(range(1200))


def test_clients_that_stall_or_vanish_harm_no_other(port, service):
    with Tcp(port) as deaf, Tcp(port) as halting, Http(port) as healthy:
        halting.socket.sendall(b'{"jsonrpc": ')
        deaf.send(request("big"))
        assert service.holding.wait(WAIT)
        with Tcp(port) as vanishing:
            vanishing.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            vanishing.send(request("echo"))
        assert healthy.ask(request("echo", n=1))["result"] == {"n": 1}


def test_many_clients_each_get_their_own_answers(port):
    def talk(who):
        with (Tcp, Http, WebSocket)[who % 3](port) as client:
            return [client.ask(request("echo", n, who=who), n % 2 == 0) for n in range(50)]

    with ThreadPoolExecutor(12) as pool:
        for who, answers in enumerate(pool.map(talk, range(12))):
            assert [(one["id"], one["result"]["who"]) for one in answers] == [(n, who) for n in range(50)]


@every_wire
def test_shutdown_is_answered_and_later_calls_are_refused(service, wire):
    with Server(service, port=0) as server, wire(server.port) as client:
        done, late = client.ask([request("shutdown"), request("echo", 2)])
    assert "result" in done
    assert late["error"]["data"]["type"] == "refused"
    assert service.heard == []


@pytest.mark.parametrize("count", [2, 15, 16, 70_000])
def test_a_crowds_json_vectors_arrive_exactly_or_not_at_all(port, count):
    ids, points = list(range(count)), [[n / 3, -0.1 * n] for n in range(count)]
    with Tcp(port) as client:
        client.ask([request("world.create"), request("world.load", definition={"kind": "rock"})])
        client.ask(request("entities.create", kind="rock", ids=ids))
        # The last two take as many bytes as two floats do.
        for last in [0.5, 7.0], [2**40, 7.0], ["8 letter", 7.0]:
            answer = client.ask(request("entities.update", ids=ids, columns={"pos": [*points[:-1], last]}))
            assert ("error" in answer) == isinstance(last[0], str)
            points[-1] = points[-1] if "error" in answer else last
            read = client.ask(request("entities.get", ids=ids, columns=["pos"]))
            assert read["result"]["columns"]["pos"] == points
