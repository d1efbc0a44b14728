"""Reads the files of SPSS, Stata and SAS with pyreadstat."""

import codecs
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from inductdb.errors import Error
from inductdb.readers.columns import FileColumn, build_typed_relation
from inductdb.readers.context import ReadContext
from inductdb.readers.stats_dates import convert_dates
from inductdb.readers.value_formats import CELL, DECLARED_NUMBERS, DURATION, TEXT, ValueFormat, format_cell
from inductdb.sql_text import fold_case, identifier, literal
from inductdb.wording import listed

PYREADSTAT_FUNCTIONS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_stats_file(context: ReadContext) -> str:
    """Return a file's rows. Value labels replace a column's codes where each code has a label of its own."""
    context.allow_options("missing", "encoding", "text")
    values, metadata = _load(context)
    missing = context.options.missing or ()
    text_columns = set(map(fold_case, context.options.text or ()))
    columns, partly_labelled = [], []
    for index, name in enumerate(values):
        cells = [None if cell != cell else cell for cell in values[name]]  # only NaN differs from itself
        if metadata.readstat_variable_types[name] == "float":
            cells = list(map(_shorten_float32, cells))
        codes = {cell for cell in set(cells) if cell not in (None, "") and format_cell(cell) not in missing}
        labels = {code: format_cell(label) for code, label in metadata.variable_value_labels.get(name, {}).items()}
        used_labels = {labels.get(code) for code in codes} - {None, ""}
        if codes and len(used_labels) == len(codes):
            values[name] = [labels[cell] if cell in codes else None for cell in cells]
            fmt = TEXT if fold_case(name) in text_columns else _enum_format(labels, missing)
            columns.append(FileColumn(index, name, [fmt]))
            continue
        if codes & labels.keys():  # such as a scale with only its ends labelled, which stays a number
            partly_labelled.append(identifier(name))
        cells = [cell if cell in codes or isinstance(cell, str) else None for cell in cells]
        display_format = metadata.original_variable_types[name] or ""
        values[name] = convert_dates(name, cells, display_format, PYREADSTAT_FUNCTIONS[context.suffix])
        columns.append(_describe_column(index, name, values[name]))
    if partly_labelled:
        context.report_guess(
            f"codes are kept in {listed(partly_labelled)}, since not every value has a label of its own"
        )
    rows = (["" if cell is None else format_cell(cell) for cell in row] for row in zip(*values.values(), strict=True))
    return build_typed_relation(context, context.cells_from_rows(rows, len(columns)), columns, text_markers=())


def _load(context: ReadContext) -> tuple[dict[str, list[Any]], Any]:
    """Return the values of each column, by name, and pyreadstat's metadata."""
    try:
        import pyreadstat
    except ImportError:
        raise Error("files of SPSS, Stata and SAS need the extra inductdb[stats]: pip install pyreadstat") from None
    read, encoding = getattr(pyreadstat, PYREADSTAT_FUNCTIONS[context.suffix]), context.options.encoding
    if encoding:
        with suppress(LookupError):  # pyreadstat takes iconv's names, of which Python does not know all
            encoding = codecs.lookup(encoding).name.replace("_", "-")
    try:
        values, metadata = read(
            str(context.path), output_format="dict", encoding=encoding, disable_datetime_conversion=True
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as failure:
        if isinstance(failure, UnicodeError) or re.search("encoding|character set", str(failure)):
            raise Error(f"{failure}; name the file's encoding, as in WITH (encoding = 'cp1252')") from None
        raise Error(f"it is damaged, or no {context.suffix} file: {failure}") from None
    if not values:
        raise Error("it is empty")
    return values, metadata


def _shorten_float32(value: float | None) -> float | None:
    """Return a single-precision number as it prints. Stata's 5.1 would otherwise become 5.099999904632568."""
    return value if value is None or value.is_integer() else float(str(np.float32(value)))


def _enum_format(labels: dict[Any, str], missing: Collection[str]) -> ValueFormat:
    """Return a format that reads labels as an ENUM in the order of their codes, which is the order of a scale."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    ordered_labels = dict.fromkeys(labels[code] for code in codes if labels[code] and format_cell(code) not in missing)
    return replace(TEXT, sql=f"TRY_CAST({CELL} AS ENUM({', '.join(map(literal, ordered_labels))}))")


def _describe_column(position: int, name: str, values: list[Any]) -> FileColumn:
    """Return a column with the formats that suit the type of its values."""
    first = next((value for value in values if value is not None), 0)
    if isinstance(first, timedelta):
        return FileColumn(position, name, [DURATION])
    if isinstance(first, date | time):
        return FileColumn(position, name)
    return FileColumn(position, name, [TEXT] if isinstance(first, str) else DECLARED_NUMBERS)
