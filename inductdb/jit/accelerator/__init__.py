"""Compiles kernels faster than numba's public API allows, by using its private parts.

Only this package may do so, and jit/decorators.py imports it only on the releases of numba that it was tested with.
It changes how long things take, and never a model.

- linking.py optimises a kernel once, together with all that it calls.
- references.py passes a named tuple of arrays as one pointer.
- kernel_cache.py keeps the compiled kernels on disk.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

from numba import njit

from inductdb.jit.accelerator.kernel_cache import KernelCache
from inductdb.jit.accelerator.linking import KernelCompiler, register_function
from inductdb.jit.accelerator.references import register_tuple

__all__ = ["make_kernel", "register_function", "register_tuple"]


def make_kernel(function: FunctionType) -> Callable[..., Any]:
    # Without numba's runtime (NRT) a kernel cannot allocate, but it also counts no references to its arrays. Counting
    # them would cost more than evaluating a small rule does.
    decorate = njit(nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, pipeline_class=KernelCompiler)
    dispatcher = decorate(function)
    try:
        dispatcher._cache = KernelCache(function)
    except RuntimeError as error:
        # If no folder for a cache can be written, each process compiles the kernel again.
        if "no locator available" not in str(error):
            raise
    return cast(Callable[..., Any], dispatcher)
