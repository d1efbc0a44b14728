"""The cost of changing a model, in nats. This module does not import numba."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.learners.revision import tuning
from inductdb.models import Condition, Slope, Term, terms_of
from inductdb.models.conditions import RANGE_OPERATORS

Body = Condition | Slope  # a rule without its answer, or a line without its points


@dataclass(frozen=True, eq=False)
class Part:
    """A body as it stands in a candidate model. Each is made only once, so parts are compared by identity."""

    body: Body
    origin: int | None  # the number of the stored rule or line that it is an edit of, or None if it is new
    cost: float  # of that edit, or of adding it


Parts = tuple[Part, ...]  # without the ELSE or START, which every candidate has


def body_terms(body: Body) -> tuple[Term, ...]:
    return (Term.of(body.column),) if isinstance(body, Slope) else terms_of(body)


def cost_of_adding(body: Body, n_attributes: int) -> float:
    if isinstance(body, Slope):
        return tuning.NEW_RULE_COST + _cost_of_new_term(n_attributes) + tuning.BOUND_COST
    return tuning.NEW_RULE_COST + _cost_of_test_changes((), body, n_attributes)


def cost_of_editing(old: Body, new: Body, n_attributes: int) -> float:
    """A slope can only have its ends moved. Any other change to or from a slope is infinitely costly."""
    if old == new:
        return 0.0
    if isinstance(old, Slope) and isinstance(new, Slope) and old.column == new.column:
        n_moved_ends = int(old.low != new.low) + int(old.high != new.high)
        return tuning.EDIT_COST + tuning.BOUND_COST * n_moved_ends
    if isinstance(old, Slope) or isinstance(new, Slope):
        return math.inf
    return tuning.EDIT_COST + _cost_of_test_changes(old, new, n_attributes)


def _cost_of_test_changes(old: Condition, new: Condition, n_attributes: int) -> float:
    costs = []
    for term in terms_of(old + new):
        before, after = _bounds_and_values(old, term), _bounds_and_values(new, term)
        if not after:
            costs.append(tuning.DROPPED_TEST_COST)
            continue
        if not before:
            costs.append(_cost_of_new_term(n_attributes))
        costs += [cost for item, cost in after.items() if item not in before]
        # A bound that has only moved was paid for just above, so its old value is removed for free.
        remaining_bounds = {kind for kind, _ in after if kind in ("low", "high")}
        removed = [item for item in before if item not in after]
        costs += [tuning.VALUE_COST for kind, _ in removed if kind not in remaining_bounds]
    return math.fsum(costs)


def _cost_of_new_term(n_attributes: int) -> float:
    return tuning.NEW_TEST_COST + math.log(max(n_attributes, 1))


def _bounds_and_values(condition: Condition, term: Term) -> dict[tuple[str, object], float]:
    """Return the cost of each bound and each value that a condition gives for a term, keyed by its kind and value."""
    costs: dict[tuple[str, object], float] = {}
    for test in condition:
        if test.term != term:
            continue
        if test.operator == "BETWEEN":
            costs["low", test.operands[0]] = costs["high", test.operands[1]] = tuning.BOUND_COST
        elif test.operator in RANGE_OPERATORS:
            costs["low" if ">" in test.operator else "high", test.operands[0]] = tuning.BOUND_COST
        else:
            kind = "excluded" if test.operator in ("<>", "NOT IN", "IS NOT NULL") else "included"
            costs |= {(kind, value): tuning.VALUE_COST for value in test.operands or [None]}
        if test.or_null:
            costs["included", None] = tuning.VALUE_COST
    return costs


def longest_increasing_subsequence(numbers: Sequence[int]) -> list[int]:
    """Given the origins of a model's parts, return those that count as not having moved."""
    lowest_ends: list[int] = []  # the lowest last number of an increasing subsequence of each length
    predecessors = {}
    for number in numbers:
        length = bisect_left(lowest_ends, number)
        lowest_ends[length : length + 1] = [number]
        predecessors[number] = lowest_ends[length - 1] if length else number
    backwards = lowest_ends[-1:]
    while len(backwards) < len(lowest_ends):
        backwards.append(predecessors[backwards[-1]])
    return backwards[::-1]
