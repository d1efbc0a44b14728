"""Runs kernels as ordinary Python. This mode is used when NUMBA_DISABLE_JIT is set.

A kernel's arguments are converted so that Python's arithmetic follows numba's: integers are 64 bits wide, words wrap
around silently, and dividing by zero gives an infinity or NaN. Two differences remain, and both raise an exception
instead of giving another answer:

- `math.exp` and `math.log` raise on an overflow or a zero. Use `np.exp` and `np.log` where that can happen.
- Dividing by zero raises if both numbers are Python's own, such as literals or the results of `len` and `float`.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

import numpy as np


def make_kernel(function: FunctionType) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            result = function(*map(_as_numba_sees_it, arguments))
        return result.item() if isinstance(result, np.generic) else result

    return call


def register_function(function: FunctionType, *, inline: bool) -> None:
    """Python can call any function, so there is nothing to register."""


def register_tuple(named_tuple: type) -> None:
    """Python can pass any tuple, so there is nothing to register."""


class _WideningArray(np.ndarray[Any, Any]):
    """A view of narrow integers whose elements are read as int64. NumPy would compute `2 * uint8(200)` in 8 bits."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item if isinstance(item, np.ndarray) else np.int64(item)


def _as_numba_sees_it(value: Any) -> Any:
    match value:
        case np.ndarray() if value.dtype.kind in "iu" and value.itemsize < 8:
            return value.view(_WideningArray)
        case tuple():
            items = [_as_numba_sees_it(item) for item in value]
            is_named = hasattr(value, "_fields")
            return type(value)(*items) if is_named else tuple(items)
        case bool():
            return np.bool_(value)
        case int():
            return np.int64(value)
        case float():
            return np.float64(value)
    return value
