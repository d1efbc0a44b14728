"""Results as lines of CSV, JSON or Markdown, or as a table for a pipe. All are streamed, and complete."""

import json
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from inductdb.storage.results import Rows

_NEEDS_QUOTES = re.compile(r'[",\r\n]|^\s|\s$|^$')
_MARKDOWN_MARKS = re.compile(r"[\\|`*\[\]]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<!\w)_|_(?!\w)")


def _table(rows: Rows) -> Iterator[str]:
    from inductdb.exporters.tables import streamed

    return (f"{line}\n" for line in streamed(rows.columns, rows.numeric, rows.batches(as_text=True)))


def _csv(rows: Rows) -> Iterator[str]:
    def line(row: Any) -> str:
        return ",".join(map(_csv_cell, row)) + "\n"

    heading = line(rows.columns)
    for batch in rows.batches(as_text=True):
        yield heading + "".join(map(line, batch))
        heading = ""
    yield heading


def _csv_cell(cell: str | None) -> str:
    """Empty text is quoted, so that it differs from NULL. Python 3.11's csv writes the two alike."""
    if cell is None:
        return ""
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _json(rows: Rows) -> Iterator[str]:
    keys, opening = _distinct(rows.columns), "["
    for batch in rows.batches(as_text=False):
        yield opening + ", ".join(_json_value(dict(zip(keys, row, strict=True))) for row in batch)
        opening = ", "
    yield "[]\n" if opening == "[" else "]\n"


def _distinct(columns: list[str]) -> list[str]:
    """Names as keys. A repeated one takes its place as a suffix, or the next number that is free."""
    keys: list[str] = []
    for place, column in enumerate(columns):
        numbered = (f"{column}_{number}" for number in count(place))
        keys.append(column if column not in keys else next(each for each in numbered if each not in {*columns, *keys}))
    return keys


def _json_value(value: Any) -> str:
    """json.dumps has no exact DECIMAL, and both it and DuckDB's to_json write a bare NaN, which is not JSON."""
    match value:
        case dict():
            pairs = (f"{_json_value(str(key))}: {_json_value(each)}" for key, each in value.items())
            return f"{{{', '.join(pairs)}}}"
        case list() | tuple():
            return f"[{', '.join(map(_json_value, value))}]"
        case Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            return f'"{json.dumps(value)}"'  # JSON has no number for these
    return json.dumps(value, ensure_ascii=False, default=str)


def _markdown(rows: Rows) -> Iterator[str]:
    def line(row: Any) -> str:
        cells = ("" if cell is None else _MARKDOWN_MARKS.sub(r"\\\g<0>", cell) for cell in row)
        return f"| {' | '.join('<br>'.join(cell.splitlines()) for cell in cells)} |\n"

    heading = line(rows.columns) + f"|{'|'.join('---:' if numeric else '---' for numeric in rows.numeric)}|\n"
    for batch in rows.batches(as_text=True):
        yield heading + "".join(map(line, batch))
        heading = ""
    yield heading + "\n"


FORMATS: dict[str, Callable[[Rows], Iterator[str]]] = {
    "table": _table,
    "csv": _csv,
    "json": _json,
    "markdown": _markdown,
}
