"""Follows a page of the manual as a reader would. `manual` states the convention."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import typer
from manual import agrees, samples
from ruamel.yaml import YAML
from support import ROOT, unavailable

from gumption.cli import app, main
from gumption.world.checking import check_file

EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
TARGETS = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
NOT_RUN = {"serve", "inspect", "--watch", "--scheduler"}
OTHER_PROGRAMS = {"curl", "dask", "pyinstaller", "export", "git", "code"}
PARSERS = {
    "python": ast.parse,
    "py": ast.parse,
    "yaml": YAML(typ="safe", pure=True).load,
    "toml": tomllib.loads,
    "xml": ElementTree.fromstring,
    "json": lambda text: [json.loads(one) for one in re.split(r"\n(?=\{)", text)],
}


class Reader:
    """Works in the current folder. `printed()` gives what has been printed since it was last called."""

    def __init__(self, printed, names):
        self.printed, self.names = printed, names

    def follow(self, page, title):
        for sample in samples(page):
            try:
                self.take(sample)
            except Exception as error:
                error.add_note(f"In the sample at {title}:{sample.line}. See tests/manual.py.")
                raise

    def take(self, sample):
        if name := sample.marks.get("file"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(sample.text, "utf-8")
        self.printed()
        if sample.language in ("sh", "console", "bash", "bat"):
            self.shell(sample)
            return
        if sample.language not in PARSERS:
            assert sample.language in ("text", "js"), f'nothing tests a sample in "{sample.language}"'
            return
        PARSERS[sample.language](sample.text)
        if "parse" in sample.marks:
            return
        if sample.language == "yaml":
            self.judge(sample, self.definition(sample), sample.output)
        elif sample.language in ("python", "py") and not name:
            self.judge(sample, self.python(sample), sample.output)

    def judge(self, sample, failure, stated, printed=None):
        printed = self.printed() if printed is None else printed
        if "fails" in sample.marks:
            assert failure, "it should have failed"
            printed += "" if isinstance(failure, int) else str(failure)
        elif isinstance(failure, Exception):
            raise failure
        else:
            assert not failure, f"it failed: {failure}\n{printed}"
        assert stated is None or agrees(stated, printed), f"it printed:\n{printed}"

    def python(self, sample):
        assert not re.search(r"scheduler=['\"]", sample.text), "mark a sample that needs a cluster `parse`"
        file = Path(f"sample_{sample.line}.py").resolve()
        file.write_text(sample.text, "utf-8")
        try:
            exec(compile(sample.text, str(file), "exec"), self.names)
        except Exception as error:
            return error
        return None

    def definition(self, sample):
        file = Path(sample.marks.get("file", "sample.yaml"))
        file.write_text(sample.text, "utf-8")
        return "\n".join(map(str, check_file(file).problems))

    def shell(self, sample):
        text = sample.text.replace("\\\n", " ")
        if sample.language == "bat":
            text = re.sub(r"(?m)^(py|\S+\\python) ", "python ", text)
        if re.search(r"(?m)^\$ ", text):
            commands = [part.partition("\n")[::2] for part in re.split(r"(?m)^\$ ", text)[1:]]
        else:
            commands = [(line, None) for line in text.splitlines()]
            commands[-1] = (commands[-1][0], sample.output)
        for line, stated in commands:
            for part in line.split(" && "):
                words = shlex.split(part, comments=True)
                if words[:3] == ["python", "-m", "gumption"]:
                    words = words[2:]
                if not words:
                    continue
                if "parse" in sample.marks or sample.language == "bat" or not _can_run(words):
                    _check(words)
                else:
                    code, printed = self.pipe(words)
                    self.judge(sample, code, stated or None, printed)

    def pipe(self, words):
        ends = [index for index, word in enumerate(words) if word in ("|", ">")]
        code, printed = self.run(words[: min(ends, default=None)]), self.printed()
        for start, end in zip(ends, [*ends[1:], None], strict=False):
            rest = words[start + 1 : end]
            if code:
                break
            if words[start] == ">":
                Path(rest[0]).write_text(printed, "utf-8")
                printed = ""
            else:
                if not shutil.which(rest[0]):
                    unavailable(f"{rest[0]} is not installed")
                done = subprocess.run(rest, input=printed, capture_output=True, encoding="utf-8", timeout=60)
                code, printed = done.returncode, done.stdout
        return code, printed

    def run(self, words):
        if words[0] == "cd":
            return os.chdir(words[1])
        if words[0] == "python":
            return subprocess.run([sys.executable, *words[1:]], timeout=300).returncode
        # Drawing a whole film takes seconds, and tells no more than its start.
        return main([*words[1:], *(["--ticks", "10"] if "--gif" in words and "--ticks" not in words else [])])


def _can_run(words):
    if words[0] == "python":
        return words[1] != "-m" and not words[1].startswith("examples/")  # tests/examples runs those.
    if words[0] == "cd":
        return True
    return words[0] == "gumption" and not NOT_RUN & set(words)


def _check(words):
    if words[:2] == ["python", "-m"]:
        words = words[2:]
    if words[0] == "gumption":
        assert words[1] in app.COMMANDS, f"there is no command {words[1]}"
        command = typer.main.get_command(app.build_app(words[1:])).commands[words[1]]
        options = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        unknown = {word.partition("=")[0] for word in words if word.startswith("--")} - options
        assert not unknown, f"{words[1]} has no option {unknown}"
    elif words[0] == "make":
        assert words[1] in TARGETS, f"make has no target {words[1]}"
    elif words[0] == "pip":
        for extras in re.findall(r"\[(.*?)\]", " ".join(words)):
            assert set(extras.split(",")) <= EXTRAS.keys(), f"there is no extra {extras}"
    else:
        known = words[0] in {*OTHER_PROGRAMS, "python", "cd", "venv", "pytest", "http.server"}
        assert known or words[0].startswith(("dist/", "./")), f"nothing tests the program {words[0]}"
    for word in words:
        assert not word.startswith("examples/") or (ROOT / word).exists(), f"there is no {word}"
