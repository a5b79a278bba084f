"""Writes the playground, a folder for any static host. `make web` builds the wheel and runs this.

python web/build.py WHEEL FOLDER
"""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
DOWNLOADS = HERE.parent / "build/web-downloads"
PYTHON_VERSION = "3.14"  # That of the Pyodide in package.json.
PACKAGES = "packages.zip"
PYODIDE_MODULES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide-lock.json"]
PYODIDE_DATA = ["pyodide.asm.wasm", "python_stdlib.zip"]
ACE_FILES = ["LICENSE", *(f"src-min-noconflict/{name}.js" for name in ("ace", "mode-yaml", "ext-searchbox"))]
# Parts of the wheels that are only for compilers and type checkers.
NEVER_IMPORTED = shutil.ignore_patterns("tests", "include", "f2py", "compiler", "*.pyi", "*.pxd", "*.a")


def build(wheel, site):
    npm_packages = install_npm_packages()
    shutil.rmtree(site, ignore_errors=True)
    shutil.copytree(HERE / "playground", site)
    shutil.copytree(HERE.parent / "examples/14_web_page", site / "example")
    (site / "ace").mkdir()
    for name in ACE_FILES:
        shutil.copy(npm_packages / "ace-builds" / name, site / "ace")
    runtime = shutil.copytree(HERE / "runtime", site / "runtime")
    for name in PYODIDE_MODULES + PYODIDE_DATA:
        shutil.copy(npm_packages / "pyodide" / name, runtime)
    packages = install_python_packages(wheel)
    shutil.move(packages / "gumption/inspector/page", site / "studio")
    subprocess.run(["node", HERE / "precompile.mjs", npm_packages / "pyodide", packages], check=True)
    shutil.make_archive(runtime / Path(PACKAGES).stem, "zip", packages)
    sizes = {name: (runtime / name).stat().st_size for name in [*PYODIDE_DATA, PACKAGES]}
    contents = f"export const PACKAGES = {json.dumps(PACKAGES)};\nexport const SIZES = {json.dumps(sizes)};\n"
    (runtime / "contents.mjs").write_text(contents, "utf-8")


def install_npm_packages():
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "package.json", DOWNLOADS)
    options = [
        "--no-package-lock",
        "--no-audit",
        "--no-fund",
        "--ignore-scripts",
        "--prefer-offline",
        "--silent",
    ]
    subprocess.run([shutil.which("npm") or "npm", "install", *options], cwd=DOWNLOADS, check=True)
    return DOWNLOADS / "node_modules"


def install_python_packages(wheel):
    """Gives a folder that holds what `site-packages` will."""
    wheels, unpacked, packages = (DOWNLOADS / name for name in ("wheels", "unpacked", "packages"))
    for folder in (wheels, unpacked, packages):
        shutil.rmtree(folder, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "download", "--no-deps"]
    platform = ["--platform", wheel.stem.rpartition("-")[2], "--python-version", PYTHON_VERSION]
    subprocess.run([*pip, *platform, "--dest", wheels, "-r", HERE / "requirements.txt"], check=True)
    for file in [wheel, *wheels.iterdir()]:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(unpacked)
    return shutil.copytree(unpacked, packages, ignore=NEVER_IMPORTED)


if __name__ == "__main__":
    wheel, site = map(Path, sys.argv[1:])
    build(wheel, site)
    print(f"Wrote {site}. To try it: python -m http.server --bind 127.0.0.1 --directory {site}")
