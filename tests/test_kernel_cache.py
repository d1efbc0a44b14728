"""Learning where numba has no place for its cache."""

import os
import shutil
import subprocess
from pathlib import Path

from support import COMMAND, ROOT


def test_learning_needs_no_writable_folder():
    # Permissions do not bind root, but nobody can make a folder where a plain file stands.
    for folder in ("inductdb", "grammar"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "schema.sql", ".")
    for package in Path("inductdb").glob("**/__init__.py"):
        package.with_name("__pycache__").touch()
    blocked = Path("file").absolute()
    blocked.touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {
        "PYTHONPATH": str(Path.cwd()),
        "HOME": str(blocked / "home"),
        "XDG_CACHE_HOME": str(blocked / "cache"),
    }
    script = "LEARN TREE FROM robots USING c45 AS m; SHOW MODEL m"
    done = subprocess.run([*COMMAND, "--demo", "-c", script], capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, done.stderr
    assert "head = 'round'" in done.stdout
    assert not list(Path().glob("**/*.nbi"))
