"""A model as one SELECT for another database. sqlglot spells names, text and types for each dialect."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time

from sqlglot import exp

from inductdb.exporters.heading import heading
from inductdb.models import Condition, Domain, FirstMatch, Predictor, Scorecard, Stored, Test, Value, literal
from inductdb.models.adding import added

DIALECTS = ("duckdb", "postgres", "sqlite", "spark")
# A cast keeps a column's collation, except in Spark.
_BINARY_COLLATIONS = {"duckdb": ' COLLATE "C"', "postgres": ' COLLATE "C"', "sqlite": " COLLATE BINARY", "spark": ""}
_ALIAS = "t"  # unless qualified, a column that is absent would be read as text by SQLite


def select(stored: Stored[Predictor], dialect: str, relation: str, column: str, prediction: list[str]) -> str:
    """A relation's rows with the lines of an expression in a new column."""
    *first, last = (f"  {line}" for line in prediction)
    ending = [f"{last} AS {name_in(dialect, column)}", f"FROM {relation} AS {_ALIAS}", ""]
    return "\n".join([*heading(stored, "--"), f"SELECT {_ALIAS}.*,", *first, *ending])


def first_match(model: FirstMatch, dialect: str) -> list[str]:
    """A tree has a WHEN for each leaf."""
    writer, rules, lines = _Writer(model, dialect), model.flat, []
    for rule in rules:
        assert rule.label is not None
        is_else = not rule.condition and rule is rules[-1] and model.size > 1
        opening = "ELSE" if is_else else f"WHEN {writer.condition(rule.condition)} THEN"
        lines.append(f"  -- {model.part} {rule.number}: {model.target.describe(rule)}")
        lines.append(f"  {opening} {writer.label(rule.label)}")
    return ["CASE", *lines, "END"]


def sum_of_points(card: Scorecard, dialect: str) -> list[str]:
    writer, least = _Writer(card, dialect), "MIN" if dialect == "sqlite" else "LEAST"
    lines = [f"  {writer.label(card.lines[0].points)}"]
    for number, line in enumerate(card.lines[1:], 1):
        lines.append(f"  -- {card.part} {number}: {card.describe(line)}")
        lines.append(f"  + {added(line, writer.condition(line.condition), writer.read, least)}")
    opening, closing = card.target.spell_estimate("(\n)").split("\n")
    return [opening, *lines, closing]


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
            return self._cast(literal(value), "DOUBLE")
        if self.dialect == "sqlite":
            return self._text(str(value)) if isinstance(value, date | time) else self._operand(value)
        own_type = target.type if self.dialect == "duckdb" else None
        if own_type and target.domain.numeric and target.type != "INTEGER":
            return f"CAST({literal(value)} AS {own_type})"
        return self._operand(value)

    def _cast(self, sql: str, sql_type: str) -> str:
        return f"CAST({sql} AS {exp.DataType.build(sql_type, dialect='duckdb').sql(self.dialect)})"

    def _text(self, text: str) -> str:
        spelt = exp.Literal.string(text).sql(self.dialect)
        return spelt.replace("${", "$\\{") if self.dialect == "spark" else spelt  # or Spark would substitute it

    def _number(self, sql: str) -> str:
        double = self._cast(sql, "DOUBLE")
        # SQLite turns NaN into NULL by itself, and would read 'NaN' as 0.
        return double if self.dialect == "sqlite" else f"NULLIF({double}, {self._cast(literal('NaN'), 'DOUBLE')})"

    def read(self, name: str, exact: bool = False) -> str:
        column, domain = f"{_ALIAS}.{name_in(self.dialect, name)}", self.model.used[name].domain
        if domain is Domain.BOOLEAN or (exact and domain is Domain.INTEGER):
            return column
        if domain.numeric:
            return self._number(column)
        if self.dialect == "sqlite" and domain is not Domain.TEXT:
            return _sortable_text(column, domain)
        if self.dialect == "spark" and domain is Domain.TIME:
            return self._cast(f"CONCAT('1970-01-01 ', CAST({column} AS STRING))", "TIMESTAMP")
        if domain is Domain.TEXT:
            return self._cast(column, "TEXT") + _BINARY_COLLATIONS[self.dialect]
        return self._cast(column, domain.value)

    def _operand(self, value: Value) -> str:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and math.isinf(value):
            sign = "-" * (value < 0)
            return f"{sign}9e999" if self.dialect == "sqlite" else self._cast(f"'{sign}Infinity'", "DOUBLE")
        if not isinstance(value, date | time):
            return literal(value)
        if self.dialect == "sqlite":
            clock = f"{value:%H:%M:%S.%f}" if isinstance(value, datetime | time) else ""
            return self._text(f"{value.isoformat()[:10] if isinstance(value, date) else ''} {clock}".strip())
        if self.dialect == "spark" and isinstance(value, time):  # it has no type for a time of day
            value = datetime.combine(date(1970, 1, 1), value)
        return self._cast(self._text(str(value)), literal(value).partition(" ")[0])


def _sortable_text(column: str, domain: Domain) -> str:
    """SQLite keeps dates and times as ISO text, and its own functions drop the microseconds."""
    if domain is Domain.DATE:
        return f"DATE({column})"
    function, fraction_at = ("TIME", 9) if domain is Domain.TIME else ("DATETIME", 20)
    fraction = f"CAST('0' || SUBSTR({column}, {fraction_at}) AS REAL)"
    return f"({function}({column}) || SUBSTR(PRINTF('%.6f', {fraction}), 2))"
