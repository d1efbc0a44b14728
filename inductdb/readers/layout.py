"""Where a table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.errors import Error
from inductdb.models import caseless, literal
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import MISSING_WORDS, looks_typed
from inductdb.wording import how_many

Cells = Sequence[str]
ROWS_EXAMINED = 1000
_MOST_TITLE_ROWS = 30
_VALUES_EXAMINED = 50
_TYPED_SHARE = 0.8  # a column of numbers may hold a few marks or notes
_REPEATS = 4  # of the average value, in a column of categories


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
        reading.assume(f"skipped {how_many(titles, 'row')} above the table as a title, {title}", "skip = 0")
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
    """How many of the `filled` rows are a title: the most that look like one, and stand above a likely header."""
    sizes = [_size(rows[place]) for place in filled]
    width = usual_width(rows)
    for count in range(min(len(filled) - 2, _MOST_TITLE_ROWS), 0, -1):
        above, place, below = filled[count - 1 : count + 2]
        header = rows[place]
        # A header may leave one column unnamed, and does not begin with a number or a date.
        if len(header) < width or sizes[count] < max(sizes[count:]) - 1 or looks_typed(header[0]):
            continue
        is_set_apart = place - above > 1 and below - place == 1
        if all(_could_be_title(rows[each], header, width, is_set_apart) for each in filled[:count]):
            return count
        if count == 1 and is_set_apart and _heads_typed_columns(header, rows[place + 1 :]):
            return count
    return 0


def _could_be_title(row: Cells, header: Cells, width: int, is_set_apart: bool) -> bool:
    """Words in fewer cells than the header has: a lone cell, a short line, or anything before a blank line."""
    if looks_typed(next(filter(None, row))) or _size(row) >= _size(header):
        return False
    # Above two columns, a lone second cell is more likely a header with an unnamed index.
    is_lone = _size(row) == 1 and (bool(row[0]) or _size(header) > 2)
    return is_lone or len(row) < width - 1 or is_set_apart


def _size(row: Cells) -> int:
    return len([cell for cell in row if cell])


def _columns(first: Cells, body: Sequence[Cells]) -> list[tuple[str, list[str]]]:
    """Each cell of a row, with the values below it."""
    return [
        (cell, [row[place] for row in body if place < len(row) and row[place].lower() not in MISSING_WORDS])
        for place, cell in enumerate(first)
    ]


def _is_typed(values: list[str]) -> bool:
    first = values[:_VALUES_EXAMINED]
    return sum(map(looks_typed, first)) > _TYPED_SHARE * len(first)


def _heads_typed_columns(first: Cells, body: Sequence[Cells]) -> bool:
    """Whether some cell of a row is a word above a column of numbers or dates."""
    return any(
        _is_typed(values) and cell.lower() not in MISSING_WORDS and not looks_typed(cell) and cell not in values
        for cell, values in _columns(first, body)
    )


def _header_evidence(first: Cells, body: Sequence[Cells], reading: Reading) -> bool | None:
    """Whether a row is a header, or None if nothing tells."""
    names_a_known_column = not set(map(caseless, first)).isdisjoint(map(caseless, reading.text_columns))
    if names_a_known_column or _heads_typed_columns(first, body):
        return True
    columns = _columns(first, body)
    typed = [cell for cell, values in columns if looks_typed(cell) and (_is_typed(values) or not values)]
    recurring = [cell for cell, values in columns if cell in values]
    if not recurring and len(typed) < len(first) and _counts_up(typed):
        return None
    if typed or len(recurring) > len(first) / 2 or "?" in first:
        return False
    # Above columns that keep repeating a few values, a row that shares none of them is no row of theirs.
    repetitive = [values for _, values in columns if len(values) > _REPEATS * len(set(values))]
    return True if not recurring and len(repetitive) > 1 else None


def _counts_up(cells: list[str]) -> bool:
    """Whether cells are years in a row, as above the columns of a wide table."""
    years = [int(cell) for cell in cells if len(cell) == 4 and cell.isdecimal()]
    return len(years) == len(cells) > 1 and years == list(range(years[0], years[0] + len(years)))
