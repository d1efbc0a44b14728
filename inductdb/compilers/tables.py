"""Results as tables in boxes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from textwrap import wrap

from rich.cells import cell_len, chop_cells

from inductdb.excerpt import Excerpt, TextRow
from inductdb.wording import counted, visible

_NARROWEST = 14  # a column that would have to wrap more tightly is hidden instead
_FEW_ROWS = 6  # that are shown as columns if they are too wide
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}(e[+-]\d+)?")


def boxed(excerpt: Excerpt, width: int) -> Iterator[str]:
    """A table that fits a screen. Long fractions are shortened, long text wraps, and the rest is hidden."""
    gap = [["…"] * len(excerpt.columns)] if excerpt.hidden else []
    rows = [_cells(row, excerpt.numeric) for row in (excerpt.columns, *excerpt.first, *gap, *excerpt.last)]
    natural = _widths(rows)
    upright = list(zip(*rows, strict=True))
    turns = excerpt.total == 1 or (0 < excerpt.total <= _FEW_ROWS and _span(_widths(upright)) <= width)
    if turns and len(natural) > 2 and _span(natural) > width:
        yield from _box(upright, _fitted(_widths(upright), width), [False] * len(rows), headed=False)
        return
    least = [each if numeric else min(each, _NARROWEST) for each, numeric in zip(natural, excerpt.numeric, strict=True)]
    kept = list(range(len(natural)))
    while len(kept) > 2 and _span([least[i] for i in kept]) + 4 * (len(kept) < len(natural)) > width:
        del kept[(len(kept) - 1) // 2]
    places: list[int | None] = [*kept]
    if len(kept) < len(natural):
        places.insert(next(at for at, column in enumerate(kept) if at != column), None)
    rows = [["…" if i is None else row[i] for i in places] for row in rows]
    numeric = [i is not None and excerpt.numeric[i] for i in places]
    yield from _box(rows, _fitted(_widths(rows), width, numeric), numeric)
    hidden = [counted(n, noun) for n, noun in ((excerpt.hidden, "row"), (len(natural) - len(kept), "column")) if n]
    if hidden:
        yield f"{counted(excerpt.total, 'row')}; {' and '.join(hidden)} hidden (--format csv shows all)"
    elif not excerpt.total or excerpt.total >= 10:
        yield counted(excerpt.total, "row")


def streamed(columns: Sequence[str], numeric: Sequence[bool], batches: Iterator[Sequence[TextRow]]) -> Iterator[str]:
    """A table of any length, in full. The first batch sets the widths."""
    first = [_cells(row) for row in (columns, *next(batches, ()))]
    later = (_cells(row) for batch in batches for row in batch)
    return _box(chain(first, later), _widths(first), numeric, wrapping=False)


def _cells(row: TextRow, shortened: Sequence[bool] = ()) -> list[str]:
    cells = ["NULL" if cell is None else visible(cell).replace("\n", "\\n") for cell in row]
    for place, numeric in enumerate(shortened):
        if numeric and _LONG_FRACTION.fullmatch(cells[place]):
            number = float(cells[place])
            cells[place] = f"{number:.4f}" if 0.01 <= abs(number) < 1e12 else f"{number:.4g}"
    return cells


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(1, *map(cell_len, column)) for column in zip(*rows, strict=True)]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + 3 * len(widths) + 1


def _fitted(widths: list[int], width: int, fixed: Sequence[bool] = ()) -> list[int]:
    def capped(cap: int) -> list[int]:
        return [each if rigid else min(each, cap) for each, rigid in zip_longest(widths, fixed, fillvalue=False)]

    return capped(next((cap for cap in range(width, 2, -1) if _span(capped(cap)) <= width), 2))


def _box(
    rows: Iterable[Sequence[str]],
    widths: list[int],
    numeric: Sequence[bool],
    headed: bool = True,
    wrapping: bool = True,
) -> Iterator[str]:
    def rule(left: str, middle: str, right: str) -> str:
        return left + middle.join("─" * (each + 2) for each in widths) + right

    yield rule("┌", "┬", "┐")
    for number, row in enumerate(rows):
        for line in zip_longest(*map(_lines, row, widths), fillvalue="") if wrapping else [row]:
            padded = (_padded(*each) for each in zip(line, widths, numeric, strict=True))
            yield f"│ {' │ '.join(padded)} │"
        if headed and number == 0:
            yield rule("├", "┼", "┤")
    yield rule("└", "┴", "┘")


def _lines(cell: str, width: int) -> list[str]:
    return (
        [cell] if cell_len(cell) <= width else [part for line in wrap(cell, width) for part in chop_cells(line, width)]
    )


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - (len(cell) if cell.isascii() else cell_len(cell)))
    return padding + cell if right else cell + padding
