"""Writes a model as a JavaScript module. Dates and times are compared as ISO text, which keeps their microseconds."""

import json
from datetime import datetime, time
from textwrap import dedent
from types import MappingProxyType

from inductdb.errors import Error
from inductdb.exporters.programs import Program
from inductdb.models.attributes import exceeds_double
from inductdb.models.card_forms import Functions
from inductdb.models.codes import MUST_BE_TEXT
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.models.reasons import MAX_REASONS
from inductdb.sql_text import Value

# This source is copied into the exported module. programs.py says what each reader is for.
_CELL_SOURCE = """
    // A column's value, or null where it is missing. A name may differ in case.
    function readCell(row, name) {
      const key = Object.hasOwn(row, name)
        ? name
        : Object.keys(row).find((each) => each.toLowerCase() === name.toLowerCase());
      if (key === undefined) throw new RangeError(`the row has no column ${name}`);
      return Number.isNaN(row[key]) ? null : (row[key] ?? null);
    }
"""
_READER_SOURCES = {
    "number": r"""
        function readNumber(row, name) {
          const value = readCell(row, name);
          if (value === null || value === "") return NaN;
          const text = String(value).trim().replace(/inf(inity)?$/i, "Infinity");
          if (/^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|Infinity|nan)$/i.test(text)) return Number(text);
          throw new TypeError(`${name} is not a number: "${value}"`);
        }""",
    "single": """
        // The column was a FLOAT, to which 0.3 and 0.30000001192 are the same number.
        function readSingle(row, name) {
          return Math.fround(readNumber(row, name));
        }""",
    "whole": """
        function readWhole(row, name) {
          const number = readNumber(row, name), value = readCell(row, name);
          if (!Number.isFinite(number)) return number;
          if (typeof value === "number" && Math.abs(value) >= 2 ** 53) {
            throw new RangeError(`${name} may have lost digits; pass it as a BigInt or as text: ${value}`);
          }
          return BigInt(Math.abs(number) < 2 ** 53 ? number : value);
        }""",
    "text": """
        function readText(row, name, ...harmless) {
          const value = readCell(row, name);
          if (typeof value !== "string") return value === null ? null : String(value);
          // A row of text alone may be a line of a CSV, where IMPORT would trim this or take it as missing.
          if (/^[?]?$|^ | $/.test(value) && !harmless.includes(value)) {
            if (Object.values(row).every((each) => typeof each === "string")) {
              throw new TypeError(`${name} must be trimmed, and null where it is missing: "${value}"`);
            }
          }
          return value;
        }""",
    "code": f"""
        function readCode(row, name, numbers, spellings, dates, ...harmless) {{
          const text = readText(row, name, ...harmless), value = readCell(row, name);
          if (text === null || typeof value === "string" || spellings.includes(text)) return text;
          // A reader may have made 7 of "007", true of "yes" or a Date of "01/02/2020".
          if (value instanceof Date ? !dates.length : !numbers.includes(Number(value))) return text;
          throw new TypeError(`${{name}} {MUST_BE_TEXT}: ${{value}}`);
        }}""",
    "truth": """
        function readTruth(row, name) {
          const value = readCell(row, name);
          if (value === null || value === "") return null;
          if (/^(1|true|t|yes|y)$/i.test(value)) return true;
          if (/^(0|false|f|no|n)$/i.test(value)) return false;
          throw new TypeError(`${name} is not a boolean: "${value}"`);
        }""",
    "day": """
        function readDay(row, name) {
          const value = readCell(row, name);
          if (value instanceof Date && value % 86400000 && value.getDate() !== value.getUTCDate()) {
            throw new RangeError(`${name} is on another day here than in UTC; pass it as text: ${value}`);
          }
          return readIso(row, name)?.written.slice(0, 10) ?? null;
        }""",
    "clock": """
        function readClock(row, name) {
          return readIso(row, name, "1970-01-01 ")?.written.slice(11) ?? null;
        }""",
    "moment": """
        function readMoment(row, name) {
          const moment = readIso(row, name);
          if (moment?.written === moment?.utc) return moment?.written ?? null;
          throw new RangeError(`${name} has an offset, but the model knows no time zone: ${readCell(row, name)}`);
        }""",
    "instant": """
        function readInstant(row, name) {
          return readIso(row, name)?.utc ?? null;
        }""",
    "iso": r"""
        function readIso(row, name, prefix = "") {
          const value = readCell(row, name);
          if (value === null || value === "") return null;
          const iso = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)?(?:Z|([+-]\d\d)(?::?(\d\d))?)?)?$/;
          const [, day, clock = "00:00", second = "00", fraction = "", hours = "+00", minutes = "00"] =
            iso.exec(prefix + (value instanceof Date ? value.toISOString() : value)) ?? [];
          const [written, utc] = ["Z", `${hours}:${minutes}`].map((zone) =>
            new Date(`${day}T${clock}:${second}${zone}`).toJSON()?.slice(0, 19).replace("T", " "));
          // A Date takes 30 February as a day in March.
          if (!utc || !written.startsWith(day)) throw new TypeError(`${name} is not in ISO form: "${value}"`);
          const micros = fraction.padEnd(6, "0").slice(0, 6);
          return { written: `${written}.${micros}`, utc: `${utc}.${micros}` };
        }""",
}
_RESERVED = """
    arguments await break case catch class const continue debugger default delete do else enum eval export
    extends false finally for function if implements import in instanceof interface let new null package
    private protected public return row static super switch this throw true try typeof undefined var void
    while with yield
"""


