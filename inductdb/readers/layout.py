"""Where a table starts among a file's first rows, and what its columns are named."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from inductdb.errors import Error
from inductdb.models import caseless, literal
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import MISSING_WORDS, looks_typed
from inductdb.wording import how_many

Cells = Sequence[str]
ROWS_EXAMINED = 200
_MAX_TITLE_ROWS = 30
_MAX_HEADER_ROWS = 4
_TYPED_SHARE = 0.8  # a column of numbers may hold a few marks or notes
_REPEATS = 4  # of the average value, in a column of categories
_AMOUNT = re.compile(r"[-<>~$€£¥]+ ?\d.*|\d[^/]*")  # such as <5 or 3 kg, but not 1/s
_QUESTION = re.compile(r".*\w.*\?|\{\".*\}")  # or the JSON that survey tools put below it
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|.*[%/°µ²³^$€£].*|in .*|[kmcdhgu]?(m|g|s|l|pa|w|wh|j|hz|v|a|mol|bar|cal|b)[23]?|[cfknt]"
    r"|(sec|min|h|hr|hour|day|week|month|year|yr|unit|count|point|deg|degree|lb|meter|metre|gram|dollar|euro)s?"
    r"|usd|eur|gbp|chf|pp[mb]|ft|in|oz|mph|rpm|bpm|mmhg|psi|pcs|percent"
)
_YEAR = re.compile(r"(19|20)\d\d")


def layout_of(rows: Sequence[Cells], reading: Reading) -> tuple[int, list[str]]:
    """The first row of data, and the columns' names, which are empty where the header gives none."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise Error("it is empty")
    if titles := 0 if reading.options.skip is not None else _title_rows(rows, filled):
        title = literal(next(filter(None, rows[filled[0]]))[:40])
        reading.assume(f"skipped {how_many(titles, 'row')} above the table as a title, {title}", "skip = 0")
    names, *body = (list(rows[place]) for place in filled[titles:])
    header = reading.options.header
    if header is None and _header_evidence(names, [row for row in body if row != names], reading):
        header = True  # also if it comes again further down, as in files that were joined
    if header is None and (header := _header_evidence(names, body, reading)) is None:
        reading.assume("the first row is taken as the header", "header = FALSE")
    if header is False:
        if reading.options.header is None:
            reading.assume("no header found, so the columns are column1, column2 and so on", "header = TRUE")
        return filled[titles], [""] * len(names)
    depth = 1
    while reading.options.header is None and depth < _MAX_HEADER_ROWS and _continues_header(names, body, reading):
        row = body.pop(0)
        reading.assume(f"{literal(', '.join(filter(None, row))[:60])} is a row of the header", "header = TRUE")
        names, depth = _below_groups(names, row) if _has_groups(names, row) else names, depth + 1
    return filled[titles + depth - 1] + 1, names


def repeatable(rows_above: Sequence[Cells], width: int) -> list[Cells]:
    """Those of the rows above a table that cannot be data where they come again."""
    return [row for row in rows_above if len(row) == width and len(set(row) - {""}) > 1]


