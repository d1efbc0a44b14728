"""Exported SQL for DuckDB, which runs without the knowledge base or its macros."""

from inductdb.exporters.dialects.dialect import CELLS, TABLE
from inductdb.exporters.dialects.typed_columns import TypedDialect
from inductdb.models.codes import Codes
from inductdb.models.related.sql import query_with_terms
from inductdb.models.related.terms import TermName, terms_among
from inductdb.sql_text import Value, literal


class DuckDb(TypedDialect):
    name = "duckdb"
    reads_files_by_name = has_arg_max = True

    def join_terms(self, relation: str) -> tuple[str, list[str]]:
        """Add the terms as columns in a subquery, which keeps the order of the rows."""
        terms = {self.term_aliases[term.name]: term for term in terms_among(self.attributes)}
        return f"(\n{query_with_terms(relation, terms, writer=self)}\n) AS {TABLE}", []

    def term_value(self, name: TermName) -> str:
        return f"{TABLE}.{self.cell_name(name)}"

    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        """Add the cells as a struct, since a lateral join would change the order of the rows."""
        fields = ",\n".join(f"  {name}: {sql}" for name, sql in self.conversions().items())
        added = ", ".join([CELLS, *map(self.cell_name, self.term_aliases)])
        return f"{own_columns} EXCLUDE ({added})", f"(SELECT *, {{\n{fields}\n}} AS {CELLS} FROM {table}) AS {TABLE}"

    def label(self, value: Value) -> str:
        """Give a numeric class the type of the target column, as PREDICT does."""
        target = self.model.target
        if target.domain.numeric and target.type != "INTEGER":
            return f"CAST({literal(value)} AS {target.type})"
        return super().label(value)

    def is_float32(self, column: str) -> str:
        return f"typeof({column}) = 'FLOAT'"

    def code_check(self, name: str, codes: Codes) -> str:
        return f"  {codes.error_branch(name, self.column(name))}"
