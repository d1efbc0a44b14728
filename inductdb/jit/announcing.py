"""Tells `work.compilation_watchers` when a statement has to wait for numba's compiler."""

from threading import current_thread
from typing import Any

from numba.core import event

from inductdb.work import PRECOMPILER_THREAD, compilation_watchers


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """A thread waits if it compiles a kernel itself, or if it asks for numba's lock while another thread does."""

    n_compiling = 0
    has_cache = True  # whether the kernel that was begun last can be kept on disk

    def on_start(self, numba_event: Any) -> None:
        if _compiles_a_kernel(numba_event):
            self.n_compiling += 1
            self.has_cache = numba_event.data["dispatcher"].stats.cache_path is not None
        if self.n_compiling and current_thread().name != PRECOMPILER_THREAD:
            for watcher in list(compilation_watchers):
                watcher(self.has_cache)

    def on_end(self, numba_event: Any) -> None:
        if _compiles_a_kernel(numba_event):
            self.n_compiling -= 1


def _compiles_a_kernel(numba_event: Any) -> bool:
    if numba_event.kind != "numba:compile":
        return False
    module: str = numba_event.data["dispatcher"].py_func.__module__ or ""  # a generated function may have none
    return module.startswith("inductdb.")


def announce_compilations() -> None:
    listener = _CompilationListener()
    event.register("numba:compile", listener)
    event.register("numba:compiler_lock", listener)
