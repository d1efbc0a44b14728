"""A model as one SELECT for another database. sqlglot spells names, text and types for each dialect."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache, partial
from typing import cast

from sqlglot import exp

from inductdb.errors import Error
from inductdb.exporters.heading import heading
from inductdb.exporters.raw_text import harmless_text
from inductdb.exporters.sqlite import reading, text_reading
from inductdb.models import (
    Attribute,
    Condition,
    Domain,
    FirstMatch,
    Node,
    Predictor,
    Scorecard,
    Stored,
    Test,
    Value,
    literal,
)
from inductdb.models.adding import REASONS, added
from inductdb.models.codes import RESPELT, Codes

Columns = dict[str, str]  # the SQL for what PREDICT adds, by name

# A cast keeps a column's collation, except in Spark.
_BINARY_COLLATIONS = {"duckdb": ' COLLATE "C"', "postgres": ' COLLATE "C"', "sqlite": " COLLATE BINARY", "spark": ""}
_ALIAS = "t"  # unless qualified, a column that is absent would be read as text by SQLite
_CELLS = "inductdb_cells"  # the columns of a row as the model reads them
_MAX_JOINED = 50  # tests outside parentheses; SQLite nests each AND, and stops at a depth of 1,000
# Whether a column holds numbers or booleans.
_IS_TYPED = {
    "postgres": "CAST(pg_typeof({}) AS TEXT) ~ '^(boolean|smallint|integer|bigint|real|double precision|numeric)$'",
    "spark": "typeof({}) RLIKE '^(boolean|[a-z]*int|float|double|decimal.*)$'",
}
_IS_DATE_OR_TIME = {
    "postgres": "CAST(pg_typeof({}) AS TEXT) ~ '^(date|time|timestamp)( with.*)?$'",
    "spark": "typeof({}) RLIKE '^(date|time)'",
}
_IS_FLOAT = {
    "duckdb": "typeof({}) = 'FLOAT'",
    "postgres": "pg_typeof({}) = CAST('real' AS REGTYPE)",
    "spark": "typeof({}) = 'float'",
}
# PostgreSQL's SQL cannot raise an error, but a cast that fails quotes its text.
_FAILURES = {"postgres": "CAST({} AS BOOLEAN)", "spark": "RAISE_ERROR({})"}
_NOTES = {
    "postgres": [
        'Names are quoted, so their case must match. PostgreSQL stores Age, written without quotes, as "age":',
        'read such a table through a view that has age AS "Age".',
        "For a model of thousands of tests, SET jit = off, or PostgreSQL may spend minutes in compiling them.",
    ],
    "spark": ["For thousands of tests, SET spark.sql.codegen.wholeStage = false, or Spark may run out of memory."],
    "sqlite": ["A cell that cannot be read stops the query, with the reason in an error about a JSON path."],
}


def select(stored: Stored[Predictor], dialect: str, relation: str, columns: Columns) -> str:
    """A relation's rows with some new columns."""
    writer = _Writer(stored.model, dialect)
    if dialect == "sqlite" and stored.model.inputs:
        cells = _sqlite_cells(stored, writer)
        # Outside a FROM, SQLite would count an expression's depth twice against its limit.
        columns = {
            name: f"(SELECT * FROM (SELECT {sql} FROM (SELECT\n{cells}\n  ) AS {_CELLS}))"
            for name, sql in columns.items()
        }
    own_columns, tables = writer.source(relation)
    selected = ",\n  ".join([own_columns, *(f"{sql} AS {name_in(dialect, name)}" for name, sql in columns.items())])
    notes = [f"-- {line}" for line in _NOTES.get(dialect, ())]
    stops = [] if dialect == "sqlite" else [writer.code_check(*each) for each in stored.codes.items()]
    stops += writer.spark_checks() if dialect == "spark" else []
    checks = ["WHERE CASE", *stops, "  ELSE TRUE", "END"] if stops else []
    return "\n".join([*heading(stored, "--"), *notes, f"SELECT {selected}", f"FROM {tables}", *checks, ""])


