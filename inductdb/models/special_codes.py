"""Keeping special codes out of ranges and slopes. A model's text spells that out, so it still reads as SQL."""

from collections.abc import Mapping

from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells
from inductdb.models.conditions import RANGE_OPERATORS, Condition, Test, terms_of
from inductdb.models.lines import Slope


def without_codes(condition: Condition, attributes: Mapping[str, Attribute]) -> Condition:
    """Return a condition in which no range takes in a special code: `x <= 500` becomes `x <= 500 AND x <> -9`."""
    result: list[Test] = []
    for term in terms_of(condition):
        tests = tuple(test for test in condition if test.term == term)
        attribute = attributes.get(term.column or "")
        if attribute and attribute.special and any(test.operator in RANGE_OPERATORS for test in tests):
            cells = Cells(term, attribute, (*tests, Test(term, "IN", attribute.special)))
            tests = cells.condition(cells.mask(tests) & ~cells.mask_of_values(attribute.special))
        result += tests
    return tuple(result)


def slope_without_codes(slope: Slope, attribute: Attribute) -> Slope:
    """Return a slope that gives no points for a special code. It names them all, so that a reader sees that."""
    codes = map(attribute.position, attribute.special)
    return slope._replace(excluded=tuple(sorted({*slope.excluded, *codes})))
