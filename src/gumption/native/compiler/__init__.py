"""Compiles every kernel into one extension. Only this package needs Numba and the linker."""