def usual_width(rows: Sequence[Cells]) -> int:
    """The most common number of cells in a row. Of two as common, the larger."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _title_rows(rows: Sequence[Cells], filled: list[int]) -> int:
    """How many of the `filled` rows are a title: the most that look like one, and stand above a likely header."""
    sizes, width = [sum(map(bool, rows[place])) for place in filled], usual_width(rows)
    for count in range(min(len(filled) - 2, _MAX_TITLE_ROWS), 0, -1):
        above, place, below = filled[count - 1 : count + 2]
        header, is_set_apart = rows[place], place - above > 1 and below - place == 1
        # A header does not begin with a number or a date, and leaves at most one column unnamed unless set apart.
        if (
            len(header) < width
            or looks_typed(header[0])
            or sizes[count] < (2 if is_set_apart else max(sizes[count:]) - 1)
        ):
            continue
        if all(_could_be_title(rows[each], sizes[count], width, is_set_apart) for each in filled[:count]):
            return count
        if count == 1 and is_set_apart and any(_words_above_numbers(header, rows[place + 1 :])):
            return count
    return 0


def _could_be_title(row: Cells, header_size: int, width: int, is_set_apart: bool) -> bool:
    """Words in fewer cells than the header has: a lone cell, a short line, or anything before a blank line."""
    words = list(filter(None, row))
    # Above two columns, a lone second cell is more likely a header with an unnamed index.
    is_lone = len(words) == 1 and (bool(row[0]) or header_size > 2)
    return not looks_typed(words[0]) and len(words) < header_size and (is_lone or len(row) < width - 1 or is_set_apart)


def _columns(first: Cells, body: Sequence[Cells]) -> list[tuple[str, list[str]]]:
    """Each cell of a row, with the values below it."""
    return [
        (cell, [row[place] for row in body if place < len(row) and row[place].lower() not in MISSING_WORDS])
        for place, cell in enumerate(first)
    ]


def _is_typed(values: list[str]) -> bool:
    """Of the last values, since the first may be more of the header."""
    last = values[min(_MAX_HEADER_ROWS, len(values) // 2) :][-20:]
    return sum(map(looks_typed, last)) > _TYPED_SHARE * len(last)


def _is_repetitive(values: list[str]) -> bool:
    return len(values) > _REPEATS * len(set(values))


def _words_above_numbers(first: Cells, body: Sequence[Cells]) -> list[str]:
    columns = _columns(first, body)
    words = [(cell, values) for cell, values in columns if cell.lower() not in MISSING_WORDS and not looks_typed(cell)]
    return [cell for cell, values in words if cell not in values and _is_typed(values)]


def _header_evidence(first: Cells, body: Sequence[Cells], reading: Reading) -> bool | None:
    """Whether a row is a header, or None if nothing tells."""
    if set(map(caseless, first)) & set(map(caseless, reading.text_columns)) or _words_above_numbers(first, body):
        return True
    columns = _columns(first, body)
    typed = [cell for cell, values in columns if looks_typed(cell) and (_is_typed(values) or not values)]
    recurring = [cell for cell, values in columns if cell in values]
    # Years or wavelengths head a wide table: beside a word, they rise in even steps, unlike the values below them.
    numbers = [int(cell) for cell in typed if cell.isdecimal() and 2 < len(cell) < 10]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if not recurring and len(first) > len(typed) == len(numbers) and len(steps) == 1 and min(steps) > 0:
        is_unlike = all(not values[-1].isdecimal() for cell, values in columns if values and cell in typed)
        is_series = all(map(_YEAR.fullmatch, typed)) or len(numbers) > 2 or (is_unlike and first[0] in typed)
        return None if is_series else False
    if typed or len(recurring) > len(first) / 2 or "?" in first:
        return False
    # Above columns that keep repeating a few values, a row that shares none of them is no row of theirs.
    return True if not recurring and sum(_is_repetitive(values) for _, values in columns) > 1 else None


def _continues_header(names: Cells, body: Sequence[Cells], reading: Reading) -> bool:
    """Whether the first row below a header holds units, questions or more names. Odd words alone may be data."""
    if len(body) < 3 or len(names) < 2 or len(row := body[0]) != len(names):
        return False
    if row == names:
        return False
    if set(row) <= {"", "-", "--"}:  # a rule, or the units of columns that have none
        return not any(set(row) & set(other) - {""} for other in body[1:])
    # A name that spans several rows of the header is often written in each of them.
    repeated = sum(cell == name for cell, name in zip(row, names, strict=True) if cell)
    is_all_words = not any(map(looks_typed, row)) and any(_is_typed(values) for _, values in _columns(row, body))
    if is_all_words and (repeated > 1 or (repeated and _has_groups(names, row))):
        return True
    columns = [(cell, values) for cell, values in _columns(row, body[1:]) if cell.lower() not in MISSING_WORDS]
    years = [cell for cell, values in columns if _YEAR.fullmatch(cell) and not any(map(_YEAR.fullmatch, values))]
    if len(set(years)) < len(years) >= len(columns) - 1 and _has_groups(names, row):
        return True
    if set(row) & set(reading.options.missing or ()) - {""} or any(_could_be_a_value(*each) for each in columns):
        return False
    words = _words_above_numbers(row, body[1:])
    # A cell above names or free text could well be one of them.
    is_foreign = all(_is_typed(values) or _is_repetitive(values) for _, values in columns)
    if _has_groups(names, row) and len(set(words)) + is_foreign > 1:
        return True
    if any(_QUESTION.fullmatch(cell) for cell in row) and (words or is_foreign):
        return True
    units = [each for each in words if _UNIT.fullmatch(each)]
    lacks_label = not row[0] and all(other[0] for other in body[1:] if other)
    return len(words) + is_foreign > 1 and (2 * len(units) >= len(words) or lacks_label)


def _could_be_a_value(cell: str, values: list[str]) -> bool:
    is_like_a_key = re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", each) for each in values}
    return is_like_a_key or looks_typed(cell) or bool(_AMOUNT.fullmatch(cell))


def _has_groups(names: Cells, row: Cells) -> bool:
    """Whether some name spans several cells of the row below, by being repeated or followed by gaps."""
    named = [name for name, cell in zip(names, row, strict=True) if cell]
    return "" in named[1:] or len(set(named)) < len(named)


def _below_groups(groups: Cells, row: Cells) -> list[str]:
    """The lower names, after their group's where they recur."""
    names, group, times = [], "", Counter(row)
    for upper, lower in zip(groups, row, strict=True):
        group = upper or group
        names.append(f"{group} {lower}".strip() if lower not in ("", group) and times[lower] > 1 else lower or upper)
    return names
