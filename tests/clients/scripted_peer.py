"""A stand-in server that misbehaves to order, for what a real one never does."""

import socket
import threading
from contextlib import contextmanager, suppress


@contextmanager
def peer(*scripts):
    """The port of a listener that runs each script with one accepted socket, then hangs up on it."""

    def run():
        for script in scripts:
            with suppress(OSError), listener.accept()[0] as connection:
                connection.settimeout(30)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                script(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        yield listener.getsockname()[1]
        thread.join()


def replying(data):
    """A script that answers whatever comes first with these bytes, and then has no more to say."""

    def script(connection):
        connection.recv(65536)
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        while connection.recv(65536):
            pass

    return script


@contextmanager
def closed_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
