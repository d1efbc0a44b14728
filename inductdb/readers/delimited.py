"""Reads CSV and other delimited text. The dialect and the header come from the first lines; DuckDB reads the rows.

In the regular expressions here, `boundary` is the characters that end a cell: the delimiter and the line feed. So
`(?<![^boundary])` matches where a cell starts, and `(?![^boundary])` where one ends.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.readers.columns import FileColumn, build_typed_relation
from inductdb.readers.context import ReadContext
from inductdb.readers.decoding import read_lines
from inductdb.readers.footer import drop_footer, read_last_rows
from inductdb.readers.header import ROWS_EXAMINED, Cells, find_header, recognizable_headers, usual_width
from inductdb.readers.options import TYPE_OPTIONS
from inductdb.readers.value_formats import BLANKS, looks_typed
from inductdb.sql_text import literal
from inductdb.storage.engine import Row
from inductdb.wording import how_many, listed

_DELIMITERS = ("\t", ";", "|", ",")  # a comma is the likeliest to be part of a value, so it comes last and loses ties
_QUOTED = r'"(?:[^"]|"")*+"'
_ROWS_IN_HEAD = 1000
_MAX_NAMES_COMPARED = 20
_MAX_LINES_IN_ROW = 100  # a lone quote may be an inch mark, which must not join the rest of the file into one row


class TableLayout(NamedTuple):
    first_data_row: int
    width: int  # the number of cells in a row
    columns: list[FileColumn]


LayoutFinder = Callable[[Sequence[Cells], ReadContext], TableLayout]
CsvDialect = dict[str, str]  # the arguments delim, quote and escape of DuckDB's read_csv


def find_plain_layout(rows: Sequence[Cells], context: ReadContext) -> TableLayout:
    """Return the layout of an ordinary CSV file, given its first rows."""
    start, names = find_header(rows, context)
    # The header may end in more delimiters than the rows do.
    data_width = usual_width(rows[start:])
    while len(names) > data_width > 0 and not names[-1]:
        names.pop()
    first_data = rows[start : start + 3]
    if len(names) > 1 and first_data and all(len(row) == len(names) + 1 and row[-1] for row in first_data):
        context.report_guess("the header is one cell short, so the first column is taken as the rows' names")
        names.insert(0, "")
    return TableLayout(start, len(names), [FileColumn(index, name) for index, name in enumerate(names)])


def read_delimited(context: ReadContext, path: Path, find_layout: LayoutFinder = find_plain_layout) -> str:
    """Return the typed relation of a delimited file, which must be in UTF-8 already."""
    context.allow_options("header", "delimiter", "skip", "footer", "encoding", "escape", "bad_rows", *TYPE_OPTIONS)
    delimiter, n_skipped = context.options.delimiter, context.options.skip or 0
    if excel_hint := re.fullmatch(r'"?sep=(.)"?\n', next(read_lines(path), "")):
        delimiter, n_skipped = delimiter or excel_hint[1], max(n_skipped, 1)
    head = _read_head(path, n_skipped)
    if delimiter is None:
        delimiter = _guess_delimiter(head, context.suffix)
        if delimiter != ("\t" if context.suffix in (".tsv", ".tab") else ","):
            context.report_guess(f"cells are separated by {delimiter!r}", "delimiter = '...'")
    dialect = _guess_dialect(context, head, delimiter)

    clean_path = _clean_file(context, path, dialect, n_skipped, repair_cells=_needs_repair(head, dialect))
    first_rows = _parse_first_rows(context, clean_path, n_skipped, dialect)
    start, width, columns = find_layout(first_rows, context)
    headers = recognizable_headers(first_rows[:start], width)
    is_data = " AND ".join([_is_not_blank_sql(), *map(_differs_from_header_sql, headers)])

    def cells(**settings: str | int) -> str:
        rows = context.cells_from_csv(clean_path, width, skip=n_skipped + start, **dialect, **settings)
        return f"(FROM {rows} WHERE {is_data})"

    last_rows, bad_rows = _read_last_and_bad_rows(context, cells)
    # The first cell that needs repair may come after the head.
    if any(_needs_repair(text.rstrip("\r\n"), dialect) for _, text, _ in bad_rows):
        clean_path = _clean_file(context, path, dialect, n_skipped, repair_cells=True)
        last_rows, bad_rows = _read_last_and_bad_rows(context, cells)
    padding = f'{delimiter}" \t\r\n'
    bad_rows = [(number, text, fault) for number, text, fault in bad_rows if text.strip(padding)]
    _report_bad_rows(context, clean_path, bad_rows, width)

    body = drop_footer(context, cells(ignore_errors=True), last_rows)
    return build_typed_relation(context, body, columns, delimiter=delimiter)


def _is_not_blank_sql() -> str:
    """Return SQL that is true for a row that holds anything but blanks. The first cell usually settles it."""
    in_first_cell, in_any_cell = (f"regexp_matches({text}, '[^{BLANKS}]')" for text in ("c0", "concat(*COLUMNS(*))"))
    return f"if({in_first_cell}, TRUE, {in_any_cell})"


def _differs_from_header_sql(header: Cells) -> str:
    """Return SQL that is false for a repeat of the header. In joined files, a repeat may have a byte order mark."""
    named = [(index, name) for index, name in enumerate(header) if name][:_MAX_NAMES_COMPARED]
    first_index, first_name = named[0]
    contains = f"contains(c{first_index}, {literal(first_name)})"
    padding = literal(BLANKS + '\ufeff"')
    equals = " AND ".join(f"trim(c{index}, {padding}) = trim({literal(name)}, {padding})" for index, name in named)
    return f"if({contains}, ({equals}) IS NOT TRUE, TRUE)"  # trimming is slow, and this spares most rows


def _guess_delimiter(head: str, suffix: str) -> str:
    """Return the delimiter that splits the most lines into equally many cells.

    Failing that, return the commonest one in the first line or, for a file of one column, one that splits nothing.
    """
    masked = re.sub(rf"(?<![^\s,;|]){_QUOTED}", "q", head)  # a delimiter inside quotes does not count
    lines = [line for line in masked.split("\n") if line.strip()][:ROWS_EXAMINED]
    scores = {delimiter: _score_delimiter(delimiter, lines) for delimiter in _DELIMITERS}
    best = max(_DELIMITERS, key=scores.__getitem__)
    if scores[best][0] > 0:
        return best
    if suffix not in (".csv", ".tsv") and _score_delimiter(" ", lines)[0] == 1:
        return " "
    first_line = lines[0] if lines else ""
    commonest = max(_DELIMITERS, key=first_line.count)
    if commonest in first_line:
        return commonest
    return ";" if "," in head and ";" not in head else ","


def _score_delimiter(delimiter: str, lines: list[str]) -> tuple[float, int]:
    """Return the share of the lines that a delimiter splits into the usual number of cells, and a tie-breaker."""
    rows = [line.split() if delimiter == " " else line.split(delimiter) for line in lines]
    width = usual_width([row for row in rows if len(row) > 1])
    regular = [row for row in rows if len(row) == width]
    if not regular or 2 * len(regular) < len(rows):
        return 0, 0
    if len(rows[0]) == 1 and looks_typed(delimiter.join(regular[0])):  # one column of numbers such as 1,5
        return 0, 0
    # More columns win a tie. Those of a comma count half, so that decimal commas cannot win.
    return len(regular) / len(rows), width if delimiter == "," else 2 * width


def _guess_dialect(context: ReadContext, head: str, delimiter: str) -> CsvDialect:
    """Return the dialect. Quoting is turned off if cells start with a quote, but none is wholly in quotes."""
    escape, boundary = context.options.escape, _boundary(delimiter)
    if escape is None:
        starts_with_quote = rf'(?<![^{boundary}]) *(?:({_QUOTED}) *(?![^{boundary}])|"[^"\n]*")'
        is_wholly_quoted = [bool(cell[1]) for cell in re.finditer(starts_with_quote, head)]
        if is_wholly_quoted and not any(is_wholly_quoted) and '\\"' not in head:
            escape = ""
            context.report_guess("no cell stands in quotes, so quotes are kept as text", "escape = '\"'")
        else:
            escape = '"'
    return {"delim": delimiter, "quote": '"' if escape else "", "escape": escape}


def _boundary(delimiter: str) -> str:
    return re.escape(delimiter) + r"\n"


def _half_quoted(boundary: str) -> str:
    """Return a pattern for a cell such as `"Big" pipe`, which some programs write without further quotes."""
    return rf'"[^"\\{boundary}]+" *[^ "{boundary}][^"{boundary}]*(?![^{boundary}])'


def _needs_repair(text: str, dialect: CsvDialect) -> bool:
    """Return whether rows hold what DuckDB misreads: spaces before a quote or at the end, or a half-quoted cell."""
    boundary = _boundary(dialect["delim"])
    faults = rf'  +"| +$|{_half_quoted(boundary)}' if dialect["quote"] else r" +$"
    masked = re.sub(rf"(?<![^{boundary}]){_QUOTED}(?![^{boundary}])", "q", text)
    return bool(re.search(rf"(?<![^{boundary}])({faults})", masked))


def _clean_file(context: ReadContext, path: Path, dialect: CsvDialect, n_skipped: int, *, repair_cells: bool) -> Path:
    """Return the file itself if DuckDB can read it, and otherwise a cleaned copy with the same line numbers.

    In the copy, skipped lines are empty, a footer of the length that the user gave is gone, runs of spaces between
    cells are single spaces and, if `repair_cells` is set, the faults that `_needs_repair` finds are mended.
    """
    delimiter, n_footer_lines = dialect["delim"], context.options.footer or 0
    skips_a_quote = any('"' in line for line in islice(read_lines(path), n_skipped))
    if not (repair_cells or delimiter == " " or n_footer_lines or skips_a_quote):
        return path
    boundary = _boundary(delimiter)
    faulty_cell = rf"(?<![^{boundary}]) *+(?:({_QUOTED}) *(?![^{boundary}])|({_half_quoted(boundary)})|(?=\n|\Z))"

    def repair_cell(match: re.Match[str]) -> str:
        quoted, half_quoted = match[1], match[2]
        if half_quoted and dialect["quote"]:
            return '"' + half_quoted.replace('"', '""') + '"'
        return quoted or half_quoted or ""

    def clean_row(row: str) -> str:
        if delimiter == " ":
            single_spaced = re.sub(rf"({_QUOTED})|[ \t]+", lambda match: match[1] or " ", row)
            return re.sub(r"(?m)^ | $", "", single_spaced)
        return re.sub(faulty_cell, repair_cell, row) if repair_cells else row

    last_line = max((number for number, line in enumerate(read_lines(path), 1) if line.strip()), default=0)
    lines = islice(read_lines(path), n_skipped, max(last_line - n_footer_lines, 0))
    return context.write_scratch_file(chain(["\n" * n_skipped], map(clean_row, _join_quoted_lines(lines))))


def _join_quoted_lines(lines: Iterator[str]) -> Iterator[str]:
    """Yield the text of each row. That is one line, or several where a quoted cell holds line breaks."""
    for line in lines:
        row, n_quotes = [line], line.count('"')
        while n_quotes % 2 and len(row) < _MAX_LINES_IN_ROW and (next_line := next(lines, "")):
            row.append(next_line)
            n_quotes += next_line.count('"')
        yield "".join(row)


def _read_head(path: Path, n_skipped: int) -> str:
    """Return the text of the first rows below the skipped lines."""
    lines = islice(read_lines(path), n_skipped, None)
    return "".join(islice(_join_quoted_lines(lines), _ROWS_IN_HEAD))


def _parse_first_rows(context: ReadContext, path: Path, n_skipped: int, dialect: CsvDialect) -> list[Cells]:
    """Return the trimmed cells of the first rows, however many each row has."""
    head = re.sub(r"(?m)^\n", " \n", _read_head(path, n_skipped))  # the space keeps DuckDB from dropping a blank line
    delimiter = dialect["delim"]
    unquoted = re.sub(rf"(?<![^\s{re.escape(delimiter)}]){_QUOTED}", "", head) if dialect["quote"] else head
    max_width = 1 + max(line.count(delimiter) for line in unquoted.split("\n"))
    # No cell equals this nullstr, so NULL marks only the padding of a short row.
    lenient: dict[str, str | int] = {"null_padding": True, "nullstr": "\r", "strict_mode": False, "parallel": False}
    cells = context.cells_from_csv(context.write_scratch_file([head]), max_width, **dialect, **lenient)
    rows = context.engine.run(f"FROM {cells} LIMIT {ROWS_EXAMINED}")
    return [[cell.removeprefix("\ufeff").strip() for cell in row if cell is not None] for row in rows]


def _read_last_and_bad_rows(context: ReadContext, cells: Callable[..., str]) -> tuple[list[Row], list[Row]]:
    """Scan the file once, and return its last rows and the rows that DuckDB rejects, as (number, text, fault)."""
    engine, rejects = context.engine, context.engine.scratch_name()
    try:
        last_rows = read_last_rows(context, cells(rejects_table=rejects, rejects_scan=f"{rejects}_scan"))
        bad_rows = engine.run(f"SELECT DISTINCT ON (line) line, csv_line, error_type FROM {rejects} ORDER BY line")
        return last_rows, bad_rows
    finally:
        engine.run(f"DROP TABLE IF EXISTS temp.{rejects}; DROP TABLE IF EXISTS temp.{rejects}_scan")


def _report_bad_rows(context: ReadContext, path: Path, bad_rows: list[Row], width: int) -> None:
    """Raise an Error at the first bad row or, if the user has asked to skip such rows, list them in a notice."""
    lines, skipped = enumerate(read_lines(path), 1), []
    for row_number, text, fault in bad_rows:
        first_line = re.split("[\r\n]", text.strip("\r\n"))[0]
        # DuckDB counts rows, and a row may take several lines, so the line is searched for from there on.
        candidates = (number for number, line in lines if number >= row_number and line.startswith(first_line[:20]))
        line_number, excerpt = next(candidates, row_number), literal(first_line[:60])
        if fault not in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
            cause = "is too long" if "SIZE" in fault else "opens a quote that is not closed at the end of a cell"
            remedy = "IMPORT it WITH (escape = '\\') if that marks a quote inside quotes, or '' if nothing is quoted"
            raise Error(f"line {line_number} {cause}: {excerpt}; {remedy}")
        if context.options.bad_rows != "skip":
            raise Error(
                f"line {line_number} has {'fewer' if 'MISSING' in fault else 'more'} cells than the table's {width}: "
                f"{excerpt}; IMPORT it WITH (bad_rows = skip), or (footer = n) to drop the last n lines"
            )
        skipped.append(line_number)
    if skipped:
        context.report_guess(
            f"skipped {how_many(len(skipped), 'row')} with too few or too many cells: line {listed(skipped)}"
        )
