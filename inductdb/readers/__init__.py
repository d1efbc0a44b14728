"""Reads users' files as DuckDB relations with named, typed columns.

DuckDB's own `read_csv` guesses, and can guess wrongly without saying so. Here the guessing is done in Python, each
guess that could be wrong is reported as a notice, and DuckDB is told exactly what to do. A *relation* in this package
is SQL text that can follow FROM, and a *cell* is one value as the file has it, before it is given a type.

Take a CSV file that Excel saved in Germany:

    Umsatz für 2024;;

    Tag;Ort;Betrag
    02.01.2024;Köln;1.250,50
    03.01.2024;Bonn;980,00
    Summe;;2.230,50

1. `open_file`, below, picks a reader by the file's extension. It hands the reader a `ReadContext` (context.py), which
   holds the user's `ReadOptions` (options.py) and a scratch folder.
2. decoding.py finds that the bytes are cp1252, and the context writes a copy in UTF-8.
3. delimited.py finds the delimiter `;` and the quoting in the first lines.
4. header.py skips the title, and takes the next row as the column names.
5. delimited.py builds a `read_csv` call that gives every cell as text, in the columns c0, c1 and c2. One pass over
   the file finds its malformed rows and its last rows.
6. footer.py sees that the last row adds up the others, and leaves it out.
7. columns.py gives each column a type. value_formats.py lists the ways to write a number or a date, each with a
   regular expression and the SQL that parses it. format_checks.py picks the likely ones from the first rows, and has
   DuckDB check them on all rows. codes.py keeps a column such as a product code from becoming a number.
8. The result is a SELECT that parses c0 as the DATE "Tag", keeps c1 as the text "Ort", and parses c2 as the DOUBLE
   "Betrag", with a decimal comma.

The other readers find the cells in their own way and then, except for Parquet, join at step 7:

    spreadsheets.py   Excel and OpenDocument, with cell_formats.py; these also go through steps 4 and 6
    parquet_json.py   Parquet and JSON
    arff.py, c45.py   files that declare their attributes, with declarations.py
    orange.py         Orange's .tab, which is a delimited file with a header of three rows
    stats_files.py    SPSS, Stata and SAS, with stats_dates.py

frames.py reads no file. It prepares pandas and Arrow objects for DuckDB.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from inductdb.errors import Error
from inductdb.readers import stats_files
from inductdb.readers.arff import read_arff_or_delimited
from inductdb.readers.c45 import read_c45
from inductdb.readers.context import ReadContext
from inductdb.readers.options import ReadOptions
from inductdb.readers.orange import read_orange
from inductdb.readers.parquet_json import read_json, read_parquet
from inductdb.readers.spreadsheets import read_spreadsheet
from inductdb.sql_text import literal
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database

__all__ = ["ReadOptions", "open_file", "read"]

_READERS: dict[str, Callable[[ReadContext], str]] = {
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_spreadsheet),
    **dict.fromkeys((".names", ".data", ".test"), read_c45),
    **dict.fromkeys(stats_files.PYREADSTAT_FUNCTIONS, stats_files.read_stats_file),
    ".tab": read_orange,
}


@contextmanager
def open_file(
    engine: Engine, name: str, options: ReadOptions, notice: Callable[[str], None], text: Collection[str] = ()
) -> Iterator[str]:
    """Yield a relation that streams a file's rows. Columns that are named in `text` are left as text."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    with TemporaryDirectory(prefix="inductdb-") as scratch:
        context = ReadContext(engine, path, options, notice, {*text, *(options.text or ())}, Path(scratch))
        try:
            require_no_database(engine, path)
            path.stat()  # raises OSError if there is no such file
            if path.is_dir():
                raise Error("it is a folder")
            reader = _READERS.get(context.suffix, read_arff_or_delimited)
            relation = reader(context)
        except OSError as failure:
            raise Error(f"cannot read {literal(name)}: {(failure.strerror or str(failure)).lower()}") from None
        except Error as error:
            # DuckDB's advice is cut off, since it names options that IMPORT does not have.
            cause = re.split(r"\n\s*(?:Possible|Try)", error.message)[0]
            raise Error(f"cannot read {literal(name)}: {cause}") from None
        yield relation


def read(engine: Engine, name: str, notice: Callable[[str], None], text: Collection[str]) -> str:
    """Return a relation of a file's rows that is quick to scan many times. It lasts until the statement ends."""
    is_parquet = _READERS.get(Path(name).suffix.lower()) is read_parquet
    with open_file(engine, name, ReadOptions(), notice, text) as relation:
        return relation if is_parquet else engine.temporary(f"FROM {relation}")
