"""Random numbers for use in kernels, from the SplitMix64 generator.

`state` is an array of one word, which every draw advances. It is an argument, so that a model depends only on its seed
and not on the thread that learns it.
"""

import numpy as np

from inductdb.arrays import Words
from inductdb.jit.decorators import inlined


@inlined
def random_bits(state: Words) -> np.uint64:
    """Return 64 random bits. The sum and the products are meant to wrap around."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word: np.uint64 = state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def uniform(state: Words) -> float:
    """Return a random number that is at least 0 and less than 1."""
    top_53_bits = np.int64(random_bits(state) >> np.uint64(11))
    return float(top_53_bits) * 2.0**-53


@inlined
def random_below(state: Words, limit: int) -> int:
    """Return a random integer from 0 to limit - 1, or 0 if the limit is 0. The limit must fit in 32 bits."""
    top_32_bits = random_bits(state) >> np.uint64(32)
    return int(np.int64((top_32_bits * np.uint64(limit)) >> np.uint64(32)))
