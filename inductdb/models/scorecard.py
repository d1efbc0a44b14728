"""A scorecard: every line that applies to a row gives its points, and their total gives the estimate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.card_bins import Bin, bins_of
from inductdb.models.card_forms import CardForm, Product, Sum, read_form
from inductdb.models.card_trends import follows_trend
from inductdb.models.conditions import Condition, Test, condition_text, terms_of
from inductdb.models.layout import condition_phrases, with_comments
from inductdb.models.lines import Line
from inductdb.models.model import Listing, Predictor, RowsInMemory
from inductdb.models.node import Counts
from inductdb.models.reasons import Shortfall, shortfalls_of
from inductdb.models.records import Record, Records, check_type, group_by, read_row_count
from inductdb.models.special_codes import slope_without_codes
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks import Estimate, Task
from inductdb.models.tasks.task import StatisticsRows
from inductdb.models.terms import Term
from inductdb.sql_text import Value, identifier, literal, quoted


@dataclass(frozen=True)
class Scorecard(Predictor):
    """A line's number is its index in `lines`. Line 0 is START, which applies to every row.

    `bin_counts` has the training rows of each bin of the card's table and their mean, by the text of its condition.
    """

    kind = noun = "scorecard"
    part = "line"
    units = "line", "lines"
    made_by, learner_noun = "LEARN SCORECARD", "scorecard learner"
    example = "LEARN SCORECARD FROM robots RISK 'bad'"
    tables = MappingProxyType(
        {"points": ("rule",), "conditions": ("rule", "position"), "forms": ("form",), "bins": ("position",)}
    )
    listing = Listing("points", "rule", hidden=())
    gives_classes = False
    parts_overlap = True

    target: Estimate
    lines: tuple[Line, ...]
    form: CardForm
    bin_counts: tuple[tuple[str, int, float], ...] = ()

    @classmethod
    def of(
        cls, attributes: tuple[Attribute, ...], target: Task, lines: Sequence[Line], form: CardForm | None = None
    ) -> Self:
        """Return a scorecard, or raise an error if it exceeds a limit. The default form is the task's plainest."""
        target = _require_estimate(target)
        if form is None or (form == Product() and len(lines) == 1):  # START alone reads as a card that adds
            form = target.card_forms[0]()
        if not isinstance(form, target.card_forms):
            raise Error(f"a card of a {target.noun} cannot have the form {form.name}")
        if len(lines) > limits.LINES:
            raise Error(f"a scorecard has at most {limits.LINES:,} lines, not {len(lines):,}")
        for line in lines:
            form.require_valid(line.points)
        effects = (replace(line, points=form.effect_of(line.points)).max_effect for line in lines[1:])
        if not abs(form.intercept_of(lines[0].points)) + sum(map(abs, effects)) <= form.max_total_effect:
            raise Error(f"the points are so large that a {target.noun} could overflow")
        return cls(attributes, target, tuple(lines), form)

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        form = _require_estimate(target).card_forms[0]()
        start = form.start_for(form.raw_for(check_type(answer, float)))
        return cls.of(attributes, target, [Line(float(round(start)) if form.has_whole_points else start)], form)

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
    def counts_by_part(self) -> dict[int, Counts]:
        return {number: line.counts for number, line in enumerate(self.lines) if line.counts}

    @property
    def part_conditions(self) -> dict[int, Condition]:
        return {number: line.tests for number, line in enumerate(self.lines)}

    @cached_property
    def acting_conditions(self) -> dict[int, Condition]:
        """A slope applies to nearly every row, so it gets the rows that have more than half of its points."""
        conditions = self.part_conditions
        for number, line in enumerate(self.lines):
            if slope := line.slope:
                conditions[number] += (Test(Term.of(slope.column), ">", (slope.low / 2 + slope.high / 2,)),)
        return conditions

    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        return replace(self, lines=tuple(replace(line, condition=change(line.condition)) for line in self.lines))

    def with_codes_outside_slopes(self) -> Self:
        lines = (
            replace(line, slope=slope_without_codes(line.slope, self.inputs[line.slope.column])) if line.slope else line
            for line in self.lines
        )
        return replace(self, lines=tuple(lines))

    def trend_violation(self, trends: Mapping[str, int]) -> str | None:
        for name, attribute in self.with_trends(trends).items():
            if attribute.trend and not follows_trend(self.additive_lines, attribute):
                return f"the lines on {identifier(name)} can go against its trend"
        return None

    def for_risk(self, value: Value) -> Self:
        self.target.as_risk(value)  # raises an error unless the card already estimates this risk
        return self

    # Its attributes one by one

    @cached_property
    def additive_lines(self) -> tuple[Line, ...]:
        """The lines, with points on a scale on which they add up, and on which more means a higher prediction."""
        return tuple(replace(line, points=self.form.additive(line.points)) for line in self.lines)

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        """The rows of the card's table after START."""
        return bins_of(self.lines[1:], self.inputs, self.required, self.form)

    @cached_property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        """What decides each attribute's rank among a row's reasons."""
        return shortfalls_of(self.additive_lines[1:], self.inputs, self.required)

    def with_floor_if_needed(self) -> Self:
        """Return a card that adds with a floor at 0 if some row could fall below that, and otherwise without one."""
        if not isinstance(self.form, Sum):
            return self
        for_every_row = sum(line.points for line in self.lines if not line.columns)
        lowest = for_every_row + sum(shortfall.best for shortfall in self.shortfalls)
        return replace(self, form=Sum(0.0 if lowest < 0 else None))

    # Text

    def text(self, depth: int | None = None) -> str:
        """Return the card as text that is valid in CREATE SCORECARD."""
        start, *others = self.lines
        statements = [[f"START {literal(start.points)}"], *(_line_phrases(line, self.form.verb) for line in others)]
        comments = [f"-- {number}: {self.describe(line)}" for number, line in enumerate(self.lines)]
        lines = with_comments(statements, comments)
        return "\n".join([*self._requires_text(), *self.form.opening, *lines, *self.form.closing])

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
        writer = self._writer(column)
        return writer.only_if(self.requirement, self.form.formula(self.total_sql(writer), writer.functions))

    def points(self, column: Callable[[str], str]) -> str:
        return self.total_sql(self._writer(column))

    @property
    def more_points_are_safer(self) -> bool:
        return self.form.effect_of(2.0) < 0

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        writer, total = self._writer(column), quoted("inductdb points")
        values = self.form.formula(total, writer.functions), total, writer.reasons(self.shortfalls)
        added = zip((writer.only_if(self.requirement, sql) for sql in values), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        rows = f"SELECT *, {self.total_sql(writer)} AS {total} FROM {relation}"
        return f"SELECT * EXCLUDE ({total}), {columns} FROM ({rows})"

    def total_sql(self, writer: SqlWriter) -> str:
        """Return SQL for a row's total of points, whether or not the row meets REQUIRES."""
        start, *others = self.lines
        line_points = [
            writer.cast(writer.line_points(line, multiplies=self.form.multiplies), "DOUBLE") for line in others
        ]
        return writer.total_points(start.points, line_points, self.form)

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"NOT ({self._writer(column).condition(self.requirement)})" if self.required else None

    def estimates(self, rows: RowsInMemory) -> Any:
        total = np.full(len(rows), self.lines[0].points)
        for line in self.lines[1:]:
            units = line.slope.distance(rows.values(line.slope.column)) if line.slope else rows.matching(line.condition)
            total = total * line.points**units if self.form.multiplies else total + line.points * units
        return np.where(rows.matching(self.requirement), self.form.estimate_of(total), np.nan)

    # Counting and evaluation

    def parts_query(self, relation: str) -> str:
        counts = ", ".join(f"count(CASE WHEN {applies} THEN 1 END)" for applies in self._lines_apply())
        return f"SELECT unnest(range({self.size})), unnest(counts) FROM (SELECT [{counts}] AS counts FROM {relation})"

    def outcome_query(self, relation: str) -> str:
        rows = f"SELECT 0 AS rule, {self.prediction(quoted)} AS estimate, {self.target.select_observations()}"
        return self.target.outcome_query(f"({rows} FROM {relation})", "estimate")

    def rule_outcome_query(self, relation: str) -> str:
        """A row counts for every line that applies to it."""
        rules, observations = _true_indexes(self._lines_apply()), self.target.select_observations()
        rows = f"SELECT {rules} AS rules, {self.prediction(quoted)} AS estimate, {observations} FROM {relation}"
        return self.target.outcome_query(f"(SELECT unnest(rules) AS rule, * EXCLUDE (rules) FROM ({rows}))", "estimate")

    def statistics_query(self, relation: str) -> str:
        """The bins that are not also lines are counted too, and are numbered after the lines."""
        writer = self._writer()
        applies = [*self._lines_apply(), *(f"({writer.condition(tests)}) IS TRUE" for tests in self._other_conditions)]
        aliases = [f"part{number}" for number in range(len(applies))]
        flags = ", ".join(f"{sql} AS {alias}" for sql, alias in zip(applies, aliases, strict=True))
        rows = f"(SELECT {flags}, {self.target.select_observations()} FROM {relation})"
        keys, parts = ", ".join(aliases), f"unnest({_true_indexes(aliases)}) AS rule"
        if not self.target.has_additive_statistics:
            return self.target.statistics_query("rule", f"(SELECT {parts}, * EXCLUDE ({keys}) FROM {rows})")
        # A query for each part would read the source once for each. So the rows are first grouped by the set of parts
        # that apply to them, and then each group is added to each of its parts.
        sums = "exponent, amount, size_exponent, size, cases, n"
        return f"""
            SELECT rule, exponent, sum(amount), size_exponent, sum(size), sum(cases), sum(n)
            FROM (SELECT {parts}, {sums} FROM ({self.target.statistics_query(keys, rows)}) AS alike({keys}, {sums}))
            GROUP BY rule, exponent, size_exponent
        """

    def with_statistics(self, rows: StatisticsRows) -> Self:
        target, counts = self.target.statistics(rows, all_rows=0)  # START counts every row once.
        conditions = [*(line.tests for line in self.lines), *self._other_conditions]
        all_counts = [counts.get(number, target.empty_counts) for number in range(len(conditions))]
        lines = tuple(replace(line, counts=of_line) for line, of_line in zip(self.lines, all_counts, strict=False))
        by_condition = dict(zip(conditions, all_counts, strict=True))
        bin_counts = {condition_text(bin_.tests): by_condition[bin_.tests][:2] for bin_ in self.bins}
        bins = tuple((text, n_rows, mean) for text, (n_rows, mean) in bin_counts.items())
        return replace(self, target=target, lines=lines, bin_counts=bins)

    def without_means_below(self, min_rows: int) -> Self:
        def withhold_mean(line: Line) -> Line:
            if line.counts and self.target.discloses_values(line.counts, min_rows):
                return replace(line, counts=None)
            return line

        bin_counts = tuple(
            (text, n_rows, mean)
            for text, n_rows, mean in self.bin_counts
            if not self.target.discloses_values(self.target.counts_of(n_rows, mean), min_rows)
        )
        return replace(self, lines=tuple(map(withhold_mean, self.lines)), bin_counts=bin_counts)

    @cached_property
    def _other_conditions(self) -> list[Condition]:
        of_lines = {line.tests for line in self.lines}
        return list(dict.fromkeys(bin_.tests for bin_ in self.bins if bin_.tests not in of_lines))

    def _lines_apply(self) -> list[str]:
        """Return SQL for whether each line applies to a row."""
        writer = self._writer()
        return [f"({writer.condition(line.tests)}) IS TRUE" for line in self.lines]

    # Storage

    def records(self) -> Records:
        is_plainest = self.form == self.target.card_forms[0]()
        records: Records = {"points": [], "conditions": [], "forms": [] if is_plainest else [self.form.to_record()]}
        records["bins"] = [
            {"position": position, "bin": text, "rows": n_rows, "actual": mean if n_rows else None}
            for position, (text, n_rows, mean) in enumerate(self.bin_counts, 1)
        ]
        for number, line in enumerate(self.lines):
            counts = self.target.counts_record(line.counts)
            records["points"].append({"rule": number, "condition": line.subject, "points": line.points, **counts})
            records["conditions"] += line.test_records(number)
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        test_rows = group_by(records["conditions"], "rule")
        attributes_by_name = {attribute.name: attribute for attribute in attributes}

        task, weights = _require_estimate(target), target.weights_by_part(records)

        def read_counts(row: Record) -> tuple[int, float]:
            return read_row_count(row["rows"]), task.read_estimate(row["actual"]) if row["rows"] else 0.0

        def read_line(row: Record) -> Line:
            line = Line.from_test_records(check_type(row["points"], float), test_rows[row["rule"]], attributes_by_name)
            if row["rows"] is None:
                return line
            return replace(line, counts=task.read_counts(*read_counts(row), weights.get(row["rule"])))

        lines = list(map(read_line, records["points"]))
        if lines[0].tests:
            raise ValueError("a scorecard begins with START")
        card = cls.of(attributes, target, lines, read_form(records["forms"][0]) if records["forms"] else None)
        return replace(
            card, bin_counts=tuple((check_type(row["bin"], str), *read_counts(row)) for row in records["bins"])
        )


def _require_estimate(target: Task) -> Estimate:
    if not isinstance(target, Estimate):
        raise Error("a scorecard gives a risk or a quantity")
    return target


def _line_phrases(line: Line, verb: str) -> list[str]:
    points = _format_points(line.points)
    if line.slope:
        per_column, *others = line.slope.phrases()
        return [f"{verb} {points} {per_column}", *others]
    return [*(condition_phrases(line.condition, "IF") or ["IF TRUE"]), f"THEN {verb} {points}"]


def _format_points(points: float) -> str:
    """Write a small number without an exponent, so that it is easy to add by hand."""
    return np.format_float_positional(points) if 1e-9 <= abs(points) < 1e-4 else literal(points)


def _true_indexes(flags: Sequence[str]) -> str:
    """Return SQL for the list of the indexes, from 0, of those boolean expressions that are true."""
    return f"list_where(range({len(flags)}), [{', '.join(flags)}])"
