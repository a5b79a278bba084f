import json
import math
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import module_from_spec, spec_from_file_location

import numpy as np
import pytest
from clients.scripted_session import calls, expected_checksum
from serving import serving
from support import ROOT

FOLDER = ROOT / "clients/python"
spec = spec_from_file_location("gumption_client", FOLDER / "gumption_client.py")
spec.loader.exec_module(client := module_from_spec(spec))

both_encodings = pytest.mark.parametrize("binary", [False, True])


@pytest.fixture(scope="module")
def port():
    with serving() as port:
        yield port


@pytest.fixture
def server(port, binary):
    with client.connect(port=port, binary=binary, timeout=120) as server:
        yield server
        server.batch([("world.delete", {})])


@pytest.fixture
def chests(server):
    server.call("world.create")
    server.call("world.load", definition={"kind": "chest", "fields": {"gold": 0, "open": False}})
    return server


@pytest.fixture
def stand_in():
    """A client, and the other end of its connection."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        client.connect(port=listener.getsockname()[1]) as server,
        listener.accept()[0] as peer,
    ):
        yield server, peer


def replay(server):
    return [server.call(call["method"], **call["params"]) for call in calls()][-1]


def python(*arguments):
    """-S leaves out every installed package."""
    done = subprocess.run([sys.executable, "-S", *arguments], cwd=FOLDER, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@both_encodings
def test_the_session_over_tcp_gives_the_in_process_checksum(server):
    assert replay(server) == expected_checksum()


@both_encodings
def test_the_session_over_stdio_gives_the_in_process_checksum(binary):
    with client.launch(program=[sys.executable, "-m", "gumption"], binary=binary, timeout=120) as server:
        assert replay(server) == expected_checksum()
    with pytest.raises(ConnectionError):
        server.call("ping")


@both_encodings
def test_the_session_as_one_batch_gives_the_in_process_checksum(server):
    assert server.batch((call["method"], call["params"]) for call in calls())[-1] == expected_checksum()


@both_encodings
def test_arrays_come_back_bit_for_bit(chests, binary):
    ids, pos = np.arange(20_000), np.random.default_rng(1).random((2, 20_000)).T
    columns = {"pos": pos, "gold": pos[:, 0].astype(">f4"), "open": ids % 3 == 0}
    frame = chests.call(
        "frame",
        create=[{"kind": "chest", "ids": ids, "columns": columns}],
        read=[{"kind": "chest", "columns": list(columns)}],
    )
    chests.call("entities.update", **frame["read"][0])
    read = chests.call("entities.get", ids=range(20_000), columns=list(columns))
    assert isinstance(read["columns"]["pos"], np.ndarray if binary else list)
    assert np.array_equal(read["ids"], ids)
    assert all(np.array_equal(read["columns"][name], column) for name, column in columns.items())


@both_encodings
def test_infinity_and_a_single_numpy_vector_can_be_sent(chests, binary):
    chests.call("entity.create", id=np.int64(4), kind="chest", fields={"pos": np.ones(2), "gold": -math.inf})
    got = chests.call("entity.get", id=4, fields=["pos", "gold"])
    assert got == {"pos": [1, 1], "gold": -math.inf if binary else "-inf"}


@pytest.mark.parametrize("binary", [True])
def test_binary_works_with_msgpack_alone(chests, port, monkeypatch):
    monkeypatch.setitem(sys.modules, "msgspec", None)
    monkeypatch.setitem(sys.modules, "numpy", None)
    with client.connect(port=port, binary=True) as bare:
        bare.call("entities.create", kind="chest", ids=[1, 2], columns={"pos": [[1, 2], [3, 0.1]]})
        read = bare.call("entities.get", kind="chest", columns=["pos"])
    assert read == {"ids": [1, 2], "columns": {"pos": [[1, 2], [3, 0.1]]}}
    monkeypatch.setitem(sys.modules, "msgpack", None)
    with pytest.raises(ImportError, match="pip install"):
        client.connect(port=port, binary=True)


@both_encodings
def test_a_refusal_is_raised_and_the_connection_lives_on(chests):
    with pytest.raises(client.RpcError, match="nobody") as caught:
        chests.call("entity.get", id="nobody")
    assert caught.value.type == "not_found"
    pong, error = chests.batch([("ping", {}), ("nope", {})])
    assert (pong, error.code) == ("pong", -32601)


@both_encodings
def test_threads_share_a_client_and_each_gets_its_own_answers(chests):
    chests.notify("entities.create", kind="chest", ids=range(200), columns={"gold": range(200)})
    with ThreadPoolExecutor(8) as pool:
        golds = pool.map(lambda id: chests.call("entity.get", id=id)["gold"], range(200))
        assert list(golds) == list(range(200))


def test_the_token_is_sent_and_a_wrong_one_is_raised():
    with serving("--token", "open-sesame") as port:
        with client.connect(port=port, token="open-sesame") as server:
            assert server.call("ping") == "pong"
        with pytest.raises(client.RpcError) as caught:
            client.connect(port=port, token="wrong")
    assert caught.value.type == "unauthorized"


def test_an_answer_that_comes_after_its_time_out_is_not_given_to_the_next_call(stand_in):
    server, peer = stand_in
    server.timeout = 0.01
    with pytest.raises(TimeoutError):
        server.call("step")
    following = server.send("ping")
    peer.sendall(b'{"id":1,"result":"late"}\n{"id":2,"result":"pong"}\n')
    assert following.result(60) == "pong"


def test_a_refusal_with_no_id_goes_to_the_call_that_is_left_unanswered(stand_in):
    server, peer = stand_in
    slow, unreadable = server.send("step"), server.send("step")
    refusal = json.dumps({"id": None, "error": {"code": -32002, "message": "too deep"}})
    peer.sendall(refusal.encode() + b'\n{"id":1,"result":"done"}\n')
    assert (slow.result(60), unreadable.exception(60).message) == ("done", "too deep")


def test_a_server_that_goes_in_mid_answer_leaves_no_call_waiting(stand_in):
    server, peer = stand_in
    waiting = server.send("step")
    peer.sendall(b'{"id":1,"res')
    peer.close()
    assert isinstance(waiting.exception(60), ConnectionError)


def test_the_example_runs_on_the_standard_library(port):
    printed = python("example.py", str(port))
    assert "north shouts at (4.0, 0.0)" in printed
    assert "south reports all_clear" in printed


@pytest.mark.parametrize("binary", [False])
def test_the_readme_sample_runs(server, port):
    sample = re.search(r"```python\n(.*?)```", (ROOT / "clients/README.md").read_text("utf-8"), re.DOTALL)[1]
    assert json.loads(python("-c", sample.replace("7733", str(port)))) == [[pytest.approx(2, abs=0.3), 0]]
