"""Adds what PyInstaller cannot see: the modules that are imported by name, the data, and the kernels."""

from pathlib import Path
from typing import Any

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, get_hook_config, logger

from gumption.native.freezing.kernels import compile_portable
from gumption.native.kernel_cache import SHIPPED

hiddenimports = [
    module
    for package in ("documents", "formats", "navigation.files")
    for module in collect_submodules(f"gumption.{package}")
]
datas = collect_data_files("gumption", includes=["demos/*.yaml", "inspector/page/**/*"])


def hook(api: Any) -> None:
    if get_hook_config(api, "gumption", "kernels") is False:
        return
    logger.info("Compiling Gumption's kernels for any processor. The first build takes some minutes.")
    folder = Path(CONF["workpath"]) / SHIPPED.name
    compile_portable(folder)
    api.add_datas([(str(folder), f"gumption/{SHIPPED.name}")])
