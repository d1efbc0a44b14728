"""A model as an ES module. Dates and times are compared as ISO text, which keeps their microseconds."""

import json
from datetime import date, datetime, time
from textwrap import dedent
from types import MappingProxyType

from inductdb.errors import Error
from inductdb.exporters.programs import Program
from inductdb.models import Value
from inductdb.models.adding import REASONS
from inductdb.models.attributes import too_large
from inductdb.models.conditions import RANGE_OPERATORS

_CELL = """
    // A column's value, or null where it is missing. A name may differ in case.
    function readCell(row, name) {
      const key = Object.hasOwn(row, name)
        ? name
        : Object.keys(row).find((each) => each.toLowerCase() === name.toLowerCase());
      if (key === undefined) throw new RangeError(`the row has no column ${name}`);
      return Number.isNaN(row[key]) ? null : (row[key] ?? null);
    }
"""
_READERS = {
    "number": r"""
        if (value === null || value === "" || /^nan$/i.test(value)) return NaN;
        const number = Number(typeof value === "string" ? value.replace(/inf$/i, "Infinity") : value);
        if (Number.isNaN(number)) throw new TypeError(`${name} is not a number: ${value}`);
        return number;""",
    "whole": """
        return value === null || value === "" ? NaN : BigInt(value);""",
    "text": """
        return value === null ? null : String(value);""",
    "truth": """
        if (value === null || value === "") return null;
        if (!/^(true|false|1|0)$/i.test(value)) throw new TypeError(`${name} is not a boolean: ${value}`);
        return /^(true|1)$/i.test(value);""",
    "day": """
        return readMoment(row, name)?.slice(0, 10) ?? null;""",
    "clock": """
        if (value === null || value === "") return null;
        return readMoment({ [name]: `1970-01-01 ${value}` }, name).slice(11);""",
    "moment": r"""
        if (value === null || value === "") return null;
        const iso = /^([\d-]{10})(?:[ T]([\d:]{5,8})(?:\.(\d+))?)?(Z|[+-]\d\d(?::\d\d)?)?$/;
        const parts = iso.exec(value instanceof Date ? value.toISOString() : value);
        if (!parts) throw new TypeError(`${name} is not in ISO form: ${value}`);
        const [, day, clock = "00:00", fraction = "", zone = "Z"] = parts;
        const utc = new Date(`${day}T${clock}${zone}${zone.length === 3 ? ":00" : ""}`).toISOString();
        return `${utc.slice(0, 10)} ${utc.slice(11, 19)}.${fraction.padEnd(6, "0").slice(0, 6)}`;""",
}
_RESERVED = """
    arguments await break case catch class const continue debugger default delete do else enum eval export
    extends false finally for function if implements import in instanceof interface let new null package
    private protected public return row static super switch this throw true try typeof undefined var void
    while with yield
"""


class JavaScript(Program):
    comment, indent, both, either = "//", "  ", "&&", "||"
    operators = MappingProxyType({"=": "===", "<>": "!=="})
    reserved = frozenset(_RESERVED.split())
    null, end, least, power = "null", ";", "Math.min", "Math.pow"
    summing = ("return added(row).reduce((total, amount) => total + amount);",)
    ranking = (
        "const lines = added(row);",
        "const adding = [...lines.keys()].filter((number) => number > 0 && lines[number] > 0);",
        f"return adding.sort((one, other) => lines[other] - lines[one]).slice(0, {REASONS});",
    )

    def function(self, name: str, result: str, body: list[str]) -> list[str]:
        return [
            f"/** {result} The row is an object. */",
            f"export function {name}(row) {{",
            *self.indented(body),
            "}",
            "",
        ]

    def module(self, functions: list[str]) -> list[str]:
        self._require_same_order()
        lines = [*functions, *[dedent(_CELL).strip()] * bool(self.readers)]
        readers = set(self.readers.values())
        for reader in sorted(readers | {"moment"} if readers & {"day", "clock"} else readers):
            steps = dedent(_READERS[reader]).strip().splitlines()
            steps = steps if reader == "day" else ["const value = readCell(row, name);", *steps]
            lines += ["", f"function read{reader.title()}(row, name) {{", *self.indented(steps), "}"]
        return lines

    def _require_same_order(self) -> None:
        """JavaScript orders text by UTF-16 units, which is by code points only below the surrogates."""
        for test in self.model.tests:
            if test.operator in RANGE_OPERATORS and max("".join(map(str, test.operands)), default="") >= "\ud800":
                raise Error(f"JavaScript orders text otherwise than SQL does around {test}; list the values instead")

    def constant(self, value: Value | None, reader: str = "") -> str:
        if type(value) is int and (reader == "whole" or too_large([value])):
            return f"{value}n"
        if isinstance(value, datetime | time) and reader:
            value = f"{value.isoformat()[:10]} " * isinstance(value, date) + f"{value:%H:%M:%S.%f}"
        text = json.dumps(value, default=str)
        return text.replace("<", "\\u003c")  # so that it can stand inside a script element

    def missing(self, term: str, *, numeric: bool, negated: bool) -> str:
        return f"{'!' * negated}Number.isNaN({term})" if numeric else f"{term} {'!==' if negated else '==='} null"

    def member(self, term: str, values: list[str], *, negated: bool) -> str:
        return f"{'!' * negated}[{', '.join(values)}].includes({term})"

    def zeros(self, variable: str, count: int) -> str:
        return f"const {variable} = Array({count}).fill(0);"

    def as_fraction(self, whole: str) -> str:
        return f"Number({whole})"

    def reading(self, variable: str, reader: str, name: str) -> str:
        return f"const {variable} = read{reader.title()}(row, {self.constant(name)});"

    def branch(self, condition: list[str], body: list[str]) -> list[str]:
        opening = [f"if ({condition[0]}) {{"] if len(condition) == 1 else ["if (", *self.indented(condition), ") {"]
        return [*opening, *body, "}"]
