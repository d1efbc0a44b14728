"""Digests of everything that goes into a kernel's machine code. They name the files in the cache.

numba compiles a kernel's callees and the constants that they read into the kernel, but its own cache notices a change
only in the kernel's source file. So the digests here follow every name that a kernel mentions. They are taken from the
loaded bytecode and not from files, so editing a comment, or editing a file under a running process, changes nothing.
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import EnumType
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

_NUMBA_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
# These are read on import, so that an upgrade under a running process cannot label old code as new.
_JIT_SOURCES = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(Path(__file__).parent.rglob("*.py"))]


def code_digest(function: FunctionType) -> str:
    """Return a digest of a kernel, of all that it calls and reads, and of this package, which compiles it."""
    return _digest([*_JIT_SOURCES, *_Describer(function).describe(function)])


def closure_digest(function: FunctionType) -> str:
    """Return a digest of the values that a function closes over."""
    return _digest(list(_Describer(function).describe(_enclosed_values(function), function.__code__.co_names)))


def variant_digest(argument_types: Iterable[Any], target: Any) -> str:
    """Return a digest of what makes the same code compile differently: types, versions, settings and the target."""
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    settings = [getattr(numba.config, name, None) for name in _NUMBA_SETTINGS]
    return _digest([*map(_describe_type, argument_types), *versions, *settings, target])


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class _Describer:
    """Turns all that the compiler can reach from a kernel into plain values, which are the same in every process."""

    def __init__(self, kernel: FunctionType) -> None:
        # Only these packages are entered. A library's version stands for its code.
        self._packages = {"inductdb", _package_of(kernel.__module__)}
        self._visited: set[Any] = set()

    def describe(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[Any]:
        """`names` are the globals and attributes that the code at hand mentions. Only those are read from a module."""
        value = getattr(value, "py_func", value)  # a kernel that another kernel calls
        match value:
            case FunctionType() if _package_of(value.__module__) in self._packages:
                yield value.__module__, value.__qualname__
                if value not in self._visited:
                    self._visited.add(value)
                    yield from self._describe_function(value)
            case CodeType():
                yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
                yield from self.describe(value.co_consts, names)
            case ModuleType():
                yield value.__name__
                if _package_of(value.__name__) in self._packages and (value, names) not in self._visited:
                    self._visited.add((value, names))
                    yield from self.describe(tuple(vars(value).get(name) for name in names), names)
            case tuple():
                yield len(value), getattr(value, "_fields", ())
                for item in value:
                    yield from self.describe(item, names)
            case np.ndarray():
                yield value.dtype, value.shape, value.tobytes()
            case EnumType():
                yield dict(value.__members__)
            case Number() | str() | bytes() | frozenset() | np.generic() | np.dtype() | None:
                yield value
            case _:  # a class, or a library's function or ufunc
                yield [getattr(value, name, None) for name in ("__module__", "__name__", "_fields", "_field_defaults")]

    def _describe_function(self, function: FunctionType) -> Iterator[Any]:
        code = function.__code__
        used_globals = tuple(function.__globals__.get(name) for name in code.co_names)
        yield from self.describe((code, function.__defaults__, used_globals, _enclosed_values(function)), code.co_names)


def _enclosed_values(function: FunctionType) -> tuple[Any, ...]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the factory is still running, and has not assigned this variable yet
            values.append(cell.cell_contents)
    return tuple(values)


def _package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _describe_type(numba_type: Any) -> Any:
    """numba's name for the type of a named tuple leaves out its fields, whose order the machine code depends on."""
    if isinstance(numba_type, numba.types.BaseNamedTuple):
        item_types = [_describe_type(item) for item in numba_type]
        return str(numba_type), numba_type.instance_class.__module__, numba_type.fields, item_types
    if isinstance(numba_type, numba.types.BaseTuple):
        return [_describe_type(item) for item in numba_type]
    return str(numba_type)  # that of a tuple taken by reference lists its fields
