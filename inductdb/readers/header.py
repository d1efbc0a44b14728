"""Finds where a table starts among a file's first rows, and what its columns are named.

Above the data there may be a title, then a row of names, and then more rows of the header: units, the questions of a
survey, or names below the names of groups. These are told apart by comparing a row with the values below it. A cell
is called *typed* here if it looks like a number, a date or a boolean, and a *word* if it is neither that nor missing.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from inductdb.errors import Error
from inductdb.readers.context import ReadContext
from inductdb.readers.value_formats import MISSING_WORDS, looks_typed
from inductdb.sql_text import fold_case, literal
from inductdb.wording import how_many

Cells = Sequence[str]  # one row
ROWS_EXAMINED = 200
_MAX_TITLE_ROWS = 30
_MAX_HEADER_ROWS = 4
_MIN_TYPED_SHARE = 0.8  # a column of numbers may hold a few markers or notes
_MIN_ROWS_PER_CATEGORY = 4  # on average
_AMOUNT = re.compile(r"[-<>~$€£¥]+ ?\d.*|\d[^/]*")  # such as <5 or 3 kg, but not 1/s
_SURVEY_QUESTION = re.compile(r".*\w.*\?|\{\".*\}")  # or the JSON that survey tools put below the question
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|.*[%/°µ²³^$€£].*|in .*|[kmcdhgu]?(m|g|s|l|pa|w|wh|j|hz|v|a|mol|bar|cal|b)[23]?|[cfknt]"
    r"|(sec|min|h|hr|hour|day|week|month|year|yr|unit|count|point|deg|degree|lb|meter|metre|gram|dollar|euro)s?"
    r"|usd|eur|gbp|chf|pp[mb]|ft|in|oz|mph|rpm|bpm|mmhg|psi|pcs|percent"
)
_YEAR = re.compile(r"(19|20)\d\d")


def find_header(rows: Sequence[Cells], context: ReadContext) -> tuple[int, list[str]]:
    """Return the index of the first row of data, and the column names. A name is empty if the header gives none."""
    options = context.options
    non_empty = [index for index, row in enumerate(rows) if any(row)]
    if not non_empty:
        raise Error("it is empty")
    n_titles = _count_title_rows(rows, non_empty) if options.skip is None else 0
    if n_titles:
        title = literal(next(filter(None, rows[non_empty[0]]))[:40])
        context.report_guess(f"skipped {how_many(n_titles, 'row')} above the table as a title, {title}", "skip = 0")

    names, *body = (list(rows[index]) for index in non_empty[n_titles:])
    has_header = _guess_has_header(names, body, context) if options.header is None else options.header
    if not has_header:
        return non_empty[n_titles], [""] * len(names)

    n_header_rows = 1
    while options.header is None and n_header_rows < _MAX_HEADER_ROWS and _header_continues(names, body, context):
        row = body.pop(0)
        context.report_guess(f"{literal(', '.join(filter(None, row))[:60])} is a row of the header", "header = TRUE")
        if _has_groups(names, row):
            names = _merge_group_names(names, row)
        n_header_rows += 1
    return non_empty[n_titles + n_header_rows - 1] + 1, names


def recognizable_headers(rows_above: Sequence[Cells], width: int) -> list[Cells]:
    """Return the rows above a table that are distinctive enough to be dropped wherever they appear again."""
    return [row for row in rows_above if len(row) == width and len(set(row) - {""}) > 1]


def usual_width(rows: Sequence[Cells]) -> int:
    """Return the commonest number of cells in a non-empty row. The larger number wins a tie."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _count_title_rows(rows: Sequence[Cells], non_empty: list[int]) -> int:
    """Return the largest number of non-empty rows that look like a title and stand above a likely header."""
    n_filled = [sum(map(bool, rows[index])) for index in non_empty]
    width = usual_width(rows)
    for n_titles in range(min(len(non_empty) - 2, _MAX_TITLE_ROWS), 0, -1):
        above, index, below = non_empty[n_titles - 1 : n_titles + 2]
        header, n_names = rows[index], n_filled[n_titles]
        is_set_apart = index - above > 1 and below - index == 1  # by a blank line above it, and none below
        # A header leaves at most one column unnamed, unless it is set apart. It does not begin with a number or a date.
        min_names = 2 if is_set_apart else max(n_filled[n_titles:]) - 1
        if len(header) < width or looks_typed(header[0]) or n_names < min_names:
            continue
        if all(_could_be_title(rows[title], n_names, width, is_set_apart) for title in non_empty[:n_titles]):
            return n_titles
        if n_titles == 1 and is_set_apart and _words_above_typed_columns(header, rows[index + 1 :]):
            return n_titles
    return 0


