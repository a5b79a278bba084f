"""Writes the references and the builders' stub from the source: `python docs/reference.py`."""

from pathlib import Path

from generators import builders, commands, declarations, python, server

STUB = Path(__file__).parents[1] / "src/gumption/build/__init__.pyi"
PAGES = {
    "node-reference.md": declarations.nodes_page,
    "function-reference.md": declarations.functions_page,
    "python.md": python.page,
    "command-line.md": commands.page,
    "server-reference.md": server.page,
}


def pages():
    return {name: "\n".join(lines()) for name, lines in PAGES.items()}


if __name__ == "__main__":
    STUB.write_text(builders.stub(), "utf-8", newline="\n")
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8", newline="\n")
