"""Formats a query result as a table with borders. rich draws it; this module decides what fits on the screen."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from rich.box import SQUARE
from rich.cells import cell_len

from inductdb.excerpt import Excerpt, TextRow
from inductdb.wording import escape_controls, how_many

_MIN_WRAPPED_WIDTH = 14  # a column that would have to wrap more tightly is hidden instead
_MAX_TRANSPOSED_ROWS = 6
_MIN_ROWS_FOR_COUNT = 10  # fewer rows can be counted at a glance
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}(e[+-]\d+)?")
_ELLIPSIS = "…"

TextTable = Sequence[Sequence[str]]  # the column names, and then the rows of values


def format_table(excerpt: Excerpt, width: int) -> str:
    """Return a table that fits `width`. Fractions are shortened, text wraps, and columns are hidden if need be."""
    gap = [[_ELLIPSIS] * len(excerpt.columns)] if excerpt.hidden else []
    body = [_shorten_fractions(_format_row(row), excerpt.numeric) for row in (*excerpt.first, *gap, *excerpt.last)]
    rows = [_format_row(excerpt.columns), *body]
    if _should_transpose(rows, width):
        return _draw(_transpose(rows), [False] * len(rows), width, has_header=False)
    indexes = _choose_columns(rows, excerpt.numeric, width)
    shown = [[_ELLIPSIS if index is None else row[index] for index in indexes] for row in rows]
    numeric = [index is not None and excerpt.numeric[index] for index in indexes]
    n_hidden_columns = len(excerpt.columns) - sum(index is not None for index in indexes)
    return "\n".join([_draw(shown, numeric, width, has_header=True), *_footer(excerpt, n_hidden_columns)])


def stream_table(
    columns: Sequence[str], numeric: Sequence[bool], batches: Iterator[Sequence[TextRow]]
) -> Iterator[str]:
    """Yield the lines of a table of any length, with nothing hidden.

    rich's Table would hold every row in memory, so the lines are drawn here, with widths taken from the first batch.
    """
    header, first_batch = _format_row(columns), [_format_row(row) for row in next(batches, ())]
    widths = _column_widths([header, *first_batch])
    padded_widths = [width + 2 for width in widths]

    def line(row: Sequence[str]) -> str:
        return f"│ {' │ '.join(map(_pad, row, widths, numeric))} │"

    yield from (SQUARE.get_top(padded_widths), line(header), SQUARE.get_row(padded_widths, "head"))
    yield from map(line, chain(first_batch, (_format_row(row) for batch in batches for row in batch)))
    yield SQUARE.get_bottom(padded_widths)


def _draw(rows: TextTable, numeric: Sequence[bool], width: int, *, has_header: bool) -> str:
    # These are imported late, since a script that prints into a pipe never needs them.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SQUARE, show_header=has_header)
    for name, is_number in zip(rows[0], numeric, strict=True):
        table.add_column(Text(name), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
    for row in rows[1:] if has_header else rows:
        table.add_row(*map(Text, row))
    output = io.StringIO()
    Console(file=output, width=width, color_system=None, force_terminal=False, force_jupyter=False).print(table)
    return output.getvalue().rstrip("\n")


def _should_transpose(rows: TextTable, width: int) -> bool:
    """Return whether a result is too wide, and has so few rows that they fit as columns."""
    header, *body = rows
    if len(header) <= 2 or _table_width(_column_widths(rows)) <= width:
        return False
    if len(body) == 1:
        return True
    return 0 < len(body) <= _MAX_TRANSPOSED_ROWS and _table_width(_column_widths(_transpose(rows))) <= width


def _choose_columns(rows: TextTable, numeric: Sequence[bool], width: int) -> list[int | None]:
    """Return the indexes of as many columns as fit, with None for each run of hidden columns."""
    min_widths = [
        full_width if is_number else min(full_width, _MIN_WRAPPED_WIDTH)
        for full_width, is_number in zip(_column_widths(rows), numeric, strict=True)
    ]
    kept = list(range(len(min_widths)))

    def with_gaps() -> list[int | None]:
        indexes = (index if index in kept else None for index in range(len(min_widths)))
        return [index for index, _ in groupby(indexes)]

    def needed_width() -> int:
        return _table_width([len(_ELLIPSIS) if index is None else min_widths[index] for index in with_gaps()])

    # Leading columns that never change, such as a model's name, say the least and are hidden first. The columns that
    # matter most come right after them, so such a table then loses its last columns. Any other loses its middle.
    n_constant = _count_leading_constant_columns(rows)
    while len(kept) > 2 and needed_width() > width:
        if kept[0] < n_constant:
            del kept[0]
        elif n_constant:
            del kept[-1]
        else:
            del kept[(len(kept) - 1) // 2]
    return with_gaps()


def _count_leading_constant_columns(rows: TextTable) -> int:
    for index, (_, *values) in enumerate(_transpose(rows)):
        if len(values) < 2 or len(set(values)) > 1:
            return index
    return len(rows[0])


def _footer(excerpt: Excerpt, n_hidden_columns: int) -> Iterator[str]:
    hidden = [how_many(n, noun) for n, noun in ((excerpt.hidden, "row"), (n_hidden_columns, "column")) if n]
    if hidden:
        yield f"{how_many(excerpt.total, 'row')}; {' and '.join(hidden)} hidden (--format csv shows all)"
    elif excerpt.total == 0 or excerpt.total >= _MIN_ROWS_FOR_COUNT:
        yield how_many(excerpt.total, "row")


def _format_row(row: TextRow) -> list[str]:
    return ["NULL" if cell is None else escape_controls(cell).replace("\n", "\\n") for cell in row]


def _shorten_fractions(cells: list[str], numeric: Sequence[bool]) -> list[str]:
    for index, is_number in enumerate(numeric):
        if is_number and _LONG_FRACTION.fullmatch(cells[index]):
            number = float(cells[index])
            cells[index] = f"{number:.4f}" if 0.01 <= abs(number) < 1e12 else f"{number:.4g}"
    return cells


def _transpose(rows: TextTable) -> TextTable:
    return list(zip(*rows, strict=True))


def _column_widths(rows: TextTable) -> list[int]:
    return [max(1, *map(cell_len, column)) for column in _transpose(rows)]


def _table_width(column_widths: Sequence[int]) -> int:
    """Return the width of some columns together with their padding and borders."""
    return sum(column_widths) + 3 * len(column_widths) + 1


def _pad(cell: str, width: int, is_number: bool) -> str:
    cell_width = len(cell) if cell.isascii() else cell_len(cell)  # cell_len is slower
    padding = " " * (width - cell_width)
    return padding + cell if is_number else cell + padding
