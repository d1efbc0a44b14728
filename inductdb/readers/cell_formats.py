"""What python-calamine does not tell about a sheet's cells: which are formulas, and which show leading zeros."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

Position = tuple[int, int]  # a row and a column, from 0
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


@dataclass
class CellFormats:
    merged: list[tuple[Position, Position]] = field(default_factory=list)  # the first and last cell of each range
    formulas: list[Position] = field(default_factory=list)  # listed only where their results may never have been stored
    padded: dict[Position, int] = field(default_factory=dict)  # the digits that a format such as 00000 shows


def of_xlsx(file: BinaryIO, sheet: str) -> CellFormats:
    with ZipFile(file) as book:
        parts = [book.read(name) for name in book.namelist() if re.match(r"xl/(work|styles).*\.xml$", name)]
    # XlsxWriter stores 0 for every formula, and asks for them to be computed when the file is opened.
    has_zeros = all(any(sign in part for part in parts) for sign in (b'fullCalcOnLoad="1"', b"</f><v>0</v>"))
    is_uncomputed, found = has_zeros or any(map(_NO_RESULT.search, parts)), CellFormats()
    if not (is_uncomputed or any(re.search(rb'formatCode="00+"', part) for part in parts)):
        return found  # openpyxl is slow, so it reads only the workbooks that need it
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about features that it could not save again
        cells = load_workbook(file, read_only=True)[sheet]
        cells.reset_dimensions()
        for cell in (cell for row in cells for cell in row if cell.value is not None):
            if is_uncomputed and cell.data_type == "f":
                found.formulas.append((cell.row - 1, cell.column - 1))
            if re.fullmatch("00+", cell.number_format):
                found.padded[cell.row - 1, cell.column - 1] = len(cell.number_format)
    return found


def of_ods(file: BinaryIO, sheet: str) -> CellFormats:
    with ZipFile(file) as book:
        tables = ElementTree.fromstring(book.read("content.xml")).iter(f"{_TABLE}table")
    table, found = next(each for each in tables if each.get(f"{_TABLE}name") == sheet), CellFormats()
    for rows, row in _repeated(table.iter(f"{_TABLE}table-row"), "rows"):
        for columns, cell in _repeated(iter(row), "columns"):
            if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                found.merged += [((rows[0], column), (rows[0] + span - 1, column)) for column in columns]
            if cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type") and not len(cell):
                found.formulas.append((rows[0], columns[0]))
            if re.fullmatch(r"0\d+", shown := "".join(cell.itertext()).strip()):
                found.padded |= {(row, column): len(shown) for row in rows for column in columns}
    return found


def _repeated(elements: Iterator[ElementTree.Element], axis: str) -> Iterator[tuple[range, ElementTree.Element]]:
    """Each element with the rows or columns that it stands for, since equal neighbours are written once."""
    start = 0
    for element in elements:
        end = start + max(int(element.get(f"{_TABLE}number-{axis}-repeated", 1)), 1)
        yield range(start, end), element
        start = end
