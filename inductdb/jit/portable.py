"""Compiles kernels through numba's public API alone. This mode is used wherever the accelerator is not.

It uses numba's own cache (`cache=True`), and makes up for that cache's two faults without changing any setting that
other users of numba would see:

- numba misses a change in another file. But it names its files after the function, so we compile a copy of the kernel
  whose name holds the digests of all that it reads.
- numba loads a damaged file, and then fails or crashes. So we keep a checksum beside its files (.nbs), and delete them
  before numba looks if they do not match.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from inductdb.jit.cache_files import checksum, delete_outdated, kernel_name
from inductdb.jit.digests import code_digest, variant_digest

_KERNEL_OPTIONS = {"nogil": True, "error_model": "numpy"}


def make_kernel(function: FunctionType) -> Callable[..., Any]:
    variants: dict[tuple[Any, ...], _Variant] = {}  # by signature
    dispatchers: dict[object, Any] = {}  # by `_type_key`
    lock = Lock()

    @wraps(function)
    def call(*arguments: Any) -> Any:
        key = _type_key(arguments)
        if key not in dispatchers:
            signature = tuple(map(numba.typeof, arguments))
            with lock:
                if signature not in variants:
                    variants[signature] = _Variant(function, signature)
            # Threads wait for each other at numba's own lock, where announcing.py sees them.
            dispatchers[key] = variants[signature].load_or_compile()
        return dispatchers[key](*arguments)

    # Another kernel that calls this one compiles it as a subroutine, and its digest follows `py_func`.
    overload(call, jit_options={"error_model": "numpy"}, strict=False)(lambda *argument_types: function)
    vars(call)["py_func"] = function
    return call


def register_function(function: FunctionType, *, inline: bool) -> None:
    register_jitable(error_model="numpy", forceinline=inline)(function)


def register_tuple(named_tuple: type) -> None:
    """numba takes any named tuple, by value."""


def _type_key(value: Any) -> object:
    """Return a key that differs between values of different numba types. `numba.typeof` is too slow for every call."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, tuple):
        return type(value), *map(_type_key, value)
    return type(value)


class _Variant:
    """A kernel for one signature. Each has its own files, so that processes never race to extend numba's index."""

    def __init__(self, function: FunctionType, signature: tuple[Any, ...]) -> None:
        self._signature = signature
        self._uncached = numba.njit(**_KERNEL_OPTIONS)(function)
        self._files: _CacheFiles | None = None

        name = f"{kernel_name(function)}-{code_digest(function)}-{variant_digest(signature, 'portable')}"
        copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
        copy.__qualname__ = name
        # numba raises RuntimeError if it finds no folder that it can write to. Each process then compiles for itself.
        with suppress(RuntimeError, OSError):
            self._cached = numba.njit(cache=True, **_KERNEL_OPTIONS)(copy)
            module = Path(function.__code__.co_filename).stem
            files = _CacheFiles(Path(self._cached.stats.cache_path), f"{module}.{name}")
            files.delete_if_damaged()
            self._files = files

    def load_or_compile(self) -> Any:
        """Return the numba dispatcher that runs the kernel."""
        if self._files is None:
            return self._uncached
        with suppress(OSError):  # a full disk or a protected file only means that the next process compiles again
            self._cached.compile(self._signature)
            self._files.record_use()
        return self._cached if self._cached.signatures else self._uncached


class _CacheFiles:
    """numba's index (.nbi) and machine code (.nbc) for one signature of a kernel, and our checksum of them."""

    def __init__(self, folder: Path, prefix: str) -> None:
        self._folder, self._prefix = folder, prefix
        self._checksum_path = folder / f"{prefix}.nbs"

    def delete_if_damaged(self) -> None:
        with suppress(FileNotFoundError):
            if self._checksum_path.read_bytes() == self._checksum():
                return
        for path in self._paths():
            path.unlink(missing_ok=True)

    def record_use(self) -> None:
        """Store the checksum of the files as they now are, and keep them from being deleted as unused."""
        for path in self._paths():
            os.utime(path)
        current = self._checksum()
        if self._checksum_path.exists() and self._checksum_path.read_bytes() == current:
            self._checksum_path.touch()  # another process would take a half-written checksum for damage
        else:
            self._checksum_path.write_bytes(current)
            delete_outdated(self._checksum_path)

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._prefix}*.nb[ci]"))

    def _checksum(self) -> bytes:
        return b"".join(checksum(path, path.read_bytes()) for path in self._paths())
