"""The files in which compiled kernels are kept between processes.

numba freezes callees and constants into a kernel's machine code, but its own cache notices a change only in the
kernel's file, and fails on a damaged entry. This cache takes its place, in the folder that numba would choose. An entry
is found by a digest of all that went into it, and is used only if it matches its checksum.
"""

import hashlib
import pickle
import sys
import time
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
from numba.core import caching, config, serialize

from inductdb.jit.references import Reference

_UNUSED_SECONDS = 30 * 24 * 3600  # after which an entry is deleted
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NUMBA_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
# Read on import, so that an upgrade under a running process cannot label the old compiler's work as the new one's.
_COMPILER_SOURCES = [
    hashlib.sha256(Path(__file__).with_name(name).read_bytes()).hexdigest()
    for name in ("__init__.py", "kernel_cache.py", "linking.py", "references.py")
]


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's entries, a file for each signature. Raises RuntimeError if no folder for them can be written."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._format = caching.CompileResultCacheImpl(function)
        self._folder = Path(self._format.locator.get_cache_path())
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """The compiled kernel, or None if it has to be compiled."""
        target_context.refresh()
        path = self._path(signature, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, payload):
            return None
        with suppress(OSError):
            path.touch()  # marks it as still in use
        return self._format.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._format.check_cachable(compiled):
            return
        path, payload = self._path(signature, compiled.codegen), serialize.dumps(self._format.reduce(compiled))
        # A full disk or a protected file only means that the next process compiles again.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(_checksum(path, payload) + payload)
            self._delete_outdated(path)

    def _path(self, signature: Iterable[Any], codegen: Any) -> Path:
        """`module.kernel-CODE-VARIANT.nbc`. The variants of one code are its signatures, compilers and processors."""
        code = _digest([*_COMPILER_SOURCES, *_describe(self._function, (), set())])
        versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
        settings = [getattr(config, name) for name in _NUMBA_SETTINGS]
        variant = _digest([*map(_describe_type, signature), *versions, *settings, codegen.magic_tuple()])
        return self._folder / f"{self._name}-{code}-{variant}.nbc"

    def _delete_outdated(self, newest: Path) -> None:
        """Delete this kernel's entries for other code, and any that is long unused, such as a renamed kernel's."""
        same_code = newest.name.rpartition("-")[0]
        for path in self._folder.glob("*.nb[ci]"):
            is_superseded = path.name.startswith(f"{self._name}-") and not path.name.startswith(same_code)
            if is_superseded or time.time() - path.stat().st_mtime > _UNUSED_SECONDS:
                path.unlink(missing_ok=True)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """All that the compiler can read from a value, as plain values that are the same in every process.

    `names` are the globals and attributes that the code at hand mentions. `seen` ends the walk at a recursive call.
    """
    value = getattr(value, "py_func", value)  # a kernel that another one calls
    match value:
        case FunctionType() if _is_ours(value.__module__):
            yield value.__module__, value.__qualname__
            if value not in seen:
                seen.add(value)
                yield from _describe_function(value, seen)
        case CodeType():
            yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
            yield from _describe(value.co_consts, names, seen)
        case ModuleType():
            yield value.__name__
            if _is_ours(value.__name__) and (value, names) not in seen:
                seen.add((value, names))
                yield from _describe(tuple(vars(value).get(name) for name in names), names, seen)
        case tuple():
            yield len(value), getattr(value, "_fields", ())
            for item in value:
                yield from _describe(item, names, seen)
        case np.ndarray():
            yield value.dtype, value.shape, value.tobytes()
        case EnumType():
            yield dict(value.__members__)
        case Number() | str() | bytes() | frozenset() | np.generic() | np.dtype() | None:
            yield value
        case _:  # a class, or something of a library, which the library's version stands for
            yield [getattr(value, name, None) for name in ("__module__", "__name__", "_fields", "_field_defaults")]


def _describe_function(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    code = function.__code__
    used_globals = tuple(function.__globals__.get(name) for name in code.co_names)
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((code, function.__defaults__, used_globals, enclosed), code.co_names, seen)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "inductdb"


def _describe_type(argument: Any) -> Any:
    """numba's name for the type of a named tuple leaves out its fields, whose order the machine code depends on."""
    if isinstance(argument, Reference):
        return str(argument), [_describe_type(field) for field in argument.fields.values()]
    if isinstance(argument, numba.types.BaseNamedTuple):
        return str(argument), argument.instance_class.__module__, argument.fields, list(map(_describe_type, argument))
    if isinstance(argument, numba.types.BaseTuple):
        return [_describe_type(item) for item in argument]
    return str(argument)