class JavaScript(Program):
    comment = "//"
    indentation = "  "
    and_operator, or_operator = "&&", "||"
    operators = MappingProxyType({"=": "===", "<>": "!=="})
    reserved = frozenset(_RESERVED.split())
    null = "null"
    terminator = ";"
    functions = Functions("Math.pow", "Math.min", "Math.max")
    reasons_body = (
        "const ranking = pairs.filter(([, amount]) => amount > 0).sort((one, other) => other[1] - one[1]);",
        f"return ranking.slice(0, {MAX_REASONS}).map(([name]) => name);",
    )

    def module(self, functions: list[str]) -> list[str]:
        self._require_same_text_order()
        lines = list(functions)
        if self.readers:
            lines.append(dedent(_CELL_SOURCE).strip())
        for reader in self.needed_readers():
            lines += ["", dedent(_READER_SOURCES[reader]).strip()]
        return lines

    def _require_same_text_order(self) -> None:
        """Raise an Error for a threshold on text that JavaScript would compare differently from SQL.

        JavaScript orders text by UTF-16 units and SQL by code points. The two agree only below the surrogates.
        """
        for test in self.model.tests:
            characters = "".join(map(str, test.operands))
            if test.operator in RANGE_OPERATORS and max(characters, default="") >= "\ud800":
                raise Error(f"JavaScript orders text otherwise than SQL does around {test}; list the values instead")

    def function(self, name: str, description: str, body: list[str]) -> list[str]:
        return [
            f"/** {description} The row is an object. */",
            f"export function {name}(row) {{",
            *self.indent(body),
            "}",
            "",
        ]

    def constant(self, value: Value | None, reader: str = "") -> str:
        if type(value) is int and (reader == "whole" or exceeds_double([value])):
            return f"{value}n"  # a BigInt
        if reader and isinstance(value, datetime):
            value = f"{value.date().isoformat()} {value:%H:%M:%S.%f}"
        elif reader and isinstance(value, time):
            value = f"{value:%H:%M:%S.%f}"
        text = json.dumps(value, default=str)
        return text.replace("<", "\\u003c")  # so that it can stand inside a script element

    def is_missing(self, term: str, *, numeric: bool, negated: bool) -> str:
        if numeric:
            return f"!Number.isNaN({term})" if negated else f"Number.isNaN({term})"
        return f"{term} !== null" if negated else f"{term} === null"

    def is_in(self, term: str, values: list[str], *, negated: bool) -> str:
        includes = f"[{', '.join(values)}].includes({term})"
        return f"!{includes}" if negated else includes

    def to_float(self, integer: str) -> str:
        return f"Number({integer})"

    def reader_call(self, reader: str, arguments: str) -> str:
        return f"read{reader.title()}(row, {arguments})"

    def filled_list(self, number: float, length: int) -> str:
        return f"Array({length}).fill({number:g})"

    def total_body(self, operator: str) -> list[str]:
        return [f"return lines.reduce((total, amount) => total {operator} amount);"]

    def assignment(self, variable: str, value: str) -> str:
        return f"const {variable} = {value};"

    def if_statement(self, condition: list[str], body: list[str]) -> list[str]:
        opening = [f"if ({condition[0]}) {{"] if len(condition) == 1 else ["if (", *self.indent(condition), ") {"]
        return [*opening, *body, "}"]
