"""Tests on one term as sets, so that they can be intersected, compared and turned back into tests."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, Test, membership, terms_of
from inductdb.models.terms import Term


class Cells:
    """The cells into which some tests divide the possible values of a term. A set of cells is a bit mask.

    The points are the sorted operands of the tests, together with the attribute's legal values. An ordered term has a
    cell for each point and for each gap beside one, so the points 3 and 7 give these cells:

        0: below 3    1: 3    2: between    3: 7    4: above 7    5: missing

    A nominal term has a cell for each point, then one for all unseen values, and last one for a missing value.
    `missing`, `present`, `unseen` and `everything` are masks.
    """

    def __init__(self, term: Term, attribute: Attribute | None, tests: Iterable[Test]) -> None:
        self.term = term
        self.nominal = attribute is not None and attribute.nominal
        operands: set[Any] = {operand for test in tests if test.term == term for operand in test.operands}
        self.points = sorted(operands.union(attribute.values if attribute else ()))
        cells_per_point = 1 if self.nominal else 2
        self._cell_of = {point: cells_per_point * (rank + 1) - 1 for rank, point in enumerate(self.points)}
        self.count = cells_per_point * len(self.points) + 2
        self.missing = 1 << (self.count - 1)
        self.present = self.missing - 1
        self.everything = self.present | self.missing
        self.unseen = 1 << len(self.points) if self.nominal else 0
        self._point_cells = _mask_of(self._cell_of.values())

    def mask(self, condition: Condition) -> int:
        """Return the cells that pass a condition's tests on this term."""
        masks = (self._test_mask(test) for test in condition if test.term == self.term)
        return reduce(int.__and__, masks, self.everything)

    def mask_of_values(self, values: Iterable[Any]) -> int:
        """Return the cells of those values that are points."""
        return _mask_of(self._cell_of[value] for value in values if value in self._cell_of)

    def _test_mask(self, test: Test) -> int:
        cells = [self._cell_of[operand] for operand in test.operands]
        match test.operator:
            case "<":
                mask = _below(cells[0])
            case "<=":
                mask = _below(cells[0] + 1)
            case ">":
                mask = ~_below(cells[0] + 1)
            case ">=":
                mask = ~_below(cells[0])
            case "BETWEEN":
                mask = _below(cells[1] + 1) & ~_below(cells[0])
            case "=" | "IN" | "IS NULL":
                mask = _mask_of(cells)
            case _:
                mask = ~_mask_of(cells)
        mask &= self.present
        return mask | self.missing if test.accepts_missing else mask

    def is_expressible(self, mask: int) -> bool:
        """Return whether one condition can select these cells of an ordered term.

        It can if they are a list of points, or a range from which only points are left out.
        """
        mask &= self.present
        if self._has_only_points(mask):
            return True
        first, last = _first_and_last(mask)
        return self._has_only_points(_below(last) & ~_below(first) & ~mask)

    def condition(self, mask: int) -> Condition:
        """Return tests that pass exactly these cells. From a range of an ordered term, only points may be left out."""
        or_null = bool(mask & self.missing)
        mask &= self.present
        if self._has_only_points(mask):
            return membership(self.term, self._points_in(mask), negated=False, or_null=or_null)
        if self.nominal:
            return membership(self.term, self._points_in(~mask), negated=True, or_null=or_null)
        first, last = _first_and_last(mask)
        tests = self._range_tests(first, last, or_null)
        left_out = self._points_in(_below(last) & ~_below(first) & ~mask)
        if left_out or not tests:
            tests.extend(membership(self.term, left_out, negated=True, or_null=or_null))
        return tuple(tests)

    def _range_tests(self, first: int, last: int, or_null: bool) -> list[Test]:
        """Return the tests for the cells from `first` to `last`. An odd cell is a point, so that end is included."""
        tests = []
        if first > 0:
            tests.append(Test(self.term, ">=" if first % 2 else ">", (self.points[(first - 1) // 2],), or_null))
        if last < self.count - 2:
            tests.append(Test(self.term, "<=" if last % 2 else "<", (self.points[last // 2],), or_null))
        if [test.operator for test in tests] == [">=", "<="]:
            return [Test(self.term, "BETWEEN", tests[0].operands + tests[1].operands, or_null)]
        return tests

    def _has_only_points(self, mask: int) -> bool:
        return not mask & ~self._point_cells

    def _points_in(self, mask: int) -> tuple[Any, ...]:
        return tuple(point for point, cell in self._cell_of.items() if mask >> cell & 1)


def _mask_of(cells: Iterable[int]) -> int:
    return sum(1 << cell for cell in set(cells))


def _below(cell: int) -> int:
    """Return the mask of all the cells before one."""
    return (1 << cell) - 1


def _first_and_last(mask: int) -> tuple[int, int]:
    lowest_bit = mask & -mask
    return lowest_bit.bit_length() - 1, mask.bit_length() - 1


def cells_of(conditions: Iterable[Condition], attributes: Iterable[Attribute]) -> dict[Term, Cells]:
    """Return the cells of each term that the conditions test."""
    by_name: dict[str | None, Attribute] = {attribute.name: attribute for attribute in attributes}
    tests_by_term: dict[Term, list[Test]] = {}
    for condition in conditions:
        for test in condition:
            tests_by_term.setdefault(test.term, []).append(test)
    return {term: Cells(term, by_name.get(term.column), tests) for term, tests in tests_by_term.items()}


def simplify(condition: Condition, cells: dict[Term, Cells]) -> Condition:
    """Return an equivalent condition that has one set or one interval for each term."""
    return tuple(test for term in terms_of(condition) for test in cells[term].condition(cells[term].mask(condition)))
