"""Exported SQL for Spark. It has no type for a time of day, so a time becomes a timestamp on 1970-01-01."""

from collections.abc import Sequence
from datetime import date, datetime, time

from inductdb.exporters.dialects.dialect import CELLS
from inductdb.exporters.dialects.typed_columns import StrictCastDialect
from inductdb.models import Attribute, Domain, Predictor, Stored
from inductdb.models.reasons import MAX_REASONS, Shortfall


class Spark(StrictCastDialect):
    name = "spark"
    notes = ("For thousands of tests, SET spark.sql.codegen.wholeStage = false, or Spark may run out of memory.",)
    binary_collation = ""  # Only in Spark does a cast drop a column's collation.

    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        return own_columns, f"{table}\nLATERAL VIEW INLINE(ARRAY(STRUCT(\n{self.select_conversions()}\n))) {CELLS}"

    def input_checks(self, stored: Stored[Predictor]) -> list[str]:
        converted = [attribute for attribute in self.attributes.values() if attribute.domain is not Domain.TEXT]
        return [*super().input_checks(stored), *map(self._cast_check, converted)]

    def _cast_check(self, attribute: Attribute) -> str:
        """Return a WHEN branch that stops at a value which cannot be cast. Outside ANSI mode, it would become NULL."""
        column = self.column(attribute.name)
        text = self.cast(column, "TEXT")
        is_unreadable = f"{self.cast_to_domain(column, attribute.domain)} IS NULL AND {text} <> ''"
        complaint = self.text_literal(f"the column {attribute.name} must hold {attribute.domain.noun}, not ")
        return f"  WHEN {is_unreadable} THEN {self.raise_error(f'CONCAT({complaint}, {text})')}"

    def reasons(self, shortfalls: Sequence[Shortfall]) -> str:
        """Sort an array, since VALUES cannot see the row in Spark. The amounts are negated to put the largest first."""
        structs = (f"STRUCT(-{amount}, {place}, {name})" for place, name, amount in self.candidates(shortfalls))
        elements = ",\n    ".join(structs)
        ranking = f"SORT_ARRAY(FILTER(ARRAY(\n    {elements}\n  ), reason -> reason.col1 < 0))"
        return f"SLICE({ranking}, 1, {MAX_REASONS}).col3"

    def text_literal(self, text: str) -> str:
        return super().text_literal(text).replace("${", "$\\{")  # or Spark would substitute a variable

    def temporal_literal(self, value: date | time) -> str:
        if isinstance(value, time):
            value = datetime.combine(date(1970, 1, 1), value)
        return super().temporal_literal(value)

    def cast_to_domain(self, column: str, domain: Domain) -> str:
        if domain is Domain.TIME:
            return self.cast(f"CONCAT('1970-01-01 ', CAST({column} AS STRING))", "TIMESTAMP")
        return super().cast_to_domain(column, domain)

    def is_float32(self, column: str) -> str:
        return f"typeof({column}) = 'float'"

    def is_number_or_boolean(self, column: str) -> str:
        return f"typeof({column}) RLIKE '^(boolean|[a-z]*int|float|double|decimal.*)$'"

    def is_date_or_time(self, column: str) -> str:
        return f"typeof({column}) RLIKE '^(date|time)'"

    def microseconds(self, time: str, domain: Domain) -> str:
        if domain is Domain.INSTANT:
            return f"UNIX_MICROS({time})"
        return f"TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', CAST({time} AS TIMESTAMP_NTZ))"

    def comment(self, text: str) -> str:
        return super().comment(text.replace("${", "$ {"))  # Spark substitutes variables even in a comment.

    def raise_error(self, message: str) -> str:
        return f"RAISE_ERROR({message})"
