"""Spreadsheets. Their cells are spelt out as text, and then laid out and typed as those of a CSV file are."""

from datetime import datetime, time
from typing import Any

from inductdb.errors import Error, suggestion
from inductdb.models import literal, plain
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.layout import ROWS_EXAMINED, layout_of
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import DECLARED_NUMBERS
from inductdb.wording import listed


def table(reading: Reading) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    reading.allow("header", "missing", "sheet", "skip", "decimal", "dateformat")
    try:
        with reading.path.open("rb") as file:
            sheet = _sheet(CalamineWorkbook.from_filelike(file), reading)
            values = sheet.to_python(skip_empty_area=False)[reading.options.skip or 0 :]
    except CalamineError as failure:
        raise Error(f"it is damaged, or no spreadsheet: {failure}") from None
    rows = [list(map(_spelt, row)) for row in values]
    margin = next((place for place, column in enumerate(zip(*rows, strict=True)) if any(column)), 0)
    rows = [row[margin:] for row in rows]
    layout = layout_of(rows[:ROWS_EXAMINED], reading)
    cells = reading.cells_of(rows[layout.first_row :], len(layout.names))
    # Number cells need no guessing: as text, 1.234 might be taken for a number with thousands.
    columns = [
        Column(name, DECLARED_NUMBERS if _holds_numbers(values[layout.first_row :], place) else None)
        for place, name in enumerate(layout.names, margin)
    ]
    return typed_table(reading, cells, columns)


def _holds_numbers(rows: list[list[Any]], place: int) -> bool:
    kinds = {type(row[place]) for row in rows if row[place] != ""}
    return bool(kinds) and kinds <= {int, float}


def _sheet(book: Any, reading: Reading) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted, names = reading.options.sheet, book.sheet_names
    choices = f"it has {listed(map(literal, names))}"
    if wanted is not None:
        name = names[wanted - 1] if isinstance(wanted, int) and wanted <= len(names) else str(wanted)
        for each in (each for each in names if each.lower() == name.lower()):
            return book.get_sheet_by_name(each)
        raise Error(f"no sheet {literal(wanted)}{suggestion(name, names) or f'; {choices}'}")
    shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [book.get_sheet_by_name(each.name) for each in shown if each.typ == SheetTypeEnum.WorkSheet]
    if not (filled := [each for each in sheets if each.height]):
        raise Error("it is empty")
    # A cover sheet of notes has one column, or one row.
    chosen = next((each for each in filled if min(each.width, each.height) > 1), filled[0])
    if len(filled) > 1:
        reading.assume(f"reading the sheet {literal(chosen.name)} ({choices})", "sheet = '...'")
    return chosen


def _spelt(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return plain(value).strip().replace("\r\n", "\n").replace("\0", "")
