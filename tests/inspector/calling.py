"""Calls an inspector's methods over HTTP."""

import json
import time
import urllib.request

import pytest


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.data = error["data"]


def caller(url):
    def call(method, /, **params):
        name = method if "." in method or method == "shutdown" else f"inspect.{method}"
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": name, "params": params}).encode()
        request = urllib.request.Request(
            f"{url.partition('#')[0]}rpc", body, {"Content-Type": "application/json"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            answer = json.load(reply)
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["result"]

    return call


def until(condition):
    end = time.monotonic() + 30
    while not (found := condition()):
        if time.monotonic() > end:
            pytest.fail("it never happened")
        time.sleep(0.01)
    return found
