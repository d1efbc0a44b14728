"""Tells codes such as 250.10 and 250.1, which must stay text, from measurements such as 1.5 and 1.50."""

import re
from collections import Counter
from collections.abc import Collection

# Some words count only at the end of a name, since ticket_price and no_of_rooms are no codes.
_CODE_NAME = re.compile(
    r"\b((post|zip)?codes?|sku|zip|icd|dx|diag(nos[ie]s)?|version)\b|\b(ids?|no|nr|section|ticket)$"
)
_MANY_NUMBERS = 20
DIGITS_OR_CODE = re.compile(r"-?\d+([eE]\d+)?")  # a program would write an exponent with a sign, as in 1e+05


def is_named_as_code(name: str) -> bool:
    """Whether a name such as zip, diag_1 or StockCode says that its column holds codes."""
    return _CODE_NAME.search(" ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()) is not None


def could_be_codes(name: str, cells: Collection[str], mark: str) -> bool:
    """False if some cells of a column, whose decimal mark is given, are enough to show that it holds measurements."""
    has_few_numbers = len(_spellings(cells, mark)) <= _MANY_NUMBERS
    return has_few_numbers or is_named_as_code(name) or all(map(DIGITS_OR_CODE.fullmatch, cells))


def are_codes(name: str, cells: set[str], mark: str) -> bool:
    """Whether these are the distinct cells of a column of codes that would be damaged if read as numbers."""
    if all(map(DIGITS_OR_CODE.fullmatch, cells)):
        return any("e" in cell.lower() for cell in cells)
    merged = [number for number, count in _spellings(cells, mark).items() if count > 1]
    if is_named_as_code(name):
        return bool(merged) or any(re.fullmatch(r"\d+[eE]\d+", cell) for cell in cells)
    # Many programs write a small count both as 1 and as 1.0.
    return could_be_codes(name, cells, mark) and not all(re.fullmatch(r"-?\d\d?", number) for number in merged)


def _spellings(cells: Collection[str], mark: str) -> Counter[str]:
    """How many of the cells spell each number, if trailing zeros do not count."""
    return Counter(cell.rstrip("0").rstrip(mark) if mark in cell else cell for cell in cells)
