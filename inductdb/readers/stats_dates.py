"""Converts the dates of SPSS, Stata and SAS. They are stored as numbers, whose unit only the display format tells.

pyreadstat converts only the formats that it lists, and cuts durations off at one day. So whole families of formats are
matched and converted here instead.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from inductdb.errors import Error
from inductdb.readers.value_formats import format_cell
from inductdb.sql_text import identifier

_SPSS_EPOCH = datetime(1582, 10, 14)
_EPOCH = datetime(1960, 1, 1)  # of Stata and SAS
_WIDTH = r"\d*\.?\d*"  # a format's name is followed by its width and decimals, as in DATETIME20.2
_SAS_TIMESTAMPS = (
    "DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*|...DFDT"
)
_SAS_TIMES = "TIME|TIMEAMPM|HHMM|MMSS|HOUR|(B|E|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP)"
_SAS_DATES = (
    "DATE|DAY|DOWNAME|MONNAME|MONTH|MONYY|YYMON|QTRR?|YEAR|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?"
    "|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JUL(DAY|IAN)|PDJUL[GI]|(B|E|IS)8601DA|NLDATE[A-Z]*"
    "|...DF(D[DEN]|DWN|M[NY]|WDX|WKX)|H(EB)?DATE|MINGUO|NENGO"
)


def _stata_period(months: int, number: float) -> date:
    """Return the first day of a period of some months. Periods are counted from the start of 1960."""
    years, month = divmod(int(number) * months, 12)
    return date(1960 + years, month + 1, 1)


def _stata_week(number: float) -> date:
    years, week = divmod(int(number), 52)  # Stata's last week of a year has eight or nine days
    return date(1960 + years, 1, 1) + timedelta(weeks=week)


_Converters = dict[str, Callable[[float], date | timedelta]]  # by a regular expression for the display format
_SAS_CONVERTERS: _Converters = {
    f"({_SAS_TIMESTAMPS}|TOD){_WIDTH}": lambda number: _EPOCH + timedelta(seconds=number),
    f"({_SAS_TIMES}){_WIDTH}": lambda number: timedelta(seconds=number),
    f"({_SAS_DATES}){_WIDTH}": lambda number: _EPOCH.date() + timedelta(days=number),
}
_CONVERTERS: dict[str, _Converters] = {  # by the pyreadstat function that reads the file
    "read_sav": {
        f"([AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}": lambda number: _SPSS_EPOCH.date() + timedelta(seconds=number),
        f"(DATETIME|YMDHMS){_WIDTH}": lambda number: _SPSS_EPOCH + timedelta(seconds=number),
        f"[DM]?TIME{_WIDTH}": lambda number: timedelta(seconds=number),
    },
    "read_dta": {
        "%-?tc.*": lambda number: _EPOCH + timedelta(milliseconds=number),
        "%-?t?d.*": lambda number: _EPOCH.date() + timedelta(days=number),
        "%-?tw.*": _stata_week,
        "%-?tm.*": partial(_stata_period, 1),
        "%-?tq.*": partial(_stata_period, 3),
        "%-?th.*": partial(_stata_period, 6),
        "%-?ty.*": lambda number: date(int(number), 1, 1),
    },
    "read_sas7bdat": _SAS_CONVERTERS,
    "read_xport": _SAS_CONVERTERS,
}
_TIME_OF_DAY = re.compile(r"(?i)TIME.*|HHMM.*|TOD.*|.*8601[TL].*|NLTIM.*|%-?tcH[HMSAP:._ ]*")


def convert_dates(name: str, values: list[Any], display_format: str, reader: str) -> list[Any]:
    """Return a column's numbers as the dates, times or durations that they stand for. Other columns are unchanged."""
    converters = _CONVERTERS[reader]
    family = next((pattern for pattern in converters if re.fullmatch(pattern, display_format, re.IGNORECASE)), None)
    if family is None or any(isinstance(value, str) for value in values):
        return values
    results: dict[float, Any] = {}
    for number in set(values) - {None}:
        try:
            results[number] = converters[family](number)
        except (OverflowError, ValueError):
            text = format_cell(number)
            raise Error(
                f"{identifier(name)} holds {text}, which is out of range for its format {display_format}; "
                f"if that marks a missing value, IMPORT it WITH (missing = '{text}')"
            ) from None
    # A format such as TIME may show a duration too. The values are times of day only if all lie within one day.
    if _TIME_OF_DAY.fullmatch(display_format):
        timestamps = {
            number: _EPOCH + result if isinstance(result, timedelta) else result for number, result in results.items()
        }
        if all(timestamp.date() == _EPOCH.date() for timestamp in timestamps.values()):
            results = {number: timestamp.time() for number, timestamp in timestamps.items()}
    return [results.get(value) for value in values]
