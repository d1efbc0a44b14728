"""What all exported SQL shares: a layout with comments for people to read, and inputs that are read once per row."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import date, time
from functools import lru_cache, partial
from typing import ClassVar

from sqlglot import exp

from inductdb.exporters.heading import heading
from inductdb.models import Condition, Domain, FirstMatch, Node, Predictor, Scorecard, Stored, Test
from inductdb.models.reasons import MAX_REASONS, Shortfall
from inductdb.models.related.sql import TermJoins, where
from inductdb.models.related.terms import TermName, terms_among
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import Value, literal
from inductdb.wording import one_line

Columns = dict[str, str]  # the SQL for each column that the query adds, by name

TABLE = "t"  # the alias of the table; SQLite would read an absent column as text if its name were not qualified
CELLS = "inductdb_cells"  # the alias of a row's inputs, once they have been converted to the types that tests compare
_MAX_JOINED_TESTS = 50  # outside parentheses; SQLite nests each AND, and stops at a depth of 1,000
_AND = "\n     AND "


class Dialect(SqlWriter, ABC):
    """Writes one model for one database. The defaults are standard SQL, and sqlglot writes names, text and types."""

    name: ClassVar[str]  # as EXPORT MODEL and sqlglot both have it
    notes: ClassVar[tuple[str, ...]] = ()  # advice for the comment above the query
    reads_files_by_name: ClassVar[bool] = False  # whether the database takes a table's name such as a.csv for a file
    always_true = "1 = 1"
    has_arg_max = False

    def __init__(self, model: Predictor) -> None:
        super().__init__(model.inputs, self._input)
        self.model = model
        # The related terms get short names, since PostgreSQL cuts a name off at 63 bytes.
        self.term_aliases = model.term_aliases
        self._comments: dict[int, str] = {}  # for each rule or line, by its number
        self._branch_starts: dict[int, str] = {}  # for each rule, since every added column repeats them
        self._else_rule: Node | None = None

    # The query

    def select(self, stored: Stored[Predictor], relation: str, columns: Columns) -> str:
        """Return the query that gives a relation's rows with some new columns."""
        own_columns, tables = f"{TABLE}.*", f"{relation} AS {TABLE}"
        checks: list[str] = []
        if self.term_aliases:
            tables, checks = self.join_terms(relation)
        if self.attributes:
            own_columns, tables = self.join_cells(own_columns, tables)
        selected = ",\n  ".join([own_columns, *(f"{sql} AS {self.quote(name)}" for name, sql in columns.items())])
        notes = [*self.notes, *(one_line(f"{alias} is {term}.") for term, alias in self.term_aliases.items())]
        lines = [*heading(stored, "--"), *(f"-- {note}" for note in notes), f"SELECT {selected}", f"FROM {tables}"]
        if branches := self.input_checks(stored):
            checks.append("\n".join(["CASE", *branches, "  ELSE TRUE", "END"]))
        return "\n".join(lines) + where(checks) + "\n"

    def join_terms(self, relation: str) -> tuple[str, list[str]]:
        """Return the FROM clause that computes the model's related terms, and the conditions that check its links."""
        joins = self._term_joins(relation)
        return f"{relation} AS {TABLE}{joins.joins()}", joins.checks()

    def term_value(self, name: TermName) -> str:
        """Return SQL for a related term, after that FROM clause."""
        return f"({self._term_joins(TABLE).expression(name.term)})"

    def _term_joins(self, relation: str) -> TermJoins:
        return TermJoins(terms_among(self.attributes), relation, TABLE, self)

    def _input(self, name: str) -> str:
        return self.term_value(name) if isinstance(name, TermName) else f"{TABLE}.{self.quote(name)}"

    @abstractmethod
    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        """Return the select list for the table's own columns and the FROM clause, once CELLS is added to its rows."""

    @abstractmethod
    def input_checks(self, stored: Stored[Predictor]) -> list[str]:
        """Return the WHEN branches that stop the query at a value which the model cannot read safely."""

    # The added columns

    def first_match_columns(self, model: FirstMatch) -> Columns:
        """Return a flat CASE for each added column. A tree gets a WHEN for each leaf."""
        rules = model.flat_rules
        self._comments = {rule.number: model.target.describe(rule) for rule in rules}
        if model.size > 1 and not rules[-1].condition:
            self._else_rule = rules[-1]
        root = Node((), None, rules)

        def column(outcome: Callable[[Node], str]) -> str:
            return self.decide(root, lambda node: outcome(node) if node.decides else "NULL")

        def prediction(rule: Node) -> str:
            assert rule.label is not None
            return self.cast(literal(rule.label), "DOUBLE") if model.target.predicts_number else self.label(rule.label)

        def detail(name: str, rule: Node) -> str:
            return self.cast(literal(model.target.detail(name, rule)), "DOUBLE")

        details = {name: column(partial(detail, name)) for name in model.target.details}
        return {"prediction": column(prediction), **details, "rule": column(lambda rule: str(rule.number))}

    def scorecard_columns(self, card: Scorecard) -> Columns:
        self._comments = {number: card.describe(line) for number, line in enumerate(card.lines)}
        points, reasons = card.total_sql(self), self.reasons(card.shortfalls)
        columns = {"prediction": card.form.formula(points, self.functions), "points": points, "reasons": reasons}
        if not card.required:
            return columns
        return {name: self.case([], sql) for name, sql in columns.items()}

    # Layout

    def join_tests(self, tests: Sequence[str]) -> str:
        if len(tests) > _MAX_JOINED_TESTS:
            starts = range(0, len(tests), _MAX_JOINED_TESTS)
            tests = [f"({_AND.join(tests[start : start + _MAX_JOINED_TESTS])})" for start in starts]
        return _AND.join(tests)

    def when(self, node: Node) -> str:
        if node.number not in self._branch_starts:
            start = "ELSE" if node is self._else_rule else super().when(node)
            self._branch_starts[node.number] = f"{self._comment(node.number)}\n    {start}"
        return self._branch_starts[node.number]

    def case(self, branches: Sequence[str], otherwise: str) -> str:
        """Return a CASE with a line for each branch. It first gives NULL to a row that lacks a required value."""
        lines = ["CASE", *self._requires_branch(self.model.requirement), *branches]
        if otherwise != "NULL":
            lines.append(f"  ELSE {otherwise}")
        return "\n  ".join([*lines, "END"])

    def _requires_branch(self, requirement: Condition) -> list[str]:
        if not requirement:
            return []
        return ["  -- the columns of REQUIRES", f"  WHEN NOT ({self.condition(requirement)}) THEN NULL"]

    def combine(self, operands: Sequence[str], operator: str) -> str:
        lines = ["(", f"  {operands[0]}"]
        for number, operand in enumerate(operands[1:], 1):
            lines += [self._comment(number), f"  {operator} {operand}"]
        return "\n  ".join([*lines, ")"])

    def _comment(self, number: int) -> str:
        return f"  -- {self.model.part} {number}: {self._comments[number]}"

    def reasons(self, shortfalls: Sequence[Shortfall]) -> str:
        return f"ARRAY({self.reasons_query(shortfalls)})"

    def reasons_query(self, shortfalls: Sequence[Shortfall]) -> str:
        """Return a query with a row for each reason, in order."""
        rows = ",\n    ".join(f"({place}, {name}, {amount})" for place, name, amount in self.candidates(shortfalls))
        return (
            f"WITH shortfalls(place, reason, amount) AS (VALUES\n    {rows}\n  ) "
            f"SELECT reason FROM shortfalls WHERE amount > 0 ORDER BY amount DESC, place ASC LIMIT {MAX_REASONS}"
        )

    def candidates(self, shortfalls: Sequence[Shortfall]) -> list[tuple[int, str, str]]:
        """Return each attribute's place, name and shortfall. A blank one comes first, since SQL has no empty VALUES."""
        pairs = [("", self.cast("0", "DOUBLE")), *((each.column, self.shortfall(each)) for each in shortfalls)]
        return [(place, self.text_literal(name), amount) for place, (name, amount) in enumerate(pairs)]

    # Names, types and values

    @classmethod
    def quote(cls, name: str) -> str:
        return _quote(cls.name, name)

    def cell(self, name: str) -> str:
        return f"{CELLS}.{self.cell_name(name)}"

    def cell_name(self, name: str) -> str:
        return self.quote(self.term_aliases.get(name, name))

    def comment(self, text: str) -> str:
        return f"-- {one_line(text)}\n  "

    def is_read_whole(self, name: str, test: Test | None) -> bool:
        """Return whether a test needs a column as a whole number, because a DOUBLE cannot hold its operand."""
        return test is not None and self.attributes[name].domain is Domain.INTEGER and test.is_exact

    def cast(self, sql: str, sql_type: str) -> str:
        return super().cast(sql, _translate_type(self.name, sql_type))

    def as_double(self, sql: str) -> str:
        return self.null_if_nan(self.cast(sql, "DOUBLE"))

    def null_if_nan(self, double: str) -> str:
        return f"NULLIF({double}, {self.cast(literal('NaN'), 'DOUBLE')})"

    def label(self, value: Value) -> str:
        """Return a class as the query's prediction."""
        return self.literal(value)

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return self.text_literal(value)
        if isinstance(value, float) and math.isinf(value):
            return self.infinity("-" if value < 0 else "")
        if isinstance(value, date | time):
            return self.temporal_literal(value)
        return literal(value)

    def text_literal(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def infinity(self, sign: str) -> str:
        return self.cast(f"'{sign}Infinity'", "DOUBLE")

    def temporal_literal(self, value: date | time) -> str:
        """Return a date, a timestamp or a time of day."""
        type_name = literal(value).partition(" ")[0]
        return self.cast(self.text_literal(str(value)), type_name)


@lru_cache
def _quote(dialect: str, name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


@lru_cache
def _translate_type(dialect: str, sql_type: str) -> str:
    return exp.DataType.build(sql_type, dialect="duckdb").sql(dialect)
