"""Finds the formats that fit every cell of a column. The first cells give a guess, and DuckDB checks it on the rest.

A *marker* is text that stands for a missing value, such as NA or ?. It does not count against a format.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from inductdb.readers.value_formats import BLANKS, CELL, MISSING_WORDS, TEXT, ValueFormat
from inductdb.sql_text import literal, without_collation
from inductdb.storage.engine import Engine

# No cell fits this format, so it is confirmed only for a column in which every value is missing.
_ALL_MISSING = ValueFormat("nothing", r"[^\s\S]", CELL)
# This is more than there are markers, so if any cell is a real misfit, one is among the results.
_MAX_DISTINCT_RESULTS = 1000


def trim_sql(cell: str) -> str:
    """Return SQL for a cell without its surrounding blanks, and with line feeds as its line ends."""
    return f"trim(regexp_replace({cell}, '\r\n?', '\n', 'g'), {literal(BLANKS)})"


@dataclass
class ColumnCheck:
    """What is known so far about which formats fit one column.

    position
        The column's index among the cells.
    formats
        The formats that it may have, in order of preference.
    user_markers
        The markers of the option `missing`. If there are none, MISSING_WORDS are the markers in a typed column.
    text_markers
        The markers in a column of text, unless the user gave some.
    cells
        The column's first cells, and some later ones that a format did not fit.
    confirmed
        The formats that fit every cell. Each has the markers that were met, and '' if some cell had to be trimmed.
    rejected
        The formats that DuckDB found not to fit, each with a cell that shows it.
    """

    position: int
    formats: Sequence[ValueFormat]
    user_markers: Sequence[str] | None
    text_markers: Sequence[str]
    cells: list[str]
    confirmed: dict[ValueFormat, list[str]] = field(default_factory=dict)
    rejected: dict[ValueFormat, str] = field(default_factory=dict)

    @property
    def markers(self) -> Sequence[str]:
        """The markers that hold whatever the column's type."""
        return self.text_markers if self.user_markers is None else self.user_markers

    @property
    def values(self) -> list[str]:
        """The known cells that are not missing, trimmed."""
        return self.drop_missing(self.cells)

    @property
    def is_blank(self) -> bool:
        """Whether the whole column is known to hold nothing but blanks."""
        return _ALL_MISSING in self.confirmed and not "".join(self.confirmed[_ALL_MISSING]).strip(BLANKS)

    def drop_missing(self, cells: list[str], *, as_text: bool = False) -> list[str]:
        """Return some cells trimmed, without those that are blank or a marker."""
        trimmed = (cell.strip(BLANKS) for cell in cells)
        if self.user_markers is None and not as_text:
            return [cell for cell in trimmed if cell.lower() not in MISSING_WORDS]
        return [cell for cell in trimmed if cell and cell not in self.markers]

    def misfit(self, fmt: ValueFormat) -> str:
        """Return a cell that a format does not fit. There must be one."""
        return self.rejected.get(fmt) or next(cell for cell in self.values if not fmt.fits(cell))

    def candidates(self) -> list[ValueFormat]:
        """Return the first format that may still fit and, if there is one, the first with the rival convention.

        For example, 01/02/2024 fits both "day first" and "month first".
        """
        values = self.values
        if not values and len(self.formats) > 1:
            return [self.formats[-1]] if _ALL_MISSING in self.confirmed else [_ALL_MISSING]

        def may_fit(fmt: ValueFormat) -> bool:
            return fmt not in self.rejected and (fmt.kind == "text" or all(map(fmt.fits, values)))

        remaining = iter(self.formats)
        first = next(filter(may_fit, remaining), None)
        if first is None:
            return []
        if first.convention is not None:
            for rival in remaining:
                if rival.kind == first.kind and rival.convention not in (None, first.convention) and may_fit(rival):
                    return [first, rival]
        return [first]

    def check_sql(self, fmt: ValueFormat) -> str:
        """Return SQL that is NULL for a cell that fits as it is, '' if it fits when trimmed, and otherwise the cell."""

        def fits(cell: str) -> str:
            conditions = [f"regexp_full_match({cell}, {literal(fmt.pattern)})", f"{fmt.read(cell)} IS NOT NULL"]
            conditions += [
                f"{without_collation(cell)} <> {literal(marker)}" for marker in self.markers if fmt.fits(marker)
            ]
            return " AND ".join(conditions)

        needs_no_trimming = f"regexp_full_match({CELL}, {literal(TEXT.pattern)})"  # trimming is slow
        return (
            f"CASE WHEN {CELL} IS NULL OR {fits(CELL)} THEN NULL "
            f"WHEN {needs_no_trimming} THEN {CELL} "
            f"WHEN {fits(trim_sql(CELL))} THEN '' ELSE {CELL} END"
        )

    def value_sql(self, fmt: ValueFormat) -> str:
        """Return SQL that parses the column in a confirmed format.

        It names the column only once, or DuckDB's planning would take time quadratic in the number of columns.
        """
        cell, markers = f"c{self.position}", self.confirmed[fmt]
        if any(markers):
            is_value = f"{without_collation('cell')} NOT IN ({', '.join(map(literal, markers))})"
            cell = f"list_filter([{cell}], lambda cell: {is_value})[1]"
        return fmt.read(trim_sql(cell) if "" in markers else cell)


