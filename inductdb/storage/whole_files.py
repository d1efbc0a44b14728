"""Files that are written whole or not at all."""

import os
import secrets
import shutil
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """Write a draft and rename it. Whoever could not read the file that it replaces can read neither of them."""
    draft, is_replacing = path.with_name(f".inductdb-{secrets.token_hex(4)}"), path.exists()
    opener = partial(os.open, mode=0o600 if is_replacing else 0o666)
    try:
        with open(draft, "x", encoding="utf-8", newline="", opener=opener) as file:
            if is_replacing:
                _copy_permissions(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(original: Path, draft: Path) -> None:
    old, new = original.stat(), draft.stat()
    if old.st_uid != new.st_uid:
        with suppress(PermissionError):  # only root can give a file away
            os.chown(draft, old.st_uid, -1)
    try:
        if old.st_gid != new.st_gid:
            os.chown(draft, -1, old.st_gid)
    except PermissionError:
        # The draft stays in another group, which must not gain the rights of the old one.
        draft.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)
    else:
        shutil.copystat(original, draft)  # unlike copymode, this includes an access control list
