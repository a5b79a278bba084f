import json
import runpy
import sys
from pathlib import Path

import pytest

from gumption.cli import main


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


def test_a_new_project_plays_checks_and_names_its_schema(capsys):
    folder = Path("games/my gäme")
    assert main(["new", str(folder), "--json"]) == 0
    assert sorted(json.loads(capsys.readouterr().out)["files"]) == sorted(f.name for f in folder.iterdir())
    for file in folder.glob("*.yaml"):
        _, schema = file.read_text().splitlines()[0].split("# yaml-language-server: $schema=")
        assert "$defs" in json.loads((folder / schema).read_text())

    runpy.run_path(str(folder / "game.py"), run_name="__main__")
    played = capsys.readouterr().out
    assert "state_entered: chase" in played
    assert played.endswith("Arrests: 1\n")

    assert main(["run", str(folder / "world.yaml"), "--plugin", str(folder / "game.py"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["entities"] == 1


def test_an_empty_folder_is_filled():
    assert main(["new", "."]) == 0
    assert Path("game.py").is_file()


@pytest.mark.parametrize("name", ["mine", "mine/game.py", "mine/game.py/inside", "."])
def test_nothing_is_overwritten(name, capsys):
    Path("mine").mkdir()
    Path("mine/game.py").write_text("a year's work")
    assert main(["new", name]) == 1
    assert f'"{name}"' in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == [Path("mine"), Path("mine/game.py")]
    assert Path("mine/game.py").read_text() == "a year's work"


def test_a_full_disk_leaves_no_half_project(monkeypatch, capsys):
    real = Path.open

    def open_(path, mode="r", *rest, **options):
        if mode == "x" and path.suffix == ".json":
            raise OSError(28, "No space left on device")
        return real(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", open_)
    assert main(["new", "games/first"]) == 1
    assert "No space left" in capsys.readouterr().err
    assert list(Path().iterdir()) == []
