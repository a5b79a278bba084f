"""Names for the few array types that the engine passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[np.object_]

# Rows of one table, ascending, which is entity order. Unsigned, so that kernels index without wrap-around.
Rows: TypeAlias = NDArray[np.uint32]
NO_ROWS: Rows = np.empty(0, np.uint32)
