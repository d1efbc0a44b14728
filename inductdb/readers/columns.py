"""From cells of text to named, typed columns. A column gets a type only if all of its cells allow it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from inductdb.errors import Error
from inductdb.models import caseless, exactly, identifier, literal, quoted
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import MISSING_WORDS, SPELLINGS, Spelling, dates_as, looks_typed
from inductdb.wording import listed

_SAMPLED_CELLS = 200
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+( ?[%$€£¥]| [^\W\d]{1,3})")
_ORDERS = ("day first", "month first")


@dataclass(frozen=True)
class Column:
    name: str
    declared: Sequence[Spelling] | None = None  # the spellings that it must have; none at all is text
    place: int | None = None  # among the cells, if not its own


@dataclass(frozen=True)
class _Cells:
    """One column's cells."""

    reading: Reading
    table: str
    sql: str
    sample: list[str]

    def present(self, *, typed: bool) -> str:
        """SQL for a cell, with the marks of a missing value as NULL."""
        given = self.reading.options.missing
        marks = ", ".join(map(literal, given if given is not None else MISSING_WORDS if typed else ["?"]))
        cell = f"lower({self.sql})" if typed and given is None else self.sql
        return f"CASE WHEN {exactly(cell)} NOT IN ({marks}) THEN {self.sql} END"

    @property
    def values(self) -> list[str]:
        given = self.reading.options.missing
        return [cell for cell in self.sample if (cell not in given if given else cell.lower() not in MISSING_WORDS)]

    def first(self, condition: str) -> str | None:
        rows = self.reading.engine.run(f"SELECT {self.sql} FROM {self.table} WHERE {condition} LIMIT 1")
        return rows[0][0] if rows else None

    def misfit(self, spelling: Spelling) -> str | None:
        fits = f"regexp_full_match({self.sql}, {literal(spelling.pattern)}) AND {spelling.read(self.sql)} IS NOT NULL"
        in_sample = next((cell for cell in self.values if not spelling.fits(cell)), None)
        return in_sample or self.first(f"NOT ({fits}) AND {self.present(typed=True)} IS NOT NULL")

    def fitting(self, spellings: Sequence[Spelling]) -> list[Spelling]:
        """The first spelling that fits all cells, and the first of a rival convention if it reads them otherwise."""
        found: list[Spelling] = []
        for each in spellings:
            rival = not found or (each.convention not in (None, found[0].convention) and each.kind == found[0].kind)
            if rival and self.misfit(each) is None:
                found.append(each)
                if len(found) == 2 or each.convention is None:
                    break
        return found

    def disputed(self, one: Spelling, other: Spelling) -> str | None:
        return self.first(f"{one.read(self.sql)} <> {other.read(self.sql)}")


def typed_table(reading: Reading, table: str, columns: list[Column], delimiter: str = ",") -> str:
    """A relation over a table of cells, as `Reading.cells` makes it."""
    sample = reading.engine.run(f"SELECT * FROM {table} LIMIT {_SAMPLED_CELLS}")
    text = set(map(caseless, reading.text_columns))
    found: list[tuple[Column, _Cells, list[Spelling]]] = []
    for place, column in enumerate(columns):
        place = place if column.place is None else column.place
        cells = _Cells(reading, table, f"c{place}", [row[place] for row in sample if row[place] is not None])
        if column.name or cells.sample or cells.first(f"{cells.sql} IS NOT NULL"):  # else it is a margin
            found.append((column, cells, [] if caseless(column.name) in text else _spellings(column, cells)))
    if not found:
        raise Error("it is empty")
    settled = {fits[0].convention for *_, fits in found if len(fits) == 1}
    selected, gaps, assumed = [], [], set()
    for name, (_, cells, fits) in zip(_names([each.name for each, *_ in found], reading), found, strict=True):
        spelling = _chosen(name, cells, fits, settled, delimiter) if fits else None
        value = cells.present(typed=spelling is not None)
        selected.append(f"{spelling.read(value) if spelling else value} AS {quoted(name)}")
        gaps.append(f"list(DISTINCT {exactly(cells.sql)}) FILTER ({cells.sql} IS NOT NULL AND {value} IS NULL)")
        assumed.add(spelling.convention if spelling else None)
    _report(reading, table, gaps, assumed, declared=all(each.declared is not None for each in columns))
    return f"(SELECT {', '.join(selected)} FROM {table})"


