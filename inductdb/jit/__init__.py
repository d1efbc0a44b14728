"""Compiles the learners' inner loops, called kernels, to machine code with numba.

Writing a kernel
----------------
Decorate the function that Python calls with `@kernel`. Decorate each function that it calls with `@inlined`, or with
`@subroutine` if it is large and called from several places. Arrays that belong together go into a named tuple that is
decorated with `@by_reference`::

    @inlined
    def count_rows(bitmap: Words) -> int:
        total = 0
        for word in range(len(bitmap)):
            total += popcount(bitmap[word])
        return total

    @kernel
    def count_all(bitmaps: Words, counts: Ints) -> None:
        for index in range(len(bitmaps)):
            counts[index] = count_rows(bitmaps[index])

A kernel may loop, index and slice arrays, and call `math` and NumPy's ufuncs on scalars. It may call a closure that a
factory has decorated with `@inlined`. It runs without the GIL, and dividing by zero gives an infinity or NaN.

A kernel, and whatever it calls, may not:

- allocate. That rules out `np.zeros`, arithmetic on whole arrays, lists and strings. Python passes in every array.
- pass arguments by name, define a function, use `with`, or branch on a type.
- create, unpack or return a `@by_reference` tuple.
- read a global variable that changes, since its value is compiled in.
- use `np.random`. The functions in random_numbers.py give the same numbers in every thread.
- run for long. Ctrl-C is noticed only between calls.
- mix `np.uint64` with signed integers, which makes a float. Use `ZERO`, `ONE`, `ALL` and `bit` with words of bits.

Debugging a kernel
------------------
With `NUMBA_DISABLE_JIT=1`, kernels run as ordinary Python, so breakpoints, `print` and coverage work. They are
hundreds of times slower, so use a small table and a low `effort`. interpreted.py says where the arithmetic can differ.

Compiled code does not check its indexes, so a wrong one corrupts memory silently. With `NUMBA_BOUNDSCHECK=1` it
raises IndexError instead.

Testing a kernel
----------------
Compare it with a slow, obvious twin in NumPy, as tests/test_anneal_twins.py does. See that a statement in
tests/test_jit_learners.py reaches it: `pytest -m kernel_modes` checks that those statements give the same models in
all three modes below. .ci/run also runs the kernels' tests with bounds checks.

The three modes
---------------
decorators.py chooses one when it is imported, and names it in `MODE`.

- accelerator/ is used on the releases of numba that it was tested with. It exists because the first LEARN on a machine
  has to wait for the compiler, and numba's own way of compiling takes several times as long. The kernels also run
  faster, since they count no references. It is the only code that uses numba's private parts, which can change in any
  release. `INDUCTDB_DISABLE_ACCELERATOR=1` turns it off.
- portable.py is used otherwise. It needs only numba's public API.
- interpreted.py is used when numba's compiler is turned off.

The first two keep compiled kernels on disk, in `__pycache__` or under `NUMBA_CACHE_DIR`. A kernel is compiled again
when anything that it reads has changed (see digests.py), so there is never a need to clear the cache by hand.
"""

from inductdb.jit.bits import ALL, ONE, ZERO, bit, lowest_bit, popcount
from inductdb.jit.decorators import MODE, by_reference, inlined, kernel, subroutine
from inductdb.jit.primitives import as_int64, fill, unsigned
from inductdb.jit.random_numbers import random_below, random_bits, uniform

__all__ = [
    "ALL",
    "MODE",
    "ONE",
    "ZERO",
    "as_int64",
    "bit",
    "by_reference",
    "fill",
    "inlined",
    "kernel",
    "lowest_bit",
    "popcount",
    "random_below",
    "random_bits",
    "subroutine",
    "uniform",
    "unsigned",
]
