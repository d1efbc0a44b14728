"""Exported SQL for SQLite, where a column may hold values of any type, and dates and times are ISO text."""

from collections.abc import Sequence
from datetime import date, datetime, time

from inductdb.errors import Error
from inductdb.exporters.dialects.dialect import CELLS, Columns, Dialect
from inductdb.exporters.dialects.sqlite_cells import convert_cell, convert_text_cell, raise_error
from inductdb.exporters.raw_text import harmless_text
from inductdb.models import Attribute, Domain, Predictor, Stored, Test
from inductdb.models.card_forms import Functions
from inductdb.models.reasons import Shortfall
from inductdb.sql_text import Value


class Sqlite(Dialect):
    """SQLite has no lateral join, so each added column is a subquery that converts and checks the inputs itself."""

    name = "sqlite"
    notes = ("A cell that cannot be read stops the query, with the reason in an error about a JSON path.",)
    binary_collation = " COLLATE BINARY"
    functions = Functions(least="MIN", greatest="MAX")
    evaluate_once = "\nLIMIT -1 OFFSET 0"  # SQLite does not merge such a subquery into the query around it.

    def select(self, stored: Stored[Predictor], relation: str, columns: Columns) -> str:
        if self.attributes:
            cells = f"(SELECT\n{self._select_conversions(stored)}\n  ) AS {CELLS}"
            # Outside a FROM, SQLite would count an expression's depth twice against its limit.
            columns = {name: f"(SELECT * FROM (SELECT {sql} FROM {cells}))" for name, sql in columns.items()}
        return super().select(stored, relation, columns)

    def _select_conversions(self, stored: Stored[Predictor]) -> str:
        """Return a select list that converts each input once, whichever tests a row reaches."""
        harmless, codes = harmless_text(stored), stored.codes
        numeric_columns = (self.column(name) for name, attribute in self.attributes.items() if attribute.domain.numeric)
        numeric_column = next(numeric_columns, None)
        conversions = []
        for name, attribute in self.attributes.items():
            if attribute.domain is Domain.TEXT:
                sql = convert_text_cell(attribute, self.column(name), harmless[name], codes.get(name), numeric_column)
            else:
                sql = convert_cell(attribute, self.column(name))
            conversions.append(f"    {sql} AS {self.cell_name(name)}")
        return ",\n".join(conversions)

    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        return own_columns, table

    def input_checks(self, stored: Stored[Predictor]) -> list[str]:
        return []

    def read(self, name: str, test: Test | None = None) -> str:
        cell, domain = self.cell(name), self.attributes[name].domain
        if domain is Domain.TEXT:
            return cell + self.binary_collation
        if domain.numeric and not self.is_read_whole(name, test):
            return self.as_double(cell)
        return cell

    def read_related(self, column: str, attribute: Attribute) -> str:
        if attribute.domain is Domain.TEXT:
            return super().read_related(column, attribute)
        value = convert_cell(attribute, column)
        return self.microseconds(value, attribute.domain) if attribute.domain.has_date else value

    def microseconds(self, time: str, domain: Domain) -> str:
        """The time must be the ISO text of a converted cell."""
        return f"(SELECT strftime('%s', substr(iso, 1, 19)) * 1000000 + substr(iso, 21) FROM (SELECT {time} AS iso))"

    def raise_error(self, message: str) -> str:
        return raise_error(message)

    def test(self, test: Test) -> str:
        if any(type(operand) is int and abs(operand) >= 2**63 for operand in test.operands):
            raise Error(f"SQLite cannot say {test}: its whole numbers end at 2^63")
        return super().test(test)

    def reasons(self, shortfalls: Sequence[Shortfall]) -> str:
        """Give the reasons as JSON, since SQLite has no arrays."""
        return f"(SELECT json_group_array(reason) FROM ({self.reasons_query(shortfalls)}))"

    def null_if_nan(self, double: str) -> str:
        return double  # SQLite turns NaN into NULL by itself.

    def label(self, value: Value) -> str:
        return self.text_literal(str(value)) if isinstance(value, date | time) else super().label(value)

    def infinity(self, sign: str) -> str:
        return f"{sign}9e999"

    def temporal_literal(self, value: date | time) -> str:
        """Return ISO text of a fixed width, which sorts in the order of time."""
        parts = []
        if isinstance(value, date):
            parts.append(value.isoformat()[:10])
        if isinstance(value, datetime | time):
            parts.append(f"{value:%H:%M:%S.%f}")
        return self.text_literal(" ".join(parts))
