"""Refuses to learn from a column of numbers or dates that is text only because of a few of its cells.

A learner would leave such a column out, or take each of its numbers for a category. Either way the model is poor.
"""

import re
from functools import lru_cache

from inductdb.binding.context import Context
from inductdb.binding.roles import Roles
from inductdb.errors import Error
from inductdb.readers.codes import DIGITS_OR_CODE, is_named_as_code
from inductdb.readers.value_formats import CELL, VALUE_FORMATS, ValueFormat, common_unit
from inductdb.sql_text import identifier, literal, quoted
from inductdb.storage.column_batches import Selection
from inductdb.storage.engine import Engine, Row
from inductdb.storage.profile import Profile
from inductdb.wording import how_many

# A column is dirty if this share of its rows parse, or of its distinct values if there are more than a few.
_PARSED_SHARE = 0.75
_FEW_VALUES = 20
# Among a few numbers, a text with this share and this number of the rows is a real category, such as '3+'.
_CATEGORY_SHARE = 0.05
_CATEGORY_ROWS = 3
_SAMPLE_SIZE = 1000  # distinct values
# Codes such as V45, 'PC 17599', 85123A or 02134. An O or I among digits alone is more likely a mistyped 0 or 1.
_CODE = re.compile(
    r"(?![\d.]*[OoIl][\dOoIl.]*$)([A-Za-z]\d[\w.-]*|[A-Z][^a-z]*\d[^a-z]*|\d+([A-Z]+\d*|[a-f])|0\d[\d.]*)"
)
_CODE_SHARE = 0.01  # of the distinct values; fewer are taken for typing errors
_MARKED_NUMBER = re.compile(r"[(<>~] ?[\d.,]+\)?|[\d.,]+-")  # such as <5, or an accountant's (300) and 300-
_TYPES = {"number": "DOUBLE", "date": "TIMESTAMP", "time": "TIME", "duration": "DOUBLE"}


def require_clean_columns(roles: Roles, profiles: dict[str, Profile], context: Context) -> None:
    """Refuse a dirty input, unless NOMINAL, ORDERED or a name such as zip_code shows that it is meant as text."""
    for name, column in profiles.items():
        is_meant_as_text = name in roles.nominal or name in roles.ordered or is_named_as_code(name)
        if is_meant_as_text or not _may_hold_numbers_or_dates(column):
            continue
        if fault := _describe_fault(context.engine, roles.selection, column):
            shown = identifier(name)
            remedy = f"If it holds categories, say NOMINAL ({shown}); to leave it out, say IGNORE ({shown})"
            raise Error(f"{shown} {fault}. {remedy}", roles.source.at)


def _may_hold_numbers_or_dates(column: Profile) -> bool:
    """Rule out most columns of words from their profile alone. Digits sort before letters."""
    if column.attribute.type != "VARCHAR" or not isinstance(column.low, str):
        return False
    if column.low >= "A" and not any(map(str.isdigit, f"{column.low}{column.high}")):
        return False
    if column.value_rows is None or column.is_mostly_unique:
        return True
    return any(_fits_a_format(str(value).strip()) for value in column.value_rows)


@lru_cache(_SAMPLE_SIZE)
def _fits_a_format(cell: str) -> bool:
    return any(spelling.fits(cell) for spelling in VALUE_FORMATS if spelling.kind in _TYPES)


