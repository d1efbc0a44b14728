"""Names for the types of NumPy arrays that the index, the searches and the learners pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]  # 64-bit words: of a bitmap with one bit for each row, or of a random number generator
