import gc
import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core import event
from numba.core.errors import TypingError

from gumption.native import kernel as kernel_module
from gumption.native.kernel import kernel, prepare

SOURCE = """
from gumption.native.kernel import kernel

STEP = 1.0
WEIGHTS = (2.0, 5.0)

@kernel
def inner(x):
    return x * WEIGHTS[0] + STEP

@kernel(inline=True)
def middle(x):
    return inner(x) + 100.0

@kernel("f8(f8)")
def entry(x):
    return middle(x)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GUMPTION_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def define(source=SOURCE):
    names = {"__name__": __name__}
    exec(source, names)
    return names["entry"]


def run(source=SOURCE):
    """The result of a kernel defined afresh, as at a new start, and where its machine code came from."""
    entry = define(source)
    return entry(3.0), "loaded" if entry.stats.cache_hits else "compiled"


def test_only_the_first_process_compiles_and_says_so_even_if_the_game_moves(tmp_path):
    def start(folder):
        script = tmp_path / folder / "game.py"
        script.parent.mkdir()
        script.write_text(SOURCE + "print(entry(3.0), len(entry.stats.cache_hits))")
        environment = os.environ | {"PYTHONHASHSEED": str(len(folder))}
        command = [sys.executable, script]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    first, second = start("here"), start("elsewhere")
    assert (first.stdout, second.stdout) == ("107.0 0\n", "107.0 1\n")
    assert "compiling its kernels" in first.stderr
    assert "compiling" not in second.stderr


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("+ STEP", "- STEP", 105),
        ("100.0", "200.0", 207),
        ("STEP = 1.0", "STEP = 4.0", 110),
        ("(2.0, 5.0)", "(3.0, 5.0)", 110),
    ],
)
def test_an_edit_to_a_callee_or_constant_is_compiled(old, new, expected):
    assert run() == (107, "compiled")
    assert run(SOURCE.replace(old, new)) == (expected, "compiled")
    assert run() == (107, "loaded")


def test_comments_and_layout_keep_the_cache():
    run()
    assert run("# A remark.\n\n" + SOURCE) == (107, "loaded")


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-100], lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:]],
    ids=["empty", "cut short", "flipped bit"],
)
def test_a_damaged_file_is_replaced(cache, damage):
    run()
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert run() == (107, "compiled")
    assert run() == (107, "loaded")


def test_an_unwritable_cache_only_costs_time(cache):
    cache.write_text("A file in the folder's place stops even the superuser.")
    assert run() == run() == (107, "compiled")


def test_a_cold_cache_logs_one_notice_for_many_kernels(caplog, monkeypatch):
    monkeypatch.setattr(kernel_module, "_last_notice", -np.inf)
    prepare([define(), define(SOURCE.replace("100.0", "200.0"))])
    assert [(record.name, record.levelname) for record in caplog.records] == [("gumption", "WARNING")]
    assert "compiling its kernels" in caplog.text


def test_nothing_compiles_until_it_is_prepared():
    entry = define()
    assert not entry.signatures
    prepare([entry])
    assert len(entry.signatures) == 1


def test_other_argument_types_are_refused_rather_than_compiled():
    @kernel("f8(f8[::1])")
    def first(values):
        return values[0]

    with pytest.raises(TypeError, match="No matching definition"):
        first(np.ones(2, np.float32))
    assert first(np.ones(2)) == 1


def test_a_helper_is_compiled_once_for_a_counter_and_python_can_still_call_it():
    @kernel
    def after(count):
        return count + 1

    @kernel("i8(i8)")
    def count_to(end):
        count = 0
        while count < end:
            count = after(count)
        return count

    with event.install_recorder("numba:compile") as compiled:
        assert count_to(5) == 5
    started = [one.data["dispatcher"].__name__ for _, one in compiled.buffer if one.is_start]
    assert started == ["count_to", "after"]
    assert after(2) == 3


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was_even_if_it_fails(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(TypingError):
            run(SOURCE.replace("middle(x)\n", "middle(x)[0]\n"))
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
