"""A scorecard: every line that applies to a row adds its points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.adding import Adder, reasons, total
from inductdb.models.attributes import Attribute
from inductdb.models.card_trends import follows_trend
from inductdb.models.conditions import Condition, Test, terms_of
from inductdb.models.deciding import Tester
from inductdb.models.layout import annotated, condition_phrases
from inductdb.models.lines import Line
from inductdb.models.model import Listing, Predictor, Rows
from inductdb.models.records import Record, Records, grouped, row_count, typed
from inductdb.models.spelling import Value, identifier, literal, quoted
from inductdb.models.tasks import Estimate, Quantity, Task
from inductdb.models.tasks.task import Tally


@dataclass(frozen=True)
class Scorecard(Predictor):
    """A line's number is its place, and the first is START."""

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
        if not isinstance(target, Estimate):
            raise Error("a scorecard gives a risk or a quantity")
        if len(lines) > limits.LINES:
            raise Error(f"a scorecard has at most {limits.LINES:,} lines, not {len(lines):,}")
        if not sum(abs(line.most) for line in lines) <= target.max_points:
            raise Error(f"the points of a {target.noun}, without their signs, add up to {target.max_points:g} at most")
        return cls(attributes, target, tuple(lines))

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        assert isinstance(target, Estimate)
        return cls.of(attributes, target, [Line(target.points_for(typed(answer, float)))])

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

    def breach(self, trends: Mapping[str, int]) -> str | None:
        for name, attribute in self.with_trends(trends).items():
            if attribute.trend and not follows_trend(self.lines, attribute):
                return f"the lines on {identifier(name)} can go against its trend"
        return None

    def for_risk(self, value: Value) -> Self:
        self.target.as_risk(value)
        return self

    def text(self, depth: int | None = None) -> str:
        """It is valid in CREATE SCORECARD."""
        start, *others = self.lines
        notes = [f"-- {number}: {self.describe(line)}" for number, line in enumerate(self.lines)]
        lines = annotated([[f"START {literal(start.points)}"], *map(_phrases, others)], notes)
        return "\n".join([*self.requires_lines(), *lines])

    def describe(self, line: Line) -> str:
        if line.counts is None:
            return "not counted"
        return self.target.describe_rows(line.counts) if self.target.total(line.counts) else "0 rows"

    # Running it

    @property
    def added_columns(self) -> tuple[str, ...]:
        return "prediction", "points", "reasons"

    def amounts(self, column: Callable[[str], str] = quoted) -> list[str]:
        """SQL for what each line after START adds to a row."""
        return list(map(Adder(self.inputs, column).amount, self.lines[1:]))

    def prediction(self, column: Callable[[str], str]) -> str:
        points = total(self.lines[0].points, self.amounts(column))
        return self.target.estimate_sql(self._if_answered(points, column))

    def _if_answered(self, value: str, column: Callable[[str], str]) -> str:
        return Tester(self.inputs, column).only_if(self.requirement, value)

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        amounts = {quoted(f"inductdb line {number}"): sql for number, sql in enumerate(self.amounts(column), 1)}
        points = self._if_answered(total(self.lines[0].points, list(amounts)), column)
        reason_list = self._if_answered(reasons(list(amounts)), column)
        added = zip((self.target.estimate_sql(points), points, reason_list), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        if not amounts:
            return f"SELECT *, {columns} FROM {relation}"
        scored = f"SELECT *, {', '.join(f'{sql} AS {name}' for name, sql in amounts.items())} FROM {relation}"
        return f"SELECT * EXCLUDE ({', '.join(amounts)}), {columns} FROM ({scored})"

    def parts_query(self, relation: str) -> str:
        return f"SELECT rule, count(*) FROM (SELECT unnest({_numbers(self._flags)}) AS rule FROM {relation}) GROUP BY 1"

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"NOT ({Tester(self.inputs, column).condition(self.requirement)})" if self.required else None

    def estimates(self, rows: Rows) -> Any:
        points = np.zeros(len(rows))
        for line in self.lines:
            if line.slope:
                column, low, high = line.slope
                points += line.points * np.nan_to_num(rows.values(column).clip(low, high) - low)
            else:
                points += line.points * rows.matching(line.condition)
        return np.where(rows.matching(self.requirement), self.target.estimate_of(points), np.nan)

    # Measuring it

    def outcome_query(self, relation: str) -> str:
        rows = f"(SELECT 0 AS rule, {self.prediction(quoted)} AS estimate, {self._actual} FROM {relation})"
        return self.target.outcome_query(rows, "estimate")

    def rule_outcome_query(self, relation: str) -> str:
        """A row counts for every line that applies to it, and a line's prediction is the mean of its rows'."""
        estimate = self.target.or_training_mean(self.prediction(quoted))
        rows = f"SELECT {_numbers(self._flags)} AS rules, {estimate} AS estimate, {self._actual}"
        return f"""
            SELECT rule, avg(estimate) AS prediction, count(*) AS n, avg(actual) AS mean, var_pop(actual) AS variance
            FROM (SELECT unnest(rules) AS rule, estimate, actual FROM ({rows} FROM {relation})) GROUP BY rule
        """

    def tally_query(self, relation: str) -> str:
        # A query for each line would read the source as often, so rows that the same lines apply to are joined first.
        names = [f"line{number}" for number in range(self.size)]
        flags, keys = ", ".join(map("{} AS {}".format, self._flags, names)), ", ".join(names)
        groups = self.target.tally_query(keys, f"(SELECT {flags}, {self._actual} FROM {relation})")
        return f"""
            SELECT rule, exponent, sum(total), sum(n)
            FROM (SELECT unnest({_numbers(names)}) AS rule, exponent, total, n
                  FROM ({groups}) AS alike({keys}, exponent, total, n))
            GROUP BY rule, exponent
        """

    def with_tally(self, tally: Tally) -> Self:
        rows = list(tally)
        target, _ = self.target.statistics(row for row in rows if row[0] == 0)
        _, counts = self.target.statistics(rows)
        lines = (replace(line, counts=counts.get(number, target.no_rows)) for number, line in enumerate(self.lines))
        return replace(self, target=target, lines=tuple(lines))

    def without_means_below(self, min_rows: int) -> Self:
        def withheld(line: Line) -> Line:
            is_small = isinstance(self.target, Quantity) and line.counts and 0 < line.counts[0] < min_rows
            return replace(line, counts=None) if is_small else line

        return replace(self, lines=tuple(map(withheld, self.lines)))

    @property
    def _actual(self) -> str:
        return f"{self.target.actual(quoted(self.target.name))} AS actual"

    @property
    def _flags(self) -> list[str]:
        return [f"({Adder(self.inputs).applies(line)}) IS TRUE" for line in self.lines]

    # Storing it

    def records(self) -> Records:
        records: Records = {"points": [], "conditions": []}
        for number, line in enumerate(self.lines):
            rows, mean = line.counts or (None, None)
            figures = {"points": line.points, "rows": rows, "actual": mean if rows else None}
            records["points"].append({"rule": number, "condition": line.subject, **figures})
            records["conditions"] += line.test_records(number)
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        tests, by_name = grouped(records["conditions"], "rule"), {each.name: each for each in attributes}

        def line(row: Record) -> Line:
            read = Line.from_test_records(typed(row["points"], float), tests[row["rule"]], by_name)
            if row["rows"] is None:
                return read
            target.admitting(mean := typed(row["actual"], float) if row["rows"] else 0.0)
            return replace(read, counts=(row_count(row["rows"]), mean))

        lines = list(map(line, records["points"]))
        if lines[0].tests:
            raise ValueError("a scorecard begins with START")
        return cls.of(attributes, target, lines)


def _phrases(line: Line) -> list[str]:
    if line.slope:
        return [f"ADD {_number(line.points)}", str(line.slope)]
    return [*(condition_phrases(line.condition, "IF") or ["IF TRUE"]), f"THEN ADD {_number(line.points)}"]


def _number(points: float) -> str:
    """A small number without an exponent, as for a pencil."""
    return np.format_float_positional(points) if 1e-9 <= abs(points) < 1e-4 else literal(points)


def _numbers(flags: Sequence[str]) -> str:
    """SQL for the list of the places of the true ones."""
    return f"list_where(range({len(flags)}), [{', '.join(flags)}])"
