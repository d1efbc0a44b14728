"""Tells codes such as 250.10 and 250.1, which must stay text, from measurements such as 1.5 and 1.50."""

import re
from collections import Counter
from collections.abc import Collection

_CODE_WORDS = r"codes?|ids?|no|nr|sku|zip|postcode|icd\w*|dx|diag|diagnos[ie]s|version|section|ticket"
_MEASURE_WORDS = r"price|cost|amount|income|salary|weight|mass|height|length|width|dose|rate|score|age|kg|cm|mm|mg"
_MANY_VALUES = 20


def is_named_as_code(name: str) -> bool:
    """Whether a name such as zip, diag_1 or StockCode says that its column holds codes."""
    return re.fullmatch(_CODE_WORDS, _last_word(name)) is not None


def _last_word(name: str) -> str:
    return "".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[-1:]).lower()


def could_be_codes(name: str, cells: Collection[str]) -> bool:
    """False if some cells of a column of numbers plainly show that it holds measurements."""
    if re.fullmatch(_MEASURE_WORDS, _last_word(name)):
        return False
    if all(re.fullmatch(r"\d+(E\d+)?", cell) for cell in cells):
        return True
    if not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells):
        return False
    numbers = set(map(float, cells))
    if is_named_as_code(name):
        return True
    if len(numbers) <= _MANY_VALUES:
        return not any(0 < number < 1 for number in numbers)
    # Long lists of codes have three digits before the point, and unlike heights they leave most of their range unused.
    stems = {number // 1 for number in numbers}
    fills_its_range = len(stems) > max(_MANY_VALUES, (max(stems) - min(stems)) / 2)
    return 100 <= min(stems) <= max(stems) < 1000 and not fills_its_range


def are_codes(name: str, cells: set[str]) -> bool:
    """Whether these are the distinct cells of a column of codes that would be damaged if read as numbers."""
    if not could_be_codes(name, cells):
        return False
    if any("E" in cell for cell in cells):
        return True
    spellings = Counter(cell.rstrip("0").rstrip(".") if "." in cell else cell for cell in cells)
    merged = [number for number, count in spellings.items() if count > 1]
    # Many programs write a small count both as 1 and as 1.0.
    return any(is_named_as_code(name) or len(number) > 2 for number in merged)
