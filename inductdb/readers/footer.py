"""Finds where a table ends: above any notes, and above a row that adds up the others.

A row is dropped only on good evidence, since its label alone may be data. A row that merely looks like a footer is
kept and reported.
"""

import re
from math import isclose

from inductdb.errors import Error
from inductdb.readers.context import ReadContext
from inductdb.readers.value_formats import MISSING_WORDS, looks_typed
from inductdb.sql_text import literal
from inductdb.storage.engine import Row
from inductdb.wording import listed

_MAX_FOOTER_ROWS = 10
_MAX_SUBTOTALS_CHECKED = 10
_ROWS_SEARCHED_FOR_SUBTOTALS = 2000
_FEW_ROWS = 5  # among so few rows, one small number can easily be the sum of the others by chance
_SUBTOTAL = re.compile(r"(?i)(.+ )?(sub-?)?totals?:?|gesamt|(zwischen)?summe")
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum(me)?|gesamt)\b.{0,20}|all( \w+)?|overall|average|mean")
_NOTE = re.compile(r"(?is)((data )?sources?|notes?) ?:.*|[*©].* .*")


def read_last_rows(context: ReadContext, cells: str) -> list[Row]:
    """Return the last rows, from the bottom up. Each starts with its row number, so the same pass counts the rows."""
    # The cells are packed into one list, because sorting takes memory for each column.
    numbered = f"SELECT row_number() OVER () AS number, list_value(*COLUMNS(*)) FROM {cells}"
    rows = context.engine.run(f"{numbered} ORDER BY number DESC LIMIT {_MAX_FOOTER_ROWS}")
    return [(number, *row) for number, row in rows]


def drop_footer(context: ReadContext, cells: str, last_rows: list[Row]) -> str:
    """Return a relation without its footer. If the user gave the footer's length, the reader has already cut it."""
    if not last_rows:
        return cells
    n_rows = last_rows[0][0]
    n_kept = _count_rows_above_footer(context, cells, last_rows) if context.options.footer is None else n_rows
    _check_subtotals(context, cells, n_kept)
    return cells if n_kept == n_rows else f"(FROM {cells} LIMIT {n_kept})"


def _count_rows_above_footer(context: ReadContext, cells: str, last_rows: list[Row]) -> int:
    """Walk up from the last row for as long as the rows belong to a footer, and return how many are left.

    A row named Average may well be data. Such a doubtful row is dropped only if a row above it is dropped too.
    """
    rows_above = [[(cell or "").strip() for cell in row] for _, *row in reversed(last_rows)]
    n_kept = n_rows = last_rows[0][0]
    doubtful: list[str] = []
    while len(rows_above) > 2 and len(row := rows_above.pop()) > 1:
        index = n_kept - len(doubtful) - 1
        filled = list(filter(None, row))
        quoted_row = literal(", ".join(filled)[:60])
        has_total_label = _has_total_label(filled, rows_above)
        is_lone_text = _is_lone_text(row, rows_above)

        n_sums = 0
        if _could_be_totals(row, rows_above, has_total_label):
            n_sums = _count_sums(context, cells, index, range(index))
        if has_total_label and n_sums == 1 and _count_numbers(filled) > 1 and index <= _FEW_ROWS:
            raise Error(
                f"the row {quoted_row} may be data or a total, since only one of its numbers adds up those above; "
                f"IMPORT it WITH (footer = 0) to keep it, or WITH (footer = {n_rows - index}) to leave it out"
            )
        # One sum confirms a label such as Total. Without a label, every cell must be a sum.
        is_total = n_sums > 0 if has_total_label else n_sums > 1 and n_sums == len(filled)
        is_note = is_lone_text and _NOTE.fullmatch(row[0])

        if is_total or is_note:
            for dropped in (quoted_row, *doubtful):
                reason = "a row of totals" if n_sums else "a note"
                context.report_guess(f"{dropped} is left out as {reason}", "footer = 0")
            n_kept, doubtful = index, []
        elif has_total_label:
            doubtful.append(quoted_row)
        else:
            if is_lone_text and len(row) > 2 and not doubtful:
                doubtful.append(quoted_row)
            break
    if doubtful:
        n_footer_rows = n_rows - n_kept + len(doubtful)
        context.report_guess(f"the last row, {doubtful[0]}, is kept as data", f"footer = {n_footer_rows}")
    return int(n_kept)


