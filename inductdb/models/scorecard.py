"""A scorecard: every line that applies to a row adds its points, and the total gives the estimate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.card_trends import follows_trend
from inductdb.models.conditions import Condition, Test, terms_of
from inductdb.models.layout import condition_phrases, with_comments
from inductdb.models.lines import Line
from inductdb.models.model import Listing, Predictor, RowsInMemory
from inductdb.models.records import Record, Records, check_type, group_by, read_row_count
from inductdb.models.sql_text import Value, identifier, literal, quoted
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks import Estimate, Task
from inductdb.models.tasks.task import StatisticsRows


@dataclass(frozen=True)
class Scorecard(Predictor):
    """A line's number is its index in `lines`. Line 0 is START, which applies to every row."""

    kind = noun = "scorecard"
    part = "line"
    units = "line", "lines"
    made_by, learner_noun = "LEARN SCORECARD", "scorecard learner"
    example = "LEARN SCORECARD FROM robots RISK 'bad'"
    tables = MappingProxyType({"points": ("rule",), "conditions": ("rule", "position")})
    listing = Listing("points", "rule", hidden=())
    gives_classes = False
    parts_overlap = True

    target: Estimate
    lines: tuple[Line, ...]

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Task, lines: Sequence[Line]) -> Self:
        """Return a scorecard, or raise an error if it exceeds a limit."""
        target = _require_estimate(target)
        if len(lines) > limits.LINES:
            raise Error(f"a scorecard has at most {limits.LINES:,} lines, not {len(lines):,}")
        if not sum(abs(line.max_effect) for line in lines) <= target.max_points:  # NaN fails this too.
            raise Error(f"the points of a {target.noun}, without their signs, add up to {target.max_points:g} at most")
        return cls(attributes, target, tuple(lines))

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        start = _require_estimate(target).points_for(check_type(answer, float))
        return cls.of(attributes, target, [Line(start)])

    @property
    def size(self) -> int:
        return len(self.lines)

    @property
    def conditions(self) -> int:
        return sum(len(terms_of(line.tests)) for line in self.lines)

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        return tuple(test for line in self.lines for test in line.tests)

    @property
    def answers(self) -> dict[int, Value | None]:
        return dict.fromkeys(range(self.size))

    @property
    def part_rows(self) -> dict[int, int | None]:
        return {
            number: self.target.total(line.counts) if line.counts else None for number, line in enumerate(self.lines)
        }

    @property
    def part_conditions(self) -> dict[int, Condition]:
        return {number: line.tests for number, line in enumerate(self.lines)}

    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        return replace(self, lines=tuple(replace(line, condition=change(line.condition)) for line in self.lines))

    def trend_violation(self, trends: Mapping[str, int]) -> str | None:
        for name, attribute in self.with_trends(trends).items():
            if attribute.trend and not follows_trend(self.lines, attribute):
                return f"the lines on {identifier(name)} can go against its trend"
        return None

    def for_risk(self, value: Value) -> Self:
        self.target.as_risk(value)  # raises an error unless the card already estimates this risk
        return self

    # Text

    def text(self, depth: int | None = None) -> str:
        """Return the card as text that is valid in CREATE SCORECARD."""
        start, *others = self.lines
        statements = [[f"START {literal(start.points)}"], *map(_line_phrases, others)]
        comments = [f"-- {number}: {self.describe(line)}" for number, line in enumerate(self.lines)]
        return "\n".join([*self._requires_text(), *with_comments(statements, comments)])

    def describe(self, line: Line) -> str:
        """Return a line's counts in words."""
        if line.counts is None:
            return "not counted"
        return self.target.describe_counts(line.counts) if self.target.total(line.counts) else "0 rows"

    # Prediction

    @property
    def added_columns(self) -> tuple[str, ...]:
        return *self.target.outputs, "points", "reasons"

    def prediction(self, column: Callable[[str], str]) -> str:
        return self.target.estimate_sql(self._total_points(self._writer(column), self.line_points_sql(column)))

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        # A subquery computes each line's points once, since all three added columns use them.
        writer = self._writer(column)
        aliases = [quoted(f"inductdb line {number}") for number in range(1, self.size)]
        points = self._total_points(writer, aliases)
        reasons = writer.only_if(self.requirement, writer.reasons(aliases))
        added = zip((self.target.estimate_sql(points), points, reasons), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        if not aliases:
            return f"SELECT *, {columns} FROM {relation}"
        lines = ", ".join(f"{sql} AS {alias}" for sql, alias in zip(self.line_points_sql(column), aliases, strict=True))
        return f"SELECT * EXCLUDE ({', '.join(aliases)}), {columns} FROM (SELECT *, {lines} FROM {relation})"

    def line_points_sql(self, column: Callable[[str], str] = quoted) -> list[str]:
        """Return SQL for the points that each line after START adds to a row, as a DOUBLE."""
        writer = self._writer(column)
        return [writer.cast(writer.line_points(line), "DOUBLE") for line in self.lines[1:]]

    def _total_points(self, writer: SqlWriter, line_points: Sequence[str]) -> str:
        return writer.only_if(self.requirement, writer.total_points(self.lines[0].points, line_points))

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"NOT ({self._writer(column).condition(self.requirement)})" if self.required else None

    def estimates(self, rows: RowsInMemory) -> Any:
        points = np.zeros(len(rows))
        for line in self.lines:
            if line.slope:
                points += line.points * line.slope.distance(rows.values(line.slope.column))
            else:
                points += line.points * rows.matching(line.condition)
        return np.where(rows.matching(self.requirement), self.target.estimate_of(points), np.nan)

    # Counting and evaluation

    def parts_query(self, relation: str) -> str:
        numbers = _true_indexes(self._lines_apply())
        return f"SELECT rule, count(*) FROM (SELECT unnest({numbers}) AS rule FROM {relation}) GROUP BY 1"

    def outcome_query(self, relation: str) -> str:
        rows = f"(SELECT 0 AS rule, {self.prediction(quoted)} AS estimate, {self._select_actual()} FROM {relation})"
        return self.target.outcome_query(rows, "estimate")

    def rule_outcome_query(self, relation: str) -> str:
        """A row counts for every line that applies to it, and a line's prediction is the mean estimate of its rows."""
        estimate = self.target.or_training_mean(self.prediction(quoted))
        rows = f"SELECT {_true_indexes(self._lines_apply())} AS rules, {estimate} AS estimate, {self._select_actual()}"
        return f"""
            SELECT rule, avg(estimate) AS prediction, count(*) AS n, avg(actual) AS mean, var_pop(actual) AS variance
            FROM (SELECT unnest(rules) AS rule, estimate, actual FROM ({rows} FROM {relation})) GROUP BY rule
        """

    def statistics_query(self, relation: str) -> str:
        # A query for each line would read the source once for each. So the rows are first grouped by the set of lines
        # that apply to them, and then each group is added to each of its lines.
        aliases = [f"line{number}" for number in range(self.size)]
        flags = ", ".join(f"{sql} AS {alias}" for sql, alias in zip(self._lines_apply(), aliases, strict=True))
        keys = ", ".join(aliases)
        groups = self.target.statistics_query(keys, f"(SELECT {flags}, {self._select_actual()} FROM {relation})")
        return f"""
            SELECT rule, exponent, sum(total), sum(n)
            FROM (SELECT unnest({_true_indexes(aliases)}) AS rule, exponent, total, n
                  FROM ({groups}) AS alike({keys}, exponent, total, n))
            GROUP BY rule, exponent
        """

    def with_statistics(self, rows: StatisticsRows) -> Self:
        rows = list(rows)
        target, _ = self.target.statistics(row for row in rows if row[0] == 0)  # START counts every row once.
        _, counts = self.target.statistics(rows)
        lines = (
            replace(line, counts=counts.get(number, target.empty_counts)) for number, line in enumerate(self.lines)
        )
        return replace(self, target=target, lines=tuple(lines))

    def without_means_below(self, min_rows: int) -> Self:
        def withhold_mean(line: Line) -> Line:
            if line.counts and self.target.discloses_values(line.counts, min_rows):
                return replace(line, counts=None)
            return line

        return replace(self, lines=tuple(map(withhold_mean, self.lines)))

    def _select_actual(self) -> str:
        return f"{self.target.actual(quoted(self.target.name))} AS actual"

    def _lines_apply(self) -> list[str]:
        """Return SQL for whether each line applies to a row."""
        writer = self._writer()
        return [f"({writer.condition(line.tests)}) IS TRUE" for line in self.lines]

    # Storage

    def records(self) -> Records:
        records: Records = {"points": [], "conditions": []}
        for number, line in enumerate(self.lines):
            counts = self.target.counts_record(line.counts)
            records["points"].append({"rule": number, "condition": line.subject, "points": line.points, **counts})
            records["conditions"] += line.test_records(number)
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        test_rows = group_by(records["conditions"], "rule")
        attributes_by_name = {attribute.name: attribute for attribute in attributes}

        def read_line(row: Record) -> Line:
            line = Line.from_test_records(check_type(row["points"], float), test_rows[row["rule"]], attributes_by_name)
            if row["rows"] is None:
                return line
            mean = check_type(row["actual"], float) if row["rows"] else 0.0
            target.admit_answer(mean)  # raises an error if the task cannot have this mean
            return replace(line, counts=(read_row_count(row["rows"]), mean))

        lines = list(map(read_line, records["points"]))
        if lines[0].tests:
            raise ValueError("a scorecard begins with START")
        return cls.of(attributes, target, lines)


def _require_estimate(target: Task) -> Estimate:
    if not isinstance(target, Estimate):
        raise Error("a scorecard gives a risk or a quantity")
    return target


def _line_phrases(line: Line) -> list[str]:
    points = _format_points(line.points)
    if line.slope:
        return [f"ADD {points}", str(line.slope)]
    return [*(condition_phrases(line.condition, "IF") or ["IF TRUE"]), f"THEN ADD {points}"]


def _format_points(points: float) -> str:
    """Write a small number without an exponent, so that it is easy to add by hand."""
    return np.format_float_positional(points) if 1e-9 <= abs(points) < 1e-4 else literal(points)


def _true_indexes(flags: Sequence[str]) -> str:
    """Return SQL for the list of the indexes, from 0, of those boolean expressions that are true."""
    return f"list_where(range({len(flags)}), [{', '.join(flags)}])"
