"""Where a table ends: above its notes, and above a row that adds up the others."""

import re
from math import isclose

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import MISSING_WORDS, looks_typed
from inductdb.storage.engine import Row
from inductdb.wording import listed

_ROWS_EXAMINED = 10
_FIRST_ROWS = 2000
_SUBTOTAL = re.compile(r"(?i)(.+ )?(sub-?)?totals?:?|gesamt|(zwischen)?summe")
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum(me)?|gesamt)\b.{0,20}|all( \w+)?|overall|average|mean")
_NOTE = re.compile(r"(?is)((data )?sources?|notes?) ?:.*|[*©].* .*")


def last_rows(reading: Reading, cells: str) -> list[Row]:
    """The last rows, each after its number. One pass thus also counts them."""
    # As one list, since sorting takes memory for each column.
    numbered = f"SELECT row_number() OVER () AS number, list_value(*COLUMNS(*)) FROM {cells}"
    rows = reading.engine.run(f"{numbered} ORDER BY number DESC LIMIT {_ROWS_EXAMINED}")
    return [(number, *row) for number, row in rows]


def without_footer(reading: Reading, cells: str, last: list[Row]) -> str:
    if not last:
        return cells
    count = last[0][0]
    kept = _rows_above_footer(reading, cells, last) if reading.options.footer is None else count
    _check_subtotals(reading, cells, kept)
    return cells if kept == count else f"(FROM {cells} LIMIT {kept})"


def _rows_above_footer(reading: Reading, cells: str, last: list[Row]) -> int:
    """Rows such as Average go if they stand below one that adds up."""
    rows = [[(cell or "").strip() for cell in row] for _, *row in reversed(last)]
    kept = count = last[0][0]
    doubtful: list[str] = []
    while len(rows) > 2 and len(row := rows.pop()) > 1:
        words = list(filter(None, row))
        label, shown = "".join(words[:1]), literal(", ".join(words)[:60])
        is_labelled = any(_TOTAL.fullmatch(each) and all(each not in other for other in rows) for each in words[:2])
        # Beside one column of labels, a lone text is more likely a row still to be labelled.
        has_room = len(row) > 2 or any(looks_typed(other[1]) for other in rows)
        is_lone = has_room and words == row[:1] and not looks_typed(label) and all(any(each[1:]) for each in rows[:2])
        lacks_label = not row[0] and all(other[0] for other in rows) and all(map(looks_typed, words))
        figures = sum(any(map(str.isdigit, each)) for each in words if not _TOTAL.fullmatch(each))
        is_bare = figures + is_labelled >= sum(each.lower() not in MISSING_WORDS for each in words)
        aggregate = "avg" if label.lower() in ("average", "mean") else "sum"
        sums = _sums(reading, cells, kept - len(doubtful), aggregate) if is_bare and (is_labelled or lacks_label) else 0
        if (sums > 0 if is_labelled else sums == len(words) > 1) or (is_lone and _NOTE.fullmatch(label)):
            for each in (shown, *doubtful):
                reading.assume(f"{each} is left out as {'a row of totals' if sums else 'a note'}", "footer = 0")
            kept, doubtful = kept - 1 - len(doubtful), []
        elif is_labelled or (is_lone and len(row) > 2 and not doubtful):
            doubtful.append(shown)
            if not is_labelled:
                break
        else:
            break
    if doubtful:
        reading.assume(f"the last row, {doubtful[0]}, is kept as data", f"footer = {count - kept + len(doubtful)}")
    return int(kept)


def _check_subtotals(reading: Reading, cells: str, kept: int) -> None:
    """Refuse a report whose totals stand among its rows. It shows some early, so a long file is not read again."""
    first = f"FROM {cells} LIMIT {min(kept, _FIRST_ROWS)}"
    labels = reading.engine.run(f"SELECT COLUMNS('^c[0-2]$') FROM ({first})")
    totals = {at: cell for at, row in enumerate(labels) for cell in row if cell and _SUBTOTAL.fullmatch(cell.strip())}
    if not totals or min(totals) == kept - 1:
        return
    if reading.options.footer is None:
        rows, edges = reading.engine.run(first), [-1, *totals, len(labels)]
        for before, at, after in zip(edges, edges[1:], edges[2:], strict=False):
            if _adds_up(rows[at], rows[before + 1 : at]) or _adds_up(rows[at], rows[at + 1 : after]):
                raise Error(
                    f"the row named {literal(totals[at])} adds up other rows, which would then count twice; remove "
                    "such rows from the file, or IMPORT it WITH (footer = 0) and DELETE them from the table"
                )
    reading.assume(f"rows named {listed(map(literal, dict.fromkeys(totals.values())))} are kept as data")


def _adds_up(total: Row, rows: list[Row]) -> bool:
    def number(cell: str | None, mark: str) -> float:
        digits = re.sub(f"[^0-9{mark}-]", "", cell or "").replace(",", ".")
        return float(digits) if re.fullmatch(r"-?\d+\.?\d*", digits) else 0

    columns = ([number(cell, mark) for cell in column] for column in zip(total, *rows, strict=True) for mark in ".,")
    return any(sum(map(bool, parts)) > 1 and isclose(whole, sum(parts), rel_tol=1e-3) for whole, *parts in columns)


def _sums(reading: Reading, cells: str, count: int, aggregate: str) -> int:
    """How many cells in the last of some rows are the sum or the mean of those above, with either decimal mark."""
    found = set()
    for mark in ".,":
        number = f"TRY_CAST(replace(regexp_replace(COLUMNS(*), '[^0-9{mark}-]', '', 'g'), ',', '.') AS DOUBLE)"
        total = f"if(count(NULLIF({number}, 0)) > 1, {aggregate}({number}), NULL)"  # one cell alone matches by chance
        [above], [last] = (
            reading.engine.run(f"SELECT {figure} FROM (FROM {cells} {rows})")
            for figure, rows in ((total, f"LIMIT {count - 1}"), (number, f"LIMIT 1 OFFSET {count - 1}"))
        )
        pairs = enumerate(zip(above, last, strict=True))
        found |= {place for place, (one, other) in pairs if one and other and isclose(one, other, rel_tol=1e-3)}
    return len(found)
