"""What a line adds points for, in the grid's codes."""

from collections.abc import Iterator
from typing import NamedTuple

CodeTest = tuple[int, int]  # an attribute, and a bit for each code that passes
Conjunction = tuple[CodeTest, ...]  # in the order of the attributes; START has no tests


class Ramp(NamedTuple):
    """A slope between two knots, which rises from 0 to 1."""

    attribute: int
    low: int
    high: int


Feature = Conjunction | Ramp


class Traits(NamedTuple):
    conditions: int
    nats: float  # to state it
    extras: int  # the values, bounds and OR IS NULLs that its tests spell out, past the first of each
    sign: int  # that MONOTONE asks of its points, or 0


def joined(tests: Conjunction, test: CodeTest) -> Conjunction:
    merged = dict(tests)
    merged[test[0]] = merged.get(test[0], -1) & test[1]
    return tuple(sorted(merged.items()))


def shortened(tests: Conjunction) -> Iterator[Conjunction]:
    """Without each test in turn."""
    return (tests[:place] + tests[place + 1 :] for place in range(len(tests)))
