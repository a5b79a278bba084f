import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
from manual import PAGES
from manual_reader import Reader
from support import ROOT

PROPS = Path(__file__).parent / "props"


@pytest.fixture
def reader(tmp_path, monkeypatch, capfd):
    def printed():
        out, err = capfd.readouterr()
        # A notice that kernels are being compiled is no part of a sample's output.
        return out or err

    module = ModuleType("sample")
    monkeypatch.setitem(sys.modules, "sample", module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, value in {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "COLUMNS": "120"}.items():
        monkeypatch.setenv(name, value)
    return Reader(printed, vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_reader_can_follow_the_page(page, reader, tmp_path):
    text = page.read_text("utf-8")
    if "examples/" in text:
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if (PROPS / page.stem).exists():
        shutil.copytree(PROPS / page.stem, tmp_path, dirs_exist_ok=True)
    if (given := tmp_path / "given.py").exists():
        exec(compile(given.read_text("utf-8"), str(given), "exec"), reader.names)
    reader.follow(text, page.name)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```python\nprint(1)\n```\n\n```text\n2\n```", "it printed"),
        ("```python\nprint(1)\n```\nSo:\n<!-- sample: output -->\n```text\n1\n...\n3\n```", "it printed"),
        ("```py\nassert 1 > 2, 'untrue'\n```", "untrue"),
        ("- Item\n\n  ```python\n  assert 1 > 2, 'untrue'\n  ```", "untrue"),
        ("<!-- sample: fails -->\n```python\npass\n```", "should have failed"),
        ("<!-- sample: skip -->\n```python\npass\n```", "the marks are"),
        ("```yaml\nkind: a\nbrain: {wiat: 1s}\n```", "wiat"),
        ("```sh\ngumption run missing.yaml\n```", "missing.yaml"),
        ("```console\n$ gumption --version\ngumption 0.0.0\n```", "it printed"),
        ("```sh\ngumption serve --prot 1\n```", "--prot"),
        ("```sh\nmake tea\n```", "no target"),
        ("```sh\npip install 'gumption[tea]'\n```", "no extra"),
        ("```sh\npython examples/00_none.py\n```", "there is no"),
        ("```pyhton\npass\n```", "nothing tests"),
    ],
)
def test_a_wrong_sample_is_caught(page, complaint, reader):
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(page, "page.md")
