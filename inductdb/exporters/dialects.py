"""A model as one SELECT for another database. sqlglot spells names, text and types for each dialect."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from typing import cast

from sqlglot import exp

from inductdb.exporters.heading import heading
from inductdb.models import Condition, Domain, FirstMatch, Node, Predictor, Scorecard, Stored, Test, Value, literal
from inductdb.models.adding import REASONS, added

Columns = dict[str, str]  # the SQL for what PREDICT adds, by name

DIALECTS = ("duckdb", "postgres", "sqlite", "spark")
# A cast keeps a column's collation, except in Spark.
_BINARY_COLLATIONS = {"duckdb": ' COLLATE "C"', "postgres": ' COLLATE "C"', "sqlite": " COLLATE BINARY", "spark": ""}
_ALIAS = "t"  # unless qualified, a column that is absent would be read as text by SQLite


def select(stored: Stored[Predictor], dialect: str, relation: str, columns: Columns) -> str:
    """A relation's rows with some new columns."""
    added = (f"{sql} AS {name_in(dialect, name)}" for name, sql in columns.items())
    selected = ",\n  ".join([f"{_ALIAS}.*", *added])
    return "\n".join([*heading(stored, "--"), f"SELECT {selected}", f"FROM {relation} AS {_ALIAS}", ""])


def first_match(model: FirstMatch, dialect: str) -> Columns:
    """A tree has a WHEN for each leaf."""
    writer, rules = _Writer(model, dialect), model.flat

    def case(outcome: Callable[[Node], str]) -> str:
        lines = ["CASE"]
        for rule in rules:
            is_else = not rule.condition and rule is rules[-1] and model.size > 1
            opening = "ELSE" if is_else else f"WHEN {writer.condition(rule.condition)} THEN"
            lines += [f"  -- {model.part} {rule.number}: {model.target.describe(rule)}", f"  {opening} {outcome(rule)}"]
        return "\n  ".join([*lines, "END"])

    def detail(name: str, rule: Node) -> str:
        return writer.cast(literal(model.target.detail(name, rule)), "DOUBLE")

    details = {name: case(partial(detail, name)) for name in model.target.details}
    prediction = case(lambda rule: writer.label(cast(Value, rule.label)))
    return {"prediction": prediction, **details, "rule": case(lambda rule: str(rule.number))}


def sum_of_points(card: Scorecard, dialect: str) -> Columns:
    """Only DuckDB and PostgreSQL get the reasons."""
    writer, least = _Writer(card, dialect), "MIN" if dialect == "sqlite" else "LEAST"
    amounts = [added(line, writer.condition(line.condition), writer.read, least) for line in card.lines[1:]]
    lines = ["(", f"  {writer.label(card.lines[0].points)}"]
    for number, (line, amount) in enumerate(zip(card.lines[1:], amounts, strict=True), 1):
        lines += [f"  -- {card.part} {number}: {card.describe(line)}", f"  + {amount}"]
    points = "\n  ".join([*lines, ")"])
    columns = {"prediction": card.target.spell_estimate(points), "points": points}
    if dialect in ("duckdb", "postgres"):
        rows = "".join(f",\n    ({number}, {writer.cast(each, 'DOUBLE')})" for number, each in enumerate(amounts, 1))
        ranked = f"WHERE amount > 0 ORDER BY amount DESC, line ASC LIMIT {REASONS}"
        columns["reasons"] = f"ARRAY(SELECT line FROM (VALUES (0, 0){rows}\n  ) AS lines(line, amount) {ranked})"
    return columns


def name_in(dialect: str, *parts: str) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql(dialect) for part in parts)


@dataclass(frozen=True)
class _Writer:
    model: Predictor
    dialect: str

    def condition(self, condition: Condition) -> str:
        return "\n     AND ".join(map(self.test, condition)) or "1 = 1"

    def test(self, test: Test) -> str:
        term = test.term.spell(lambda name: self.read(name, test.is_exact))
        return test.spell(self._number(term) if test.term.weights else term, self._operand)

    def label(self, value: Value) -> str:
        target = self.model.target
        if target.is_estimated:
            return self.cast(literal(value), "DOUBLE")
        if self.dialect == "sqlite":
            return self._text(str(value)) if isinstance(value, date | time) else self._operand(value)
        own_type = target.type if self.dialect == "duckdb" else None
        if own_type and target.domain.numeric and target.type != "INTEGER":
            return f"CAST({literal(value)} AS {own_type})"
        return self._operand(value)

    def cast(self, sql: str, sql_type: str) -> str:
        return f"CAST({sql} AS {exp.DataType.build(sql_type, dialect='duckdb').sql(self.dialect)})"

    def _text(self, text: str) -> str:
        spelt = exp.Literal.string(text).sql(self.dialect)
        return spelt.replace("${", "$\\{") if self.dialect == "spark" else spelt  # or Spark would substitute it

    def _number(self, sql: str) -> str:
        double = self.cast(sql, "DOUBLE")
        # SQLite turns NaN into NULL by itself, and would read 'NaN' as 0.
        return double if self.dialect == "sqlite" else f"NULLIF({double}, {self.cast(literal('NaN'), 'DOUBLE')})"

    def read(self, name: str, exact: bool = False) -> str:
        column, domain = f"{_ALIAS}.{name_in(self.dialect, name)}", self.model.used[name].domain
        if domain is Domain.BOOLEAN or (exact and domain is Domain.INTEGER):
            return column
        if domain.numeric:
            return self._number(column)
        if self.dialect == "sqlite" and domain is not Domain.TEXT:
            return _sortable_text(column, domain)
        if self.dialect == "spark" and domain is Domain.TIME:
            return self.cast(f"CONCAT('1970-01-01 ', CAST({column} AS STRING))", "TIMESTAMP")
        if domain is Domain.TEXT:
            return self.cast(column, "TEXT") + _BINARY_COLLATIONS[self.dialect]
        return self.cast(column, domain.value)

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


def _sortable_text(column: str, domain: Domain) -> str:
    """SQLite keeps dates and times as ISO text, and its own functions drop the microseconds."""
    if domain is Domain.DATE:
        return f"DATE({column})"
    function, fraction_at = ("TIME", 9) if domain is Domain.TIME else ("DATETIME", 20)
    fraction = f"CAST('0' || SUBSTR({column}, {fraction_at}) AS REAL)"
    return f"({function}({column}) || SUBSTR(PRINTF('%.6f', {fraction}), 2))"