def _sqlite_cells(stored: Stored[Predictor], writer: "_Writer") -> str:
    """Each column is read once, whichever tests a row meets."""
    used, harmless, codes = stored.model.inputs, harmless_text(stored), stored.codes
    number = next((writer.column(name) for name, each in used.items() if each.domain.numeric), None)

    def cell(name: str, attribute: Attribute) -> str:
        if name in harmless:
            return text_reading(attribute, writer.column(name), harmless[name], codes.get(name), number)
        return reading(attribute, writer.column(name))

    return ",\n".join(f"    {cell(name, each)} AS {name_in('sqlite', name)}" for name, each in used.items())


def first_match(model: FirstMatch, dialect: str) -> Columns:
    """A tree has a WHEN for each leaf."""
    writer, rules = _Writer(model, dialect), model.flat

    def opening(rule: Node) -> str:
        is_else = not rule.condition and rule is rules[-1] and model.size > 1
        branch = "ELSE" if is_else else f"WHEN {writer.condition(rule.condition)} THEN"
        return f"  -- {model.part} {rule.number}: {model.target.describe(rule)}\n    {branch}"

    openings = list(map(opening, rules))
    unanswered = writer.unanswered()

    def case(outcome: Callable[[Node], str]) -> str:
        branches = (f"{each} {outcome(rule)}" for each, rule in zip(openings, rules, strict=True))
        return "\n  ".join(["CASE", *unanswered, *branches, "END"])

    def detail(name: str, rule: Node) -> str:
        return writer.cast(literal(model.target.detail(name, rule)), "DOUBLE")

    details = {name: case(partial(detail, name)) for name in model.target.details}
    prediction = case(lambda rule: writer.label(cast(Value, rule.label)))
    return {"prediction": prediction, **details, "rule": case(lambda rule: str(rule.number))}


def sum_of_points(card: Scorecard, dialect: str) -> Columns:
    writer, least = _Writer(card, dialect), "MIN" if dialect == "sqlite" else "LEAST"
    amounts = [added(line, writer.condition(line.condition), writer.read, least) for line in card.lines[1:]]
    lines = ["(", f"  {writer.label(card.lines[0].points)}"]
    for number, (line, amount) in enumerate(zip(card.lines[1:], amounts, strict=True), 1):
        lines += [f"  -- {card.part} {number}: {card.describe(line)}", f"  + {amount}"]
    points = "\n  ".join([*lines, ")"])
    reasons = _reasons([writer.cast(each, "DOUBLE") for each in ("0", *amounts)], dialect)
    columns = {"prediction": card.target.estimate_sql(points), "points": points, "reasons": reasons}
    if unanswered := writer.unanswered():
        return {name: "\n  ".join(["CASE", *unanswered, f"  ELSE {sql}", "END"]) for name, sql in columns.items()}
    return columns


def _reasons(amounts: list[str], dialect: str) -> str:
    """The places of the largest amounts above 0, as an array. SQLite's is JSON."""
    if dialect == "spark":  # its VALUES cannot see the row
        pairs = ",\n    ".join(f"STRUCT(-{each}, {number})" for number, each in enumerate(amounts))
        ranked = f"SORT_ARRAY(FILTER(ARRAY(\n    {pairs}\n  ), line -> line.col1 < 0))"
        return f"SLICE({ranked}, 1, {REASONS}).col2"
    rows = ",\n    ".join(f"({number}, {each})" for number, each in enumerate(amounts))
    ranked = (
        f"WITH lines(line, amount) AS (VALUES\n    {rows}\n  ) "
        f"SELECT line FROM lines WHERE amount > 0 ORDER BY amount DESC, line ASC LIMIT {REASONS}"
    )
    return f"(SELECT json_group_array(line) FROM ({ranked}))" if dialect == "sqlite" else f"ARRAY({ranked})"


@lru_cache
def name_in(dialect: str, *parts: str) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql(dialect) for part in parts)


@lru_cache
def _type_in(dialect: str, sql_type: str) -> str:
    return exp.DataType.build(sql_type, dialect="duckdb").sql(dialect)


