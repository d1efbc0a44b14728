"""Users' files as relations. A reader finds a file's cells, and `columns` gives them names and types."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.readers import declared, orange, records, sheets, statistics
from inductdb.readers.reading import Reading, ReadOptions
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database

__all__ = ["ReadOptions", "opened", "read"]

_READERS: dict[str, Callable[[Reading], str]] = {
    **dict.fromkeys((".parquet", ".pq"), records.parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), records.json),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), sheets.table),
    **dict.fromkeys((".names", ".data", ".test"), declared.c45),
    **dict.fromkeys(statistics.READERS, statistics.table),
    ".tab": orange.table,
}


@contextmanager
def opened(
    engine: Engine, name: str, options: ReadOptions, notice: Callable[[str], None], text: Collection[str] = ()
) -> Iterator[str]:
    """A relation that streams a file's rows. The `text` columns, if it has them, are left as text."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    with TemporaryDirectory(prefix="inductdb-") as scratch:
        reading = Reading(engine, path, options, notice, {*text, *(options.text or ())}, Path(scratch))
        try:
            require_no_database(engine, path)
            if not path.stat() or path.is_dir():
                raise Error("it is a folder")
            relation = _READERS.get(reading.suffix, declared.arff_or_delimited)(reading)
        except OSError as failure:
            raise Error(f"cannot read {literal(name)}: {(failure.strerror or str(failure)).lower()}") from None
        except Error as error:
            cause = re.split(r"\n\s*(?:Possible|Try)", error.message)[0]
            raise Error(f"cannot read {literal(name)}: {cause}") from None
        yield relation


def read(engine: Engine, name: str, notice: Callable[[str], None], text: Collection[str]) -> str:
    """A relation that is quick to read again, and good until the statement ends."""
    is_parquet = _READERS.get(Path(name).suffix.lower()) is records.parquet
    with opened(engine, name, ReadOptions(), notice, text) as relation:
        return relation if is_parquet else engine.temporary(f"FROM {relation}")
