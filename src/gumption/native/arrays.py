"""Names for the few array types that the engine passes around."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[np.object_]

# Rows of one table, ascending, which is entity order. Unsigned, so that kernels index without wrap-around.
Rows: TypeAlias = Annotated[NDArray[np.uint32], "u4[::1]"]
NO_ROWS: Rows = np.empty(0, np.uint32)

# With their rank, as a struct's fields need it. Any other is written in the same way.
Vector: TypeAlias = Annotated[Floats, "f8[::1]"]
Matrix: TypeAlias = Annotated[Floats, "f8[:, ::1]"]
IntVector: TypeAlias = Annotated[Ints, "i8[::1]"]
IntMatrix: TypeAlias = Annotated[Ints, "i8[:, ::1]"]
