"""How kernels are compiled, and the machine-level pieces that they share."""

from collections.abc import Callable
from threading import current_thread
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

from inductdb.arrays import Words
from inductdb.jit.kernel_cache import KernelCache
from inductdb.jit.linking import KernelCompiler, link
from inductdb.jit.references import by_reference as by_reference
from inductdb.work import AHEAD, compilation_watchers

F = TypeVar("F", bound=Callable[..., Any])

ZERO, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)

# An index that cannot be negative spares numba's check for wrapping around, which measures about 2% of an annealing.
unsigned = np.uint32


def kernel(function: F) -> F:
    """Compile without the GIL and without reference counts, which would cost more than a small rule does.

    So a kernel cannot allocate: Python hands it every array that it needs.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "_nrt": False,
        "no_cfunc_wrapper": True,
        "pipeline_class": KernelCompiler,
    }
    dispatcher = njit(**options)(function)
    try:
        dispatcher._cache = KernelCache(cast(FunctionType, function))
    except RuntimeError as error:
        # Where no folder for a cache can be written, each process compiles anew.
        if "no locator available" not in str(error):
            raise
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """A function that kernels inline. Python runs it as it stands."""
    link(function, inline=True)
    return function


def subroutine(function: F) -> F:
    """A function that kernels call, too large to copy into each."""
    link(function, inline=False)
    return function


class _Announcer(event.Listener):  # type: ignore[misc]
    """A job waits if it compiles a kernel, or if it wants numba's lock while another thread does."""

    compiling = 0

    def on_start(self, started: Any) -> None:
        if _is_of_a_kernel(started):
            self.compiling += 1
        if self.compiling and current_thread().name != AHEAD:
            for watcher in list(compilation_watchers):
                watcher()

    def on_end(self, ended: Any) -> None:
        if _is_of_a_kernel(ended):
            self.compiling -= 1


def _is_of_a_kernel(happening: Any) -> bool:
    is_compilation = happening.kind == "numba:compile"
    return bool(is_compilation and happening.data["dispatcher"].py_func.__module__.startswith("inductdb."))


_ANNOUNCER = _Announcer()
event.register("numba:compile", _ANNOUNCER)
event.register("numba:compiler_lock", _ANNOUNCER)


def _popcount(typing_context: Any, word: Any) -> Any:
    from numba import int64

    return int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)


@inlined
def as_int64(number: Any) -> int:
    """A 64-bit integer. Given a constant or a narrower type, numba would compile a callee once more for it."""
    return int(np.int64(number))


@inlined
def fill(array: NDArray[Any], value: float) -> None:
    """numba's own assignment to a slice takes long to compile."""
    for at in range(len(array)):
        array[at] = value


@inlined
def lowest_bit(word: np.uint64) -> int:
    return popcount(~word & (word - ONE))


@inlined
def bit(position: int) -> np.uint64:
    return ONE << np.uint64(position)


@inlined
def random_bits(state: Words) -> np.uint64:
    """splitmix64. The state is explicit, so that a result does not depend on the thread."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word: np.uint64 = state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def uniform(state: Words) -> float:
    return float(np.int64(random_bits(state) >> np.uint64(11))) * 2.0**-53


@inlined
def random_below(state: Words, limit: int) -> int:
    """A random integer from 0 to limit - 1, or 0 if the limit is 0."""
    return int(np.int64(((random_bits(state) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))
