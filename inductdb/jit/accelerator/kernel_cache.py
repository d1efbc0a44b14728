"""Keeps compiled kernels on disk between processes, in place of numba's own cache and in the same folder.

An entry is one file. It is found by the digests of all that went into it, and is used only if it matches its checksum.
"""

import pickle
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import caching, serialize

from inductdb.jit.cache_files import CHECKSUM_BYTES, checksum, delete_outdated, kernel_name
from inductdb.jit.digests import code_digest, variant_digest


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The entries of one kernel. The constructor raises RuntimeError if no folder for them can be written."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._serializer = caching.CompileResultCacheImpl(function)
        self._folder = Path(self._serializer.locator.get_cache_path())
        module = function.__module__.rpartition(".")[2]
        self._name = f"{module}.{kernel_name(function)}"

    @property
    def cache_path(self) -> str:
        return str(self._folder)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None if it has to be compiled.

        numba's own cache first refreshes the target context, which imports its implementations of NumPy and a part of
        SciPy. Only compiling needs those, and it refreshes the context itself.
        """
        path = self._path(signature, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        stored_checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if stored_checksum != checksum(path, payload):
            return None
        with suppress(OSError):
            path.touch()  # keeps it from being deleted as unused
        return self._serializer.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._serializer.check_cachable(compiled):
            return
        path = self._path(signature, compiled.codegen)
        payload = serialize.dumps(self._serializer.reduce(compiled))
        # A full disk or a protected file only means that the next process compiles again.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(checksum(path, payload) + payload)
            delete_outdated(path)

    def _path(self, signature: Iterable[Any], codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        return self._folder / f"{self._name}-{code_digest(self._function)}-{variant_digest(signature, processor)}.nbc"
