"""`python -m gumption.native.compiler`, with GUMPTION_COMPILING=1: builds the extension and prints its path.

Given a target and a file, it builds what a wheel ships. Otherwise it builds for this clone and this machine.
"""

import shutil
import sys

from gumption.native import clone
from gumption.native.compiler.build import build, entry_points, write_whole
from gumption.native.compiler.targets import TARGETS, host

if __name__ == "__main__":
    if sys.argv[1:]:
        print(shutil.copyfile(build(entry_points(), TARGETS[sys.argv[1]], bounds=False), sys.argv[2]))
    else:
        pointer = clone.pointer_file()
        built = build(entry_points(), host(), clone.checks_bounds())
        if pointer == clone.pointer_file():  # Or else a file was saved meanwhile.
            write_whole(pointer, built.name.encode())
        sys.stdout.buffer.write(bytes(built))
