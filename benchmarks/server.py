"""A frame for 1,000 agents through the server, against the tick in this process and a bare echo; then a soak.

A frame sends ids and positions, steps, and gets velocities and events. The client's own encoding and decoding
are not timed. The limit is on the frame's time over the tick's, counted in echoes of the same bytes.
"""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import msgspec
import numpy as np
import psutil

import gumption as gp
from benchmarks.harness import agree, at_most, duration, seconds
from benchmarks.wires import SERVE, TRANSPORTS, Client, client_of, connected, port_of, started

AGENTS, SIDE, FRAMES, WARM_UP = 1_000, 150, 200, 20
CLIENTS, REQUESTS, ROUNDS = 20, 100_000, 5
WALKER = {
    "kind": "walker",
    "fields": {"destination": [0, 0]},
    "body": {"speed": 2, "radius": 0.5, "avoid": True, "moved_by": "game"},
    "brain": {
        "reactive": True,
        "select": [{"when": "uniform(0, 1) < 0.01", "emit": "whistled"}, {"move_to": "destination"}],
    },
}


def encoded(binary: bool, method: str, number: int = 0, **params: Any) -> bytes:
    def column(array: np.ndarray) -> Any:
        raw = {"dtype": array.dtype.str[1:], "shape": array.shape, "data": array.tobytes()}
        return raw if binary else array.tolist()

    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    return (msgspec.msgpack if binary else msgspec.json).encode(request, enc_hook=column)


def result(answer: bytes, binary: bool, number: int = 0) -> Any:
    decoded = (msgspec.msgpack if binary else msgspec.json).decode(answer)
    agree((decoded["id"], decoded.get("error")), (number, None), f"request {number}: {decoded.get('error')}")
    return decoded["result"]


def call(client: Client, method: str, **params: Any) -> Any:
    return result(client.ask(encoded(False, method, **params), False), False)


def populate(client: Client, world: str, count: int) -> dict[str, np.ndarray]:
    generator = np.random.default_rng(1)
    columns = {name: generator.uniform(0, SIDE, (count, 2)) for name in ("pos", "destination")}
    call(client, "world.create", world=world, seed=1)
    call(client, "world.load", world=world, definition=WALKER)
    call(client, "entities.create", world=world, kind="walker", ids=np.arange(count), columns=columns)
    return columns


def frame(binary: bool, world: str, positions: np.ndarray, number: int = 0) -> bytes:
    update = {"ids": np.arange(len(positions), dtype=np.int32), "columns": {"pos": positions}}
    read = {"kind": "walker", "columns": ["velocity"]}
    return encoded(binary, "frame", number, world=world, update=[update], read=[read])


def frames(transport: str, client: Client, echo: Client, binary: bool) -> str:
    name = "binary" if binary else "JSON"
    columns = populate(client, name, AGENTS)
    world = gp.World(seed=1)
    crowd = world.spawn_many(world.load(WALKER), AGENTS)
    positions = crowd["pos"] = columns["pos"]
    crowd["destination"] = columns["destination"]
    times = []
    for tick in range(FRAMES):
        request, crowd["pos"] = frame(binary, name, positions), positions
        start = time.perf_counter()
        answer = client.ask(request, binary)
        middle = time.perf_counter()
        events = world.step()
        end = time.perf_counter()
        echo.ask(answer, binary)
        times.append((middle - start, end - middle, seconds(lambda sent=request: echo.ask(sent, binary))))
        got, velocities = result(answer, binary), np.array(crowd["velocity"])
        column = got["read"][0]["columns"]["velocity"]
        theirs = column["data"] if binary else np.array(column).tobytes()
        agree(
            (theirs, len(got["events"])), (velocities.tobytes(), len(events)), f"{transport} on tick {tick}"
        )
        positions = positions + velocities / 60
    served, ticked, echoed = map(statistics.median, zip(*times[WARM_UP:], strict=True))
    detail = f"{duration(served)}, tick {duration(ticked)}, echo {duration(echoed)}"
    return at_most(f"{transport}, {name}", (served - ticked) / echoed, 3, detail=detail)


def soak(requests: int = REQUESTS) -> Iterator[str]:
    """Each client has a world. One request in five is a frame, and every answer's id is checked."""
    each = requests // CLIENTS // ROUNDS
    with started([*SERVE, "--port", "0", "--json"]) as process, ExitStack() as stack:
        port, memory = port_of(process), []
        clients = [stack.enter_context(connected(TRANSPORTS[n % 3], port)) for n in range(CLIENTS)]
        positions = [populate(client, str(n), 10)["pos"] for n, client in enumerate(clients)]

        def talk(who: int) -> int:
            binary, world, answered = who % 2 == 0, str(who), 0
            for number in range(each):
                if number % 5 == 0:
                    request = frame(binary, world, positions[who], number)
                elif number % 5 == 1:
                    request = encoded(binary, "ping", number)
                else:
                    request = encoded(binary, "entity.get", number, world=world, id=number % 10)
                answered += bool(result(clients[who].ask(request, binary), binary, number))
            return answered

        start, answered = time.perf_counter(), 0
        with ThreadPoolExecutor(CLIENTS) as pool:
            for _ in range(ROUNDS):
                answered += sum(pool.map(talk, range(CLIENTS)))
                memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    asked = each * CLIENTS * ROUNDS
    detail = f"{asked:,} requests in {duration(time.perf_counter() - start)}"
    yield at_most(f"answers lost by {CLIENTS} clients", asked - answered, 0, "", detail)
    detail = " ".join(f"{size:.1f}" for size in memory)
    yield at_most("growth of memory after the first fifth", memory[-1] - memory[0], 5, " MB", detail)


def run() -> Iterator[str]:
    for transport in TRANSPORTS:
        with client_of(transport) as client, client_of(transport, echo=True) as echo:
            for binary in True, False:
                yield frames(transport, client, echo, binary)
    yield from soak()
