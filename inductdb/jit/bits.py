"""Operations on the 64-bit words that bitmaps are made of, for use in kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import int64
from numba.extending import intrinsic

from inductdb.jit.decorators import MODE, inlined

ZERO, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)


def _count_bits(word: Any) -> Any:
    return np.int64((int(word) & int(ALL)).bit_count())


def _count_bits_in_llvm(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        return builder.ctpop(arguments[0])

    return int64(word), generate


# popcount(word) returns the number of bits that are set. Compiled, it is a single instruction.
popcount: Callable[[Any], int] = _count_bits if MODE == "interpreted" else intrinsic(_count_bits_in_llvm)


@inlined
def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest bit that is set, or 64 if none is."""
    return popcount(~word & (word - ONE))


@inlined
def bit(position: int) -> np.uint64:
    """Return the word in which only the bit at a position, from 0 to 63, is set."""
    return ONE << np.uint64(position)
