"""A model as a Python module that needs only the standard library."""

import keyword
import math
from datetime import datetime
from textwrap import dedent
from types import MappingProxyType

from inductdb.exporters.programs import Program
from inductdb.models import Value
from inductdb.models.adding import REASONS

_CELL = '''
    def _cell(row, name):
        """A column's value, or None where it is missing. A name may differ in case."""
        if name not in row:
            name = next((key for key in row if str(key).lower() == name.lower()), name)
        value = row[name]
        is_blank = not isinstance(value, str) and str(value).lower() in ("none", "nan", "nat", "<na>")
        return None if is_blank else value
'''
_READERS = {
    "number": 'return math.nan if value in (None, "") else float(value)',
    "whole": 'return math.nan if value in (None, "") else value if isinstance(value, float) else int(value)',
    "text": "return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)",
    "truth": 'return None if value in (None, "") else {"true": True, "false": False, "1": True, "0": False}[\n'
    "        str(value).lower()\n    ]",
    "day": 'return None if value in (None, "") else datetime.datetime.fromisoformat(str(value)).date()',
    "clock": 'return None if value in (None, "") else datetime.time.fromisoformat(str(value))',
    "moment": 'if value in (None, ""):\n        return None\n'
    "    moment = datetime.datetime.fromisoformat(str(value))\n"
    "    return moment.replace(tzinfo=None) - (moment.utcoffset() or datetime.timedelta())",
}


class Python(Program):
    comment, indent, both, either = "#", "    ", "and", "or"
    operators = MappingProxyType({"=": "==", "<>": "!="})
    reserved = frozenset([*keyword.kwlist, "row", "math", "datetime", "decimal", "float", "min"])
    null, end, least, power = "None", "", "min", "pow"
    # The built-in sum makes up for rounding, so it would differ from SQL's.
    summing = "total = 0.0", "for amount in added(row):", "    total += amount", "return total"
    ranking = (
        "lines = added(row)",
        "adding = [number for number in range(1, len(lines)) if lines[number] > 0]",
        f"return sorted(adding, key=lambda number: -lines[number])[:{REASONS}]",
    )

    def module(self, functions: list[str]) -> list[str]:
        lines = [*functions, *[dedent(_CELL).strip()] * bool(self.readers)]
        for reader in sorted(set(self.readers.values())):
            lines += ["", "", f"def _{reader}(row, name):", "    value = _cell(row, name)", f"    {_READERS[reader]}"]
        needed = [name for name in ("datetime", "decimal", "math") if any(f"{name}." in line for line in lines)]
        return [*(f"import {name}" for name in needed), *[""] * (1 + bool(needed)), *lines]

    def function(self, name: str, result: str, body: list[str]) -> list[str]:
        return [f"def {name}(row):", *self.indented([f'"""{result} The row is a mapping."""', *body]), "", ""]

    def constant(self, value: Value | None, reader: str = "") -> str:
        if isinstance(value, float) and math.isinf(value):
            return "-" * (value < 0) + "math.inf"
        if isinstance(value, datetime) and reader:
            return repr(value.replace(tzinfo=None))
        return repr(value)

    def missing(self, term: str, *, numeric: bool, negated: bool) -> str:
        return f"{'not ' * negated}math.isnan({term})" if numeric else f"{term} is {'not ' * negated}None"

    def member(self, term: str, values: list[str], *, negated: bool) -> str:
        return f"{term} {'not ' * negated}in {{{', '.join(values)}}}"

    def zeros(self, variable: str, count: int) -> str:
        return f"{variable} = [0.0] * {count}"

    def as_fraction(self, whole: str) -> str:
        return f"float({whole})"

    def reading(self, variable: str, reader: str, name: str) -> str:
        return f"{variable} = _{reader}(row, {name!r})"

    def branch(self, condition: list[str], body: list[str]) -> list[str]:
        return (
            [f"if {condition[0]}:", *body] if len(condition) == 1 else ["if (", *self.indented(condition), "):", *body]
        )

    def answer(self, label: Value | None) -> str:
        if label is not None and self.model.target.answer.type.startswith("DECIMAL"):
            return f"decimal.Decimal({str(label)!r})"
        return self.constant(label)
