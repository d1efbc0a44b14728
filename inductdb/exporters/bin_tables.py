"""Writes a scorecard as the classic table of bins: as rows, as text for people, or as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from inductdb.models import Scorecard, condition_text
from inductdb.models.card_bins import Bin
from inductdb.models.layout import condition_phrases
from inductdb.sql_text import identifier, literal

NOTATION = "bins"
COLUMNS = {"attribute": "VARCHAR", "bin": "VARCHAR", "points": "DOUBLE", "rows": "BIGINT", "actual": "DOUBLE"}
_BIN_WIDTH = 44  # a longer condition is continued on the next line
_ACTUAL_DIGITS = 4


class TableRow(NamedTuple):
    attribute: str | None
    bin: str
    points: float
    rows: int | None
    actual: float | None


def table_rows(card: Scorecard) -> list[TableRow]:
    """Return START and then the bins. `rows` and `actual` are None where they were not counted, or are withheld."""
    start = card.lines[0]
    counts = {text: (n_rows, mean) for text, n_rows, mean in card.bin_counts}

    def row(attribute: str | None, text: str, points: float, counted: tuple[int, float] | None) -> TableRow:
        n_rows, mean = counted or (None, None)
        return TableRow(attribute, text, points, n_rows, mean if n_rows else None)

    rows = [row("START", condition_text(()), start.points, start.counts[:2] if start.counts else None)]
    for bin_ in card.bins:
        rows.append(
            row(", ".join(bin_.columns) or None, bin_.text, bin_.points, counts.get(condition_text(bin_.tests)))
        )
    return rows


def opening_lines(card: Scorecard) -> list[str]:
    """Return the lines of a card's text that come before START, and so are not in its table."""
    requires = [f"REQUIRES ({', '.join(map(identifier, card.required))})"] if card.required else []
    return [*requires, *card.form.opening]


def as_text(card: Scorecard) -> str:
    """Return the table with borders, between the lines of the card that say how its total is read."""
    from inductdb.exporters.tables import stream_table  # this loads rich, which few statements need

    lines: list[list[str]] = []
    for row, bin_ in zip(table_rows(card), (None, *card.bins), strict=True):
        first, *continued = _wrap(bin_) if bin_ and bin_.tests and not bin_.slope else [row.bin]
        n_rows = "NULL" if row.rows is None else f"{row.rows:,}"
        actual = literal(None if row.actual is None else float(f"{row.actual:.{_ACTUAL_DIGITS}g}"))
        lines.append([row.attribute or "", first, literal(row.points), n_rows, actual])
        lines += [["", text, "", "", ""] for text in continued]
    table = stream_table(list(COLUMNS), [sql_type != "VARCHAR" for sql_type in COLUMNS.values()], iter([lines]))
    notes = ["-- The points are factors: multiply them."] if card.form.multiplies else []
    return "\n".join([*notes, *opening_lines(card), *table, *card.form.closing])


def as_csv(card: Scorecard) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *table_rows(card)])
    return text.getvalue()


def _wrap(bin_: Bin) -> Iterator[str]:
    line, *phrases = condition_phrases(bin_.tests, "")
    line = line.lstrip()
    for phrase in phrases:
        if len(line) + 1 + len(phrase) > _BIN_WIDTH:
            yield line
            line = " "
        line += f" {phrase}"
    yield line
