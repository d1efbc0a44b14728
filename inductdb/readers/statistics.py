"""The files of SPSS, Stata and SAS, read by pyreadstat."""

from datetime import date, time
from typing import Any

import numpy as np

from inductdb.errors import Error
from inductdb.models import identifier
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import DECLARED_NUMBERS, TEXT, spelt
from inductdb.wording import listed

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_STATA_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}  # in a period, which pyreadstat leaves as a count


def table(reading: Reading) -> str:
    reading.allow("missing", "encoding", "text")
    try:
        import pyreadstat
    except ImportError:
        raise Error("files of SPSS, Stata and SAS need the extra inductdb[stats]: pip install pyreadstat") from None
    read = getattr(pyreadstat, READERS[reading.suffix])
    try:
        values, about = read(str(reading.path), output_format="dict", encoding=reading.options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as failure:
        raise Error(f"it is damaged, or no {reading.suffix} file: {failure}") from None
    if not values:
        raise Error("it is empty")
    values = {name: [None if each != each else each for each in column] for name, column in values.items()}
    for name in (name for name, kind in about.readstat_variable_types.items() if kind == "float"):
        # Stata's default type is single precision, whose 5.1 would otherwise be 5.099999904632568.
        values[name] = [float(str(np.float32(each))) if isinstance(each, float) else each for each in values[name]]
    for name, shown in about.original_variable_types.items():
        if months := _STATA_MONTHS.get((shown or "")[:3]):
            values[name] = [None if each is None else _first_day(int(each) * months) for each in values[name]]
    _apply_labels(reading, values, about.variable_value_labels)
    rows = (["" if each is None else spelt(each) for each in row] for row in zip(*values.values(), strict=True))
    columns = [_column(place, name, values[name]) for place, name in enumerate(values)]
    return typed_table(reading, reading.cells_of(rows, len(columns)), columns, text_marks=())


def _first_day(months_since_1960: int) -> date:
    years, month = divmod(months_since_1960, 12)
    return date(min(max(1960 + years, date.min.year), date.max.year), month + 1, 1)


def _apply_labels(reading: Reading, values: dict[str, list[Any]], labels: dict[str, dict[Any, str]]) -> None:
    """Labels replace codes if each code has its own. A scale with only its ends labelled stays a number."""
    missing, kept = reading.options.missing or (), []
    for name, labelled in labels.items():
        codes = {each for each in values[name] if each not in (None, "") and spelt(each) not in missing}
        if codes <= labelled.keys() and len({labelled[code] for code in codes}) == len(codes):
            values[name] = [labelled[each] if each in codes else None for each in values[name]]
        elif codes & labelled.keys():
            kept.append(identifier(name))
    if kept:
        reading.assume(f"codes are kept in {listed(kept)}, since not every value has a label of its own")


def _column(place: int, name: str, values: list[Any]) -> Column:
    first = next((each for each in values if each is not None), 0)
    if isinstance(first, date | time):
        return Column(place, name)
    return Column(place, name, [TEXT] if isinstance(first, str) else DECLARED_NUMBERS)
