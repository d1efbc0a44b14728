"""Refuses to learn from a column of numbers or dates that is text only because of a few of its cells.

A learner would leave such a column out, or take each of its numbers for a category. Either way the model is poor.
"""

import re

from inductdb.binding.context import Context
from inductdb.binding.roles import Roles
from inductdb.errors import Error
from inductdb.models import identifier, literal, quoted
from inductdb.readers.codes import DIGITS_OR_CODE, is_named_as_code
from inductdb.readers.spellings import CELL, SPELLINGS, Spelling, unit_of
from inductdb.storage.engine import Engine
from inductdb.storage.profile import Profile
from inductdb.wording import how_many

_TYPED_SHARE = 0.75  # of the rows, or of the distinct values where there are many
_FEW_VALUES = 20
_CATEGORY_SHARE, _CATEGORY_ROWS = 0.05, 3  # beside few numbers, a value this common is a category, as '3+' is
_EXAMPLES = 1000
# Codes such as V45, 'PC 17599', 85123A or 02134. An O or I among digits alone is more likely a mistyped 0 or 1.
_CODE = re.compile(
    r"(?![\d.]*[OoIl][\dOoIl.]*$)([A-Za-z]\d[\w.-]*|[A-Z][^a-z]*\d[^a-z]*|\d+([A-Z]+\d*|[a-f])|0\d[\d.]*)"
)
_CODE_SHARE = 0.01  # of the distinct values; fewer are taken for typing errors
_MARKED_NUMBER = re.compile(r"[(<>~] ?[\d.,]+\)?|[\d.,]+-")  # such as <5, or an accountant's (300) and 300-
_TYPES = {"number": "DOUBLE", "date": "TIMESTAMP", "time": "TIME", "duration": "DOUBLE"}


def require_clean_columns(roles: Roles, profiles: dict[str, Profile], context: Context) -> None:
    """NOMINAL and ORDERED say that a column is meant as text, and so does a name such as zip_code."""
    for name, column in profiles.items():
        is_meant_as_text = name in roles.nominal or name in roles.ordered or is_named_as_code(name)
        if is_meant_as_text or not _could_be_typed(column):
            continue
        if fault := _fault(context.engine, roles.labelled_clauses, column):
            shown = identifier(name)
            remedy = f"If it holds categories, say NOMINAL ({shown}); to leave it out, say IGNORE ({shown})"
            raise Error(f"{shown} {fault}. {remedy}", roles.source.at)


def _could_be_typed(column: Profile) -> bool:
    """Digits sort before letters, so most columns of words are ruled out without reading them again."""
    if column.attribute.type != "VARCHAR" or not isinstance(column.low, str):
        return False
    return column.low < "A" or any(map(str.isdigit, f"{column.low}{column.high}"))


def _fault(engine: Engine, rows: str, column: Profile) -> str | None:
    """What keeps a text column from being numbers or dates, and how to correct it. None if it is real text."""
    name = column.attribute.name
    counted = f"SELECT {quoted(name)} AS cell, count(*) AS n FROM {rows} GROUP BY 1"
    cells = engine.temporary(f"SELECT trim(cell) AS cell, n FROM ({counted}) WHERE cell IS NOT NULL")
    sample = [cell for (cell,) in engine.run(f"SELECT cell FROM {cells} ORDER BY md5(cell) LIMIT {_EXAMPLES}")]
    if column.mostly_unique and unit_of(sample):
        example = next(cell for cell in sample if unit_of([cell]))
        return f"is text, since its numbers carry a unit, as in {literal(example)}; IMPORT it WITH (units = TRUE)"
    if not (spellings := [each for each in SPELLINGS if each.kind in _TYPES and any(map(each.fits, sample))]):
        return None
    rows_and_values = ", ".join(f"[sum(n * {fits}), sum({fits})]" for fits in map(_fits, spellings))
    [counts] = engine.run(f"SELECT {rows_and_values} FROM {cells}")
    (typed_rows, typed_values), spelling = max(zip(counts, spellings, strict=True), key=lambda pair: pair[0])
    misfits = engine.run(f"FROM {cells} WHERE {_fits(spelling)} = 0 ORDER BY n DESC, cell LIMIT {_EXAMPLES}")
    # A cast would lose every value that is spelt as only the readers know, such as 1,5 or 31/01/2024.
    is_castable = spelling.sql.startswith(f"TRY_CAST({CELL}")
    query = f"a query with TRY_CAST({identifier(name)} AS {_TYPES[spelling.kind]})" if is_castable else "a query"
    if not misfits:
        if column.mostly_unique and not all(map(DIGITS_OR_CODE.fullmatch, sample)):
            return f"holds {spelling.kind}s as text, such as {literal(sample[0])}; convert it in {query}"
        return None
    marked = [n for cell, n in misfits if _MARKED_NUMBER.fullmatch(cell)]
    if typed_values + len(marked) > _FEW_VALUES:
        shares = (typed_rows + sum(marked)) / column.present, (typed_values + len(marked)) / (column.distinct or 1)
        is_dirty = max(shares) >= _TYPED_SHARE
    else:
        is_category = misfits[0][1] >= max(_CATEGORY_ROWS, _CATEGORY_SHARE * column.present)
        is_dirty = typed_values > 1 and typed_rows >= _TYPED_SHARE * column.present and not is_category
    codes = sum(_CODE.fullmatch(cell) is not None for cell, _ in misfits)
    has_codes = codes >= max(2, len(misfits) / 2, min(_CODE_SHARE * typed_values, _EXAMPLES / 2))
    if not is_dirty or (spelling.kind == "number" and has_codes):
        return None
    return (
        f"holds {spelling.kind}s, but is text because of {how_many(column.present - typed_rows, 'cell')}, such as "
        f"{literal(misfits[0][0][:60])}; correct the data, or make such cells missing with IMPORT's option missing or "
        f"in {query}"
    )


def _fits(spelling: Spelling) -> str:
    """SQL that is 1 for a cell that the spelling reads, and otherwise 0."""
    return f"if(regexp_full_match(cell, {literal(spelling.pattern)}) AND {spelling.read('cell')} IS NOT NULL, 1, 0)"
