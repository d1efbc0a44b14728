"""The formats in which files write numbers, dates, times and booleans, and the SQL that parses each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Any

from inductdb.sql_text import literal, plain

CELL = "\0"  # the placeholder for a cell in SQL templates; no text from a user can hold this character
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
# These mark a missing value in a typed column. In a column of text only "?" does, since NA may be Namibia.
MISSING_WORDS = (*_SPREADSHEET_ERRORS, "", "?", "na", "n/a", "nan", "null", "none", "-", "--", ".", "\\n")


@dataclass(frozen=True)
class ValueFormat:
    """One way of writing values, such as numbers with a decimal comma.

    kind
        "number", "date", "time", "duration", "boolean" or "text".
    pattern
        A regular expression for a whole cell. It must mean the same to Python and to DuckDB.
    sql
        An expression that parses CELL, and is NULL if that fails.
    convention
        The decimal mark, or "day first" or "month first", if the format assumes one. A file's columns tend to share it.
    """

    kind: str
    pattern: str
    sql: str
    convention: str | None = None

    def fits(self, cell: str) -> bool:
        return re.fullmatch(self.pattern, cell, re.ASCII) is not None

    def read(self, column: str) -> str:
        """Return SQL that parses a column in this format."""
        return self.sql.replace(CELL, column)


BLANKS = " \t\u00a0"
TEXT = ValueFormat("text", f"[^{BLANKS}\r]([^\r]*[^{BLANKS}\r])?", CELL)  # text that is trimmed
VERBATIM = ValueFormat("text", "(?s).*", CELL)  # text that its file declares as a string, so it is not trimmed
_WHOLE = r"(0|[1-9]\d*)"  # digits with a leading zero are a code, not a number
_WHOLE_WITH_PLUS = r"\+(0|[1-9]\d{0,5})"  # a longer one is a telephone number
_MINUS = "\u2212"
_SIGN = f"[-+{_MINUS}]?"
_EXPONENT = r"([eE][+-]?\d+)?"
_INFINITY = r"[-+]?(?i:inf(inity)?)"
_GROUP_SEPARATORS = " \u00a0\u202f'\u2019"  # of thousands, besides the point and the comma
_ISO_DATE = r"\d{4}-\d\d?-\d\d?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_CLOCK_FORMATS = [" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]

DURATION = ValueFormat(
    "duration", r"(-|\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?", f"epoch(TRY_CAST(replace({CELL}, ',', '') AS INTERVAL))"
)


def _number_formats() -> Iterator[ValueFormat]:
    whole = rf"-?{_WHOLE}|{_WHOLE_WITH_PLUS}"
    yield ValueFormat("number", whole, f"TRY_CAST({CELL} AS BIGINT)")
    yield ValueFormat("number", whole, f"TRY_CAST({CELL} AS HUGEINT)")
    short_whole = rf"[-{_MINUS}]?(0|[1-9]\d{{0,17}})|{_WHOLE_WITH_PLUS}"
    for mark, thousands in ((".", ","), (",", ".")):
        point = re.escape(mark)
        fraction = rf"{_SIGN}({_WHOLE}{point}\d*|{point}\d+){_EXPONENT}|{_SIGN}{_WHOLE}[eE][+-]?\d+|{_INFINITY}"
        grouped = rf"{_SIGN}[1-9]\d{{0,2}}([{thousands}{_GROUP_SEPARATORS}]\d{{3}})+"
        # This turns the mark into a point and the minus sign into a hyphen, and deletes the separators.
        normalized = f"translate({CELL}, {literal(f'{mark}{_MINUS}{thousands}{_GROUP_SEPARATORS}')}, '.-')"
        if mark == ".":
            yield ValueFormat("number", rf"{short_whole}|{fraction}", f"TRY_CAST({CELL} AS DOUBLE)", mark)
        yield ValueFormat("number", rf"{short_whole}|{grouped}", f"TRY_CAST({normalized} AS BIGINT)", mark)
        any_number = rf"{short_whole}|{fraction}|{grouped}({point}\d*)?"
        yield ValueFormat("number", any_number, f"TRY_CAST({normalized} AS DOUBLE)", mark)


def strptime_formats(templates: list[str], pattern: str = ".+", convention: str | None = None) -> Iterator[ValueFormat]:
    """Yield a format for dates that match one of some strptime templates, and then one that allows a time of day.

    If the templates hold a time of day themselves, only the second is yielded.
    """
    if not re.search("%-?[HIMSTXc]", templates[0]):
        yield ValueFormat("date", pattern, f"CAST({_strptime_sql(templates)} AS DATE)", convention)
    with_times = []
    for template in templates:
        with_times.append(template)
        if "%M" not in template:
            with_times += [template + clock for clock in _CLOCK_FORMATS]
    yield ValueFormat("date", rf"{pattern}( {_CLOCK}( [AaPp][Mm])?)?", _strptime_sql(with_times), convention)


def _strptime_sql(templates: list[str]) -> str:
    cell = f"regexp_replace({CELL}, 'Z$', '+00')" if "%z" in templates[0] else CELL
    timestamp = f"try_strptime({cell}, [{', '.join(map(literal, templates))}])"
    if "%y" not in templates[0]:
        return timestamp
    # Spreadsheets read a two-digit year as 1930 to 2029, but strptime reads it as 1969 to 2068.
    return f"list_transform([{timestamp}], lambda d: if(year(d) < 2030, d, d - INTERVAL 100 YEAR))[1]"


def _date_and_time_formats() -> Iterator[ValueFormat]:
    utc_offset = r"(Z|UTC|[+-]\d\d(:?\d\d)?)"
    yield ValueFormat("date", _ISO_DATE, f"TRY_CAST({CELL} AS DATE)")
    yield ValueFormat("date", rf"{_ISO_DATE}([ T]{_CLOCK})?", f"TRY_CAST({CELL} AS TIMESTAMP)")
    yield ValueFormat("date", rf"{_ISO_DATE}[ T]{_CLOCK} ?{utc_offset}", f"TRY_CAST({CELL} AS TIMESTAMPTZ)")
    yield ValueFormat("time", _CLOCK, f"TRY_CAST({CELL} AS TIME)")
    yield DURATION
    # Spreadsheets read 36:15 as hours and minutes. Beside 1:02:03 it could be minutes and seconds, and stays text.
    yield replace(DURATION, pattern=r"-?\d+:[0-5]\d")
    yield from strptime_formats(["%Y/%m/%d", "%Y.%m.%d"], r"\d{4}[/.]\d\d?[/.]\d\d?")
    for year, year_digits in (("%Y", r"\d{4}"), ("%y", r"\d\d")):
        # With a two-digit year, 1.2.24 is more likely a version number than a date.
        dotted = r"\d\d?\.\d\d?\.\d{4}" if year == "%Y" else r"\d\d\.\d\d\.\d\d"
        yield from strptime_formats([f"%d.%m.{year}"], dotted)
        for order, convention in (("%d/%m/", "day first"), ("%m/%d/", "month first")):
            templates = [order + year, order.replace("/", "-") + year]
            yield from strptime_formats(templates, rf"\d\d?[/-]\d\d?[/-]{year_digits}", convention)
        day_then_month_name = [f"%d{gap}{month}{gap}{year}" for gap in " -" for month in ("%b", "%B")]
        yield from strptime_formats(day_then_month_name, rf"\d\d?[ -][A-Za-z]{{3,9}}[ -]{year_digits}")
    month_name_then_day = [f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")]
    yield from strptime_formats(month_name_then_day, r"[A-Za-z]{3,9} \d\d?,? \d{4}")


_BOOLEAN = ValueFormat("boolean", "(?i:true|false)", f"TRY_CAST({CELL} AS BOOLEAN)")
VALUE_FORMATS = [*_number_formats(), _BOOLEAN, *_date_and_time_formats()]  # in order of preference
ISO_DATES = [fmt for fmt in VALUE_FORMATS if fmt.pattern.startswith(_ISO_DATE)]
# Where a file declares a column as numeric, its values may have leading zeros, since they cannot be codes.
DECLARED_NUMBERS = [
    VALUE_FORMATS[0],
    ValueFormat("number", rf"[-+]?[\d.]+{_EXPONENT}|{_INFINITY}", f"TRY_CAST({CELL} AS DOUBLE)"),
]
_ANY_FORMAT = re.compile("|".join(rf"(?:{fmt.pattern})" for fmt in VALUE_FORMATS) + r"|\d+", re.ASCII)
_DIGITS = rf"(?!0\d)(?:[\d.,]|[{_GROUP_SEPARATORS}](?=\d{{3}}))*\d"
_NUMBER_WITH_UNIT = re.compile(
    rf"-?([$€£¥]) ?-?{_DIGITS}|[-+]?{_DIGITS}[ \u00a0]?([%$€£¥]|°[CF]?|(?<= )[^\W\d][\w/]*|[a-z]{{1,3}})"
)


def format_cell(value: Any, decimal: str = ".") -> str:
    """Return a typed value as text that parses back to exactly that value."""
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        return repr(value).replace(".", decimal)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, timedelta):
        sign = "-" if value.days < 0 else ""
        hours, rest = divmod(abs(value), timedelta(hours=1))
        minutes_and_seconds = (datetime.min + rest).time().isoformat().removeprefix("00:")
        return f"{sign}{hours}:{minutes_and_seconds}"
    return plain(value).strip().replace("\0", "")


def looks_typed(cell: str) -> bool:
    """Return whether a cell looks like a number, a date, a time or a boolean, rather than like a name."""
    return _ANY_FORMAT.fullmatch(cell) is not None


def common_unit(cells: Sequence[str]) -> str | None:
    """Return the unit that most of some cells carry, as in 12.5%, $1.50 or 36 months, unless units are mixed."""
    units = [match[1] or match[2] for match in map(_NUMBER_WITH_UNIT.fullmatch, cells) if match]
    singular_units = {unit.removesuffix("s") for unit in units}
    if len(singular_units) == 1 and 2 * len(units) > len(cells):
        return max(units, key=len)  # the plural, if that occurs
    return None


def with_unit(number_format: ValueFormat, unit: str) -> ValueFormat:
    """Return a number format that also accepts a unit before or after the number, and drops it."""
    is_plural = len(unit) > 3 and unit.endswith("s")
    name = re.escape(unit) + ("?" if is_plural else "")  # "months?" also matches "1 month"
    unit_pattern = f"[ \u00a0]?{name} ?"
    without_unit = f"regexp_replace({CELL}, {literal(unit_pattern)}, '')"
    pattern = f"(-?{unit_pattern})?({number_format.pattern})({unit_pattern})?"
    return replace(number_format, pattern=pattern, sql=number_format.read(without_unit))
