"""Formats a result as CSV, JSON, Markdown or a plain table. Every format streams its rows and omits none."""

import json
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from inductdb.storage.results import LazyRows

_NEEDS_QUOTES = re.compile(r'[",\r\n]|^\s|\s$|^$')
_MARKDOWN_SPECIALS = re.compile(r"[\\|`*\[\]]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<!\w)_|_(?!\w)")


def _table(rows: LazyRows) -> Iterator[str]:
    from inductdb.exporters.tables import stream_table

    return (f"{line}\n" for line in stream_table(rows.columns, rows.numeric, rows.batches(as_text=True)))


def _csv(rows: LazyRows) -> Iterator[str]:
    def line(row: Any) -> str:
        return ",".join(map(_csv_cell, row)) + "\n"

    # The header is held back until the first batch has arrived, so a query that fails at once prints nothing.
    header = line(rows.columns)
    for batch in rows.batches(as_text=True):
        yield header + "".join(map(line, batch))
        header = ""
    yield header


def _csv_cell(cell: str | None) -> str:
    """Format one cell. Empty text is quoted, so that it differs from NULL; Python 3.11's csv writes them alike."""
    if cell is None:
        return ""
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _json(rows: LazyRows) -> Iterator[str]:
    keys, separator = _unique_keys(rows.columns), "["
    for batch in rows.batches(as_text=False):
        yield separator + ", ".join(_json_value(dict(zip(keys, row, strict=True))) for row in batch)
        separator = ", "
    yield "[]\n" if separator == "[" else "]\n"


def _unique_keys(columns: list[str]) -> list[str]:
    """Return a key for each column. A repeated name gets its index as a suffix, or the next number that is free."""
    keys: list[str] = []
    for index, column in enumerate(columns):
        if column in keys:
            candidates = (f"{column}_{number}" for number in count(index))
            keys.append(next(key for key in candidates if key not in columns and key not in keys))
        else:
            keys.append(column)
    return keys


def _json_value(value: Any) -> str:
    """Return a value as JSON.

    json.dumps cannot write a DECIMAL exactly, and both it and DuckDB's to_json write a bare NaN, which is not JSON.
    """
    match value:
        case dict():
            pairs = (f"{_json_value(str(key))}: {_json_value(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        case list() | tuple():
            return f"[{', '.join(map(_json_value, value))}]"
        case Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            return f'"{json.dumps(value)}"'  # JSON has no number for these
    return json.dumps(value, ensure_ascii=False, default=str)


def _markdown(rows: LazyRows) -> Iterator[str]:
    def line(row: Any) -> str:
        cells = ("" if cell is None else _MARKDOWN_SPECIALS.sub(r"\\\g<0>", cell) for cell in row)
        return f"| {' | '.join('<br>'.join(cell.splitlines()) for cell in cells)} |\n"

    header = line(rows.columns) + f"|{'|'.join('---:' if numeric else '---' for numeric in rows.numeric)}|\n"
    for batch in rows.batches(as_text=True):
        yield header + "".join(map(line, batch))
        header = ""
    yield header + "\n"


FORMATS: dict[str, Callable[[LazyRows], Iterator[str]]] = {
    "table": _table,
    "csv": _csv,
    "json": _json,
    "markdown": _markdown,
}
