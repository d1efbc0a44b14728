"""Conversions and an array fill for use in kernels, where the usual spelling compiles or runs slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inductdb.jit.decorators import inlined

# Write array[unsigned(index)] in a hot loop. numba then leaves out its check for a negative index, which measures about
# 2% of the time of an annealing.
unsigned = np.uint32


@inlined
def as_int64(number: Any) -> int:
    """Return a number as a 64-bit integer, so that numba does not compile a callee again for a narrower type."""
    return int(np.int64(number))


@inlined
def fill(array: NDArray[Any], value: float) -> None:
    """Set every element to a value. This compiles much faster than `array[:] = value`."""
    for index in range(len(array)):
        array[index] = value
