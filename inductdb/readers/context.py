"""The state that a reader has while it reads one file, and the steps that all readers share."""

import csv
import glob
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from inductdb import limits
from inductdb.errors import Error
from inductdb.readers.decoding import is_gzipped, read_lines, read_text, utf8_line_ends
from inductdb.readers.options import ReadOptions
from inductdb.sql_text import literal
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database
from inductdb.wording import listed

_CSV_SETTINGS = {"auto_detect": False, "header": False, "max_line_size": 2**24, "buffer_size": 2**25}


@dataclass(frozen=True)
class ReadContext:
    engine: Engine
    path: Path
    options: ReadOptions
    notice: Callable[[str], None]
    text_columns: Collection[str]  # these stay text, whatever they hold
    scratch: Path  # a temporary folder, which is deleted once the file has been read

    @property
    def suffix(self) -> str:
        """The file's extension in lower case, ignoring a final .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def allow_options(self, *names: str) -> None:
        """Raise an Error if the user has set an option other than these."""
        useless = [name for name, value in vars(self.options).items() if value is not None and name not in names]
        if useless:
            raise Error(f"this kind of file has no use for {listed(useless)}; it takes {listed(names) or 'no options'}")

    def report_guess(self, guess: str, option: str | None = None) -> None:
        """Tell the user what was assumed about the file, and which option overrides it."""
        remedy = f"; to change that, use IMPORT ... WITH ({option})" if option else ""
        self.notice(f"{self.path.name}: {guess}{remedy}")

    def to_utf8(self, path: Path) -> Path:
        """Return a file with the same text in UTF-8 and with one kind of line end, as DuckDB needs.

        That is the file itself if possible, and otherwise a copy in the scratch folder.
        """
        require_no_database(self.engine, path)
        if not self.options.encoding and (line_ends := utf8_line_ends(path)):
            return path if isinstance(line_ends, str) else self.write_scratch_file(read_lines(path))
        text, encoding = read_text(path, self.options.encoding)
        if not (self.options.encoding or encoding.startswith("utf")):
            self.report_guess(f"read in the encoding {encoding}", "encoding = '...'")
        return self.write_scratch_file([text])

    def write_scratch_file(self, lines: Iterable[str]) -> Path:
        path = self.scratch / self.engine.scratch_name()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(lines)
        return path

    def cells_from_csv(self, path: Path, width: int, **settings: str | int) -> str:
        """Return a relation of a CSV file's cells as text, in the columns c0, c1 and so on.

        `settings` are arguments of DuckDB's read_csv, which is left nothing to guess.
        """
        if width > limits.COLUMNS:
            raise Error(f"it has {width:,} columns; the limit is {limits.COLUMNS:,}")
        # A footer is found by its position, so the rows must keep their order whatever the user has set.
        [(keeps_order,)] = self.engine.run("SELECT current_setting('preserve_insertion_order')")
        defaults = {"quote": '"', "escape": '"', "compression": "gzip" if is_gzipped(path) else "none"}
        all_settings = {**_CSV_SETTINGS, **defaults, "parallel": keeps_order, **settings}
        arguments = ", ".join(f"{name} = {literal(value)}" for name, value in all_settings.items())
        columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
        return f"read_csv({file_arguments(path)}, {arguments}, columns = {{{columns}}})"

    def cells_from_rows(self, rows: Iterable[Sequence[str]], width: int, null: str = "") -> str:
        """Return rows that were parsed in Python as `cells_from_csv` would. A cell that equals `null` is missing."""
        path = self.scratch / self.engine.scratch_name()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
        # Without new_line, DuckDB could take the line end from inside a cell.
        return self.cells_from_csv(path, width, new_line="\\n", nullstr=null)


def file_arguments(path: Path) -> str:
    """Return the arguments that make a DuckDB reader read just this file, whatever characters its path holds."""
    return f"{literal(glob.escape(str(path.absolute())))}, hive_partitioning = false"