def _spellings(column: Column, cells: _Cells) -> list[Spelling]:
    options = cells.reading.options
    if column.declared is not None:
        fits = cells.fitting(column.declared)
        if column.declared and not fits:
            wrong = literal(cells.misfit(column.declared[-1]))
            raise Error(f"{identifier(column.name)} is declared as a {column.declared[0].kind}, but holds {wrong}")
        return fits[:1]
    if not cells.values and (late := cells.first(f"{cells.present(typed=True)} IS NOT NULL")):
        cells = replace(cells, sample=[late])
    if not cells.values:
        return []
    allowed = [each for each in SPELLINGS if not options.decimal or each.convention != _other_mark(options.decimal)]
    if options.dateformat:
        allowed = [*dates_as([options.dateformat]), *(each for each in allowed if each.convention not in _ORDERS)]
    fits = cells.fitting(allowed)
    if not fits:
        _explain_text(column.name, cells, allowed)
    return fits


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def _explain_text(name: str, cells: _Cells, spellings: list[Spelling]) -> None:
    """Say which cell keeps a column that is nearly all numbers, or dates, from being so."""
    values = cells.values
    if sum(bool(_WITH_UNIT.fullmatch(each)) for each in values) >= 0.75 * len(values):
        cells.reading.assume(f"{identifier(name)} is text, since its numbers carry a unit, as in {literal(values[0])}")
    elif sum(map(looks_typed, values)) >= 0.75 * len(values):
        nearest = max(reversed(spellings), key=lambda each: (sum(map(each.fits, values)), each.convention == "."))
        wrong = cells.misfit(nearest) or ""
        if nearest.pattern != ".*" and not wrong.isdecimal():
            remedy = (
                "dateformat = '...'"
                if looks_typed(wrong) and nearest.kind == "date"
                else f"missing = {literal(wrong[:40])}"
            )
            cells.reading.assume(f"{identifier(name)} is text, since it holds {literal(wrong[:40])}", remedy)


def _chosen(name: str, cells: _Cells, fits: list[Spelling], settled: set[str | None], delimiter: str) -> Spelling:
    """Of two spellings that both fit, the one that the file's other columns bear out."""
    if len(fits) == 1 or (example := cells.disputed(*fits)) is None:
        return fits[0]
    doubt = f"{identifier(name)} holds {literal(example)}"
    if len(borne_out := [each for each in fits if each.convention in settled]) == 1:
        return borne_out[0]
    if fits[0].kind == "date":
        spelt = _year_format(example)
        raise Error(
            f"{doubt}, and nothing tells the day from the month; IMPORT it WITH (dateformat = '%d{spelt[0]}%m{spelt}') "
            f"or WITH (dateformat = '%m{spelt[0]}%d{spelt}')"
        )
    if "." in example:
        if delimiter == ";":
            cells.reading.assume(f"{doubt}, whose point is read as the decimal mark", "decimal = ','")
        return fits[0]
    if delimiter == ";":
        return fits[1]
    raise Error(f"{doubt}, whose comma may mark a fraction or thousands; IMPORT it WITH (decimal = ',') or '.'")


def _year_format(example: str) -> str:
    """The separator and the year of a date, as strptime spells them."""
    separator = "/" if "/" in example else "-"
    return separator + ("%Y" if len(example.split()[0].rpartition(separator)[2]) == 4 else "%y")


def _names(given: list[str], reading: Reading) -> Iterator[str]:
    taken = set(map(caseless, given))
    seen: set[str] = set()
    for place, name in enumerate(given, 1):
        stem = name or f"column{place}"
        if not name or caseless(name) in seen:
            spare = (f"{stem}_{number}" if number else stem for number in count())
            stem = next(each for each in spare if caseless(each) not in taken)
            taken.add(caseless(stem))
            if name:
                reading.assume(f"a second column is named {identifier(name)}, so it becomes {identifier(stem)}")
        seen.add(caseless(stem))
        yield stem


def _report(reading: Reading, table: str, gaps: list[str], conventions: set[str | None], *, declared: bool) -> None:
    options = reading.options
    for (label,) in reading.engine.run(f"SELECT c0 FROM {table} ORDER BY rowid DESC LIMIT 1"):
        if re.fullmatch(r"(?i)(grand )?totals?:?|sum(me)?", label or ""):
            reading.assume(f"the last row, {literal(label)}, is kept as data; if it is a total, delete it")
    if "," in conventions and not options.decimal:
        reading.assume("the decimal mark is a comma", "decimal = '.'")
    for order in filter(conventions.__contains__, _ORDERS):
        reading.assume(f"dates are read {order}", "dateformat = '...'")
    if options.missing is None and not declared:
        [lists] = reading.engine.run(f"SELECT {', '.join(gaps)} FROM {table}")
        if marks := sorted({mark for found in lists for mark in found or ()}):
            reading.assume(f"{listed(map(literal, marks))} marks a missing value", "missing = ''")
