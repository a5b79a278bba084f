"""Runs Python in a page, with the runtime that `make web` wrote."""

import json
from base64 import b64decode, b64encode

_START = """async (site) => {
    const { loadGumption } = await import(`${site}/runtime/gumption.mjs`);
    globalThis.pyodide = await loadGumption();
}"""


class BrowserPython:
    """All calls share one namespace, and files are in Python's working folder."""

    def __init__(self, page, site):
        self._page = page
        page.goto(f"{site}/runtime/")
        page.evaluate(_START, site)
        self.run("import base64, json, pathlib, gumption as gp")

    def run(self, code):
        self._page.evaluate("(code) => void pyodide.runPython(code)", code)

    def value(self, expression):
        return json.loads(
            self._page.evaluate("(code) => pyodide.runPython(code)", f"json.dumps({expression})")
        )

    def put(self, *files):
        for file in files:
            self.run(
                f"pathlib.Path({file.name!r}).write_bytes(base64.b64decode({b64encode(file.read_bytes())}))"
            )

    def get(self, file):
        """Writes the page's file of the same name to this path."""
        encoded = self.value(f"base64.b64encode(pathlib.Path({file.name!r}).read_bytes()).decode()")
        file.write_bytes(b64decode(encoded))
