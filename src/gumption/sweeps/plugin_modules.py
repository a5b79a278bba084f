"""The modules that a plugin imports from beside it, as source text that a worker imports without the disk."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gumption.world.plugins import Plugin


class Module(NamedTuple):
    file: str
    code: bytes
    is_package: bool


def modules_beside(plugins: Sequence[Plugin]) -> dict[str, Module]:
    """Found by their import statements. A package is sent whole."""
    folders = {Path(plugin.file).parent for plugin in plugins}
    found: dict[str, Module] = {}
    unread = [plugin.code for plugin in plugins]
    while unread:
        for name in sorted(_imported(unread.pop()) - found.keys() - {"gumption"}):
            if (spec := PathFinder.find_spec(name)) is None:
                continue
            top = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).resolve()
            if top.parent not in folders:
                continue
            for file in sorted(top.rglob("*.py")) if top.is_dir() else [top] * (top.suffix == ".py"):
                parts, is_package = (
                    file.relative_to(top.parent).with_suffix("").parts,
                    file.stem == "__init__",
                )
                for depth in range(1, len(parts)):
                    found.setdefault(".".join(parts[:depth]), Module(str(top), b"", True))
                unread.append(code := file.read_bytes())
                found[".".join(parts[:-1] if is_package else parts)] = Module(str(file), code, is_package)
    return found


def _imported(code: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # Importing it will say so, if anything ever does.
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [one.module for one in nodes if isinstance(one, ast.ImportFrom) and one.module and not one.level]
    return {name.partition(".")[0] for name in names}


class _Importer:
    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        module = self._modules.get(name)
        return None if module is None else spec_from_loader(name, loader, is_package=module.is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__, code, _ = self._modules[module.__name__]
        exec(compile(code, module.__file__, "exec", dont_inherit=True), module.__dict__)


@contextmanager
def importing(modules: Mapping[str, Module]) -> Iterator[None]:
    """They are unloaded afterwards, so that what one run leaves in them cannot reach the next."""
    sys.meta_path.insert(0, importer := _Importer(modules))
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        for name in modules:
            sys.modules.pop(name, None)
