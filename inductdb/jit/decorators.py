"""The decorators that mark kernels and their parts, and the choice of the mode that carries them out."""

import os
from collections.abc import Callable
from importlib import import_module
from types import FunctionType
from typing import Any, Protocol, TypeVar, cast

import numba

from inductdb.jit.announcing import announce_compilations
from inductdb.jit.digests import closure_digest

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=type)

# To add a release, install it and run .ci/run's tests. The `test` extra in pyproject.toml asks for the newest of these.
ACCELERATED_RELEASES = ("0.68",)


class _Backend(Protocol):
    """The functions that the module of each mode provides."""

    def make_kernel(self, function: FunctionType) -> Callable[..., Any]:
        """Return what Python and other kernels call in place of the function."""

    def register_function(self, function: FunctionType, *, inline: bool) -> None:
        """Let kernels call the function."""

    def register_tuple(self, named_tuple: type) -> None:
        """Let kernels take instances of the class as arguments."""


def _choose_mode() -> str:
    if numba.config.DISABLE_JIT:
        return "interpreted"
    is_tested = ".".join(numba.__version__.split(".")[:2]) in ACCELERATED_RELEASES
    is_disabled = os.environ.get("INDUCTDB_DISABLE_ACCELERATOR", "") not in ("", "0")
    return "accelerator" if is_tested and not is_disabled else "portable"


MODE = _choose_mode()
# The other modes are not even imported, because the accelerator's imports may fail on another release of numba.
_backend = cast(_Backend, import_module(f"inductdb.jit.{MODE}"))
announce_compilations()


def kernel(function: F) -> F:
    """Mark a function that Python calls. It is compiled on its first call, and runs without the GIL."""
    return cast(F, _backend.make_kernel(_name_uniquely(function)))


def inlined(function: F) -> F:
    """Mark a function that is copied into each kernel that calls it. A call from Python runs it uncompiled."""
    _backend.register_function(_name_uniquely(function), inline=True)
    return function


def subroutine(function: F) -> F:
    """Mark a function that kernels call, and that is too large to copy to each call."""
    _backend.register_function(_name_uniquely(function), inline=False)
    return function


def by_reference(named_tuple: T) -> T:
    """Mark a named tuple of arrays, numbers and other such tuples. Kernels can read its fields and pass it on."""
    _backend.register_tuple(named_tuple)
    return named_tuple


def _name_uniquely(function: Callable[..., Any]) -> FunctionType:
    """Give each of a factory's closures its own name, because machine code and cache files are looked up by name."""
    assert isinstance(function, FunctionType)
    if function.__closure__:
        function.__qualname__ = f"{function.__name__}_{closure_digest(function)}"
    return function
