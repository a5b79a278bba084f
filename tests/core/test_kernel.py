import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from compiling import compiled

import gumption
from gumption.core.rows import fill_rows
from gumption.native import clone

POINT = np.dtype([("x", np.float64), ("count", np.int64)])
DATA, ROWS = np.zeros((2, 4)), np.array([1, 3], np.uint32)


def frozen(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA.astype(np.float32), "of float64, not a 2-dimensional array of float32"),
        (DATA.astype(">f8"), "of float64, not"),
        (np.zeros(8), "must be a 2-dimensional array"),
        (np.zeros((2, 8))[:, ::2], "must be C-contiguous"),
        (np.asfortranarray(DATA), "must be C-contiguous"),
        (frozen(DATA.copy()), "must be writable"),
        (np.zeros(65, np.uint8)[1:].view(np.float64).reshape(2, 4), "must be aligned"),
        (DATA.tolist(), "must be an array"),
        (None, "must be an array"),
    ],
)
def test_a_wrong_array_is_refused_by_name(data, message):
    with pytest.raises(TypeError, match=f"fill_rows: data .*{message}"):
        fill_rows(data, 0, 1.0, ROWS)


@pytest.mark.parametrize("rest", [(0.5, 1.0, ROWS), (0, "1", ROWS), (0, 1.0), (0, 1.0, ROWS, ROWS)])
def test_a_wrong_scalar_or_count_of_arguments_is_refused(rest):
    data = DATA.copy()
    with pytest.raises(TypeError):
        fill_rows(data, *rest)
    assert not data.any()


@compiled("Tuple((i8, f8, b1))(const f8[:, :], POINT[::1], b1)")
def totals(cells, points, flag):
    total = points[1]["x"]
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            total += cells[i, j] * (i + 1)
    return points[1]["count"], total, not flag


def test_strided_arrays_records_and_tuples_pass_both_ways():
    cells, points = frozen(np.arange(24.0).reshape(4, 6)[::-2, 1::3]), np.array([(0, 0), (0.5, -7)], POINT)
    assert totals(cells, points, False) == (-7, 0.5 + cells[0].sum() + 2 * cells[1].sum(), True)


@compiled("f8(f8[::1], i8)", bounds=True)
def item(cells, index):
    return cells[index]


def test_a_bounds_checked_build_raises():
    assert item(np.arange(3.0), 2) == 2.0
    with pytest.raises(IndexError):
        item(np.arange(3.0), 3)


@compiled("b1(i8[::1], i8[::1])")
def sees_a_write(flags, same_flags):
    flags[0] = 1
    for turn in range(20_000_000_000):
        same_flags[2] = turn  # The arrays may overlap, so the read below stays in the loop.
        if flags[1]:
            return True
    return False


def test_python_runs_while_a_kernel_does():
    flags, seen = np.zeros(3, np.int64), []
    sees_a_write(np.ones(3, np.int64), np.ones(3, np.int64))
    thread = threading.Thread(target=lambda: seen.append(sees_a_write(flags, flags)))
    thread.start()
    while not flags[0]:
        pass
    flags[1] = 1
    thread.join()
    assert seen == [True]


def test_a_clone_runs_an_edited_constant_with_no_further_step(tmp_path):
    item(np.zeros(1), 0)  # Skips where nothing can be compiled.
    package = tmp_path / "src" / "gumption"
    shutil.copytree(
        Path(gumption.__file__).parent / "native",
        package / "native",
        ignore=shutil.ignore_patterns("_kernels.*", "sorting.py"),
    )
    (package / "__init__.py").touch()
    (package / "sums.py").write_text(
        "from gumption.native.kernel import kernel\nfrom gumption import numbers\n"
        "@kernel\ndef step(x):\n    return x + numbers.STEP\n"
        '@kernel("i8(i8)")\ndef inner(x):\n    return step(x)\n'
        '@kernel("i8(i8)")\ndef outer(x):\n    return inner(inner(x))\n'
    )
    settings = os.environ | {"PYTHONPATH": str(package.parent), "GUMPTION_CACHE": str(clone.cache_folder())}
    for step in 1, 20, 1:
        (package / "numbers.py").write_text(f"STEP = {step}\n")
        code = "from gumption.sums import outer; print(outer(100))"
        assert (
            int(subprocess.check_output([sys.executable, "-B", "-c", code], env=settings)) == 100 + 2 * step
        )
