"""One file being read: its options, and the steps that every reader shares."""

import csv
import glob
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import literal, plain
from inductdb.readers.decoding import is_packed, line_ends, lines_of, read_text
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database
from inductdb.wording import listed

TYPING = ("missing", "decimal", "dateformat", "text", "units")  # the options for cells of unknown type
_CSV_SETTINGS = {"auto_detect": False, "header": False, "max_line_size": 2**24, "buffer_size": 2**25}


def _option(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    """Each settles something that is otherwise worked out from the file."""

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

    def having(self, name: str, value: Any) -> "ReadOptions":
        match name, value:
            case "missing" | "text", _ if value is not None:
                value = tuple(plain(each).strip() for each in (value if isinstance(value, list) else [value]))
            case "delimiter", "\\t" | "tab":
                value = "\t"
            case "bad_rows", str() if value.lower() in ("error", "skip"):
                value = value.lower()
            case "delimiter" | "escape", str() if len(value) == 1 and value not in '"\r\n':
                pass
            case "sheet" | "skip" | "footer", int() if type(value) is int and (name == "sheet") <= value < 2**31:
                pass
            case ("header" | "units", bool()) | ("sheet" | "encoding" | "dateformat", str()):
                pass
            case ("decimal", "." | ",") | ("escape", "" | '"'):
                pass
            case _:
                raise Error(f"{name} takes {self.__dataclass_fields__[name].metadata['help']}")
        return replace(self, **{name: value})


@dataclass(frozen=True)
class Reading:
    engine: Engine
    path: Path
    options: ReadOptions
    notice: Callable[[str], None]
    text_columns: Collection[str]
    scratch: Path  # a folder that lasts as long as the reading

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def allow(self, *names: str) -> None:
        """Refuse the options that mean nothing to this kind of file."""
        if idle := [name for name, value in vars(self.options).items() if value is not None and name not in names]:
            raise Error(f"this kind of file has no use for {listed(idle)}; it takes {listed(names) or 'no options'}")

    def assume(self, assumption: str, option: str | None = None) -> None:
        remedy = f"; if not, use IMPORT ... WITH ({option})" if option else ""
        self.notice(f"{self.path.name}: {assumption}{remedy}")

    def in_utf8(self, path: Path) -> Path:
        """The file itself if it is UTF-8 with one kind of line end, as DuckDB needs. Otherwise a copy that is."""
        require_no_database(self.engine, path)
        if not self.options.encoding and (ends := line_ends(path)):
            return path if isinstance(ends, str) else self.staged(lines_of(path))
        text, encoding = read_text(path, self.options.encoding)
        if not (self.options.encoding or encoding.startswith("utf")):
            self.assume(f"read in the encoding {encoding}", "encoding = '...'")
        return self.staged([text])

    def staged(self, lines: Iterable[str]) -> Path:
        path = self.scratch / self.engine.scratch_name()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(lines)
        return path

    def csv_cells(self, path: Path, width: int, **settings: str | int) -> str:
        """A relation of a file's cells as text, in the columns c0, c1 and so on. DuckDB is left nothing to guess."""
        if width > limits.COLUMNS:
            raise Error(f"it has {width:,} columns; the limit is {limits.COLUMNS:,}")
        # A footer is found by its place, so the rows must keep their order whatever the user has set.
        [(keeps_order,)] = self.engine.run("SELECT current_setting('preserve_insertion_order')")
        usual = {"quote": '"', "escape": '"', "compression": "gzip" if is_packed(path) else "none"}
        given = {**_CSV_SETTINGS, **usual, "parallel": keeps_order, **settings}
        spelt = ", ".join(f"{name} = {literal(value)}" for name, value in given.items())
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
        return f"read_csv({file_sql(path)}, {spelt}, columns = {{{columns}}})"

    def cells_of(self, rows: Iterable[Sequence[str]], width: int, null: str = "") -> str:
        """Rows that another reader found, as `csv_cells`. A cell that equals `null` is missing."""
        path = self.scratch / self.engine.scratch_name()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
        # DuckDB would otherwise take the line end from inside a cell.
        return self.csv_cells(path, width, new_line="\\n", nullstr=null)


def file_sql(path: Path) -> str:
    return f"{literal(glob.escape(str(path.absolute())))}, hive_partitioning = false"