@dataclass(frozen=True)
class _Writer:
    model: Predictor
    dialect: str

    def condition(self, condition: Condition) -> str:
        tests, both = list(map(self.test, condition)), "\n     AND "
        if len(tests) > _MAX_JOINED:
            tests = [f"({both.join(tests[at : at + _MAX_JOINED])})" for at in range(0, len(tests), _MAX_JOINED)]
        return both.join(tests) or "1 = 1"

    def unanswered(self) -> list[str]:
        """Return the first lines of a CASE, which give NULL for a row that lacks a required value."""
        if not self.model.required:
            return []
        return ["  -- the columns of REQUIRES", f"  WHEN NOT ({self.condition(self.model.requirement)}) THEN NULL"]

    def test(self, test: Test) -> str:
        if self.dialect == "sqlite" and any(type(each) is int and abs(each) >= 2**63 for each in test.operands):
            raise Error(f"SQLite cannot say {test}: its whole numbers end at 2^63")
        term = test.term.to_sql(lambda name: self.read(name, test.is_exact))
        return test.to_sql(self._number(term) if test.term.weights else term, self._operand)

    def label(self, value: Value) -> str:
        target = self.model.target
        if target.predicts_number:
            return self.cast(literal(value), "DOUBLE")
        if self.dialect == "sqlite":
            return self._text(str(value)) if isinstance(value, date | time) else self._operand(value)
        own_type = target.type if self.dialect == "duckdb" else None
        if own_type and target.domain.numeric and target.type != "INTEGER":
            return f"CAST({literal(value)} AS {own_type})"
        return self._operand(value)

    def cast(self, sql: str, sql_type: str) -> str:
        return f"CAST({sql} AS {_type_in(self.dialect, sql_type)})"

    def _text(self, text: str) -> str:
        spelt = exp.Literal.string(text).sql(self.dialect)
        return spelt.replace("${", "$\\{") if self.dialect == "spark" else spelt  # or Spark would substitute it

    def _number(self, sql: str) -> str:
        return self._without_nan(self.cast(sql, "DOUBLE"))

    def _without_nan(self, double: str) -> str:
        # SQLite turns NaN into NULL by itself.
        return double if self.dialect == "sqlite" else f"NULLIF({double}, {self.cast(literal('NaN'), 'DOUBLE')})"

    def column(self, name: str) -> str:
        return f"{_ALIAS}.{name_in(self.dialect, name)}"

    def read(self, name: str, exact: bool = False) -> str:
        domain, cell = self.model.inputs[name].domain, f"{_CELLS}.{name_in(self.dialect, name)}"
        is_whole = exact and domain is Domain.INTEGER
        if self.dialect == "sqlite":
            if domain is Domain.TEXT:
                return cell + _BINARY_COLLATIONS[self.dialect]
            return cell if is_whole or not domain.numeric else self._number(cell)
        return self.column(name) if is_whole else cell

    def source(self, relation: str) -> tuple[str, str]:
        """Return what selects a relation's own columns, and a FROM clause that adds the cells to its rows.

        Each column is read once, which keeps the tests short. Spark would run out of memory on a cast in each.
        """
        own_columns, table = f"{_ALIAS}.*", f"{relation} AS {_ALIAS}"
        if self.dialect == "sqlite" or not self.model.inputs:
            return own_columns, table
        readings = {name_in(self.dialect, name): self._reading(name) for name in self.model.inputs}
        if self.dialect == "duckdb":  # A lateral join would change the order of the rows.
            cells = ",\n".join(f"  {name}: {sql}" for name, sql in readings.items())
            return (
                f"{own_columns} EXCLUDE ({_CELLS})",
                f"(SELECT *, {{\n{cells}\n}} AS {_CELLS} FROM {table}) AS {_ALIAS}",
            )
        cells = ",\n".join(f"  {sql} AS {name}" for name, sql in readings.items())
        if self.dialect == "spark":
            return own_columns, f"{table}\nLATERAL VIEW INLINE(ARRAY(STRUCT(\n{cells}\n))) {_CELLS}"
        return own_columns, f"{table}\nCROSS JOIN LATERAL (SELECT\n{cells}\n) AS {_CELLS}"

    def _reading(self, name: str) -> str:
        column, attribute = self.column(name), self.model.inputs[name]
        domain = attribute.domain
        if attribute.is_float32:
            return self._number(self.cast(column, "FLOAT"))
        if attribute.reads_floats_as_printed:
            is_float, printed = _IS_FLOAT[self.dialect].format(column), self.cast(self.cast(column, "TEXT"), "DOUBLE")
            return self._without_nan(f"CASE WHEN {is_float}\n    THEN {printed} ELSE {self.cast(column, 'DOUBLE')} END")
        if domain.numeric:
            return self._number(column)
        if domain is Domain.TEXT:
            return self.cast(column, "TEXT") + _BINARY_COLLATIONS[self.dialect]
        return column if domain is Domain.BOOLEAN else self._typed(column, domain)

    def _typed(self, column: str, domain: Domain) -> str:
        if self.dialect == "spark" and domain is Domain.TIME:
            return self.cast(f"CONCAT('1970-01-01 ', CAST({column} AS STRING))", "TIMESTAMP")
        return self.cast(column, "DOUBLE" if domain.numeric else domain.value)

    def spark_checks(self) -> list[str]:
        """Outside its ANSI mode, Spark casts what it cannot read to NULL."""
        checks = []
        for name, attribute in self.model.inputs.items():
            if attribute.domain is not Domain.TEXT:
                column, text = self.column(name), self.cast(self.column(name), "TEXT")
                failure = self._text(f"the column {name} must hold {attribute.domain.noun}, not ")
                unread = f"{self._typed(column, attribute.domain)} IS NULL AND {text} <> ''"
                checks.append(f"  WHEN {unread} THEN RAISE_ERROR(CONCAT({failure}, {text}))")
        return checks

    def code_check(self, name: str, codes: Codes) -> str:
        """A WHEN that stops at a number, a boolean or a date which may have been other text."""
        if self.dialect == "duckdb":
            return f"  {codes.stop(name, self.column(name))}"
        text, is_typed = self.cast(self.column(name), "TEXT"), _IS_TYPED[self.dialect].format(self.column(name))
        # PostgreSQL casts a constant in advance, even in a branch not taken, but not from within this CASE or a CONCAT.
        digits = f"CASE WHEN {is_typed}\n    THEN REPLACE(REPLACE({text}, 'true', '1'), 'false', '0') END"
        numbers, spellings, dates = (", ".join(map(self._operand, each)) for each in codes)
        doubts = []
        if numbers:
            doubt = f"{self.cast(digits, 'DOUBLE')} IN ({numbers})"
            doubts.append(f"{doubt}\n    AND {text} NOT IN ({spellings})" if spellings else doubt)
        if dates:
            doubts.append(f"{_IS_DATE_OR_TIME[self.dialect].format(self.column(name))} AND {text} NOT IN ({dates})")
        doubtful = "\n    OR ".join(doubts)
        failure = f"CONCAT({self._text(f'the column {name} {RESPELT}: ')}, {text})"
        return f"  WHEN {doubtful}\n  THEN {_FAILURES[self.dialect].format(failure)}"

    def _operand(self, value: Value) -> str:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and math.isinf(value):
            sign = "-" * (value < 0)
            return f"{sign}9e999" if self.dialect == "sqlite" else self.cast(f"'{sign}Infinity'", "DOUBLE")
        if not isinstance(value, date | time):
            return literal(value)
        if self.dialect == "sqlite":
            clock = f"{value:%H:%M:%S.%f}" if isinstance(value, datetime | time) else ""
            return self._text(f"{value.isoformat()[:10] if isinstance(value, date) else ''} {clock}".strip())
        if self.dialect == "spark" and isinstance(value, time):  # it has no type for a time of day
            value = datetime.combine(date(1970, 1, 1), value)
        return self.cast(self._text(str(value)), literal(value).partition(" ")[0])
