"""Reads Excel and OpenDocument workbooks with python-calamine.

A sheet's header and footer are found as in a CSV file, but a cell that holds a number or a date keeps its value.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any
from zipfile import ZipFile, is_zipfile

from inductdb.errors import Error, suggestion
from inductdb.readers.cell_formats import CellFormats, CellRange, Position, read_ods_formats, read_xlsx_formats
from inductdb.readers.columns import FileColumn, build_typed_relation
from inductdb.readers.context import ReadContext
from inductdb.readers.footer import drop_footer, read_last_rows
from inductdb.readers.header import ROWS_EXAMINED, find_header, recognizable_headers
from inductdb.readers.options import TYPE_OPTIONS
from inductdb.readers.value_formats import (
    DURATION,
    ISO_DATES,
    TEXT,
    VALUE_FORMATS,
    ValueFormat,
    format_cell,
    strptime_formats,
)
from inductdb.sql_text import literal
from inductdb.wording import how_many, listed

# calamine leaves a duration of more than a day in an .ods file as such text.
_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")


def read_spreadsheet(context: ReadContext) -> str:
    context.allow_options("header", "sheet", "skip", "footer", *TYPE_OPTIONS)
    options, n_skipped = context.options, context.options.skip or 0
    rows, margin, formats = _load_sheet(context)
    rows = rows[: max(len(rows) - (options.footer or 0), 0)]
    head = [list(map(format_cell, row[margin:])) for row in rows[n_skipped : n_skipped + ROWS_EXAMINED]]
    start, names = find_header(head, context)

    first_data_row = n_skipped + start
    _require_formula_results(rows, [(row, column) for row, column in formats.formulas if row >= first_data_row])
    _fill_merged_cells(context, rows, [(first, last) for first, last in formats.merged if first[0] >= first_data_row])
    headers = recognizable_headers(head[:start], len(names))
    body = []
    for row in rows[first_data_row:]:
        texts = list(map(format_cell, row[margin:]))
        if any(texts) and texts not in headers:
            body.append(row[margin:])

    columns = [_describe_column(index, name, [row[index] for row in body], context) for index, name in enumerate(names)]
    decimal = options.decimal or "."
    cells = context.cells_from_rows(([format_cell(value, decimal) for value in row] for row in body), len(names))
    return build_typed_relation(context, drop_footer(context, cells, read_last_rows(context, cells)), columns)


def _load_sheet(context: ReadContext) -> tuple[list[list[Any]], int, CellFormats]:
    """Return the chosen sheet's rows, the number of empty columns at its left, and the formats of its cells."""
    from python_calamine import CalamineWorkbook

    with context.path.open("rb") as file:
        try:
            members = ZipFile(file).namelist() if is_zipfile(file) else []
            file.seek(0)
            book, is_ods = CalamineWorkbook.from_filelike(file), "content.xml" in members
            sheet = book.get_sheet_by_name(_choose_sheet(book, context), load_merged_cells=not is_ods)
            rows = sheet.to_python(skip_empty_area=False)
            if is_ods:
                formats = read_ods_formats(file, sheet.name)
                rows = [list(map(_convert_ods_duration, row)) for row in rows]
            else:
                formats = read_xlsx_formats(file, sheet.name) if "xl/workbook.xml" in members else CellFormats()
                formats.merged = sheet.merged_cell_ranges
        except (Error, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as failure:  # the libraries share no error class, and a Rust panic is not an Exception
            if "password" in str(failure) or "EncryptedPackage".encode("utf-16-le") in context.path.read_bytes():
                raise Error("it is protected by a password; save a copy without one") from None
            raise Error(f"it is damaged, or no spreadsheet: {failure}") from failure
    for (row, column), n_digits in formats.zero_padded.items():
        if row < len(rows) and column < len(rows[row]) and (text := format_cell(rows[row][column])).isdecimal():
            rows[row][column] = text.zfill(n_digits)
    margin = sheet.start[1] if sheet.start else 0
    return rows, margin, formats


def _convert_ods_duration(value: Any) -> Any:
    """Return a duration such as PT36H15M00S as 36:15:00, and any other value as it is."""
    match = isinstance(value, str) and _ODS_DURATION.fullmatch(value)
    return match.expand(r"\1\2:\3:\4") if match else value


def _describe_column(position: int, name: str, values: Sequence[Any], context: ReadContext) -> FileColumn:
    """Return a column with only the formats that keep its typed cells intact, so 1.234 can never be read as 1234."""
    if any(isinstance(value, str) and re.fullmatch(r"\d+[eE]\d+", value) for value in values):
        return FileColumn(position, name, [TEXT])  # a spreadsheet makes a number of 1E5, unless told that it is text
    if not context.options.decimal and any(isinstance(value, float) and "." in format_cell(value) for value in values):
        return FileColumn(position, name, [*(fmt for fmt in VALUE_FORMATS if fmt.convention == "."), TEXT])
    if any(isinstance(value, timedelta) for value in values):
        return FileColumn(position, name, [DURATION, TEXT])
    if any(isinstance(value, date) for value in values):
        return FileColumn(position, name, [*_mixed_date_formats(context.options.dateformat), TEXT])
    return FileColumn(position, name)


def _mixed_date_formats(dateformat: str | None) -> list[ValueFormat]:
    """Return the formats for a column whose typed dates come in ISO form, and whose text may be in `dateformat`."""
    formats = list(ISO_DATES)
    if dateformat:
        for custom, iso in zip(strptime_formats([dateformat]), ISO_DATES, strict=False):
            formats.append(replace(custom, sql=f"coalesce({custom.sql}, {iso.sql})"))
    return formats


def _fill_merged_cells(context: ReadContext, rows: list[list[Any]], ranges: list[CellRange]) -> None:
    """Copy a cell that is merged downwards into each of its rows. One merged across is a heading or a note."""
    downwards = [(top, left, bottom) for (top, left), (bottom, _) in ranges if top < min(bottom, len(rows) - 1)]
    for top, left, bottom in downwards:
        for row in rows[top : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]  # slices, since the range may lie beyond the last column
    if downwards:
        context.report_guess(f"the value of {how_many(len(downwards), 'merged cell')} is repeated in each of its rows")


def _require_formula_results(rows: list[list[Any]], formulas: list[Position]) -> None:
    """Raise an Error for formulas that were never computed. Programs that write those store nothing, or 0 for all."""
    results = [
        (row, format_cell(rows[row][column]) if column < len(rows[row]) else "")
        for row, column in formulas
        if row < len(rows)
    ]
    are_all_zero = all(result == "0" for _, result in results)
    if uncomputed_rows := [row for row, result in results if are_all_zero or not result]:
        raise Error(
            f"a formula in row {uncomputed_rows[0] + 1} has no stored result; open the workbook in a spreadsheet "
            "program, recalculate it and save it"
        )


def _choose_sheet(book: Any, context: ReadContext) -> str:
    """Return the name of the sheet that the user asked for, or else of the first visible one that holds data."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted, all_names = context.options.sheet, book.sheet_names
    choices = f"it has {listed(map(literal, all_names))}"
    if wanted is not None:
        wanted_name = all_names[wanted - 1] if isinstance(wanted, int) and wanted <= len(all_names) else str(wanted)
        for name in all_names:
            if name.lower() == wanted_name.lower():
                return str(name)
        raise Error(f"no sheet {literal(wanted)}{suggestion(wanted_name, all_names, literal) or f'; {choices}'}")

    visible_names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(visible_names) == 1:
        return str(visible_names[0])
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible_names]
    non_empty = [sheet for sheet in sheets if sheet.height]
    if not non_empty:
        raise Error("it is empty")
    # A cover sheet of notes has one column, or one row.
    tables = [sheet for sheet in non_empty if min(sheet.width, sheet.height) > 1] or non_empty
    chosen = next((sheet for sheet in tables[1:] if _is_data_dictionary(tables[0], sheet)), tables[0])
    header = _first_full_row(chosen)
    same_header = [sheet.name for sheet in tables if _first_full_row(sheet) == header]
    if len(same_header) > 1:
        raise Error(
            f"the sheets {listed(map(literal, same_header))} have the same columns, so each may hold a part of the "
            "table; IMPORT each WITH (sheet = '...')"
        )
    if len(non_empty) > 1:
        context.report_guess(f"reading the sheet {literal(chosen.name)} ({choices})", "sheet = '...'")
    return str(chosen.name)


def _first_full_row(sheet: Any) -> Any:
    """Return the first of the top rows that have the fewest empty cells, which is most likely the header."""
    return min(sheet.to_python(nrows=ROWS_EXAMINED), key=lambda row: row.count(""))


def _is_data_dictionary(sheet: Any, data_sheet: Any) -> bool:
    """Return whether a sheet is shorter than `data_sheet`, and lists most of its column names down one column."""
    names = set(data_sheet.to_python(nrows=1)[0]) - {""}
    columns = zip(*sheet.to_python(nrows=data_sheet.width + ROWS_EXAMINED), strict=True)
    lists_names = any(len(names.intersection(column)) > max(len(names) / 2, 1) for column in columns)
    return sheet.height < data_sheet.height and lists_names
