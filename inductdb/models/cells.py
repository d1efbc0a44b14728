"""Tests on one term as sets, so that they can be intersected, compared and written again."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, Term, Test, membership, terms_of


class Cells:
    """The cells into which some tests cut all that a term can hold. A set of cells is a bit mask.

    An ordered term has a cell for each operand and each gap around one. A nominal term has one for each
    value and one for all unseen values. The last cell stands for a missing value.
    """

    def __init__(self, term: Term, attribute: Attribute | None, tests: Iterable[Test]) -> None:
        self.term = term
        self.nominal = attribute is not None and attribute.nominal
        points: set[Any] = {operand for test in tests if test.term == term for operand in test.operands}
        self.points = sorted(points.union(attribute.values if attribute else ()))
        self._stride = 1 if self.nominal else 2
        self._cell = {point: self._stride * (rank + 1) - 1 for rank, point in enumerate(self.points)}
        self.count = self._stride * len(self.points) + 2
        self.missing = 1 << (self.count - 1)
        self.present = self.missing - 1
        self.everything = self.present | self.missing
        self.unseen = 1 << len(self.points) if self.nominal else 0
        self._point_cells = sum(1 << cell for cell in self._cell.values())

    def mask(self, condition: Condition) -> int:
        """The cells that pass a condition's tests on this term."""
        masks = (self._passing(test) for test in condition if test.term == self.term)
        return reduce(int.__and__, masks, self.everything)

    def _passing(self, test: Test) -> int:
        cells = [self._cell[operand] for operand in test.operands]
        match test.operator:
            case "<" | "<=":
                mask = _below(cells[0] + (test.operator == "<="))
            case ">" | ">=":
                mask = ~_below(cells[0] + (test.operator == ">"))
            case "BETWEEN":
                mask = _below(cells[1] + 1) & ~_below(cells[0])
            case "=" | "IN" | "IS NULL":
                mask = sum(1 << cell for cell in set(cells))
            case _:
                mask = ~sum(1 << cell for cell in set(cells))
        return mask & self.present | self.missing * test.accepts_missing

    def can_spell(self, mask: int) -> bool:
        """Whether some cells of an ordered term are a list of points, or a range that lacks only points."""
        mask &= self.present
        holes = _below(mask.bit_length()) & -(mask & -mask) & ~mask
        return not mask & ~self._point_cells or not holes & ~self._point_cells

    def condition(self, mask: int) -> Condition:
        """Tests that pass just these cells. Between the ends of an ordered set only points may be left out."""
        or_null, mask = bool(mask & self.missing), mask & self.present
        if not mask & ~self._point_cells:
            return membership(self.term, self._points_in(mask), negated=False, or_null=or_null)
        if self.nominal:
            return membership(self.term, self._points_in(~mask), negated=True, or_null=or_null)
        first, last = (mask & -mask).bit_length() - 1, mask.bit_length() - 1
        tests = []
        if first > 0:
            tests.append(Test(self.term, ">=" if first % 2 else ">", (self.points[(first - 1) // 2],), or_null))
        if last < self.count - 2:
            tests.append(Test(self.term, "<=" if last % 2 else "<", (self.points[last // 2],), or_null))
        if [test.operator for test in tests] == [">=", "<="]:
            tests = [Test(self.term, "BETWEEN", tests[0].operands + tests[1].operands, or_null)]
        holes = self._points_in(~mask & _below(last) & ~_below(first))
        if holes or not tests:
            tests.extend(membership(self.term, holes, negated=True, or_null=or_null))
        return tuple(tests)

    def _points_in(self, mask: int) -> tuple[Any, ...]:
        return tuple(point for point, cell in self._cell.items() if mask >> cell & 1)


def _below(cell: int) -> int:
    return (1 << cell) - 1


def cells_of(conditions: Iterable[Condition], attributes: Iterable[Attribute]) -> dict[Term, Cells]:
    """The cells of each term that the conditions mention."""
    by_name: dict[str | None, Attribute] = {attribute.name: attribute for attribute in attributes}
    tests: dict[Term, list[Test]] = {}
    for condition in conditions:
        for test in condition:
            tests.setdefault(test.term, []).append(test)
    return {term: Cells(term, by_name.get(term.column), on_term) for term, on_term in tests.items()}


def merged(condition: Condition, cells: dict[Term, Cells]) -> Condition:
    """The same condition with one set, or one interval, for each term."""
    return tuple(test for term in terms_of(condition) for test in cells[term].condition(cells[term].mask(condition)))
