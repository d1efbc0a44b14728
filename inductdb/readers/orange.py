"""Orange's files: tab-separated, with a row of types and a row of roles below the names."""

from collections.abc import Sequence
from itertools import zip_longest

from inductdb.models import identifier
from inductdb.readers import delimited
from inductdb.readers.columns import Column
from inductdb.readers.layout import Cells
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import DECLARED_NUMBERS, TEXT, looks_typed
from inductdb.wording import listed

_NUMERIC, _TEXT, _TIME = {"continuous", "c", "numeric", "n"}, {"discrete", "d", "string", "s", "text"}, {"time", "t"}
_CLASS, _IGNORED, _APART = {"class", "c"}, {"ignore", "i"}, {"meta", "m", "weight", "w"}


def table(reading: Reading) -> str:
    return delimited.table(reading, reading.in_utf8(reading.path), _layout)


def _layout(rows: Sequence[Cells], reading: Reading) -> tuple[int, int, list[Column]]:
    if not _is_declared(rows):  # many other programs end a plain table's name in .tab
        return delimited.plain_layout(rows, reading)
    columns, classes, apart = [], [], []
    for place, (name, kind, role) in enumerate(zip_longest(*rows[:3], fillvalue="")):
        column, roles = Column(place, name), set(role.split())
        if kind and kind not in _TIME:
            column = column._replace(spellings=DECLARED_NUMBERS if kind in _NUMERIC else [TEXT])
        if roles & _APART:
            apart.append(identifier(name))
        if roles & _CLASS:
            classes.append(column)
        elif not roles & _IGNORED:
            columns.append(column)
    if apart:
        reading.assume(f"Orange does not learn from {listed(apart)}; to do likewise, IGNORE ({', '.join(apart)})")
    return 3, max(map(len, rows[:3])), columns + classes


def _is_declared(rows: Sequence[Cells]) -> bool:
    """A type may also be a list of values, and a role an attribute, as in key=value."""
    if len(rows) < 3:
        return False
    types = {kind for kind in rows[1] if kind and " " not in kind}
    roles = {role for cell in rows[2] for role in cell.split() if "=" not in role}
    if not (types <= _NUMERIC | _TEXT | _TIME and roles <= _CLASS | _IGNORED | _APART):
        return False
    # Single letters could be values, unless numbers stand below one that declares them.
    below = (cell for row in rows[3:] for kind, cell in zip(rows[1], row, strict=False) if kind in _NUMERIC)
    return any(len(each) > 1 for each in types | roles) or any(map(looks_typed, below)) or _is_unlike(rows)


def _is_unlike(rows: Sequence[Cells]) -> bool:
    """Whether a role is declared, and no type recurs as a value of its column."""
    recurs = any(kind and kind == cell for row in rows[2:] for kind, cell in zip(rows[1], row, strict=False))
    return not recurs and "c" in rows[2] and len(rows) > 3
