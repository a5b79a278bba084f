"""Compiles a test's own kernel as the package's are compiled, which is how helpers are tested."""

from functools import cache
from importlib.util import find_spec

from support import unavailable

from gumption.native import clone, extension
from gumption.native.kernel import KernelSource


def compiled(signature, bounds=False):
    """Like `@kernel(signature)`. The function gets an extension of its own at its first call."""

    def decorate(function):
        @cache
        def bound():
            if not all(map(find_spec, ["filelock", "numba", "ziglang"])):
                unavailable("the `kernels` extra is not installed")
            from gumption.native.compiler import build, targets

            source = KernelSource(function, signature)
            path = build.build({source.name: source}, targets.host(), bounds or clone.checks_bounds())
            return source.bound_to(extension.configured(clone.load(extension.NAME, path)))

        return lambda *arguments: bound()(*arguments)

    return decorate
