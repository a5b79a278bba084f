"""The package as a user gets it: in an environment of its own, far from the checkout. Nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import Distribution, PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support import ROOT, unavailable

import gumption as gp
from gumption.demos import scenarios
from gumption.native import clone, extension
from gumption.native.compiler.targets import host

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def run(*command, cwd=None, cache=None):
    settings = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))
    }
    settings["GUMPTION_CACHE"] = str(cache or clone.cache_folder())
    done = subprocess.run(command, cwd=cwd, env=settings, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in "pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, folder)
    return folder


def build_wheel(requirement, folder):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, requirement)
    (wheel,) = folder.glob("*.whl")
    return wheel


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    return build_wheel(source, tmp_path_factory.mktemp("wheel"))


def link(original, path):
    if os.name == "nt":  # A symbolic link needs a privilege there.
        (shutil.copytree if original.is_dir() else shutil.copy)(original, path)
    else:
        path.symlink_to(original)


def lend(requirements, packages):
    """Link in what the wheel declares and nothing else, so that an undeclared import fails."""
    for requirement in map(Requirement, requirements or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            lent = distribution(requirement.name)
            for top in {file.parts[0] for file in lent.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    link(lent.locate_file(top), packages / top)
            lend(lent.requires, packages)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The command, and the package's folder, which is read-only."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    run(*PIP, "--python", home, "install", *OFFLINE, wheel)
    package = next(home.glob("**/site-packages/gumption"))
    (metadata,) = package.parent.glob("gumption-*.dist-info")
    lend(Distribution.at(metadata).requires, package.parent)
    modes = {path: path.stat().st_mode for path in (package, *package.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield home / SCRIPTS / "gumption", package
    for path, mode in modes.items():
        path.chmod(mode)


def test_the_suite_runs_against_a_wheel_of_this_source():
    package = Path(gp.__file__).parent
    if package.is_relative_to(ROOT / "src"):
        unavailable("the source is being tested; `make test` tests the wheel")
    assert Path(extension.module().__file__).parent == package / "native"
    for file in (ROOT / "src/gumption").rglob("*.py"):
        assert (package / file.relative_to(ROOT / "src/gumption")).read_bytes() == file.read_bytes(), file


def test_the_wheel_holds_every_file_of_the_package(source, wheel):
    packed = {name for name in contents(wheel) if ".dist-info/" not in name}
    assert packed == files_under(source / "src") | {f"gumption/native/{host().file_name}"}
    assert {"gumption/inspector/page/index.html", "gumption/demos/stealth.yaml", "gumption/py.typed"} < packed


def test_the_wheel_tells_pyinstaller_where_its_hook_is(installed, tmp_path):
    command, package = installed
    ask = (
        "from importlib.metadata import distribution\n"  # NumPy has an entry point of the same name.
        "print(*distribution('gumption').entry_points.select(group='pyinstaller40')['hook-dirs'].load()())"
    )
    folder = Path(run(command.with_name("python"), "-c", ask, cwd=tmp_path).strip())
    assert folder.parents[1].samefile(package)
    assert (folder / "hook-gumption.py").is_file()


def test_a_git_url_gives_the_same_package_as_the_wheel(source, wheel, tmp_path):
    if not shutil.which("git"):
        unavailable("git is absent")
    repository = shutil.copytree(source, tmp_path / "repository")
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in ["init"], ["add", "--all"], [*who, "commit", "--message", "All"]:
        run("git", *words, cwd=repository)
    assert contents(build_wheel(f"git+{repository.as_uri()}", tmp_path)) == contents(wheel)


def test_an_sdist_gives_the_same_package_as_the_wheel(source, wheel, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path, cwd=source)
    (sdist,) = tmp_path.glob("*.tar.gz")
    assert contents(build_wheel(sdist, tmp_path)) == contents(wheel)


def test_only_an_editable_install_depends_on_the_compiler(source, wheel, tmp_path):
    def required(built):
        (metadata,) = (path for path in zipfile.Path(built).iterdir() if path.name.endswith(".dist-info"))
        return {one.name for one in map(Requirement, PathDistribution(metadata).requires) if not one.marker}

    run(sys.executable, "-c", f"import hatchling.build as b; b.build_editable({str(tmp_path)!r})", cwd=source)
    assert required(next(tmp_path.glob("*.whl"))) - required(wheel) == {"filelock", "numba", "ziglang"}


def test_every_demo_reaches_its_golden_checksums_with_no_numba_and_no_cache(installed, tmp_path):
    python = installed[0].with_name("python")
    ask = "from importlib.util import find_spec; print(*map(find_spec, ['numba', 'llvmlite', 'ziglang']))"
    assert run(python, "-c", ask, cwd=tmp_path).split() == ["None"] * 3
    script = shutil.copy(ROOT / "tests/golden/checksums.py", tmp_path)
    printed = run(python, script, cwd=tmp_path, cache=tmp_path / "cache")
    assert json.loads(printed) == json.loads((ROOT / "tests/golden/checksums.json").read_text())
    assert not (tmp_path / "cache").exists()


def test_a_read_only_install_runs_the_demo_and_writes_nothing_into_itself(installed, tmp_path):
    command, package = installed
    before = {path: path.stat().st_mtime_ns for path in package.rglob("*")}
    report = json.loads(run(command, "demo", "--ticks", "120", "--png", "last.png", "--json", cwd=tmp_path))
    world = gp.load_scenario(scenarios()["stealth"])
    world.step(120)
    assert report["checksum"] == world.checksum()
    assert files_under(tmp_path) == {"last.png"}
    # The superuser can write regardless, so the modes alone prove nothing.
    assert {path: path.stat().st_mtime_ns for path in package.rglob("*")} == before


def test_a_project_from_a_read_only_install_can_be_edited(installed, tmp_path):
    run(installed[0], "new", "first", cwd=tmp_path)
    assert (tmp_path / "first" / "guard.yaml").stat().st_mode & 0o200