def run_checks(engine: Engine, cells: str, checks: list[ColumnCheck]) -> None:
    """Check each column's candidate formats on all rows, until only confirmed ones are left.

    That takes one pass over the rows, and one more each time a late cell rules out a candidate.
    """
    while pending := [(check, fmt) for check in checks for fmt in check.candidates() if fmt not in check.confirmed]:
        results = distinct_results(engine, cells, [(check.position, check.check_sql(fmt)) for check, fmt in pending])
        for (check, fmt), odd_cells in zip(pending, results, strict=True):
            if misfits := check.drop_missing(odd_cells, as_text=fmt.kind == "text"):
                check.rejected[fmt] = misfits[0]
                check.cells += misfits[:5]
            else:
                check.confirmed[fmt] = odd_cells


def distinct_results(
    engine: Engine, cells: str, expressions: list[tuple[int, str]], limit: int = _MAX_DISTINCT_RESULTS
) -> list[list[str]]:
    """Return up to `limit` of the distinct values that each expression gives, apart from NULL, in one pass.

    Each of `expressions` is a column's position and SQL in terms of CELL. Columns with the same SQL are stacked into
    one long column, so that DuckDB plans that SQL only once. A column's *depth* is its index within its stack.
    """
    if not expressions:
        return []
    depths: dict[str, dict[str, int]] = defaultdict(dict)  # by SQL, and then by column
    for position, sql in expressions:
        depths[sql][f"c{position}"] = len(depths[sql])
    stacks = {sql: f"stack{number}" for number, sql in enumerate(depths)}
    stacked = ", ".join(f"unnest([{', '.join(depths[sql])}]) AS {stack}" for sql, stack in stacks.items())
    max_depth = max(map(len, depths.values()))
    rows = f"SELECT unnest(range({max_depth})) AS depth, {stacked} FROM {cells}"
    evaluated = ", ".join(
        f"{without_collation(f'({sql})').replace(CELL, stack)} AS {stack}" for sql, stack in stacks.items()
    )
    distinct = f"SELECT DISTINCT * FROM (UNPIVOT (SELECT depth, {evaluated} FROM ({rows})) ON COLUMNS('stack'))"
    grouped = engine.run(f"SELECT name, depth, min(value, {limit}) FROM ({distinct}) GROUP BY name, depth")
    results = {(stack, depth): values for stack, depth, values in grouped}
    return [results.get((stacks[sql], depths[sql][f"c{position}"]), []) for position, sql in expressions]
