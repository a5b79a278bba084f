"""Adds what PyInstaller cannot see: the modules that are imported by name, the data, and the kernels."""

import shutil
from pathlib import Path

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from gumption.native import extension
from gumption.native.compiler.targets import host

hiddenimports = [
    module
    for package in ("documents", "engine.formats", "navigation.files")
    for module in collect_submodules(f"gumption.{package}")
]
excludedimports = ["gumption.native.clone", "gumption.native.compiler"]
datas = collect_data_files("gumption", includes=["demos/*.yaml", "inspector/page/**/*"])
# Copied, because a clone's extension has a hash in its name.
_kernels = shutil.copyfile(extension.module().__file__, Path(CONF["workpath"]) / host().file_name)
binaries = [(str(_kernels), "gumption/native")]
