"""The cache of compiled kernels never runs old or damaged code, and never stops a statement."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numba
import pytest
from numba.core import event
from support import COMMAND, ROOT
from test_jit import COMPILED_MODES, MODES

SOURCES = {
    "tuning": """
import numpy as np
from typing import NamedTuple
FACTOR, OFFSET, TABLE = 2, 0, np.array([0, 0])
class Pair(NamedTuple):
    first: int
    second: int
""",
    "parts": """
import numpy as np
from inductdb.jit import inlined, kernel
from inductdb.tuning import OFFSET, TABLE
@inlined
def shifted(x):
    return x + OFFSET + TABLE[1]
@kernel
def same(x):
    return x * 1
def make_step(function, amount):
    @inlined
    def step(x):
        return function(x, amount)
    return step
capped, raised = make_step(np.minimum, 100), make_step(np.maximum, -100)
""",
    "main": """
from inductdb.jit import kernel
from inductdb.parts import capped, raised, same, shifted, tuning
@kernel
def answer(pair):
    return same(capped(raised(shifted(pair.first)))) * tuning.FACTOR
""",
}


@pytest.fixture(params=COMPILED_MODES)
def run(request, monkeypatch):
    """Return a function that loads the modules afresh, as a new process would, with one piece of text replaced.

    That function returns the kernel's answer, and whether the kernel had to be compiled.
    """
    monkeypatch.setattr("inductdb.jit.decorators._backend", import_module(f"inductdb.jit.{request.param}"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").absolute()))  # numba reads its settings again to compile
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(Path("cache").absolute()))

    def load(old="", new=""):
        modules = {}
        for name, source in SOURCES.items():
            path = Path(f"{name}.py").absolute()
            path.write_text(source.replace(old, new))
            module = modules[name] = ModuleType(f"inductdb.{name}")
            module.tuning = modules["tuning"]
            monkeypatch.setitem(sys.modules, module.__name__, module)
            exec(compile(path.read_text(), path, "exec"), vars(module))
        with event.install_recorder("numba:compile") as compilations:
            answer = modules["main"].answer(modules["tuning"].Pair(first=10, second=7))
        return answer, bool(compilations.buffer)

    return load


def entries():
    return sorted(Path("cache").glob("*/*"))


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("= 2, 0,", "= 3, 0,", 30),
        ("= 2, 0,", "= 2, 1,", 22),
        ("[0, 0]", "[0, 5]", 30),
        ("x + OFFSET", "-x + OFFSET", -20),
        ("x * 1", "x * 4", 80),
        ("first: int\n    second", "second: int\n    first", 20),
        ("np.minimum, 100", "np.minimum, 3", 6),
        ("np.minimum, 100", "np.maximum, 100", 200),
        ("function(x, amount)", "function(x, amount) + 1", 24),
    ],
    ids=[
        "module's constant",
        "callee's constant",
        "array",
        "callee",
        "called kernel",
        "order of fields",
        "enclosed constant",
        "enclosed ufunc",
        "closure",
    ],
)
def test_a_change_in_anything_that_a_kernel_reads_compiles_it_again(run, old, new, answer):
    assert [run(), run(old, new), run(old, new)] == [(20, True), (answer, True), (answer, False)]


def test_another_compiler_compiles_again_and_a_callees_comment_does_not(run, monkeypatch):
    assert [run(), run("@inlined\ndef", "# moved down a line\n@inlined\ndef")] == [(20, True), (20, False)]
    monkeypatch.setattr("llvmlite.__version__", "another")
    assert run() == (20, True)


def test_superseded_and_unused_entries_are_deleted(run):
    run()
    first_entries = entries()
    unused = first_entries[0].with_name("main.renamed-0-0.nbc")
    unused.touch()
    os.utime(unused, (0, 0))
    run("x * 1", "x * 2")
    assert len(entries()) == len(first_entries)
    assert set(entries()).isdisjoint([unused, *first_entries])


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda content: content[:-10], lambda content: content[:-40] + b"damage" + content[-34:]],
    ids=["empty", "cut", "changed"],
)
def test_a_damaged_entry_is_compiled_and_stored_again(run, damage):
    run()
    for path in sorted(Path("cache").glob("*/main.*")):
        path.write_bytes(damage(path.read_bytes()))
        assert [run(), run()] == [(20, True), (20, False)], path.name


def test_an_entry_that_can_be_neither_read_nor_written_is_compiled_each_time(run):
    run()
    for path in entries():
        path.unlink()
        path.mkdir()  # permissions would not bind root
    assert [run(), run()] == [(20, True), (20, True)]


@pytest.mark.parametrize("mode", ["accelerator", pytest.param("portable", marks=pytest.mark.kernel_modes)])
def test_learning_needs_no_writable_folder(mode):
    # Permissions do not bind root, but nobody can make a folder where a plain file stands.
    for folder in ("inductdb", "grammar"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "schema.sql", ".")
    for package in Path("inductdb").glob("**/__init__.py"):
        package.with_name("__pycache__").touch()
    blocked = Path("file").absolute()
    blocked.touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= MODES[mode] | {
        "PYTHONPATH": str(Path.cwd()),
        "HOME": str(blocked / "home"),
        "XDG_CACHE_HOME": str(blocked / "cache"),
    }
    script = "LEARN TREE FROM robots USING c45 AS m; SHOW MODEL m"
    done = subprocess.run([*COMMAND, "--demo", "-c", script], capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, done.stderr
    assert "head = 'round'" in done.stdout
    assert "set NUMBA_CACHE_DIR" in done.stderr
    assert not list(Path().glob("**/*.nbc"))
