"""Exported SQL for DuckDB, which runs without the knowledge base or its macros."""

from inductdb.exporters.dialects.dialect import CELLS, TABLE
from inductdb.exporters.dialects.typed_columns import TypedDialect
from inductdb.models import Value, literal
from inductdb.models.codes import Codes


class DuckDb(TypedDialect):
    name = "duckdb"
    reads_files_by_name = True

    def join_cells(self, own_columns: str, table: str) -> tuple[str, str]:
        """Add the cells as a struct, since a lateral join would change the order of the rows."""
        fields = ",\n".join(f"  {name}: {sql}" for name, sql in self.conversions().items())
        return f"{own_columns} EXCLUDE ({CELLS})", f"(SELECT *, {{\n{fields}\n}} AS {CELLS} FROM {table}) AS {TABLE}"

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
