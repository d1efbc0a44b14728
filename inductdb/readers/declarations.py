"""Builds the table of a file that declares its attributes, as ARFF and C4.5 files do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.readers.columns import FileColumn, build_typed_relation
from inductdb.readers.context import ReadContext
from inductdb.readers.value_formats import ValueFormat
from inductdb.sql_text import fold_case, identifier, literal
from inductdb.wording import how_many

MISSING_CELL = "\x1e"  # a control character, because '' and '?' can be real values in ARFF

NumberedRow = tuple[int, list[str]]  # a line number, and that line's cells


class AttributeDeclaration(NamedTuple):
    name: str
    formats: Sequence[ValueFormat]  # none if the attribute is to be left out
    values: Sequence[str] = ()  # the legal values of a nominal attribute


def build_declared_relation(
    context: ReadContext, declarations: list[AttributeDeclaration], rows: Iterable[NumberedRow], targets: list[str]
) -> str:
    """Return the typed relation of some rows, with the columns that are named in `targets` last."""
    context.allow_options("missing", "encoding", "text")
    columns = [FileColumn(index, name, formats) for index, (name, formats, _) in enumerate(declarations) if formats]
    if not columns:
        raise Error("it declares no attributes")
    columns.sort(key=lambda column: fold_case(column.name) in map(fold_case, targets))
    cells = context.cells_from_rows(_check_rows(rows, declarations), len(declarations), MISSING_CELL)
    return build_typed_relation(context, cells, columns, text_markers=())


def _check_rows(rows: Iterable[NumberedRow], declarations: list[AttributeDeclaration]) -> Iterator[list[str]]:
    """Yield each row's cells. Raise an Error at a row of the wrong length, or at a value that is not declared."""
    legal_values = [{*values, MISSING_CELL} if values else None for _, _, values in declarations]
    for number, cells in rows:
        if len(cells) != len(declarations):
            raise Error(f"line {number} has {how_many(len(cells), 'value')}, where {len(declarations)} are declared")
        for cell, legal, (name, _, _) in zip(cells, legal_values, declarations, strict=True):
            if legal and cell not in legal:
                raise Error(f"line {number}: {literal(cell[:40])} is not a declared value of {identifier(name)}")
        yield cells
