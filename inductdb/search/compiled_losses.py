"""The static methods of the losses, for kernels.

A kernel cannot take a Python object, and compiling it again for each loss would take many seconds. So a kernel is given
the loss's index in LOSSES, and calls a function here that branches on it.
"""

from collections.abc import Callable, Sequence
from typing import Any

from inductdb.jit import inlined
from inductdb.search.losses import LOSSES


def _branching(functions: Sequence[Callable[[float], Any]]) -> Callable[[int, float], Any]:
    """Return the equivalent of `lambda index, x: functions[index](x)`, as a chain of `if`s that numba can compile."""
    first = inlined(functions[0])
    if len(functions) == 1:

        def call_last(index: int, x: float) -> Any:
            return first(x)

        return inlined(call_last)

    call_later = _branching(functions[1:])

    def call(index: int, x: float) -> Any:
        return first(x) if index == 0 else call_later(index - 1, x)

    return inlined(call)


inverse_link: Callable[[int, float], float] = _branching([loss.inverse_link for loss in LOSSES])
variance: Callable[[int, float], float] = _branching([loss.variance for loss in LOSSES])
linear_form: Callable[[int, float], tuple[float, float]] = _branching([loss.linear_form for loss in LOSSES])
