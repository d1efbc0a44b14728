"""Tells codes such as 250.10 and 250.1, which must stay text, from measurements such as 1.5 and 1.50."""

import re
from collections import Counter
from collections.abc import Collection

# Some words count only at the end of a name, since ticket_price and no_of_rooms are no codes.
_CODE_NAME = re.compile(
    r"\b((post|zip)?codes?|sku|zip|icd|dx|diag(nos[ie]s)?|version)\b|\b(ids?|no|nr|section|ticket)$"
)
_MANY_NUMBERS = 20  # a column with more distinct numbers than this is taken for measurements
DIGITS_OR_CODE = re.compile(r"-?\d+([eE]\d+)?")  # a program would write an exponent with a sign, as in 1e+05


def is_named_as_code(name: str) -> bool:
    """Return whether a name such as zip, diag_1 or StockCode says that its column holds codes."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return _CODE_NAME.search(" ".join(words).lower()) is not None


def could_be_codes(name: str, cells: Collection[str], decimal_mark: str) -> bool:
    """Return False if a sample of a column's cells is enough to show that it holds measurements."""
    has_few_numbers = len(_count_by_number(cells, decimal_mark)) <= _MANY_NUMBERS
    return has_few_numbers or is_named_as_code(name) or all(map(DIGITS_OR_CODE.fullmatch, cells))


def are_codes(name: str, cells: set[str], decimal_mark: str) -> bool:
    """Return whether a column's distinct cells are codes that would be damaged by being read as numbers."""
    if all(map(DIGITS_OR_CODE.fullmatch, cells)):
        return any("e" in cell.lower() for cell in cells)
    written_two_ways = [number for number, count in _count_by_number(cells, decimal_mark).items() if count > 1]
    if is_named_as_code(name):
        return bool(written_two_ways) or any(re.fullmatch(r"\d+[eE]\d+", cell) for cell in cells)
    # Many programs write a small count both as 1 and as 1.0, so that alone is no sign of codes.
    are_small_counts = all(re.fullmatch(r"-?\d\d?", number) for number in written_two_ways)
    return could_be_codes(name, cells, decimal_mark) and not are_small_counts


def _count_by_number(cells: Collection[str], decimal_mark: str) -> Counter[str]:
    """Count the cells that stand for each number, so that 2.10 and 2.1 are counted together."""
    return Counter(cell.rstrip("0").rstrip(decimal_mark) if decimal_mark in cell else cell for cell in cells)
