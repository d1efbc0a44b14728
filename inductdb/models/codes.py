"""Text that may arrive as a number, a boolean or a date.

Many readers make 7 of '007', true of 'yes', and 2020-01-02 of '01/02/2020'. Such a cell is read as it prints, unless
it may stand for text that the model knows in another spelling. Then the model stops with an error, in every form.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from inductdb.models.spelling import Value, exactly, literal

RESPELT = "must be text, since this value may have lost its spelling, as when 007 is read as 7"
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)
_NUMBER_OR_BOOLEAN_TYPES = "BOOLEAN|[A-Z]*INT(EGER)?|BIGNUM|FLOAT|DOUBLE|DECIMAL.*"
_DATE_OR_TIME = re.compile(r" *(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}:\d\d)")


class Codes(NamedTuple):
    """A number or a boolean is in doubt if it equals one of `numbers`, and prints as none of `spellings`.

    A date or a time is in doubt if there are `dates`, and it prints as none of them.
    """

    numbers: list[float]  # that known values may be read as; true is 1
    spellings: list[str]  # the known values that no other is read alike with
    dates: list[str]  # the known values that look like a date or a time

    def in_doubt(self, column: str) -> str:
        """Return DuckDB's SQL for whether a cell is in doubt. For a column of text it is FALSE once it is planned."""
        text, doubts = f"CAST({column} AS VARCHAR)", []
        if self.numbers:
            number = f"TRY_CAST(replace(replace({text}, 'true', '1'), 'false', '0') AS DOUBLE)"
            doubt = f"typeof({column}) SIMILAR TO '{_NUMBER_OR_BOOLEAN_TYPES}' AND {number} IN {_listed(self.numbers)}"
            doubts.append(f"{doubt} AND {exactly(text)} NOT IN {_listed(self.spellings)}" if self.spellings else doubt)
        if self.dates:
            doubts.append(
                f"typeof({column}) SIMILAR TO '(DATE|TIME).*' AND {exactly(text)} NOT IN {_listed(self.dates)}"
            )
        return " OR ".join(doubts)

    def stop(self, name: str, column: str) -> str:
        """Return a branch for a CASE in DuckDB's SQL, which raises an error at a cell that is in doubt."""
        message = literal(f"the column {name} {RESPELT}: ")
        return f"WHEN {self.in_doubt(column)} THEN error({message} || CAST({column} AS VARCHAR))"


def codes_among(known: Collection[str]) -> Codes | None:
    """Return the codes among the values of a column, or None if each looks like nothing but text."""
    alike: dict[tuple[Decimal, bool], list[str]] = defaultdict(list)
    for text in known:
        if meaning := _meaning(text):
            alike[meaning].append(text)
    dates = sorted(filter(_DATE_OR_TIME.match, known))
    if not alike and not dates:
        return None
    numbers = sorted({float(number) + 0.0 for number, _ in alike})
    return Codes(numbers, sorted(texts[0] for texts in alike.values() if len(texts) == 1), dates)


def _listed(values: Iterable[Value]) -> str:
    return f"({', '.join(map(literal, values))})"


def _meaning(text: str) -> tuple[Decimal, bool] | None:
    """The number that some text may be read as, and whether that is as a boolean."""
    if (word := text.strip().lower()) in _TRUTHS:
        return Decimal(_TRUTHS[word]), True
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return (number, False) if number.is_finite() and math.isfinite(number) else None
