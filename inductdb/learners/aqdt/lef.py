"""AQDT-2's choice of attribute: five criteria on the rules, in order, each with a tolerance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod

from inductdb.learners.aqdt.plan import Lef
from inductdb.learners.aqdt.rules import Rule
from inductdb.models import Score, Term, Value
from inductdb.models.cells import Cells

_ROUNDING = 1e-12
_MAX_DOMINANCE = 10**300  # still fits a float


def legal_values(cells: Cells, masks: Sequence[int]) -> list[int]:
    """A term's legal values as sets of cells: its categories, or the intervals between some rules' bounds."""
    if cells.nominal:
        return [1 << cell for cell in range(len(cells.points))]
    firsts = _interval_starts(masks)
    starts = [*(cell for cell in range(cells.count - 1) if (firsts >> cell) & 1), cells.count - 1]
    return [(1 << stop) - (1 << start) for start, stop in pairwise(starts)]


def _interval_starts(masks: Iterable[int]) -> int:
    """The first cell, and each at which some rule begins or ceases to accept."""
    starts = 1
    for mask in masks:
        starts |= mask ^ (mask << 1)
    return starts


@dataclass(frozen=True)
class Ranking:
    """The rules that reach one node, as the criteria see them: each net of those before it."""

    rules: Sequence[Rule]
    cells: Sequence[Cells]
    costs: Mapping[str, float]

    def survivors(self, candidates: list[int], lef: Lef) -> tuple[list[int], tuple[Score, ...]]:
        scores = []
        for criterion, tolerance in lef:
            measure: Callable[[int], float] = getattr(self, criterion)
            values = [float(measure(term)) for term in candidates]
            best = min(values) if criterion == "cost" else max(values)
            passed = [abs(value - best) <= (tolerance + _ROUNDING) * abs(best) for value in values]
            for term, value, survived in zip(candidates, values, passed, strict=True):
                scores.append(Score(_name(self.cells[term].term), criterion, value, survived))
            candidates = [term for term, survived in zip(candidates, passed, strict=True) if survived]
        return candidates, tuple(scores)

    def cost(self, term: int) -> float:
        return max(self.costs.get(column, 1.0) for column in self.cells[term].term.columns)

    def disjointness(self, term: int) -> float:
        legal = self._legal[term]
        allowed: dict[Value | None, int] = {}
        for rule in self.rules:
            if not rule.is_else:
                allowed[rule.label] = allowed.get(rule.label, 0) | rule.net.get(term, legal) & legal
        return sum(_separation(one, other) for one in allowed.values() for other in allowed.values())

    def importance(self, term: int) -> float:
        return sum(rule.weight for rule in self._mentioning[term])

    def distribution(self, term: int) -> float:
        return self.importance(term) / max(self._legal[term].bit_count(), 1)

    def dominance(self, term: int) -> float:
        def multiplied_out(rule: Rule) -> int:
            return prod(max((mask & self._legal[each]).bit_count(), 1) for each, mask in rule.net.items())

        return min(sum(map(multiplied_out, self._mentioning[term])), _MAX_DOMINANCE)

    @cached_property
    def _mentioning(self) -> dict[int, list[Rule]]:
        mentioning: dict[int, list[Rule]] = {}
        for rule in self.rules:
            for term in () if rule.is_else else rule.net:
                mentioning.setdefault(term, []).append(rule)
        return mentioning

    @cached_property
    def _legal(self) -> dict[int, int]:
        """For each term, one cell of each legal value."""
        firsts = {}
        for term, rules in self._mentioning.items():
            cells = self.cells[term]
            if cells.nominal:
                firsts[term] = cells.present & ~cells.unseen
            else:
                firsts[term] = cells.present & _interval_starts(rule.net[term] for rule in rules)
        return firsts


def _separation(one: int, other: int) -> int:
    """How far one class's values stand from another's: inside them, around them, overlapping, or apart."""
    shared = one & other
    if shared == one:
        return 0
    if shared == other:
        return 1
    return 2 if shared else 3


def _name(term: Term) -> str:
    return term.column or str(term)
