"""Helpers that format counts, lists and users' text for messages."""

import math
from collections.abc import Iterable

# The escape sequence of every control character except the newline.
_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(10), *range(11, 32), *range(127, 160))}


def how_many(number: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun, such as "1 row" or "2,500 rows"."""
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def percent(share: float) -> str:
    """Return a share as a percentage with one decimal, or with two significant digits if it is below 1%."""
    decimals = 1 - math.floor(math.log10(100 * share)) if 1e-12 < share < 0.01 else 1
    return f"{share:.{decimals}%}"


def rounded(number: float) -> str:
    """Return a number with four significant digits, or with its whole part if that is longer."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e15 else f"{number:.4g}"


def listed(items: Iterable[object], conjunction: str = "and", max_items: int = 12) -> str:
    """Return items as "a, b and c". A list that is too long ends in "and 5 more"."""
    words = [str(item) for item in items]
    if len(words) > max_items:
        words = [*words[: max_items - 1], f"{len(words) - max_items + 1:,} more"]
    if len(words) <= 1:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def one_line(text: str) -> str:
    """Return text with each run of whitespace or unprintable characters as one space, so that it fits in a comment."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())


def escape_controls(text: str) -> str:
    """Return text with its control characters escaped, so that it cannot drive a terminal. Newlines are kept."""
    return text.translate(_ESCAPES)
