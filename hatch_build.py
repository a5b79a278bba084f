"""Compiles the kernels into the wheel. GUMPTION_TARGET names another platform than this machine's."""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # A clone compiles its kernels whenever they have changed.
            build_data["dependencies"] = self.metadata.core.optional_dependencies["kernels"]
            return
        source = Path(self.root) / "src"
        targets = runpy.run_path(source / "gumption/native/compiler/targets.py")
        name = os.environ.get("GUMPTION_TARGET") or targets["host"]().name
        if name not in targets["TARGETS"]:
            raise ValueError(f"GUMPTION_TARGET must be one of {', '.join(targets['TARGETS'])}, not {name}")
        target = targets["TARGETS"][name]
        self._folder = tempfile.TemporaryDirectory()
        built = Path(self._folder.name) / target.file_name
        # pip's isolated build finds its requirements through the PYTHONPATH that it has set.
        path = os.pathsep.join(filter(None, [str(source), os.environ.get("PYTHONPATH")]))
        # The source may be read-only, so compiled kernels are kept only where GUMPTION_CACHE says.
        cache = os.environ.get("GUMPTION_CACHE") or self._folder.name
        subprocess.run(
            [sys.executable, "-B", "-m", "gumption.native.compiler", name, built],
            env=os.environ | {"GUMPTION_COMPILING": "1", "GUMPTION_CACHE": cache, "PYTHONPATH": path},
            check=True,
        )
        build_data["force_include"][str(built)] = f"gumption/native/{target.file_name}"
        build_data["pure_python"], build_data["tag"] = False, f"cp311-abi3-{target.wheel_platform}"

    def finalize(self, version, build_data, artifact_path):
        if version != "editable":
            self._folder.cleanup()
