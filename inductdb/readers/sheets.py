"""Spreadsheets. They are laid out as CSV files are, but a cell that holds a number or a date stays just that."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any
from zipfile import ZipFile, is_zipfile

from inductdb.errors import Error, suggestion
from inductdb.models import literal
from inductdb.readers import cell_formats
from inductdb.readers.cell_formats import CellFormats
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.ending import last_rows, without_footer
from inductdb.readers.layout import ROWS_EXAMINED, layout_of, repeatable
from inductdb.readers.reading import TYPING, Reading
from inductdb.readers.spellings import DURATION, ISO_DATES, SPELLINGS, TEXT, Spelling, dates_as, spelt
from inductdb.wording import how_many, listed

_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")  # which calamine leaves as text, past a day


def table(reading: Reading) -> str:
    reading.allow("header", "sheet", "skip", "footer", *TYPING)
    options, skipped = reading.options, reading.options.skip or 0
    values, margin, formats = _load(reading)
    values = values[: max(len(values) - (options.footer or 0), 0)]
    head = [list(map(spelt, row[margin:])) for row in values[skipped : skipped + ROWS_EXAMINED]]
    start, names = layout_of(head, reading)
    _require_results(values, [(row, column) for row, column in formats.formulas if row >= skipped + start])
    _fill_merged(reading, values, [each for each in formats.merged if each[0][0] >= skipped + start])
    headers = repeatable(head[:start], len(names))
    body = [row[margin:] for row in values[skipped + start :]]
    body = [row for row in body if any(texts := list(map(spelt, row))) and texts not in headers]
    columns = [_column(place, name, [row[place] for row in body], reading) for place, name in enumerate(names)]
    cells = reading.cells_of(([spelt(value, options.decimal or ".") for value in row] for row in body), len(names))
    return typed_table(reading, without_footer(reading, cells, last_rows(reading, cells)), columns)


def _load(reading: Reading) -> tuple[list[list[Any]], int, CellFormats]:
    """The chosen sheet's values, the number of empty columns to their left, and their formats."""
    from python_calamine import CalamineWorkbook

    with reading.path.open("rb") as file:
        try:
            parts = ZipFile(file).namelist() if is_zipfile(file) else []
            file.seek(0)
            book, is_ods = CalamineWorkbook.from_filelike(file), "content.xml" in parts
            sheet = book.get_sheet_by_name(_sheet_name(book, reading), load_merged_cells=not is_ods)
            values = sheet.to_python(skip_empty_area=False)
            if is_ods:
                formats = cell_formats.of_ods(file, sheet.name)
                values = [list(map(_with_clock_duration, row)) for row in values]
            else:
                formats = cell_formats.of_xlsx(file, sheet.name) if "xl/workbook.xml" in parts else CellFormats()
                formats.merged = sheet.merged_cell_ranges
        except (Error, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as failure:  # the libraries share no class of error, and Rust's panic is no Exception
            if "password" in str(failure) or "EncryptedPackage".encode("utf-16-le") in reading.path.read_bytes():
                raise Error("it is protected by a password; save a copy without one") from None
            raise Error(f"it is damaged, or no spreadsheet: {failure}") from failure
    for (row, column), digits in formats.padded.items():
        if row < len(values) and column < len(values[row]) and (text := spelt(values[row][column])).isdecimal():
            values[row][column] = text.zfill(digits)
    return values, sheet.start[1] if sheet.start else 0, formats


def _with_clock_duration(value: Any) -> Any:
    match = isinstance(value, str) and _ODS_DURATION.fullmatch(value)
    return match.expand(r"\1\2:\3:\4") if match else value


def _column(place: int, name: str, values: Sequence[Any], reading: Reading) -> Column:
    """Beside typed cells, text must be spelt as they are. No convention can then make 1234 of 1.234."""
    if any(isinstance(each, str) and re.fullmatch(r"\d+[eE]\d+", each) for each in values):
        return Column(place, name, [TEXT])  # a spreadsheet makes a number of 1E5, unless told that it is text
    if not reading.options.decimal and any(isinstance(each, float) and "." in spelt(each) for each in values):
        return Column(place, name, [*(each for each in SPELLINGS if each.convention == "."), TEXT])
    if any(isinstance(each, timedelta) for each in values):
        return Column(place, name, [DURATION, TEXT])
    if any(isinstance(each, date) for each in values):
        return Column(place, name, [*_dates_beside_typed(reading.options.dateformat), TEXT])
    return Column(place, name)


def _dates_beside_typed(dateformat: str | None) -> list[Spelling]:
    """The spellings of a column whose typed dates are in ISO form, and whose others may be in a given format."""
    given = zip(dates_as([dateformat]), ISO_DATES, strict=False) if dateformat else ()
    return [*ISO_DATES, *(replace(each, sql=f"coalesce({each.sql}, {iso.sql})") for each, iso in given)]


def _fill_merged(reading: Reading, values: list[list[Any]], ranges: list[Any]) -> None:
    """A cell merged downwards holds for each of its rows. One merged across is a heading or a note, and stays one."""
    downwards = [(top, left, bottom) for (top, left), (bottom, _) in ranges if top < min(bottom, len(values) - 1)]
    for top, left, bottom in downwards:
        for row in values[top : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    if downwards:
        reading.assume(f"the value of {how_many(len(downwards), 'merged cell')} is repeated in each of its rows")


def _require_results(values: list[list[Any]], formulas: list[tuple[int, int]]) -> None:
    """Refuse formulas that were never computed. The programs that write them store nothing, or 0 for all."""
    results = [(row, "".join(map(spelt, values[row][at : at + 1]))) for row, at in formulas if row < len(values)]
    is_all_zero = all(result == "0" for _, result in results)
    if rows := [row for row, result in results if is_all_zero or not result]:
        raise Error(
            f"a formula in row {rows[0] + 1} has no stored result; open the workbook in a spreadsheet program, "
            "recalculate it and save it"
        )


def _sheet_name(book: Any, reading: Reading) -> str:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted, names = reading.options.sheet, book.sheet_names
    choices = f"it has {listed(map(literal, names))}"
    if wanted is not None:
        name = names[wanted - 1] if isinstance(wanted, int) and wanted <= len(names) else str(wanted)
        for each in (each for each in names if each.lower() == name.lower()):
            return str(each)
        raise Error(f"no sheet {literal(wanted)}{suggestion(name, names, literal) or f'; {choices}'}")
    shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    names = [each.name for each in shown if each.typ == SheetTypeEnum.WorkSheet]
    if len(names) == 1:
        return str(names[0])
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    if not (filled := [each for each in sheets if each.height]):
        raise Error("it is empty")
    # A cover sheet of notes has one column, or one row.
    tables = [each for each in filled if min(each.width, each.height) > 1] or filled
    chosen = next((each for each in tables[1:] if _describes(tables[0], each)), tables[0])
    if len(alike := [each.name for each in tables if _first_full_row(each) == _first_full_row(chosen)]) > 1:
        raise Error(
            f"the sheets {listed(map(literal, alike))} have the same columns, so each may hold a part of the table; "
            "IMPORT each WITH (sheet = '...')"
        )
    if len(filled) > 1:
        reading.assume(f"reading the sheet {literal(chosen.name)} ({choices})", "sheet = '...'")
    return str(chosen.name)


def _first_full_row(sheet: Any) -> Any:
    return min(sheet.to_python(nrows=ROWS_EXAMINED), key=lambda row: row.count(""))


def _describes(sheet: Any, other: Any) -> bool:
    """Whether a shorter sheet lists most of another's column names down one of its columns."""
    header = set(other.to_python(nrows=1)[0]) - {""}
    columns = zip(*sheet.to_python(nrows=other.width + ROWS_EXAMINED), strict=True)
    return sheet.height < other.height and any(len(header & set(each)) > max(len(header) / 2, 1) for each in columns)
