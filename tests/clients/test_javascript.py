import json
import re
import shutil
import socket
import subprocess

import browsing
import pytest
from clients.scripted_session import calls, expected_checksum
from serving import serving
from support import ROOT, unavailable

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(ROOT / "clients/javascript", tmp_path_factory.mktemp("site") / "javascript")
    shutil.copy(ROOT / "tests/clients/checks.mjs", folder)
    return folder


@pytest.fixture(scope="module")
def origin(folder):
    with browsing.site(folder) as origin:
        yield origin


@pytest.fixture(scope="module")
def guarded_port(origin):
    with serving("--token", TOKEN, "--allow-origin", origin) as port:
        yield port


@pytest.fixture(scope="module")
def port(origin):
    with serving("--allow-origin", origin) as port:
        yield port


@pytest.fixture(scope="module")
def browser():
    with browsing.browser() as browser:
        yield browser


def node(folder, *arguments, script=None):
    if not shutil.which("node"):
        unavailable("Node is not installed")
    arguments = ("--input-type=module", *arguments) if script else arguments
    done = subprocess.run(
        ["node", *arguments], input=script, cwd=folder, capture_output=True, encoding="utf-8", timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def options(runtime, scheme, port, binary):
    address, world = f"{scheme}://127.0.0.1:{port}", f"{runtime}-{scheme}-{binary}"
    return {"address": address, "token": TOKEN, "binary": binary, "session": calls(), "world": world}


def expected_report(binary):
    non_finite = ["Infinity", "-Infinity", "NaN"] if binary else ["inf", "-inf", "nan"]
    return {
        "wrongToken": "unauthorized",
        "checksum": expected_checksum(),
        "captain": {"title": 'Zoë "the wall"\\\n\t守衛 🛡', "post": 2**53 - 1, "awake": False},
        "columnType": "Float64Array" if binary else "Array",
        "crowdKept": True,
        "lastGold": 0.5,
        "oddNumbers": ["-0", *non_finite, "100000000000000000000", "5e-324", "-1099511627776"],
        "resumed": True,
        "pipelined": [2, 3, "pong", 4],
        "batch": ["pong", "not_found", "pong"],
        "tooDeep": [None, "limit_exceeded"],
        "unknown": "method_not_found",
        "unsendable": "TypeError",
        "closed": ["ConnectionError", "ConnectionError"],
    }


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("scheme", ["tcp", "http", "ws"])
def test_in_node(folder, guarded_port, scheme, binary):
    flags = []
    if scheme == "ws" and node(folder, "-p", "typeof WebSocket").strip() == "undefined":
        flags = ["--experimental-websocket"]
        if flags[0] not in node(folder, "--help"):
            unavailable("this Node has no WebSocket")
    given = json.dumps(options("node", scheme, guarded_port, binary))
    script = f'import {{check}} from "./checks.mjs"; console.log(JSON.stringify(await check({given})));'
    assert json.loads(node(folder, *flags, script=script)) == expected_report(binary)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_in_a_browser(browser, origin, guarded_port, scheme, binary):
    with browsing.page_in(browser, origin) as page:
        script = "async given => (await import('/checks.mjs')).check(given)"
        assert page.evaluate(script, options("browser", scheme, guarded_port, binary)) == expected_report(
            binary
        )


@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_a_page_of_another_origin_is_refused_and_told_how_to_be_allowed(browser, folder, port, scheme):
    script = "async address => (await import('/gumption.mjs')).connect(address).catch(error => error.message)"
    with browsing.site(folder) as other, browsing.page_in(browser, other) as page:
        assert f"--allow-origin {other}" in page.evaluate(script, f"{scheme}://127.0.0.1:{port}")


@pytest.mark.parametrize(("listening", "error"), [(True, "TimeoutError"), (False, "ConnectionError")])
def test_a_silent_or_absent_server_is_an_error(folder, listening, error):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        script = f"""import {{connect}} from "./gumption.mjs";
            await connect("tcp://127.0.0.1:{silent.getsockname()[1]}", {{timeout: {100 if listening else 0}}})
                .catch(error => console.log(error.name));"""
        assert node(folder, script=script).strip() == error


def test_the_node_example_runs(folder, port):
    printed = node(folder, "example.mjs", str(port))
    assert "north shouts at (4.0, 0.0)" in printed
    assert "south reports all_clear" in printed


def test_the_readme_sample_runs(folder, port):
    sample = re.search(r"```js\n(.*?)```", (ROOT / "clients/README.md").read_text("utf-8"), re.DOTALL)[1]
    assert "Float64Array(4)" in node(folder, script=sample.replace("7733", str(port)))


def test_a_click_in_the_example_page_is_heard_also_after_a_reload(browser, origin, port):
    with browsing.page_in(browser, f"{origin}/example.html?port={port}") as page:
        for _ in range(2):
            page.get_by_text(": 0 of 300 heard it").wait_for()
            page.click("canvas")
            page.get_by_text(re.compile(r": [1-9]\d* of 300 heard it")).wait_for()
            page.reload()
