"""What the tests of reading share."""

import importlib
import os
from pathlib import Path

import pytest
from openpyxl import Workbook
from support import notices


def imported(db, content, name="f.csv", options=""):
    """The columns, rows and notices of a file, which is first written unless there is no content."""
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    told = notices(db, f"IMPORT '{name}' INTO t REPLACE {options}")
    result = db.execute("FROM t")
    return result.columns, result.rows, told


def save_workbook(*sheets, merged=()):
    """As f.xlsx, with sheets named s1, s2 and so on."""
    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book["s1"].merge_cells(cells)
    book.save("f.xlsx")


def package(name):
    """Without it a test is skipped, except under .ci/run, which installs them all."""
    return (importlib.import_module if os.environ.get("INDUCTDB_TEST_EVERYTHING") else pytest.importorskip)(name)
