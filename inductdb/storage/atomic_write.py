"""Writes a file atomically: it ends up either complete or unchanged."""

import os
import secrets
import shutil
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """Write text to a temporary file, and rename that to `path`.

    If it replaces a file, it takes that file's permissions. Nobody who could not read the old file can ever read it.
    """
    temporary = path.with_name(f".inductdb-{secrets.token_hex(4)}")
    is_replacing = path.exists()
    opener = partial(os.open, mode=0o600 if is_replacing else 0o666)
    try:
        with open(temporary, "x", encoding="utf-8", newline="", opener=opener) as file:
            if is_replacing:
                _copy_permissions(path, temporary)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _copy_permissions(original: Path, temporary: Path) -> None:
    old, new = original.stat(), temporary.stat()
    if old.st_uid != new.st_uid:
        with suppress(PermissionError):  # only root can give a file away
            os.chown(temporary, old.st_uid, -1)
    try:
        if old.st_gid != new.st_gid:
            os.chown(temporary, -1, old.st_gid)
    except PermissionError:
        # The new file stays in a different group, which must not gain the rights of the old file's group.
        temporary.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)
    else:
        shutil.copystat(original, temporary)  # unlike copymode, this includes an access control list
