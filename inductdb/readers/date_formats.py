"""SPSS, Stata and SAS store dates as numbers, whose unit only the display format tells.

pyreadstat converts just the formats that it lists, and cuts durations off at a day, so whole families are matched here.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from inductdb.errors import Error
from inductdb.models import identifier
from inductdb.readers.spellings import spelt

_SPSS_EPOCH, _EPOCH = datetime(1582, 10, 14), datetime(1960, 1, 1)
_WIDTH = r"\d*\.?\d*"
_SAS_TIMESTAMPS = (
    "DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*|...DFDT"
)
_SAS_TIMES = "TIME|TIMEAMPM|HHMM|MMSS|HOUR|(B|E|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP)"
_SAS_DATES = (
    "DATE|DAY|DOWNAME|MONNAME|MONTH|MONYY|YYMON|QTRR?|YEAR|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?"
    "|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JUL(DAY|IAN)|PDJUL[GI]|(B|E|IS)8601DA|NLDATE[A-Z]*"
    "|...DF(D[DEN]|DWN|M[NY]|WDX|WKX)|H(EB)?DATE|MINGUO|NENGO"
)


def _period(months: int, number: float) -> date:
    years, month = divmod(int(number) * months, 12)
    return date(1960 + years, month + 1, 1)


def _week(number: float) -> date:
    years, week = divmod(int(number), 52)  # Stata's last week of a year has eight or nine days
    return date(1960 + years, 1, 1) + timedelta(weeks=week)


_Families = dict[str, Callable[[float], date | timedelta]]
_SAS: _Families = {
    f"({_SAS_TIMESTAMPS}|TOD){_WIDTH}": lambda number: _EPOCH + timedelta(seconds=number),
    f"({_SAS_TIMES}){_WIDTH}": lambda number: timedelta(seconds=number),
    f"({_SAS_DATES}){_WIDTH}": lambda number: _EPOCH.date() + timedelta(days=number),
}
_FAMILIES: dict[str, _Families] = {
    "read_sav": {
        f"([AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}": lambda number: _SPSS_EPOCH.date() + timedelta(seconds=number),
        f"(DATETIME|YMDHMS){_WIDTH}": lambda number: _SPSS_EPOCH + timedelta(seconds=number),
        f"[DM]?TIME{_WIDTH}": lambda number: timedelta(seconds=number),
    },
    "read_dta": {
        "%-?tc.*": lambda number: _EPOCH + timedelta(milliseconds=number),
        "%-?t?d.*": lambda number: _EPOCH.date() + timedelta(days=number),
        "%-?tw.*": _week,
        "%-?tm.*": partial(_period, 1),
        "%-?tq.*": partial(_period, 3),
        "%-?th.*": partial(_period, 6),
        "%-?ty.*": lambda number: date(int(number), 1, 1),
    },
    "read_sas7bdat": _SAS,
    "read_xport": _SAS,
}
_TIME_OF_DAY = re.compile(r"(?i)TIME.*|HHMM.*|TOD.*|.*8601[TL].*|NLTIM.*|%-?tcH[HMSAP:._ ]*")


def converted(name: str, values: list[Any], display_format: str, reader: str) -> list[Any]:
    """A column's numbers as the dates, times or durations that they stand for. Other columns stay as they are."""
    families = _FAMILIES[reader].items()
    convert = next((each for family, each in families if re.fullmatch(family, display_format, re.IGNORECASE)), None)
    if convert is None or any(isinstance(each, str) for each in values):
        return values
    results: dict[float, Any] = {}
    for number in set(values) - {None}:
        try:
            results[number] = convert(number)
        except (OverflowError, ValueError):
            raise Error(
                f"{identifier(name)} holds {spelt(number)}, which is out of range for its format {display_format}; "
                f"if that marks a missing value, IMPORT it WITH (missing = '{spelt(number)}')"
            ) from None
    if _TIME_OF_DAY.fullmatch(display_format):
        times = {number: _EPOCH + each if isinstance(each, timedelta) else each for number, each in results.items()}
        if all(each.date() == _EPOCH.date() for each in times.values()):
            results = {number: each.time() for number, each in times.items()}
    return [results.get(each) for each in values]
