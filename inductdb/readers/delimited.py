"""CSV and its kin. The dialect and the layout come from the first lines; DuckDB reads the rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.decoding import lines_of
from inductdb.readers.ending import last_rows, without_footer
from inductdb.readers.layout import ROWS_EXAMINED, Cells, layout_of, repeatable, usual_width
from inductdb.readers.reading import TYPING, Reading
from inductdb.readers.spellings import BLANKS, looks_typed
from inductdb.storage.engine import Row
from inductdb.wording import how_many, listed

Layout = Callable[[Sequence[Cells], Reading], tuple[int, int, list[Column]]]  # first row, width, columns
_DELIMITERS = ("\t", ";", "|", ",")  # a comma is likeliest to be a part of a value, so it loses ties
_QUOTED = r'"(?:[^"]|"")*+"'
_ROWS_IN_HEAD = 1000
_NAMES_COMPARED = 20
_MAX_LINES = 100  # that are joined, since a lone quote may be an inch mark


def plain_layout(rows: Sequence[Cells], reading: Reading) -> tuple[int, int, list[Column]]:
    start, names = layout_of(rows, reading)
    while len(names) > usual_width(rows[start:]) > 0 and not names[-1]:
        names.pop()
    if len(names) > 1 and all(len(row) == len(names) + 1 and row[-1] for row in rows[start : start + 3] or [[]]):
        reading.assume("the header is one cell short, so the first column is taken as the rows' names")
        names.insert(0, "")
    return start, len(names), [Column(*each) for each in enumerate(names)]


def table(reading: Reading, path: Path, layout: Layout = plain_layout) -> str:
    reading.allow("header", "delimiter", "skip", "footer", "encoding", "escape", "bad_rows", *TYPING)
    delimiter, skipped, escape = reading.options.delimiter, reading.options.skip or 0, reading.options.escape
    if hint := re.fullmatch(r'"?sep=(.)"?\n', next(lines_of(path), "")):
        delimiter, skipped = delimiter or hint[1], max(skipped, 1)
    head = _head(path, skipped)
    if delimiter is None:
        delimiter = _likeliest_delimiter(head, reading.suffix)
        if delimiter != ("\t" if reading.suffix in (".tsv", ".tab") else ","):
            reading.assume(f"cells are separated by {delimiter!r}", "delimiter = '...'")
    edge = re.escape(delimiter) + r"\n"
    quotings = {
        bool(cell[1]) for cell in re.finditer(rf'(?<![^{edge}]) *(?:({_QUOTED}) *(?![^{edge}])|"[^"\n]*")', head)
    }
    if escape is None and quotings == {False} and '\\"' not in head:
        escape = ""
        reading.assume("no cell stands in quotes, so quotes are kept as text", "escape = '\"'")
    dialect = {"delim": delimiter, "quote": "" if escape == "" else '"', "escape": '"' if escape is None else escape}
    faults = r" +$" if escape == "" else rf'  +"| +$|{_half_quoted(edge)}'

    def is_untidy(text: str) -> bool:
        unquoted = re.sub(rf"(?<![^{edge}]){_QUOTED}(?![^{edge}])", "q", text)
        return bool(re.search(rf"(?<![^{edge}])({faults})", unquoted))

    tidy = _tidied(reading, path, dialect, skipped, is_padded=is_untidy(head))
    first_rows = _first_rows(reading, tidy, skipped, dialect)
    start, width, columns = layout(first_rows, reading)
    is_no_header = "".join(f" AND {_differs_from(row)}" for row in repeatable(first_rows[:start], width))

    def cells(**settings: str | int) -> str:
        rows = reading.csv_cells(tidy, width, skip=skipped + start, **dialect, **settings)
        first, whole = (f"regexp_matches({each}, '[^{BLANKS}]')" for each in ("c0", "concat(*COLUMNS(*))"))
        return f"(FROM {rows} WHERE if({first}, TRUE, {whole}){is_no_header})"

    last, bad = _last_and_bad_rows(reading, cells)
    if any(is_untidy(text.rstrip("\r\n")) for _, text, _ in bad):
        tidy = _tidied(reading, path, dialect, skipped, is_padded=True)
        last, bad = _last_and_bad_rows(reading, cells)
    _refuse_or_list(reading, tidy, [each for each in bad if each[1].strip(f'{delimiter}" \t\r\n')], width)
    return typed_table(reading, without_footer(reading, cells(ignore_errors=True), last), columns, delimiter=delimiter)


def _differs_from(header: Cells) -> str:
    """SQL that is false for a repeat of a header, which may keep its file's byte order mark."""
    named = [(place, name) for place, name in enumerate(header) if name][:_NAMES_COMPARED]
    contains = f"contains(c{named[0][0]}, {literal(named[0][1])})"
    padding = literal(BLANKS + '\ufeff"')
    equals = " AND ".join(f"trim(c{place}, {padding}) = trim({literal(name)}, {padding})" for place, name in named)
    return f"if({contains}, ({equals}) IS NOT TRUE, TRUE)"  # trimming is slow, so few rows get that far


