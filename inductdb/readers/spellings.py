"""The ways in which files spell numbers, dates and truth values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Any

from inductdb.models import literal, plain

CELL = "\0"  # stands for a cell in SQL, since no text of a user's can put it there
# In a column of text only "?" marks a gap: NA may be Namibia.
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING_WORDS = (*_SPREADSHEET_ERRORS, "", "?", "na", "n/a", "nan", "null", "none", "-", "--", ".", "\\n")


@dataclass(frozen=True)
class Spelling:
    """Cells that match `pattern`, in Python's and DuckDB's regular expressions, are read by `sql` from `CELL`."""

    kind: str
    pattern: str
    sql: str
    convention: str | None = None  # what another column of the file may confirm: a decimal mark, or an order

    def fits(self, cell: str) -> bool:
        return re.fullmatch(self.pattern, cell, re.ASCII) is not None

    def read(self, column: str) -> str:
        return self.sql.replace(CELL, column)


BLANKS = " \t\u00a0"
TEXT = Spelling("text", f"[^{BLANKS}\r]([^\r]*[^{BLANKS}\r])?", CELL)
AS_WRITTEN = Spelling("text", "(?s).*", CELL)  # of a string that its file declares, and so may stay one
_WHOLE = r"(0|[1-9]\d*)"  # a leading zero makes a code of it
_MINUS = "\u2212"
_SIGN, _EXPONENT, _INFINITY = f"[-+{_MINUS}]?", r"([eE][+-]?\d+)?", r"[-+]?(?i:inf(inity)?)"
_GAPS = " \u00a0\u202f'\u2019"
_ISO_DATE, _CLOCK = r"\d{4}-\d\d?-\d\d?", r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_CLOCK_FORMATS = [f" {hour}:%M{seconds}{noon}" for hour, noon in (("%H", ""), ("%I", " %p")) for seconds in ("", ":%S")]

DURATION = Spelling(
    "duration", r"(-|\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?", f"epoch(TRY_CAST(replace({CELL}, ',', '') AS INTERVAL))"
)


def _numbers() -> Iterator[Spelling]:
    whole = rf"-?{_WHOLE}|\+(0|[1-9]\d{{0,5}})"  # a longer one with a plus is a telephone number
    yield Spelling("number", whole, f"TRY_CAST({CELL} AS BIGINT)")
    yield Spelling("number", whole, f"TRY_CAST({CELL} AS HUGEINT)")
    for mark, other in (".,", ",."):
        point = re.escape(mark)
        short = rf"[-{_MINUS}]?(0|[1-9]\d{{0,17}})|\+(0|[1-9]\d{{0,5}})"
        fraction = rf"{_SIGN}({_WHOLE}{point}\d*|{point}\d+){_EXPONENT}|{_SIGN}{_WHOLE}[eE][+-]?\d+|{_INFINITY}"
        grouped = rf"{_SIGN}[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+"
        digits = f"translate({CELL}, {literal(f'{mark}{_MINUS}{other}{_GAPS}')}, '.-')"
        if mark == ".":
            yield Spelling("number", rf"{short}|{fraction}", f"TRY_CAST({CELL} AS DOUBLE)", mark)
        yield Spelling("number", rf"{short}|{grouped}", f"TRY_CAST({digits} AS BIGINT)", mark)
        yield Spelling("number", rf"{short}|{fraction}|{grouped}({point}\d*)?", f"TRY_CAST({digits} AS DOUBLE)", mark)


def dates_as(formats: list[str], pattern: str = ".+", convention: str | None = None) -> Iterator[Spelling]:
    """A date in one of some strptime formats, and then such a date with the time of day."""

    def parsed(spelt: list[str]) -> str:
        cell = f"regexp_replace({CELL}, 'Z$', '+00')" if "%z" in spelt[0] else CELL
        timestamp = f"try_strptime({cell}, [{', '.join(map(literal, spelt))}])"
        if "%y" not in spelt[0]:
            return timestamp
        # Spreadsheets read a two-digit year as 1930 to 2029, and strptime as 1969 to 2068.
        return f"list_transform([{timestamp}], lambda d: if(year(d) < 2030, d, d - INTERVAL 100 YEAR))[1]"

    if not re.search("%-?[HIMSTXc]", formats[0]):
        yield Spelling("date", pattern, f"CAST({parsed(formats)} AS DATE)", convention)
    timed = [each + clock for each in formats for clock in ("", *_CLOCK_FORMATS) if not (clock and "%M" in each)]
    yield Spelling("date", rf"{pattern}( {_CLOCK}( [AaPp][Mm])?)?", parsed(timed), convention)


def _dates() -> Iterator[Spelling]:
    yield Spelling("date", _ISO_DATE, f"TRY_CAST({CELL} AS DATE)")
    yield Spelling("date", rf"{_ISO_DATE}([ T]{_CLOCK})?", f"TRY_CAST({CELL} AS TIMESTAMP)")
    yield Spelling("date", rf"{_ISO_DATE}[ T]{_CLOCK} ?(Z|UTC|[+-]\d\d(:?\d\d)?)", f"TRY_CAST({CELL} AS TIMESTAMPTZ)")
    yield Spelling("time", _CLOCK, f"TRY_CAST({CELL} AS TIME)")
    yield DURATION
    # Hours and minutes, as spreadsheets read them. Beside 1:02:03 they could be minutes and seconds, and stay text.
    yield replace(DURATION, pattern=r"-?\d+:[0-5]\d")
    yield from dates_as(["%Y/%m/%d", "%Y.%m.%d"], r"\d{4}[/.]\d\d?[/.]\d\d?")
    for year, digits in (("%Y", r"\d{4}"), ("%y", r"\d\d")):
        # With a short year, one-digit parts are more likely a version number.
        yield from dates_as([f"%d.%m.{year}"], rf"\d\d?\.\d\d?\.{digits}" if year == "%Y" else r"\d\d\.\d\d\.\d\d")
        for order, convention in (("%d/%m/", "day first"), ("%m/%d/", "month first")):
            formats = [order + year, order.replace("/", "-") + year]
            yield from dates_as(formats, rf"\d\d?[/-]\d\d?[/-]{digits}", convention)
        named = [f"%d{gap}{month}{gap}{year}" for gap in " -" for month in ("%b", "%B")]
        yield from dates_as(named, rf"\d\d?[ -][A-Za-z]{{3,9}}[ -]{digits}")
    named = [f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")]
    yield from dates_as(named, r"[A-Za-z]{3,9} \d\d?,? \d{4}")


SPELLINGS = [*_numbers(), Spelling("truth", "(?i:true|false)", f"TRY_CAST({CELL} AS BOOLEAN)"), *_dates()]
ISO_DATES = [each for each in SPELLINGS if each.pattern.startswith(_ISO_DATE)]
# A declared number may have leading zeros, since it cannot be a code.
DECLARED_NUMBERS = [
    SPELLINGS[0],
    Spelling("number", rf"[-+]?[\d.]+{_EXPONENT}|{_INFINITY}", f"TRY_CAST({CELL} AS DOUBLE)"),
]
_ANY = re.compile("|".join(rf"(?:{each.pattern})" for each in SPELLINGS) + r"|\d+", re.ASCII)
_DIGITS = rf"(?!0\d)(?:[\d.,]|[{_GAPS}](?=\d{{3}}))*\d"
_WITH_UNIT = re.compile(
    rf"-?([$€£¥]) ?-?{_DIGITS}|[-+]?{_DIGITS}[ \u00a0]?([%$€£¥]|°[CF]?|(?<= )[^\W\d][\w/]*|[a-z]{{1,3}})"
)


def spelt(value: Any, decimal: str = ".") -> str:
    """A typed cell as text that gives back exactly its value."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value).replace(".", decimal)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' if value.days < 0 else ''}{hours}:{(datetime.min + rest).time().isoformat()[3:]}"
    return plain(value).strip().replace("\0", "")


def looks_typed(cell: str) -> bool:
    """Whether a cell reads as a number, a date or a truth value, rather than as a name."""
    return _ANY.fullmatch(cell) is not None


def unit_of(cells: Sequence[str]) -> str | None:
    """The one unit that most of some cells carry, as in 12.5%, $1.50 or 36 months."""
    units = [match[1] or match[2] for match in map(_WITH_UNIT.fullmatch, cells) if match]
    is_one = len({unit.removesuffix("s") for unit in units}) == 1
    return max(units, key=len) if is_one and 2 * len(units) > len(cells) else None


def with_unit(number: Spelling, unit: str) -> Spelling:
    sign = "[ \u00a0]?" + re.escape(unit) + "?" * (len(unit) > 3 and unit.endswith("s")) + " ?"
    bare = f"regexp_replace({CELL}, {literal(sign)}, '')"
    return replace(number, pattern=f"(-?{sign})?({number.pattern})({sign})?", sql=number.read(bare))
