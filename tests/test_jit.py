"""What a kernel may do works alike in every mode, and the right mode is chosen."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

MODES = {
    "accelerator": {"NUMBA_DISABLE_JIT": "0", "INDUCTDB_DISABLE_ACCELERATOR": "0"},
    "portable": {"NUMBA_DISABLE_JIT": "0", "INDUCTDB_DISABLE_ACCELERATOR": "1"},
    "interpreted": {"NUMBA_DISABLE_JIT": "1"},
}
COMPILED_MODES = ["accelerator", "portable"]

HEADER = """
import json
from typing import NamedTuple
import numpy as np
from inductdb.jit import *
"""

FEATURES = """
@by_reference
class Table(NamedTuple):
    bins: np.ndarray
    weight: float

@kernel
def draw(state, words):
    words[0], words[1] = random_bits(state), random_bits(state)

@kernel
def count_bits(position):
    return popcount(ALL), popcount(ZERO), lowest_bit(bit(position)), lowest_bit(ZERO)

@kernel
def widen(table):
    return 2 * table.bins[0] + (table.bins[1] - 1)

@kernel
def divide(table):
    return 1.0 / table.weight

@inlined
def logistic(margin):
    return 1.0 / (1.0 + np.exp(-margin))

@inlined
def logarithm(margin):
    return np.log(np.minimum(margin, 1.0))

def make_residual(link, decorate):
    @decorate
    def residual(y, margin):
        return y - link(margin)
    return residual

first, second = make_residual(logistic, inlined), make_residual(logarithm, inlined)
third, fourth = make_residual(logistic, subroutine), make_residual(logarithm, subroutine)

@kernel
def residuals(margin):
    return first(1.0, margin), second(1.0, margin), third(1.0, -1000.0), fourth(1.0, margin + 5.0)

words, table = np.zeros(2, np.uint64), Table(np.array([200, 0], np.uint8), 0.0)
draw(np.zeros(1, np.uint64), words)
print(json.dumps([MODE, words.tolist(), list(map(int, count_bits(63))), widen(table), divide(table), residuals(0.0)]))
"""

OUT_OF_BOUNDS = """
@by_reference
class Table(NamedTuple):
    values: np.ndarray

@inlined
def read_inlined(table, index):
    return table.values[unsigned(index)]

@subroutine
def read_in_subroutine(table, index):
    return table.values[index]

@kernel
def read(table, in_kernel, in_inlined, in_subroutine):
    return table.values[in_kernel] + read_inlined(table, in_inlined) + read_in_subroutine(table, in_subroutine)

def attempt(*indexes):
    try:
        return read(Table(np.arange(10)[:3]), *indexes)  # the memory past the view is ours, so reading it is safe
    except IndexError:
        return "IndexError"

print(json.dumps([attempt(2, 2, 2), attempt(3, 0, 0), attempt(0, 3, 0), attempt(0, 0, 3)]))
"""

KERNEL_FACTORY = """
from numba.core import event

def make_kernel(factor):
    @kernel
    def scale(x):
        return factor * x
    return scale

with event.install_recorder("numba:compile") as compilations:
    answers = [make_kernel(2)(10), make_kernel(3)(10), make_kernel(3)(0.5)]
print(json.dumps([answers, bool(compilations.buffer)]))
"""


def run(source, mode, *, before="", **environment):
    """Run a program in a new process, and return the JSON that it prints."""
    Path("program.py").write_text(before + HEADER + source)
    environment = os.environ | MODES[mode] | {"NUMBA_CACHE_DIR": str(Path("cache").absolute())} | environment
    command = [sys.executable, "-W", "error::RuntimeWarning", "program.py"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("mode", MODES)
def test_kernels_compute_alike_in_every_mode(mode):
    chosen_mode, random_words, bit_counts, pad_counts, quotient, residuals = run(FEATURES, mode)
    assert chosen_mode == mode
    assert random_words == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]  # SplitMix64's first outputs for the seed 0
    assert bit_counts == [64, 0, 63, 64]
    assert (pad_counts, quotient) == (399, float("inf"))
    assert residuals == [0.5, float("inf"), 1.0, 1.0]


@pytest.mark.parametrize("mode", COMPILED_MODES)
def test_bounds_checks_raise_even_if_unchecked_code_is_cached(mode):
    assert run(OUT_OF_BOUNDS, mode, NUMBA_BOUNDSCHECK="0") == [6, 3, 3, 3]
    assert run(OUT_OF_BOUNDS, mode, NUMBA_BOUNDSCHECK="1") == [6, "IndexError", "IndexError", "IndexError"]


@pytest.mark.parametrize("mode", COMPILED_MODES)
def test_a_factorys_kernels_are_cached_apart_between_processes(mode):
    assert [run(KERNEL_FACTORY, mode) for _ in range(2)] == [[[20, 30, 1.5], True], [[20, 30, 1.5], False]]


def test_an_untested_release_of_numba_never_imports_the_accelerator():
    source = "import sys; print(json.dumps([MODE, [name for name in sys.modules if 'accelerator' in name]]))"
    assert run(source, "accelerator", before="import numba; numba.__version__ = '0.680.0'") == ["portable", []]


@pytest.mark.parametrize("mode", COMPILED_MODES)
def test_other_users_of_numba_are_not_disturbed(mode):
    source = """
@kernel
def ours(x):
    return x + 1

@numba.njit(cache=True)
def theirs(n):
    return np.arange(n).sum() // (n - 4)  # it allocates, and expects Python's error for a division by zero

answers = [ours(1), theirs(5)]
try:
    theirs(4)
except ZeroDivisionError:
    answers.append("ZeroDivisionError")
print(json.dumps([answers, settings == repr(vars(numba.config))]))
"""
    before = "import numba; settings = repr(vars(numba.config))"
    assert run(source, mode, before=before) == [[2, 10, "ZeroDivisionError"], True]


def test_only_the_accelerator_imports_numbas_private_parts():
    def private_imports(path):
        lines = path.read_text(encoding="utf-8").splitlines()
        return {line for line in lines if "numba.core" in line or "from llvmlite" in line} - {
            "from numba.core import event"  # which is documented
        }

    folders = {path.parent.name for path in ROOT.glob("inductdb/**/*.py") if private_imports(path)}
    assert folders == {"accelerator"}