def _could_be_title(row: Cells, n_names: int, width: int, is_set_apart: bool) -> bool:
    """Return whether a row fills fewer cells than the header, and is a lone cell, a short line or set apart."""
    filled = list(filter(None, row))
    if looks_typed(filled[0]) or len(filled) >= n_names:
        return False
    # Above two columns, a lone second cell is more likely a header with an unnamed index.
    is_lone_cell = len(filled) == 1 and (bool(row[0]) or n_names > 2)
    return is_lone_cell or len(row) < width - 1 or is_set_apart


def _with_values_below(row: Cells, body: Sequence[Cells]) -> list[tuple[str, list[str]]]:
    """Return each cell of a row with the values below it that are not missing."""
    return [
        (cell, [below[index] for below in body if index < len(below) and below[index].lower() not in MISSING_WORDS])
        for index, cell in enumerate(row)
    ]


def _is_typed_column(values: list[str]) -> bool:
    """Return whether most of a column's last values are typed. Its first values may still belong to the header."""
    last_values = values[min(_MAX_HEADER_ROWS, len(values) // 2) :][-20:]
    return sum(map(looks_typed, last_values)) > _MIN_TYPED_SHARE * len(last_values)


def _is_categorical(values: list[str]) -> bool:
    return len(values) > _MIN_ROWS_PER_CATEGORY * len(set(values))


def _words_above_typed_columns(row: Cells, body: Sequence[Cells]) -> list[str]:
    """Return the words of a row that stand above a typed column and do not recur in it."""
    columns = _with_values_below(row, body)
    words = [(cell, values) for cell, values in columns if cell.lower() not in MISSING_WORDS and not looks_typed(cell)]
    return [cell for cell, values in words if cell not in values and _is_typed_column(values)]


def _guess_has_header(first_row: Cells, body: Sequence[Cells], context: ReadContext) -> bool:
    """Return whether the first row is a header, and tell the user unless it clearly is."""
    # A header may come again further down, in files that were joined.
    if _is_header(first_row, [row for row in body if row != first_row], context):
        return True
    is_header = _is_header(first_row, body, context)
    if is_header is None:
        context.report_guess("the first row is taken as the header", "header = FALSE")
        return True
    if not is_header:
        context.report_guess("no header found, so the columns are column1, column2 and so on", "header = TRUE")
    return is_header


def _is_header(row: Cells, body: Sequence[Cells], context: ReadContext) -> bool | None:
    """Return whether a row is the header of the rows below it, or None if there is no evidence either way."""
    names_a_known_column = not set(map(fold_case, row)).isdisjoint(map(fold_case, context.text_columns))
    if names_a_known_column or _words_above_typed_columns(row, body):
        return True
    columns = _with_values_below(row, body)
    typed = [cell for cell, values in columns if looks_typed(cell) and (_is_typed_column(values) or not values)]
    recurring = [cell for cell, values in columns if cell in values]

    # Years or wavelengths can head a wide table: beside a word, they rise in even steps, unlike the values below them.
    if not recurring and len(typed) < len(row) and _rise_in_even_steps(typed):
        are_years = all(map(_YEAR.fullmatch, typed))
        are_above_fractions = all(not values[-1].isdecimal() for cell, values in columns if values and cell in typed)
        could_be_names = are_years or len(typed) > 2 or (are_above_fractions and row[0] in typed)
        return None if could_be_names else False
    if typed or len(recurring) > len(row) / 2 or "?" in row:
        return False
    # Above several categorical columns, a row that shares none of their values is not data.
    if not recurring and sum(_is_categorical(values) for _, values in columns) > 1:
        return True
    return None


def _rise_in_even_steps(cells: Cells) -> bool:
    """Return whether some cells are at least two whole numbers, of three to nine digits, that rise in even steps."""
    if not all(cell.isdecimal() and 3 <= len(cell) <= 9 for cell in cells):
        return False
    steps = {later - earlier for earlier, later in pairwise(map(int, cells))}
    return len(steps) == 1 and min(steps) > 0


def _header_continues(names: Cells, body: Sequence[Cells], context: ReadContext) -> bool:
    """Return whether the first row of `body` holds units, questions or more names. Odd words alone may be data."""
    if len(body) < 3 or len(names) < 2:
        return False
    row, below = body[0], body[1:]
    if len(row) != len(names) or row == names:
        return False
    if set(row) <= {"", "-", "--"}:  # a ruled line, or the units of columns that have none
        dashes = set(row) - {""}
        return all(dashes.isdisjoint(data_row) for data_row in below)
    has_groups = _has_groups(names, row)

    # A name that spans several rows of the header is often written in each of them.
    n_repeated = sum(cell == name for cell, name in zip(row, names, strict=True) if cell)
    repeats_names = n_repeated > 1 or (n_repeated == 1 and has_groups)
    has_typed_column = any(_is_typed_column(values) for _, values in _with_values_below(row, body))
    if repeats_names and has_typed_column and not any(map(looks_typed, row)):
        return True

    # The same years may stand below each of several groups.
    columns = [(cell, values) for cell, values in _with_values_below(row, below) if cell.lower() not in MISSING_WORDS]
    years = [cell for cell, values in columns if _YEAR.fullmatch(cell) and not any(map(_YEAR.fullmatch, values))]
    years_repeat = len(set(years)) < len(years)
    if has_groups and years_repeat and len(years) >= len(columns) - 1:
        return True

    missing_markers = set(context.options.missing or ()) - {""}
    if not missing_markers.isdisjoint(row) or any(_could_be_value(cell, values) for cell, values in columns):
        return False

    # Each word above a typed column is a sign of a header. So is a row whose cells are all unlike their columns, which
    # cannot be said of a cell above names or free text.
    words = _words_above_typed_columns(row, below)
    is_unlike_columns = all(_is_typed_column(values) or _is_categorical(values) for _, values in columns)
    min_words = 1 if is_unlike_columns else 2
    if has_groups and len(set(words)) >= min_words:
        return True
    if any(_SURVEY_QUESTION.fullmatch(cell) for cell in row) and (words or is_unlike_columns):
        return True
    are_mostly_units = 2 * sum(1 for word in words if _UNIT.fullmatch(word)) >= len(words)
    lacks_label = not row[0] and all(data_row[0] for data_row in below if data_row)
    return len(words) >= min_words and (are_mostly_units or lacks_label)


def _could_be_value(cell: str, values: list[str]) -> bool:
    """Return whether a cell is typed, is an amount, or differs from a value below it only in its digits."""
    has_same_shape = re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", value) for value in values}
    return has_same_shape or looks_typed(cell) or bool(_AMOUNT.fullmatch(cell))


def _has_groups(names: Cells, row: Cells) -> bool:
    """Return whether some name spans several cells of the row below, by being repeated or followed by gaps."""
    above_filled = [name for name, cell in zip(names, row, strict=True) if cell]
    return "" in above_filled[1:] or len(set(above_filled)) < len(above_filled)


def _merge_group_names(groups: Cells, row: Cells) -> list[str]:
    """Return the names in `row`. One that occurs several times gets the name of its group as a prefix."""
    names, group, occurrences = [], "", Counter(row)
    for upper, lower in zip(groups, row, strict=True):
        group = upper or group
        if lower not in ("", group) and occurrences[lower] > 1:
            names.append(f"{group} {lower}".strip())
        else:
            names.append(lower or upper)
    return names
