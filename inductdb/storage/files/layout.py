"""Where a table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.errors import Error
from inductdb.models import fold, literal
from inductdb.storage.files.reading import Reading
from inductdb.storage.files.spellings import MISSING_WORDS, looks_typed
from inductdb.wording import counted

Cells = Sequence[str]
ROWS_EXAMINED = 1000
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    first_row: int  # of the data
    names: list[str]  # empty where the header leaves a column unnamed


def usual_width(rows: Sequence[Cells]) -> int:
    """The most common number of cells in a row. Of two as common, the larger."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def layout_of(rows: Sequence[Cells], reading: Reading) -> Layout:
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise Error("it is empty")
    titles = 0 if reading.options.skip is not None else _title_rows(rows, filled)
    if titles:
        title = literal(next(filter(None, rows[filled[0]]))[:40])
        reading.assume(f"skipped {counted(titles, 'row')} above the table as a title, {title}", "skip = 0")
    first, *body = (rows[place] for place in filled[titles:])
    header = reading.options.header
    if header is None:
        header = _header_evidence(first, body, reading)
        if header is None:
            reading.assume("the first row is taken as the header", "header = FALSE")
        elif not header:
            reading.assume("no header found, so the columns are column1, column2 and so on", "header = TRUE")
    if header is False:
        return Layout(filled[titles], [""] * len(first))
    return Layout(filled[titles] + 1, list(first))


def _title_rows(rows: Sequence[Cells], filled: list[int]) -> int:
    """Rows much emptier than the table, or set apart by a blank line, that stand above a header."""
    sizes = [sum(map(bool, rows[place])) for place in filled]
    width = usual_width(rows)
    for count in range(min(len(filled) - 2, _MOST_TITLE_ROWS), 0, -1):
        header = rows[filled[count]]
        if sizes[count] < max(sizes[count:]) - 1 or any(map(looks_typed, header[:1])) or len(header) < width:
            continue
        set_apart = filled[count] - filled[count - 1] > 1 and filled[count + 1] - filled[count] == 1
        sparse = all(
            not looks_typed(next(filter(None, rows[place])))
            and size < sizes[count]
            and ((size == 1 and (rows[place][0] or sizes[count] > 2)) or len(rows[place]) < width - 1 or set_apart)
            for place, size in zip(filled[:count], sizes, strict=False)
        )
        if sparse or (count == 1 and set_apart and _heads_typed_columns(header, rows[filled[count] + 1 :])):
            return count
    return 0


def _columns(first: Cells, body: Sequence[Cells]) -> list[tuple[str, list[str]]]:
    """Each cell of a row, with the values below it."""
    return [
        (cell, [row[place] for row in body if place < len(row) and row[place].lower() not in MISSING_WORDS])
        for place, cell in enumerate(first)
    ]


def _is_typed(values: list[str]) -> bool:
    return sum(map(looks_typed, values[:50])) > 0.8 * len(values[:50])


def _heads_typed_columns(first: Cells, body: Sequence[Cells]) -> bool:
    return any(
        _is_typed(values) and cell.lower() not in MISSING_WORDS and not looks_typed(cell) and cell not in values
        for cell, values in _columns(first, body)
    )


def _header_evidence(first: Cells, body: Sequence[Cells], reading: Reading) -> bool | None:
    """Whether a row is a header, or None if nothing tells."""
    if _heads_typed_columns(first, body) or set(map(fold, first)) & set(map(fold, reading.text_columns)):
        return True
    columns = _columns(first, body)
    typed = [cell for cell, values in columns if looks_typed(cell) and (_is_typed(values) or not values)]
    recurring = sum(cell in values for cell, values in columns)
    if not recurring and len(typed) < len(first) and _counts_up(typed):
        return None
    if typed or 2 * recurring > len(first) or "?" in first:
        return False
    # Above columns that keep repeating a few values, a row that shares none of them is no row of theirs.
    return (not recurring and sum(4 * len(set(values)) < len(values) for _, values in columns) > 1) or None


def _counts_up(cells: list[str]) -> bool:
    """Whether cells are years in a row, as above the columns of a wide table."""
    years = [int(cell) for cell in cells if len(cell) == 4 and cell.isdecimal()]
    return len(years) == len(cells) > 1 and years == list(range(years[0], years[0] + len(years)))
