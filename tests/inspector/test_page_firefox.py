"""One pass through the page in Firefox, driven by its Marionette protocol, since Playwright needs its own build."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from inspector.calling import until
from inspector.test_page import YARD, inspector
from support import unavailable

# With no name look-ups, Firefox cannot call its maker's hosts.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


@contextmanager
def firefox(profile):
    """Gives a function that sends a WebDriver command."""
    if (program := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        unavailable("Firefox is not installed")
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = int(until(lambda: file.exists() and file.read_text(encoding="utf-8")))
            with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rb") as replies:

                def receive():
                    length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                    return json.loads(replies.read(int(length)))

                def send(name, **params):
                    message = json.dumps([0, 1, f"WebDriver:{name}", params]).encode()
                    link.sendall(b"%d:%s" % (len(message), message))
                    _, _, error, result = receive()
                    assert error is None, error
                    return result.get("value")

                receive()
                send("NewSession")
                yield send
        finally:
            process.kill()


def test_the_page_works_in_firefox(tmp_path):
    (tmp_path / "yard.yaml").write_text(YARD, encoding="utf-8")
    with firefox(tmp_path / "profile") as send, inspector(tmp_path / "yard.yaml") as (url, _):

        def shows(selector, text):
            script = "return document.querySelector(arguments[0])?.textContent ?? ''"
            until(lambda: text in send("ExecuteScript", script=script, args=[selector]))

        def find(selector):
            (id_,) = send("FindElement", using="css selector", value=selector).values()
            return id_

        send("SetWindowRect", width=1366, height=768)
        send("Navigate", url=url)
        shows("#agents", "guard")
        send("ElementSendKeys", id=find("#break-value"), text="Chase\ue007")
        shows("#breakpoint-list", "Chase")
        send("ElementClick", id=find("#play"))
        shows("#hit", "enters Chase")
        shows("#panel-why", "threat_visible")
        shows("#spans", "Watch")
        send("ElementClick", id=find("#panel-brain-tab"))
        shows("#panel-brain", "call_for_help")
        send("Refresh")
        shows("#panel [role=tab][aria-selected=true]", "Brain")
        shows("#panel header", "guard")
