"""The manual's pages, and the convention by which their samples are tested.

A page is followed from top to bottom, in an empty folder and one Python namespace. Whatever it leaves to the
reader is in tests/docs/props/PAGE/: those files are copied to the folder, and `given.py` is run first.

    python, py    run
    yaml          checked as `gumption check` would; json, toml and xml must parse
    sh, console   `gumption`, `python FILE` and `cd` are run, and must succeed. In `console`, commands start
                  with `$ ` and are followed by their output. A command that serves, watches, installs or
                  needs a cluster is not run, but its options, make target, extras or script must exist.
    js            run in Chromium, by tests/web
    text          directly after a sample, that sample's output, in which `...` stands for anything

A block whose first line is a comment such as `# guard.yaml` is saved under that name, and Python is then not
run. A comment on the line before a block, such as `<!-- sample: file guard.yaml, fails -->`, says more:

    file NAME     save it under this name
    fails         it must raise, have a mistake or exit with 1, and the message counts as output
    parse         only check its syntax: it is a fragment, or it never ends
    output        this text is the output of the sample before, though prose stands between them
    illustration  this text is not the output of the sample before
"""

import re
import textwrap
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARKS = {"file", "fails", "parse", "output", "illustration"}

_BLOCK = re.compile(
    r"^(?: *<!-- sample: (?P<marks>[^\n]*?) -->\n+)?(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
_FILE_NAME = re.compile(r"# ([\w/-]+\.(?:py|yaml|toml))\n")


@dataclass
class Sample:
    language: str
    text: str
    line: int
    marks: dict
    output: str | None = None


def samples(page):
    found, end = [], 0
    for block in _BLOCK.finditer(page):
        marks = dict(mark.strip().partition(" ")[::2] for mark in (block["marks"] or "").split(",") if mark)
        line = page.count("\n", 0, block.start("text")) + 1
        assert marks.keys() <= MARKS, f"line {line}: the marks are {sorted(MARKS)}"
        text = textwrap.dedent(block["text"]) if block["indent"] else block["text"]
        follows = found and not page[end : block.start()].strip() and "illustration" not in marks
        if block["language"] == "text" and (follows or "output" in marks):
            found[-1].output = text
        else:
            if named := _FILE_NAME.match(text):
                marks.setdefault("file", named[1])
            found.append(Sample(block["language"], text, line, marks))
        end = block.end()
    return found


def prose(page):
    return _BLOCK.sub("", page)


def agrees(stated, printed):
    stated, printed = (
        "\n".join(map(str.rstrip, text.strip("\n").splitlines())) for text in (stated, printed)
    )
    pattern = ".*".join(re.escape(part) for part in re.split(r"\s*\.\.\.\s*", stated))
    return re.fullmatch(pattern, printed, re.DOTALL) is not None
