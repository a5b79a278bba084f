import json
import os
import sys

import pytest

import gumption as gp


def scenario(name):
    brain = {"utility": {"actions": [{"name": name, "run": [{"emit": name}, {"wait": 1}]}]}}
    kinds = [{"kind": "cat", "brain": brain}]
    return json.dumps({"globals": {"title": name}, "kinds": kinds, "spawn": [{"kind": "cat"}]})


def test_names_stay_text(gumption, write):
    name = "[/b]:cat:\x1b[2J\x9b"
    good = write("good.json", scenario(name))
    bad = write("bad.json", json.dumps({"kind": "cat", name: 1, "brain": {"do": name}}))
    for arguments in ("run", good, "--ticks", 2), ("check", bad), ("convert", bad), ("demo", name):
        shown = "".join(gumption(*arguments)[1:])
        assert r"[/b]:cat:\x1b[2J\x9b" in shown
        assert not {"\x1b", "\x9b"} & set(shown)
    assert not {"\x1b", "\x9b"} & set(gumption("convert", good).out + gumption("convert", good, "--json").out)
    assert gumption("convert", good, "--json").json["globals"] == {"title": name}


def test_a_console_without_unicode_gets_escapes(process, write):
    done = process("run", write("a.json", scenario("猫")), "--ticks", "2", env={"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0
    assert rb"\u732b" in done.stdout


def test_converted_files_are_utf_8_on_any_console(process, write):
    with open("copy.yaml", "wb") as copy:
        process("convert", write("a.json", scenario("é猫")), stdout=copy, env={"PYTHONIOENCODING": "cp1252"})
    assert gp.load_scenario("copy.yaml").globals.title == "é猫"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_a_closed_pipe_ends_the_command_quietly(process, camp):
    reader, writer = os.pipe()
    os.close(reader)
    done = process("convert", camp, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_only_a_terminal_gets_a_progress_bar(process, gumption, write):
    arguments = ["run", write("a.json", scenario("nap")), "--ticks", "3", "--json"]
    assert "ticks" not in gumption(*arguments).err
    screen, terminal = os.openpty()
    done = process(*arguments, stderr=terminal, env={"TERM": "xterm"})
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"3/3" in shown
    assert json.loads(done.stdout)["ticks"] == 3
