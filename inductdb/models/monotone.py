"""Checking that a rule list or a tree is monotone, and pooling learned estimates until it is.

A model breaks a trend if some row can move from one rule to another with a lower estimate, while the column moves in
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
from inductdb.models.conditions import Condition, Term
from inductdb.models.node import Node
from inductdb.models.overlaps import Overlaps
from inductdb.models.ranks import accepted_ranks
from inductdb.models.records import typed
from inductdb.models.spelling import Value
from inductdb.models.tasks import Task

_MAX_STEPS = 20_000  # of the search for one pair of rules; after that the move counts as possible

# A set of pairs of rows, one before the move and one after. It holds a bit mask of cells for each dimension, and
# an absent dimension is unrestricted. A term that stays the same is one dimension, and a term that moves is two.
_Dimension = tuple[Term, str]
_Box = dict[_Dimension, int]
_SAME, _BEFORE, _AFTER = "same", "before", "after"


class Violation(NamedTuple):
    """A row can move from the rule at one index to that at another, although the second estimates less."""

    column: str
    higher: int
    lower: int


def first_violation(rules: Sequence[Node], attributes: Mapping[str, Attribute]) -> Violation | None:
    """The violation with the largest drop in the estimate, if there is any. The attributes carry the trends."""
    return _worst_violation(rules, _moves_of(rules, attributes), fixed=())


def held_monotone(
    rules: Sequence[Node], attributes: Mapping[str, Attribute], target: Task, fixed: Collection[int] = ()
) -> list[Node]:
    """Pool violating rules, as isotonic regression does: they share the estimate of their rows together.

    The rules whose numbers are `fixed` keep their estimates, so a violation that involves one of them remains.
    """

    def pooled_estimate(pool: Sequence[Node]) -> Value:
        return target.best_answer(target.pooled([rule.counts or target.no_rows for rule in pool]))

    return _pooled(rules, attributes, pooled_estimate, fixed)


def monotone_by_majority(leaves: Sequence[Node], attributes: Mapping[str, Attribute], target: Task) -> list[Node]:
    """Pool violating leaves under the estimate that most of their rows have, so that few rows get another answer."""

    def commonest_estimate(pool: Sequence[Node]) -> Value:
        rows: Counter[float] = Counter()
        for leaf in pool:
            rows[typed(leaf.label, float)] += target.total(leaf.counts or target.no_rows)
        return rows.most_common(1)[0][0]

    return _pooled(leaves, attributes, commonest_estimate, fixed=())


def _pooled(
    rules: Sequence[Node],
    attributes: Mapping[str, Attribute],
    estimate_of: Callable[[Sequence[Node]], Value],
    fixed: Collection[int],
) -> list[Node]:
    held, moves = list(rules), _moves_of(rules, attributes)
    pools = [{index} for index in range(len(rules))]
    while violation := _worst_violation(held, moves, fixed):
        pool = pools[violation.higher] | pools[violation.lower]
        estimate = estimate_of([rules[index] for index in sorted(pool)])
        for index in pool:
            pools[index], held[index] = pool, replace(held[index], label=estimate)
    return held


def _moves_of(rules: Sequence[Node], attributes: Mapping[str, Attribute]) -> list["_Moves"]:
    conditions = [rule.condition for rule in rules]
    tested = {name for condition in conditions for test in condition for name in test.term.columns}
    return [_Moves(conditions, attributes, name) for name in sorted(tested) if attributes[name].trend]


def _worst_violation(rules: Sequence[Node], all_moves: list["_Moves"], fixed: Collection[int]) -> Violation | None:
    estimates = [typed(rule.label, float) for rule in rules]
    suspects = [
        (estimates[start] - estimates[end], moves, start, end)
        for moves in all_moves
        for start, end in moves.candidates
        if estimates[start] > estimates[end] and rules[start].number not in fixed and rules[end].number not in fixed
    ]
    for _, moves, start, end in sorted(suspects, key=lambda suspect: -suspect[0]):
        if moves.is_possible(start, end):
            return Violation(moves.column, start, end)
    return None


class _Moves:
    """Between which rules a row can move, as one column moves in the direction that should raise the estimate."""

    def __init__(self, conditions: Sequence[Condition], attributes: Mapping[str, Attribute], column: str) -> None:
        self.column, self._attribute = column, attributes[column]
        self._cells = cells_of(conditions, attributes.values())
        self._directions = {term: self._direction(term) for term in self._cells if self._direction(term)}
        self._before = [self._box(condition, _BEFORE) for condition in conditions]
        self._after = [self._box(condition, _AFTER) for condition in conditions]
        self._verdicts: dict[tuple[int, int], bool] = {}
        unmoved = [tuple(test for test in condition if test.term not in self._directions) for condition in conditions]
        self.candidates = list(self._candidates(Overlaps(unmoved, attributes.values())))

    def is_possible(self, start: int, end: int) -> bool:
        if (start, end) not in self._verdicts:
            self._verdicts[start, end] = self._search(start, end)
        return self._verdicts[start, end]

    def _candidates(self, overlaps: Overlaps) -> Iterator[tuple[int, int]]:
        """The pairs of rules between which a row could move if no earlier rule took it first."""
        for later in range(len(self._before)):
            for earlier in overlaps.before(later):
                for start, end in (earlier, later), (later, earlier):
                    if self._holds_a_move(_intersection(self._before[start], self._after[end])):
                        yield start, end

    def _search(self, start: int, end: int) -> bool:
        """Take the rows of the earlier rules away, one rule at a time, and see whether a move is left."""
        # The earlier of the two rules goes first, since in a list that is plainly monotone it leaves nothing.
        own = self._after[start] if start < end else self._before[end]
        earlier = [own, *self._before[:start], *self._after[:end]]
        stack, steps = [(_intersection(self._before[start], self._after[end]), 0)], 0
        while stack:
            box, index = stack.pop()
            steps += 1
            while index < len(earlier) and not all(_intersection(box, earlier[index]).values()):
                index += 1
            if index == len(earlier) or steps > _MAX_STEPS:
                return True
            stack += [(part, index + 1) for part in self._difference(box, earlier[index]) if self._holds_a_move(part)]
        return False

    def _difference(self, box: _Box, other: _Box) -> Iterator[_Box]:
        """Disjoint boxes that together hold what is in one box and not in the other."""
        rest = dict(box)
        for dimension, mask in other.items():
            cells = rest.get(dimension, self._cells[dimension[0]].everything)
            yield rest | {dimension: cells & ~mask}
            rest[dimension] = cells & mask

    def _holds_a_move(self, box: _Box) -> bool:
        if not all(box.values()):
            return False
        for term, direction in self._directions.items():
            cells = self._cells[term]
            before, after = (box.get((term, side), cells.everything) for side in (_BEFORE, _AFTER))
            if term.weights and before & after & cells.missing:  # another column of the sum may be missing
                continue
            ordered = self._ordered_cells(cells)
            low, high = (before & ordered, after & ordered) if direction > 0 else (after & ordered, before & ordered)
            lowest_cell, highest_cell = (low & -low).bit_length(), high.bit_length()
            if not low or lowest_cell > highest_cell:
                return False
        return True

    def _direction(self, term: Term) -> float:
        weights = zip(term.columns, term.weights or (1.0,), strict=True)
        return self._attribute.trend * sum(weight for name, weight in weights if name == self.column)

    def _box(self, condition: Condition, side: str) -> _Box:
        box = {}
        for term in dict.fromkeys(test.term for test in condition):
            box[term, side if term in self._directions else _SAME] = self._mask(condition, term)
        return box

    def _mask(self, condition: Condition, term: Term) -> int:
        """The cells that pass, from low to high. Those of an ENUM follow its declared order, not the alphabet."""
        if not self._has_declared_order(term):
            return self._cells[term].mask(condition)
        accepted = set(accepted_ranks(tuple(test for test in condition if test.term == term), self._attribute))
        return sum(1 << rank for rank, value in enumerate(self._attribute.declared_order) if value in accepted)

    def _ordered_cells(self, cells: Cells) -> int:
        """Those that have a place in the order, which a missing or an undeclared value has not."""
        if self._has_declared_order(cells.term):
            return (1 << len(self._attribute.declared_order)) - 1
        return cells.present

    def _has_declared_order(self, term: Term) -> bool:
        return term.column == self.column and bool(self._attribute.declared_order)


def _intersection(one: _Box, other: _Box) -> _Box:
    return one | {dimension: mask & one.get(dimension, mask) for dimension, mask in other.items()}
