"""Codes: values of a text column that look like a number, a boolean or a date, and so may arrive as one.

Many file readers turn '007' into 7, 'yes' into true, and '01/02/2020' into 2020-01-02. A model reads such a value as
the text that it prints as. But the value is ambiguous if it may stand for text that the model knows in another
spelling. Then PREDICT, the macros and every exported form stop with an error.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from inductdb.sql_text import Value, literal, without_collation

MUST_BE_TEXT = "must be text, since this value may have lost its spelling, as when 007 is read as 7"
_BOOLEAN_WORDS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)
_NUMBER_OR_BOOLEAN_TYPES = "BOOLEAN|[A-Z]*INT(EGER)?|BIGNUM|FLOAT|DOUBLE|DECIMAL.*"
_DATE_OR_TIME = re.compile(r" *(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}:\d\d)")


class Codes(NamedTuple):
    """The codes among one column's known values.

    A number or a boolean is ambiguous if it equals one of `numbers`, and prints as none of `spellings`.
    A date or a time is ambiguous if there are `dates`, and it prints as none of them.
    """

    numbers: list[float]  # the numbers that known values may be read as; true is 1
    spellings: list[str]  # the known values that are the only spelling of their number
    dates: list[str]  # the known values that look like a date or a time

    def is_ambiguous_sql(self, column: str) -> str:
        """Return DuckDB's SQL for whether a value is ambiguous. For a text column, it is planned as FALSE."""
        text, tests = f"CAST({column} AS VARCHAR)", []
        if self.numbers:
            number = f"TRY_CAST(replace(replace({text}, 'true', '1'), 'false', '0') AS DOUBLE)"
            test = f"typeof({column}) SIMILAR TO '{_NUMBER_OR_BOOLEAN_TYPES}' AND {number} IN {_in_list(self.numbers)}"
            if self.spellings:
                test += f" AND {without_collation(text)} NOT IN {_in_list(self.spellings)}"
            tests.append(test)
        if self.dates:
            is_unknown_date = f"{without_collation(text)} NOT IN {_in_list(self.dates)}"
            tests.append(f"typeof({column}) SIMILAR TO '(DATE|TIME).*' AND {is_unknown_date}")
        return " OR ".join(tests)

    def error_branch(self, name: str, column: str) -> str:
        """Return a branch for a CASE in DuckDB's SQL, which raises an error at an ambiguous value."""
        message = literal(f"the column {name} {MUST_BE_TEXT}: ")
        return f"WHEN {self.is_ambiguous_sql(column)} THEN error({message} || CAST({column} AS VARCHAR))"


def find_codes(known: Collection[str]) -> Codes | None:
    """Return the codes among the values of a column, or None if none of them looks like another type."""
    spellings_of: dict[tuple[Decimal, bool], list[str]] = defaultdict(list)
    for text in known:
        if reading := _read_as_number(text):
            spellings_of[reading].append(text)
    dates = sorted(filter(_DATE_OR_TIME.match, known))
    if not spellings_of and not dates:
        return None
    numbers = sorted({float(number) + 0.0 for number, _ in spellings_of})
    only_spellings = sorted(texts[0] for texts in spellings_of.values() if len(texts) == 1)
    return Codes(numbers, only_spellings, dates)


def _in_list(values: Iterable[Value]) -> str:
    return f"({', '.join(map(literal, values))})"


def _read_as_number(text: str) -> tuple[Decimal, bool] | None:
    """Return the number that some text may be read as, and whether it would be read as a boolean."""
    if (word := text.strip().lower()) in _BOOLEAN_WORDS:
        return Decimal(_BOOLEAN_WORDS[word]), True
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return (number, False) if number.is_finite() and math.isfinite(number) else None
