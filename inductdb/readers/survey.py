"""Which spellings fit all of a column's cells. The first cells give a guess, and DuckDB tries it on the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from inductdb.models import exactly, literal
from inductdb.readers.spellings import BLANKS, CELL, MISSING_WORDS, TEXT, Spelling
from inductdb.storage.engine import Engine

_NOTHING = Spelling("nothing", r"[^\s\S]", CELL)
_FINDINGS = 1000  # more than there are marks of a missing value, so that a misfit is among them


def trimmed(cell: str) -> str:
    return f"trim(regexp_replace({cell}, '\r\n?', '\n', 'g'), {literal(BLANKS)})"


@dataclass
class Survey:
    place: int
    spellings: Sequence[Spelling]  # in order of preference
    missing: Sequence[str] | None  # the user's marks
    text_marks: Sequence[str]  # otherwise, those among text
    cells: list[str]  # the first ones, and then any that a spelling did not fit
    proven: dict[Spelling, list[str]] = field(default_factory=dict)  # with the marks met, and '' if padding was
    refuted: dict[Spelling, str] = field(default_factory=dict)  # with a cell that does not fit

    @property
    def marks(self) -> Sequence[str]:
        return self.text_marks if self.missing is None else self.missing

    def unmarked(self, cells: list[str], kind: str = "") -> list[str]:
        bare = (cell.strip(BLANKS) for cell in cells)
        if self.missing is None and kind != "text":
            return [cell for cell in bare if cell.lower() not in MISSING_WORDS]
        return [cell for cell in bare if cell and cell not in self.marks]

    @property
    def values(self) -> list[str]:
        return self.unmarked(self.cells)

    @property
    def is_blank(self) -> bool:
        return _NOTHING in self.proven and not "".join(self.proven[_NOTHING]).strip(BLANKS)

    def misfit(self, spelling: Spelling) -> str:
        return self.refuted.get(spelling) or next(cell for cell in self.values if not spelling.fits(cell))

    def contenders(self) -> list[Spelling]:
        """The first spelling that may fit, and the first of a rival convention that may too."""
        values = self.values
        if not values and len(self.spellings) > 1:
            return list(self.spellings[-1:]) if _NOTHING in self.proven else [_NOTHING]
        found: list[Spelling] = []
        for each in self.spellings:
            is_wanted = not found or (each.kind == found[0].kind and each.convention not in (None, found[0].convention))
            if is_wanted and each not in self.refuted and (each.kind == "text" or all(map(each.fits, values))):
                found.append(each)
                if len(found) == 2 or each.convention is None:
                    break
        return found

    def trial(self, spelling: Spelling) -> str:
        """SQL that is NULL for a cell that fits as it is, '' if it fits when trimmed, and otherwise the cell."""
        as_it_is, when_trimmed = (
            f"regexp_full_match({cell}, {literal(spelling.pattern)}) AND {spelling.read(cell)} IS NOT NULL"
            + "".join(f" AND {exactly(cell)} <> {literal(mark)}" for mark in self.marks if spelling.fits(mark))
            for cell in (CELL, trimmed(CELL))
        )
        is_bare = f"regexp_full_match({CELL}, {literal(TEXT.pattern)})"  # trimming is slow
        padded = f"WHEN {is_bare} THEN {CELL} WHEN {when_trimmed} THEN ''"
        return f"CASE WHEN {CELL} IS NULL OR {as_it_is} THEN NULL {padded} ELSE {CELL} END"

    def value(self, spelling: Spelling) -> str:
        """SQL for the column. It is named but once, or DuckDB would plan in the square of the number of columns."""
        cell, marks = f"c{self.place}", self.proven[spelling]
        if any(marks):
            cell = f"list_filter([{cell}], lambda cell: {exactly('cell')} NOT IN ({', '.join(map(literal, marks))}))[1]"
        return spelling.read(trimmed(cell) if "" in marks else cell)


def settle(engine: Engine, cells: str, surveys: list[Survey]) -> None:
    """Try contenders until all are proven. That takes one pass over the rows, and another for a late surprise."""
    while trials := [(each, one) for each in surveys for one in each.contenders() if one not in each.proven]:
        found = findings(engine, cells, [(survey.place, survey.trial(spelling)) for survey, spelling in trials])
        for (survey, spelling), odd in zip(trials, found, strict=True):
            if misfits := survey.unmarked(odd, spelling.kind):
                survey.refuted[spelling] = misfits[0]
                survey.cells += misfits[:5]
            else:
                survey.proven[spelling] = odd


def findings(engine: Engine, cells: str, trials: list[tuple[int, str]], limit: int = _FINDINGS) -> list[list[str]]:
    """For each column and expression of a cell, some of the distinct values that it gives.

    Columns with the same expression are stacked into one, so that DuckDB plans it once.
    """
    if not trials:
        return []
    depths: dict[str, dict[str, int]] = defaultdict(dict)
    for place, sql in trials:
        depths[sql][f"c{place}"] = len(depths[sql])
    stacks = {sql: f"stack{number}" for number, sql in enumerate(depths)}
    stacked = ", ".join(f"unnest([{', '.join(depths[sql])}]) AS {stack}" for sql, stack in stacks.items())
    rows = f"SELECT unnest(range({max(map(len, depths.values()))})) AS depth, {stacked} FROM {cells}"
    tried = ", ".join(f"{exactly(f'({sql})').replace(CELL, stack)} AS {stack}" for sql, stack in stacks.items())
    distinct = f"SELECT DISTINCT * FROM (UNPIVOT (SELECT depth, {tried} FROM ({rows})) ON COLUMNS('stack'))"
    grouped = engine.run(f"SELECT name, depth, min(value, {limit}) FROM ({distinct}) GROUP BY name, depth")
    found = {(stack, depth): values for stack, depth, values in grouped}
    return [found.get((stacks[sql], depths[sql][f"c{place}"]), []) for place, sql in trials]
