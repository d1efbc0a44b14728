"""Writes a model as a Python module that needs only the standard library."""

import keyword
import math
import re
from datetime import datetime
from textwrap import dedent
from types import MappingProxyType

from inductdb.exporters.programs import Program
from inductdb.models import Attribute
from inductdb.models.card_forms import Functions
from inductdb.models.codes import MUST_BE_TEXT
from inductdb.models.reasons import MAX_REASONS
from inductdb.sql_text import Value

# This source is copied into the exported module. programs.py says what each reader is for.
_CELL_SOURCE = '''
    def _cell(row, name):
        """A column's value, or None where it is missing. A name may differ in case."""
        if name not in row.keys():
            name = next((key for key in row.keys() if str(key).lower() == name.lower()), name)
        value = row[name]
        is_blank = not isinstance(value, str) and str(value).lower() in ("none", "nan", "nat", "<na>")
        return None if is_blank else value
'''
_READER_SOURCES = {
    "number": """
        def _number(row, name):
            value = _cell(row, name)
            if value is None or value == "":
                return math.nan
            if str(value) not in ("True", "False"):
                with contextlib.suppress(TypeError, ValueError):
                    return float(value)
            raise ValueError(f"{name} is not a number: {value!r}")""",
    "single": """
        def _single(row, name):
            # The column was a FLOAT, to which 0.3 and 0.30000001192 are the same number.
            return array.array("f", [_number(row, name)])[0]""",
    "double": """
        def _double(row, name):
            # numpy's float32 is read as it prints, since its 0.3 would widen to 0.30000001192.
            number, value = _number(row, name), _cell(row, name)
            return float(str(value)) if type(value).__name__ == "float32" else number""",
    "whole": """
        def _whole(row, name):
            number, value = _number(row, name), _cell(row, name)
            if not 2**53 <= abs(number) < math.inf:
                return number
            if isinstance(value, float):
                raise ValueError(f"{name} may have lost digits as a float: {value!r}")
            return int(value)""",
    "text": """
        def _text(row, name, *harmless):
            value = _cell(row, name)
            if not isinstance(value, str):
                return None if value is None else {"True": "true", "False": "false"}.get(str(value), str(value))
            # A row of text alone may be a line of a CSV, where IMPORT would trim this or take it as missing.
            if (value in ("", "?") or value != value.strip(" ")) and value not in harmless:
                if all(isinstance(row[key], str) for key in row.keys()):
                    raise ValueError(f"{name} must be trimmed, and None where it is missing: {value!r}")
            return value""",
    "code": f"""
        def _code(row, name, numbers, spellings, dates, *harmless):
            text, value = _text(row, name, *harmless), _cell(row, name)
            if text is None or isinstance(value, str) or text in spellings or text in dates:
                return text
            # A reader may have made 7 of "007", 1.0 of "1", True of "yes" or a date of "01/02/2020".
            try:
                is_in_doubt = float(value if text in ("true", "false") else text) in numbers
            except ValueError:
                is_in_doubt = bool(dates)
            if is_in_doubt:
                raise ValueError(f"{{name}} {MUST_BE_TEXT}: {{value!r}}")
            return text""",
    "truth": """
        def _truth(row, name):
            value = _cell(row, name)
            if value is None or value == "":
                return None
            if str(value).lower() in ("1", "1.0", "true", "t", "yes", "y"):
                return True
            if str(value).lower() in ("0", "0.0", "false", "f", "no", "n"):
                return False
            raise ValueError(f"{name} is not a boolean: {value!r}")""",
    "day": """
        def _day(row, name):
            moment = _iso(row, name)
            return moment and moment.date()""",
    "clock": """
        def _clock(row, name):
            moment = _iso(row, name, "1970-01-01 ")
            return moment and moment.time()""",
    "moment": """
        def _moment(row, name):
            moment = _iso(row, name)
            if moment and moment.utcoffset():
                raise ValueError(f"{name} has an offset, but the model knows no time zone: {moment}")
            return moment and moment.replace(tzinfo=None)""",
    "instant": """
        def _instant(row, name):
            moment = _iso(row, name)
            return moment and moment.replace(tzinfo=None) - (moment.utcoffset() or datetime.timedelta())""",
    "iso": r"""
        def _iso(row, name, day=""):
            value = _cell(row, name)
            if value is None or value == "":
                return None
            if re.match(r"\d{4}-\d\d-\d\d($|[ T]\d\d:)", text := day + str(value)):
                with contextlib.suppress(ValueError):
                    return datetime.datetime.fromisoformat(text)
            raise ValueError(f"{name} is not in ISO form: {value!r}")""",
}
_IMPORTABLE_MODULES = "array", "contextlib", "datetime", "decimal", "math", "re"


