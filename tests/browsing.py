"""A headless Chromium for tests. GUMPTION_CHROMIUM names one that is not on the PATH."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support import unavailable

NAMES = ("chromium", "chromium-browser", "google-chrome")
# Without these, Chromium calls its maker's hosts at every start.
OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def browser():
    """A Playwright browser. Only one can be open at a time, so a fixture should have the module's scope."""
    path = os.environ.get("GUMPTION_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        unavailable("Chromium is not installed")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("Playwright is not installed")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=OFFLINE) as one,
    ):
        yield one


@contextmanager
def page_in(browser, url, **options):
    """A fresh page at this address. An exception that its scripts leave uncaught fails the test."""
    with browser.new_context(**options) as context:
        page, uncaught = context.new_page(), []
        page.on("pageerror", lambda error: uncaught.append(error))
        page.goto(url)
        yield page
        assert not uncaught


class _Files(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        # Some systems' tables lack .mjs, and a browser runs no module of another type.
        return "text/javascript" if path.endswith((".js", ".mjs")) else super().guess_type(path)

    def log_message(self, *_):
        pass


@contextmanager
def site(folder):
    """Serve a folder's files on loopback, and give the origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
