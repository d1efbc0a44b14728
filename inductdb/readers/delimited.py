"""CSV and its kin. The dialect and the layout come from the first rows; DuckDB reads the rest."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.layout import ROWS_EXAMINED, layout_of, usual_width
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import looks_typed
from inductdb.storage.engine import SqlError
from inductdb.wording import how_many

_DELIMITERS = ("\t", ";", "|", ",")  # a comma is likeliest to be a part of a value, so it loses ties
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_QUOTED = r'"(?:[^"]|"")*+"'
_CHARACTERS_EXAMINED = 4_000_000


def table(reading: Reading, text: str) -> str:
    reading.allow("header", "delimiter", "missing", "skip", "encoding", "decimal", "dateformat")
    delimiter, skipped = reading.options.delimiter, reading.options.skip or 0
    if hint := _EXCEL_HINT.match(text):
        delimiter, skipped = delimiter or hint[1], max(skipped, 1)
    text = _after_lines(text, skipped)
    if delimiter is None:
        delimiter = _likeliest_delimiter(text[:_CHARACTERS_EXAMINED], reading.suffix)
        if delimiter != ("\t" if reading.suffix == ".tsv" else ","):
            reading.assume(f"cells are separated by {delimiter!r}", "delimiter = '...'")
    text = _unpadded(text, delimiter)
    first_rows = list(islice(_rows(text[:_CHARACTERS_EXAMINED], delimiter, skipped), ROWS_EXAMINED))
    layout = layout_of([cells for _, cells in first_rows], reading)
    start = first_rows[layout.first_row][0] if layout.first_row < len(first_rows) else skipped + text.count("\n") + 2
    names = layout.names
    while len(names) > usual_width([cells for _, cells in first_rows[layout.first_row :]]) > 0 and not names[-1]:
        names.pop()
    body = _after_lines(text, start - 1 - skipped)
    try:
        cells = reading.cells(body, len(names), delimiter)
    except SqlError:
        # DuckDB takes no stray quote and no short row of empty cells, and counts rows rather than lines.
        cells = reading.cells_of(_checked_rows(body, delimiter, len(names), start - 1), len(names))
    return typed_table(reading, cells, [Column(name) for name in names], delimiter)


def _after_lines(text: str, count: int) -> str:
    parts = text.split("\n", count)
    return parts[-1] if len(parts) > count else ""


def _rows(text: str, delimiter: str, lines_before: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its trimmed cells."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ")
    line = 1
    for cells in reader:
        yield lines_before + line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def _likeliest_delimiter(text: str, suffix: str) -> str:
    merits = {delimiter: _merit(text, delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    if merits[best][0]:
        return best
    return " " if suffix not in (".csv", ".tsv") and _merit(text, " ")[0] == 1 else _absent_delimiter(text)


def _merit(text: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that a delimiter parts alike, and how many cells it gives them."""
    rows = [cells for _, cells in islice(_rows(_unpadded(text, delimiter), delimiter), 200) if any(cells)]
    width = usual_width([cells for cells in rows if len(cells) > 1])
    regular = [cells for cells in rows if len(cells) == width]
    if not regular or 2 * len(regular) < len(rows):
        return 0, 0
    if delimiter != ",":
        return len(regular) / len(rows), 2 * width  # so that decimal commas cannot outnumber it
    one_column_of_fractions = width == 2 and len(rows[0]) == 1 and looks_typed(",".join(regular[0]))
    return (0, 0) if one_column_of_fractions else (len(regular) / len(rows), width)


def _absent_delimiter(text: str) -> str:
    """For a file that no delimiter parts evenly: the one in its first line, else one that splits nothing."""
    first = text.lstrip().partition("\n")[0]
    found = [each for each in _DELIMITERS if each in first]
    return max(found, key=first.count) if found else ";" if "," in text and ";" not in text else ","


def _unpadded(text: str, delimiter: str) -> str:
    """The text without blanks around quoted cells, and with single spaces if spaces part the cells."""
    if delimiter == " ":
        spaced = re.sub(rf"({_QUOTED})|[ \t]+", lambda match: match[1] or " ", text)
        return re.sub(r"(?m)^ | $", "", spaced)
    if ' "' not in text and '" ' not in text:
        return text
    edge = re.escape(delimiter) + r"\n"
    return re.sub(rf"(?<![^{edge}]) *+({_QUOTED}) *+(?![^{edge}])", r"\1", text)


def _checked_rows(text: str, delimiter: str, width: int, lines_before: int) -> Iterator[list[str]]:
    _require_closed_quotes(text, delimiter, lines_before)
    for line, cells in _rows(text, delimiter, lines_before):
        if any(cells) and (len(cells) < width or any(cells[width:])):
            excerpt = literal(delimiter.join(cells)[:60])
            raise Error(f"line {line} has {how_many(len(cells), 'cell')}, where the table has {width}: {excerpt}")
        if any(cells):
            yield cells[:width]


def _require_closed_quotes(text: str, delimiter: str, lines_before: int) -> None:
    """A quote that opens a cell and is not closed at a cell's end would swallow the rows after it."""
    edge = re.escape(delimiter) + r"\n"
    for cell in re.finditer(rf'(?<![^{edge}])(?:{_QUOTED}(?![^{edge}])|"[^"\n]*"|(?P<open>"))', text):
        if cell["open"]:
            line = lines_before + text.count("\n", 0, cell.start()) + 1
            raise Error(f"line {line} opens a quote that is never closed")
