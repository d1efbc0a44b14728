"""Helpers for the tests that read files: writing workbooks, and importing a file."""

import importlib
import os
import zipfile
from datetime import date
from pathlib import Path

import pytest
from openpyxl import Workbook
from support import notices


def imported(db, content, name="f.csv", options=""):
    """Write a file, unless `content` is None, and import it. Return the columns, the rows and the notices."""
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    told = notices(db, f"IMPORT '{name}' INTO t REPLACE {options}")
    result = db.execute("FROM t")
    return result.columns, result.rows, told


def save_workbook(*sheets, merged=()):
    """Save lists of rows as f.xlsx, in sheets named s1, s2 and so on."""
    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book["s1"].merge_cells(cells)
    book.save("f.xlsx")


def ods_cell(value, attributes=""):
    """Return the XML of a cell. Text that starts with < is taken to be XML already."""
    if isinstance(value, str) and value.startswith("<"):
        return value
    if value is None:
        return "<table:table-cell/>"
    kind, key = ("date", "date-value") if isinstance(value, date) else ("float", "value")
    typed = '"string"' if isinstance(value, str) else f'"{kind}" office:{key}="{value}"'
    return f"<table:table-cell office:value-type={typed} {attributes}><text:p>{value}</text:p></table:table-cell>"


def save_ods(rows):
    """Save rows as f.ods. A row may be given as its XML."""
    prefix, mimetype = "urn:oasis:names:tc:opendocument:xmlns", "application/vnd.oasis.opendocument.spreadsheet"
    spaces = " ".join(f'xmlns:{name}="{prefix}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(
        row if isinstance(row, str) else f"<table:table-row>{''.join(map(ods_cell, row))}</table:table-row>"
        for row in rows
    )
    sheet = f'<office:body><office:spreadsheet><table:table table:name="s1">{body}</table:table></office:spreadsheet>'
    with zipfile.ZipFile("f.ods", "w") as book:
        book.writestr("mimetype", mimetype)
        book.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{prefix}:manifest:1.0"/>')
        book.writestr(
            "content.xml", f"<office:document-content {spaces}>{sheet}</office:body></office:document-content>"
        )


def rewrite_part(name, part, change):
    """Change the bytes of one part of a workbook."""
    with zipfile.ZipFile(name) as book:
        parts = {each: book.read(each) for each in book.namelist()}
    with zipfile.ZipFile(name, "w") as book:
        for each, content in parts.items():
            book.writestr(each, change(content) if each == part else content)


def package(name):
    """Import a package. If it is not installed, skip the test, or fail under INDUCTDB_TEST_EVERYTHING."""
    return (importlib.import_module if os.environ.get("INDUCTDB_TEST_EVERYTHING") else pytest.importorskip)(name)
