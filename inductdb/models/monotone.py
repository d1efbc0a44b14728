"""Checking that a rule list or a tree is monotone, and pooling learned estimates until it is.

A model violates a trend if some row can move from one rule to another with a lower estimate, while the column moves in
the direction that should raise it and all other columns stay the same. The check looks for such a row exactly, on the
cells into which the tests cut each term. Only a weighted sum is treated as independent of its own columns, which can
make the check refuse a monotone model, but never accept one that is not.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells, cells_of
from inductdb.models.conditions import Condition, terms_of
from inductdb.models.node import Node
from inductdb.models.overlaps import Overlaps
from inductdb.models.ranks import accepted_values
from inductdb.models.records import check_type
from inductdb.models.tasks import Task
from inductdb.models.terms import Term
from inductdb.sql_text import Value

_MAX_STEPS = 20_000  # of the search for one pair of rules; after that the move counts as possible

# A region is a set of pairs of rows, one before the move and one after. It holds a bit mask of cells for each
# dimension, and an absent dimension is unrestricted. A term that stays the same is one dimension, and a term that
# moves is two.
_Dimension = tuple[Term, str]
_Region = dict[_Dimension, int]
_SAME, _BEFORE, _AFTER = "same", "before", "after"


class Violation(NamedTuple):
    """As a column follows its trend, a row can move from the rule at index `higher` to one that estimates less."""

    column: str
    higher: int
    lower: int


def worst_violation(rules: Sequence[Node], attributes: Mapping[str, Attribute]) -> Violation | None:
    """Return the violation with the largest drop in the estimate, if there is any. The attributes carry the trends."""
    return _worst_violation(rules, _moves_by_column(rules, attributes), fixed=())


def pool_violators(
    rules: Sequence[Node], attributes: Mapping[str, Attribute], target: Task, fixed: Collection[int] = ()
) -> list[Node]:
    """Pool violating rules, as isotonic regression does: they share the estimate of their rows together.

    The rules whose numbers are `fixed` keep their estimates, so a violation that involves one of them remains.
    """

    def pooled_estimate(pool: Sequence[Node]) -> Value:
        return target.best_answer(target.pool_counts([rule.counts or target.empty_counts for rule in pool]))

    return _pool(rules, attributes, pooled_estimate, fixed)


def pool_by_majority(leaves: Sequence[Node], attributes: Mapping[str, Attribute], target: Task) -> list[Node]:
    """Pool violating leaves under the estimate that most of their rows have, so that few rows get another answer."""

    def commonest_estimate(pool: Sequence[Node]) -> Value:
        rows: Counter[float] = Counter()
        for leaf in pool:
            rows[check_type(leaf.label, float)] += target.total(leaf.counts or target.empty_counts)
        return rows.most_common(1)[0][0]

    return _pool(leaves, attributes, commonest_estimate, fixed=())


def _pool(
    rules: Sequence[Node],
    attributes: Mapping[str, Attribute],
    estimate_of: Callable[[Sequence[Node]], Value],
    fixed: Collection[int],
) -> list[Node]:
    """Merge the pools of the two rules in the worst violation, until there is none. A pool shares one estimate."""
    pooled_rules, all_moves = list(rules), _moves_by_column(rules, attributes)
    pool_of = [{index} for index in range(len(rules))]
    while violation := _worst_violation(pooled_rules, all_moves, fixed):
        pool = pool_of[violation.higher] | pool_of[violation.lower]
        estimate = estimate_of([rules[index] for index in sorted(pool)])
        for index in pool:
            pool_of[index] = pool
            pooled_rules[index] = replace(pooled_rules[index], label=estimate)
    return pooled_rules


def _moves_by_column(rules: Sequence[Node], attributes: Mapping[str, Attribute]) -> list["_Moves"]:
    """Return the moves along each tested column that has a trend."""
    conditions = [rule.condition for rule in rules]
    tested = {name for condition in conditions for test in condition for name in test.term.columns}
    return [_Moves(conditions, attributes, name) for name in sorted(tested) if attributes[name].trend]


def _worst_violation(rules: Sequence[Node], all_moves: list["_Moves"], fixed: Collection[int]) -> Violation | None:
    estimates = [check_type(rule.label, float) for rule in rules]
    drops = [
        (estimates[start] - estimates[end], moves, start, end)
        for moves in all_moves
        for start, end in moves.candidates
        if estimates[start] > estimates[end] and rules[start].number not in fixed and rules[end].number not in fixed
    ]
    for _, moves, start, end in sorted(drops, key=lambda drop: -drop[0]):
        if moves.is_possible(start, end):
            return Violation(moves.column, start, end)
    return None


class _Moves:
    """Finds the rules between which a row can move, as a column changes in the way that should raise its estimate.

    `candidates` has the pairs of indexes of rules that pass a quick check, and `is_possible` is the exact one.
    """

    def __init__(self, conditions: Sequence[Condition], attributes: Mapping[str, Attribute], column: str) -> None:
        self.column, self._attribute = column, attributes[column]
        self._cells = cells_of(conditions, attributes.values())
        directions = {term: self._attribute.trend * term.weight_of(column) for term in self._cells}
        self._moving_terms = {term: direction for term, direction in directions.items() if direction}
        self._before = [self._region(condition, _BEFORE) for condition in conditions]
        self._after = [self._region(condition, _AFTER) for condition in conditions]
        self._is_possible: dict[tuple[int, int], bool] = {}
        unmoved = [tuple(test for test in condition if test.term not in self._moving_terms) for condition in conditions]
        self.candidates = list(self._find_candidates(Overlaps(unmoved, attributes.values())))

    def is_possible(self, start: int, end: int) -> bool:
        if (start, end) not in self._is_possible:
            self._is_possible[start, end] = self._search(start, end)
        return self._is_possible[start, end]

    def _find_candidates(self, overlaps: Overlaps) -> Iterator[tuple[int, int]]:
        """Yield the pairs of rules between which a row could move if no earlier rule took it first."""
        for later in range(len(self._before)):
            for earlier in overlaps.before(later):
                for start, end in (earlier, later), (later, earlier):
                    if self._contains_a_move(_intersect(self._before[start], self._after[end])):
                        yield start, end

    def _search(self, start: int, end: int) -> bool:
        """Take the rows of the earlier rules away, one rule at a time, and return whether a move is left."""
        # The earlier of the two rules goes first, since in a list that is plainly monotone it leaves nothing.
        first = self._after[start] if start < end else self._before[end]
        excluded = [first, *self._before[:start], *self._after[:end]]
        stack = [(_intersect(self._before[start], self._after[end]), 0)]  # a region, and the next one to take from it
        steps = 0
        while stack:
            region, index = stack.pop()
            steps += 1
            while index < len(excluded) and not all(_intersect(region, excluded[index]).values()):
                index += 1
            if index == len(excluded) or steps > _MAX_STEPS:
                return True
            remainder = self._subtract(region, excluded[index])
            stack += [(part, index + 1) for part in remainder if self._contains_a_move(part)]
        return False

    def _subtract(self, region: _Region, removed: _Region) -> Iterator[_Region]:
        """Yield disjoint regions that together hold what is in one region and not in the other."""
        rest = dict(region)
        for dimension, mask in removed.items():
            term, _ = dimension
            cells = rest.get(dimension, self._cells[term].everything)
            yield rest | {dimension: cells & ~mask}
            rest[dimension] = cells & mask

    def _contains_a_move(self, region: _Region) -> bool:
        """Return whether a region has a pair of rows in which no moving term goes the wrong way."""
        if not all(region.values()):
            return False
        for term, direction in self._moving_terms.items():
            cells = self._cells[term]
            before, after = (region.get((term, side), cells.everything) for side in (_BEFORE, _AFTER))
            if term.is_computed and before & after & cells.missing:  # Another column of the sum may be missing.
                continue
            ordered = self._ordered_cells(cells)
            low, high = (before & ordered, after & ordered) if direction > 0 else (after & ordered, before & ordered)
            lowest_cell, highest_cell = (low & -low).bit_length(), high.bit_length()
            if not low or lowest_cell > highest_cell:
                return False
        return True

    def _region(self, condition: Condition, side: str) -> _Region:
        """Return the pairs of rows in which the row on one side of the move meets a condition."""
        return {
            (term, side if term in self._moving_terms else _SAME): self._mask(condition, term)
            for term in terms_of(condition)
        }

    def _mask(self, condition: Condition, term: Term) -> int:
        """Return the cells that pass, from low to high. An ENUM's cells follow its declared order, not the alphabet."""
        if not self._has_declared_order(term):
            return self._cells[term].mask(condition)
        accepted = set(accepted_values(tuple(test for test in condition if test.term == term), self._attribute))
        return sum(1 << rank for rank, value in enumerate(self._attribute.declared_order) if value in accepted)

    def _ordered_cells(self, cells: Cells) -> int:
        """Return the cells that have a position in the order. A missing, special or undeclared value has none."""
        if self._has_declared_order(cells.term):
            return (1 << len(self._attribute.declared_order)) - 1
        if cells.term.column != self.column:
            return cells.present
        return cells.present & ~cells.mask_of_values(self._attribute.special)

    def _has_declared_order(self, term: Term) -> bool:
        return term.column == self.column and bool(self._attribute.declared_order)


def _intersect(left: _Region, right: _Region) -> _Region:
    return left | {dimension: mask & left.get(dimension, mask) for dimension, mask in right.items()}
