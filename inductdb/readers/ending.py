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
_FEW_ROWS = 5  # among which one small number is easily the sum of the others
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
    """A row named Average may well be data, so it goes only if it stands below one that adds up."""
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
        is_mean = any(each.lower() in ("average", "mean") for each in words[:2])
        place, could_be_total = kept - len(doubtful) - 1, is_bare and not is_mean and (is_labelled or lacks_label)
        sums = _sums(reading, cells, place, range(place)) if could_be_total else 0
        if is_labelled and sums == 1 < figures and place <= _FEW_ROWS:
            raise Error(
                f"the row {shown} may be data or a total, since only one of its numbers adds up those above; "
                f"IMPORT it WITH (footer = 0) to keep it, or WITH (footer = {count - place}) to leave it out"
            )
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
    labels = reading.engine.run(f"SELECT COLUMNS('^c[0-2]$') FROM {cells} LIMIT {min(kept, _FIRST_ROWS)}")
    totals = {at: cell for at, row in enumerate(labels) for cell in row if cell and _SUBTOTAL.fullmatch(cell.strip())}
    if not totals or min(totals) == kept - 1:
        return
    if reading.options.footer is None:
        edges = [-1, *totals, len(labels)]
        for before, at, after in zip(edges[:_ROWS_EXAMINED], edges[1:], edges[2:], strict=False):
            if any(_sums(reading, cells, at, rows) for rows in (range(before + 1, at), range(at + 1, after))):
                raise Error(
                    f"the row named {literal(totals[at])} adds up other rows, which would then count twice; remove "
                    "such rows from the file, or IMPORT it WITH (footer = 0) and DELETE them from the table"
                )
    reading.assume(f"rows named {listed(map(literal, dict.fromkeys(totals.values())))} are kept as data")


def _sums(reading: Reading, cells: str, place: int, rows: range) -> int:
    """How many cells of the row at a place are the sum of some other rows, with either decimal mark."""
    found = set()
    for mark in ".,":
        number = f"TRY_CAST(replace(regexp_replace(COLUMNS(*), '[^0-9{mark}-]', '', 'g'), ',', '.') AS DOUBLE)"
        total = f"if(count(NULLIF({number}, 0)) > 1, sum({number}), NULL)"  # one cell alone matches by chance
        [sums] = reading.engine.run(f"SELECT {total} FROM (FROM {cells} LIMIT {len(rows)} OFFSET {rows.start})")
        [stated] = reading.engine.run(f"SELECT {number} FROM (FROM {cells} LIMIT 1 OFFSET {place})")
        pairs = enumerate(zip(sums, stated, strict=True))
        found |= {column for column, (one, other) in pairs if one and other and isclose(one, other, rel_tol=1e-3)}
    return len(found)
