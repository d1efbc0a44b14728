"""What it costs to change a model, in nats."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.learners.revision import tuning
from inductdb.models import Condition, Slope, Term, terms_of
from inductdb.models.conditions import RANGE_OPERATORS

Subject = Condition | Slope  # what a rule or a line is about


@dataclass(frozen=True, eq=False)
class Part:
    """A rule without its answer, or a line without its points. Each is made once."""

    subject: Subject
    origin: int | None  # the number of the stored one that it descends from
    price: float


Parts = tuple[Part, ...]  # without the ELSE or START, which are always there


def subject_terms(subject: Subject) -> tuple[Term, ...]:
    return (Term.of(subject.column),) if isinstance(subject, Slope) else terms_of(subject)


def price_of_new(subject: Subject, attributes: int) -> float:
    if isinstance(subject, Slope):
        return tuning.RULE_NATS + _naming(attributes) + tuning.BOUND_NATS
    return tuning.RULE_NATS + price_of_edit((), subject, attributes) - tuning.TOUCH_NATS


def price_of_edit(old: Subject, new: Subject, attributes: int) -> float:
    if old == new:
        return 0.0
    if isinstance(old, Slope) and isinstance(new, Slope) and old.column == new.column:
        return tuning.TOUCH_NATS + tuning.BOUND_NATS * ((old.low != new.low) + (old.high != new.high))
    if isinstance(old, Slope) or isinstance(new, Slope):
        return math.inf
    prices = [tuning.TOUCH_NATS]
    for term in terms_of(old + new):
        before, after = _statements(old, term), _statements(new, term)
        if not after:
            prices.append(tuning.DROPPED_TEST_NATS)
            continue
        prices.append(0.0 if before else _naming(attributes))
        prices += [price for statement, price in after.items() if statement not in before]
        lost = [statement for statement in before if statement not in after]
        moved = {kind for kind, _ in after if kind in ("low", "high")}  # a bound that moves is paid for once
        prices += [tuning.VALUE_NATS for kind, _ in lost if kind not in moved]
    return math.fsum(prices)


def _naming(attributes: int) -> float:
    return tuning.TEST_NATS + math.log(max(attributes, 1))


def _statements(condition: Condition, term: Term) -> dict[tuple[str, object], float]:
    """Each bound and each value that a condition states of a term, with its price."""
    stated: dict[tuple[str, object], float] = {}
    for test in (each for each in condition if each.term == term):
        if test.operator in RANGE_OPERATORS:
            sides = ("low", "high") if test.operator == "BETWEEN" else ("low" if ">" in test.operator else "high",)
            stated |= dict.fromkeys(zip(sides, test.operands, strict=True), tuning.BOUND_NATS)
        else:
            kind = "unlisted" if test.operator in ("<>", "NOT IN", "IS NOT NULL") else "listed"
            stated |= {(kind, value): tuning.VALUE_NATS for value in test.operands or [None]}
        if test.or_null:
            stated["listed", None] = tuning.VALUE_NATS
    return stated


def in_order(numbers: Sequence[int]) -> list[int]:
    """The longest rising subsequence: the rules that can be said not to have moved."""
    ends: list[int] = []  # the lowest last number of a run of each length
    before = {}
    for number in numbers:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        before[number] = ends[length - 1] if length else number
    run = ends[-1:]
    while len(run) < len(ends):
        run.append(before[run[-1]])
    return run[::-1]
