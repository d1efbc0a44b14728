"""Reads what python-calamine does not tell about a sheet's cells: which are formulas, and which show leading zeros."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

Position = tuple[int, int]  # a row and a column, counted from 0
CellRange = tuple[Position, Position]  # its first and last cell
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_FORMULA_WITHOUT_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


@dataclass
class CellFormats:
    merged: list[CellRange] = field(default_factory=list)
    formulas: list[Position] = field(default_factory=list)  # listed only if their results may never have been stored
    zero_padded: dict[Position, int] = field(default_factory=dict)  # how many digits a format such as 00000 shows


def read_xlsx_formats(file: BinaryIO, sheet_name: str) -> CellFormats:
    with ZipFile(file) as book:
        parts = [book.read(name) for name in book.namelist() if re.match(r"xl/(work|styles).*\.xml$", name)]

    def occurs(xml: bytes) -> bool:
        return any(xml in part for part in parts)

    # XlsxWriter stores 0 for every formula, and asks for them to be computed when the file is opened.
    has_placeholder_zeros = occurs(b'fullCalcOnLoad="1"') and occurs(b"</f><v>0</v>")
    is_uncomputed = has_placeholder_zeros or any(map(_FORMULA_WITHOUT_RESULT.search, parts))
    formats = CellFormats()
    if not (is_uncomputed or any(re.search(rb'formatCode="00+"', part) for part in parts)):
        return formats  # openpyxl is slow, so it reads only the workbooks that need it
    from openpyxl import load_workbook

    # openpyxl warns about features that it could not save again, but nothing is saved here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        sheet = load_workbook(file, read_only=True)[sheet_name]
        sheet.reset_dimensions()
        for cell in (cell for row in sheet for cell in row if cell.value is not None):
            position = cell.row - 1, cell.column - 1
            if is_uncomputed and cell.data_type == "f":
                formats.formulas.append(position)
            if re.fullmatch("00+", cell.number_format):
                formats.zero_padded[position] = len(cell.number_format)
    return formats


def read_ods_formats(file: BinaryIO, sheet_name: str) -> CellFormats:
    with ZipFile(file) as book:
        sheets = ElementTree.fromstring(book.read("content.xml")).iter(f"{_TABLE}table")
    sheet = next(sheet for sheet in sheets if sheet.get(f"{_TABLE}name") == sheet_name)
    formats = CellFormats()
    for rows, row_element in _with_indexes(sheet.iter(f"{_TABLE}table-row"), "rows"):
        for columns, cell in _with_indexes(iter(row_element), "columns"):
            if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                formats.merged += [((rows[0], column), (rows[0] + span - 1, column)) for column in columns]
            has_result = cell.get(f"{_OFFICE}value-type") or len(cell) > 0
            if cell.get(f"{_TABLE}formula") and not has_result:
                formats.formulas.append((rows[0], columns[0]))
            displayed = "".join(cell.itertext()).strip()
            if re.fullmatch(r"0\d+", displayed):
                formats.zero_padded |= {(row, column): len(displayed) for row in rows for column in columns}
    return formats


def _with_indexes(elements: Iterator[ElementTree.Element], axis: str) -> Iterator[tuple[range, ElementTree.Element]]:
    """Yield each element with the rows or columns that it stands for. An .ods file writes equal neighbours once."""
    start = 0
    for element in elements:
        end = start + max(int(element.get(f"{_TABLE}number-{axis}-repeated", 1)), 1)
        yield range(start, end), element
        start = end
