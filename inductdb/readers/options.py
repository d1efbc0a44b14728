"""The options of IMPORT ... WITH (...), with their help texts and the values that they accept."""

from dataclasses import dataclass, field, replace
from typing import Any

from inductdb.errors import Error
from inductdb.sql_text import plain

TYPE_OPTIONS = ("missing", "decimal", "dateformat", "text", "units")  # these guide how cells are given a type


def _option(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. An option that is None is worked out from the file itself."""

    header: bool | None = _option("TRUE or FALSE: whether the first row, and no other, names the columns")
    delimiter: str | None = _option("the character between cells, such as ';' or '\\t'")
    missing: tuple[str, ...] | None = _option("what marks a missing value, such as 'NA' or ['?', '-1']")
    sheet: str | int | None = _option("a worksheet's name, or its number from 1")
    skip: int | None = _option("how many lines stand above the table")
    encoding: str | None = _option("the text's encoding, such as 'cp1250'")
    decimal: str | None = _option("the decimal mark, '.' or ','")
    dateformat: str | None = _option("how dates are spelt, such as '%d/%m/%Y'")
    text: tuple[str, ...] | None = _option("the columns that stay as typed, such as ['code']")
    units: bool | None = _option("TRUE or FALSE: whether 12.5% or $1.50 becomes a number")
    escape: str | None = _option("the character before a quote inside quotes, such as '\\'; '' if nothing is quoted")
    footer: int | None = _option("how many lines stand below the table")
    bad_rows: str | None = _option("error or skip: what becomes of a row with too few or too many cells")

    def with_option(self, name: str, value: Any) -> "ReadOptions":
        """Return a copy in which one option is set, or raise an Error if the option does not accept the value."""
        min_number = 1 if name == "sheet" else 0
        match name, value:
            case "missing" | "text", _ if value is not None:
                items = value if isinstance(value, list) else [value]
                value = tuple(plain(item).strip() for item in items)
            case "delimiter", "\\t" | "tab":
                value = "\t"
            case "bad_rows", str() if value.lower() in ("error", "skip"):
                value = value.lower()
            case "delimiter" | "escape", str() if len(value) == 1 and value not in '"\r\n':
                pass
            case "sheet" | "skip" | "footer", int() if type(value) is int and min_number <= value < 2**31:
                pass
            case ("header" | "units", bool()) | ("sheet" | "encoding" | "dateformat", str()):
                pass
            case ("decimal", "." | ",") | ("escape", "" | '"'):
                pass
            case _:
                raise Error(f"{name} takes {self.__dataclass_fields__[name].metadata['help']}")
        return replace(self, **{name: value})
