"""Which spellings fit all of a column's cells. The first cells give a guess, and DuckDB tries it on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from inductdb.models import exactly, literal
from inductdb.readers.spellings import BLANKS, MISSING_WORDS, Spelling
from inductdb.storage.engine import Engine

_NOTHING = Spelling("nothing", r"[^\s\S]", "$$")
_FINDINGS = 1000  # more than there are marks of a missing value, so that a misfit is among them
TRIMMED = f"trim(regexp_replace(cell, '\r\n?', '\n', 'g'), {literal(BLANKS)})"


@dataclass
class Survey:
    place: int
    spellings: Sequence[Spelling]  # in order of preference
    missing: Sequence[str] | None  # the user's marks
    text_marks: Sequence[str]  # otherwise, those among text
    cells: list[str]  # the first ones, and then any that a spelling did not fit
    proven: dict[Spelling, list[str]] = field(default_factory=dict)  # with the marks met; '' also stands for padding
    refuted: dict[Spelling, str] = field(default_factory=dict)  # with a cell that does not fit

    def is_mark(self, cell: str, kind: str = "") -> bool:
        if self.missing is not None or kind == "text":
            return not cell or cell in (self.text_marks if self.missing is None else self.missing)
        return cell.lower() in MISSING_WORDS

    @property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if not self.is_mark(cell)]

    @property
    def is_blank(self) -> bool:
        return _NOTHING in self.proven and not any(self.proven[_NOTHING])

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
        marks = ", ".join(map(literal, ["", *(self.text_marks if self.missing is None else self.missing)]))
        as_it_is, trimmed = (
            f"{exactly(cell)} NOT IN ({marks}) AND regexp_full_match({cell}, {literal(spelling.pattern)}) "
            f"AND {spelling.read(cell)} IS NOT NULL"
            for cell in ("cell", TRIMMED)
        )
        return f"CASE WHEN {as_it_is} THEN NULL WHEN {trimmed} THEN '' ELSE {TRIMMED} END"


def settle(engine: Engine, cells: str, surveys: list[Survey]) -> None:
    """Try contenders until all are proven. That takes one pass over the rows, and another for a late surprise."""
    while trials := [(each, one) for each in surveys for one in each.contenders() if one not in each.proven]:
        found = findings(engine, cells, [(survey.place, survey.trial(spelling)) for survey, spelling in trials])
        for (survey, spelling), odd in zip(trials, found, strict=True):
            if misfits := [cell for cell in odd if not survey.is_mark(cell, spelling.kind)]:
                survey.refuted[spelling] = misfits[0]
                survey.cells += misfits[:5]
            else:
                survey.proven[spelling] = odd


def findings(engine: Engine, cells: str, trials: list[tuple[int, str]]) -> list[list[str]]:
    """For each column and expression of `cell`, some of the distinct values that it gives.

    The columns are stacked into one, since an aggregate for each takes memory by the square of their number.
    """
    if not trials:
        return []
    kinds = {sql: kind for kind, sql in enumerate(dict.fromkeys(sql for _, sql in trials))}
    names = [f"{kinds[sql]}:{number}" for number, (_, sql) in enumerate(trials)]
    columns = ", ".join(f'c{place} AS "{name}"' for (place, _), name in zip(trials, names, strict=True))
    stacked = f"UNPIVOT (SELECT {columns} FROM {cells}) ON COLUMNS(*) INTO NAME trial VALUE cell"
    finding = " ".join(f"WHEN starts_with(trial, '{kind}:') THEN {sql}" for sql, kind in kinds.items())
    found = f"SELECT trial, {exactly(f'(CASE {finding} END)')} AS finding FROM ({stacked})"
    distinct = f"SELECT DISTINCT * FROM ({found}) WHERE finding IS NOT NULL"
    lists = dict(engine.run(f"SELECT trial, min(finding, {_FINDINGS}) FROM ({distinct}) GROUP BY trial"))
    return [lists.get(name, []) for name in names]
