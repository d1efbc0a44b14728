"""What DuckDB, PostgreSQL and Spark share, and SQLite lacks: each column has a type, and a cast converts it."""

from abc import abstractmethod

from inductdb.exporters.dialects.dialect import Dialect
from inductdb.models import Attribute, Domain, Predictor, Stored, Test
from inductdb.models.codes import MUST_BE_TEXT, Codes


class TypedDialect(Dialect):
    """Converts each input once, in the FROM clause. Spark would run out of memory on a cast in each test."""

    @abstractmethod
    def is_float32(self, column: str) -> str:
        """Return SQL for whether a column is of the single-precision type."""

    @abstractmethod
    def code_check(self, name: str, codes: Codes) -> str:
        """Return a WHEN branch that stops at a number, a boolean or a date which may once have been other text."""

    def input_checks(self, stored: Stored[Predictor]) -> list[str]:
        return [self.code_check(name, codes) for name, codes in stored.codes.items()]

    def read(self, name: str, test: Test | None = None) -> str:
        return self.column(name) if self.is_read_whole(name, test) else self.cell(name)

    def conversions(self) -> dict[str, str]:
        """Return the SQL that converts each input, by its quoted name."""
        return {self.cell_name(name): self._convert(attribute) for name, attribute in self.attributes.items()}

    def select_conversions(self) -> str:
        return ",\n".join(f"  {sql} AS {name}" for name, sql in self.conversions().items())

    def _convert(self, attribute: Attribute) -> str:
        column, domain = self.column(attribute.name), attribute.domain
        if attribute.is_float32:
            return self.as_double(self.cast(column, "FLOAT"))
        if attribute.reads_floats_as_printed:
            as_printed, as_stored = self.cast(self.cast(column, "TEXT"), "DOUBLE"), self.cast(column, "DOUBLE")
            return self.null_if_nan(f"CASE WHEN {self.is_float32(column)}\n    THEN {as_printed} ELSE {as_stored} END")
        if domain.numeric:
            return self.as_double(column)
        if domain is Domain.TEXT:
            return self.cast(column, "TEXT") + self.binary_collation
        if domain is Domain.BOOLEAN:
            return column
        return self.cast_to_domain(column, domain)

    def cast_to_domain(self, column: str, domain: Domain) -> str:
        return self.cast(column, "DOUBLE" if domain.numeric else domain.value)


class StrictCastDialect(TypedDialect):
    """Checks for codes without DuckDB's TRY_CAST, by casting a value only if its column's type allows it."""

    @abstractmethod
    def is_number_or_boolean(self, column: str) -> str:
        """Return SQL for whether a column's type is one of numbers or of booleans."""

    @abstractmethod
    def is_date_or_time(self, column: str) -> str:
        """Return SQL for whether a column's type is one of dates, timestamps or times."""

    def code_check(self, name: str, codes: Codes) -> str:
        column = self.column(name)
        text = self.cast(column, "TEXT")
        numbers, spellings, dates = (", ".join(map(self.literal, values)) for values in codes)
        tests = []
        if numbers:
            # PostgreSQL casts a constant in advance, even in a branch not taken, but not inside this CASE or a CONCAT.
            digits = f"REPLACE(REPLACE({text}, 'true', '1'), 'false', '0')"
            number = self.cast(f"CASE WHEN {self.is_number_or_boolean(column)}\n    THEN {digits} END", "DOUBLE")
            is_code = f"{number} IN ({numbers})"
            tests.append(f"{is_code}\n    AND {text} NOT IN ({spellings})" if spellings else is_code)
        if dates:
            tests.append(f"{self.is_date_or_time(column)} AND {text} NOT IN ({dates})")
        is_ambiguous = "\n    OR ".join(tests)
        message = f"CONCAT({self.text_literal(f'the column {name} {MUST_BE_TEXT}: ')}, {text})"
        return f"  WHEN {is_ambiguous}\n  THEN {self.raise_error(message)}"
