"""A scorecard's sum as SQL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from inductdb.models.attributes import Attribute
from inductdb.models.deciding import Tester
from inductdb.models.lines import Line
from inductdb.models.spelling import literal, quoted

REASONS = 4


def added(line: Line, condition: str, read: Callable[[str], str], least: str = "LEAST") -> str:
    """What a line adds, in any dialect, given the SQL for its condition and for reading a number."""
    if not line.slope:
        return f"CASE WHEN {condition} THEN {literal(line.points)} ELSE 0 END"
    value, low, high = read(line.slope.column), literal(line.slope.low), literal(line.slope.high)
    return f"CASE WHEN {value} > {low} THEN {literal(line.points)} * ({least}({value}, {high}) - {low}) ELSE 0 END"


@dataclass(frozen=True)
class Adder:
    """Writes DuckDB's expressions for a row. `column` gives the SQL for a column's name."""

    attributes: Mapping[str, Attribute]
    column: Callable[[str], str] = quoted

    def applies(self, line: Line) -> str:
        return Tester(self.attributes, self.column).condition(line.tests)

    def amount(self, line: Line) -> str:
        sql = added(line, self.applies(line), lambda name: self.attributes[name].read(self.column(name)))
        return f"CAST({sql} AS DOUBLE)"


def total(start: float, amounts: Sequence[str]) -> str:
    """From top to bottom, since a sum of DOUBLEs depends on their order."""
    return f"({' + '.join([f'CAST({literal(start)} AS DOUBLE)', *amounts])})"


def reasons(amounts: Sequence[str]) -> str:
    """The places of the largest amounts above 0. Of equal ones the earlier comes first."""
    count = " + ".join(["0", *(f"CAST({each} > 0 AS INTEGER)" for each in amounts)])
    places = f"list_grade_up(CAST([{', '.join(amounts)}] AS DOUBLE[]), 'DESC', 'NULLS LAST')"
    return f"CAST(list_slice({places}, 1, least({count}, {REASONS})) AS INTEGER[])"
