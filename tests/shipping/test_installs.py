"""The package as a user gets it: in an environment of its own, far from the checkout. Nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support import ROOT, unavailable

import gumption as gp
from gumption.demos import scenarios

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def run(*command, cwd=None):
    settings = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))
    }
    done = subprocess.run(command, cwd=cwd, env=settings, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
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


def lend(requirements, packages):
    """Link in what the wheel declares and nothing else, so that an undeclared import fails."""
    for requirement in map(Requirement, requirements or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            lent = distribution(requirement.name)
            for top in {file.parts[0] for file in lent.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(lent.locate_file(top))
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


def test_the_wheel_holds_every_file_of_the_package(source, wheel):
    packed = {name for name in contents(wheel) if ".dist-info/" not in name}
    assert packed == files_under(source / "src")
    assert {"gumption/inspector/page/index.html", "gumption/demos/stealth.yaml", "gumption/py.typed"} < packed


def test_the_wheel_tells_pyinstaller_where_its_hook_is(installed, tmp_path):
    command, package = installed
    ask = "from importlib.metadata import entry_points as e; print(*e(group='pyinstaller40')['hook-dirs'].load()())"
    folder = Path(run(command.with_name("python"), "-c", ask, cwd=tmp_path).strip())
    assert folder.parent.samefile(package)
    assert (folder / "hook-gumption.py").is_file()


def test_a_git_url_gives_the_same_package_as_the_wheel(source, wheel, tmp_path):
    if not shutil.which("git"):
        unavailable("git is absent")
    clone = shutil.copytree(source, tmp_path / "repository")
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in ["init"], ["add", "--all"], [*who, "commit", "--message", "All"]:
        run("git", *words, cwd=clone)
    assert contents(build_wheel(f"git+{clone.as_uri()}", tmp_path)) == contents(wheel)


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