def _describe_fault(engine: Engine, rows: Selection, column: Profile) -> str | None:
    """Say what keeps a text column from being numbers or dates and how to correct it, or return None for real text."""
    name = column.attribute.name
    counted = f"SELECT c0 AS cell, count(*) AS n FROM {rows.select([quoted(name)])} GROUP BY 1"
    cells = engine.temporary(f"SELECT trim(cell) AS cell, n FROM ({counted}) WHERE cell IS NOT NULL")
    sample = [cell for (cell,) in engine.run(f"SELECT cell FROM {cells} ORDER BY md5(cell) LIMIT {_SAMPLE_SIZE}")]
    if column.is_mostly_unique and common_unit(sample):
        example = next(cell for cell in sample if common_unit([cell]))
        return f"is text, since its numbers carry a unit, as in {literal(example)}; IMPORT it WITH (units = TRUE)"
    spellings = [spelling for spelling in VALUE_FORMATS if spelling.kind in _TYPES and any(map(spelling.fits, sample))]
    if not spellings:
        return None
    # Choose the format that parses the most rows, and list the cells that it cannot parse, the commonest first.
    rows_and_values = ", ".join(f"[sum(n * {parses}), sum({parses})]" for parses in map(_parses_sql, spellings))
    [counts] = engine.run(f"SELECT {rows_and_values} FROM {cells}")
    (parsed_rows, parsed_values), spelling = max(zip(counts, spellings, strict=True), key=lambda pair: pair[0])
    unparsed = engine.run(f"FROM {cells} WHERE {_parses_sql(spelling)} = 0 ORDER BY n DESC, cell LIMIT {_SAMPLE_SIZE}")
    # A cast would lose every value that only our file readers can parse, such as 1,5 or 31/01/2024.
    is_castable = spelling.sql.startswith(f"TRY_CAST({CELL}")
    query = f"a query with TRY_CAST({identifier(name)} AS {_TYPES[spelling.kind]})" if is_castable else "a query"
    if not unparsed:
        if column.is_mostly_unique and not all(map(DIGITS_OR_CODE.fullmatch, sample)):
            return f"holds {spelling.kind}s as text, such as {literal(sample[0])}; convert it in {query}"
        return None
    if not _mostly_parses(column, parsed_rows, parsed_values, unparsed):
        return None
    if spelling.kind == "number" and _are_mostly_codes(unparsed, parsed_values):
        return None
    return (
        f"holds {spelling.kind}s, but is text because of {how_many(column.present - parsed_rows, 'cell')}, such as "
        f"{literal(unparsed[0][0][:60])}; correct the data, or make such cells missing with IMPORT's option missing or "
        f"in {query}"
    )


def _mostly_parses(column: Profile, parsed_rows: int, parsed_values: int, unparsed: list[Row]) -> bool:
    """Return whether so much of a column parses that the rest looks like mistakes.

    `unparsed` has each other text with its number of rows, the commonest first.
    """
    marked_rows = [n_rows for cell, n_rows in unparsed if _MARKED_NUMBER.fullmatch(cell)]
    n_values = parsed_values + len(marked_rows)
    if n_values > _FEW_VALUES:
        share_of_rows: float = (parsed_rows + sum(marked_rows)) / column.present
        share_of_values = n_values / (column.distinct or 1)
        return max(share_of_rows, share_of_values) >= _PARSED_SHARE
    _, commonest_rows = unparsed[0]
    is_category = commonest_rows >= max(_CATEGORY_ROWS, _CATEGORY_SHARE * column.present)
    return parsed_values > 1 and parsed_rows >= _PARSED_SHARE * column.present and not is_category


def _are_mostly_codes(unparsed: list[Row], parsed_values: int) -> bool:
    """Return whether the texts among some numbers are codes such as V45, in which case the numbers are codes too."""
    n_codes = sum(_CODE.fullmatch(cell) is not None for cell, _ in unparsed)
    too_many_for_typing_errors = min(_CODE_SHARE * parsed_values, _SAMPLE_SIZE / 2)
    return n_codes >= max(2, len(unparsed) / 2, too_many_for_typing_errors)


def _parses_sql(spelling: ValueFormat) -> str:
    """Return SQL that is 1 for a cell in this format, and otherwise 0."""
    return f"if(regexp_full_match(cell, {literal(spelling.pattern)}) AND {spelling.read('cell')} IS NOT NULL, 1, 0)"
