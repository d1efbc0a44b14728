"""The names, checksums and removal of the files that hold compiled kernels.

A file's name begins with `module.kernel-CODE-VARIANT`, where CODE and VARIANT are the digests from digests.py.
"""

import hashlib
import time
from pathlib import Path
from types import FunctionType

_MAX_UNUSED_SECONDS = 30 * 24 * 3600
CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel_name(function: FunctionType) -> str:
    """Return the kernel's part of a file's name. That of a closure includes a digest of what it closes over."""
    return function.__qualname__.rpartition(".")[2]


def checksum(path: Path, content: bytes) -> bytes:
    """Return a checksum that also covers the file's name, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + content).digest()


def delete_outdated(newest: Path) -> None:
    """Delete the files for other code of the same kernel, and any that is long unused, such as a renamed kernel's."""
    kernel_name, code, _ = newest.name.split("-", 2)
    for path in newest.parent.glob("*.nb[cis]"):
        is_same_kernel = path.name.startswith(f"{kernel_name}-")
        is_superseded = is_same_kernel and not path.name.startswith(f"{kernel_name}-{code}-")
        if is_superseded or time.time() - path.stat().st_mtime > _MAX_UNUSED_SECONDS:
            path.unlink(missing_ok=True)
