"""The files of SPSS, Stata and SAS, read by pyreadstat."""

import codecs
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from inductdb.errors import Error
from inductdb.models import caseless, identifier, literal
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.date_formats import converted
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import CELL, DECLARED_NUMBERS, DURATION, TEXT, Spelling, spelt
from inductdb.wording import listed

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def table(reading: Reading) -> str:
    reading.allow("missing", "encoding", "text")
    values, about = _load(reading)
    missing, text = reading.options.missing or (), set(map(caseless, reading.options.text or ()))
    columns, partly_labelled = [], []
    for place, name in enumerate(values):
        cells = [None if each != each else each for each in values[name]]
        if about.readstat_variable_types[name] == "float":
            cells = list(map(_shortest_single, cells))
        codes = {each for each in set(cells) if each not in (None, "") and spelt(each) not in missing}
        labels = {code: spelt(label) for code, label in about.variable_value_labels.get(name, {}).items()}
        # Labels replace codes if each code has its own. A scale with only its ends labelled stays a number.
        if codes and len({labels.get(code) for code in codes} - {None, ""}) == len(codes):
            values[name] = [labels[each] if each in codes else None for each in cells]
            columns.append(Column(place, name, [TEXT if caseless(name) in text else _enum(labels, missing)]))
            continue
        if codes & labels.keys():
            partly_labelled.append(identifier(name))
        cells = [each if each in codes or isinstance(each, str) else None for each in cells]
        values[name] = converted(name, cells, about.original_variable_types[name] or "", READERS[reading.suffix])
        columns.append(_column(place, name, values[name]))
    if partly_labelled:
        reading.assume(f"codes are kept in {listed(partly_labelled)}, since not every value has a label of its own")
    rows = (["" if each is None else spelt(each) for each in row] for row in zip(*values.values(), strict=True))
    return typed_table(reading, reading.cells_of(rows, len(columns)), columns, text_marks=())


def _load(reading: Reading) -> tuple[dict[str, list[Any]], Any]:
    try:
        import pyreadstat
    except ImportError:
        raise Error("files of SPSS, Stata and SAS need the extra inductdb[stats]: pip install pyreadstat") from None
    read, encoding = getattr(pyreadstat, READERS[reading.suffix]), reading.options.encoding
    if encoding:
        with suppress(LookupError):  # pyreadstat takes iconv's names, of which Python does not know all
            encoding = codecs.lookup(encoding).name.replace("_", "-")
    try:
        values, about = read(
            str(reading.path), output_format="dict", encoding=encoding, disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as failure:
        if isinstance(failure, UnicodeError) or re.search("encoding|character set", str(failure)):
            raise Error(f"{failure}; name the file's encoding, as in WITH (encoding = 'cp1252')") from None
        raise Error(f"it is damaged, or no {reading.suffix} file: {failure}") from None
    if not values:
        raise Error("it is empty")
    return values, about


def _shortest_single(value: float | None) -> float | None:
    """Stata's default type is single precision, whose 5.1 would otherwise be 5.099999904632568."""
    return value if value is None or value.is_integer() else float(str(np.float32(value)))


def _enum(labels: dict[Any, str], missing: Collection[str]) -> Spelling:
    """An ENUM of the labels in the order of their codes, which is the order of a scale."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    ordered = dict.fromkeys(labels[code] for code in codes if labels[code] and spelt(code) not in missing)
    return replace(TEXT, sql=f"TRY_CAST({CELL} AS ENUM({', '.join(map(literal, ordered))}))")


def _column(place: int, name: str, values: list[Any]) -> Column:
    first = next((each for each in values if each is not None), 0)
    if isinstance(first, timedelta):
        return Column(place, name, [DURATION])
    if isinstance(first, date | time):
        return Column(place, name)
    return Column(place, name, [TEXT] if isinstance(first, str) else DECLARED_NUMBERS)