def _has_total_label(filled: list[str], rows_above: list[list[str]]) -> bool:
    """Return whether one of a row's first two non-empty cells is a word such as Total, which no row above has."""
    return any(_TOTAL.fullmatch(cell) and all(cell not in row for row in rows_above) for cell in filled[:2])


def _is_lone_text(row: list[str], rows_above: list[list[str]]) -> bool:
    """Return whether a row holds only text in its first cell, where the table's rows hold more."""
    if not row[0] or any(row[1:]) or looks_typed(row[0]):
        return False
    # If the only other column holds labels, this is more likely a row that has not been labelled yet.
    if len(row) == 2 and not any(looks_typed(above[1]) for above in rows_above):
        return False
    return all(any(above[1:]) for above in rows_above[:2])


def _could_be_totals(row: list[str], rows_above: list[list[str]], has_total_label: bool) -> bool:
    """Return whether a row holds only numbers, after a label such as Total or a gap where other rows have a label."""
    filled = list(filter(None, row))
    if any(cell.lower() in ("average", "mean") for cell in filled[:2]):
        return False
    n_values = sum(cell.lower() not in MISSING_WORDS for cell in filled)
    if has_total_label:
        return _count_numbers(filled) >= n_values - 1
    lacks_label = not row[0] and all(above[0] for above in rows_above)
    return lacks_label and all(map(looks_typed, filled)) and _count_numbers(filled) >= n_values


def _count_numbers(row: list[str]) -> int:
    """Return how many cells hold a digit, apart from a label such as Total 2024."""
    return sum(any(map(str.isdigit, cell)) for cell in row if not _TOTAL.fullmatch(cell))


def _check_subtotals(context: ReadContext, cells: str, n_rows: int) -> None:
    """Raise an Error if a row inside the table adds up others.

    A report with subtotals shows one early, so only the first rows are searched and a long file is not read again.
    """
    n_searched = min(n_rows, _ROWS_SEARCHED_FOR_SUBTOTALS)
    rows = context.engine.run(f"SELECT COLUMNS('^c[0-2]$') FROM {cells} LIMIT {n_searched}")
    labels = {
        index: cell for index, row in enumerate(rows) for cell in row if cell and _SUBTOTAL.fullmatch(cell.strip())
    }
    if not labels or min(labels) == n_rows - 1:
        return
    if context.options.footer is None:
        edges = [-1, *labels, len(rows)]
        for previous, index, following in zip(edges[:_MAX_SUBTOTALS_CHECKED], edges[1:], edges[2:], strict=False):
            above, below = range(previous + 1, index), range(index + 1, following)
            if _count_sums(context, cells, index, above) or _count_sums(context, cells, index, below):
                raise Error(
                    f"the row named {literal(labels[index])} adds up other rows, which would then count twice; remove "
                    "such rows from the file, or IMPORT it WITH (footer = 0) and DELETE them from the table"
                )
    context.report_guess(f"rows named {listed(map(literal, dict.fromkeys(labels.values())))} are kept as data")


def _count_sums(context: ReadContext, cells: str, index: int, summed_rows: range) -> int:
    """Return how many cells of the row at `index` equal their column's sum over some rows, with either decimal mark."""
    summed = f"(FROM {cells} LIMIT {len(summed_rows)} OFFSET {summed_rows.start})"
    matching_columns = set()
    for mark in ".,":
        number = f"TRY_CAST(replace(regexp_replace(COLUMNS(*), '[^0-9{mark}-]+', '', 'g'), ',', '.') AS DOUBLE)"
        # A sum of a single number could match by chance, so it does not count.
        total = f"if(count(NULLIF({number}, 0)) > 1, sum({number}), NULL)"
        [sums] = context.engine.run(f"SELECT {total} FROM {summed}")
        [row] = context.engine.run(f"SELECT {number} FROM (FROM {cells} LIMIT 1 OFFSET {index})")
        for column, (computed, stated) in enumerate(zip(sums, row, strict=True)):
            if computed and stated and isclose(computed, stated, rel_tol=1e-3):
                matching_columns.add(column)
    return len(matching_columns)