def _likeliest_delimiter(head: str, suffix: str) -> str:
    """The one that parts most lines alike. Failing that, the one in the first line, or one that splits nothing."""
    lines = [line for line in re.sub(rf"(?<![^\s,;|]){_QUOTED}", "q", head).split("\n") if line.strip()][:ROWS_EXAMINED]

    def merit(delimiter: str) -> tuple[float, int]:
        rows = [line.split(delimiter.strip(" ") or None) for line in lines]
        width = usual_width([row for row in rows if len(row) > 1])
        regular = [row for row in rows if len(row) == width]
        if (
            not regular
            or 2 * len(regular) < len(rows)
            or (len(rows[0]) == 1 and looks_typed(delimiter.join(regular[0])))
        ):
            return 0, 0
        return len(regular) / len(rows), width * (1 if delimiter == "," else 2)  # so that decimal commas cannot win

    if merit(best := max(_DELIMITERS, key=merit))[0]:
        return best
    if suffix not in (".csv", ".tsv") and merit(" ")[0] == 1:
        return " "
    best = max(_DELIMITERS, key="".join(lines[:1]).count)
    return best if best in "".join(lines[:1]) else ";" if "," in head and ";" not in head else ","


def _tidied(reading: Reading, path: Path, dialect: dict[str, str], skipped: int, *, is_padded: bool) -> Path:
    """The file itself, unless DuckDB would trip on it: at runs of blanks, or at what stands around the table."""
    delimiter, is_quoted = dialect["delim"], bool(dialect["quote"])
    is_quote_skipped = any('"' in line for line in islice(lines_of(path), skipped))
    if not (is_padded or delimiter == " " or reading.options.footer or is_quote_skipped):
        return path
    edge = re.escape(delimiter) + r"\n"

    def bare(match: re.Match[str]) -> str:
        if match[2] and is_quoted:
            return '"' + match[2].replace('"', '""') + '"'
        return match[1] or match[2] or ""

    def tidy(row: str) -> str:
        if delimiter == " ":
            return re.sub(r"(?m)^ | $", "", re.sub(rf"({_QUOTED})|[ \t]+", lambda match: match[1] or " ", row))
        cell = rf"(?<![^{edge}]) *+(?:({_QUOTED}) *(?![^{edge}])|({_half_quoted(edge)})|(?=\n|\Z))"
        return re.sub(cell, bare, row) if is_padded else row

    end = max((number for number, line in enumerate(lines_of(path), 1) if line.strip()), default=0)
    lines = islice(lines_of(path), skipped, max(end - (reading.options.footer or 0), 0))
    return reading.staged(chain(["\n" * skipped], map(tidy, _rows(lines))))


def _half_quoted(edge: str) -> str:
    """A cell such as "Big" pipe, which some programs write without further quotes."""
    return rf'"[^"\\{edge}]+" *[^ "{edge}][^"{edge}]*(?![^{edge}])'


def _rows(lines: Iterator[str]) -> Iterator[str]:
    """Lines, joined where a quoted cell runs over several."""
    for line in lines:
        row, is_open = [line], line.count('"') % 2
        while is_open and len(row) < _MAX_LINES and (more := next(lines, "")):
            row.append(more)
            is_open ^= more.count('"') % 2
        yield "".join(row)


def _head(path: Path, skipped: int) -> str:
    return "".join(islice(_rows(islice(lines_of(path), skipped, None)), _ROWS_IN_HEAD))


def _first_rows(reading: Reading, path: Path, skipped: int, dialect: dict[str, str]) -> list[Cells]:
    """The trimmed cells of the first rows, however many each has. A space keeps DuckDB from dropping a blank line."""
    head = re.sub(r"(?m)^\n", " \n", _head(path, skipped))
    unquoted = re.sub(rf"(?<![^\s{re.escape(dialect['delim'])}]){_QUOTED}", "", head) if dialect["quote"] else head
    width = 1 + max(line.count(dialect["delim"]) for line in unquoted.split("\n"))
    lenient: dict[str, str | int] = {"null_padding": True, "nullstr": "\r", "strict_mode": False, "parallel": False}
    rows = reading.engine.run(
        f"FROM {reading.csv_cells(reading.staged([head]), width, **dialect, **lenient)} LIMIT {ROWS_EXAMINED}"
    )
    return [[cell.removeprefix("\ufeff").strip() for cell in row if cell is not None] for row in rows]


def _last_and_bad_rows(reading: Reading, cells: Callable[..., str]) -> tuple[list[Row], list[Row]]:
    engine, rejects = reading.engine, reading.engine.scratch_name()
    try:
        last = last_rows(reading, cells(rejects_table=rejects, rejects_scan=f"{rejects}_scan"))
        return last, engine.run(f"SELECT DISTINCT ON (line) line, csv_line, error_type FROM {rejects} ORDER BY line")
    finally:
        engine.run(f"DROP TABLE IF EXISTS temp.{rejects}; DROP TABLE IF EXISTS temp.{rejects}_scan")


def _refuse_or_list(reading: Reading, path: Path, bad_rows: list[Row], width: int) -> None:
    lines, skipped = enumerate(lines_of(path), 1), []
    for row, text, fault in bad_rows:
        first = re.split("[\r\n]", text.strip("\r\n"))[0]
        # DuckDB counts rows, of which one may take several lines.
        number = next((number for number, line in lines if number >= row and line.startswith(first[:20])), row)
        if fault not in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
            cause = "is too long" if "SIZE" in fault else "opens a quote that is not closed at the end of a cell"
            remedy = "IMPORT it WITH (escape = '\\') if that marks a quote inside quotes, or '' if nothing is quoted"
            raise Error(f"line {number} {cause}: {literal(first[:60])}; {remedy}")
        if reading.options.bad_rows != "skip":
            raise Error(
                f"line {number} has {'fewer' if 'MISSING' in fault else 'more'} cells than the table's {width}: "
                f"{literal(first[:60])}; IMPORT it WITH (bad_rows = skip), or (footer = n) to drop the last n lines"
            )
        skipped.append(number)
    if skipped:
        reading.assume(
            f"skipped {how_many(len(skipped), 'row')} with too few or too many cells: line {listed(skipped)}"
        )
