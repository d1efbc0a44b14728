"""Results as tables in boxes. rich draws them; this decides what a screen has room for."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, takewhile

from rich.box import SQUARE
from rich.cells import cell_len

from inductdb.excerpt import Excerpt, TextRow
from inductdb.wording import how_many, visible

_NARROWEST = 14  # a column that would have to wrap more tightly is hidden instead
_FEW_ROWS = 6  # that are shown as columns if they are too wide
_ROWS_WORTH_COUNTING = 10
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}(e[+-]\d+)?")
_GAP = "…"

Grid = Sequence[Sequence[str]]


def boxed(excerpt: Excerpt, width: int) -> str:
    """A table that fits a screen. Long fractions are shortened, long text wraps, and the rest is hidden."""
    gap = [[_GAP] * len(excerpt.columns)] if excerpt.hidden else []
    values = [_shortened(_cells(row), excerpt.numeric) for row in (*excerpt.first, *gap, *excerpt.last)]
    rows = [_cells(excerpt.columns), *values]
    if _reads_better_upright(rows, width):
        return _drawn(_transposed(rows), [False] * len(rows), width, headed=False)
    places = _shown_columns(rows, excerpt.numeric, width)
    shown = [[_GAP if place is None else row[place] for place in places] for row in rows]
    numeric = [place is not None and excerpt.numeric[place] for place in places]
    hidden_columns = len(set(range(len(excerpt.columns))).difference(places))
    return "\n".join([_drawn(shown, numeric, width, headed=True), *_footer(excerpt, hidden_columns)])


def streamed(columns: Sequence[str], numeric: Sequence[bool], batches: Iterator[Sequence[TextRow]]) -> Iterator[str]:
    """A table of any length, in full. rich's Table holds every row, so here the first batch sets the widths."""
    heading, first = _cells(columns), [_cells(row) for row in next(batches, ())]
    widths = _widths([heading, *first])
    spans = [each + 2 for each in widths]

    def line(row: Sequence[str]) -> str:
        return f"│ {' │ '.join(map(_padded, row, widths, numeric))} │"

    yield from (SQUARE.get_top(spans), line(heading), SQUARE.get_row(spans, "head"))
    yield from map(line, chain(first, (_cells(row) for batch in batches for row in batch)))
    yield SQUARE.get_bottom(spans)


def _drawn(rows: Grid, numeric: Sequence[bool], width: int, *, headed: bool) -> str:
    # Imported here, since a script that prints into a pipe never needs them.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SQUARE, show_header=headed)
    for name, is_number in zip(rows[0], numeric, strict=True):
        table.add_column(Text(name), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold")
    for row in rows[1:] if headed else rows:
        table.add_row(*map(Text, row))
    page = io.StringIO()
    Console(file=page, width=width, color_system=None, force_terminal=False, force_jupyter=False).print(table)
    return page.getvalue().rstrip("\n")


def _reads_better_upright(rows: Grid, width: int) -> bool:
    """Whether a result is too wide, and has so few rows that they fit as columns."""
    heading, *values = rows
    if len(heading) <= 2 or _span(_widths(rows)) <= width:
        return False
    return len(values) == 1 or (0 < len(values) <= _FEW_ROWS and _span(_widths(_transposed(rows))) <= width)


def _shown_columns(rows: Grid, numeric: Sequence[bool], width: int) -> list[int | None]:
    """As many columns as fit. None stands for each run of hidden ones."""
    least = [
        each if is_number else min(each, _NARROWEST) for each, is_number in zip(_widths(rows), numeric, strict=True)
    ]
    kept = list(range(len(least)))

    def shown() -> list[int | None]:
        places = (place if place in kept else None for place in range(len(least)))
        return [place for place, _ in groupby(places)]

    # Opening columns that never change, such as a model's name, say least. What matters most follows them.
    labels = len(list(takewhile(lambda column: len(set(column[1:])) == 1 < len(column) - 1, _transposed(rows))))
    while len(kept) > 2 and _span([len(_GAP) if place is None else least[place] for place in shown()]) > width:
        del kept[0 if kept[0] < labels else -1 if labels else (len(kept) - 1) // 2]
    return shown()


def _footer(excerpt: Excerpt, hidden_columns: int) -> Iterator[str]:
    hidden = [how_many(n, noun) for n, noun in ((excerpt.hidden, "row"), (hidden_columns, "column")) if n]
    if hidden:
        yield f"{how_many(excerpt.total, 'row')}; {' and '.join(hidden)} hidden (--format csv shows all)"
    elif not 0 < excerpt.total < _ROWS_WORTH_COUNTING:
        yield how_many(excerpt.total, "row")


def _cells(row: TextRow) -> list[str]:
    return ["NULL" if cell is None else visible(cell).replace("\n", "\\n") for cell in row]


def _shortened(cells: list[str], numeric: Sequence[bool]) -> list[str]:
    for place, is_number in enumerate(numeric):
        if is_number and _LONG_FRACTION.fullmatch(cells[place]):
            number = float(cells[place])
            cells[place] = f"{number:.4f}" if 0.01 <= abs(number) < 1e12 else f"{number:.4g}"
    return cells


def _transposed(rows: Grid) -> Grid:
    return list(zip(*rows, strict=True))


def _widths(rows: Grid) -> list[int]:
    return [max(1, *map(cell_len, column)) for column in _transposed(rows)]


def _span(widths: Sequence[int]) -> int:
    """The width of columns with their margins and borders."""
    return sum(widths) + 3 * len(widths) + 1


def _padded(cell: str, width: int, is_number: bool) -> str:
    padding = " " * (width - (len(cell) if cell.isascii() else cell_len(cell)))
    return padding + cell if is_number else cell + padding
