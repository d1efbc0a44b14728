"""Reads Orange's .tab files. They are tab-separated, with a row of types and a row of roles below the names."""

from collections.abc import Sequence
from itertools import zip_longest

from inductdb.readers.columns import FileColumn
from inductdb.readers.context import ReadContext
from inductdb.readers.delimited import TableLayout, find_plain_layout, read_delimited
from inductdb.readers.header import Cells
from inductdb.readers.value_formats import DECLARED_NUMBERS, TEXT, looks_typed
from inductdb.sql_text import identifier
from inductdb.wording import listed

_HEADER_ROWS = 3
_NUMERIC_TYPES = {"continuous", "c", "numeric", "n"}
_TEXT_TYPES = {"discrete", "d", "string", "s", "text"}
_TIME_TYPES = {"time", "t"}
_CLASS_ROLES = {"class", "c"}
_IGNORED_ROLES = {"ignore", "i"}
_META_ROLES = {"meta", "m", "weight", "w"}  # Orange keeps these columns, but does not learn from them
_TYPES = _NUMERIC_TYPES | _TEXT_TYPES | _TIME_TYPES
_ROLES = _CLASS_ROLES | _IGNORED_ROLES | _META_ROLES


def read_orange(context: ReadContext) -> str:
    return read_delimited(context, context.to_utf8(context.path), _find_layout)


def _find_layout(rows: Sequence[Cells], context: ReadContext) -> TableLayout:
    """Return the layout that the header declares, with the class last and without the ignored columns."""
    if not _has_orange_header(rows):  # many other programs also name a plain table .tab
        return find_plain_layout(rows, context)
    header = rows[:_HEADER_ROWS]
    inputs, targets, meta_names = [], [], []
    for index, (name, declared_type, role_cell) in enumerate(zip_longest(*header, fillvalue="")):
        column, roles = FileColumn(index, name), set(role_cell.split())
        if declared_type and declared_type not in _TIME_TYPES:
            column = column._replace(formats=DECLARED_NUMBERS if declared_type in _NUMERIC_TYPES else [TEXT])
        if roles & _META_ROLES:
            meta_names.append(identifier(name))
        if roles & _CLASS_ROLES:
            targets.append(column)
        elif not roles & _IGNORED_ROLES:
            inputs.append(column)
    if meta_names:
        remedy = f"to do likewise, IGNORE ({', '.join(meta_names)})"
        context.report_guess(f"Orange does not learn from {listed(meta_names)}; {remedy}")
    return TableLayout(_HEADER_ROWS, max(map(len, header)), inputs + targets)


def _has_orange_header(rows: Sequence[Cells]) -> bool:
    """Return whether the second and third rows hold Orange's types and roles."""
    if len(rows) < _HEADER_ROWS:
        return False
    _, type_row, role_row, *body = rows
    # A type may also be a list of values, and a role a pair such as key=value.
    types = {cell for cell in type_row if cell and " " not in cell}
    roles = {role for cell in role_row for role in cell.split() if "=" not in role}
    if not (types <= _TYPES and roles <= _ROLES):
        return False
    if any(len(word) > 1 for word in types | roles):
        return True

    # Single letters could be data. They are not if numbers stand below a numeric type, or if a class is declared and
    # no type recurs as a value of its column.
    def with_types(some_rows: Sequence[Cells]) -> list[tuple[str, str]]:
        return [pair for row in some_rows for pair in zip(type_row, row, strict=False)]

    if any(declared_type in _NUMERIC_TYPES and looks_typed(cell) for declared_type, cell in with_types(body)):
        return True
    type_recurs = any(cell and cell == declared_type for declared_type, cell in with_types([role_row, *body]))
    return bool(body) and "c" in role_row and not type_recurs
