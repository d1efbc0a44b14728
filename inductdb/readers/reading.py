"""One file being read: its options, and the steps that every reader shares."""

import csv
import glob
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import literal, plain
from inductdb.readers.decoding import read_text
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database
from inductdb.wording import listed

_LONGEST_LINE = 2**24


def _option(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    """Each settles something that is otherwise worked out from the file."""

    header: bool | None = _option("TRUE or FALSE: whether the first row names the columns")
    delimiter: str | None = _option("the character between cells, such as ';' or '\\t'")
    missing: tuple[str, ...] | None = _option("what marks a missing value, such as 'NA' or ['?', '-1']")
    sheet: str | int | None = _option("a worksheet's name, or its number from 1")
    skip: int | None = _option("how many lines stand above the table")
    encoding: str | None = _option("the text's encoding, such as 'cp1250'")
    decimal: str | None = _option("the decimal mark, '.' or ','")
    dateformat: str | None = _option("how dates are spelt, such as '%d/%m/%Y'")

    def having(self, name: str, value: Any) -> "ReadOptions":
        match name, value:
            case "missing", _ if value is not None:
                value = tuple(plain(each).strip() for each in (value if isinstance(value, list) else [value]))
            case "delimiter", "\\t" | "tab":
                value = "\t"
            case "delimiter", str() if len(value) == 1 and value not in '"\r\n':
                pass
            case "sheet" | "skip", int() if type(value) is int and (name == "sheet") <= value < 2**31:
                pass
            case ("header", bool()) | ("sheet" | "encoding" | "dateformat", str()) | ("decimal", "." | ","):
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

    def text(self, path: Path | None = None) -> str:
        if path is not None:
            require_no_database(self.engine, path)
        text, encoding = read_text(path or self.path, self.options.encoding)
        if encoding == "cp1252" and not self.options.encoding:
            self.assume("read as Windows-1252", "encoding = '...'")
        return text

    @contextmanager
    def staged(self, text: str) -> Iterator[str]:
        """The SQL for a file that holds a text as DuckDB likes it."""
        with TemporaryDirectory(prefix="inductdb-") as folder:
            path = Path(folder, "staged")
            path.write_text(text, encoding="utf-8", newline="", errors="replace")
            yield literal(glob.escape(str(path)))

    def cells(self, text: str, width: int, delimiter: str = ",") -> str:
        """A table of the trimmed cells of CSV text, as c0, c1 and so on. Empty ones are NULL; empty rows go."""
        if width > limits.COLUMNS:
            raise Error(f"it has {width:,} columns; the limit is {limits.COLUMNS:,}")
        names = [f"c{place}" for place in range(width)]
        dialect = f"""delim = {literal(delimiter)}, quote = '"', escape = '"', comment = '', new_line = '\\n'"""
        columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
        settings = f"auto_detect = false, header = false, max_line_size = {_LONGEST_LINE}, columns = {{{columns}}}"
        trimmed = "SELECT nullif(trim(COLUMNS(*), ' \t\u00a0'), '') AS \"\\0\""
        with self.staged(text) as path:
            rows = f"{trimmed} FROM read_csv({path}, {dialect}, {settings}, buffer_size = {2 * _LONGEST_LINE})"
            return self.engine.temporary(f"SELECT * FROM ({rows}) WHERE coalesce({', '.join(names)}) IS NOT NULL")

    def cells_of(self, rows: Iterable[Sequence[str]], width: int) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
        return self.cells(text.getvalue(), width)
