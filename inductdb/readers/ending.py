"""Where a table ends: above its notes, and above a row that adds up the others."""

import re
from math import isclose

from inductdb.models import literal
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import looks_typed
from inductdb.storage.engine import Row

_ROWS_EXAMINED = 10
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum(me)?|gesamt|all|overall|average|mean)\b.{0,20}")
_NOTE = re.compile(r"(?is)((data )?sources?|notes?) ?:.*|[*©].* .*")


def last_rows(reading: Reading, cells: str) -> list[Row]:
    """The last rows, each after its number. One pass thus also counts them."""
    return reading.engine.run(f"SELECT row_number() OVER (), * FROM {cells} ORDER BY 1 DESC LIMIT {_ROWS_EXAMINED}")


def without_footer(reading: Reading, cells: str, last: list[Row]) -> str:
    if reading.options.footer is not None or not last:
        return cells
    rows = [[(cell or "").strip() for cell in row] for _, *row in reversed(last)]
    kept = count = last[0][0]
    while len(rows) > 2 and len(row := rows.pop()) > 1:
        words = list(filter(None, row))
        label, shown = "".join(words[:1]), literal(", ".join(words)[:60])
        is_labelled = any(_TOTAL.fullmatch(each) and all(each not in other for other in rows) for each in words[:2])
        is_lone = words == row[:1] and not looks_typed(label) and all(any(other[1:]) for other in rows[:2])
        lacks_label = not row[0] and all(other[0] for other in rows) and all(map(looks_typed, words))
        sums = _sums(reading, cells, kept) if is_labelled or lacks_label else 0
        if (sums > 0 if is_labelled else sums == len(words) > 1) or (is_lone and _NOTE.fullmatch(label)):
            reading.assume(f"{shown} is left out as {'a row of totals' if sums else 'a note'}", "footer = 0")
            kept -= 1
            continue
        if is_labelled or (is_lone and len(row) > 2):
            reading.assume(f"the last row, {shown}, is kept as data", f"footer = {count - kept + 1}")
        break
    return cells if kept == count else f"(FROM {cells} LIMIT {kept})"


def _sums(reading: Reading, cells: str, count: int) -> int:
    """How many cells in the last of some rows are the sum of those above, with either decimal mark."""
    found = set()
    for mark in ".,":
        number = f"TRY_CAST(replace(regexp_replace(COLUMNS(*), '[^0-9{mark}-]', '', 'g'), ',', '.') AS DOUBLE)"
        [above], [last] = (
            reading.engine.run(f"SELECT sum({number}) FROM (FROM {cells} {rows})")
            for rows in (f"LIMIT {count - 1}", f"LIMIT 1 OFFSET {count - 1}")
        )
        pairs = enumerate(zip(above, last, strict=True))
        found |= {place for place, (one, other) in pairs if one and other and isclose(one, other, rel_tol=1e-3)}
    return len(found)
