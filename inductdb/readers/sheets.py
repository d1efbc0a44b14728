"""Spreadsheets. They are laid out as CSV files are, but a cell that holds a number or a date stays just that."""

import re
import zipfile
from collections.abc import Sequence
from datetime import date
from typing import Any

from inductdb.errors import Error, suggestion
from inductdb.models import literal
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.ending import last_rows, without_footer
from inductdb.readers.layout import ROWS_EXAMINED, layout_of
from inductdb.readers.reading import TYPING, Reading
from inductdb.readers.spellings import ISO_DATES, SPELLINGS, TEXT, dates_as, spelt
from inductdb.wording import how_many, listed

_UNCOMPUTED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def table(reading: Reading) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    reading.allow("header", "sheet", "skip", "footer", *TYPING)
    options, skipped = reading.options, reading.options.skip or 0
    try:
        with reading.path.open("rb") as file:
            sheet = _sheet(CalamineWorkbook.from_filelike(file), reading)
    except CalamineError as failure:
        if "password" in str(failure) or "EncryptedPackage".encode("utf-16-le") in reading.path.read_bytes():
            raise Error("it is protected by a password; save a copy without one") from None
        raise Error(f"it is damaged, or no spreadsheet: {failure}") from None
    margin = sheet.start[1] if sheet.start else 0
    values = sheet.to_python(skip_empty_area=False)
    values = values[: max(len(values) - (options.footer or 0), 0)]
    head = [list(map(spelt, row[margin:])) for row in values[skipped : skipped + ROWS_EXAMINED]]
    start, names = layout_of(head, reading)
    _fill_merged(reading, values, [each for each in sheet.merged_cell_ranges or () if each[0][0] >= skipped + start])
    _notice_uncomputed(reading)
    body = [row[margin:] for row in values[skipped + start :] if any(map(spelt, row))]
    cells = reading.cells_of(([spelt(value, options.decimal or ".") for value in row] for row in body), len(names))
    columns = [_column(place, name, [row[place] for row in body], reading) for place, name in enumerate(names)]
    return typed_table(reading, without_footer(reading, cells, last_rows(reading, cells)), columns)


def _column(place: int, name: str, values: Sequence[Any], reading: Reading) -> Column:
    """Beside typed cells, text must be spelt as they are. No convention can then make 1234 of 1.234."""
    if not reading.options.decimal and any(isinstance(each, float) and "." in spelt(each) for each in values):
        return Column(place, name, [*(each for each in SPELLINGS if each.convention == "."), TEXT])
    if any(isinstance(each, date) for each in values):
        given = dates_as([reading.options.dateformat, "%Y-%m-%d"]) if reading.options.dateformat else ()
        return Column(place, name, [*ISO_DATES, *given, TEXT])
    return Column(place, name)


def _fill_merged(reading: Reading, values: list[list[Any]], ranges: list[Any]) -> None:
    """A cell merged downwards holds for each of its rows. One merged across is a heading or a note, and stays one."""
    downwards = [(top, left, bottom) for (top, left), (bottom, _) in ranges if top < min(bottom, len(values) - 1)]
    for top, left, bottom in downwards:
        for row in values[top : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    if downwards:
        reading.assume(f"the value of {how_many(len(downwards), 'merged cell')} is repeated in each of its rows")


def _notice_uncomputed(reading: Reading) -> None:
    if reading.suffix in (".xlsx", ".xlsm") and zipfile.is_zipfile(reading.path):
        with zipfile.ZipFile(reading.path) as book:
            sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
            if found := sum(len(_UNCOMPUTED.findall(book.read(name))) for name in sheets):
                remedy = "read as missing; open the workbook in a spreadsheet program and save it"
                reading.assume(f"the workbook has {how_many(found, 'formula')} with no stored value, {remedy}")


def _sheet(book: Any, reading: Reading) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted, names = reading.options.sheet, book.sheet_names
    choices = f"it has {listed(map(literal, names))}"
    if wanted is not None:
        name = names[wanted - 1] if isinstance(wanted, int) and wanted <= len(names) else str(wanted)
        for each in (each for each in names if each.lower() == name.lower()):
            return book.get_sheet_by_name(each)
        raise Error(f"no sheet {literal(wanted)}{suggestion(name, names, literal) or f'; {choices}'}")
    shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [book.get_sheet_by_name(each.name) for each in shown if each.typ == SheetTypeEnum.WorkSheet]
    if not (filled := [each for each in sheets if each.height]):
        raise Error("it is empty")
    # A cover sheet of notes has one column, or one row.
    tables = [each for each in filled if min(each.width, each.height) > 1] or filled
    chosen = next((each for each in tables[1:] if _describes(tables[0], each)), tables[0])
    if len(filled) > 1:
        reading.assume(f"reading the sheet {literal(chosen.name)} ({choices})", "sheet = '...'")
    return chosen


def _describes(sheet: Any, other: Any) -> bool:
    """Whether a shorter sheet lists most of another's column names down one of its columns."""
    header = set(other.to_python(nrows=1)[0]) - {""}
    columns = zip(*sheet.to_python(nrows=other.width + ROWS_EXAMINED), strict=True)
    return sheet.height < other.height and any(len(header & set(each)) > max(len(header) / 2, 1) for each in columns)
