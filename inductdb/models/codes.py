"""Text that may arrive as a number or a boolean.

Many readers make 7 of '007', and true of 'yes'. Such a cell is read as it prints, unless it may stand for text that
the model knows in another spelling. Then every form of the model stops with an error, since it could only guess.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from inductdb.models.spelling import exactly, literal

RESPELT = "must be text, since this may stand for a value that is spelt otherwise"
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)
_NUMBER_OR_BOOLEAN_TYPES = "BOOLEAN|[A-Z]*INT(EGER)?|BIGNUM|FLOAT|DOUBLE|DECIMAL.*"


class Codes(NamedTuple):
    """A number or a boolean is in doubt if it equals one of `numbers`, and prints as none of `spellings`."""

    numbers: list[float]  # that known values may be read as; true is 1
    spellings: list[str]  # the known values that no other is read alike with

    def in_doubt(self, column: str) -> str:
        """Return DuckDB's SQL for whether a cell is in doubt. For a column of text it is FALSE once it is planned."""
        text = f"CAST({column} AS VARCHAR)"
        number = f"TRY_CAST(replace(replace({text}, 'true', '1'), 'false', '0') AS DOUBLE)"
        checks = [
            f"typeof({column}) SIMILAR TO '{_NUMBER_OR_BOOLEAN_TYPES}'",
            f"{number} IN ({', '.join(map(literal, self.numbers))})",
        ]
        if self.spellings:
            checks.append(f"{exactly(text)} NOT IN ({', '.join(map(literal, self.spellings))})")
        return " AND ".join(checks)

    def stop(self, name: str, column: str) -> str:
        """Return a branch for a CASE in DuckDB's SQL, which raises an error at a cell that is in doubt."""
        message = literal(f"the column {name} {RESPELT}: ")
        return f"WHEN {self.in_doubt(column)} THEN error({message} || CAST({column} AS VARCHAR))"


def codes_among(known: Iterable[str]) -> Codes | None:
    """Return the codes among the values of a column, or None if no value looks like a number or a boolean."""
    alike: dict[tuple[Decimal, bool], list[str]] = defaultdict(list)
    for text in known:
        if meaning := _meaning(text):
            alike[meaning].append(text)
    if not alike:
        return None
    numbers = sorted({float(number) + 0.0 for number, _ in alike})
    return Codes(numbers, sorted(texts[0] for texts in alike.values() if len(texts) == 1))


def _meaning(text: str) -> tuple[Decimal, bool] | None:
    """The number that some text may be read as, and whether that is as a boolean."""
    if (word := text.strip().lower()) in _TRUTHS:
        return Decimal(_TRUTHS[word]), True
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return (number, False) if number.is_finite() and math.isfinite(number) else None
