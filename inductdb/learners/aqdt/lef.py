"""AQDT-2's lexicographic evaluation function (LEF), which chooses the term to test at a node.

The criteria are applied in order. A term survives one if its score is within the tolerance of the best score.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod

from inductdb.learners.aqdt.plan import Lef
from inductdb.learners.aqdt.rules import CellsByTerm, PendingRule
from inductdb.models import CriterionScore, Term
from inductdb.models.cells import Cells
from inductdb.sql_text import Value

_ROUNDING = 1e-12
_MAX_DOMINANCE = 10**300  # so that it still fits a float


def legal_values(cells: Cells, masks: Sequence[int]) -> list[int]:
    """Return a term's legal values, each as a set of cells.

    They are its categories, or the intervals between the bounds of the rules that accept the sets of cells `masks`.
    """
    if cells.nominal:
        return [1 << cell for cell in range(len(cells.points))]
    start_bits, missing_cell = _interval_starts(masks), cells.count - 1
    starts = [cell for cell in range(missing_cell) if (start_bits >> cell) & 1]
    return [(1 << stop) - (1 << start) for start, stop in pairwise([*starts, missing_cell])]


def _interval_starts(masks: Iterable[int]) -> int:
    """Return a mask of the first cell, and of each cell at which some rule begins or ceases to accept."""
    starts = 1
    for mask in masks:
        starts |= mask ^ (mask << 1)
    return starts


@dataclass(frozen=True)
class TermRanker:
    """Scores terms by the rules that reach one node. Each criterion is the method of its name.

    The criteria read each rule's `net` cells, and leave out the ELSE.
    """

    rules: Sequence[PendingRule]
    cells: Sequence[Cells]
    costs: Mapping[str, float]

    def survivors(self, candidates: list[int], lef: Lef) -> tuple[list[int], tuple[CriterionScore, ...]]:
        """Return the candidate terms that survive every criterion, and all the scores computed on the way."""
        scores = []
        for criterion, tolerance in lef:
            measure: Callable[[int], float] = getattr(self, criterion)
            values = [float(measure(term)) for term in candidates]
            best = min(values) if criterion == "cost" else max(values)
            passed = [abs(value - best) <= (tolerance + _ROUNDING) * abs(best) for value in values]
            for term, value, survived in zip(candidates, values, passed, strict=True):
                scores.append(CriterionScore(_term_name(self.cells[term].term), criterion, value, survived))
            candidates = [term for term, survived in zip(candidates, passed, strict=True) if survived]
        return candidates, tuple(scores)

    def cost(self, term: int) -> float:
        """Return the cost of measuring a term. A sum costs as much as its most expensive column."""
        return max(self.costs.get(column, 1.0) for column in self.cells[term].term.columns)

    def disjointness(self, term: int) -> float:
        """Return how well a term's values separate the classes, summed over all ordered pairs of classes."""
        legal = self._legal_cells[term]
        allowed: dict[Value | None, int] = {}  # the values that each class's rules accept
        for rule in self.rules:
            if not rule.is_else:
                allowed[rule.label] = allowed.get(rule.label, 0) | (rule.net.get(term, legal) & legal)
        return sum(_separation(first, second) for first in allowed.values() for second in allowed.values())

    def importance(self, term: int) -> float:
        """Return the number of rows that the rules which mention a term classify correctly."""
        return sum(rule.weight for rule in self._rules_by_term[term])

    def distribution(self, term: int) -> float:
        """Return a term's importance divided by its number of legal values."""
        return self.importance(term) / max(self._legal_cells[term].bit_count(), 1)

    def dominance(self, term: int) -> float:
        """Return the number of rules that mention a term, counting a rule once for each combination of its values."""

        def n_combinations(rule: PendingRule) -> int:
            return prod(max((mask & self._legal_cells[tested]).bit_count(), 1) for tested, mask in rule.net.items())

        return min(sum(map(n_combinations, self._rules_by_term[term])), _MAX_DOMINANCE)

    @cached_property
    def _rules_by_term(self) -> dict[int, list[PendingRule]]:
        """For each term, the rules that mention it."""
        rules_by_term: dict[int, list[PendingRule]] = {}
        for rule in self.rules:
            if not rule.is_else:
                for term in rule.net:
                    rules_by_term.setdefault(term, []).append(rule)
        return rules_by_term

    @cached_property
    def _legal_cells(self) -> CellsByTerm:
        """For each term, a mask with one cell of each legal value, so that counting bits counts values."""
        legal = {}
        for term, rules in self._rules_by_term.items():
            cells = self.cells[term]
            if cells.nominal:
                legal[term] = cells.present & ~cells.unseen
            else:
                legal[term] = cells.present & _interval_starts(rule.net[term] for rule in rules)
        return legal


def _separation(first: int, second: int) -> int:
    """Return 0 if the first set is within the second, 1 if it contains it, 2 if they overlap, and 3 if they do not."""
    shared = first & second
    if shared == first:
        return 0
    if shared == second:
        return 1
    return 2 if shared else 3


def _term_name(term: Term) -> str:
    return term.column or str(term)