class Python(Program):
    comment = "#"
    indentation = "    "
    and_operator, or_operator = "and", "or"
    operators = MappingProxyType({"=": "==", "<>": "!="})
    reserved = frozenset([*keyword.kwlist, "row", "math", "datetime", "decimal", "float", "min", "pow"])
    null = "None"
    terminator = ""
    functions = Functions("pow", "min", "max")
    reasons_body = (
        "ranking = sorted(pairs, key=lambda pair: -pair[1])",
        f"return [name for name, amount in ranking if amount > 0][:{MAX_REASONS}]",
    )

    def choose_reader(self, attribute: Attribute) -> str:
        return "double" if attribute.reads_floats_as_printed else super().choose_reader(attribute)

    def module(self, functions: list[str]) -> list[str]:
        lines = list(functions)
        if self.readers:
            lines.append(dedent(_CELL_SOURCE).strip())
        for reader in self.needed_readers():
            lines += ["", "", dedent(_READER_SOURCES[reader]).strip()]
        code = "\n".join(lines)
        imports = [f"import {name}" for name in _IMPORTABLE_MODULES if re.search(rf"\b{name}\.\w", code)]
        return [*imports, "", "", *lines] if imports else ["", *lines]

    def function(self, name: str, description: str, body: list[str]) -> list[str]:
        return [f"def {name}(row):", *self.indent([f'"""{description} The row is a mapping."""', *body]), "", ""]

    def constant(self, value: Value | None, reader: str = "") -> str:
        if isinstance(value, float) and math.isinf(value):
            return "-math.inf" if value < 0 else "math.inf"
        if isinstance(value, datetime) and reader:  # the readers return timestamps without a time zone
            return repr(value.replace(tzinfo=None))
        return repr(value)

    def answer(self, label: Value | None) -> str:
        if label is not None and self.model.target.answer.type.startswith("DECIMAL"):
            return f"decimal.Decimal({str(label)!r})"
        return self.constant(label)

    def is_missing(self, term: str, *, numeric: bool, negated: bool) -> str:
        negation = "not " if negated else ""
        return f"{negation}math.isnan({term})" if numeric else f"{term} is {negation}None"

    def is_in(self, term: str, values: list[str], *, negated: bool) -> str:
        return f"{term} {'not in' if negated else 'in'} {{{', '.join(values)}}}"

    def to_float(self, integer: str) -> str:
        return f"float({integer})"

    def reader_call(self, reader: str, arguments: str) -> str:
        return f"_{reader}(row, {arguments})"

    def filled_list(self, number: float, length: int) -> str:
        return f"[{number!r}] * {length}"

    def total_body(self, operator: str) -> list[str]:
        # The built-in sum compensates for rounding errors, so its result could differ from SQL's.
        return ["total = lines[0]", "for amount in lines[1:]:", f"    total {operator}= amount", "return total"]

    def assignment(self, variable: str, value: str) -> str:
        return f"{variable} = {value}"

    def if_statement(self, condition: list[str], body: list[str]) -> list[str]:
        opening = [f"if {condition[0]}:"] if len(condition) == 1 else ["if (", *self.indent(condition), "):"]
        return [*opening, *body]
